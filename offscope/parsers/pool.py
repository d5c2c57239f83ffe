"""Worker processes that always end.

The standard pools share one pipe among their workers, so a worker that is killed while it writes
blocks all the others for good, and they make the interpreter wait for their tasks when it exits.
Here each worker has pipes of its own, which close when it dies, and nothing waits for a task.
"""

import atexit
import gc
import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from enum import Enum, auto
from functools import cache
from queue import SimpleQueue
from subprocess import DEVNULL, PIPE, Popen
from typing import IO, Any, Generic, TypeVar

T = TypeVar("T")

_WORKER = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_TICK = 0.1  # seconds


class NoWorker(Exception):
    """No worker took the task, since the system allows none or all have died. The caller can do it."""


class WorkerDied(Exception):
    """The worker ended in the middle of the task."""


class PoolClosed(Exception):
    """Stops a thread that still waits for a task when the program exits."""


class _Message(Enum):
    """What a worker says. Each kind comes with a value."""

    READY = auto()
    PROGRESS = auto()
    RESULT = auto()
    FAULT = auto()


class Task(Generic[T]):
    def __init__(self, call: Callable[[], T]) -> None:
        self.call = pickle.dumps(call, pickle.HIGHEST_PROTOCOL)
        # The result is unpickled by whoever asks for it, so that the worker gets its next task sooner.
        self.outcome: Future[bytes] = Future()

    def result(self, tick: Callable[[], None] = lambda: None) -> T:
        """`tick` is called now and then, and may raise to stop the wait."""
        while not wait([self.outcome], timeout=_TICK).done:
            tick()
        value: T = pickle.loads(self.outcome.result())
        return value


class Pool:
    """Tasks are begun in their order. One thread looks after each worker."""

    def __init__(self, size: int) -> None:
        self.progress: dict[Hashable, float] = {}  # what the workers gave to `report`
        self._waiting: SimpleQueue[Task[Any] | None] = SimpleQueue()
        self._processes: list[Popen[bytes]] = []
        self._size = size
        self._started = self._alive = 0  # threads
        self._closed = False
        self._lock = threading.Lock()
        # The TUI reads on a thread that may never get to close its pool.
        atexit.register(self.close)

    def submit(self, call: Callable[[], T]) -> Task[T]:
        task = Task(call)
        self._waiting.put(task)
        if self._started < self._size:
            self._add_worker()
        self._refuse_if_alone()
        return task

    def _add_worker(self) -> None:
        with self._lock:
            self._started, self._alive = self._started + 1, self._alive + 1
        try:
            threading.Thread(target=self._look_after_worker, daemon=True).start()
        except RuntimeError:  # A limit on processes counts threads too.
            self._count_out()

    def close(self) -> None:
        """Ends the workers at once, whatever they are doing."""
        with self._lock:
            self._closed = True
            for process in self._processes:
                process.kill()
        for process in self._processes:
            self._waiting.put(None)
            # Windows removes no file that a process has open. Elsewhere nobody need wait while the
            # system frees a worker's gigabytes, and its thread will see to the rest.
            if sys.platform == "win32":
                process.wait()
        atexit.unregister(self.close)

    def _look_after_worker(self) -> None:
        try:
            with suppress(OSError, EOFError, pickle.UnpicklingError), self._new_process() as worker:
                assert worker.stdin
                assert worker.stdout
                pickle.load(worker.stdout)  # One that cannot even start must cost no task.
                while task := self._waiting.get():
                    self._hand_over(task, worker.stdin, worker.stdout)
        finally:
            self._count_out()

    def _new_process(self) -> Popen[bytes]:
        with self._lock:
            if self._closed:
                raise EOFError
            # A fork would inherit the locks of the TUI's threads. A worker's faults come through
            # its pipe, so all that it could print is the traceback of a Ctrl-C while it starts.
            command = [sys.executable, "-c", _WORKER, *sys.path]
            self._processes.append(Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL))
            return self._processes[-1]

    def _hand_over(self, task: Task[Any], to_worker: IO[bytes], from_worker: IO[bytes]) -> None:
        try:
            _send(to_worker, task.call)
            kind, value = pickle.load(from_worker)
            while kind is _Message.PROGRESS:
                self.progress.update(value)
                kind, value = pickle.load(from_worker)
        except Exception:
            task.outcome.set_exception(PoolClosed() if self._closed else WorkerDied())
            raise EOFError from None
        if kind is _Message.FAULT:
            task.outcome.set_exception(value)
        else:
            task.outcome.set_result(value)

    def _count_out(self) -> None:
        with self._lock:
            self._alive -= 1
        self._refuse_if_alone()

    def _refuse_if_alone(self) -> None:
        with self._lock:
            while not self._alive and not self._waiting.empty():
                if task := self._waiting.get():
                    task.outcome.set_exception(PoolClosed() if self._closed else NoWorker())


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, pickle.HIGHEST_PROTOCOL)
    pipe.flush()


# What follows runs in the workers.


@cache
def _to_main() -> IO[bytes]:
    """With PYTHONUNBUFFERED, `sys.stdout` is the bare pipe, and Ctrl-Z loses the rest of a write."""
    return open(sys.stdout.fileno(), "wb", closefd=False)


def report(key: Hashable, amount: float) -> None:
    """Sets an entry of the pool's `progress`."""
    _send(_to_main(), (_Message.PROGRESS, {key: amount}))


def serve() -> None:
    calls: SimpleQueue[bytes] = SimpleQueue()

    def listen() -> None:
        """The pipe ends when the main process does, even if that is killed."""
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The main process deals with Ctrl-C.
    threading.Thread(target=listen, daemon=True).start()
    try:
        _send(_to_main(), (_Message.READY, None))
        while True:
            _send(_to_main(), _outcome_of(calls.get()))
            gc.collect(0)
    finally:
        os._exit(1)  # An orderly exit would abort, since the other thread holds standard input.


def _outcome_of(call: bytes) -> tuple[_Message, object]:
    try:
        return _Message.RESULT, pickle.dumps(pickle.loads(call)(), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        return _Message.FAULT, error
