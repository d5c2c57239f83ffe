"""For tables of (old, new, findings) that go straight to the engine.

Findings are joined by "; ", each as `rule severity subject`, and a gap as `gap side reason`. With
no old side, a row is for `offscope check`. A fourth item may give a `consumer` and a `policy`.
"""

import msgspec
import pytest

from offscope import snapshot
from offscope.diff.engine import analyse
from offscope.diff.policy import Policy
from offscope.model import File, Gap
from tests.support.records import saved


def rows(table):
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


def built(build):
    return snapshot.parse(build.path if isinstance(build, File) else "build", saved(build))


def report(old, new, consumer=None, policy=None):
    consumers = [built(consumer)] if consumer else []
    return analyse(
        old and built(old), built(new), consumers, policy and msgspec.convert(policy, Policy)
    )


def plainly(ruling, hit):
    return f"{ruling.rule.id} {ruling.level} {hit.subject}"


def verify(row, *rules, words=plainly):
    """If the starts of some rules' ids are given, the other rules are left out."""
    old, new, expected, *given = row
    result = report(old, new, **(given[0] if given else {}))
    rulings = (ruling for ruling in result.rulings if ruling.rule.id.startswith(rules or ""))
    found = {words(ruling, hit) for ruling in rulings for hit in ruling.hits}
    found |= {f"gap {gap.side} {gap.reason}" for gap in result.gaps}
    assert found == set(filter(None, expected.split("; "))), "; ".join(sorted(found))
