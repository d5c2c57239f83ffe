"""The Types tab, the layouts behind it, and a kernel's interface in its details."""

import re

import pytest

from offscope.views.sheets.declarations import declarations
from tests.support.builders import SAMPLES
from tests.support.tui_driver import synchronous, tui
from tests.support.types import library_with, unpack


@pytest.fixture
def pair(tmp_path):
    def unpacked(name):
        here = unpack("pairs", f"{name}/", tmp_path)
        return here / "old/libcase.so", here / "new/libcase.so"

    return unpacked


def words(app):
    """Each line of the screen, without its frame and spacing."""
    return [" ".join(re.sub("[│▌]", " ", line).split()) for line in app.screen.splitlines()]


@synchronous
async def test_a_finding_leads_to_its_types_and_on_to_a_layout(pair):
    async with tui(*pair("one-macro-moves-three-structs")) as app:
        await app.press("enter")
        assert app.shows("Types  3", "holder")
        await app.press("down enter")
        # struct b { void *dispatch; [void *data;] char c; }
        assert words(app)[6:10] == [
            "dispatch 0 8 void * 0 8 void *",
            "+ data 8 8 void *",
            "~ c 8 1 char 16 1 char",
            "(hole) 9 7 17 7",
        ]
        assert "data" in app.cursor
        await app.press("escape escape")
        assert app.shows("Summary", "type.changed")


@pytest.mark.parametrize(
    ("name", "row"),
    [
        ("bit-field-widened", "~ b 0.3 4 bits unsigned int : 4 0.4 4 bits unsigned int : 4"),
        ("enumerator-inserted", "~ FAST 1 2"),
        ("cxx-virtual-inserted", "~ corners() slot 1 int (void) slot 2 int (void)"),
    ],
)
@synchronous
async def test_a_finding_on_one_type_opens_its_layout(pair, name, row):
    async with tui(*pair(name), size=(160, 48)) as app:
        await app.press("enter")
        assert app.shows("Layout")
        assert row in words(app), app.screen


@synchronous
async def test_an_export_shows_its_prototypes(pair):
    async with tui(*pair("parameter-added")) as app:
        await app.press("2")
        assert "~ less" in app.cursor
        assert {"old int less(int a, int b)", "new int less(int flags, int a, int b)"} <= set(
            words(app)
        )
        await app.press("L")
        assert "~ less" in app.cursor  # It names no struct, so there is nowhere to go.


@synchronous
async def test_one_build_has_its_types_too(pair):
    async with tui(pair("member-inserted")[1]) as app:
        assert app.shows("int get(const struct box *p)", "8 Types")
        await app.press("L enter")
        assert {"a 0 4 int", "extra 4 4 int", "c 12 4 int"} <= set(words(app))


@synchronous
async def test_a_module_stands_beside_its_library(pair):
    _, new = pair("member-inserted")
    async with tui(new, consumers=(str(new.parents[1] / "use"),)) as app:
        await app.press("1")
        await app.choose("built with other types")
        await app.press("enter")
        assert {"module library", "~ b 4 4 int 8 4 int"} <= set(words(app))


@synchronous
async def test_a_kernels_details_have_its_parameters_and_largest_block():
    async with tui(SAMPLES / "launch/limits.cubin", size=(160, 48)) as app:
        await app.choose("many_registers")
        assert app.shows(
            "parameters  (8 bytes)", "largest block  768 threads, for want of registers"
        )
    async with tui(SAMPLES / "cuda/base.so", size=(160, 48)) as app:
        await app.press("4")
        await app.choose("window")
        assert app.shows("sm_", "parameters  (ptr, ptr, i32)")


@synchronous
async def test_the_worst_type_leads_and_its_edits_stand_out_from_what_they_moved(tmp_path):
    old = library_with(tmp_path, "old", "enum a {A}; struct b { int a, b, c, d, e, f; };")
    new = library_with(tmp_path, "new", "enum a {A, B}; struct b { int a, x, b, c, d, y, e, f; };")
    async with tui(old, new, size=(120, 30)) as app:
        await app.press("8")
        assert [line for line in words(app) if line.startswith("~")] == [
            "~ b struct open 24→32 breaking x added after a",
            "~ a enum open 4 info B added",
        ]
        await app.press("enter n")
        assert app.shows("b moved from offset 4 to 8; the next 2 members moved as far")
        assert "~ d 12 4 int 16 4 int" in words(app)
        await app.press("n")
        assert "+ y" in app.cursor
        await app.press("c")
        marked = [line[:3] for line in words(app) if line.startswith(("~", "+"))]
        assert marked == ["+ x", "~ b", "+ y", "~ e"]


@synchronous
async def test_a_hole_in_the_padding_that_a_base_lends(tmp_path):
    header = (
        "enum a {A}; struct base { base(); long l; char c; }; struct b : base { char d; long e; };"
    )
    # A class with a constructor is described only where that is defined.
    library = library_with(tmp_path, "one", header + "base::base() {}", compiler="g++")
    async with tui(library) as app:
        await app.press("8 down enter")
        assert {"d 9 1 char", "(hole) 10 6", "e 16 8 long int"} <= set(words(app))


def test_only_the_words_that_differ_are_marked_in_a_declaration():
    assert list(declarations("int f(int a, char *b)", "int f(long a, char *b, int c)")) == [
        [("old ", "dim"), ("int f(", ""), ("int", "removed"), (" a, char *b", ""), (")", "")],
        [
            *(("new ", "dim"), ("int f(", ""), ("long", "added"), (" a, char *b", "")),
            *((", int c", "added"), (")", "")),
        ],
    ]
