"""Workers always end: after a signal, when one of them dies, and where the system has no room."""

import json
import os
import pickle
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest

from offscope.parsers import large, pool, store, workers
from offscope.parsers.packages import base
from tests.support.builders import SAMPLES, dll, zip_of

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="it watches processes in /proc")
PATIENCE = 60  # seconds; only a hang takes so long

# These run in a worker before it serves. Each leaves a file when it has got to where it stops.
STOP = "import os, time\ndef stop(*_, **__): open(f'stopped-{os.getpid()}', 'w').close(); time.sleep(1000)\n"
WHILE_STARTING = STOP + "stop()\n"
WHILE_READING = STOP + "from offscope.parsers import workers; workers._read = stop\n"
WHILE_WRITING = (
    STOP
    + """
import pickle
from offscope.parsers import pool
whole = pool._send
def half(pipe, message):
    if message[0] is pool._Message.RESULT:
        pipe.write(pickle.dumps(message)[:-100]); pipe.flush(); stop()
    whole(pipe, message)
pool._send = half
"""
)
MOMENTS = {"starting": WHILE_STARTING, "reading": WHILE_READING, "writing": WHILE_WRITING}


def offscope_with(in_workers="", in_main=""):
    """A command line for which every binary counts as large."""
    script = f"""
from offscope import cli
from offscope.parsers import large, pool, store, workers
large._LARGE = workers._WORTH_READING = 1
pool._WORKER = {in_workers!r} + pool._WORKER
{in_main}
cli.run_and_exit()
"""
    return [sys.executable, "-c", script]


@pytest.fixture
def sides(write):
    return [
        write(side, {f"lib{kind}.so": SAMPLES / kind / name for kind in ("cuda", "hip")})
        for side, name in (("old", "base.so"), ("new", "heavier.so"))
    ]


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts offscope with a temporary folder of its own, and leaves no process behind."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    children = []

    def started(command, **streams):
        streams = streams or {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        children.append(subprocess.Popen(command, start_new_session=True, **streams))
        return children[-1]

    yield started
    for child in children:
        if child.poll() is None:
            os.killpg(child.pid, signal.SIGKILL)
        child.communicate()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stopped():
    return [int(path.name.partition("-")[2]) for path in Path().glob("stopped-*")]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@needs_linux
@pytest.mark.parametrize("moment", ["reading", "writing"])
def test_a_dead_worker_is_a_gap(start, sides, moment):
    child = start([*offscope_with(MOMENTS[moment]), "diff", "--json", "-j2", *sides])
    wait_until(lambda: len(stopped()) == 2)
    for pid in stopped():
        os.kill(pid, signal.SIGKILL)
    out, err = child.communicate(timeout=PATIENCE)
    assert (child.returncode, b"Traceback" in err) == (2, False)
    assert "died" in json.loads(out)["gaps"][0]["detail"]


@pytest.mark.slow
@needs_linux
@pytest.mark.parametrize(
    ("moment", "sent", "status"),
    [
        ("starting", "SIGINT", 130),
        ("starting", "SIGTERM", 143),
        ("reading", "SIGHUP", 129),
        ("writing", "SIGINT", 130),
        ("writing", "SIGTERM", 143),
    ],
)
def test_a_signal_leaves_no_worker_no_folder_and_no_traceback(start, sides, moment, sent, status):
    child = start([*offscope_with(MOMENTS[moment]), "diff", "--json", "-j2", *sides])
    wait_until(lambda: len(stopped()) == 2)
    assert os.listdir("tmp")
    # A terminal sends Ctrl-C to the workers too.
    (os.killpg if sent == "SIGINT" else os.kill)(child.pid, getattr(signal, sent))
    assert (*child.communicate(timeout=PATIENCE), child.returncode) == (b"", b"", status)
    assert os.listdir("tmp") == []
    wait_until(lambda: not any(map(is_running, stopped())))


@pytest.mark.slow
@needs_linux
def test_workers_leave_with_a_main_process_that_is_killed(start, sides):
    child = start([*offscope_with(WHILE_READING), "diff", "-j2", *sides])
    wait_until(lambda: len(stopped()) == 2)
    child.kill()
    wait_until(lambda: not any(map(is_running, stopped())))


@needs_linux
@pytest.mark.skipif(not shutil.which("nohup"), reason="needs nohup")
def test_nohup_is_honoured(start, sides):
    hang_up = "import os; workers.Workers.close = lambda _: os.kill(os.getpid(), 1)"
    child = start(["nohup", *offscope_with(in_main=hang_up), "diff", "--json", "-j1", *sides])
    assert json.loads(child.communicate(timeout=PATIENCE)[0])["findings"]


@pytest.mark.slow
@needs_linux
def test_q_ends_the_tui_while_a_load_is_stuck(start, sides, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    keyboard, terminal = os.openpty()
    command = [*offscope_with(WHILE_READING), "-j2", *sides]
    child = start(command, stdin=terminal, stdout=terminal, stderr=terminal)
    screen = bytearray()

    def after_drawing(condition):
        while select.select([keyboard], [], [], 0)[0]:
            screen.extend(os.read(keyboard, 1 << 16))
        return condition()

    wait_until(lambda: after_drawing(lambda: len(stopped()) == 2))
    os.write(keyboard, b"q")
    wait_until(lambda: after_drawing(lambda: child.poll() is not None))
    os.close(terminal)
    os.close(keyboard)
    assert (child.returncode, b"Traceback" in screen) == (0, False)
    assert os.listdir("tmp") == []
    wait_until(lambda: not any(map(is_running, stopped())))


def refuse(error, *_, **__):
    raise error


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (pool, "Popen", partial(refuse, BlockingIOError(11, "Resource temporarily unavailable"))),
        (threading.Thread, "start", partial(refuse, RuntimeError("can't start new thread"))),
        (pool, "_WORKER", "raise RuntimeError"),
    ],
    ids=["no process", "no thread", "no thread in the worker"],
)
def test_a_limit_on_processes_changes_nothing(diff, sides, monkeypatch, owner, name, value):
    alone = diff(*sides, "-j1")
    monkeypatch.setattr(large, "_LARGE", 1)
    monkeypatch.setattr(workers, "_WORTH_READING", 1)
    monkeypatch.setattr(workers, "_WORTH_DECODING", 1)
    monkeypatch.setattr(owner, name, value)
    assert diff(*sides, "-j2") == alone


