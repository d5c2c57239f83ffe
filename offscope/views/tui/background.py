"""Work off the event loop."""

import asyncio
import gc
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_workers: list[bool] = []  # for each that is running, whether it found the collector on


@contextmanager
def _unscanned() -> Iterator[None]:
    """Models and rows are many and live long. Scanning them for cycles would double the time that
    they take to make, and stall keystrokes afterwards."""
    with _lock:
        _workers.append(gc.isenabled())
        gc.disable()
    try:
        yield
    finally:
        with _lock:
            if _workers.pop():
                gc.freeze()
                gc.enable()


def collect_garbage() -> None:
    """Free what earlier work made and nobody holds any more."""
    gc.unfreeze()
    gc.collect()


async def in_thread(work: Callable[[], T]) -> T:
    """Like `asyncio.to_thread`, but quitting does not wait for it."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()  # A thread cannot be cancelled, so its future must not be.

    def run() -> None:
        try:
            with _unscanned():
                result = work()
        except Exception as error:
            future.set_exception(error)
        else:
            future.set_result(result)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
