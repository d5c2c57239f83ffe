"""A linked ELF file as the dynamic loader sees it: through its segments, not its sections."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from offscope.parsers.base import Memory
from offscope.parsers.host.elf_file import ET_DYN, SHT_DYNSYM, ElfFile, Symbols
from offscope.parsers.window import Malformed, ReadError, Window

NEEDED, HASH, STRTAB, SYMTAB, RELA, RELASZ, STRSZ = 1, 4, 5, 6, 7, 8, 10
SONAME, RPATH, REL, RELSZ, RUNPATH, FLAGS = 14, 15, 17, 18, 29, 30
GNU_HASH, VERSYM, FLAGS_1 = 0x6FFFFEF5, 0x6FFFFFF0, 0x6FFFFFFB
VERDEF, VERDEFNUM, VERNEED, VERNEEDNUM = 0x6FFFFFFC, 0x6FFFFFFD, 0x6FFFFFFE, 0x6FFFFFFF
_RELR, _MIPS_SYMTABNO = 36, 0x70000011
_EM_MIPS, _EM_S390, _EM_ALPHA = 8, 22, 0x9026
_VERSION_INDEXES = 0x8000
# R_*_COPY and R_*RELATIVE, by machine.
_COPY = {3: 5, 20: 19, 21: 19, 22: 9, 40: 20, 62: 5, 183: 1024, 243: 4, 258: 4}
RELATIVE = {21: 22, 62: 8, 183: 1027, 243: 3, 258: 3}


def loaded_ranges(elf: ElfFile) -> list[tuple[int, Window]]:
    """What the file holds of each loadable segment; a cut file still gives its start."""
    size = elf.data.size
    return [
        (s.address, elf.data.window(s.offset, min(s.size, size - s.offset), "a segment"))
        for s in elf.segments
        if s.type == "PT_LOAD" and s.offset < size
    ]


class Dynamic:
    def __init__(self, elf: ElfFile) -> None:
        self.elf = elf
        self.memory = Memory(loaded_ranges(elf), {})
        self.entries: list[tuple[int, int]] = []
        for segment in elf.segments:
            if segment.type == "PT_DYNAMIC":
                layout = elf.layout("PP")
                count = segment.size // layout.size
                for tag, value in elf.data.table(
                    layout, segment.offset, count, "the dynamic table"
                ):
                    if not tag:
                        break
                    self.entries.append((tag, value))
                if not {SYMTAB, STRTAB} <= dict(self.entries).keys():
                    raise Malformed("the dynamic table names no symbol table")
                break
        self.tags = dict(self.entries)

    @cached_property
    def _strings(self) -> Window:
        return self.memory.window(self.tags[STRTAB], self.tags.get(STRSZ), "the string table")

    def texts(self, tag: int) -> list[str]:
        offsets = [value for key, value in self.entries if key == tag]
        return self._strings.strings(offsets, "a library name") if offsets else []

    @cached_property
    def symbols(self) -> Symbols:
        if not self.tags:
            return Symbols([], (), (), (), (), ())
        size = self._count() * (24 if self.elf.bits == 64 else 16)
        table = self.memory.window(self.tags[SYMTAB], size, "the dynamic symbol table")
        return self.elf.symbols(table, self._strings)

    def _count(self) -> int:
        elf, tags = self.elf, self.tags
        try:
            section = next((s for s in elf.sections if s.type == SHT_DYNSYM), None)
        except ReadError:
            section = None  # reported with the sections; the hash tables give the count too
        if section and section.address == tags[SYMTAB]:
            return section.size // (24 if elf.bits == 64 else 16)
        if HASH in tags:
            wide = elf.machine in (_EM_S390, _EM_ALPHA)
            layout = elf.layout("PP" if wide else "II")
            return int(self.memory.unpack(layout, tags[HASH], "the hash table")[1])
        if elf.machine == _EM_MIPS and _MIPS_SYMTABNO in tags:
            return tags[_MIPS_SYMTABNO]
        if GNU_HASH not in tags:
            raise Malformed("no section or hash table gives the number of symbols")
        what, word = "the GNU hash table", elf.layout("I")
        table = self.memory.window(tags[GNU_HASH], None, what)
        buckets, first, bloom, _ = table.unpack(elf.layout("IIII"), 0, what)
        at = 16 + bloom * elf.bits // 8
        last: int = max(table.table(word, at, buckets, what), default=(0,))[0]
        if last < first:
            # Nothing is exported, and `first` need not count the imports: the relocations do.
            return max(int(first), 1 + max((row[2] for row in self._relocations()), default=0))
        while not table.unpack(word, at + 4 * (buckets + last - first), what)[0] & 1:
            last += 1
        return last + 1

    @cached_property
    def version_indexes(self) -> tuple[int, ...]:
        count = len(self.symbols.names)
        if VERSYM not in self.tags:
            return (0,) * count
        layout = self.elf.layout(f"{count}H")
        return self.memory.unpack(layout, self.tags[VERSYM], "the symbol version table")

    def _chain(self, construct: Any, address: int, count: int, link: str) -> Iterator[Any]:
        for _ in range(min(count, _VERSION_INDEXES)):
            data, at = self.memory.locate(address, "a version record")
            record = self.elf.parse(construct, data, at, "a version record")
            yield address, record
            if not record[link]:
                return
            address += record[link]

    @cached_property
    def defined_versions(self) -> dict[int, str]:
        """By index, without the one that only repeats the SONAME."""
        if VERDEF not in self.tags:
            return {}
        structs, found = self.elf.structs, {}
        count = self.tags.get(VERDEFNUM, _VERSION_INDEXES)
        for address, record in self._chain(structs.Elf_Verdef, self.tags[VERDEF], count, "vd_next"):
            _, aux = next(self._chain(structs.Elf_Verdaux, address + record.vd_aux, 1, "vda_next"))
            if record.vd_ndx > 1:
                found[record.vd_ndx] = self._strings.string(aux.vda_name, "a version name")
        return found

    @cached_property
    def needed_versions(self) -> dict[int, tuple[str, str]]:
        """(version, library) by index."""
        if VERNEED not in self.tags:
            return {}
        structs, found = self.elf.structs, {}
        count = self.tags.get(VERNEEDNUM, _VERSION_INDEXES)
        for address, need in self._chain(structs.Elf_Verneed, self.tags[VERNEED], count, "vn_next"):
            library = self._strings.string(need.vn_file, "a library name")
            chain = self._chain(structs.Elf_Vernaux, address + need.vn_aux, need.vn_cnt, "vna_next")
            for _, aux in chain:
                if aux.vna_other in found:
                    raise Malformed(f"two needed versions have index {aux.vna_other}")
                name = self._strings.string(aux.vna_name, "a version name")
                found[aux.vna_other] = (name, library)
        return found

    def _relocations(self) -> Iterator[tuple[int, int, int]]:
        """(address, type, symbol) of every dynamic relocation."""
        shift = 32 if self.elf.bits == 64 else 8
        jump_slots = (23, 2, "PPP" if self.tags.get(20) == RELA else "PP")
        for start, size, fields in ((RELA, RELASZ, "PPP"), (REL, RELSZ, "PP"), jump_slots):
            for row in self._table(start, size, fields):
                yield row[0], row[1] & ((1 << shift) - 1), row[1] >> shift

    def _table(self, start: int, size: int, fields: str) -> Iterator[tuple[Any, ...]]:
        if not self.tags.get(size) or start not in self.tags:
            return iter(())
        layout, what = self.elf.layout(fields), "the relocation table"
        table = self.memory.window(self.tags[start], self.tags[size], what)
        return table.table(layout, 0, table.size // layout.size, what)

    def copied_symbols(self) -> set[int]:
        copy = _COPY.get(self.elf.machine)
        return {symbol for _, kind, symbol in self._relocations() if kind == copy}

    def pointers_in(self, pages: set[int]) -> dict[int, tuple[int, int | None]]:
        """The symbol and the addend of each relocation in these pages of 4 KiB, by its address."""
        shift = 32 if self.elf.bits == 64 else 8
        found: dict[int, tuple[int, int | None]] = {}
        for start, size, fields in ((RELA, RELASZ, "PPP"), (REL, RELSZ, "PP")):
            for row in self._table(start, size, fields):
                if row[0] >> 12 in pages:
                    found[row[0]] = row[1] >> shift, row[2] if start == RELA else None
        return found

    def relocated_memory(self) -> Memory:
        """lld leaves pointers zero in the file; their values are the relocations' addends."""
        relative = RELATIVE.get(self.elf.machine)
        rows = self._table(RELA, RELASZ, "PPP")
        values = {at: to for at, info, to in rows if info == relative}
        return Memory(
            self.memory.ranges, values, self.elf.type == ET_DYN and _RELR not in self.tags
        )
