"""Files that change, standard streams that fail, and what is different on Windows."""

import argparse
import errno
import gc
import io
import json
import os
import random
import subprocess
import sys
import tracemalloc

import pytest

from offscope import pipeline
from offscope.cli import wildcards
from offscope.cli.commands import COMMANDS
from offscope.cli.console import UsageError
from offscope.cli.declaration import InputFlag
from offscope.parsers import disk
from offscope.parsers.packages import base
from tests.support.builders import SAMPLES, dll, tar_of, zip_of
from tests.support.tui_driver import synchronous, tui

WINDOWS = sys.platform == "win32"
CHANGED = "the file changed while it was read"
LARGE = SAMPLES / "odd/exports-9000.dll"
OFFSCOPE = [sys.executable, "-m", "offscope"]
needs_sh = pytest.mark.skipif(WINDOWS, reason="needs a POSIX shell and the files of /dev")
needs_dev_full = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
on_windows = pytest.mark.skipif(not WINDOWS, reason="only Windows behaves like this")


def shell(line):
    """In `line`, offscope is this checkout's."""
    script = f'offscope() {{ "$0" -m offscope "$@"; }}; {line}'
    return subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)


@pytest.fixture
def pair(write):
    """Comparing them fails the gate, with status 1."""
    return write("old.dll", dll("f", "g")), write("new.dll", dll("f"))


@pytest.fixture(params=["in memory", "on disk"])
def either_copy(request, monkeypatch):
    if request.param == "on disk":
        monkeypatch.setattr(base, "IN_MEMORY", 16)
        monkeypatch.setattr(disk, "READ_WHOLE", 16)


