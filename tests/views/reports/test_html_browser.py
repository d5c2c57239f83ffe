"""The HTML page in Chromium: `pytest -m browser`."""

import shutil
from pathlib import Path

import pytest

from tests.support.builders import zip_of
from tests.support.types import library_with
from tests.views.reports.pages import (
    DEMO,
    LONG_RAW,
    LONG_READABLE,
    MARKUP_NAMES,
    type_case,
    without_exports,
)

pytestmark = pytest.mark.browser
api = pytest.importorskip("playwright.sync_api", reason="needs pip install '.[browser]'")
expect = api.expect
SHOWN_ROWS = ".row:visible"


@pytest.fixture(scope="module")
def browser():
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser, run):
    """Opens what a command writes. A page must raise no error, and ask for no other file."""
    troubles, pages = [], []

    def opened(*arguments, command="diff", width=1200, anchor="", **options):
        path = Path(f"page-{len(pages)}.html").resolve()
        run(command, *arguments, "--format", "html", "-o", path)
        page = browser.new_page(viewport={"width": width, "height": 800}, **options)
        pages.append(page)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda what: troubles.append(str(what)))
        page.on("request", lambda it: it.is_navigation_request() or troubles.append(it.url))
        page.goto(path.as_uri() + anchor)
        if command == "diff" and options.get("java_script_enabled", True):
            page.wait_for_selector("#filter")
        return page

    yield opened
    for page in pages:
        page.close()
    assert troubles == []


def open_findings(page):
    return page.eval_on_selector_all(
        ".finding[open]:not([hidden]) > .body", "l => l.map(e => e.id)"
    )


def test_the_worst_remedy_is_open_and_keys_do_the_rest(open_page):
    page = open_page(*DEMO)
    assert open_findings(page) == ["consumer.broken"]
    expect(page.locator(".advice:visible")).to_contain_text("Remedy")
    page.keyboard.type("/tcl_hash")
    expect(page.locator("#matches")).to_have_text("1 row in 1 finding matches “tcl_hash”.")
    expect(page.locator(SHOWN_ROWS)).to_have_count(1)
    # Past the finding, its link and its table, to the row.
    for key in ("Tab", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".facts:visible")).to_contain_text("bin/libtinycl.dll")


@pytest.mark.parametrize(
    ("sought", "found"),
    [
        ("_ZNK3tcl11SpirvReader12countKernelsEPKc", "countKernels"),
        ("SpirvReader::countKernels(char const*)", "countKernels"),
        ("_Z6windowPVKfPf", "window("),
        ("lib/libk_cuda.so", "sm_75"),
        ("BIN\\driver.dll", "tcl_alloc"),
        ("kernel.resources gfx1100", "spills 0 -> 20"),
        ("gfx1100", "spills 0 -> 20"),
    ],
)
def test_the_filter_finds_names_paths_and_targets(open_page, sought, found):
    page = open_page(*DEMO)
    page.fill("#filter", sought)
    expect(page.locator(SHOWN_ROWS).first).to_contain_text(found)


def test_the_filter_reaches_past_the_findings_and_says_when_nothing_matches(open_page):
    page = open_page(*DEMO)
    page.fill("#filter", "bin/client.dll")
    expect(page.locator("section:visible h2")).to_have_text(["Size"])
    page.fill("#filter", "no_such_name")
    expect(page.locator("#matches")).to_contain_text("Nothing matches")


def test_clearing_the_filter_keeps_findings_open_and_back_restores_it(open_page):
    page = open_page(*DEMO)
    page.keyboard.type("/tcl_hash")
    page.keyboard.press("Escape")
    expect(page.locator(".finding:visible")).to_have_count(page.locator(".finding").count())
    assert open_findings(page) == ["consumer.broken", "export.removed-2"]
    page.go_back()
    expect(page.locator("#filter")).to_have_value("tcl_hash")
    expect(page.locator(SHOWN_ROWS)).to_have_count(1)


def test_back_from_another_page_restores_the_filter(open_page):
    page = open_page(*DEMO)
    page.fill("#filter", "tcl_hash")
    page.goto("about:blank")
    page.go_back()
    expect(page.locator("#filter")).to_have_value("tcl_hash")
    expect(page.locator(SHOWN_ROWS)).to_have_count(1)


@pytest.mark.parametrize("has_scripts", [True, False])
def test_a_link_opens_its_finding(open_page, has_scripts):
    page = open_page(*DEMO, anchor="#kernel.code", java_script_enabled=has_scripts)
    finding = page.locator(".finding", has=page.locator('[id="kernel.code"]'))
    expect(finding.locator(".heading")).to_be_in_viewport()
    expect(finding.locator(".row")).to_be_visible()
    page.click('a[href="#target.removed"]')
    expect(page.locator('[id="target.removed"] .row')).to_be_visible()


