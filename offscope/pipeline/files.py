"""Reads files, folders, packages and snapshots: every input but an environment."""

from collections.abc import Callable
from functools import partial

from offscope import snapshot
from offscope.model import Build
from offscope.names.paths import package_root
from offscope.names.text import path_text
from offscope.parsers.base import Known
from offscope.parsers.cache import on_disk
from offscope.parsers.inputs import InputReader
from offscope.parsers.large import LargeFile, large_files
from offscope.parsers.late_vtables import with_all_vtables
from offscope.parsers.window import Window
from offscope.parsers.workers import Workers
from offscope.pipeline import narrowing
from offscope.pipeline.meter import Meter
from offscope.request import Progress


class FileReader:
    """The workers read the large files of all inputs, while this process walks through the rest.

    `builds` receives each build, by its path.
    """

    def __init__(
        self,
        builds: dict[str, Build],
        known: Known,
        workers: Workers,
        max_size: int | None,
        progress: Callable[[Progress], None] | None,
        hash_all: bool,
    ) -> None:
        self._builds, self._known, self._workers = builds, known, workers
        self._max_size, self._hash_all = max_size, hash_all
        self.meter = Meter(progress, self._bytes_done)
        self._large: dict[str, list[LargeFile]] = {}  # of each input that is expected
        self._left_out: dict[str, set[str]] = {}  # by input, the packages that are not opened
        self._begun: dict[str, InputReader] = {}

    def knows(self, path: str) -> bool:
        """Whether it has been read, or is expected already."""
        return path in self._builds or path in self._large

    def leave_out(self, path: str, is_wanted: Callable[[str], bool]) -> None:
        """Of the packages in a folder, the others will be listed but not opened."""
        self._left_out[path] = narrowing.unwanted(on_disk(path), is_wanted)

    def expect(self, paths: list[str]) -> None:
        """Sets the workers going on their large files."""
        for path in paths:
            left_out = self._left_out.setdefault(path, set())
            large = large_files(on_disk(path), self._known.depth)
            self._large[path] = [file for file in large if package_root(file.label) not in left_out]
            self.meter.expect(path, on_disk(path), left_out)
        self._workers.expect(file for path in paths for file in self._large[path])

    def read(self, path: str) -> None:
        self._begin(path)
        # Rather than wait for the workers, this process goes on with the other inputs.
        if self._workers.are_reading:
            for other in self._large:
                self._begin(other)
        large = [
            self._workers.read(file, partial(self.meter.tell_now_and_then, file.label))
            for file in self._large.get(path, [])
        ]
        build = self._begun.pop(path).finish(large, self._hash_all)
        if self._hash_all:
            build = with_all_vtables(build)
        self._builds[path] = narrowing.with_listed(build, self._left_out.get(path, ()))

    def _begin(self, path: str) -> None:
        """Reads all of an input but its large files."""
        if path in self._begun or path in self._builds:
            return
        large = self._large.get(path, [])
        skipped = {file.label for file in large} | self._left_out.get(path, set())
        tell = self.meter.tell_now_and_then
        reader = self._begun[path] = InputReader(path, self._known, self._max_size, tell, skipped)
        if not any(file.named for file in large):
            reader.walk(partial(_as_snapshot, path))

    def _bytes_done(self) -> float:
        finished = sum(size for path, size in self.meter.sizes.items() if path in self._builds)
        waiting = (files for path, files in self._large.items() if path not in self._builds)
        by_workers = self._workers.progress(file for files in waiting for file in files)
        return finished + by_workers + sum(reader.done for reader in self._begun.values())


def _as_snapshot(path: str, data: Window) -> Build | None:
    # An even offset keeps the units of UTF-16 whole.
    tail = data.peek(4096, max(data.size - 4096, 4096) // 2 * 2)
    if not snapshot.is_snapshot(data.peek(4096) + tail):
        return None
    return snapshot.parse(path_text(path), data.copy())
