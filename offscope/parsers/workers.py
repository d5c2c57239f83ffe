"""Reads large files, and walks many images, on every core."""

from __future__ import annotations

import gc
import os
import posixpath
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from offscope.model import File, Image
from offscope.names.paths import without_version
from offscope.parsers import loader
from offscope.parsers.base import Known
from offscope.parsers.code import kernels
from offscope.parsers.limits import Budget
from offscope.parsers.store import Bodies, Job, PackedImage, Shelved, Store
from offscope.parsers.walk import FAULTS, Blob, unread
from offscope.parsers.window import Unreadable

if TYPE_CHECKING:
    from concurrent.futures import Future, ProcessPoolExecutor

    from offscope.parsers.large import LargeFile

# Below these, starting the processes takes longer than the work.
_WORTH_READING, _WORTH_WALKING = 48 << 20, 2 << 20
_BATCH = 128 << 10  # the `effort` of the images that are walked in one task
_SLOTS = 4096  # tasks whose progress is shown
_DIED = "the process that read it died, perhaps for lack of memory; --jobs 1 uses the least"
_shares: Any = None  # In a worker: how far each task has got, shared with the main process.


class _Task(NamedTuple):
    slot: int
    future: Future[tuple[dict[LargeFile, File], dict[str, Shelved]]]


class Workers:
    """The result never depends on the number of `jobs`. With 1, no process is started."""

    def __init__(self, jobs: int | None, max_size: int | None, known: Known) -> None:
        # A container may allow fewer cores than the machine has.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._jobs = min(jobs or cores or 1, 61)  # Windows can wait for no more.
        self._max_size, self._known = max_size, known
        self._pool: ProcessPoolExecutor | None = None
        self._shares: Any = None
        self._first: dict[LargeFile, LargeFile] = {}  # of those with the same name and bytes
        self._tasks: dict[LargeFile, _Task] = {}
        self._read: dict[LargeFile, File] = {}
        self._own_shares: dict[LargeFile, float] = {}  # how far this process has got with each
        if known.store and self._jobs > 1:
            known.store.delegate = partial(self._walk, known.store)

    def _started(self) -> ProcessPoolExecutor:
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor

        if not self._pool:
            # A forked process would inherit the locks of the TUI's threads.
            context = multiprocessing.get_context("spawn")
            self._shares = context.RawArray("d", _SLOTS)
            self._pool = ProcessPoolExecutor(self._jobs, context, _begin, (self._shares,))
        return self._pool

    def close(self) -> None:
        """Also after Ctrl-C, when the workers are still busy."""
        if self._known.store:
            self._known.store.delegate = None
        if pool := self._pool:
            self._pool, processes = None, list(pool._processes.values())
            for process in processes:
                process.kill()
            pool.shutdown(cancel_futures=True)

    def expect(self, files: Iterable[LargeFile]) -> None:
        alike: dict[object, list[LargeFile]] = {}
        for file in files:
            alike.setdefault(file.likeness, []).append(file)
        for members in alike.values():
            first: dict[str, LargeFile] = {}
            for file in members:
                self._first[file] = first.setdefault(
                    file.stored_digest() if members[1:] else "", file
                )
        fresh = set(self._first.values()) - self._tasks.keys() - self._read.keys()
        if self._jobs > 1 and len(fresh) > 1 and sum(f.size for f in fresh) >= _WORTH_READING:
            for group in _in_groups(fresh, self._jobs):
                with _may_be_refused():
                    self._submit(group)

    def _submit(self, group: list[LargeFile]) -> None:
        store, slots = (
            self._known.store,
            [(len(self._tasks) + n) % _SLOTS for n in range(len(group))],
        )
        shelf, wanted = (store.new_shelf(), store.wanted) if store else (None, None)
        files = dict(zip(group, slots, strict=True))
        future = self._started().submit(_read_apart, files, self._max_size, shelf, wanted)
        self._tasks |= {file: _Task(slot, future) for file, slot in files.items()}

    @property
    def are_reading(self) -> bool:
        return bool(self._tasks)

    def progress(self, files: Iterable[LargeFile]) -> float:
        """In bytes on disk."""

        def share(file: LargeFile) -> float:
            if file in self._read:
                return 1
            task = self._tasks.get(file)
            return self._shares[task.slot] if task else self._own_shares.get(file, 0)

        return sum(share(self._first[file]) * file.packed_size for file in files)

    def read(self, file: LargeFile, tick: Callable[[], None]) -> File:
        """`tick` is called now and then."""
        first = self._first[file]

        def advance(share: float) -> None:
            self._own_shares[first] = share
            tick()

        if first not in self._read:
            task = self._tasks.get(first)
            self._read[first] = (
                self._awaited(first, task, tick)
                if task
                else _read(first, self._max_size, self._known, advance)
            )
        return replace(self._read[first], path=file.label, packed_size=file.packed_size)

    def _awaited(self, file: LargeFile, task: _Task, tick: Callable[[], None]) -> File:
        from concurrent.futures import BrokenExecutor, wait

        while not wait([task.future], timeout=0.1).done:
            tick()
        try:
            found, shelved = task.future.result()
        except BrokenExecutor:
            return unread(file.label, Unreadable(_DIED))
        if self._known.store:
            self._known.store.adopt(shelved)
        return found[file]

    def _walk(self, store: Store, jobs: list[Job]) -> Iterator[tuple[str, Bodies]]:
        """By the hash of the image. The store itself does the jobs that are left out."""
        # Processes that are running already are worth a far smaller task.
        least = _WORTH_WALKING // 16 if self._pool else _WORTH_WALKING
        if len(jobs) < 2 or sum(map(_effort, jobs)) < least:
            return
        running: deque[Future[dict[str, Bodies]]] = deque()
        with _may_be_refused():
            for batch in _batches(jobs):
                # The workers need neither the kernels' details nor the properties.
                sent = [
                    (
                        Image(format=i.format, target=i.target, sha256=i.sha256),
                        store.packed(i),
                        names,
                    )
                    for i, names in batch
                ]
                running.append(self._started().submit(_walk_apart, sent))
                if len(running) > 3 * self._jobs:  # so that few images are in memory at a time
                    yield from running.popleft().result().items()
            for future in running:
                yield from future.result().items()


