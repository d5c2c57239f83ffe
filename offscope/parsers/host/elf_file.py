"""The one ELF reader, for host files and device images alike.

pyelftools reads the headers, and a host file's sections. The long arrays and all names are decoded
in bulk, because its iterators are 100 times slower and merge names that are not UTF-8.
"""

import sys
from array import array
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from struct import Struct
from typing import Any, NamedTuple

import msgspec
from elftools.elf.structs import ELFStructs

from offscope.names.text import decode
from offscope.parsers.window import Malformed, Window

ET_REL, ET_EXEC, ET_DYN = 1, 2, 3
SHT_NULL, SHT_SYMTAB, SHT_RELA, SHT_NOTE, SHT_NOBITS, SHT_DYNSYM = 0, 2, 4, 7, 8, 11
SHT_SYMTAB_SHNDX = 18
SHF_WRITE, SHF_ALLOC, SHF_EXECINSTR = 1, 2, 4
SHN_ABS, SHN_XINDEX = 0xFFF1, 0xFFFF
STT_FUNC = 2
_MOST_SECTIONS = 2000  # pyelftools takes 2 s for 70,000


class ElfSection(msgspec.Struct, frozen=True, gc=False):
    name: str
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int


class Segment(NamedTuple):
    type: str | int  # pyelftools' name, such as "PT_LOAD"
    offset: int
    address: int
    size: int  # in the file
    memory_size: int
    flags: int
    alignment: int


class Symbols(NamedTuple):
    """A symbol table by columns."""

    names: list[str]
    info: Sequence[int]  # binding << 4 | type
    other: Sequence[int]
    section: Sequence[int]
    value: Sequence[int]
    size: Sequence[int]


class ElfNote(NamedTuple):
    owner: str
    type: int
    data: Window


@cache
def _structs(little: bool, bits: int) -> Any:
    structs: Any = ELFStructs(little_endian=little, elfclass=bits)
    structs.create_basic_structs()
    structs.create_advanced_structs()
    return structs


