"""The bytes of an open file, read only where they are asked for."""

import os
from typing import IO

from offscope.parsers.window import Unreadable

CHANGED = "the file changed while it was read"
_BLOCK = 16 << 10
_BLOCKS_KEPT = 256


class FileBytes:
    """Stands in for `bytes` where a length, slices and `find` are enough. It is for one thread.

    The file is never mapped. On Windows that would keep it from being rebuilt, and elsewhere a
    rebuild that shortened it would kill this process with SIGBUS.
    """

    def __init__(self, file: IO[bytes], stamp: str | None = None) -> None:
        self.stamp = stamp  # for a file of the input, as against a temporary one
        self._file = file
        self._size = os.fstat(file.fileno()).st_size
        self._blocks: dict[int, bytes] = {}  # by number, for the many small reads of a table

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, part: slice) -> bytes:
        start, stop, _ = part.indices(self._size)
        if stop <= start:
            return b""
        number, at = divmod(start, _BLOCK)
        if (end := at + stop - start) <= _BLOCK:
            return (self._blocks.get(number) or self._block(number))[at:end]
        return self._read(start, stop - start)

    def find(self, needle: bytes, start: int = 0, end: int | None = None) -> int:
        end = self._size if end is None else min(end, self._size)
        # Most searches are for the end of a name, so the steps start small.
        step = 256
        while start < end:
            found = self[start : min(start + step + len(needle) - 1, end)].find(needle)
            if found >= 0:
                return start + found
            start, step = start + step, min(8 * step, 1 << 20)
        return -1

    def _block(self, number: int) -> bytes:
        if len(self._blocks) >= _BLOCKS_KEPT:
            del self._blocks[next(iter(self._blocks))]
        start = number * _BLOCK
        block = self._blocks[number] = self._read(start, min(_BLOCK, self._size - start))
        return block

    def _read(self, start: int, size: int) -> bytes:
        self._file.seek(start)
        if len(content := self._file.read(size)) < size:
            raise Unreadable(CHANGED)
        return content