@pytest.mark.slow
@needs_linux
@pytest.mark.parametrize("jobs", [1, 2])
def test_images_that_do_not_fit_the_temporary_folder_stay_in_memory(start, diff, sides, jobs):
    # Past this limit a write fails as on a full disk, in the workers too.
    full = (
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); store._IN_MEMORY = 0"
    )
    command = [*offscope_with(in_main=full), "diff", "--json", f"-j{jobs}", *sides]
    out, _ = start(["env", "PYTHONDONTWRITEBYTECODE=1", *command]).communicate(timeout=PATIENCE)
    with_room = diff(*sides)
    assert "kernel.code" in with_room.rules
    assert json.loads(out) == with_room.json


def test_a_member_that_does_not_fit_is_a_gap_that_names_tmpdir(diff, write, monkeypatch):
    members = {"small.dll": dll("f"), "large.dll": dll("f") + bytes(1 << 16)}
    wheels = write("a.zip", zip_of(members)), write("b.zip", zip_of(members))
    monkeypatch.setattr(base, "IN_MEMORY", 1 << 15)
    monkeypatch.setattr(store, "_IN_MEMORY", 0)
    monkeypatch.setattr(large, "_LARGE", 1)
    monkeypatch.setattr(workers, "_WORTH_READING", 1)
    monkeypatch.setattr("tempfile.tempdir", "absent")
    one, two = (diff(*wheels, "--jobs", jobs) for jobs in (1, 2))
    assert (one, one.status, "TMPDIR" in one.err) == (two, 2, True)
    assert {gap["file"] for gap in one.json["gaps"]} == {"large.dll"}


def test_tasks_run_in_another_process_and_their_faults_come_back():
    own = pool.Pool(1)
    try:
        assert own.submit(os.getpid).result() != os.getpid()
        with pytest.raises(ValueError, match="invalid literal"):
            own.submit(partial(int, "x")).result()
        with pytest.raises(pool.WorkerDied):
            own.submit(partial(os._exit, 3)).result()
        with pytest.raises(pool.NoWorker):
            own.submit(os.getpid).result()
    finally:
        own.close()


def large_result_among_signals():
    """A signal ends a write to a pipe early, as Ctrl-Z does."""
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    return bytes(32 << 20)


@needs_linux
def test_a_result_arrives_whole_where_python_is_told_not_to_buffer(monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    own = pool.Pool(1)
    try:
        result = own.submit(large_result_among_signals).outcome.result(PATIENCE)
    finally:
        own.close()
    assert pickle.loads(result) == bytes(32 << 20)
