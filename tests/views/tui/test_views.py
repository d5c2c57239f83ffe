"""What makes the TUI readable, and the faults that it must not have."""

import os
import signal
import sys
import time

import pytest

from offscope import pipeline
from offscope.diff.tables import host
from offscope.diff.tables.row import TableName
from offscope.model import Import
from offscope.request import Request, Source
from offscope.views.sheets.catalog import SHEETS, Sheets
from offscope.views.sheets.findings import jump_to
from offscope.views.sheets.pairs import compared
from offscope.views.tui.abbreviation import Abbreviator, changed_part
from offscope.views.tui.catalog import Catalog
from offscope.views.wording.look import phrase_of
from tests.support import records, samples
from tests.support.builders import SAMPLES, dll
from tests.support.tui_driver import DEMO, synchronous, tui

FAMILY = [
    f"void nv::batchedConversion_kernel<(nv::Format){n}, {flag}, nv::detail::Params<32, 8>>(nv::Image, int)"
    for n in (3, 4)
    for flag in ("false", "true")
]


@pytest.mark.parametrize("width", [20, 30, 45, 70])
def test_names_that_differ_read_differently(width):
    shown = [Abbreviator(FAMILY).fit(name, width) for name in FAMILY]
    assert (len(set(shown)), max(map(len, shown)) <= width) == (4, True)


def test_a_rename_shows_what_changed():
    old, new = changed_part(FAMILY[0], FAMILY[0].replace("Image, int", "Image, long"), 50)
    assert (old.endswith(" int"), new, len(old + new) <= 50) == (True, "long", True)


def test_a_list_shows_what_came_and_went():
    assert [text.strip() for text, _ in compared("", ["a", "b"], ["b", "c"])] == ["", "-a", "+c"]
    assert "added" not in [role for _, role in compared("registers", "28", "46")]


@pytest.mark.parametrize(("old", "new"), samples.PAIRS, ids=samples.label)
def test_a_findings_count_is_what_it_opens(old, new):
    report = pipeline.run(Request(Source(str(old)), Source(str(new))))
    sheets = Sheets(report)
    for ruling in report.rulings:
        sheet, rows = sheets.follow(jump_to(ruling, report))
        assert rows, ruling.cause
        # Intel's GPUs count as targets, but share the row of one.
        if phrase_of(ruling.cause).noun.endswith(sheet.noun) and sheet.noun not in (
            "import",
            "target",
        ):
            number = len({hit.subject for hit in ruling.hits if not hit.count})
            number += sum(hit.count or 0 for hit in ruling.hits)
            assert number in (len(rows), len({row.name for row in rows})), ruling.cause


@pytest.mark.slow
@synchronous
async def test_enter_on_each_line_of_the_summary_leads_to_rows():
    async with tui(*DEMO) as user:
        await user.press("home")
        for label, title in (("GPUs", "GPUs"), ("Loading", "Imports"), ("Exports", "Exports"), ("Kernels", "Kernels"), ("Logs", "Options")):  # fmt: skip
            await user.choose(label)
            await user.press("enter")
            listing = user.app.main.table.listing
            assert (listing.kind.title, listing.shown > 0) == (title, True)
            await user.press("escape")


@synchronous
async def test_a_tabs_count_is_always_that_of_its_changes(write):
    async with tui(*DEMO, size=(160, 48)) as user:
        for key in "234567":
            await user.press(key)
            listing = user.app.main.table.listing
            assert listing.changes_only
            assert f"{listing.kind.tab.title} ({listing.shown})" in user.screen.splitlines()[1]
    async with tui(write("a.dll", dll("f", "g")), "a.dll") as user:
        await user.press("2")
        assert user.shows("Exports  2 · no change found")
        assert "(" not in user.screen.splitlines()[1]


@synchronous
async def test_shifted_ordinals_mark_nothing(write):
    async with tui(write("a.dll", dll("b", "c")), write("b.dll", dll("a", "b", "c"))) as user:
        await user.press("2")
        assert user.shows("Exports  1 of 3 · changes only")


@synchronous
async def test_a_renamed_kernel_sits_beside_its_likely_successor(write):
    old, new = (
        write(f"{name}.json", records.saved(records.gpu(records.image("sm_90", name))))
        for name in ("_Z5scalePfi", "_Z5scalePfl")
    )
    async with tui(old, new) as user:
        await user.press("4")
        assert "± scale(float*, int) → scale(float*, long)" in user.cursor


@synchronous
async def test_the_details_take_the_room_that_the_list_leaves():
    async with tui(*(SAMPLES / "logs" / f"ninja-{n}.log" for n in ("before", "after"))) as user:
        assert user.shows("caused by adding -fno-sycl-remove-unused-external-funcs")
    async with tui(*DEMO) as user:
        before = user.screen
        await user.press("J")
        assert user.screen != before


