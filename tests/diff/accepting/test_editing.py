"""`accept --prune` removes stale entries, and nothing else of the file."""

import pytest

from tests.support.records import saved, so
from tests.support.verdicts import cut

USED = '[[accept]]  # why\nrule = "export.removed"\nsubject  =  "f"\nreason = "Meant."\n'
STALE = '[[accept]]\nrule = "export.removed"\nsubject = [\n"g",\n]\nreason = """\n[[accept]]\n"""\n'
REQUIRE = '[[require]]\nexports = ["h"]\n'
INLINE = '  {{ rule = "export.removed", subject = "{}", reason = "r" }},'
FILES = {
    "the first": (f"# Top\n\n{STALE}\n# Of f\n{USED}", f"# Top\n\n# Of f\n{USED}"),
    "the last": (f"{USED}\n{STALE}", USED),
    "tables that lie apart": (f"{USED}\n{REQUIRE}\n{STALE}\n{USED}", f"{USED}\n{REQUIRE}\n{USED}"),
    "in a list": (
        f"accept = [\n  # Top\n{INLINE.format('g')}\n  # Of f\n{INLINE.format('f')}  # why\n]\n",
        f"accept = [\n  # Top\n  # Of f\n{INLINE.format('f')}  # why\n]\n",
    ),
    "none": (USED, USED),
}


@pytest.fixture
def builds(write):
    return write("old.json", saved(so("f", "h"))), write("new.json", saved(so("h")))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("before", "after"), FILES.values(), ids=FILES)
def test_pruning(run, builds, tmp_path, before, after, line_end):
    policy = tmp_path / "offscope.toml"
    policy.write_bytes(before.replace("\n", line_end).encode())
    assert run("accept", *builds, "--prune").status == 0
    assert policy.read_bytes().decode() == after.replace("\n", line_end)


def test_pruning_and_adding_in_a_project(run, builds, tmp_path):
    project, others = tmp_path / "pyproject.toml", '[tool.other]\naccept = "x"  # stays\n'
    project.write_text(STALE.replace("[[", "[[tool.offscope.", 1) + f"\n{others}")
    said = run("accept", *builds, "--prune", "--reason", "Meant.").out
    assert said == "Removed 1 stale entry from pyproject.toml.\nAdded 1 entry to pyproject.toml.\n"
    assert project.read_text().startswith(f"{others}\n[[tool.offscope.accept]]\n")
    assert run("diff", *builds, "--fail-on", "warning").status == 0


def test_nothing_is_pruned_on_an_incomplete_comparison(run, builds, write, tmp_path):
    write("offscope.toml", STALE.encode())
    damaged = write("cut.json", saved(so(gaps=cut("exports"))))
    assert run("accept", builds[0], damaged, "--prune").status == 2
    assert (tmp_path / "offscope.toml").read_text() == STALE


def test_it_needs_a_reason_or_prune(run, builds):
    result = run("accept", *builds)
    assert (result.status, "--reason" in result.err) == (2, True)