@pytest.mark.parametrize("has_scripts", [True, False])
def test_a_row_opens_to_its_whole_names(open_page, write, has_scripts):
    page = open_page(*without_exports(write, [LONG_RAW]), java_script_enabled=has_scripts)
    expect(page.locator(".facts")).to_be_hidden()
    page.click(".row summary")
    for field, name in (("raw", LONG_RAW), ("readable", LONG_READABLE)):
        expect(page.locator(f".{field} dd:visible")).to_have_text(name)
    expect(page.locator("#filter")).to_be_visible(visible=has_scripts)


def test_the_script_builds_the_rows_that_the_markup_has(open_page, write, tmp_path):
    for inputs in (
        DEMO,
        without_exports(write, MARKUP_NAMES),
        type_case(tmp_path, "member-inserted"),
    ):
        page = open_page(*inputs)
        tables = "l => l.map(table => table.innerHTML)"
        written = page.eval_on_selector_all(".rows tbody", tables)
        page.fill("#filter", " ")  # This matches every row, and builds each anew.
        built = page.eval_on_selector_all(".rows tbody", tables)
        assert built == written


def test_many_rows_come_a_part_at_a_time(open_page, write):
    page = open_page(*without_exports(write, [f"f{n:05}" for n in range(20_000)]))
    page.click("button")
    expect(page.locator(".row")).to_have_count(115)
    expect(page.locator(".rest")).to_contain_text("the first 115 of 20,000 rows")
    page.fill("#filter", "f19999")
    expect(page.locator(".row")).to_have_text("f19999")
    expect(page.locator(".rest")).to_have_text("The filter hides 19,999 other rows.")


def test_a_print_has_whole_tables_and_leaves_the_page_as_it_was(open_page, write):
    page = open_page(*without_exports(write, [f"f{n:03}" for n in range(450)]))
    page.click(".heading strong")
    page.evaluate(
        """addEventListener("beforeprint", () => {
            window.printed = document.querySelectorAll(".finding[open] .row").length;
        })"""
    )
    page.pdf()
    assert page.evaluate("window.printed") == 450
    assert (open_findings(page), page.locator(".row").count()) == ([], 15)


def test_a_print_has_the_remedies_and_fits_the_sheet_even_without_scripts(open_page):
    page = open_page(*DEMO, width=700, java_script_enabled=False)
    page.emulate_media(media="print")
    for advice in page.locator(".advice").all():
        expect(advice).to_be_visible()
    for table in page.locator("table").all():
        box = table.bounding_box()
        assert box["x"] + box["width"] <= 700.5


def test_at_phone_width_in_both_themes(open_page, write):
    wheels = [
        write(f"k-{n}.whl", zip_of({p.name: p.read_bytes() for p in folder.rglob("*.*")}))
        for n, folder in enumerate(DEMO)
    ]
    history = open_page(*wheels * 4, command="history", width=360, color_scheme="light")
    report = open_page(*wheels, width=360, color_scheme="dark")
    colours = set()
    for page in (history, report):
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
    assert report.locator(".chart rect").first.bounding_box()["width"] > 10
    assert history.eval_on_selector(".history", "it => (it.scrollLeft = 9999, it.scrollLeft)") > 100
    label = history.locator("tbody th").first.bounding_box()
    assert 0 <= label["x"] < label["x"] + label["width"] < 180


def test_a_row_leads_to_its_layout_and_back_to_the_filter(open_page, tmp_path):
    page = open_page(*type_case(tmp_path, "member-inserted"))
    page.fill("#filter", "type.changed")
    expect(page.locator(".layout")).to_be_hidden()
    page.click(".row a")
    expect(page.locator(".layout:visible")).to_contain_text("extra")
    page.go_back()
    expect(page.locator("#filter")).to_have_value("type.changed")


def test_the_members_that_only_moved_are_folded(open_page, tmp_path):
    members = "int " + ", ".join(f"m{number}" for number in range(20))
    old = library_with(tmp_path, "old", f"enum a {{A}}; struct b {{ {members}; }};")
    new = library_with(tmp_path, "new", f"enum a {{A}}; struct b {{ int extra; {members}; }};")
    page = open_page(old, new, anchor="#type-0")
    names = page.locator(".layout tbody th:visible")
    expect(names).to_have_text(["extra", "m0", "m1", "m2", "m18", "m19"])
    page.get_by_text("15 members that only moved").click()
    expect(names).to_have_count(21)


def test_a_link_to_what_the_filter_hides_clears_it_until_back(open_page):
    page = open_page(*DEMO)
    page.fill("#filter", "tcl_hash")
    page.click("nav a:text('GPUs')")
    expect(page.locator("#gpus")).to_be_in_viewport()
    page.go_back()
    expect(page.locator("#filter")).to_have_value("tcl_hash")
    expect(page.locator("#gpus")).to_be_hidden()
