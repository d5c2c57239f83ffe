"""Work off the event loop."""

import asyncio
import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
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
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()

    def settle(outcome: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(lambda: future.done() or outcome())

    def run() -> None:
        try:
            with _unscanned():
                result = work()
        except Exception as error:
            failure = error
            settle(lambda: future.set_exception(failure))
        else:
            settle(lambda: future.set_result(result))

    threading.Thread(target=run, daemon=True).start()
    return await future