class ElfFile:
    """`numerous` is for device images and an archive's members, which come in thousands.

    pyelftools would take 3 ms for each, so their section headers are decoded in bulk.
    """

    def __init__(self, data: Window, numerous: bool = True) -> None:
        self.data, self._numerous = data, numerous
        ident = data.read(0, 16, "the ELF header")
        if ident[4] not in (1, 2) or ident[5] not in (1, 2):
            raise Malformed("the ELF header names no valid class and byte order")
        self.bits = 32 * ident[4]
        self.little = ident[5] == 1
        self.abi_version = ident[8]
        self.structs = _structs(self.little, self.bits)
        self.header = self.parse(self.structs.Elf_Ehdr, data, 0, "the ELF header")
        # As numbers: pyelftools' names for GPU machines and file types are missing or wrong.
        self.type, self.machine, self.version = data.unpack(self.layout("HHI"), 16, "the header")
        self.flags: int = self.header.e_flags

    def layout(self, fields: str) -> Struct:
        """A layout in this file's byte order, where `P` is a word of its class."""
        word = "Q" if self.bits == 64 else "I"
        return Struct(("<" if self.little else ">") + fields.replace("P", word))

    @staticmethod
    def parse(construct: Any, data: Window, at: int, what: str) -> Any:
        return construct.parse(data.read(at, construct.sizeof(), what))

    @cached_property
    def segments(self) -> list[Segment]:
        header, phdr = self.header, self.structs.Elf_Phdr
        if header.e_phnum and header.e_phentsize != phdr.sizeof():
            raise Malformed(f"program headers of {header.e_phentsize} bytes")
        size = phdr.sizeof()
        table = self.data.window(header.e_phoff, header.e_phnum * size, "the program header table")
        rows = (self.parse(phdr, table, at, "a segment") for at in range(0, table.size, size))
        return [
            Segment(r.p_type, r.p_offset, r.p_vaddr, r.p_filesz, r.p_memsz, r.p_flags, r.p_align)
            for r in rows
        ]

    @cached_property
    def sections(self) -> list[ElfSection]:
        """By index, the null section too. Names can repeat."""
        header, layout = self.header, self.layout("IIPPPPIIPP")
        if not header.e_shoff:
            return []
        if header.e_shentsize != layout.size:
            raise Malformed(f"section headers of {header.e_shentsize} bytes")
        what = "the section header table"
        # Counts that do not fit the header's 16 bits are kept in section 0.
        count = header.e_shnum or self.data.unpack(layout, header.e_shoff, what)[5]
        headers = self.data.window(header.e_shoff, count * layout.size, what)
        if self._numerous or count > _MOST_SECTIONS:
            rows = list(headers.table(layout, 0, count, what))
        else:
            from offscope.parsers.host.elf_sections import section_headers

            rows = section_headers(headers, self.structs)
        if not rows:
            return []
        index = rows[0][6] if header.e_shstrndx == SHN_XINDEX else header.e_shstrndx
        if index >= count:
            raise Malformed(f"section names are said to be in section {index} of {count}")
        # Intel's CPU images keep their names in section 0.
        offsets, *columns = zip(*rows, strict=True)
        names = [""] * count
        if rows[index][5]:
            table = self.data.window(rows[index][4], rows[index][5], "the section name table")
            names = table.strings(offsets, "a section name")
        return list(map(ElfSection, names, *columns[:7]))

    @cached_property
    def _by_name(self) -> dict[str, ElfSection]:
        return {section.name: section for section in reversed(self.sections)}

    def section(self, name: str) -> ElfSection | None:
        """The first of that name."""
        return self._by_name.get(name)

    def content(self, section: ElfSection) -> Window:
        if section.type == SHT_NOBITS:
            return Window(b"")
        if section.offset + section.size > self.data.size:  # A name is too long to copy each time.
            self.data.window(section.offset, section.size, f"section {section.name}")
        return Window(self.data.buffer, self.data.start + section.offset, section.size)

    def linked(self, section: ElfSection) -> ElfSection:
        if section.link >= len(self.sections):
            raise Malformed(f"section {section.name} links to a section that does not exist")
        return self.sections[section.link]

    def symbols(self, table: Window, strings: Window) -> Symbols:
        wide = self.bits == 64
        step = 24 if wide else 16
        if table.size % step:
            raise Malformed("the symbol table does not hold a whole number of symbols")
        raw = table.copy()

        def column(letter: str, at: int) -> Sequence[int]:
            """A field of every symbol, as a slice with a stride."""
            words = array(letter, raw)
            found = words[at // words.itemsize :: step // words.itemsize]
            if self.little != (sys.byteorder == "little"):
                found.byteswap()
            return found

        names = strings.strings(list(column("I", 0)), "a symbol name")
        if wide:
            return Symbols(
                names, raw[4::24], raw[5::24], column("H", 6), column("Q", 8), column("Q", 16)
            )
        return Symbols(
            names, raw[12::16], raw[13::16], column("H", 14), column("I", 4), column("I", 8)
        )

    @cached_property
    def symtab(self) -> Symbols:
        """`.symtab`, with high section numbers resolved. Empty if it was stripped."""
        table = next((s for s in self.sections if s.type == SHT_SYMTAB), None)
        if table is None:
            return Symbols([], (), (), (), (), ())
        symbols = self.symbols(self.content(table), self.content(self.linked(table)))
        wide = next((s for s in self.sections if s.type == SHT_SYMTAB_SHNDX), None)
        if wide is None:
            return symbols
        rows = self.content(wide).table(self.layout("I"), 0, len(symbols.names), "section numbers")
        pairs = zip(symbols.section, rows, strict=True)
        return symbols._replace(section=tuple(row[0] if n == SHN_XINDEX else n for n, row in pairs))

    def notes(self, section: ElfSection) -> Iterator[ElfNote]:
        data, layout, at = self.content(section), self.layout("III"), 0
        while at + layout.size <= data.size:
            owner_size, size, kind = data.unpack(layout, at, "a note")
            owner = data.read(at + layout.size, owner_size, "a note's owner")
            at += layout.size + owner_size + -owner_size % 4
            yield ElfNote(decode(owner.rstrip(b"\0")), kind, data.window(at, size, "a note"))
            at += size + -size % 4