def _effort(job: Job) -> float:
    """Opening an image takes about a quarter as long as walking all its kernels."""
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


def _may_be_refused() -> suppress:
    """A sandbox may allow no further process, or a worker may have died. This process can go on."""
    from concurrent.futures import BrokenExecutor

    return suppress(OSError, NotImplementedError, BrokenExecutor)


def _read(
    file: LargeFile, max_size: int | None, known: Known, advance: Callable[[float], None]
) -> File:
    budget, done = Budget(max_size), 0.0

    def on_image(image: Image) -> None:
        nonlocal done
        done += (image.stored_size or image.size) / file.size
        advance(min(done, 1))

    try:
        blob = Blob(file.label, file.open(budget), named=file.named)
    except FAULTS as error:
        return unread(file.label, error)
    found = loader.read_blob(blob, budget, known, on_image)
    del blob
    gc.collect(0)  # The collector is off, and pefile leaves cycles that hold the file's bytes.
    return found


# What follows runs in the workers.


def _begin(shares: Any) -> None:
    import multiprocessing

    def leave_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    global _shares
    _shares = shares
    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process deals with Ctrl-C.
    threading.Thread(target=leave_with_the_parent, daemon=True).start()


def _read_apart(
    slots: dict[LargeFile, int],
    max_size: int | None,
    shelf: str | None,
    wanted: Callable[[Image], bool] | None,
) -> tuple[dict[LargeFile, File], dict[str, Shelved]]:
    gc.collect()
    store = Store(wanted, shelf) if shelf else None
    known, found = Known(store), {}
    for file, slot in slots.items():
        found[file] = _read(file, max_size, known, partial(_shares.__setitem__, slot))
        _shares[slot] = 1
    return found, store.hand_over() if store else {}


def _walk_apart(batch: list[tuple[Image, PackedImage, set[str]]]) -> dict[str, Bodies]:
    found = {
        image.sha256: kernels.bodies(image, packed.unpacked(), names)
        for image, packed, names in batch
    }
    gc.collect(0)
    return found
