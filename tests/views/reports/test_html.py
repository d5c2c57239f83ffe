"""What the HTML page holds. test_html_browser.py has what it does in a browser."""

import re
from pathlib import Path

import pytest

from tests.support.builders import SAMPLES, dll, zip_of
from tests.views.reports.pages import (
    DEMO,
    LONG_RAW,
    LONG_READABLE,
    MARKUP_NAMES,
    rows_of,
    type_case,
    without_exports,
    words_of,
)


@pytest.fixture
def page_of(run):
    return lambda *inputs: run("diff", *inputs, "--format", "html").out


def test_text_from_a_file_stays_text(page_of, write):
    name = "<b>old.dll" if Path("/").anchor == "/" else "old.dll"
    page = page_of(write(name, dll("f", *MARKUP_NAMES)), write("new.dll", dll("f")))
    assert page.count("<script") == 2
    assert not [markup for markup in ("<img", "<!--", "<b>old", "\u202e") if markup in page]
    assert r"\u202egnp" in [row["name"] for row in rows_of(page)["export.removed"]]


def test_it_has_every_change_and_asks_for_nothing(page_of, diff):
    page = page_of(*DEMO)
    tables = rows_of(page)
    assert len(tables) == len(diff(*DEMO).findings())
    assert all(tables.values())
    assert not re.search(r'https?:|\bsrc=|href="[^#]|url\(|@import', page)
    anchors = re.findall(r' id="([^"]*)"', page)
    assert len(anchors) == len(set(anchors))
    assert set(tables) <= set(re.findall(r'href="#([^"]*)"', page)) <= set(anchors)


def test_each_target_keeps_its_own_figures(page_of):
    """The figures are those of the code objects' metadata, as llvm-readelf --notes shows it."""
    rows = {row["targets"]: row for row in rows_of(page_of(*DEMO))["kernel.resources"]}
    assert set(rows) == {"gfx1100", "gfx90a:xnack+"}
    for target, own, other in (("gfx1100", "192", "128"), ("gfx90a:xnack+", "128", "192")):
        for text in (rows[target]["change"], rows[target]["details"]):
            assert (own in text, other in text) == (True, False)


def test_a_row_has_its_whole_names(page_of, write):
    [row] = rows_of(page_of(*without_exports(write, [LONG_RAW])))["export.removed"]
    assert (row["raw"], row["readable"]) == (LONG_RAW, LONG_READABLE)
    assert len(row["name"]) <= 100


def test_the_markup_says_how_many_rows_only_the_script_has(page_of, write):
    page = page_of(*without_exports(write, [f"f{n:04}" for n in range(1500)]))
    assert len(rows_of(page)["export.removed"]) == 1500
    assert page.count('<tr class="row">') == 100
    assert "the first 100 of 1,500 rows. To see the other 1,400" in words_of(page)


def test_a_folded_list_counts_what_it_leaves_out(page_of, write):
    for side, names in (("old", ["kept", "gone"]), ("new", ["kept"])):
        write(f"{side}/k.dll", dll(*names))
        for number in range(9):
            write(f"{side}/user{number}.dll", dll(f"own{number}", imports={"k.dll": ["gone"]}))
    folded = re.search(r'class="folded">(.*?)</span>', page_of("old", "new"))[1]
    assert folded.count(".dll") == 4
    assert "and 5 more" in folded


def test_a_change_that_several_wheels_have_is_one_row(page_of, write):
    for side, version, names in (("old", "1.0", ["kept", "gone"]), ("new", "1.1", ["kept"])):
        for python in ("cp311", "cp312"):
            wheel = zip_of({"k/k.dll": dll(*names)})
            write(f"{side}/k-{version}-{python}-{python}-win_amd64.whl", wheel)
    [row] = rows_of(page_of("old", "new"))["export.removed"]
    assert row["name"] == "gone"
    assert row["paths"].split() == [
        f"k-1.1-{python}-{python}-win_amd64.whl/k/k.dll" for python in ("cp311", "cp312")
    ]


def test_the_gpus_have_a_legend_and_equal_libraries_share_a_table(page_of, write):
    """`arch-dropped.so` is `base.so` without sm_75."""
    for side, sample in (("old", "base.so"), ("new", "arch-dropped.so")):
        for name in ("liba.so", "libb.so"):
            write(f"{side}/{name}", SAMPLES / "cuda" / sample)
    words = words_of(page_of("old", "new"))
    assert words.count("Turing (T4, RTX 20) native no lost") == 1
    assert "JIT = the driver compiles the code at first use" in words


def test_code_for_another_setting_is_not_called_no_code(page_of):
    """The demo's HIP library is built for gfx90a:xnack+, and xnack is off by default."""
    words = words_of(page_of(*DEMO))
    left_out = re.findall(r"Neither build has code for [^:]*: ([^.]*)", words)
    assert "gfx942" in " ".join(left_out)
    assert "gfx90a" not in " ".join(left_out)


def test_it_names_no_flag_in_place_of_a_section(page_of, write):
    inline = "_ZNSt6vectorIiSaIiEE9push_backERKi"
    words = words_of(page_of(write("old.dll", dll("f")), write("new.dll", dll("f", inline))))
    assert "the section “Hidden” below lists them" in words
    assert "--all" not in words


def test_a_layout_has_both_sides_and_its_holes(page_of, tmp_path):
    page = page_of(*type_case(tmp_path, "one-macro-moves-three-structs"))
    table = re.search(r'aria-label="struct b">.*?<tbody>(.*?)</tbody>', page)[1]
    rows = [re.findall(r"<t[dh][^>]*>([^<]*)", row) for row in table.split("</tr>")[:-1]]
    assert rows == [
        [" ", "dispatch", "0", "8", "void *", "0", "8", "void *"],
        ["+", "data", "", "", "", "8", "8", "void *"],
        ["~", "c", "8", "1", "char", "16", "1", "char"],
        [" ", "(hole)", "9", "7", "", "17", "7", ""],
    ]


def test_many_long_names_make_a_small_page(page_of, write):
    names = [LONG_RAW.replace("5outer", f"5n{number:04}") for number in range(3000)]
    page = page_of(*without_exports(write, names))
    assert {row["raw"] for row in rows_of(page)["export.removed"]} == set(names)
    assert len(page) < sum(map(len, names)) / 2
