"""Tells the caller how far the reading has got."""

import os
import time
from collections.abc import Callable, Collection
from contextlib import suppress

from offscope import folders
from offscope.request import Progress

_PAUSE = 0.05  # seconds between two reports of progress


class Meter:
    """Counts in bytes on disk. `done` gives how many of them have been read so far.

    Without a `listener` it measures nothing, and so costs nothing.
    """

    def __init__(
        self, listener: Callable[[Progress], None] | None, done: Callable[[], float]
    ) -> None:
        self._listener, self._done = listener, done
        self.sizes: dict[str, int] = {}  # of each input, by its path
        self._told = 0.0

    def expect(self, path: str, place: str, left_out: Collection[str]) -> None:
        if self._listener:
            self.sizes[path] = _size_on_disk(place, left_out)

    def tell(self, text: str) -> None:
        if self._listener:
            total = sum(self.sizes.values())
            self._listener(Progress(text, min(int(self._done()), total), total))

    def tell_now_and_then(self, text: str) -> None:
        if self._listener and (now := time.monotonic()) - self._told > _PAUSE:
            self._told = now
            self.tell(text)


def _size_on_disk(place: str, left_out: Collection[str]) -> int:
    paths = folders.files_under(place) if os.path.isdir(place) else [os.path.realpath(place)]
    skipped = {os.path.join(place, *label.split("/")) for label in left_out}
    total = 0
    for path in paths:
        if path not in skipped:
            with suppress(OSError):  # The read will say what is wrong with it.
                total += os.lstat(path).st_size
    return total
