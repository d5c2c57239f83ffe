"""The import tables of a PE image, and the second view of an ARM64X one.

pefile's import parser stops at 8,192 slots and cuts names at 512 bytes, both without an error.
"""

import re
from collections.abc import Iterator
from itertools import count
from struct import Struct

from offscope.model import Import
from offscope.parsers.base import Memory
from offscope.parsers.limits import ENTRIES
from offscope.parsers.window import OverLimit, ReadError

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
        self.memory = memory  # by RVA
        self.code = code
        self._thunk = _U64 if wide else _U32
        self._base = base
        self._room = ENTRIES

    def array(self, letter: str, address: int, length: int, what: str) -> tuple[int, ...]:
        if length > ENTRIES:
            raise OverLimit(f"{what} claims {length:,} entries")
        return self.memory.unpack(Struct(f"<{length}{letter}"), address, what) if length else ()

    def strings(self, addresses: tuple[int, ...] | list[int], what: str) -> list[str]:
        if not addresses:
            return []
        data, at = self.memory.locate(min(addresses), what)
        start = min(addresses) - at
        if max(addresses) - start < data.size:
            return data.strings([address - start for address in addresses], what)
        return [self.memory.string(address, what) for address in addresses]

    def imports(self, start: int) -> list[Import]:
        found: list[Import] = []
        if not start:
            return found
        for at in count(start, _IMPORT_DESCRIPTOR.size):
            lookup, name, bound = self.memory.unpack(_IMPORT_DESCRIPTOR, at, "the import table")
            if not name:
                break
            found += self._imports_from(name, lookup or bound, delay=False)
        return found

    def delay_imports(self, start: int) -> list[Import]:
        found: list[Import] = []
        for at in count(start, _DELAY_DESCRIPTOR.size):
            relative, name, lookup = self.memory.unpack(_DELAY_DESCRIPTOR, at, "the delay imports")
            if not name:
                break
            # The oldest form holds addresses, not RVAs.
            bias = 0 if relative & 1 else self._base
            found += self._imports_from(name - bias, lookup - bias, delay=True, bias=bias)
        return found

    def unlisted_delay_imports(self) -> list[Import]:
        """GNU dlltool puts its descriptors among the code, and ld leaves the directory empty."""
        found: list[Import] = []
        for address, data in self.memory.ranges:
            if data.size > _LARGEST_SEARCH or not any(address in part for part in self.code):
                continue
            for at in data.matches(_DLLTOOL_DESCRIPTOR, _DELAY_DESCRIPTOR.size):
                _, name, lookup = data.unpack(_DELAY_DESCRIPTOR, at, "a delay import")
                try:
                    if self.memory.string(name, "a DLL name").lower().endswith(".dll"):
                        found += self._imports_from(name, lookup, delay=True)
                except OverLimit:
                    raise
                except ReadError:
                    continue  # code that happened to look like a descriptor
        return found

    def _imports_from(self, name: int, lookup: int, delay: bool, bias: int = 0) -> list[Import]:
        library = self.memory.string(name, "a DLL name")
        thunks = []
        for at in count(lookup, self._thunk.size):
            if not (thunk := self.memory.unpack(self._thunk, at, "an import list")[0]):
                break
            thunks.append(thunk)
            self._room -= 1
            if self._room < 0:
                raise OverLimit(f"more than {ENTRIES:,} imports")
        by_ordinal = 1 << 8 * self._thunk.size - 1
        names = self.strings([t - bias + 2 for t in thunks if t < by_ordinal], "an import name")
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
        if self.memory.unpack(_U32, config, what)[0] < _DYNAMIC_RELOCATIONS.size:
            return None
        offset, number = self.memory.unpack(_DYNAMIC_RELOCATIONS, config, what)
        if not 0 < number <= len(sections):
            return None
        patches = dict(self._fixups(sections[number - 1] + offset))
        if not patches:
            return None
        return patches.get(entry, native[0]), patches.get(entry + 4, native[1])

    def _fixups(self, table: int) -> Iterator[tuple[int, int]]:
        what = "the ARM64X relocations"
        version, size = self.memory.unpack(_PAIR, table, what)
        data, at = self.memory.window(table, 8 + size, what), 8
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
