"""A name on each line, as libtool and Apple's linker take it, or as `nm` prints it."""

import re

from offscope.model import Export
from offscope.parsers.text.export_list.tokens import quoted
from offscope.parsers.window import Malformed, Unsupported

_LIST_NAME = re.compile(r".*\.(txt|list|lst|exp|exports|sym|syms|symbols)|<stdin>|\d+")
_LINE = re.compile(r'(?:"([^"]+)"|((?!\d)[\w?@$.][\w?@$.<>-]*+))(?:\s*+#.*)?')
_PATTERN = re.compile(r"[\w?@$.*\[\]-]+")
# Windows has `f@8` and `?f@@YAXXZ`, which are whole names.
_VERSIONED = re.compile(r"([^?@]+)@@?([A-Za-z_][\w.-]*)")


def exports(text: str, file_name: str) -> list[Export]:
    """None at all, if the text is not meant as a list."""
    lines = (line.strip() for line in text.split("\n"))
    entries = {n: line for n, line in enumerate(lines, 1) if line and not line.startswith("#")}
    names = {n: found for n, line in entries.items() if (found := _LINE.fullmatch(line))}
    is_named_so = bool(_LIST_NAME.fullmatch(file_name))
    if len(names) < len(entries):
        # A build log may be a .txt file too.
        if is_named_so and 2 * len(names) >= len(entries) and "sycl-post-link" not in text:
            number = min(entries.keys() - names.keys())
            raise _fault(number, entries[number])
        return []
    # Under any other file name, one plain word is more likely a note than a list.
    if not is_named_so and (text.strip().isalpha() or not text.endswith("\n")):
        return []
    return [Export(found[1]) if found[1] else _export(found[2]) for found in names.values()]


def _export(name: str) -> Export:
    found = _VERSIONED.fullmatch(name)
    return Export(found[1], found[2]) if found else Export(name)


def _fault(number: int, line: str) -> Malformed | Unsupported:
    if line.startswith("<<<<<<<"):
        return Malformed(f"line {number} has a merge conflict")
    if _PATTERN.fullmatch(line) and ("*" in line or "[" in line):
        return Unsupported(
            f"line {number} has the pattern {quoted(line)}, and only a link can tell which symbols "
            "that stands for. Give the library instead"
        )
    return Malformed(f"line {number} has {quoted(line)} where one name should be")
