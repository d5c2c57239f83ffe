"""Finding a name: the search, the filter, and the order of rows."""

import re

import pytest

from offscope.views.tui.cells import width_of
from tests.support.builders import SAMPLES, dll, zip_of
from tests.support.tui_driver import DEMO, synchronous, tui


def rows_under(user, group):
    """The lines from a group's heading to the next heading."""
    return re.search(rf"▾ {group} .*\n((?:│[^▾\n]*\n)*)", user.screen)[1]


@synchronous
async def test_the_search_gives_a_names_findings_exports_and_imports():
    async with tui(*DEMO, size=(120, 35)) as user:
        await user.press("f")
        assert user.shows("Type a name, raw or readable.")
        await user.type("tcl_alloc")
        assert "libtinycl.dll" in rows_under(user, "Exports")
        assert "driver.dll" in rows_under(user, "Imports")
        assert rows_under(user, "Findings").count("breaking") == 2
        await user.press("enter end enter")
        assert user.shows("Imports  1 · tcl_alloc", "missing")
        await user.press("escape escape")
        assert ("would not load" in user.cursor, user.shows("filter:")) == (True, False)


@pytest.mark.parametrize("name", ["_Z12reverse_tilePi", "reverse_tile(int", "~reverse_tlie"])
@synchronous
async def test_the_search_finds_what_did_not_change_in_every_file(name):
    async with tui(*DEMO, size=(120, 35)) as user:
        await user.burst("f", *name)
        assert re.findall(r"libk_\w+", rows_under(user, "Kernels")) == ["libk_cuda", "libk_hip"]
        assert "libk_hip" in rows_under(user, "Exports")


@synchronous
async def test_the_summarys_filter_finds_what_a_finding_holds():
    async with tui(*DEMO) as user:
        await user.burst("slash", *"_ZNK3tcl11Spirv", "enter")
        assert user.shows("countKernels", "1 of 2 changes")
        assert not user.shows("tcl_hash", "Would not load")
        await user.press("enter")
        assert user.shows("Exports  1 of 2")
        await user.press("escape")
        assert user.shows("Summary  filter: _ZNK3tcl11Spirv")


@synchronous
async def test_the_filter_is_kept_between_tabs_until_it_is_cleared():
    async with tui(*DEMO) as user:
        await user.burst("3", "2", "slash", *"tcl_log", "enter", "3")
        assert user.shows("Imports  1 of", "filter: tcl_log")
        await user.press("4")
        assert user.shows('No kernel matches "tcl_log"', "f searches all tabs")
        await user.press("f")
        assert user.shows('results for "tcl_log"')
        await user.press("escape escape 2")
        assert (user.shows("tcl_alloc"), user.shows("filter:")) == (True, False)


@synchronous
async def test_a_match_that_did_not_change_is_not_denied():
    async with tui(*DEMO) as user:
        await user.burst("2", "slash", *"clBuildProgram", "enter")
        assert user.shows('The one export that matches "clBuildProgram" did not change.')


@synchronous
async def test_what_the_wheels_of_a_set_share_is_listed_and_counted_once(write):
    for folder, version, names in (("old", "1.0", ["f", "g"]), ("new", "1.1", ["f"])):
        for python in ("cp311", "cp312", "cp313"):
            name = f"k-{version}-{python}-{python}-win_amd64.whl"
            write(f"{folder}/{name}", zip_of({"k/k.dll": dll(*names)}))
    async with tui("old", "new") as user:
        await user.press("2")
        assert user.shows("Exports (1)", "Exports  1 of 2", "and 2 other packages")
        await user.burst("f", "g", "enter", "end", "enter")
        assert user.shows("Exports  1 · g")


async def click_on(user, title, nth=0):
    line = next(y for y, text in enumerate(user.screen.splitlines()) if title in text and y > 2)
    x = [found.start() for found in re.finditer(title, user.screen.splitlines()[line])][nth]
    await user.pilot.click(offset=(x, line))
    await user.settle()


@synchronous
async def test_a_click_on_a_heading_sorts_and_a_second_turns_the_order(write):
    async with tui(write("a.dll", dll(*(f"f{n:02}" for n in range(12))))) as user:
        await click_on(user, "ordinal ")
        assert ("f11" in user.cursor, user.shows("sorted by ordinal ↓")) == (True, True)
        await click_on(user, "ordinal ")
        assert "f00" in user.cursor
        await click_on(user, "export ")
        await click_on(user, "export ")
        assert ("f11" in user.cursor, user.shows("sorted by name ↓")) == (True, True)


@synchronous
async def test_sizes_sort_by_their_value_and_each_side_by_its_own():
    async with tui(*DEMO, size=(120, 35)) as user:
        await user.press("7")
        for side, order in enumerate((["hip", "cuda", ""], ["hip", "", "cuda"])):
            await click_on(user, "size", nth=side)
            assert re.findall(r"~ libk_?(\w*)\.so", user.screen) == order


@synchronous
async def test_wide_letters_keep_the_columns_in_line_and_the_names_apart(write):
    names = [f"{'関数' * 30}{end}" for end in "甲乙"]
    old, new = (
        write("古い" * 12 + "1.dll", dll("f")),
        write("古い" * 12 + "2.dll", dll("f", *names)),
    )
    async with tui(old, new) as user:
        assert user.shows("1.dll → ", "2.dll", "PASSED")
        await user.press("2")
        rows = [line for line in user.screen.splitlines() if "+ 関" in line]
        assert [("甲" in row, "乙" in row) for row in rows] == [(False, True), (True, False)]
        assert {width_of(row) for row in rows} == {80}


@synchronous
async def test_kernels_show_their_instruction_counts_and_the_change():
    async with tui(*(SAMPLES / "cuda" / name for name in ("base.so", "heavier.so"))) as user:
        await user.press("4 s")
        assert user.shows("sorted by growth")
        old, new = map(int, re.search(r"instructions  (\d+) → (\d+)", user.screen).groups())
        assert re.search(rf"\+{100 * (new - old) / old:.0f}%.* {old}\b.*\b{new} ", user.cursor)
