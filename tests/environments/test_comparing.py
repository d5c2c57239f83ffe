"""`diff` of two environments, `--with`, and the way through an environment in the TUI."""

import pytest

from offscope.parsers.environment import reader
from tests.support.index import served
from tests.support.installing import (
    EXTENSION,
    FITTING,
    MISFITTING,
    MISSING_NAME,
    SITE,
    pip_install,
    said,
    venv,
    verdicts,
    wheel,
)
from tests.support.tui_driver import synchronous, tui


@pytest.fixture
def sides(tmp_path):
    old, new = venv(tmp_path / "old"), venv(tmp_path / "new", MISFITTING)
    pip_install(old / SITE, "went 1.0", {"went/libw.so": FITTING, "went/k.py": b""})
    pip_install(new / SITE, "came 1.0", {"came/libc1.so": FITTING, "came/k.py": b""})
    return old, new


@pytest.mark.parametrize("old", ["old", "old.json"])
def test_what_newly_fails_comes_first_and_then_the_packages(run, sides, old):
    assert run("snapshot", "old", "-o", "old.json").status == 0
    result = run("diff", old, "new")
    order = ["does not fit", "frame 2.2 -> 2.3:", "export", "came 1.0, new", "went 1.0, gone"]
    places = [said(result).index(text) for text in order]
    assert (result.status, places) == (1, sorted(places))
    assert "file.removed" not in run("diff", old, "new", "--json").rules


def test_a_packages_own_break_counts_though_no_import_fails(run, tmp_path):
    for side, version, library in (("old", "2.2", FITTING), ("new", "2.3", MISFITTING)):
        pip_install(tmp_path / side / SITE, f"frame {version}", {"frame/libframe.so": library})
    result = run("diff", "old", "new")
    assert (result.status, "none is known to stop an import here" in said(result)) == (1, True)


def test_a_snapshot_gives_the_verdict_of_its_environment(run, sides):
    run("snapshot", "new", "-o", "new.json")
    assert run("check", "new.json", "--json").findings() == run("check", "new", "--json").findings()
    assert run("diff", "new.json", "new", "--json").findings() == []


def test_equal_files_are_not_read_in_full(run, sides, monkeypatch):
    read, read_in_full = [], reader.EnvironmentReader._read_in_full

    def spy(self, places):
        read.extend(places)
        return read_in_full(self, places)

    monkeypatch.setattr(reader.EnvironmentReader, "_read_in_full", spy)
    run("diff", *sides)
    assert read == [f"{SITE}/frame/lib/libframe.so"] * 2


@pytest.fixture
def attn(tmp_path):
    return wheel(tmp_path / "dist", "attn 1.0", {"attn/_core.abi3.so": EXTENSION}, ["frame"])


def frame(folder, library):
    version = "2.2" if library is FITTING else "2.3"
    return wheel(folder, f"frame {version}", {"frame/lib/libframe.so": library}, ["nvidia-blas"])


def test_with_supplies_libraries_and_is_not_judged(run, tmp_path, attn):
    assert "libframe.so" in run("check", attn).out
    fitting = run("check", attn, "--with", frame(tmp_path, FITTING), "--fail-on", "warning")
    assert (fitting.status, "libframe.so" in fitting.out) == (0, False)
    assert "nothing is missing that it takes from frame 2.2" in said(fitting)
    unrelated = wheel(tmp_path, "other 1.0", {"other/k.py": b""})
    assert "it takes no library from the packages beside it" in said(
        run("check", attn, "--with", unrelated)
    )
    result = run("check", attn, "--with", frame(tmp_path, MISFITTING), "--json")
    assert (verdicts(result), result.subjects()) == (["consumer.broken breaking"], [MISSING_NAME])


def test_with_takes_an_environment(run, tmp_path, attn):
    pip_install(tmp_path / "env" / SITE, "frame 2.3", {"frame/lib/libframe.so": MISFITTING})
    assert "attn 1.0 does not fit frame 2.3" in said(run("check", attn, "--with", "env"))


def test_with_an_environment_that_has_an_earlier_release_of_the_input(run, tmp_path):
    broken = wheel(tmp_path, "frame 2.3", {"frame/lib/libframe.so": MISFITTING})
    attn = wheel(tmp_path, "attn 1.1", {"attn/_core.abi3.so": EXTENSION}, ["frame"])
    assert run("check", attn, "--with", venv(tmp_path / "good")).status == 0
    assert "attn 1.1 does not fit" in said(run("check", attn, "--with", broken))
    result = run("check", attn, "--with", venv(tmp_path / "bad", MISFITTING))
    assert "attn 1.1 does not fit frame 2.3" in said(result)


def test_several_wheels_with_a_release_on_an_index(run, tmp_path, monkeypatch, attn):
    monkeypatch.setenv("OFFSCOPE_CACHE", str(tmp_path / "cache"))
    files = {"attn/_core.abi3.so": EXTENSION}
    other = wheel(tmp_path / "dist", "attn 1.0", files, ["frame"], "cp312-abi3-linux_x86_64")
    with served() as index:
        for path in (frame(tmp_path, FITTING), frame(tmp_path, MISFITTING)):
            index.files[path.name] = path.read_bytes()
        command = "check", attn, other, "--json", "--index-url", index.url, "--with"
        assert verdicts(run(*command, "pypi:frame==2.2")) == []
        assert verdicts(run(*command, "pypi:frame==2.3")) == ["consumer.broken breaking"]
        assert run(*command, "pypi:frame==9").status == 2


def test_a_companion_that_cannot_be_read_is_a_gap(run, attn):
    result = run("check", attn, "--with", "absent.whl")
    assert (result.status, "absent.whl" in result.err) == (2, True)


@synchronous
async def test_enter_leads_from_the_worst_package_to_the_library_that_was_found(tmp_path):
    pip_install(venv(tmp_path / "env", MISFITTING) / SITE, "aaa 1.0", {"aaa/liba.so": FITTING})
    async with tui(tmp_path / "env") as app:
        assert "attn" in app.cursor
        assert app.shows("does not fit frame 2.3", "named in 1 finding")
        assert app.screen.index("│   frame") < app.screen.index("│   aaa")
        await app.press("enter")
        assert "_core.abi3.so" in app.cursor
        await app.press("enter")
        assert "select_device(int)" in app.cursor
        assert app.shows("frame/lib/libframe.so")
        await app.press("enter")
        assert "select_device(signed char)" in app.cursor
