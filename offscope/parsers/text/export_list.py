"""A .def file, a version script or a plain list of names, given by name to stand for a library."""

import re
from collections.abc import Iterator

from offscope.model import Export, Facts, File
from offscope.names.paths import looks_binary
from offscope.names.text import file_text
from offscope.parsers.base import Context
from offscope.parsers.window import Malformed, Truncated, Unsupported, Window

_LARGEST = 64 << 20
_DEF_START = re.compile(r"(?:\s|;[^\n]*+)*+(?:LIBRARY|NAME|EXPORTS)\b")
_DEF_WORD = re.compile(r'"[^"\n]*"|==?|;.*|[^\s=;"]+')
_STATEMENTS = "LIBRARY NAME DESCRIPTION HEAPSIZE STACKSIZE VERSION SECTIONS IMPORTS STUB".split()
_ATTRIBUTES = ("DATA", "CONSTANT", "NONAME", "PRIVATE")
_SCRIPT_COMMENT = re.compile(r"/\*.*?\*/|#[^\n]*", re.DOTALL)
_SCRIPT_START = re.compile(r"\s*+[\w.]*+\s*+\{\s*+(?:global|local)\s*+:")
_NODE = re.compile(r"\s*+([\w.]*+)\s*+\{([^{}]*+)\}[\w.\s]*+;")
_NAME = re.compile(r"[A-Za-z_?@$.][\w?@$.<>-]*")
_LIST_NAME = re.compile(r".*\.(txt|list|lst|exp|exports|syms|symbols)|<stdin>|\d+")


def read(data: Window, context: Context) -> File | None:
    if not context.named or looks_binary(context.name) or data.size > _LARGEST:
        return None
    text = file_text(data.copy())
    if _DEF_START.match(text) and re.search(r"^\s*EXPORTS\b", text, re.MULTILINE):
        return _file("def", list(_def_exports(text)))
    if _SCRIPT_START.match(_SCRIPT_COMMENT.sub("", text[:8192])):
        return _file("version-script", list(_script_exports(_SCRIPT_COMMENT.sub("", text))))
    if not _LIST_NAME.fullmatch(context.name):
        return None
    names = [name for line in text.splitlines() if (name := line.partition("#")[0].strip())]
    if names and all(map(_NAME.fullmatch, names)):
        return _file("export-list", [Export(name) for name in names])
    return None


def _file(name: str, exports: list[Export]) -> File:
    distinct = {export.key: export for export in exports}
    return File(
        path="", format=name, facts=Facts(type="export list"), exports=(*distinct.values(),)
    )


def _def_exports(text: str) -> Iterator[Export]:
    in_exports = False
    for number, line in enumerate(text.splitlines(), 1):
        words = [word for word in _DEF_WORD.findall(line) if not word.startswith(";")]
        if words and words[0] in ("EXPORTS", *_STATEMENTS):
            in_exports = words.pop(0) == "EXPORTS"
        while words and in_exports:
            yield _def_export(words, number)


def _def_export(words: list[str], line: int) -> Export:
    """Takes the words of `name[=internal] [@ordinal [NONAME]] [DATA] [==exported]` off the list."""
    name, target, ordinal, attributes = words.pop(0).strip('"'), "", None, set()
    while words:
        if words[0] in ("=", "==", "@") and len(words) < 2:
            raise Malformed(f"line {line} ends after {words[0]}")
        if words[0] == "@":
            words[:2] = ["".join(words[:2])]
        if words[0] == "=":
            target, words[:2] = words[1].strip('"'), []
        elif words[0] == "==":
            name, words[:2] = words[1].strip('"'), []
        elif re.fullmatch(r"@[0-9]{1,5}", words[0]):
            ordinal = int(words.pop(0)[1:])
        elif words[0].upper() in _ATTRIBUTES:
            attributes.add(words.pop(0).upper())
        else:
            break
    if "NONAME" in attributes and ordinal is None:
        raise Malformed(f"line {line} has NONAME without an ordinal")
    forwarder = target if "." in target else None
    kind = "data" if attributes & {"DATA", "CONSTANT"} else "function"
    return Export(
        None if "NONAME" in attributes else name,
        kind=None if forwarder else kind,
        ordinal=ordinal,
        forwarder=forwarder,
    )


def _script_exports(text: str) -> Iterator[Export]:
    patterns = Unsupported("the version script has patterns or `extern`, so it is no list of names")
    if re.search(r'\bextern\s*"', text):
        raise patterns
    at = 0
    while node := _NODE.match(text, at):
        at, is_global = node.end(), True
        for word in re.findall(r'"[^"]*"|\w+\s*:|[^\s;]+', node[2]):
            if word.endswith(":"):
                is_global = word.startswith("global")
            elif is_global and not word.startswith('"') and re.search(r"[*?[]", word):
                raise patterns
            elif is_global:
                yield Export(word.strip('"'), node[1] or None)
    if text[at:].strip():
        raise Truncated(f"the version script breaks off at line {text.count(chr(10), 0, at) + 1}")
