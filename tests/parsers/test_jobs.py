"""Reading on several cores."""

import os
import random
import struct
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from offscope.names.globs import Globs, matches
from offscope.parsers import large, workers
from offscope.parsers.packages import zip as zips
from tests.support.builders import SAMPLES, dll, zip_of


@pytest.fixture
def _eager(monkeypatch):
    """Every binary counts as large."""
    monkeypatch.setattr(large, "_LARGE", 1)
    monkeypatch.setattr(workers, "_WORTH_READING", 1)
    monkeypatch.setattr(workers, "_WORTH_DECODING", 1)


def members(side):
    names = {"cuda": ("base.so", "heavier.so"), "hip": ("base.so", "heavier.so")}
    names |= {"sycl": ("base.so", "fp64.so"), "openmp": ("base.so", "base.so")}
    found = {
        f"lib/{kind}.so": (SAMPLES / kind / own[side]).read_bytes() for kind, own in names.items()
    }
    return found | {"README": b"text", "lib/cut.so": found["lib/cuda.so"][:3000]}


@pytest.mark.parametrize("pack", [zip_of, dict], ids=["zip", "folder"])
def test_the_output_is_the_same_for_any_number_of_jobs(run, write, request, pack):
    old, new = (write(f"k{side}", pack(members(side))) for side in (0, 1))
    commands = (
        ("diff", "--json", old, new),
        ("inspect", "--json", new),
        ("snapshot", new, "-o", "-"),
        ("extract", new, "-o", "images", "--force"),
        ("code", old, new, "--kernel", "*", "--target", "spir64"),
    )
    plain = [run(*command) for command in commands]
    request.getfixturevalue("_eager")
    for jobs in (1, 3):
        assert [run(*command, "--jobs", jobs) for command in commands] == plain
    assert "kernel.code" in plain[0].rules


@pytest.mark.usefixtures("_eager")
def test_equal_stored_bytes_are_unpacked_once(diff, write, monkeypatch):
    read, member = [], zips.read_member
    monkeypatch.setattr(zips, "read_member", lambda *given: read.append(given[1]) or member(*given))
    diff(*(write(f"k{side}", zip_of(members(side))) for side in (0, 1)), "--jobs", 1)
    assert (read.count("lib/openmp.so"), read.count("lib/cuda.so")) == (1, 2)


@pytest.mark.parametrize("at", [200, 5000, -300])
def test_a_damaged_large_member_is_a_gap(run, at):
    with zipfile.ZipFile("k.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("k.dll", dll("f") + random.Random(0).randbytes(2 << 20))
    assert run("inspect", "k.zip").status == 0
    raw = bytearray(Path("k.zip").read_bytes())
    raw[at] ^= 0x55
    Path("k.zip").write_bytes(raw)
    result = run("inspect", "k.zip")
    assert (result.status, "damaged" in result.err) == (2, True)


def test_a_zip_of_too_many_entries_is_refused_from_its_directory(run, write):
    count, start = 1_200_000, b"PK\x03\x04" + bytes(60)
    end = struct.pack("<4sQ2H2L4Q", b"PK\x06\x06", 44, 45, 45, 0, 0, count, count, 0, len(start))
    end += struct.pack("<4sLQL", b"PK\x06\x07", 0, len(start), 1)
    end += struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 0xFFFF, 0xFFFF, 0, len(start), 0)
    assert "more than 1,000,000 files" in run("inspect", write("k.zip", start + end)).err


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot catch SIGTERM there")
def test_sigterm_during_extract_leaves_nothing():
    script = (
        "import os, sys; from offscope import cli; from offscope.kernels import extraction; "
        "extraction.Path = lambda *_: os.kill(os.getpid(), 15); sys.exit(cli.main())"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "extract", SAMPLES / "cuda/base.so", "-o", "out"]
    )
    assert (done.returncode, os.listdir()) == (143, [])


def test_an_output_replaces_neither_a_library_nor_the_policy(run, write):
    build = write("build", {"k.dll": dll("f"), "report.txt": "an earlier report"})
    write("offscope.toml", "")
    for output in (build / "k.dll", "offscope.toml"):
        before = Path(output).read_bytes()
        assert (run("check", build, "-o", output).status, Path(output).read_bytes()) == (2, before)
    assert run("check", build, "-o", build / "report.txt").status == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only there can a name be any bytes")
@pytest.mark.parametrize("name", ["text", "json", "markdown", "html", "sarif", "junit"])
def test_a_reason_and_a_policy_path_that_are_not_utf8(run, write, name):
    sides, policy = (
        (write("a.dll", dll("f", "g")), write("b.dll", dll("f"))),
        os.fsdecode(b"\xe9.toml"),
    )
    assert (
        run("accept", *sides, "--policy", policy, "--reason", os.fsdecode(b"caf\xe9")).status == 0
    )
    assert tomllib.loads(Path(policy).read_text())["accept"][0]["reason"] == r"caf\xe9"
    assert run("diff", *sides, "--policy", policy, "--format", name).status == 0


@pytest.mark.parametrize("existing", ["", "accept = []\n"])
def test_accept_spells_out_control_and_direction_characters(run, write, existing):
    write("offscope.toml", existing)
    sides = write("a.dll", dll("f", 'g\u202e\x9b"\\\x1b')), write("b.dll", dll("f"))
    run("accept", *sides, "--reason", "fine\u2066")
    assert Path("offscope.toml").read_bytes().isascii()
    assert run("diff", *sides).status == 0


@pytest.mark.parametrize("command", [("diff",), ("diff", "--all"), ("inspect", "--all")])
def test_no_line_is_a_command_to_github_actions(run, write, command):
    old = write("a.dll", dll("::error::x", "##[error]y", "f"))
    result = run(*command, old, *([write("b.dll", dll("f"))] if command[0] == "diff" else []))
    assert "error::x" in result.out
    assert not [
        line for line in result.out.splitlines() if line.lstrip().startswith("::") or "##[" in line
    ]


@pytest.mark.parametrize("seed", range(5))
def test_an_index_of_globs_finds_what_trying_each_finds(seed):
    chance = random.Random(seed)
    pieces = ["a", "b", "ab", "cde", "*", "?", "[ab]", "[!a]", "[*]", "[", "]"]
    patterns = {"".join(chance.choices(pieces, k=chance.randint(1, 6))) for _ in range(1500)}
    index = Globs(patterns)
    for _ in range(100):
        name = "".join(chance.choices(pieces[:6] + pieces[-2:], k=chance.randint(1, 5)))
        assert index.matching(name) == {pattern for pattern in patterns if matches(name, pattern)}
