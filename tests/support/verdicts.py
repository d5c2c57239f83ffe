"""The one harness for tables of verdicts, whose rows are (old, new, findings).

A side is a file, a list of files for a folder, or a package. With no old side, a row is for
`offscope check`. Findings are joined by "; ", each in the words that the table's test chooses. A
fourth item may give a `consumer`, a `policy` and `link_inputs`.

Only `comparison` calls the engine, and it returns the public form. So a change to the engine's own
records changes no table.
"""

import msgspec
import pytest

from offscope import snapshot
from offscope.diff.engine import analyse
from offscope.diff.policy import Policy
from offscope.model import File, Gap
from offscope.views.comparison import comparison as public_form
from tests.support.records import saved

TABLES = []  # All that were given to `rows`, for the tests that go over every row.


def rows(table):
    TABLES.append(table)
    return pytest.mark.parametrize("row", table.values(), ids=table)


def cut(part):
    return (Gap(part, "truncated", "it is cut short"),)


def unreadable(path):
    return File(path=path, format="unknown", gaps=cut("file"))


CUT_LISTING = File(path=".", format="directory", gaps=cut("members"))


def having(build, **fields):
    """A file, folder or package, with more of what a snapshot says of it."""
    if isinstance(build, File):
        build = {"single": True, "files": [build]}
    return ({"files": build} if isinstance(build, list) else build) | fields


def older(build):
    """As the first release saved it, without the facts that were added later."""
    return having(build, records=[])


def accept(rule, **keys):
    return {"policy": {"accept": [{"rule": rule, "reason": "Fine."} | keys]}}


def require(**keys):
    return {"policy": {"require": [{key.replace("_", "-"): value for key, value in keys.items()}]}}


def built(build):
    return snapshot.parse(build.path if isinstance(build, File) else "build", saved(build))


def comparison(old, new, consumer=None, policy=None, link_inputs=()):
    report = analyse(
        old and built(old),
        built(new),
        consumers=[built(consumer)] if consumer else [],
        policy=policy and msgspec.convert(policy, Policy),
        link_inputs=[built(file) for file in link_inputs],
    )
    return public_form(report)


def level(finding):
    return "accepted" if finding.accepted else finding.severity


def plainly(finding, change):
    """Such as `export.removed breaking f`."""
    return f"{finding.rule} {level(finding)} {change.subject}"


def briefly(finding, change):
    """Such as `export.removed breaking`."""
    return f"{finding.rule} {level(finding)}"


def by_module(finding, change):
    """Such as `breaking app libk.so`: which module would not load, for want of what."""
    weight = "condition" if finding.rule == "load.condition" else level(finding)
    return f"{weight} {change.file.rpartition('/')[2]} {change.subject}"


def verify(row, *rules, words=plainly):
    """If the starts of some rules' ids are given, the other rules are left out.

    A gap is `gap side reason`, or only `gap` where findings are told `briefly`.
    """
    old, new, expected, *given = row
    result = comparison(old, new, **dict(*given))
    findings = [finding for finding in result.findings if finding.rule.startswith(rules or "")]
    found = {words(finding, change) for finding in findings for change in finding.changes}
    for gap in result.gaps:
        found.add("gap" if words is briefly else f"gap {gap.side} {gap.reason}")
    assert found == set(filter(None, expected.split("; "))), "; ".join(sorted(found))
    if result.gaps:
        assert result.outcome == "incomplete"
    elif any(level(finding) == "breaking" for finding in result.findings):
        assert result.outcome == "failed"
    else:
        assert result.outcome == "passed"
