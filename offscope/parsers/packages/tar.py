"""tar archives, plain or through gzip, bzip2, xz or zstd, read as a stream."""

import tarfile
from collections.abc import Callable, Iterator
from typing import Any

from offscope.names.text import path_text
from offscope.parsers.limits import Budget
from offscope.parsers.packages.base import HardLink, Packed, Wanted, compression_of, spool, unpacked
from offscope.parsers.window import Malformed, OverLimit, Stream, Truncated, Window

_LONGEST_HEADER = 4 << 20
_READ_AHEAD = 8 << 10


class CompressedStream(Stream):
    """From Python 3.12 on, gzip asks for 128 KiB at once, which would hide a member's share."""

    def read(self, size: int = -1) -> bytes:
        return super().read(min(size, _READ_AHEAD))


class _Source:
    """Watches what tarfile reads, since it takes a cut or damaged header for the end."""

    def __init__(self, read: Callable[[int], bytes], padding: int) -> None:
        self._read, self._padding = read, padding
        self._at = 0
        self.last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_HEADER:
            raise OverLimit("a member's header is absurdly long")
        self.last = self._read(size)
        if zeros := min(size - len(self.last), self._padding):
            self.last += bytes(zeros)
            self._padding -= zeros
        self._at += len(self.last)
        return self.last

    def tell(self) -> int:
        return self._at

    def seek(self, at: int) -> None:
        if at < self._at:
            raise Malformed("tar members overlap")
        while self._at < at:
            if not self.read(min(at - self._at, 1 << 20)):
                raise Truncated("the tar archive is cut short")


def read(data: Window, budget: Budget, wanted: Wanted, is_layer: bool = False) -> Iterator[Packed]:
    # umoci ends some layers of an image right after the last file's bytes. Where the layer is
    # compressed, the checksum shows that nothing was cut off.
    padding = 2 * tarfile.BLOCKSIZE if is_layer and compression_of(data) else 0
    stream = CompressedStream(data) if compression_of(data) else Stream(data)
    source: Any = _Source(unpacked(data, stream), padding)
    try:
        archive = tarfile.TarFile(fileobj=source, encoding="utf-8")
        while member := archive.next():
            name = path_text(member.name)
            # To skip a member is to inflate it, so one that is too large ends the archive.
            budget.check(member.size, budget.member, name)
            if member.issym():
                yield Packed(name, path_text(member.linkname))
            elif member.islnk():
                yield Packed(name, HardLink(path_text(member.linkname)))
            elif member.isfile() and wanted(name) and (file := archive.extractfile(member)):
                # The decompressor reads ahead, so a small member's share is rough.
                start, content = stream.tell(), spool(file.read, budget, name)
                yield Packed(name, content, stream.tell() - start)
            else:
                budget.spend(max(member.size, 0) + tarfile.BLOCKSIZE)
    except tarfile.TarError as error:
        problem = (
            Truncated if "end of data" in str(error) or "truncated" in str(error) else Malformed
        )
        raise problem(f"the tar archive is cut short or damaged ({error})") from None
    except (ValueError, IndexError, RecursionError) as error:  # tarfile's, on bad extended headers
        raise Malformed(f"a tar header is damaged ({error})") from None
    if source.last != bytes(tarfile.BLOCKSIZE):
        problem = Malformed if len(source.last) == tarfile.BLOCKSIZE else Truncated
        raise problem("the tar archive stops before its end marker")
    # A compressed stream's checksum is at its very end.
    while rest := source.read(1 << 20):
        budget.spend(len(rest))
