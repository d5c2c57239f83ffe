"""The TUI, driven by keys. To renew the snapshots, run with OFFSCOPE_UPDATE=1 and read the diff."""

import json
import os
import re
import threading
from pathlib import Path

import pytest

from offscope.request import Source
from offscope.views.tui.query import Query
from tests.support.builders import SAMPLES, dll
from tests.support.samples import TRUTH
from tests.support.tui_driver import DEMO, synchronous, tui

CUDA = [SAMPLES / "cuda" / name for name in ("base.so", "heavier.so")]
LOGS = [SAMPLES / "logs" / name for name in ("ninja-before.log", "ninja-after.log")]
SNAPSHOTS = Path(__file__).parents[2] / "fixtures/screens"
SCREENS = {
    "summary": (DEMO, ""),
    "missing-imports": (DEMO, "enter"),
    "exports": (DEMO, "2"),
    "sections": (CUDA, "7 m"),
    "images": (DEMO, "4 m m"),
    "kernels": (CUDA, "4"),
    "targets": (DEMO, "5 m"),
    "matrix": (DEMO, "4 m"),
    "options": (LOGS, "6"),
    "option-matrix": (LOGS, "6 m"),
    "help": (CUDA, "question_mark"),
    "one-input": ([SAMPLES / "exports/pe/gnu-auto/libtinycl.dll"], ""),
}


@pytest.mark.parametrize("size", [(80, 24), (160, 48)], ids=["80x24", "160x48"])
@pytest.mark.parametrize("name", SCREENS)
@synchronous
async def test_screen(name, size):
    paths, keys = SCREENS[name]
    async with tui(*paths, size=size) as user:
        await user.press(keys)
        path = SNAPSHOTS / f"{name}-{size[0]}x{size[1]}.txt"
        if os.environ.get("OFFSCOPE_UPDATE"):
            path.write_text(user.screen, "utf-8")
        assert user.screen == path.read_text("utf-8")


@synchronous
async def test_enter_goes_in_and_escape_comes_back():
    async with tui(*DEMO) as user:
        assert user.shows("FAILED", "? Help")
        assert "would not load" in user.cursor
        await user.press("enter j")
        assert ("tcl_compile" in user.cursor, "missing" in user.cursor) == (True, True)
        await user.press("enter")
        assert user.shows(
            "Exports  1 · provider of tcl_compile", "- tcl_compile", "Needed by driver.dll"
        )
        await user.press("escape")
        assert "tcl_compile" in user.cursor
        await user.press("escape")
        assert "would not load" in user.cursor


@pytest.mark.slow
@synchronous
async def test_every_finding_leads_to_rows():
    async with tui(*DEMO) as user:
        for _ in range(len(user.app.main.catalog.report.rulings)):
            await user.press("enter")
            assert user.app.main.table.row, user.screen
            await user.press("escape j")


@synchronous
async def test_kernel_to_bytes():
    async with tui(*CUDA) as user:
        await user.press("4 m m c")
        await user.choose("compute_90")
        await user.press("x")
        assert user.shows("compute_90 image of base.so → compute_90 image of heavier.so")
        await user.press("home")
        assert user.screen.count(".target sm_90") == 2
        await user.press("x tab home")
        assert user.shows("0010│", "─ old ", "Tab Only new")
        await user.press("escape 7 m enter home")
        assert user.shows("50 ed 55 ba", ".nv_fatbin")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("POCL_", [0, 1]),
        ("pocl_*_rm", [1]),
        ("*ftz", [0]),
        ("char*", [2]),
        ("_ZN4llvm", [2]),
        (r"/^pocl_\w{3}_", [0]),
        ("~set_fzt", [0]),
        ("/(", []),
    ],
)
def test_query(text, expected):
    names = ["pocl_set_ftz", "pocl_save_rm@v1", "llvm::f(char*, int)\n_zn4llvm1fepci"]
    assert list(Query(text).select(names, ["pocl_set_ftz", "pocl_save_rm", "f"])) == expected


@synchronous
async def test_filter_group_sort_and_demangle():
    async with tui(SAMPLES / "exports/pe/gnu-auto/libtinycl.dll") as user:
        assert user.shows("Exports  22", "ordinals")
        await user.press("slash")
        await user.type("tcl_")
        assert user.shows("5 of 22", "filter: tcl_")
        await user.type("q")  # a letter here, not Quit
        assert user.shows('No export matches "tcl_q"', "Esc clears")
        await user.press("escape g g z")
        assert user.shows("▸ llvm::", "8 exports", "▸ cl*", "7 exports")
        await user.press("home enter d")
        assert user.shows("▾ llvm::", "_ZN4llvm")
        await user.press("s")
        assert user.shows("sorted by size")


