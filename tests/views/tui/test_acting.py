"""What the TUI writes, attaches and remembers."""

import json
import re
from pathlib import Path

import pytest

from offscope.diff.rules import RULES
from tests.support.builders import SAMPLES, dll
from tests.support.tui_driver import DEMO, synchronous, tui
from tests.support.types import members, unpack

WORKBENCH = DEMO[0].parent / "workbench"
AUTO, MARKED, FIXED = (WORKBENCH / name / "libtinycl.dll" for name in ("auto", "marked", "fixed"))
DRIVER = str(WORKBENCH / "driver.obj")
NEEDED = {"clReleaseContext", "tcl_alloc", "tcl_compile", "tcl_debug_level DATA", "tcl_log"}


def lines_of(path):
    return set(Path(path).read_text().splitlines())


@pytest.mark.parametrize("inputs", [[AUTO], [AUTO, FIXED], [AUTO, MARKED]], ids=str)
@synchronous
async def test_enter_alone_writes_what_export_list_writes(run, inputs):
    """The marked build lacks the names, and so cannot say which is a variable. The old one can."""
    async with tui(*inputs, consumers=(DRIVER,)) as user:
        await user.press("2 U W")
        assert user.shows("Also keep  cl[A-Z]*", "Preview", "tcl_debug_level DATA")
        assert not Path("exports.def").exists()
        await user.press("enter enter")
    assert NEEDED | {"clBuildProgram", "clGetPlatformIDs"} <= lines_of("exports.def")
    assert "clang" not in Path("exports.def").read_text()
    expected = run("export-list", AUTO, "--consumer", DRIVER, "--keep", "cl[A-Z]*").out
    assert Path("exports.def").read_text() == expected


@synchronous
async def test_the_list_follows_what_is_typed_and_not_the_rows_on_screen():
    async with tui(AUTO, consumers=(DRIVER,)) as user:
        await user.burst("slash", *"llvm", "enter", "W")
        await user.answer("nothing*")
        await user.press("enter")
        assert user.shows("No export of libtinycl.dll matches nothing*")
        await user.press("tab")
        await user.answer("tcl_hash")
        await user.answer("list.map")
    script = Path("list.map").read_text()
    assert re.findall(r"(\w+);", script) == sorted({n.split()[0] for n in NEEDED} | {"tcl_hash"})


@synchronous
async def test_a_library_that_is_no_opencl_driver_keeps_its_own_names(write):
    async with tui(write("z.dll", dll("z_open", "z_close", "_ZN4llvm1fEv", "crc"))) as user:
        await user.press("W enter enter")
    assert {"z_open", "z_close", "crc"} <= lines_of("exports.def")


@synchronous
async def test_no_list_is_written_without_all_of_the_consumers(write):
    cut = write("driver.dll", (DEMO[0] / "bin/driver.dll").read_bytes()[:600])
    async with tui(AUTO, consumers=(str(cut),)) as user:
        await user.press("W")
        assert "No list is written" in user.told


@synchronous
async def test_exports_that_are_all_back_are_not_called_unneeded():
    async with tui(AUTO, FIXED, consumers=(DRIVER,)) as user:
        await user.press("2 U")
        assert user.shows("None of the 5 exports that consumers need changed.")


@synchronous
async def test_a_report_is_not_written_under_the_suffix_of_another_format(write):
    library = write("a.dll", dll("f"))
    async with tui(library) as user:
        await user.press("w")
        await user.answer("r.pdf")
        assert (user.shows("cannot write a .pdf file"), Path("r.pdf").exists()) == (True, False)
        await user.answer("a.dll")
        assert user.shows("a.dll is an input")
        await user.answer("r.json")
        assert user.told == "Wrote the json report to r.json."
    assert json.loads(Path("r.json").read_text())["outcome"] == "passed"


