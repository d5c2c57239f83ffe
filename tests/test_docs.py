"""The docs' examples run, and what is generated is up to date."""

import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from offscope.cli.arguments import parse
from offscope.views.tui import keys

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A `console` block holds one command that runs in a clone, and what it prints.
CONSOLE = re.compile(r"(```console\n\$ offscope (.*)\n)(?s:.*?)```")
FOLDERS = {"workbench.md": ROOT / "offscope/demo/workbench"}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def _in_a_clone(tmp_path):
    shutil.copytree(ROOT / "offscope/demo", tmp_path / "offscope/demo")


@pytest.mark.usefixtures("_in_a_clone")
def test_readme_commands(run):
    setting, *lines = blocks("README.md", "sh")[2].splitlines()
    names = dict(word.split("=") for word in setting.split())
    commands = [
        shlex.split(re.sub(r"\$(\w+)", lambda found: names[found[1]], line), comments=True)[1:]
        for line in lines
    ]
    failed = [command for command in commands if run(*command).status]
    # Only the two builds' comparison and the check of the new one find a break.
    old, new = names["old"], names["new"]
    assert failed == [[old, new], ["diff", old, new], ["check", new]]
    assert run("diff", "baseline.json", names["old"]).status == 0


@pytest.mark.usefixtures("_in_a_clone")
def test_python_example():
    scope = {}
    exec(blocks("docs/scripting.md", "python")[0], scope)
    assert scope["dropped"] == ["sm_75"]


@pytest.mark.usefixtures("_in_a_clone")
def test_policy_example(diff, write):
    write("offscope.toml", blocks("docs/policy.md", "toml")[0])
    assert diff(*["offscope/demo/tinycl-1.0"] * 2).rules == {"policy.required", "policy.stale"}


def test_generated_files_are_current():
    for path, content in runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]().items():
        assert path.read_text("utf-8") == content, "run scripts/generate.py"


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]
            assert anchor in anchors, target


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text("utf-8").partition("## Docs")[2]
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in table] == []


def test_contributing_lists_every_script_and_names_real_files():
    page = (ROOT / "docs/contributing.md").read_text("utf-8")
    scripts = [path.name for path in (ROOT / "scripts").glob("*.*")]
    assert [name for name in scripts if name not in page] == []
    paths = re.findall(r"`([\w.]+/[\w./]*)`", page)
    homes = (ROOT, ROOT / "offscope")
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []


def test_every_key_is_documented():
    page = (ROOT / "docs/tui.md").read_text("utf-8")
    assert [c.shown for c in keys.ALL if f"`{c.shown[-1]}`" not in page and c.shown != "Esc"] == []


@every_page
def test_the_commands_shown_are_well_formed(page):
    for block in blocks(page, "sh"):
        for line in re.findall(r"^offscope (.*)", block, re.MULTILINE):
            parse(shlex.split(line, comments=True))  # It exits on a wrong call.


@every_page
def test_the_output_shown_is_real(run, monkeypatch, page):
    monkeypatch.chdir(FOLDERS.get(page.name, ROOT))
    text = page.read_text("utf-8")
    real, count = CONSOLE.subn(
        lambda found: f"{found[1]}{run(*shlex.split(found[2])).out}```", text
    )
    assert count == text.count("```console")
    if os.environ.get("OFFSCOPE_UPDATE"):
        page.write_text(real, "utf-8")
    assert page.read_text("utf-8") == real, "OFFSCOPE_UPDATE=1 renews it"


def test_the_demo(run):
    assert "Turing" in run("demo").out
