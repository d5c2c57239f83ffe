"""A Mach-O file's symbol table and export trie."""

from struct import Struct
from typing import NamedTuple

from offscope.model import Export, Import
from offscope.names.text import decode
from offscope.parsers.limits import ENTRIES
from offscope.parsers.window import LONGEST_NAME, Malformed, OverLimit, Truncated, Window

_COMMAND = Struct("<8xIIII")
_DEBUG, _PRIVATE, _KIND, _EXTERNAL = 0xE0, 0x10, 0x0E, 0x01
_UNDEFINED, _ABSOLUTE = 0, 2
_WEAK_REFERENCE, _WEAK_DEFINITION = 0x40, 0x80
_TRIE_KINDS, _TRIE_WEAK, _TRIE_REEXPORT = {1: "tls", 2: "absolute"}, 4, 8


class ListedSymbol(NamedTuple):
    name: str
    type: int
    section: int
    description: int
    value: int


def symbol_table(data: Window, command: Window, wide: bool) -> list[ListedSymbol]:
    """Its external symbols."""
    at, count, strings_at, size = command.unpack(_COMMAND, 0, "the symbol table's command")
    rows = data.table(Struct("<IBBHQ" if wide else "<IBBHI"), at, count, "the symbol table")
    external = [row for row in rows if row[1] & _EXTERNAL and not row[1] & _DEBUG]
    strings = data.window(strings_at, size, "the string table")
    names = strings.strings([row[0] for row in external], "a symbol name")
    return [
        ListedSymbol(name.removeprefix("_"), *row[1:])
        for name, row in zip(names, external, strict=True)
    ]


def _is_import(symbol: ListedSymbol) -> bool:
    """An undefined symbol that has a value is a common variable."""
    return symbol.type & _KIND == _UNDEFINED and not symbol.value


def imports(symbols: list[ListedSymbol], libraries: tuple[str, ...]) -> tuple[Import, ...]:
    """Each names its library by number. Any other number means that it is looked for everywhere."""
    found = []
    for symbol in filter(_is_import, symbols):
        number = symbol.description >> 8
        library = libraries[number - 1] if 0 < number <= len(libraries) else None
        found.append(Import(symbol.name, library, weak=bool(symbol.description & _WEAK_REFERENCE)))
    return tuple(found)


def listed_exports(
    symbols: list[ListedSymbol], code: list[bool], linked: bool
) -> tuple[Export, ...]:
    """For objects, and for files from before the trie. `code` says which sections hold code."""
    found = []
    for symbol in symbols:
        if _is_import(symbol) or (linked and symbol.type & _PRIVATE):
            continue
        kind = "function" if code[symbol.section - 1 : symbol.section] == [True] else "data"
        found.append(
            Export(
                symbol.name,
                kind="absolute" if symbol.type & _KIND == _ABSOLUTE else kind,
                binding="weak" if symbol.description & _WEAK_DEFINITION else "global",
                visibility="hidden" if symbol.type & _PRIVATE else None,
            )
        )
    return tuple(found)


def trie_exports(trie: Window, libraries: tuple[str, ...], code: list[range]) -> tuple[Export, ...]:
    raw, seen = trie.copy(), set()
    found: list[Export] = []
    pending = [(0, b"")] if raw else []
    room = 64 * len(raw) + (1 << 20)  # for all the names together
    try:
        while pending:
            at, name = pending.pop()
            if at in seen:
                raise Malformed("the export trie has a loop")
            seen.add(at)
            if (room := room - len(name)) < 0 or len(name) > LONGEST_NAME or len(found) > ENTRIES:
                raise OverLimit("the export trie holds far more than a linker would write")
            size, at = leb128(raw, at)
            if size:
                found.append(_export(raw, at, decode(name).removeprefix("_"), libraries, code))
            children, at = raw[at + size], at + size + 1
            for _ in range(children):
                end = raw.index(0, at)
                child, after = leb128(raw, end + 1)
                pending.append((child, name + raw[at:end]))
                at = after
    except (IndexError, ValueError):
        raise Truncated("the export trie ends inside a node") from None
    return tuple(sorted(found, key=lambda export: export.bare))


def _export(
    raw: bytes, at: int, name: str, libraries: tuple[str, ...], code: list[range]
) -> Export:
    flags, at = leb128(raw, at)
    value, at = leb128(raw, at)
    binding = "weak" if flags & _TRIE_WEAK else "global"
    if flags & _TRIE_REEXPORT:
        other = decode(raw[at : raw.index(0, at)]).removeprefix("_") or name
        return Export(name, binding=binding, forwarder=f"{libraries[value - 1]}:{other}")
    kind = _TRIE_KINDS.get(flags & 3) or (
        "function" if any(value in part for part in code) else "data"
    )
    return Export(name, kind=kind, binding=binding)


def leb128(raw: bytes, at: int) -> tuple[int, int]:
    """An unsigned LEB128 number, and where it ends."""
    value = 0
    for shift in range(0, 70, 7):
        value |= (raw[at] & 127) << shift
        at += 1
        if raw[at - 1] < 128:
            return value, at
    raise Malformed("a number has over 64 bits")