@synchronous
async def test_names_are_shown_not_obeyed(write):
    names = ["[bold]a[/bold]", "x[/]y", "\x1b]0;t\x07", "\u202egnp", "_Z1fB5cxx11v", "日本語" * 40]
    async with tui(
        write("[b]a.dll", dll("f")), write("[i]b.dll", dll(*names)), size=(160, 48)
    ) as user:
        assert user.shows("[b]a.dll")
        await user.press("2 t")
        assert user.shows(
            "[bold]a[/bold]", "x[/]y", "\\x1b]0;t\\x07", "\\u202egnp", "f[abi:cxx11]()"
        )
        await user.press("tab")
        for _ in names:
            await user.press("i")
            assert not set(user.screen) & set("\x1b\x07\u202e")
            await user.press("escape down")


@synchronous
async def test_empty_unreadable_and_unchanged_are_different_screens(write):
    async with tui(write("a.dll", dll("f")), "a.dll") as user:
        assert user.shows("PASSED", "No change found")
        assert not user.shows("Kernels")
        await user.press("2 c")
        assert user.shows("c shows them all")
    async with tui("a.dll", "later.dll") as user:
        assert user.shows("INCOMPLETE", "later.dll: no such file", "r tries again")
        write("later.dll", dll("f", "g"))
        await user.press("r")
        assert user.shows("1 export added")
        await user.press("S")
        assert user.shows("FAILED", "1 export removed")


@synchronous
async def test_keys_work_while_loading(monkeypatch):
    from offscope.views.tui.app import OffscopeApp

    started, release = threading.Event(), threading.Event()
    monkeypatch.setattr("offscope.pipeline.run", lambda *arguments: started.set() or release.wait())
    app = OffscopeApp((Source("slow.whl"),))
    async with app.run_test() as pilot:
        while not started.is_set():
            await pilot.pause()
        assert "Reading…" in str(app.main.query_one("#message").render())
        await pilot.press("2", "enter", "slash", "g", "x", "question_mark")
        assert app.screen is not app.main
        await pilot.press("escape", "q")
    assert (app.return_code, release.is_set()) == (0, False)
    release.set()


@synchronous
async def test_picker(write):
    write("libs", {"one.dll": dll("f"), "two.dll": dll("g")})
    async with tui() as user:
        assert user.shows("Open a library", "libs")
        await user.press("down down enter")
        await user.type("one")
        await user.press("enter")
        assert user.shows("Exports  1")
        await user.press("o")
        await user.type("tw")
        await user.press("enter")
        assert user.shows("one.dll → two.dll", "FAILED")


@pytest.mark.skipif(os.name == "nt", reason="it makes a symbolic link")
@synchronous
async def test_a_link_that_leads_nowhere_hides_no_file_from_the_picker(write):
    write("one.dll", dll("f"))
    os.symlink("loop", "loop")
    async with tui() as user:
        assert user.shows("one.dll", "loop")


@synchronous
async def test_tree_narrows_the_tabs():
    async with tui(*DEMO, size=(160, 48)) as user:
        await user.press("t j j j j enter")
        assert user.shows("libtinycl.dll", "4 exports removed")
        assert not user.shows("sm_75")
        await user.press("j j j right j right j j enter")
        assert user.shows("Images  2 · libk_cuda.so › cuda-fatbin › sm_75")


@synchronous
async def test_resize_mouse_theme_and_palette():
    async with tui(*CUDA, size=(160, 48)) as user:
        await user.pilot.click("TabBar", offset=(user.screen.splitlines()[1].index("Kernels"), 0))
        await user.settle()
        await user.press("c")
        await user.pilot.click("Table", offset=(9, 3))
        assert user.app.main.table.listing.cursor == 1
        assert user.cursor.count("│") == 4  # the border, and side by side
        await user.pilot.resize_terminal(50, 24)
        await user.settle()
        assert user.cursor.count("│") == 2  # the border alone
        await user.press("T")
        assert not user.app.current_theme.dark
        titles = {command.title: command for command in user.app.get_system_commands(user.app.main)}
        await titles["View: Changes only"].callback()
        await user.settle()
        assert user.shows("changes only")


