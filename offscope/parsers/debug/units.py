"""The units of a DWARF file, and the tables outside them that their attributes point into."""

import re
from collections.abc import Iterator
from functools import cached_property
from struct import Struct
from typing import Any

from offscope.parsers.debug.abbreviations import Abbreviation, Abbreviations, Dialect, leb128
from offscope.parsers.debug.binary import Binary
from offscope.parsers.window import Malformed, Unsupported, Window

_TYPE_UNITS, _UNITS_WITH_ID = (2, 6), (4, 5)
_ADDRESSES = {2: "H", 4: "I", 8: "Q"}
_C_LANGUAGES = (0x01, 0x02, 0x0C, 0x1D, 0x2C, 0x3E)
_DEBUG_LEVEL = re.compile(r" -g(?:gdb)?(\d?)(?= |$)")  # GCC records its options.
_ASSEMBLY = 0x8001
_BASE_ADDRESSX, _STARTX_ENDX, _STARTX_LENGTH, _OFFSET_PAIR = 1, 2, 3, 4
_BASE_ADDRESS, _START_END, _START_LENGTH = 5, 6, 7


class DwarfFile:
    """The DWARF of one file: a module's own, or the supplement into which dwz moved a share.

    Its entries begin at `start` in the reader's one range of offsets.
    """

    def __init__(self, binary: Binary, start: int) -> None:
        self.binary, self.start = binary, start
        self.abbreviations = Abbreviations(binary.section("abbrev").copy())
        self._strings: dict[int, str] = {}

    def string(self, at: int) -> str:
        if (found := self._strings.get(at)) is None:
            found = self._strings[at] = self.binary.section("str").string(at, "a DWARF string")
        return found

    def line_string(self, at: int) -> str:
        return self.binary.section("line_str").string(at, "a file name")


def initial_length(data: Window, at: int, order: str, what: str) -> tuple[int, str, int]:
    """The length that follows it, the `struct` letter for an offset, and where it ends."""
    (length,) = data.unpack(Struct(order + "I"), at, what)
    if length == 0xFFFFFFFF:
        return data.unpack(Struct(order + "Q"), at + 4, what)[0], "Q", at + 12
    return length, "I", at + 4


class Unit:
    """A compilation, partial or type unit. Offsets are in the reader's one range."""

    def __init__(self, sections: DwarfFile, data: Window, at: int, base: int, types: bool) -> None:
        what, order = "a DWARF unit", sections.binary.order
        self.sections, self.start = sections, base + at
        length, offset, at = initial_length(data, at, order, what)
        body = data.window(at, length, what)
        (version,) = body.unpack(Struct(order + "H"), 0, what)
        if not 2 <= version <= 5:
            raise Unsupported(f"DWARF version {version} is not one that offscope knows")
        if version == 5:
            header = Struct(f"{order}2xBB{offset}")
            kind, address_size, table = body.unpack(header, 0, what)
        else:
            header = Struct(f"{order}2x{offset}B")
            table, address_size = body.unpack(header, 0, what)
            kind = _TYPE_UNITS[0] if types else 1
        if address_size not in _ADDRESSES:
            raise Malformed(f"a DWARF unit has addresses of {address_size} bytes")

        self.root = base + at + header.size  # the offset of its first entry
        self.end = base + at + length
        self.signature: tuple[int, int] | None = None  # with the offset of the type that has it
        if kind in _TYPE_UNITS:
            extra = Struct(f"{order}Q{offset}")
            signature, type_at = body.unpack(extra, header.size, what)
            self.signature = signature, self.start + type_at
            self.root += extra.size
        elif kind in _UNITS_WITH_ID:
            self.root += 8
        self.dialect = Dialect(order, version, offset, _ADDRESSES[address_size])
        self.address_layout = Struct(order + self.dialect.address)
        self._offset_layout = Struct(order + offset)
        self.abbreviations: dict[int, Abbreviation] = sections.abbreviations.table(
            table, self.dialect
        )
        # The reader fills these in from the first entry.
        self.attributes: dict[str, Any] = {}
        self.first_child = self.end
        self.by_clang = False

    @cached_property
    def is_c(self) -> bool:
        return self.attributes.get("language") in _C_LANGUAGES

    @property
    def is_assembly(self) -> bool:
        return self.attributes.get("language") == _ASSEMBLY

    @cached_property
    def has_types(self) -> bool:
        """With `-g1` or `-gline-tables-only`, every function reads as `void f(void)`."""
        names = {name for found in self.abbreviations.values() for name in found.names}
        if names & {"type", "prototyped"}:
            return True
        # In C++, that may be all that the unit has.
        if self.by_clang:
            return "external" in names
        levels = _DEBUG_LEVEL.findall(self.attributes.get("producer", ""))
        return bool(levels) and "1" not in levels

    def _indexed(self, section: str, base: str, layout: Struct, index: int) -> int:
        at = self.attributes.get(base, 0) + index * layout.size
        found: int = self.sections.binary.section(section).unpack(layout, at, f".debug_{section}")[
            0
        ]
        return found

    def indexed_string(self, index: int) -> str:
        at = self._indexed("str_offsets", "str_offsets_base", self._offset_layout, index)
        return self.sections.string(at)

    def indexed_address(self, index: int) -> int:
        return self._indexed("addr", "addr_base", self.address_layout, index)

    def indexed_ranges(self, index: int) -> int:
        base: int = self.attributes.get("rnglists_base", 0)
        return base + self._indexed("rnglists", "rnglists_base", self._offset_layout, index)

    def first_address(self, ranges: int) -> int | None:
        """Where a function starts that the compiler split into a hot and a cold part."""
        what, address = "a list of address ranges", self.address_layout
        base: int = self.attributes.get("low_pc", 0)
        if self.dialect.version < 5:
            start: int = self.sections.binary.section("ranges").unpack(address, ranges, what)[0]
            return base + start
        data = self.sections.binary.section("rnglists").window(ranges, None, what)
        head = data.peek(32).ljust(32, b"\0")
        if head[0] in (_BASE_ADDRESS, _START_END, _START_LENGTH):
            return int(data.unpack(address, 1, what)[0])
        if head[0] in (_BASE_ADDRESSX, _STARTX_ENDX, _STARTX_LENGTH):
            return self.indexed_address(leb128(head, 1)[0])
        return base + leb128(head, 1)[0] if head[0] == _OFFSET_PAIR else None


def units_in(sections: DwarfFile, data: Window, base: int, types: bool) -> Iterator[Unit]:
    """`types` is for `.debug_types`, where DWARF 4 keeps its type units."""
    at = 0
    while data.skip_zeros(at) < data.size:
        unit = Unit(sections, data, at, base, types)
        yield unit
        at = unit.end - base
