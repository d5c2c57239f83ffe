"""The HTML report. `pytest -m browser` opens it in Chromium."""

import json
import re
import shutil
from pathlib import Path

import pytest

import offscope
from tests.support.builders import dll, zip_of
from tests.support.types import unpack

DEMO = [Path(offscope.__file__).parent / "demo" / name for name in ("tinycl-1.0", "tinycl-2.0")]
HOSTILE = [
    "</script><script>alert(1)</script>",
    '<img src=x onerror="alert(1)">',
    "<!--",
    "\u202egnp",
]


@pytest.fixture
def hostile(run, write):
    old = write("<b>old.dll" if Path("/").anchor == "/" else "old.dll", dll("f", *HOSTILE))
    run("diff", old, write("new.dll", dll("f")), "--report", "html=report.html")
    return Path("report.html").resolve()


def test_text_from_a_file_stays_text(hostile):
    page = hostile.read_text("utf-8")
    assert (page.count("<script"), "<img" in page, "<!--" in page, "<b>" in page) == (
        2,
        False,
        False,
        False,
    )
    assert "\u202e" not in page


def test_it_has_every_findings_rows_and_asks_for_nothing(run, diff):
    page = run("diff", *DEMO, "--format", "html").out
    data = json.loads(re.search(r'id="rows">(.*?)</script>', page)[1])
    assert len(data) == len(diff(*DEMO).findings())
    assert all(finding["rows"] for finding in data)
    assert not re.search(r"https?:|\b(src|href)=|url\(|@import", page)


def report_on_types(run, folder, name):
    here = unpack("pairs", f"{name}/", folder)
    return run("diff", here / "old/libcase.so", here / "new/libcase.so", "--format", "html").out


def test_a_layout_has_both_sides_and_its_holes(run, tmp_path):
    page = report_on_types(run, tmp_path, "one-macro-moves-three-structs")
    table = re.search(r'aria-label="struct b">.*?<tbody>(.*?)</tbody>', page)[1]
    rows = [re.findall(r"<t[dh][^>]*>([^<]*)", row) for row in table.split("</tr>")[:-1]]
    assert rows == [
        [" ", "dispatch", "0", "8", "void *", "0", "8", "void *"],
        ["+", "data", "", "", "", "8", "8", "void *"],
        ["~", "c", "8", "1", "char", "16", "1", "char"],
        [" ", "(hole)", "9", "7", "", "17", "7", ""],
    ]


@pytest.fixture
def open_page():
    api = pytest.importorskip("playwright.sync_api", reason="needs pip install '.[browser]'")
    troubles = []
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def opened(path, width=1200, scheme="light"):
            page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
            for event in ("pageerror", "console", "dialog"):
                page.on(event, lambda what: troubles.append(str(what)))
            page.on(
                "request", lambda asked: asked.is_navigation_request() or troubles.append(asked.url)
            )
            page.goto(Path(path).resolve().as_uri())
            return page

        yield opened
    assert troubles == []


@pytest.mark.browser
def test_by_keyboard_alone(run, open_page):
    run("diff", *DEMO, "--format", "html", "-o", "report.html")
    page = open_page("report.html")
    assert "Turing (T4, RTX 20)" in page.inner_text("dl")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.wait_for_selector("details[open] .rows tbody tr")
    assert page.locator("details[open] .rows tbody tr").count() == 4
    page.keyboard.type("/tcl_hash")
    assert page.inner_text("#matches") == "1 row matches"
    assert page.locator("details:not(.library):visible").count() == 1
    assert "native → no" in page.locator("details.library", has_text="libk_cuda.so").inner_text()


@pytest.mark.browser
def test_names_are_not_run(hostile, open_page):
    page = open_page(hostile)
    page.click("summary")
    page.wait_for_selector(".rows tbody tr")
    assert all(name in page.inner_text(".rows") for name in HOSTILE[:3])


@pytest.mark.browser
def test_at_phone_width_in_both_themes(run, write, open_page):
    wheels = [
        write(f"k-{n}.whl", zip_of({p.name: p.read_bytes() for p in folder.rglob("*.*")}))
        for n, folder in enumerate(DEMO)
    ]
    run("diff", *wheels, "--format", "html", "-o", "report.html")
    run("history", *wheels, "--format", "html", "-o", "history.html")
    colours = set()
    for name, scheme in (("history.html", "light"), ("report.html", "dark")):
        page = open_page(name, 360, scheme)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        page.wait_for_selector("tbody tr")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        colours.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2
    assert page.locator(".chart rect").first.bounding_box()["width"] > 10


@pytest.mark.browser
def test_many_rows_come_a_page_at_a_time(run, write, open_page):
    old = write("a.dll", dll(*(f"f{n:05}" for n in range(20_000))))
    run("diff", old, write("b.dll", dll("f00000")), "--format", "html", "-o", "report.html")
    page = open_page("report.html")
    page.click("summary")
    page.click("button")
    assert page.locator(".rows tbody tr").count() == 400
    page.fill("#filter", "f19999")
    assert page.inner_text("#matches") == "1 row matches"


@pytest.mark.browser
def test_a_findings_row_opens_its_layout(run, write, tmp_path, open_page):
    page = open_page(write("report.html", report_on_types(run, tmp_path, "member-inserted")))
    page.click("summary")
    assert not page.is_visible(".layout")
    page.click(".rows a")
    assert "extra" in page.inner_text(".layout")
