"""Zip archives: wheels, plain zips, and `.conda`, which holds its files in a tar."""

import lzma
import re
import stat
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from offscope.names.text import decode
from offscope.parsers.limits import Budget, zstd
from offscope.parsers.packages import tar
from offscope.parsers.packages.base import Packed, Wanted, spool
from offscope.parsers.window import (
    Malformed,
    OverLimit,
    ReadError,
    Stream,
    Truncated,
    Unsupported,
    Window,
)

_CONDA = re.compile(r"(pkg|info)-.*\.tar\.zst")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstd.ZstdError, EOFError, ValueError)


def read(data: Window, budget: Budget, wanted: Wanted) -> Iterator[Packed]:
    stream: Any = Stream(data)
    try:
        archive = zipfile.ZipFile(stream)
    except (*_DAMAGE, OSError, NotImplementedError) as error:
        raise Truncated(f"the zip archive is cut short or damaged ({error})") from None
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    if sum(member.compress_size for member in members) > data.size:
        raise OverLimit("the zip archive's members overlap")
    conda = "metadata.json" in archive.NameToInfo and any(map(_CONDA.fullmatch, archive.namelist()))
    for member in members:
        name = member.filename.replace("\\", "/")
        if not conda and not wanted(name):
            continue
        try:
            content = _content(archive, member, budget)
        except ReadError as error:
            if conda:
                raise
            yield Packed(name, error)
            continue
        if conda:
            if _CONDA.fullmatch(name):
                yield from tar.read(content, budget, wanted)
        elif stat.S_ISLNK(member.external_attr >> 16):
            yield Packed(name, decode(content.peek(4096)))
        else:
            yield Packed(name, content, member.compress_size)


def _content(archive: zipfile.ZipFile, member: zipfile.ZipInfo, budget: Budget) -> Window:
    budget.check(member.file_size, budget.member, "the member")
    if member.flag_bits & 1:
        raise Unsupported("the member is encrypted")
    try:
        with archive.open(member) as file:
            # zipfile bounds a read's output only for deflate; small steps bound the others.
            bounded = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            return spool(file.read if bounded else lambda _: file.read(4096), budget, "the member")
    except NotImplementedError as error:
        raise Unsupported(str(error)) from None
    except (*_DAMAGE, OSError) as error:
        if isinstance(error, OSError) and error.errno:
            raise  # the temporary folder's trouble, not the archive's
        raise Malformed(f"the member is damaged ({error})") from None
