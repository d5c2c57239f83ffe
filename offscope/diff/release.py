"""How each package of a set fared. It counts the findings, so that it cannot contradict them."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

from offscope.diff.result import SEVERITIES, Outcome, Summary
from offscope.diff.rule import Ruling
from offscope.grouping import grouped
from offscope.names.paths import package_root

if TYPE_CHECKING:
    from offscope.diff.report import Report


class PackageOutcome(NamedTuple):
    old: tuple[str, ...]  # the packages that it was compared with, or the one that is gone
    new: str | None
    rulings: tuple[Ruling, ...]  # those with a change in it
    summary: Summary
    outcome: Outcome

    @property
    def has_gaps(self) -> bool:
        return self.outcome == "incomplete"

    @property
    def path(self) -> str:
        return self.new or self.old[0]


def package_outcomes(report: Report) -> list[PackageOutcome]:
    """One for each package of the new release, and one for each that is gone."""
    by_name: dict[str, list[Ruling]] = defaultdict(list)
    for ruling in report.rulings:
        for name in {hit.package for hit in ruling.hits}:
            by_name[name].append(ruling)
    unread = {package_root(gap.file) for gap in report.gaps}
    failing, found = set(report.failing), []
    for path, pairs in grouped(report.packages, lambda pair: pair.new or pair.old or "").items():
        old = tuple(pair.old for pair in pairs if pair.old)
        rulings = tuple(by_name[posixpath.basename(path)])
        counts = Counter(ruling.level for ruling in rulings)
        summary = Summary(*(counts[level] for level in (*SEVERITIES, "accepted")))
        outcome: Outcome = "passed" if failing.isdisjoint(rulings) else "failed"
        if not unread.isdisjoint((path, *old)):
            outcome = "incomplete"
        found.append(PackageOutcome(old, pairs[0].new, rulings, summary, outcome))
    return found
