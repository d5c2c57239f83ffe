"""What a package reader hands back, and files and streams made into windows."""

import mmap
import os
from collections.abc import Callable
from typing import IO, NamedTuple

from offscope.parsers.limits import Budget, zstd
from offscope.parsers.window import Malformed, ReadError, Stream, Truncated, Unreadable, Window

IN_MEMORY = 64 << 20
_STEP = 1 << 20
_MAGICS = {
    b"\x1f\x8b\x08": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ\0": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
}


CONTROL = "DEBIAN/control"  # as dpkg-deb unpacks it; it is no file of the package
Wanted = Callable[[str], bool]
"""Says by a member's name whether it need be unpacked."""


class HardLink(NamedTuple):
    target: str  # from the root of the package


class Packed(NamedTuple):
    """One member. Its name is only ever a label: nothing is written under it."""

    name: str
    content: Window | str | HardLink | ReadError  # text is the target of a symbolic link
    packed_size: int = 0


def is_zip_file(path: str) -> bool:
    if path == "-" or not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(4) == b"PK\x03\x04"


def private_copy(file: IO[bytes]) -> Window:
    """The bytes of a regular file, as they were at one moment.

    The file itself is never mapped. On Windows that would keep it from being rebuilt, and
    elsewhere a rebuild that shortened it would kill this process with SIGBUS.
    """
    before = os.fstat(file.fileno())
    small = before.st_size <= IN_MEMORY
    data = Window(file.read(before.st_size)) if small else _copied_to_disk(file)
    after = os.fstat(file.fileno())
    if not before.st_size == data.size == after.st_size or before.st_mtime_ns != after.st_mtime_ns:
        raise Unreadable("the file changed while it was read")
    return data


def _copied_to_disk(file: IO[bytes]) -> Window:
    import shutil
    import tempfile

    try:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(file, copy, _STEP)
            return _mapped(copy)
    except OSError as error:
        raise Unreadable(
            f"cannot be copied to the temporary folder: {error.strerror}; TMPDIR names another"
        ) from None


def _mapped(file: IO[bytes]) -> Window:
    """The mapping outlives the temporary `file`, and ends with the last window on it."""
    if not file.seek(0, 2):
        return Window(b"")
    return Window(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def spool(read: Callable[[int], bytes], budget: Budget, what: str) -> Window:
    """All of a stream: in memory if it is small, else in a temporary file that has no name."""
    import tempfile

    with tempfile.SpooledTemporaryFile(IN_MEMORY) as file:
        while chunk := read(_STEP):
            budget.fits(file.tell() + len(chunk), budget.member, what)
            budget.spend(len(chunk))
            file.write(chunk)
        if file.tell() > IN_MEMORY:
            return _mapped(file)
        file.seek(0)
        return Window(file.read())


def compression_of(data: Window) -> str | None:
    head = data.peek(6)
    return next((name for magic, name in _MAGICS.items() if head.startswith(magic)), None)


def unpacked(data: Window, stream: Stream | None = None) -> Callable[[int], bytes]:
    """A `read` function for `data`, through gzip, bzip2, xz or zstd if it is one of those.

    `stream`, if given, is the one to read it by, so that the caller can see how far that has got.
    """
    import bz2
    import gzip
    import lzma
    import zlib

    method, stream = compression_of(data), stream or Stream(data)
    if method is None:
        return stream.read
    opener: Callable[..., IO[bytes]] = {"gzip": gzip, "bzip2": bz2, "xz": lzma, "zstd": zstd}[
        method
    ].open
    file = opener(stream)

    def read(size: int) -> bytes:
        try:
            return file.read(size)
        except EOFError:
            raise Truncated(f"the {method} stream is cut short") from None
        except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError) as error:
            raise Malformed(f"the {method} stream is damaged ({error})") from None

    return read
