"""What holds for all the tables of verdicts together."""

import importlib
from pathlib import Path

import pytest
import tomlkit

from offscope.diff.rules import RULES
from tests.support.records import saved
from tests.support.spread import spread
from tests.support.verdicts import TABLES, comparison, level

TESTS = Path(__file__).parents[1]
STATUSES = {"passed": 0, "failed": 1, "incomplete": 2}


def every_row():
    """A table is known once its module has been imported."""
    for folder in ("answers", "diff", "platforms"):
        for path in sorted((TESTS / folder).rglob("test_*.py")):
            importlib.import_module(".".join(path.relative_to(TESTS.parent).with_suffix("").parts))
    named = [item for table in TABLES for item in table.items()]
    return sorted(named, key=lambda item: (item[0], item[1][2]))


ROWS = every_row()


def test_every_rule_has_a_row_for_its_default_severity():
    findings = (finding for _, row in ROWS for finding in row[2].split("; "))
    covered = {" ".join(finding.split()[:2]) for finding in findings}
    assert {f"{rule.id} {rule.severity}" for rule in RULES.values()} - covered == set()


@pytest.mark.parametrize(("name", "row"), spread(ROWS, one_in=16), ids=[name for name, _ in ROWS])
def test_the_command_reports_what_the_engine_finds(run, write, name, row):
    old, new, _, *more = row
    given = dict(*more)
    command = ["check"] if old is None else ["diff", write("old.json", saved(old))]
    command += [write("new.json", saved(new)), "--json"]
    if "consumer" in given:
        command += ["--consumer", write("consumer.json", saved(given["consumer"]))]
    if "policy" in given:
        write("offscope.toml", tomlkit.dumps(given["policy"]))
    result, expected = run(*command), comparison(old, new, **given)
    found = [
        (finding["rule"], "accepted" if "accepted" in finding else finding["severity"])
        for finding in result.findings()
    ]
    assert found == [(finding.rule, level(finding)) for finding in expected.findings]
    assert result.subjects() == sorted(c.subject for f in expected.findings for c in f.changes)
    assert len(result.json["gaps"]) == len(expected.gaps)
    assert result.status == STATUSES[expected.outcome]