@pytest.fixture(params=["", "1"], ids=["buffered", "unbuffered"])
def either_buffering(request, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", request.param)


@pytest.fixture
def while_reading(monkeypatch):
    """Has `change` happen once, after offscope has opened `path` and before it has the bytes."""

    def arrange(path, change):
        pending = [change]

        class Interrupted(io.BufferedReader):
            def read(self, size):
                if pending and os.path.samefile(self.name, path):
                    pending.pop()(path)
                return super().read(size)

        def opening(name, mode):
            return Interrupted(io.FileIO(name, mode))

        monkeypatch.setattr("offscope.parsers.disk.open", opening, raising=False)

    return arrange


def shrink(path):
    os.truncate(path, 100)


def grow(path):
    with path.open("ab") as file:
        file.write(b"more")


def rewrite(path):
    later = path.stat().st_mtime + 10  # The clock of a file system is coarse.
    path.write_bytes(path.read_bytes())
    os.utime(path, (later, later))


@pytest.mark.parametrize("change", [shrink, grow, rewrite])
def test_a_file_that_changes_while_it_is_read_is_a_gap(
    diff, pair, either_copy, while_reading, change
):
    while_reading(pair[1], change)
    result = diff(*pair)
    assert (result.status, result.findings(), CHANGED in result.err) == (2, [], True)


def test_the_files_beside_one_that_changes_are_compared(diff, write, while_reading):
    old = write("old", {"a.dll": dll("f", "g"), "b.dll": dll("f", "g")})
    new = write("new", {"a.dll": dll("f"), "b.dll": dll("f")})
    while_reading(new / "a.dll", shrink)
    result = diff(old, new)
    assert (result.status, {change["file"] for change in result.changes()}) == (2, {"b.dll"})
    assert f"a.dll: {CHANGED}" in result.err


def test_a_wheel_that_is_cut_while_it_is_read_has_gaps(write):
    path = write("a.whl", zip_of({f"m{n}.dll": dll("f") + os.urandom(1 << 16) for n in range(3)}))
    build = pipeline.Reader(progress=lambda _: os.truncate(path, 100)).read(str(path))
    assert [bool(file.gaps) for file in build.files] == [False, True, True]


def test_a_member_of_a_thin_archive_changes(run, write, while_reading):
    names = "thin.a", "thin-members/one.o", "thin-members/two.o"
    folder = write("lib", {name: SAMPLES / "odd" / name for name in names})
    while_reading(folder / names[1], shrink)
    result = run("inspect", folder / "thin.a")
    assert (result.status, f"one.o: {CHANGED}" in result.err) == (2, True)


def test_a_file_that_changes_makes_no_baseline(run, pair, while_reading, tmp_path):
    while_reading(pair[0], grow)
    assert run("snapshot", pair[0], "-o", "baseline.json").status == 2
    assert not (tmp_path / "baseline.json").exists()


@pytest.mark.parametrize("packed", [False, True])
def test_an_input_can_be_rebuilt_while_its_bytes_are_in_use(write, either_copy, packed):
    content = dll("f")
    path = write("a.whl", zip_of({"a.dll": content})) if packed else write("a.dll", content)
    [file] = pipeline.Reader().read(str(path)).files
    data = pipeline.fetch(str(path), file)
    path.write_bytes(bytes(len(content)))
    path.unlink()
    assert data.copy() == content


@synchronous
async def test_the_tui_survives_a_rebuild(pair, either_copy, while_reading):
    old, new = pair
    while_reading(new, shrink)
    async with tui(old, new, size=(160, 48)) as user:
        assert user.shows("INCOMPLETE", CHANGED)
        new.write_bytes(dll("f"))
        await user.press("r")
        assert user.shows("FAILED")
        new.unlink()
        new.write_bytes(old.read_bytes())
        await user.press("r")
        assert user.shows("PASSED")


def test_the_copies_of_files_do_not_pile_up(write):
    size = 2 << 20
    folder = write("bin", {f"m{n}.dll": dll(f"f{n}") + bytes(size) for n in range(20)})
    pipeline.Reader().read(str(folder / "m0.dll"))  # This imports the parsers.
    gc.disable()  # The command line and the TUI read like this.
    tracemalloc.start()
    try:
        pipeline.Reader().read(str(folder))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert peak < 6 * size


def test_max_size_does_not_limit_a_file_that_is_not_packed(run, either_copy):
    assert run("inspect", "--max-size", "1K", LARGE).status == 0


def test_packed_sizes_do_not_depend_on_how_far_python_reads_ahead(write, monkeypatch):
    monkeypatch.setattr(io, "DEFAULT_BUFFER_SIZE", 128 << 10)  # Python 3.11 goes by this.
    members = {name: random.Random(name).randbytes(40_000) for name in "abc"}
    build = pipeline.Reader().read(str(write("k.tar.gz", tar_of(members, "w:gz"))))
    assert [file.packed_size for file in build.files] == pytest.approx([40_000] * 3, abs=9000)


def test_a_short_write_is_continued(run, monkeypatch):
    class Slow(io.BytesIO):
        def write(self, data):
            return super().write(data[:1000])

    whole = run("snapshot", LARGE, "-o", "-").out
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(Slow()))
    assert run("snapshot", LARGE, "-o", "-").status == 0
    assert sys.stdout.buffer.getvalue().decode() == whole


@needs_sh
def test_a_snapshot_that_is_cut_short_is_an_error(write, either_buffering):
    write("a.dll", LARGE)
    done = shell("ulimit -f 8; offscope snapshot a.dll -o - > baseline.json")
    assert done.returncode == 2
    assert done.stderr == "offscope: cannot write the output: File too large\n"


