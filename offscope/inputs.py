"""Paths to builds and comparisons: the one place where parsers, snapshots and the differ meet."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from offscope import snapshot
from offscope.model import Build, File, Gap, Image
from offscope.names.text import path_text
from offscope.parsers.base import Known
from offscope.parsers.loader import Loader, Watcher
from offscope.parsers.window import Window

if TYPE_CHECKING:
    from offscope.diff.analysis import Analysis
    from offscope.diff.engine import Comparison
    from offscope.diff.policy import Policy

Progress = Callable[[str], None]
"""Told what is being read. It may raise to stop the load."""


class Request(NamedTuple):
    """What the user asked for. `old` is None where there is one input."""

    old: str | None
    new: str
    old_log: str | None = None
    new_log: str | None = None
    consumers: tuple[str, ...] = ()
    max_size: int | None = None


class _Reporter(Watcher):
    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._files = self._images = 0

    def wants(self, path: str) -> bool:
        self._files += 1
        self._progress(f"file {self._files:,}: {path}")
        return True

    def image(self, path: str, image: Image, data: Window) -> None:
        self._images += 1
        if not self._images % 64:
            self._progress(f"file {self._files:,}, {self._images:,} images: {path}")


def read(
    path: str,
    max_size: int | None = None,
    watcher: Watcher | None = None,
    known: Known | None = None,
) -> Build:
    def as_snapshot(data: Window) -> Build | None:
        if snapshot.is_snapshot(data.peek(4096), data.peek(256, max(data.size - 256, 0))):
            return snapshot.parse(path_text(path), data.copy())
        return None

    return Loader(max_size, watcher, known).load(path, as_snapshot)


def read_side(
    path: str,
    log: str | None = None,
    max_size: int | None = None,
    progress: Progress | None = None,
    known: Known | None = None,
) -> Build:
    """A build, with its log attached in place of any that a snapshot kept."""
    build = read(path, max_size, progress and _Reporter(progress), known)
    if log is None:
        return build
    source = read(log, max_size, progress and _Reporter(progress))
    logs = tuple(
        f for f in (*source.files, *source.logs) if f.format == "log" or not f.whole("file")
    )
    if not logs:
        gap = Gap("options", "unrecognised", "it was given as a build log, but is none")
        logs = (
            File(
                path=source.files[0].path if source.single else source.path,
                format="log",
                gaps=(gap,),
            ),
        )
    return replace(build, logs=logs)


def evaluate(
    request: Request, policy: "Policy", progress: Progress | None = None
) -> "tuple[Comparison, Analysis]":
    from offscope.diff.engine import analyse

    size = request.max_size
    known = Known() if request.old else None
    old = (
        read_side(request.old, request.old_log, size, progress, known)
        if request.old is not None
        else None
    )
    new = read_side(request.new, request.new_log, size, progress, known)
    consumers = [read_side(path, None, size, progress) for path in dict.fromkeys(request.consumers)]
    if progress:
        progress("comparing")
    return analyse(old, new, consumers, policy)


class _Finder(Watcher):
    def __init__(self, file: File, image: Image | None) -> None:
        self._file, self._image = file, image
        self.found: Window | None = None

    def wants(self, path: str) -> bool:
        return path == self._file.path

    def file(self, path: str, data: Window) -> None:
        if not self._image:
            self.found = data

    def image(self, path: str, image: Image, data: Window) -> None:
        if self._image and image.sha256 == self._image.sha256:
            self.found = data


def content(
    path: str, file: File, image: Image | None, max_size: int | None = None
) -> Window | None:
    """The bytes of a file or an image, read again. None for a snapshot, or if they have changed."""
    finder = _Finder(file, image)
    if os.path.isfile(path) or os.path.isdir(path):
        read(path, max_size, finder)
    return finder.found
