"""The docs' examples run, and what is generated is up to date."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

from offscope.views.tui import keys

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


@pytest.fixture
def _in_a_clone(tmp_path):
    shutil.copytree(ROOT / "offscope/demo", tmp_path / "offscope/demo")


@pytest.mark.usefixtures("_in_a_clone")
def test_readme_commands(run):
    setting, *lines = blocks("README.md", "sh")[1].splitlines()
    names = dict(word.split("=") for word in setting.split())
    commands = [
        shlex.split(re.sub(r"\$(\w+)", lambda found: names[found[1]], line), comments=True)[1:]
        for line in lines
    ]
    # What compares the two builds fails, and so does a check of the new one. The rest ask questions.
    failing = [c[0] in ("diff", "check", names["old"]) or "--gpu" in c for c in commands]
    statuses = [run(*command).status for command in commands]
    assert statuses == list(map(int, failing))
    assert run("diff", "baseline.json", names["old"]).status == 0


@pytest.mark.usefixtures("_in_a_clone")
def test_python_example():
    scope = {}
    exec(blocks("docs/ci.md", "python")[0], scope)
    assert scope["dropped"] == ["sm_75"]


@pytest.mark.usefixtures("_in_a_clone")
def test_policy_example(diff, write):
    write("offscope.toml", blocks("docs/policy.md", "toml")[0])
    assert diff(*["offscope/demo/tinycl-1.0"] * 2).rules == {"policy.required", "policy.stale"}


def test_generated_files_are_current():
    for path, content in runpy.run_path(str(ROOT / "scripts/generate.py"))["generated"]().items():
        assert path.read_text("utf-8") == content, "run scripts/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_every_key_is_documented():
    page = (ROOT / "docs/tui.md").read_text("utf-8")
    assert [c.shown for c in keys.ALL if f"`{c.shown[-1]}`" not in page and c.shown != "Esc"] == []


@pytest.mark.parametrize("page", ["README.md", "docs/code.md"])
def test_the_output_shown_is_real(run, monkeypatch, page):
    monkeypatch.chdir(ROOT)
    [block] = blocks(page, "console")
    command, _, shown = block.partition("\n")
    assert run(*shlex.split(command)[2:]).out == shown


def test_the_demo(run):
    assert "Turing" in run("demo").out