@pytest.mark.parametrize("before", [None, "# Ours.\nfail-on = 'breaking'"])
@synchronous
async def test_undo_leaves_the_policy_file_as_it_was(write, before):
    policy = write("offscope.toml", before) if before else Path("offscope.toml")
    async with tui(write("a.dll", dll("f", "g")), write("b.dll", dll("f"))) as user:
        await user.press("a")
        await user.answer("Nobody calls it.")
        assert user.shows("PASSED", "Z Undo")
        await user.press("Z")
        assert (user.shows("FAILED"), user.shows("Z Undo")) == (True, False)
    assert (policy.read_text() if policy.exists() else None) == before


@synchronous
async def test_undo_keeps_what_was_edited_by_hand_since(write):
    async with tui(write("a.dll", dll("f", "g")), write("b.dll", dll("f"))) as user:
        await user.press("a")
        await user.answer("Nobody calls it.")
        write("offscope.toml", 'fail-on = "warning"\n' + Path("offscope.toml").read_text())
        await user.press("ctrl+z")
        assert user.shows("FAILED")
    assert Path("offscope.toml").read_text().strip() == 'fail-on = "warning"'


@synchronous
async def test_what_was_accepted_earlier_can_be_taken_back(write):
    entry = '[[accept]]\nrule = "export.removed"\nsubject = "g"\nreason = "Long ago."\n'
    policy = write("offscope.toml", entry)
    async with tui(write("a.dll", dll("f", "g")), write("b.dll", dll("f"))) as user:
        assert user.shows("PASSED", "a Unaccept")
        await user.press("a")
        assert user.shows("Remove 1 entry", "Long ago.")
        await user.press("enter")
        assert (user.shows("FAILED"), policy.read_text()) == (True, "")
        await user.press("Z")
        assert (user.shows("PASSED"), policy.read_text()) == (True, entry)


async def attach(user, kind, path=None):
    await user.press("A")
    lines = user.screen.splitlines()
    first = next(y for y, line in enumerate(lines) if "─ Attach" in line) + 1
    await user.press("down " * next(y for y, line in enumerate(lines[first:]) if kind in line))
    await user.press("enter")
    if path:
        await user.answer(path)


@synchronous
async def test_logs_are_attached_to_each_side_and_detached():
    library = SAMPLES / "sycl/base.so"
    async with tui(library, library, size=(160, 48)) as user:
        await attach(user, "Old build log", SAMPLES / "logs/2025.3-old-spir64.log")
        await attach(user, "New build log", SAMPLES / "logs/2025.3-old-spir64-kernel.log")
        assert user.shows("auto", "kernel", "postlink.")
        await attach(user, "new build log: ")
        assert not user.shows("postlink.")


@synchronous
async def test_link_inputs_are_attached():
    async with tui(AUTO, size=(120, 35)) as user:
        assert not user.shows("libtoyllvm.a")
        await attach(user, "Link inputs", WORKBENCH / "objects")
        assert user.shows("libtoyllvm.a")


@synchronous
async def test_a_debug_file_is_attached_and_detached(write, tmp_path):
    library = write("elsewhere/libshapes.so", members("dialects")["build-id/libshapes.so"])
    async with tui(library, size=(160, 48)) as user:
        assert not user.shows("8 Types")
        await attach(user, "Debug files", unpack("dialects", "build-id/other-name.debug", tmp_path))
        assert user.shows("8 Types")
        await attach(user, "debug files: ")
        assert not user.shows("8 Types")


@synchronous
async def test_the_theme_is_remembered(write):
    library = write("a.dll", dll("f"))
    for is_dark in (True, False, True):
        async with tui(library) as user:
            assert user.app.current_theme.dark == is_dark
            await user.press("T")


def test_no_advice_tells_a_user_of_the_tui_to_type_a_flag_or_a_command():
    flag = re.compile(r"--(consumer|link-input|debug|only|with|old-log|new-log|prune)\b|`offscope ")
    assert sum(bool(flag.search(rule.remedy)) for rule in RULES.values()) > 5
    texts = [text for r in RULES.values() for text in (r.why, r.remedy_in_tui or r.remedy)]
    assert [text for text in texts if flag.search(text)] == []
