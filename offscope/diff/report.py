"""The result of a comparison, from which every view and the public `Comparison` are made."""

from collections import Counter
from functools import cached_property
from typing import Any

from msgspec import Struct

from offscope.diff.analysis import Analysis
from offscope.diff.result import SEVERITIES, Comparison, FilePair, Outcome, Summary, Unread
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.row import Row


class Report(Struct, frozen=True, eq=False, dict=True):
    analysis: Analysis
    rulings: tuple[Ruling, ...]  # worst first
    gaps: tuple[Unread, ...]
    notes: tuple[str, ...]

    @property
    def failing(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.fails(self.analysis.policy.fail_on)]

    @property
    def blocks_loading(self) -> bool:
        return any(ruling.look.about_loading for ruling in self.rulings)

    @property
    def outcome(self) -> Outcome:
        if self.gaps:
            return "incomplete"
        return "failed" if self.failing else "passed"

    @property
    def summary(self) -> Summary:
        counts = Counter(ruling.level for ruling in self.rulings)
        return Summary(*(counts[level] for level in (*SEVERITIES, "accepted")))

    def hits_on(self, row: Row[Any]) -> list[tuple[Ruling, Hit]]:
        return self._by_row.get(row, [])

    @cached_property
    def _by_row(self) -> dict[Row[Any], list[tuple[Ruling, Hit]]]:
        found: dict[Row[Any], list[tuple[Ruling, Hit]]] = {}
        for ruling in self.rulings:
            for hit in ruling.hits:
                for row in hit.rows:
                    found.setdefault(row, []).append((ruling, hit))
        return found

    def comparison(self) -> Comparison:
        analysis = self.analysis
        files = (
            FilePair(p.old.path or None, p.new.path or None, p.by.value) for p in analysis.pairs
        )
        return Comparison(
            schema="offscope.diff/1",
            old=analysis.old.path if analysis.old else None,
            new=analysis.new.path,
            outcome=self.outcome,
            fail_on=analysis.policy.fail_on,
            policy=analysis.policy.label,
            summary=self.summary,
            files=tuple(files),
            consumers=tuple(analysis.consumers),
            findings=tuple(ruling.finding() for ruling in self.rulings),
            gaps=self.gaps,
            notes=self.notes,
        )
