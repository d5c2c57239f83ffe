"""The export and import tables of a PE image, in bulk.

pefile's own walkers drop names without an error: past 8,192, past 512 bytes, and from the first
name with a space in it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from struct import Struct

from offscope.model import Export, Import
from offscope.parsers.base import Memory
from offscope.parsers.limits import ENTRIES
from offscope.parsers.window import Malformed, OverLimit, ReadError

_EXPORT_DIRECTORY = Struct("<12xIIIIIII")
_IMPORT_DESCRIPTOR = Struct("<I8xII")
_DELAY_DESCRIPTOR = Struct("<II8xI12x")
_U16, _U32, _U64 = Struct("<H"), Struct("<I"), Struct("<Q")
_DYNAMIC_RELOCATIONS = Struct("<224xIH")  # in the load configuration: offset, section number
_PAIR, _FIXUP_GROUP = Struct("<II"), Struct("<QI")
_ARM64X_FIXUPS = 6
_DLLTOOL_DESCRIPTOR = re.compile(rb"\x01\0\0\0(?=.{16}\0{12})", re.DOTALL)
_LARGEST_SEARCH = 32 << 20


class Tables:
    def __init__(self, memory: Memory, code: list[range], wide: bool, base: int) -> None:
        self._memory = memory  # by RVA
        self._code = code
        self._thunk = _U64 if wide else _U32
        self._base = base
        self._room = ENTRIES

    def _array(self, letter: str, address: int, length: int, what: str) -> tuple[int, ...]:
        if length > ENTRIES:
            raise OverLimit(f"{what} claims {length:,} entries")
        return self._memory.unpack(Struct(f"<{length}{letter}"), address, what) if length else ()

    def _strings(self, addresses: tuple[int, ...] | list[int], what: str) -> list[str]:
        if not addresses:
            return []
        data, at = self._memory.locate(min(addresses), what)
        start = min(addresses) - at
        if max(addresses) - start < data.size:
            return data.strings([address - start for address in addresses], what)
        return [self._memory.string(address, what) for address in addresses]

    def exports(self, start: int, size: int) -> tuple[str | None, tuple[Export, ...]]:
        """The DLL's own name, and its exports in the order of their ordinals."""
        if not start:
            return None, ()
        fields = self._memory.unpack(_EXPORT_DIRECTORY, start, "the export directory")
        own_name, base, slots, named, addresses_at, names_at, indexes_at = fields
        addresses = self._array("I", addresses_at, slots, "the export address table")
        indexes = self._array("H", indexes_at, named, "the export ordinal table")
        pointers = self._array("I", names_at, named, "the export name table")
        if indexes and max(indexes) >= slots:
            raise Malformed(f"an export name belongs to slot {max(indexes)} of {slots}")
        names: dict[int, list[str | None]] = defaultdict(list)
        for index, name in zip(indexes, self._strings(pointers, "an export name"), strict=True):
            names[index].append(name)
        forwarded = [address for address in addresses if start <= address < start + size]
        forwarders = dict(zip(forwarded, self._strings(forwarded, "a forwarder"), strict=True))
        code = {a for section in self._code for a in addresses if a in section}
        exports = []
        for index, address in enumerate(addresses):
            forwarder = forwarders.get(address)
            kind = None if forwarder else "function" if address in code else "data"
            # A slot without a name is an export unless it is empty.
            for label in names.get(index) or [None] * bool(address):
                exports.append(Export(label, kind=kind, ordinal=base + index, forwarder=forwarder))
        return self._memory.string(own_name, "the DLL name") if own_name else None, tuple(exports)

    def imports(self, start: int) -> list[Import]:
        found: list[Import] = []
        for at in count(start, _IMPORT_DESCRIPTOR.size) if start else ():
            lookup, name, bound = self._memory.unpack(_IMPORT_DESCRIPTOR, at, "the import table")
            if not name:
                break
            found += self._imports_from(name, lookup or bound, delay=False)
        return found

    def delay_imports(self, start: int) -> list[Import]:
        found: list[Import] = []
        for at in count(start, _DELAY_DESCRIPTOR.size):
            relative, name, lookup = self._memory.unpack(_DELAY_DESCRIPTOR, at, "the delay imports")
            if not name:
                break
            # The oldest form holds addresses, not RVAs.
            bias = 0 if relative & 1 else self._base
            found += self._imports_from(name - bias, lookup - bias, delay=True, bias=bias)
        return found

    def unlisted_delay_imports(self) -> list[Import]:
        """GNU dlltool puts its descriptors among the code, and ld leaves the directory empty."""
        found: list[Import] = []
        for address, data in self._memory.ranges:
            if data.size > _LARGEST_SEARCH or not any(address in part for part in self._code):
                continue
            for match in _DLLTOOL_DESCRIPTOR.finditer(data.buffer, data.start, data.end):
                _, name, lookup = _DELAY_DESCRIPTOR.unpack_from(data.buffer, match.start())
                try:
                    if self._memory.string(name, "a DLL name").lower().endswith(".dll"):
                        found += self._imports_from(name, lookup, delay=True)
                except OverLimit:
                    raise
                except ReadError:
                    continue  # code that happened to look like a descriptor
        return found

    def _imports_from(self, name: int, lookup: int, delay: bool, bias: int = 0) -> list[Import]:
        library = self._memory.string(name, "a DLL name")
        thunks = []
        for at in count(lookup, self._thunk.size):
            if not (thunk := self._memory.unpack(self._thunk, at, "an import list")[0]):
                break
            thunks.append(thunk)
            self._room -= 1
            if self._room < 0:
                raise OverLimit(f"more than {ENTRIES:,} imports")
        by_ordinal = 1 << 8 * self._thunk.size - 1
        names = self._strings([t - bias + 2 for t in thunks if t < by_ordinal], "an import name")
        self._room -= sum(map(len, names)) // 64  # descriptors can share one list of long names
        return [Import(name, library, delay=delay) for name in names] + [
            Import(None, library, ordinal=t & 0xFFFF, delay=delay)
            for t in thunks
            if t >= by_ordinal
        ]

    def ec_view(
        self, config: int, sections: list[int], entry: int, native: tuple[int, int]
    ) -> tuple[int, int] | None:
        """The export directory that x64 and ARM64EC processes see in an ARM64X image.

        The loader patches the headers for them. `entry` is where the headers hold `native`.
        """
        what = "the load configuration"
        if self._memory.unpack(_U32, config, what)[0] < _DYNAMIC_RELOCATIONS.size:
            return None
        offset, number = self._memory.unpack(_DYNAMIC_RELOCATIONS, config, what)
        if not 0 < number <= len(sections):
            return None
        patches = dict(self._fixups(sections[number - 1] + offset))
        if not patches:
            return None
        return patches.get(entry, native[0]), patches.get(entry + 4, native[1])

    def _fixups(self, table: int) -> Iterator[tuple[int, int]]:
        what = "the ARM64X relocations"
        version, size = self._memory.unpack(_PAIR, table, what)
        data, at = self._memory.window(table, 8 + size, what), 8
        while version == 1 and at < data.size:
            kind, size = data.unpack(_FIXUP_GROUP, at, what)
            at += _FIXUP_GROUP.size
            end = at + size
            while kind == _ARM64X_FIXUPS and at < end:
                page, size = data.unpack(_PAIR, at, what)
                block_end, at = at + max(size, 8), at + 8
                while at < block_end:
                    (word,) = data.unpack(_U16, at, what)
                    form = word >> 12 & 3  # zero fill, value, delta
                    length = (0, 1 << (word >> 14), 2, 0)[form]
                    if word and form < 2:
                        value = int.from_bytes(data.read(at + 2, length, what), "little")
                        yield page + (word & 0xFFF), value
                    at += 2 + length
                at = block_end
            at = end
