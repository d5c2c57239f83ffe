"""The functions and variables of a cubin or an AMDGPU code object, and what refers to which."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from offscope.names.stable import stable
from offscope.parsers.code.graph import CodePiece, digest
from offscope.parsers.host.elf_file import (
    SHF_ALLOC,
    SHF_EXECINSTR,
    SHT_DYNSYM,
    SHT_NOBITS,
    SHT_RELA,
    ElfFile,
    ElfSection,
    Symbols,
)
from offscope.parsers.window import Malformed

_SHT_REL, _STT_SECTION = 9, 3
_CUDA_WITHOUT_BYTES = (".nv.shared", ".nv.local")


class Extent(NamedTuple):
    """A range of a section. An import has only a name, and a range without a symbol has none."""

    name: str
    section: int = 0
    start: int = 0
    size: int = 0


class Reference(NamedTuple):
    at: int  # from the start of the place that refers
    target: Extent
    offset: int  # into the target
    kind: int = 0  # a relocation's type


class Objects:
    def __init__(self, elf: ElfFile) -> None:
        self.elf = elf
        self._tables: dict[int, list[ElfSection]] = defaultdict(list)
        for section in elf.sections:
            if section.type in (SHT_RELA, _SHT_REL) and section.size:
                self._tables[section.info].append(section)
        self._symbols: dict[int, list[Extent]] = {}
        self._relocations: dict[int, list[Reference]] = {}
        self._targets: dict[tuple[int, ...], tuple[Extent, int]] = {}

    @cached_property
    def _dynamic(self) -> Symbols:
        elf = self.elf
        table = next((s for s in elf.sections if s.type == SHT_DYNSYM), None)
        return (
            elf.symbols(elf.content(table), elf.content(elf.linked(table))) if table else elf.symtab
        )

    @cached_property
    def _rows_by_section(self) -> dict[int, list[tuple[str, int, int, int, int, int]]]:
        symbols = self.elf.symtab if self.elf.symtab.names else self._dynamic
        found = defaultdict(list)
        for row in compress(zip(*symbols, strict=True), symbols.size):
            found[row[3]].append(row)
        return found

    def symbols_in(self, index: int) -> list[Extent]:
        """Those of a section that have a size, in order of position."""
        if index not in self._symbols:
            base = self.elf.sections[index].address
            places = (
                Extent(name, index, value - base, size)
                for name, info, _, _, value, size in self._rows_by_section.get(index, ())
                if index and info & 15 != _STT_SECTION
            )
            self._symbols[index] = sorted(places, key=lambda place: (place.start, place.size))
        return self._symbols[index]

    def whole(self, index: int) -> Extent:
        section = self.elf.sections[index]
        return Extent(section.name, index, 0, section.size)

    def is_code(self, place: Extent) -> bool:
        return bool(self.elf.sections[place.section].flags & SHF_EXECINSTR)

    def content(self, place: Extent) -> bytes:
        section = self.elf.sections[place.section]
        if not place.section or section.type == SHT_NOBITS or self._is_blank(section):
            return b""
        return self.elf.content(section).read(place.start, place.size, place.name or "data")

    @staticmethod
    def _is_blank(section: ElfSection) -> bool:
        """Before a device link these have types of their own, and a size that is not in the file."""
        return section.name == ".nv.global" or section.name.startswith(_CUDA_WITHOUT_BYTES)

    def at(self, index: int, position: int) -> Extent:
        """The symbol that holds a position, or else the rest of the room between two symbols."""
        places = self.symbols_in(index)
        after = bisect_right(places, position, key=lambda place: place.start)
        if after and position < places[after - 1].start + places[after - 1].size:
            return places[after - 1]
        end = places[after].start if after < len(places) else self.elf.sections[index].size
        return Extent("", index, position, max(end - position, 0))

    def at_address(self, address: int) -> tuple[Extent, int]:
        for index, section in enumerate(self.elf.sections):
            if section.flags & SHF_ALLOC and 0 <= address - section.address < section.size:
                place = self.at(index, address - section.address)
                return place, address - section.address - place.start
        raise Malformed(f"the code refers to {address:#x}, which is not in the image")

    def is_relocated(self, index: int) -> bool:
        return index in self._tables

    def relocations(self, place: Extent) -> list[Reference]:
        if place.section not in self._relocations:
            self._relocations[place.section] = sorted(self._read_relocations(place.section))
        found = self._relocations[place.section]
        first, last = (bisect_left(found, (at,)) for at in (place.start, place.start + place.size))
        if not place.start:
            return found[:last]
        return [each._replace(at=each.at - place.start) for each in found[first:last]]

    def _read_relocations(self, index: int) -> list[Reference]:
        elf, section, found = self.elf, self.elf.sections[index], []
        # The dynamic relocations of a linked object are for no section, and go by address.
        for table in self._tables.get(index, []) + self._tables.get(0, []):
            layout = elf.layout("QIIq" if table.type == SHT_RELA else "QII")
            symbols = elf.symtab if table.info else self._dynamic
            rows = elf.content(table).table(layout, 0, table.size // layout.size, table.name)
            for at, kind, symbol, *addend in rows:
                if 0 <= at - section.address < section.size:
                    if (key := (not table.info, symbol, *addend)) not in self._targets:
                        self._targets[key] = self._target(symbols, symbol, sum(addend))
                    found.append(Reference(at - section.address, *self._targets[key], kind))
        return found

    def _target(self, symbols: Symbols, symbol: int, addend: int) -> tuple[Extent, int]:
        if symbol >= len(symbols.names):
            raise Malformed("a relocation names a symbol that does not exist")
        index = symbols.section[symbol]
        if not symbol and addend and self._tables.get(0):
            return self.at_address(addend)
        if not 0 < index < len(self.elf.sections):
            return Extent(symbols.names[symbol]), addend
        start = symbols.value[symbol] - self.elf.sections[index].address
        place = self.at(index, start if symbols.size[symbol] else start + addend)
        return place, start + addend - place.start

    def data_piece(self, place: Extent) -> CodePiece[Extent]:
        """A table stands for its bytes, and an import or a blank variable for its name."""
        if not (content := self.content(place)):
            # Shared memory is private to a kernel, and its variables have numbers in their names.
            shared = self.elf.sections[place.section].name.startswith(_CUDA_WITHOUT_BYTES)
            return CodePiece(
                digest(f"{'' if shared else stable(place.name)} {place.size}".encode())
            )
        references = self.relocations(place)
        own = digest(content, positions(references))
        targets = [reference.target for reference in references]
        if place.name:
            return CodePiece(own, targets, is_data=True)
        # Without a symbol, nothing says where it ends.
        return CodePiece(b"", is_data=True, nearby=own)


def positions(references: list[Reference]) -> bytes:
    """All about some references but what they lead to, which the graph takes care of."""
    numbers = [number for at, _, offset, kind in references for number in (at, offset, kind)]
    return repr(numbers).encode() if numbers else b""
