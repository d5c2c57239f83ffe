"""A .def file, as Microsoft's linker, GNU ld or lld takes it.

An export is `name [= internal] [@ordinal] [NONAME] [DATA] [PRIVATE] [== name | EXPORTAS name]`.
The other statements are checked and passed over, since a fault in one can hide exports.
"""

import re
from collections.abc import Iterator

from offscope.model import Export
from offscope.parsers.text.export_list.tokens import Tokens
from offscope.parsers.window import Malformed

_TOKEN = re.compile(r"""(?:[\s\x1a]|;[^\n]*+)*+("[^"\n]*+"|'[^'\n]*+'|==|[^\s\x1a=,;"]++|.|\Z)""")
_STRING = r""""[^"]+"|'[^']+'"""
_NAME = re.compile(rf"{_STRING}|(?!\d|@\d)[\w?@$.][\w?@$.<>:/#-]*")
_TARGET = re.compile(rf"{_STRING}|[\w?@$.][\w?@$.<>:/#-]*")  # It may be `3dfx.#7`.
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,16}|[0-9]{1,20}")
_LAST_ORDINAL = 65535
_VARIABLE = ("DATA", "CONSTANT")
_ATTRIBUTES = (*_VARIABLE, "NONAME", "PRIVATE", "RESIDENTNAME")
# GNU ld takes these for attributes, and the other linkers for names.
_LOWER_CASE = ("data", "constant", "noname", "private")
_SEGMENT = re.compile(
    r"READ|WRITE|EXECUTE(ONLY|READ)?|(NON)?SHARED|PRELOAD|LOADONCALL|MOVE?ABLE|FIXED|SINGLE|MULTIPLE"
    r"|(NON)?DISCARDABLE|READONLY|READWRITE|NONE"
)
_STATEMENTS = frozenset(
    "EXPORTS LIBRARY NAME DESCRIPTION VERSION HEAPSIZE STACKSIZE SECTIONS SEGMENTS IMPORTS"
    " EXCLUDE_SYMBOLS CODE DATA EXETYPE STUB".split()
)


def exports(text: str) -> Iterator[Export]:
    tokens = Tokens(text, _TOKEN)
    while tokens.word:
        if tokens.skip("EXPORTS"):
            while not _at_statement(tokens):
                yield _export(tokens)
        else:
            _other_statement(tokens)


def _at_statement(tokens: Tokens) -> bool:
    return not tokens.word or tokens.word in _STATEMENTS or tokens.word.startswith("STUB:")


def _name(tokens: Tokens, pattern: re.Pattern[str] = _NAME) -> str:
    if _at_statement(tokens) or tokens.word in (*_ATTRIBUTES, *_LOWER_CASE, "BASE", "EXPORTAS"):
        raise tokens.unexpected("a name")
    word = tokens.expect(pattern, "a name")
    return word[1:-1] if word[0] in "\"'" else word


def _export(tokens: Tokens) -> Export:
    name, target, ordinal, attributes = _name(tokens), "", None, set()
    if tokens.skip("="):
        target = _name(tokens, _TARGET)
    while True:
        word = tokens.word
        if word == "@" or re.match(r"@\d", word):
            ordinal = _ordinal(tokens)
        elif ordinal is None and (
            word == "NONAME" or (word == "noname" and not tokens.starts_line)
        ):
            raise Malformed(f"line {tokens.line} has NONAME without an ordinal before it")
        elif word == "DATA" and tokens.starts_line and _SEGMENT.fullmatch(tokens.word_after):
            break  # It is the statement of that name.
        elif word in _ATTRIBUTES or (word in _LOWER_CASE and not tokens.starts_line):
            attributes.add(tokens.take().upper())
        elif tokens.skip("==", "EXPORTAS"):
            name = _name(tokens)
        elif not tokens.skip(","):
            break
    forwarder = target if "." in target else None
    kind = "function" if attributes.isdisjoint(_VARIABLE) else "data"
    return Export(
        None if "NONAME" in attributes else name,
        kind=None if forwarder else kind,
        ordinal=ordinal,
        forwarder=forwarder,
    )


def _ordinal(tokens: Tokens) -> int:
    tokens.skip("@")
    digits = tokens.word.removeprefix("@").lower()
    if _NUMBER.fullmatch(digits):
        number = int(digits, 16 if digits.startswith("0x") else 10)
        if number <= _LAST_ORDINAL:
            tokens.take()
            return number
    raise tokens.unexpected(f"an ordinal of at most {_LAST_ORDINAL:,}")


def _other_statement(tokens: Tokens) -> None:
    if not _at_statement(tokens):
        raise tokens.unexpected("a statement such as EXPORTS")
    match tokens.take():
        case "LIBRARY" | "NAME":
            if not _at_statement(tokens) and tokens.word != "BASE":
                tokens.expect(rf"{_STRING}|[\w.+$-]+", "the module's name")
            if tokens.skip("BASE"):
                tokens.expect("=", "`=`")
                tokens.expect(_NUMBER, "an address")
        case "DESCRIPTION" | "STUB":
            tokens.expect(_NAME, "a text in quotes")
        case "VERSION":
            tokens.expect(r"[0-9]+(\.[0-9]+)*", "the number of a VERSION statement")
        case "HEAPSIZE" | "STACKSIZE":
            tokens.expect(_NUMBER, "a size")
            if tokens.skip(","):
                tokens.expect(_NUMBER, "a size")
        case "EXETYPE":
            tokens.expect("WINDOWS|NT|OS2|DOS", "a system")
        case "CODE" | "DATA":
            _segment_attributes(tokens)
        case "SECTIONS" | "SEGMENTS":
            while not _at_statement(tokens):
                _name(tokens)
                if tokens.skip("CLASS"):
                    _name(tokens)
                _segment_attributes(tokens)
        case "IMPORTS":
            while not _at_statement(tokens):
                if tokens.word_after == "=":
                    _name(tokens)
                    tokens.take()
                tokens.expect(r"\S+\.\S+", "an import such as `library.name`")
                if tokens.skip("=="):
                    _name(tokens)
        case "EXCLUDE_SYMBOLS":
            while not _at_statement(tokens):
                _name(tokens)
                tokens.skip(",")


def _segment_attributes(tokens: Tokens) -> None:
    tokens.expect(_SEGMENT, "an attribute such as READ")
    while tokens.word == "," or _SEGMENT.fullmatch(tokens.word):
        tokens.take()
