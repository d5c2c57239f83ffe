"""The large binaries of an input, which any process can read by itself, and in any order."""

import os
import posixpath
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, NamedTuple

import xxhash

from offscope import folders
from offscope.model import Depth
from offscope.names.paths import package_root
from offscope.names.text import path_text
from offscope.parsers.disk import Hashes, digest_of, opened
from offscope.parsers.faults import FAULTS
from offscope.parsers.formats import binary_format
from offscope.parsers.limits import Budget
from offscope.parsers.packages.base import is_zip_file
from offscope.parsers.walk import SKIPPED_FOLDERS
from offscope.parsers.window import Window

_LARGE = 256 << 10  # bytes on disk
# Two lone files share most of what is in them, which one process need decode only once.
_LARGE_ALONE = 192 << 20
_HEAD = 4096


class LargeFile(NamedTuple):
    label: str  # its path in the build
    path: str  # on disk, of the file or of the zip that holds it
    size: int
    packed_size: int
    member: str | None = None
    checksum: int = 0
    named: bool = False

    @property
    def likeness(self) -> tuple[object, ...]:
        """Files for which this differs cannot be the same."""
        return (
            posixpath.basename(self.label),
            self.size,
            self.packed_size,
            self.checksum,
            self.named,
        )

    def stored_hash(self, hashes: Hashes) -> str:
        """Of its bytes as they lie on disk. It is unique if they cannot be read."""
        with suppress(*FAULTS, EOFError):
            if self.member is None:
                with opened(self.path) as data:
                    return hashes.of(digest_of(data))
            with open(self.path, "rb") as file:
                stored, digest = _zips().stored_member(file, self.member), xxhash.xxh3_128()
                while chunk := stored.read(1 << 20):
                    digest.update(chunk)
                return digest.hexdigest()
        return repr(self)

    @contextmanager
    def opened(self, budget: Budget) -> Iterator[Window]:
        budget.admit(self.packed_size)
        if self.member is None:
            with opened(self.path) as data:
                yield data
        else:
            with open(self.path, "rb") as file:
                data = _zips().read_member(file, self.member, self.checksum, budget)
            yield data


def _zips() -> Any:
    """It takes longer to import than a small library takes to read."""
    return import_module("offscope.parsers.packages.zip")


def large_files(path: str, depth: Depth) -> list[LargeFile]:
    """What cannot be told here is left to the walk, which also says what is wrong with it."""
    with suppress(*FAULTS):
        # Tables and headers are read from a plain file sooner than another process could send them.
        if depth < Depth.KERNELS and not is_zip_file(path):
            return []
        if os.path.isdir(path):
            return list(_in_folder(os.path.realpath(path)))
        if path != "-" and os.path.isfile(path) and (size := os.path.getsize(path)) >= _LARGE:
            if is_zip_file(path):
                return list(_in_zip(path))
            if size >= _LARGE_ALONE and _stands_alone(_head(path)):
                name = path_text(os.path.basename(os.path.abspath(path)))
                return [LargeFile(name, path, size, size, named=True)]
    return []


def _stands_alone(head: bytes) -> bool:
    """An archive may be thin and need the files beside it, and a package has members."""
    found = binary_format(Window(head))
    return bool(found and found.role in ("host", "container", "image"))


def _head(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read(_HEAD)


def _in_folder(root: str) -> Iterator[LargeFile]:
    for folder, subfolders, names in folders.walk(root):
        subfolders[:] = [name for name in subfolders if not SKIPPED_FOLDERS.fullmatch(name)]
        for path in (os.path.join(folder, name) for name in names):
            status = os.lstat(path)
            if not stat.S_ISREG(status.st_mode) or status.st_size < _LARGE:
                continue
            label = path_text(os.path.relpath(path, root).replace(os.sep, "/"))
            if label.endswith(".whl") and package_root(label) == label:
                with suppress(*FAULTS):
                    members = list(_in_zip(path))
                    yield from (own._replace(label=f"{label}/{own.label}") for own in members)
            elif _stands_alone(_head(path)):
                yield LargeFile(label, path, status.st_size, status.st_size)


def large_file(label: str, path: str) -> LargeFile | None:
    """One file on disk, if it is worth reading apart."""
    with suppress(OSError):
        if (size := os.path.getsize(path)) >= _LARGE and _stands_alone(_head(path)):
            return LargeFile(label, path, size, size)
    return None


def _in_zip(path: str) -> Iterator[LargeFile]:
    with open(path, "rb") as file:
        for member in _zips().plain_members(file, _LARGE, _stands_alone):
            name = member.filename
            yield LargeFile(name, path, member.file_size, member.compress_size, name, member.CRC)
