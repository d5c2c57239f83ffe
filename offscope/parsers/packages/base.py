"""What a package reader hands back, and streams made into windows."""

import mmap
from collections.abc import Callable
from typing import IO, NamedTuple

from offscope.parsers.limits import Budget, zstd
from offscope.parsers.window import Malformed, ReadError, Truncated, Window

_IN_MEMORY = 64 << 20
_STEP = 1 << 20
_MAGICS = {
    b"\x1f\x8b\x08": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
}


class Packed(NamedTuple):
    """One member. Its name is only ever a label: nothing is written under it."""

    name: str
    content: Window | str | ReadError  # its bytes, the link's target, or what went wrong


def map_file(file: IO[bytes]) -> Window:
    """The mapping outlives `file`, and ends with the last window on it."""
    if not file.seek(0, 2):
        return Window(b"")
    return Window(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def spool(read: Callable[[int], bytes], budget: Budget, what: str) -> Window:
    """All of a stream: in memory if it is small, else in a temporary file that has no name."""
    parts: list[bytes] = []
    size = 0

    def step() -> bytes:
        nonlocal size
        chunk = read(_STEP)
        size += len(chunk)
        budget.fits(size, budget.member, what)
        budget.spend(len(chunk))
        return chunk

    while size <= _IN_MEMORY:
        if not (chunk := step()):
            return Window(b"".join(parts))
        parts.append(chunk)
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.writelines(parts)
        parts.clear()
        while chunk := step():
            file.write(chunk)
        file.flush()
        return map_file(file)


class Stream:
    """A window as a file, for the standard library's readers."""

    def __init__(self, data: Window) -> None:
        self._data = data
        self._at = 0

    def read(self, size: int = -1) -> bytes:
        chunk = self._data.peek(self._data.size if size < 0 else size, self._at)
        self._at += len(chunk)
        return chunk

    def seek(self, offset: int, whence: int = 0) -> int:
        at = offset + (0, self._at, self._data.size)[whence]
        if at < 0:
            raise OSError("seek before the start")
        self._at = at
        return at

    def tell(self) -> int:
        return self._at

    def seekable(self) -> bool:
        return True


def compression_of(data: Window) -> str | None:
    head = data.peek(6)
    return next((name for magic, name in _MAGICS.items() if head.startswith(magic)), None)


def unpacked(data: Window) -> Callable[[int], bytes]:
    """A `read` function for `data`, through gzip, bzip2, xz or zstd if it is one of those."""
    import bz2
    import gzip
    import lzma
    import zlib

    method = compression_of(data)
    if method is None:
        return Stream(data).read
    opener: Callable[..., IO[bytes]] = {"gzip": gzip, "bzip2": bz2, "xz": lzma, "zstd": zstd}[
        method
    ].open
    file = opener(Stream(data))

    def read(size: int) -> bytes:
        try:
            return file.read(size)
        except EOFError:
            raise Truncated(f"the {method} stream is cut short") from None
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise Malformed(f"the {method} stream is damaged ({error})") from None

    return read