@synchronous
async def test_slow_rows_show_work_and_then_the_table(monkeypatch):
    async with tui(*DEMO) as user:
        listing, seen = Catalog.listing, []

        def slowly(*arguments):
            while "Arranging" not in "".join(seen):
                time.sleep(0.02)
                seen.append(user.app.main.tabs.render().plain)
            return listing(*arguments)

        monkeypatch.setattr(Catalog, "listing", slowly)
        await user.press("2")
        assert (user.shows("tcl_alloc"), user.shows("Arranging")) == (True, False)


def test_progress_has_a_total():
    steps = []
    pipeline.run(Request(*(Source(str(path)) for path in DEMO)), steps.append)
    total = sum(f.stat().st_size for path in DEMO for f in path.rglob("*") if f.is_file())
    done = [step.done for step in steps]
    assert ({step.total for step in steps}, done[-1], done) == ({total}, total, sorted(done))


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 2), (3, 3), (20, 6)])
@synchronous
async def test_a_tiny_terminal(size):
    async with tui(*DEMO, size=size) as user:
        await user.press(
            "o pagedown pageup escape 4 enter pagedown n escape m 2 pagedown p pagedown escape"
        )
        assert user.app.is_running


@synchronous
async def test_keys_after_the_one_that_quits():
    async with tui(*DEMO) as user:
        await user.burst("q", "j", "j", "enter")
    assert user.app.return_code == 0


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_sigterm_restores_the_terminal():
    import pty
    import subprocess
    import termios

    ours, theirs = pty.openpty()
    before = termios.tcgetattr(theirs)
    command, streams = [sys.executable, "-m", "offscope", "demo"], ("stdin", "stdout", "stderr")
    with subprocess.Popen(
        command, env=os.environ | {"TERM": "xterm"}, **dict.fromkeys(streams, theirs)
    ) as child:
        seen = b""
        while b"FAILED" not in seen:
            seen += os.read(ours, 1 << 16)
        child.send_signal(signal.SIGTERM)
        while b"\x1b[?1049l" not in seen:
            seen += os.read(ours, 1 << 16)
    assert (child.returncode, termios.tcgetattr(theirs)) == (143, before)


def test_names_that_differ_only_in_their_middle_read_differently():
    names = [f"a_long_common_start_{word}_and_an_even_longer_common_end" for word in ("xx", "yy")]
    assert len({Abbreviator(names).fit(name, 30) for name in names}) == 2


def test_parameters_give_way_to_template_arguments():
    names = [f"void ns::scale<{kind}>({kind} const*, {kind}*, int)" for kind in ("float", "double")]
    assert Abbreviator(names).fit(names[1], 24) == "scale<double>(…)"


@synchronous
async def test_a_filter_opens_the_groups_of_its_matches(write):
    names = [f"pocl_f{n}" for n in range(60)]
    async with tui(write("a.dll", dll("clFinish", "clFlush", "lonely", *names))) as user:
        assert user.shows("▾ cl*", "· lonely")
        assert "…" not in user.screen
        await user.press("slash c l F l")
        assert "clFlush" in user.cursor


@synchronous
async def test_the_title_keeps_the_versions(write):
    name = "a_library_with_a_long_name-{}-manylinux_2_28_x86_64.dll"
    async with tui(*(write(name.format(v), dll("f")) for v in ("1.0", "1.1"))) as user:
        assert user.shows("-1.0 → 1.1 ")


@synchronous
async def test_a_listing_follows_a_rebuild(write):
    old = SAMPLES / "code/spirv/base.spv"
    new = write("k.spv", old.with_stem("constant"))
    async with tui(old, new) as user:
        await user.press("4 enter")
        assert user.shows("same opcodes, different operands")
        new.write_bytes(old.read_bytes())
        for _ in range(2):
            user.app.main.loader.look_for_a_rebuild()
            await user.settle()
        assert user.shows("the same code")


def test_another_repair_hash_changes_no_import():
    def importer(name):
        return records.so(imports=(Import("png_read", name, "PNG16_0"),))

    [row] = host.imports(importer("libpng16-0123abcd.so.16"), importer("libpng16-4567ef01.so.16"))
    assert row.mark == " "


def test_each_table_has_one_sheet_and_each_tab_its_own_key():
    assert sorted(kind.table.name for kind in SHEETS if kind.table) == sorted(TableName.__members__)
    tabs = {kind.tab for kind in SHEETS}
    assert len({tab.number for tab in tabs}) == len(tabs)
    assert all(0 <= tab.number <= 9 for tab in tabs)
    # Users have these keys in their fingers, so a new tab takes a free digit.
    released = ("Summary", "Exports", "Imports", "Kernels", "GPUs", "Options", "Files")
    assert set(enumerate(released, 1)) <= tabs


@synchronous
async def test_a_click_on_a_view_or_a_hint_does_what_its_key_does():
    async with tui(*DEMO, size=(160, 48)) as user:
        await user.press("4")
        for widget, line, word, shown in (
            ("TabBar", 1, "Images", "─ Images  "),
            ("KeyBar", -1, "Sort", "sorted by size"),
        ):
            assert not user.shows(shown)
            await user.pilot.click(widget, offset=(user.screen.splitlines()[line].index(word), 0))
            await user.settle()
            assert user.shows(shown)
