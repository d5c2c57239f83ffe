"""Each pair of tests/samples/types/pairs.toml, whose program was run on the new library."""

import pytest

from offscope import pipeline
from offscope.request import Options, Request, Source
from tests.support.types import PAIRS, unpack

RULES = ("export.signature", "type.changed", "consumer.mismatch")
every_pair = pytest.mark.parametrize("name", PAIRS)


def worst(result):
    said = {f["severity"] for f in result.json["findings"] if f["rule"] in RULES}
    return next((s for s in ("breaking", "warning", "info") if s in said), None)


@every_pair
def test_the_severity_without_and_with_the_program(diff, tmp_path, name):
    here = unpack("pairs", f"{name}/", tmp_path)
    sides = here / "old/libcase.so", here / "new/libcase.so"
    assert worst(diff(*sides)) == PAIRS[name].get("alone")
    assert worst(diff(*sides, "--consumer", here / "use")) == PAIRS[name].get("with_program")
    assert worst(diff(sides[0], sides[0], "--consumer", here / "use")) is None


@every_pair
def test_what_differs(tmp_path, name):
    here = unpack("pairs", f"{name}/", tmp_path)
    old, new = (Source(str(here / side / "libcase.so")) for side in ("old", "new"))
    report = pipeline.run(Request(old, new, Options(find_policy=False)))
    [library] = report.installations[0].types.libraries.values()
    kinds = {found.kind for change in library.changes.all for found in change.differences}
    assert kinds == set(PAIRS[name]["kinds"])


@every_pair
def test_a_snapshot_says_what_its_build_says(run, diff, tmp_path, name):
    here = unpack("pairs", f"{name}/", tmp_path)
    run("snapshot", here / "old/libcase.so", "-o", "old.json")
    live, stored = (
        diff(old, here / "new/libcase.so").json for old in (here / "old/libcase.so", "old.json")
    )
    assert stored["findings"] == live["findings"]
    assert stored["not_checked"] == live["not_checked"]


def test_no_program_that_fails_goes_unmentioned():
    failing = [pair for pair in PAIRS.values() if not pair["runs"]]
    assert {pair["with_program"] for pair in failing} == {"breaking", "warning"}
    assert "breaking" not in {pair.get("with_program") for pair in PAIRS.values() if pair["runs"]}
