"""The bytes of images, kept so that their kernels can be decoded or listed without a second read."""

import os
import threading
import weakref
from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import IO, NamedTuple

from offscope.model import Body, Image
from offscope.parsers.code import kernels
from offscope.parsers.limits import Budget, Compression
from offscope.parsers.window import Window

_IN_MEMORY = 32 << 20

Bodies = dict[str, Body | str]
"""By kernel. Text says why it has none."""


class Job(NamedTuple):
    """Kernels of one image that are to be decoded."""

    image: Image
    names: set[str]


class Shelved(NamedTuple):
    """Where an image's packed bytes are. The path is empty for the store's own file."""

    path: str
    start: int
    size: int
    method: Compression


class PackedImage(NamedTuple):
    method: Compression
    content: bytes
    size: int

    def unpacked(self) -> Window:
        budget = Budget(self.size)
        return budget.inflate(self.method, Window(self.content), self.size, "the image").data


Places = dict[str, Shelved | PackedImage]
"""By the image's hash."""


def every_image(image: Image) -> bool:
    return True


class Store:
    """It keeps what may have to be decoded, and whatever else is `wanted`.

    The first images stay in memory, and the rest go to the temporary folder. Where that has no room
    they stay in memory too, so that no result depends on it. `path` is a `new_shelf` of another store.
    """

    def __init__(self, wanted: Callable[[Image], bool] | None = None, path: str = "") -> None:
        self.wanted, self._path = wanted, path
        # While there are other processes, this has them do the jobs that are worth sending.
        self.delegate: Callable[[list[Job]], Iterable[tuple[str, Bodies]]] | None = None
        self._bodies: dict[str, Bodies] = {}  # by the image's hash
        self._places: Places = {}
        self._memory_left = 0 if path else _IN_MEMORY
        self._shelves = 0
        self._lock = threading.Lock()  # The TUI reads on threads.

    @cached_property
    def _file(self) -> IO[bytes]:
        """It has no buffer, so a write that does not fit fails at once."""
        import tempfile

        file = open(self._path, "w+b", 0) if self._path else tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    @cached_property
    def _folder(self) -> str:
        import tempfile

        folder = tempfile.TemporaryDirectory(prefix="offscope-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)
        return folder.name

    def keep(self, image: Image, data: Window, stored: tuple[Compression, Window] | None) -> None:
        """`stored` is the same data as its container had packed it."""
        wanted = image.format in kernels.DECODABLE or (self.wanted and self.wanted(image))
        if wanted and image.sha256 not in self._places:
            method, packed = stored or ("lz4", _packed(data))
            kept = PackedImage(method, packed.copy(), image.size)
            with self._lock:
                self._memory_left -= packed.size
                shelved = self._shelved(kept) if self._memory_left < 0 else None
                self._places[image.sha256] = shelved or kept

    def _shelved(self, packed: PackedImage) -> Shelved | None:
        with suppress(OSError):
            start = self._file.seek(0, 2)
            if (size := self._file.write(packed.content)) == len(packed.content):
                return Shelved(self._path, start, size, packed.method)
        return None

    def new_shelf(self) -> str:
        """A path for another process's store. It goes when this one does."""
        self._shelves += 1
        return os.path.join(self._folder, str(self._shelves))

    def hand_over(self) -> Places:
        """For the process that named the path, which can `adopt` these."""
        return self._places

    def adopt(self, places: Places) -> None:
        self._places |= places

    def __contains__(self, image: Image) -> bool:
        return image.sha256 in self._places

    def packed(self, image: Image) -> PackedImage:
        place = self._places[image.sha256]
        if isinstance(place, PackedImage):
            return place
        path, start, size, method = place
        with self._lock, open(path, "rb") if path else nullcontext(self._file) as file:
            file.seek(start)
            return PackedImage(method, file.read(size), image.size)

    def data(self, image: Image) -> Window | None:
        return self.packed(image).unpacked() if image in self else None

    def decode(self, wanted: Sequence[tuple[Image, str]]) -> list[Body | str]:
        """The body of each of these kernels, or why it has none."""
        if self.delegate:
            for key, found in self.delegate(self._jobs(wanted)):
                self._bodies.setdefault(key, {}).update(found)
        for image, names in self._jobs(wanted):
            found = kernels.bodies(image, self.packed(image).unpacked(), names)
            self._bodies.setdefault(image.sha256, {}).update(found)
        return [self._bodies.get(i.sha256, {}).get(name) or _why_none(i) for i, name in wanted]

    def _jobs(self, wanted: Sequence[tuple[Image, str]]) -> list[Job]:
        jobs: dict[str, Job] = {}
        for image, name in wanted:
            is_decoded = name in self._bodies.get(image.sha256, ())
            if image.format in kernels.DECODABLE and image in self and not is_decoded:
                jobs.setdefault(image.sha256, Job(image, set())).names.add(name)
        return list(jobs.values())


def _packed(data: Window) -> Window:
    import lz4.block

    return Window(lz4.block.compress(data.view(), mode="fast", acceleration=4, store_size=False))


def _why_none(image: Image) -> str:
    if image.format in kernels.DECODABLE:
        return "its bytes are not at hand"
    return f"offscope does not decode {image.format} code"
