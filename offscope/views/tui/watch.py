"""Notices that the inputs were rebuilt."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress

from offscope import folders

SECONDS = 1.0  # between two looks

Stamp = tuple[str, int, int, int]


def _stamps(path: str) -> Iterator[Stamp]:
    paths = folders.files_under(path) if os.path.isdir(path) else [path]
    for each in paths:
        with suppress(OSError):  # A linker deletes its output before it writes it.
            status = os.stat(each)
            yield each, status.st_size, status.st_mtime_ns, status.st_ino


class Watch:
    """Make it before the inputs are read, so that no change falls between the two."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._read = self._last = self._look(paths)

    @staticmethod
    def _look(paths: Iterable[str]) -> dict[str, int]:
        return {path: hash(frozenset(_stamps(path))) for path in paths}

    def settled_changes(self) -> list[str]:
        """The inputs that differ from what was read, once two looks in a row agree. Each is said once."""
        before, self._last = self._last, self._look(self._read)
        if before != self._last:
            return []
        changed = [path for path, stamp in self._last.items() if stamp != self._read[path]]
        self._read = self._last
        return changed