@pytest.mark.skipif(WINDOWS, reason="needs a pipe that does not block")
def test_a_full_pipe_that_does_not_block_is_an_error(either_buffering):
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with open(reader, "rb"), open(writer, "wb") as pipe:
        command = [*OFFSCOPE, "snapshot", LARGE, "-o", "-"]
        done = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, timeout=60)
    assert (done.returncode, b"cannot write the output" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("words", "status"),
    [("diff old.dll new.dll", 1), ("diff old.dll absent", 2), ("--help", 0), ("diff --no", 2)],
)
def test_a_reader_that_has_gone_does_not_change_the_status(pair, either_buffering, words, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert subprocess.call([*OFFSCOPE, *words.split()], stdout=pipe, stderr=pipe) == status


@needs_sh
@pytest.mark.parametrize(
    "output",
    ["/dev/stdout", "/dev/stderr 2>&1", "/dev/fd/3 3>&1", "link"],
)
@pytest.mark.parametrize(("redirection", "kept"), [(">>", "earlier\n"), (">", "")])
def test_a_report_joins_the_log_of_a_job(run, pair, write, output, redirection, kept):
    log = write("job.log", "earlier\n")
    os.symlink("/dev/stdout", "link")
    job = f"echo before; offscope diff old.dll new.dll -o {output}; echo status $?"
    shell(f"{{ {job}; }} {redirection} job.log")
    report = run("diff", "old.dll", "new.dll").out
    assert log.read_text() == f"{kept}before\n{report}status 1\n"


def test_a_file_named_like_a_descriptor_is_a_file(run, pair, write):
    report = write("1", "earlier")
    assert run("diff", "--json", *pair, "-o", "1") == (1, "", "")
    assert json.loads(report.read_bytes())["outcome"] == "failed"


def test_a_report_may_go_to_the_null_device(run, pair):
    assert run("diff", *pair, "-o", os.devnull) == (1, "", "")


@needs_sh
@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("old.dll new.dll <&-", 1, ""),
        ("inspect - <&-", 2, "<stdin>: cannot be read: Bad file descriptor"),
        ("diff old.dll new.dll >&-", 2, "cannot write the output: Bad file descriptor"),
        ("diff old.dll new.dll -o /dev/stdout >&-", 2, "cannot write /dev/stdout: Bad file descriptor"),
        ("diff old.dll new.dll -o report.txt >&-", 1, ""),
        ("diff old.dll new.dll 2>&-", 1, ""),
        ("diff old.dll old.dll -o report.txt <&- >&- 2>&-", 0, ""),
    ],
)  # fmt: skip
def test_a_closed_stream(pair, line, status, said):
    done = shell(f"offscope {line}")
    assert (done.returncode, done.stderr) == (status, said and f"offscope: {said}\n")


def test_without_stderr_no_complaint_gets_into_the_report(diff, pair, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    result = diff(pair[0], "absent")
    assert (result.status, result.json["outcome"]) == (2, "incomplete")


@pytest.mark.parametrize(
    ("stream", "said"),
    [("stdin", "<stdin>: cannot be read"), ("stdout", "cannot write the output")],
)
def test_a_process_that_was_given_no_such_stream(run, pair, monkeypatch, stream, said):
    monkeypatch.setattr(sys, stream, None)
    result = run("inspect", "-" if stream == "stdin" else pair[0])
    assert (result.status, said in result.err) == (2, True)


@needs_dev_full
def test_a_full_disk(pair, either_buffering):
    done = shell("offscope diff old.dll new.dll > /dev/full")
    assert done.returncode == 2
    assert done.stderr == "offscope: cannot write the output: No space left on device\n"
    assert shell("offscope diff old.dll absent 2> /dev/full").returncode == 2


@needs_dev_full
def test_help_that_cannot_be_written(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    assert shell("offscope --help > /dev/full").returncode == 2


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (OSError(errno.EIO, "Input/output error", "table.json"), "table.json: Input/output error"),
        (OSError(errno.EMFILE, "Too many open files"), "system error: Too many open files"),
        (OSError("no number"), "system error: no number"),
    ],
)
def test_an_error_that_is_not_about_writing(run, pair, monkeypatch, error, said):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("offscope.pipeline.run", fail)
    assert run("diff", *pair) == (2, "", f"offscope: {said}\n")


@pytest.mark.parametrize("command", ["check", "snapshot", "extract"])
def test_an_error_that_is_about_writing(run, write, command):
    write("file", "")
    output = os.path.join("file", "out")
    result = run(command, SAMPLES / "hip/base.so", "-o", output)
    assert (result.status, result.err.startswith(f"offscope: cannot write {output}: ")) == (2, True)


