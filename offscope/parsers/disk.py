"""Files on disk as windows, and whether two of them hold the same bytes.

A binary's `digest` tells that. It is a hash of its bytes where those were in memory anyway. A large
file gets a *stamp* at first, which names the file and its state and costs no reading. Equal stamps
mean equal bytes, and so do equal hashes, and different sizes mean different bytes. Only where that
leaves a doubt is a stamp replaced by a hash.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

import xxhash

from offscope.parsers.file_bytes import CHANGED, FileBytes
from offscope.parsers.window import Unreadable, Window

READ_WHOLE = 256 << 10  # One read of so many bytes is faster than several small ones.
_STAMP = "stamp"


@contextmanager
def opened(path: str) -> Iterator[Window]:
    """A regular file, which is read only where it is looked at, and only inside the `with`.

    Leaving that raises `Unreadable` if the file changed meanwhile, since what was read is then void.
    """
    if not stat.S_ISREG(os.stat(path).st_mode):  # Opening a special file could block.
        raise OSError(0, "not a regular file")
    with open(path, "rb") as file:
        before = os.fstat(file.fileno())
        if before.st_size > READ_WHOLE:
            try:
                yield Window(FileBytes(file, _stamp(path, before)))
            except Exception:
                _check_unchanged(file.fileno(), before)  # A change would explain any fault.
                raise
            _check_unchanged(file.fileno(), before)
            return
        content = file.read(before.st_size)
        _check_unchanged(file.fileno(), before)
    if len(content) < before.st_size:
        raise Unreadable(CHANGED)
    yield Window(content)


@contextmanager
def opened_again(stamp: str) -> Iterator[Window]:
    """The file that a stamp names. Raises `Unreadable` if that is no longer as it was."""
    try:
        with opened(_path_in(stamp)) as data:
            if digest_of(data) != stamp:
                raise Unreadable(CHANGED)
            yield data
    except OSError:
        raise Unreadable(CHANGED) from None


def _check_unchanged(descriptor: int, before: os.stat_result) -> None:
    now = os.fstat(descriptor)
    if (now.st_size, now.st_mtime_ns) != (before.st_size, before.st_mtime_ns):
        raise Unreadable(CHANGED)


def _stamp(path: str, status: os.stat_result) -> str:
    return f"{_STAMP} {status.st_size} {status.st_mtime_ns} {os.path.realpath(path)}"


def is_stamp(digest: str) -> bool:
    return digest.startswith(_STAMP)


def _path_in(stamp: str) -> str:
    return stamp.split(" ", 3)[3]


def _are_hard_links(stamp: str, other: str) -> bool:
    """Package managers install a file into many environments that way."""
    same_state = stamp.split(" ", 3)[:3] == other.split(" ", 3)[:3]
    return same_state and os.path.samefile(_path_in(stamp), _path_in(other))


def check_current(digest: str) -> None:
    """Raises `Unreadable` for the stamp of a file that has changed since."""
    if is_stamp(digest) and _stamp(_path_in(digest), os.stat(_path_in(digest))) != digest:
        raise Unreadable(CHANGED)


def digest_of(data: Window) -> str:
    """Of a whole file: its stamp if it has one, and else its hash."""
    stamp = data.buffer.stamp if isinstance(data.buffer, FileBytes) else None
    return stamp or hash_of(data)


def hash_of(data: Window) -> str:
    """It is thirty times faster than the published `sha256`."""
    digest = xxhash.xxh3_128()
    for chunk in data.chunks():
        digest.update(chunk)
    return digest.hexdigest()


class Hashes:
    """Hashes the files that stamps name, each once."""

    def __init__(self) -> None:
        self._by_stamp: dict[str, str] = {}

    def of(self, digest: str) -> str:
        """Raises `Unreadable` or `OSError` if the file is no longer as it was."""
        if not is_stamp(digest):
            return digest
        if digest not in self._by_stamp:
            with opened_again(digest) as data:
                self._by_stamp[digest] = hash_of(data)
        return self._by_stamp[digest]

    def same(self, one: str, other: str) -> bool:
        """Whether two digests stand for equal bytes. False if a file can no longer be read."""
        try:
            if is_stamp(one) and is_stamp(other) and _are_hard_links(one, other):
                return True
            return one == other or self.of(one) == self.of(other)
        except (Unreadable, OSError):
            return False
