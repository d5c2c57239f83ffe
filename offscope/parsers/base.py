"""What parsers are given, and what they hand back. They never recurse: their callers do."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from struct import Struct
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

from offscope.model import Depth, File, Gap, Image
from offscope.parsers.disk import Hashes
from offscope.parsers.limits import Budget, Compression
from offscope.parsers.window import Malformed, Window

if TYPE_CHECKING:
    from offscope.parsers.store import Store

F = TypeVar("F", bound=Callable[..., Any])
Sibling = Callable[[str], Window | None]
"""Gives another file by its path relative to this one, or None if it is not part of the input."""

_POINTER, _ALL_BITS = Struct("<Q"), (1 << 64) - 1
_clearers: list[Callable[[], None]] = []


def shared_values(function: F) -> F:
    """A cache for lists and dicts that go into the model, where thousands of rows hold the same.

    It lasts while one input is read, so that whoever edits a build cannot change the next.
    """
    cached = lru_cache(maxsize=1 << 16)(function)
    _clearers.append(cached.cache_clear)
    return cast(F, cached)


def forget_shared_values() -> None:
    for clear in _clearers:
        clear()


class Known:
    """What has been read already, all to one depth. Two builds of one library share much of it."""

    def __init__(self, store: "Store | None" = None, depth: Depth = Depth.KERNELS) -> None:
        self.store, self.depth = store, depth
        self.members: dict[tuple[str, bool, str], File] = {}  # by name, `named` and digest
        self.payloads: dict[str, Code] = {}  # by hash
        self.stamps: dict[tuple[str, int], str] = {}  # of the first file of each name and size
        self.hashes = Hashes()


class Context(NamedTuple):
    name: str  # the file's base name
    named: bool  # the user gave it by name; it was not found in a directory or package
    budget: Budget
    known: Known
    sibling: Sibling
    in_archive: bool = False

    @property
    def depth(self) -> Depth:
        return self.known.depth


class Entry(NamedTuple):
    """One payload of a container, with what the container says of it.

    `Collector` unpacks and hashes `data`, reads it, and fills in what `image` leaves blank. If
    `image` names kernels, those are the kernels, and the payload only adds to their details. If the
    payload is a container itself, its entries inherit from `image`. Where only headers are read,
    `data` may be empty if `size` is given.
    """

    data: Window
    image: Image
    compression: Compression | None = None  # a zstd frame is recognised without this
    size: int | None = None  # unpacked, if the container states it
    opaque: bool = False  # hash it, but do not look inside
    unit: str | None = None  # the same for the entries of one fatbin or bundle


class Member(NamedTuple):
    """One file of an archive."""

    name: str
    data: Window


class RawSection(NamedTuple):
    name: str  # a linked PE file cuts it to 8 bytes
    data: Window | None  # None if it has no bytes in the file
    loaded: bool
    executable: bool


class Memory:
    """A 64-bit little-endian file as its loader would map it, for following pointers."""

    def __init__(
        self,
        ranges: Iterable[tuple[int, Window]],
        relocated: Mapping[int, int],
        all_relocated: bool = False,
    ) -> None:
        self.ranges = sorted((r for r in ranges if r[1].size), key=lambda r: r[0])
        self.relocated = relocated  # pointer values by address, where the bytes do not hold them
        self.all_relocated = all_relocated  # no pointer lies elsewhere
        self._starts = [address for address, _ in self.ranges]
        self._loaded: dict[int, Window] = {}

    def locate(self, address: int, what: str) -> tuple[Window, int]:
        """The range that holds `address`, and the offset in it."""
        index = bisect_right(self._starts, address) - 1
        if index >= 0:
            start, data = self.ranges[index]
            if address - start < data.size:
                return data, address - start
        raise Malformed(f"{what} points to {address:#x}, which is not in the file")

    def window(self, address: int, size: int | None, what: str) -> Window:
        data, at = self.locate(address, what)
        return data.window(at, size, what)

    def unpack(self, layout: Struct, address: int, what: str) -> tuple[Any, ...]:
        data, at = self.locate(address, what)
        return data.unpack(layout, at, what)

    def string(self, address: int, what: str) -> str:
        data, at = self.locate(address, what)
        return data.string(at, what)

    @cached_property
    def _relocated_places(self) -> list[int]:
        return sorted(self.relocated)

    def loaded(self, address: int, what: str) -> tuple[int, Window]:
        """The range that holds `address` with its pointers relocated, and the address of its start."""
        data, at = self.locate(address, what)
        start = address - at
        if self.relocated and start not in self._loaded:
            content, last = bytearray(data.view()), start + data.size - _POINTER.size
            places = self._relocated_places
            for place in places[bisect_left(places, start) : bisect_right(places, last)]:
                _POINTER.pack_into(content, place - start, self.relocated[place] & _ALL_BITS)
            self._loaded[start] = Window(bytes(content))
        return start, self._loaded.get(start, data)

    def pointer(self, address: int, what: str) -> int:
        value: int = self.relocated.get(address) or self.unpack(_POINTER, address, what)[0]
        return value


class Host(NamedTuple):
    """A host file, and the view of it that the scanners for device code get."""

    file: File
    sections: Sequence[RawSection] = ()
    # Costs a pass over the relocations, so call it only on evidence. None for other pointer sizes.
    memory: Callable[[], Memory] | None = None

    def sections_named(self, *starts: str) -> list[RawSection]:
        return [section for section in self.sections if section.name.startswith(starts)]

    def unsectioned(self) -> list[Window]:
        """The loaded bytes of a file whose section headers were stripped."""
        if self.sections or not self.memory:
            return []
        return [data for _, data in self.memory().ranges]


class Code(NamedTuple):
    """What a payload says of itself."""

    image: Image
    # Payloads inside it, such as the devices of an Intel archive. They become part of this image.
    parts: Sequence[Member] = ()
    gaps: Sequence[Gap] = ()