def test_piped_text_is_utf8(write, monkeypatch):
    monkeypatch.delenv("PYTHONIOENCODING", raising=False)
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    write("größe-核.dll", b"")
    done = subprocess.run([*OFFSCOPE, "inspect", "größe-核.dll"], capture_output=True)
    assert "größe-核.dll".encode() in done.stdout
    assert "größe-核.dll".encode() in done.stderr


def test_the_null_device_is_no_terminal(pair):
    """On Windows it claims to be one, and a TUI there would wait for ever."""
    null = subprocess.DEVNULL
    assert subprocess.call([*OFFSCOPE, *pair], stdin=null, stdout=null, timeout=60) == 1


@pytest.fixture
def modules(write):
    for name in ("pocl/a.dll", "pocl/b.dll", "pocl/a.log", "x[1]/.c.dll", "x1/d.dll", "-e.lib"):
        write(name, "")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("diff pocl/*.dll", "diff pocl/a.dll pocl/b.dll"),
        ("p*/?.log", "pocl/a.log"),
        ("diff --json pocl/a*.dll - --all pocl/b*", "diff --json pocl/a.dll - --all pocl/b.dll"),
        ("check --consumer pocl/*.dll k", "check --consumer pocl/a.dll --consumer pocl/b.dll k"),
        ("check --consumer=pocl/*.dll", "check --consumer pocl/a.dll --consumer pocl/b.dll"),
        ("check --link-input pocl/a*.dll", "check --link-input pocl/a.dll"),
        ("diff --old-log pocl/*.log", "diff --old-log pocl/a.log"),
        ("check -oreport pocl/b*", "check -oreport pocl/b.dll"),
        ("check -- -*.lib", "check -- ./-e.lib"),
        ("check x[1]/*.dll", "check x[1]/.c.dll"),
        ("check x[1]", None),
        ("code k --kernel p* --target=p* --keep p*", None),
        ("check k -o p* --report json=p*", None),
        ("accept k --reason why?", None),
        ("check k --consumer=-e.lib --consumer", None),
        ("explain p*", None),
    ],
)
def test_wildcards(modules, given, expected):
    words = wildcards.expanded(given.split())
    assert [word.replace(os.sep, "/") for word in words] == (expected or given).split()


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("check k --consumer pocl/*.exe", "no file matches pocl/"),
        ("check k --policy pocl/*.dll", "--policy takes one file, but 2 match pocl/"),
    ],
)
def test_a_wildcard_that_does_not_fit(modules, given, said):
    with pytest.raises(UsageError, match=said):
        wildcards.expanded(given.split())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_flag_declares_what_argparse_makes_of_it(name):
    parser = argparse.ArgumentParser(add_help=False)
    COMMANDS[name].add_flags(parser)
    for flag, action in zip(COMMANDS[name].flags, parser._actions, strict=True):
        assert (flag.dest, flag.takes_value) == (action.dest, action.nargs != 0)
        # The wildcards would take an option's second value for a path.
        assert action.nargs in (None, 0) or flag.is_positional or isinstance(flag, InputFlag)


@on_windows
@pytest.mark.parametrize("prefix", ["", "\\\\?\\"], ids=["usual path", "long path"])
def test_consumers_by_wildcard(diff, write, tmp_path, prefix):
    old, new = write("old/k.dll", dll("f", "g", "h")), write("new/k.dll", dll("f"))
    modules = [
        write(f"pocl/{name}.dll", dll(name=f"{name}.dll", imports={"k.dll": [name]}))
        for name in "gh"
    ]
    by_name = diff(old, new, "--consumer", modules[0], "--consumer", modules[1])
    result = diff(old, f"{prefix}{new}", "--consumer", f"{prefix}{tmp_path}\\pocl\\*.DLL")
    assert (result.status, result.rules) == (1, by_name.rules)
    assert len(result.changes()) == len(by_name.changes()) > len(diff(old, new).changes())


@pytest.mark.skipif(WINDOWS, reason="a name cannot hold a star")
def test_elsewhere_wildcards_are_left_to_the_shell(run, write):
    write("a.dll", "damaged")
    assert run("inspect", write("*.dll", dll("f"))).status == 0
