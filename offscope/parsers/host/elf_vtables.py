"""The slots of a library's exported vtables, named through its relocations."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from offscope.grouping import grouped
from offscope.model import Vtable
from offscope.parsers.host.elf_dynamic import Dynamic
from offscope.parsers.host.elf_file import STT_FUNC
from offscope.parsers.window import OverLimit

_EM_MIPS = 8  # Its relocations have a form of their own.
_NOT_THE_DEFAULT = 0x8000
_BEFORE_THE_SLOTS = 2  # words: the offset to the top, and the pointer to the type information
# The start of a member function's name, with the qualifiers of `this`.
_MEMBER = re.compile(r"_ZN[rVK]*[RO]?")


def read(dynamic: Dynamic) -> tuple[Vtable, ...]:
    if dynamic.elf.machine == _EM_MIPS:
        return ()
    return tuple(sorted(_Vtables(dynamic).all(), key=lambda vtable: vtable.name))


def _is_member(function: str, vtable: str) -> bool:
    """`_ZNK3gpu5Queue4sizeEv` is one of `_ZTVN3gpu5QueueE`, as `_ZN5Queue3runEv` is of `_ZTV5Queue`."""
    scope = vtable[5:-1] if vtable.startswith("_ZTVN") else vtable[4:]
    start = _MEMBER.match(function)
    return start is not None and function.startswith(scope, start.end())


class _Vtables:
    def __init__(self, dynamic: Dynamic) -> None:
        self._dynamic, self._symbols = dynamic, dynamic.symbols
        self._word = dynamic.elf.layout("P")

    def all(self) -> Iterator[Vtable]:
        symbols, room = self._symbols, self._dynamic.elf.data.size
        # A class with virtual bases has a VTT, and the offsets of those come before its slots.
        with_virtual_bases = {name[4:] for name in symbols.names if name.startswith("_ZTT")}
        for index, name in enumerate(symbols.names):
            if not (name.startswith("_ZTV") and symbols.section[index]):
                continue
            if self._dynamic.version_indexes[index] & _NOT_THE_DEFAULT:
                continue
            if (room := room - symbols.size[index]) < 0:
                raise OverLimit("its vtables overlap")
            words = self._words(symbols.value[index], symbols.size[index])
            start = next((at + 1 for at, own in enumerate(words) if f"_ZTI{name[4:]}" in own), None)
            if start is None and name[4:] in with_virtual_bases:
                continue
            if slots := _slots(name, words[start or _BEFORE_THE_SLOTS :]):
                yield Vtable(name, slots)

    def _words(self, address: int, size: int) -> list[list[str]]:
        """For each word, the names of what it points to."""
        step, names = self._word.size, self._symbols.names
        data = self._dynamic.memory.window(address, size, "a vtable")
        found = []
        for at, (stored,) in enumerate(data.table(self._word, 0, size // step, "a vtable")):
            symbol, addend = self._relocations.get(address + at * step, (0, None))
            if symbol:
                found.append(names[symbol : symbol + 1])
            else:
                # With -Bsymbolic, there is only the address, here or in the relocation.
                found.append(self._at_address(stored if addend is None else addend))
        return found

    @cached_property
    def _relocations(self) -> dict[int, tuple[int, int | None]]:
        """Only those that may lie in a vtable, since a large library has half a million."""
        symbols = self._symbols
        pages = {
            page
            for name, start, size in zip(symbols.names, symbols.value, symbols.size, strict=True)
            if name.startswith("_ZTV") and size <= self._dynamic.elf.data.size
            for page in range(start >> 12, (start + size >> 12) + 1)
        }
        return self._dynamic.pointers_in(pages)

    def _at_address(self, address: int) -> list[str]:
        indexes = self._by_address.get(address, ()) if address else ()
        return [self._symbols.names[index] for index in indexes]

    @cached_property
    def _by_address(self) -> dict[int, list[int]]:
        symbols = self._symbols
        wanted = (
            index
            for index, (name, info) in enumerate(zip(symbols.names, symbols.info, strict=True))
            if symbols.section[index] and (info & 15 == STT_FUNC or name.startswith("_ZTI"))
        )
        return grouped(wanted, symbols.value.__getitem__)


def _slots(vtable: str, words: list[list[str]]) -> dict[str, int]:
    """Functions that the linker folded share an address, and then none of them has a sure slot."""
    # A destructor for bases (D2) is in no vtable, but often shares the address of the one that is.
    own = [
        {name for name in names if _is_member(name, vtable) and not name.endswith("D2Ev")}
        for names in words
    ]
    counts = Counter(name for names in own for name in names)
    found = ((min(names), slot) for slot, names in enumerate(own) if len(names) == 1)
    return {name: slot for name, slot in found if counts[name] == 1}
