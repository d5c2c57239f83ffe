"""The bytes of images, kept for a walk or a listing so that no input is read twice."""

import tempfile
import threading
import weakref
from collections.abc import Callable

import lz4.block

from offscope.model import Body, Image
from offscope.parsers.code import kernels
from offscope.parsers.window import Window

_IN_MEMORY = 32 << 20


class Store:
    """It keeps what may have to be walked, and whatever else is `wanted`."""

    def __init__(self, wanted: Callable[[Image], bool] = lambda image: False) -> None:
        self._wanted = wanted
        self._file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._places: dict[str, tuple[int, int]] = {}
        self._bodies: dict[str, dict[str, Body | str]] = {}
        self._lock = threading.Lock()  # The TUI reads on threads.

    def keep(self, image: Image, data: Window) -> None:
        wanted = image.format in kernels.WALKED_LATER or self._wanted(image)
        if wanted and image.sha256 not in self._places:
            packed = lz4.block.compress(data.view(), mode="fast", acceleration=4)
            with self._lock:
                self._places[image.sha256] = self._file.seek(0, 2), len(packed)
                self._file.write(packed)

    def __contains__(self, image: Image) -> bool:
        return image.sha256 in self._places

    def data(self, image: Image) -> Window | None:
        if image not in self:
            return None
        start, size = self._places[image.sha256]
        with self._lock:
            self._file.seek(start)
            packed = self._file.read(size)
        return Window(lz4.block.decompress(packed))

    def body(self, image: Image, kernel: str) -> Body | str:
        """Of a kernel that was read without one. Text says why it has none."""
        if image.format == "cubin":
            return "its instructions are not well formed"
        if image.format not in kernels.WALKED_LATER:
            return f"offscope does not decode {image.format} code"
        if image.sha256 not in self._bodies:
            if not (data := self.data(image)):
                return "its bytes are not at hand"
            self._bodies[image.sha256] = kernels.bodies(image, data)
        return self._bodies[image.sha256].get(kernel, "it is not in its image")
