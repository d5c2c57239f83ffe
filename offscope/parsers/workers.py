"""Reads large files, and decodes the kernels of many images, on every core."""

from __future__ import annotations

import gc
import os
import posixpath
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.grouping import grouped
from offscope.model import Depth, File, Image
from offscope.names.paths import without_version
from offscope.parsers.base import Known
from offscope.parsers.code import kernels
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.inputs import read_blob
from offscope.parsers.limits import Budget
from offscope.parsers.store import Bodies, Job, PackedImage, Places, Store
from offscope.parsers.walk import Blob
from offscope.parsers.window import Unreadable

if TYPE_CHECKING:  # The pool takes longer to import than a small library takes to read.
    from offscope.parsers.large import LargeFile
    from offscope.parsers.pool import Pool, Task

# Below these, starting the processes takes longer than the work.
_WORTH_READING, _WORTH_DECODING = 48 << 20, 2 << 20
_BATCH = 128 << 10  # the `effort` of the images that are decoded in one task
_PAUSE = 0.1  # seconds between a worker's reports of progress
_DIED = "the process that read it died, perhaps for lack of memory; --jobs 1 uses the least"


class Workers:
    """The result never depends on the number of `jobs`. With 1, no process is started.

    What no worker takes, because the system allows none, is done by this process.
    """

    def __init__(self, jobs: int | None, max_size: int | None, known: Known) -> None:
        # A container may allow fewer cores than the machine has.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._jobs = jobs or cores or 1
        self._max_size, self._known = max_size, known
        self._pool: Pool | None = None
        self._first: dict[LargeFile, LargeFile] = {}  # of those with the same name and bytes
        self._tasks: dict[LargeFile, Task[tuple[dict[LargeFile, File], Places]]] = {}
        self._read: dict[LargeFile, File] = {}
        self._own_shares: dict[LargeFile, float] = {}  # how far this process has got with each
        if known.store and self._jobs > 1:
            known.store.delegate = partial(self._decode, known.store)

    def _started(self) -> Pool:
        from offscope.parsers.pool import Pool

        self._pool = self._pool or Pool(self._jobs)
        return self._pool

    def close(self) -> None:
        """Also after Ctrl-C, when the workers are still busy."""
        if self._known.store:
            self._known.store.delegate = None
        if self._pool:
            self._pool.close()
            self._pool = None

    def expect(self, files: Iterable[LargeFile]) -> None:
        for alike in grouped(files, lambda file: file.likeness).values():
            first: dict[str, LargeFile] = {}
            for file in alike:
                content = file.stored_hash(self._known.hashes) if len(alike) > 1 else ""
                self._first[file] = first.setdefault(content, file)
        fresh = set(self._first.values()) - self._tasks.keys() - self._read.keys()
        if self._jobs > 1 and len(fresh) > 1 and sum(f.size for f in fresh) >= _WORTH_READING:
            with suppress(OSError):  # The temporary folder has no room for the workers' images.
                for group in _in_groups(fresh, self._jobs):
                    self._submit(group)

    def _submit(self, group: list[LargeFile]) -> None:
        store = self._known.store
        call = partial(
            _read_apart,
            group,
            max_size=self._max_size,
            depth=self._known.depth,
            shelf=store.new_shelf() if store else None,
            wanted=store.wanted if store else None,
        )
        self._tasks |= dict.fromkeys(group, self._started().submit(call))

    @property
    def are_reading(self) -> bool:
        return bool(self._tasks)

    def progress(self, files: Iterable[LargeFile]) -> float:
        """In bytes on disk."""

        def share(file: LargeFile) -> float:
            if file in self._read:
                return 1
            reported = self._pool.progress.get(file, 0) if self._pool else 0
            return self._own_shares.get(file, reported)

        return sum(share(self._first[file]) * file.packed_size for file in files)

    def read(self, file: LargeFile, tick: Callable[[], None]) -> File:
        """`tick` is called now and then."""
        first = self._first[file]

        def advance(share: float) -> None:
            self._own_shares[first] = share
            tick()

        if first not in self._read and first in self._tasks:
            self._await(first, tick)
        if first not in self._read:
            self._read[first] = _read(first, self._max_size, self._known, advance)
        return replace(self._read[first], path=file.label, packed_size=file.packed_size)

    def _await(self, file: LargeFile, tick: Callable[[], None]) -> None:
        from offscope.parsers.pool import NoWorker, WorkerDied

        try:
            found, places = self._tasks.pop(file).result(tick)
        except NoWorker:
            return
        except WorkerDied:
            found, places = {file: unread(file.label, Unreadable(_DIED))}, {}
        self._read |= found
        self._tasks = {other: task for other, task in self._tasks.items() if other not in found}
        if self._known.store:
            self._known.store.adopt(places)

    def _decode(self, store: Store, jobs: list[Job]) -> Iterator[tuple[str, Bodies]]:
        """By the hash of the image. The store itself does the jobs that are left out."""
        # Processes that are running already are worth a far smaller task.
        least = _WORTH_DECODING // 16 if self._pool else _WORTH_DECODING
        if len(jobs) < 2 or sum(map(_effort, jobs)) < least:
            return
        from offscope.parsers.pool import NoWorker, WorkerDied

        running: deque[Task[dict[str, Bodies]]] = deque()
        with suppress(NoWorker, WorkerDied):
            for batch in _batches(jobs):
                # The workers need neither the kernels' details nor the properties.
                sent = [(_bare(image), store.packed(image), names) for image, names in batch]
                running.append(self._started().submit(partial(_decode_apart, sent)))
                if len(running) > 3 * self._jobs:  # so that few images are in memory at a time
                    yield from running.popleft().result().items()
            for task in running:
                yield from task.result().items()