@synchronous
async def test_copy_extract_save_and_accept(tmp_path, diff):
    old, new = CUDA[0], CUDA[0].with_name("arch-dropped.so")
    async with tui(old, new) as user:
        await user.press("w")
        await user.answer("report.json")
        assert json.loads((tmp_path / "report.json").read_text())["outcome"] == "failed"
        await user.press("a")
        await user.answer("Turing is over.")
        assert user.shows("PASSED", "accepted")
        await user.press("4 y")
        assert user.app.clipboard == "fill"
        await user.press("e")
        await user.answer("report.json")
        assert user.shows("exists")
        await user.answer("fill.cubin")
        assert b".text.fill" in (tmp_path / "fill.cubin").read_bytes()
    assert diff(old, new).findings()[0]["accepted"] == "Turing is over."


@synchronous
async def test_a_finding_about_the_policy_is_not_accepted(write):
    entry = '[[accept]]\nrule = "export.removed"\nsubject = "gone"\nreason = "Long ago."\n'
    policy = write("offscope.toml", entry)
    async with tui(CUDA[0], CUDA[0]) as user:
        await user.choose("matched nothing")
        await user.press("a")
        assert not user.shows("Why is this fine?")
    assert policy.read_text() == entry


def pair(corpus, name):
    return [corpus(TRUTH["pairs"][name][side]) for side in ("old", "new")]


@pytest.mark.corpus
@synchronous
async def test_job_which_driver_needs_an_export(corpus):
    drivers = tuple(
        str(corpus(f"pocl-{name}-6.0/lib")) for name in ("cpu", "cpu-minimal", "cuda", "remote")
    )
    old, new = pair(corpus, "pocl-6.0-7.1")
    async with tui(old, consumers=drivers) as user:
        assert user.shows("Exports  239", "106 of 239 exports are needed by consumers")
        await user.press("g")
        assert user.shows("used by basic, pthread")
        await user.press("end")
        assert "133 exports" in user.cursor
        await user.press("slash")
        await user.type("pocl_set_ftz")
        assert user.shows("Needed by libpocl-devices-basic.so, libpocl-devices-pthread.so")
        await user.press("enter o")
        await user.answer(new)
        assert user.shows("FAILED", "239 → 316: 14 removed", "4 modules would not load")


@pytest.mark.corpus
@synchronous
async def test_job_two_wheels(corpus):
    async with tui(
        *(corpus(f"dpctl-{version}-linux.whl") for version in ("0.20.2", "0.21.0")), size=(160, 48)
    ) as user:
        assert user.shows(
            "16,286 → 16,342",
            "220 kernels renamed",
            "56 kernels added",
            "10 kernels no longer needing fp64",
        )
        await user.choose("56 kernels added")
        await user.press("enter")
        assert user.shows("Kernels  56", "isin_contig_impl_krn<>", "28 added")
        await user.press("5")
        assert user.shows("GPUs  9 of 24", "Arc A770")


@pytest.mark.corpus
@synchronous
async def test_job_lost_gpus_and_grown_kernels(corpus):
    async with tui(*pair(corpus, "nvjpeg-12-13")) as user:
        assert user.shows("sm_50, sm_52, sm_60, sm_61, sm_70", "lost: Maxwell")
        await user.choose("many more registers")
        await user.press("enter")
        assert re.search(r"\b28\b.*\b46\b", user.cursor)


@pytest.mark.slow
@synchronous
async def test_job_across_formats():
    async with tui(SAMPLES / "exports/pe/lld-dllexport/libtinycl.dll") as user:
        await user.press("o")
        await user.answer(SAMPLES / "exports/elf/hidden-internals/libtinycl.so.1")
        await user.press("2 c")
        assert user.shows("Exports  12", "+ tcl_alloc", "  clBuildProgram")
        for path in ("sycl/before.syclfb", "sycl/split.so"):
            await user.press("o")
            await user.answer(SAMPLES / path)
        await user.press("p down down enter enter 4 c")
        assert user.shows("before.syclfb → split.so", "+ Fill", "Scale")


@synchronous
async def test_keys_that_arrive_together_keep_their_order():
    async with tui(*DEMO) as user:
        await user.burst("right", "s", "slash", *"tcl_q", "backspace", "enter", "c", "c")
        assert user.shows("Exports  5 of 50 · changes only · sorted by size · filter: tcl_ ")
