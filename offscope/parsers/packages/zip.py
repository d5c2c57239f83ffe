"""Zip archives: wheels, plain zips, and `.conda`, which holds its files in a tar."""

import copy
import lzma
import posixpath
import re
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any, cast

from isal import isal_zlib

from offscope.names.text import decode
from offscope.parsers.file_bytes import CHANGED
from offscope.parsers.limits import ENTRIES, Budget, zstd
from offscope.parsers.packages import tar
from offscope.parsers.packages.base import IN_MEMORY, Packed, Wanted, spool
from offscope.parsers.window import (
    Malformed,
    OverLimit,
    ReadError,
    Stream,
    Truncated,
    Unreadable,
    Unsupported,
    Window,
)

_LARGE = 1 << 20
_COUNT, _DIRECTORY_SIZE = 4, 5  # in the record at the end
_CONDA = re.compile(r"(pkg|info)-.*\.tar\.zst")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    cast("type[Exception]", isal_zlib.error),  # Its stub calls the class an instance.
    lzma.LZMAError,
    zstd.ZstdError,
    EOFError,
    ValueError,
)


def _opened(file: Any) -> zipfile.ZipFile:
    """A directory that is too long is refused before `zipfile` spends minutes on it."""
    try:
        end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
        if end and (end[_COUNT] > ENTRIES or end[_DIRECTORY_SIZE] > 256 * ENTRIES):
            raise OverLimit(f"more than {ENTRIES:,} files")
        archive = zipfile.ZipFile(file)
    except (*_DAMAGE, OSError, NotImplementedError) as error:
        raise Truncated(f"the zip archive is cut short or damaged ({error})") from None
    if len(archive.infolist()) > ENTRIES:
        raise OverLimit(f"more than {ENTRIES:,} files")
    if sum(member.compress_size for member in archive.infolist()) > file.seek(0, 2):
        raise OverLimit("the zip archive's members overlap")
    return archive


def read(data: Window, budget: Budget, wanted: Wanted) -> Iterator[Packed]:
    return members(Stream(data), budget, wanted)


def members(file: Stream | IO[bytes], budget: Budget, wanted: Wanted) -> Iterator[Packed]:
    archive = _opened(file)
    conda = "metadata.json" in archive.NameToInfo and any(map(_CONDA.fullmatch, archive.namelist()))
    for member in archive.infolist():
        name = member.filename.replace("\\", "/")
        if member.filename.endswith("/") or not (conda or wanted(name)):
            continue
        try:
            data = _content(archive, member, budget)
        except ReadError as error:
            if conda:
                raise
            yield Packed(name, error)
            continue
        if conda:
            if _CONDA.fullmatch(name):
                yield from tar.read(data, budget, wanted)
        elif stat.S_ISLNK(member.external_attr >> 16):
            yield Packed(name, decode(data.peek(4096)))
        else:
            yield Packed(name, data, member.compress_size)


def _stored_bytes(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> IO[bytes]:
    """A member as it lies in the archive, still packed."""
    plain: Any = copy.copy(member)
    plain.compress_type, plain.file_size, plain.CRC = zipfile.ZIP_STORED, member.compress_size, None
    return archive.open(plain)


class _Inflater:
    """ISA-L inflates about twice as fast as the zlib behind `zipfile`."""

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        self._member, self._stored = member, _stored_bytes(archive, member)
        self._stream = isal_zlib.decompressobj(-15)
        self._checksum = self._size = 0

    def read(self, size: int) -> bytes:
        while not self._stream.eof:
            packed = self._stream.unconsumed_tail or self._stored.read(size // 4)
            if chunk := self._stream.decompress(packed, size):
                self._checksum = isal_zlib.crc32(chunk, self._checksum)
                if (size := self._size + len(chunk)) > self._member.file_size:
                    raise zipfile.BadZipFile("it is longer than its stated size")
                self._size = size
                return chunk
            if not packed:
                break
        if (self._size, self._checksum) != (self._member.file_size, self._member.CRC):
            raise zipfile.BadZipFile("its size or its CRC-32 is wrong")
        return b""


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo, budget: Budget) -> Window:
    budget.check(member.file_size, budget.member, "the member")
    if member.flag_bits & 1:
        raise Unsupported("the member is encrypted")
    try:
        if member.compress_type == zipfile.ZIP_DEFLATED and member.file_size > _LARGE:
            inflate = _Inflater(archive, member).read
            if member.file_size > IN_MEMORY:
                return spool(inflate, budget, "the member")
            budget.spend(member.file_size)
            return Window(b"".join(iter(partial(inflate, 4 * member.file_size), b"")))
        with archive.open(member) as file:
            # zipfile bounds a read's output only for deflate; small steps bound the others.
            bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            return spool(file.read if bounded else lambda _: file.read(4096), budget, "the member")
    except NotImplementedError as error:
        raise Unsupported(str(error)) from None
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # It is the disk's trouble, not the archive's.
        raise Malformed(f"the member is damaged ({error})") from None


# For a large member, which is read apart from the others.


def plain_members(
    file: IO[bytes], least: int, is_wanted: Callable[[bytes], bool]
) -> Iterator[zipfile.ZipInfo]:
    """Those of some packed size whose start is wanted, and about whose name or kind nothing is odd."""
    archive = _opened(file)
    labels = Counter(posixpath.normpath(name.replace("\\", "/")) for name in archive.namelist())
    for member in archive.infolist():
        name, is_link = member.filename, stat.S_ISLNK(member.external_attr >> 16)
        is_plain = labels[name] == 1 and not (name.startswith(("/", "../")) or is_link)
        if member.compress_size >= least and is_plain:
            with suppress(*_DAMAGE, RuntimeError), archive.open(member) as content:
                if is_wanted(content.read(4096)):
                    yield member


def _found_again(file: IO[bytes], name: str) -> tuple[zipfile.ZipFile, zipfile.ZipInfo]:
    archive = _opened(file)
    if name not in archive.NameToInfo:
        raise Unreadable(CHANGED)
    return archive, archive.getinfo(name)


def stored_member(file: IO[bytes], name: str) -> IO[bytes]:
    return _stored_bytes(*_found_again(file, name))


def read_member(file: IO[bytes], name: str, checksum: int, budget: Budget) -> Window:
    archive, member = _found_again(file, name)
    if checksum != member.CRC:
        raise Unreadable(CHANGED)
    return _content(archive, member, budget)
