"""The bytes of images, kept for a walk or a listing so that no input is read twice."""

import os
import tempfile
import threading
import weakref
from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import IO, NamedTuple

import lz4.block

from offscope.model import Body, Image
from offscope.parsers.code import kernels
from offscope.parsers.window import Window

_IN_MEMORY = 32 << 20


class Shelf(NamedTuple):
    """What another process kept: a file, and by each image's hash its start and size there."""

    path: str
    places: dict[str, tuple[int, int]]


def every_image(image: Image) -> bool:
    return True


def unpacked(packed: bytes) -> Window:
    return Window(lz4.block.decompress(packed))


class Store:
    """It keeps what may have to be walked, and whatever else is `wanted`."""

    def __init__(self, wanted: Callable[[Image], bool] | None = None, path: str = "") -> None:
        self.wanted, self._path = wanted, path
        self.bodies: dict[str, dict[str, Body | str]] = {}  # by image and kernel
        self._places: dict[str, tuple[str, int, int]] = {}
        self._shelves = 0
        self._lock = threading.Lock()  # The TUI reads on threads.

    @cached_property
    def _file(self) -> IO[bytes]:
        file = open(self._path, "w+b") if self._path else tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    @cached_property
    def _folder(self) -> str:
        folder = tempfile.TemporaryDirectory(prefix="offscope-", ignore_cleanup_errors=True)
        weakref.finalize(self, folder.cleanup)
        return folder.name

    def keep(self, image: Image, data: Window) -> None:
        wanted = image.format in kernels.WALKED_LATER or (self.wanted and self.wanted(image))
        if wanted and image.sha256 not in self._places:
            packed = lz4.block.compress(data.view(), mode="fast", acceleration=4)
            with self._lock:
                self._places[image.sha256] = "", self._file.seek(0, 2), len(packed)
                self._file.write(packed)

    def new_shelf(self) -> str:
        """A path for another process's store. It goes when this one does."""
        self._shelves += 1
        return os.path.join(self._folder, str(self._shelves))

    def as_shelf(self) -> Shelf:
        self._file.close()
        return Shelf(self._path, {key: place[1:] for key, place in self._places.items()})

    def adopt(self, shelf: Shelf) -> None:
        self._places |= {key: (shelf.path, *place) for key, place in shelf.places.items()}

    def __contains__(self, image: Image) -> bool:
        return image.sha256 in self._places

    def packed(self, image: Image) -> bytes:
        path, start, size = self._places[image.sha256]
        with self._lock, open(path, "rb") if path else nullcontext(self._file) as file:
            file.seek(start)
            return file.read(size)

    def data(self, image: Image) -> Window | None:
        return unpacked(self.packed(image)) if image in self else None

    def needs_walk(self, image: Image) -> bool:
        is_unwalked = image.sha256 not in self.bodies and not all(k.body for k in image.kernels)
        return image.format in kernels.WALKED_LATER and is_unwalked and image in self

    def body(self, image: Image, kernel: str) -> Body | str:
        """Of a kernel that was read without one. Text says why it has none."""
        if image.format == "cubin":
            return "its instructions are not well formed"
        if image.format not in kernels.WALKED_LATER:
            return f"offscope does not decode {image.format} code"
        if image.sha256 not in self.bodies:
            if not (data := self.data(image)):
                return "its bytes are not at hand"
            self.bodies[image.sha256] = kernels.bodies(image, data)
        return self.bodies[image.sha256].get(kernel, "it is not in its image")
