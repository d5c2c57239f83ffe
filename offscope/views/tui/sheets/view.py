"""One comparison, with the look-ups that the sheets share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

from offscope.diff.alignment import Aligned
from offscope.diff.analysis import Analysis, Pair
from offscope.diff.engine import Comparison
from offscope.diff.linkage import is_module
from offscope.diff.result import Change, Finding
from offscope.model import Part
from offscope.views import folding, wording
from offscope.views.tui.sheets.sheet import Line, Row, Scope, Sheet


class View:
    def __init__(self, comparison: Comparison, analysis: Analysis) -> None:
        self.comparison, self.analysis = comparison, analysis
        self.alone = analysis.old is None
        self.title, self.verdict = wording.title(analysis), wording.verdict(comparison)
        given = [file for file in analysis.given_consumers if is_module(file)]
        self.consumers = [Pair(None if self.alone else file, file) for file in given]
        self.by_path = {pair.path: pair for pair in (*analysis.pairs, *self.consumers)}

    def pairs(self, scope: Scope, consumers: bool = False) -> list[Pair]:
        if scope.files is None:
            return [*self.analysis.pairs, *(self.consumers if consumers else ())]
        return [pair for path, pair in self.by_path.items() if path in scope.files]

    @cached_property
    def changes(self) -> dict[tuple[str, str], list[tuple[Finding, Change]]]:
        """By file and subject."""
        found = defaultdict(list)
        for finding in self.comparison.findings:
            for change in finding.changes:
                found[change.file, change.subject].append((finding, change))
        return dict(found)

    @property
    def unreadable(self) -> list[str]:
        """Why there is nothing to show, if there is nothing."""
        builds = filter(None, (self.analysis.old, self.analysis.new))
        if all(
            any(f.whole("file") and f.format not in ("package", "directory") for f in b.files)
            for b in builds
        ):
            return []
        return list(
            dict.fromkeys(wording.gap_text(gap, self.analysis) for gap in self.comparison.gaps)
        )

    @property
    def first_tab(self) -> str:
        if not self.alone or self.comparison.gaps:
            return "Findings"
        for tab, field in (
            ("Exports", "exports"),
            ("Kernels", "images"),
            ("Options", "option_sets"),
        ):
            if any(getattr(file, field) for file in self.analysis.new.files):
                return tab
        return "Facts"


class PairSheet(Sheet):
    """Rows from an alignment of each pair of files in scope."""

    part: Part = "file"

    def __init__(
        self, view: View, pairs: list[Pair], align: Callable[[Pair], Iterable[Aligned[Any]]]
    ) -> None:
        self.view, self.pairs = view, pairs
        super().__init__([self.row(pair.path, found) for pair in pairs for found in align(pair)])
        self.several = len({row.file for row in self.rows}) > 1
        if self.several:
            self.groupings = (*self.groupings, "file")
        gaps = [g for p in pairs for f in (p.old, p.new) for g in f.gaps if not f.whole(self.part)]
        self.doubt = f"Not all could be read: {gaps[0].detail}" if gaps else ""
        self.empty = self.doubt or f"{self.empty} ← and → go to the other tabs."

    def row(self, file: str, found: Aligned[Any]) -> Row:
        mark, old, new = found
        raw, text = self.label(new if old is None else old)
        return Row(" " if self.view.alone else mark, raw, text, file, old, new)

    def banner(self) -> list[Line]:
        return [[(self.doubt, "warning")]] if self.doubt and self.rows else []

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        names = dict.fromkeys(
            self.label(item)[0] for item in (row.old, row.new) if item is not None
        )
        return [pair for name in names for pair in self.view.changes.get((row.file, name), ())]

    def details(self, row: Row) -> Iterator[Line]:
        """The name, the findings on it, what the sheet knows, and last the raw name."""
        labels = list(
            dict.fromkeys(self.label(item) for item in (row.old, row.new) if item is not None)
        )
        for side, (_, text) in zip(("old ", "new "), labels, strict=False):
            yield [(side * (len(labels) > 1), "dim"), (text, "bold")]
        for finding, change in self.changes(row):
            level = folding.level_of(finding)
            said = (
                folding.change_text(finding.rule, change)
                .removeprefix(folding.name_of(change))
                .strip()
            )
            yield [(level, level), (f" {finding.rule}  ", "dim"), (said, "")]
        yield from self.about(row)
        if self.several:
            yield [("in ", "dim"), ("/".join(row.file.split("/")[-4:]), "")]
        yield from ([("raw ", "dim"), (raw, "")] for raw, text in labels if raw != text)

    def about(self, row: Row) -> Iterator[Line]:
        return iter(())


def compared(label: str, old: str | None, new: str | None) -> Line:
    """`label  value`, or `label  old → new`. None is for a side that does not exist."""
    if old is None or new is None or old == new:
        return [(f"{label}  ", "dim"), (new or old or "", "")]
    return [
        (f"{label}  ", "dim"),
        (old or "none", "removed"),
        (" → ", "dim"),
        (new or "none", "added"),
    ]