def _bare(image: Image) -> Image:
    return Image(format=image.format, target=image.target, sha256=image.sha256)


def _effort(job: Job) -> float:
    """Opening an image takes about a quarter as long as decoding all its kernels."""
    share = len(job.names) / (len(job.image.kernels) or 1)
    return kernels.effort(job.image) * (1 + 3 * share) / 4


def _batches(jobs: list[Job]) -> Iterator[list[Job]]:
    batch: list[Job] = []
    effort = 0.0
    for job in sorted(jobs, key=_effort, reverse=True):
        batch.append(job)
        if (effort := effort + _effort(job)) > _BATCH:
            yield batch
            batch, effort = [], 0
    yield batch


def _in_groups(files: set[LargeFile], jobs: int) -> list[list[LargeFile]]:
    """The tasks, the largest first, so that no core is left alone with that one at the end.

    Two builds of one library share much, so they go together unless that would leave cores idle.
    """
    by_name: dict[str, list[LargeFile]] = {}
    for file in sorted(files):
        by_name.setdefault(without_version(posixpath.basename(file.label)), []).append(file)
    share, groups = sum(file.size for file in files) / jobs, []
    for group in by_name.values():
        is_large = sum(file.size for file in group) > share
        groups += [[file] for file in group] if is_large else [group]
    return sorted(groups, key=lambda group: -sum(file.size for file in group))


def _read(
    file: LargeFile, max_size: int | None, known: Known, advance: Callable[[float], None]
) -> File:
    budget, done = Budget(max_size), 0.0

    def on_image(image: Image) -> None:
        nonlocal done
        done += (image.stored_size or image.size) / file.size
        advance(min(done, 1))

    try:
        with file.opened(budget) as data:
            found = read_blob(Blob(file.label, data, named=file.named), budget, known, on_image)
    except FAULTS as error:
        return unread(file.label, error)
    del data
    gc.collect(0)  # The collector is off, and pefile leaves cycles that hold the file's bytes.
    return found


# What follows runs in the workers.


def _read_apart(
    files: list[LargeFile],
    max_size: int | None,
    depth: Depth,
    shelf: str | None,
    wanted: Callable[[Image], bool] | None,
) -> tuple[dict[LargeFile, File], Places]:
    from offscope.parsers.pool import report

    reported = 0.0

    def advance(file: LargeFile, share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported > _PAUSE:
            reported = time.monotonic()
            report(file, share)

    gc.collect()
    store = Store(wanted, shelf) if shelf else None
    known, found = Known(store, depth), {}
    for file in files:
        found[file] = _read(file, max_size, known, partial(advance, file))
        report(file, 1)
    return found, store.hand_over() if store else {}


def _decode_apart(batch: list[tuple[Image, PackedImage, set[str]]]) -> dict[str, Bodies]:
    return {
        image.sha256: kernels.bodies(image, packed.unpacked(), names)
        for image, packed, names in batch
    }
