"""The symbols that dyld binds in a Mach-O file. It reads them from the fixups, not the symbol table."""

from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

from offscope.model import Import
from offscope.names.text import decode
from offscope.parsers.host.mach_o_symbols import leb128
from offscope.parsers.window import Malformed, Truncated, Unsupported, Window

_CHAINED_HEADER = Struct("<8xIIIII")
# By format: a row of the import table, the bits of its library's number, and those before its name.
_CHAINED_IMPORTS = {
    1: (Struct("<I"), 8, 9),
    2: (Struct("<I4x"), 8, 9),
    3: (Struct("<Q8x"), 16, 32),
}
_THIS_FILE, _WEAK_LOOKUP = 0, -3
_SET_LIBRARY, _SET_LARGE_LIBRARY, _SET_SPECIAL_LIBRARY, _SET_SYMBOL, _THREADED = 1, 2, 3, 4, 13
_BINDS = (9, 10, 11, 12)
_NUMBERS_AFTER = {6: 1, 7: 1, 8: 1, 10: 1, 12: 2}  # by opcode


class Fixup(NamedTuple):
    name: str
    library: int  # counted from 1; the others are ways to look for the symbol
    weak: bool


def chained(data: Window) -> Iterator[Fixup]:
    """From LC_DYLD_CHAINED_FIXUPS, which linkers write for macOS 12 and later."""
    what = "the table of imports"
    rows_at, names_at, count, kind, packed = data.unpack(_CHAINED_HEADER, 0, what)
    if kind not in _CHAINED_IMPORTS or packed:
        raise Unsupported(f"chained fixups whose imports have format {kind}, packed as {packed}")
    layout, bits, name_shift = _CHAINED_IMPORTS[kind]
    rows = [row for (row,) in data.table(layout, rows_at, count, what)]
    pool = data.window(names_at, None, what)
    names = pool.strings([row >> name_shift for row in rows], "an import's name")
    for name, row in zip(names, rows, strict=True):
        library = row % (1 << bits)
        # The highest fifteen numbers stand for negative ones.
        if library > (1 << bits) - 16:
            library -= 1 << bits
        yield Fixup(name.removeprefix("_"), library, bool(row >> bits & 1))


def from_opcodes(data: Window) -> Iterator[Fixup]:
    """From one of the small programs of LC_DYLD_INFO, which older files have."""
    raw, at = data.copy(), 0
    name, library, weak = "", 0, False
    try:
        while at < len(raw):
            opcode, operand = divmod(raw[at], 16)
            at += 1
            if opcode == _SET_LIBRARY:
                library = operand
            elif opcode == _SET_LARGE_LIBRARY:
                library, at = leb128(raw, at)
            elif opcode == _SET_SPECIAL_LIBRARY:
                library = operand - 16 if operand else 0
            elif opcode == _SET_SYMBOL:
                end = raw.index(0, at)
                name, weak, at = decode(raw[at:end]).removeprefix("_"), bool(operand & 1), end + 1
            elif opcode in _BINDS:
                yield Fixup(name, library, weak)
            elif opcode == _THREADED and not operand:
                _, at = leb128(raw, at)
            elif opcode > _THREADED:
                raise Malformed(f"the table of imports has the unknown opcode {opcode << 4:#x}")
            for _ in range(_NUMBERS_AFTER.get(opcode, 0)):
                _, at = leb128(raw, at)
    except (IndexError, ValueError):
        raise Truncated("the table of imports ends inside an entry") from None


def imports(
    fixups: list[Fixup], libraries: tuple[str, ...], listed: tuple[Import, ...], own: set[str]
) -> tuple[Import, ...]:
    """`listed` are the symbol table's imports, and `own` the names that the file exports."""
    linked_from = {item.name: item.library for item in listed}
    found: dict[tuple[str, str | None], bool] = {}
    for name, number, weak in dict.fromkeys(fixups):
        if number > len(libraries):
            raise Malformed(f"an import is from library {number} of {len(libraries)}")
        if number == _THIS_FILE or (number < 0 and name in own):
            continue
        library = libraries[number - 1] if number > 0 else None
        if number == _WEAK_LOOKUP:
            # Any copy of an inline function will do. The symbol table says where the linker saw one.
            library = linked_from.get(name)
        found[name, library] = weak and found.get((name, library), True)
    # Only the names decide the order, as they do in the symbol table.
    ordered = sorted(found.items(), key=lambda item: item[0][0])
    return tuple(Import(name, library, weak=weak) for (name, library), weak in ordered)
