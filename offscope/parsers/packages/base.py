"""What a package reader hands back, and files and streams made into windows."""

import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from itertools import chain
from typing import IO, NamedTuple

from offscope.parsers.file_bytes import FileBytes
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


def spool(read: Callable[[int], bytes], budget: Budget, what: str) -> Window:
    """All of a stream: in memory if it is small, else in a temporary file that has no name."""

    def chunks() -> Iterator[bytes]:
        size = 0
        while chunk := read(_STEP):
            budget.fits(size := size + len(chunk), budget.member, what)
            budget.spend(len(chunk))
            yield chunk

    held, rest = BytesIO(), chunks()
    for chunk in rest:
        held.write(chunk)
        if held.tell() > IN_MEMORY:
            return _in_temporary_file(chain([held.getvalue()], rest), what)
    return Window(held.getvalue())


def _in_temporary_file(chunks: Iterable[bytes], what: str) -> Window:
    """The file goes with the last window on it."""
    import tempfile

    with ExitStack() as on_failure:
        with _needing_room(what):
            file = tempfile.TemporaryFile()  # noqa: SIM115
        on_failure.callback(_discard, file)
        for chunk in chunks:
            with _needing_room(what):
                file.write(chunk)
                file.flush()
        content = FileBytes(file)
        weakref.finalize(content, on_failure.pop_all().close)
    return Window(content)


def _discard(file: IO[bytes]) -> None:
    with suppress(OSError):  # Closing tries once more to write what did not fit.
        file.close()


@contextmanager
def _needing_room(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unreadable(
            f"{what} cannot be written to the temporary folder: {error.strerror}. "
            "Set TMPDIR to a folder with more room"
        ) from None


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
