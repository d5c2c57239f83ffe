"""What the sheets of the comparison's tables share."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row
from offscope.model import Part
from offscope.views.sheets.sheet import Line, Scope, Sheet, SheetRow

T = TypeVar("T")


def pairs_in(report: Report, scope: Scope, consumers: bool = False) -> list[Pair]:
    analysis = report.analysis
    if scope.files is not None:
        return [pair for path, pair in analysis.by_path.items() if path in scope.files]
    return analysis.pairs + analysis.consumer_pairs if consumers else analysis.pairs


class PairSheet(Sheet[T]):
    """The rows of one table, over each pair of files in scope."""

    part: Part = "file"

    def __init__(
        self, report: Report, pairs: list[Pair], table: Callable[[Pair], Iterable[Row[T]]]
    ) -> None:
        self.report, self.pairs = report, pairs
        self.alone = report.analysis.old is None
        super().__init__([self.row(pair.path, row) for pair in pairs for row in table(pair)])
        self.several = len({row.file for row in self.rows}) > 1
        if self.several:
            self.groupings = (*self.groupings, "file")
        gaps = [g for p in pairs for f in (p.old, p.new) for g in f.gaps if not f.whole(self.part)]
        self.doubt = f"Not all could be read: {gaps[0].detail}" if gaps else ""
        self.empty = self.doubt or f"{self.empty} ← and → go to the other tabs."

    def row(self, file: str, row: Row[T]) -> SheetRow[T]:
        raw, text = self.label(row.item if row.old is None else row.old)
        return SheetRow(" " if self.alone else row.mark, raw, text, file, row.old, row.new, (row,))

    def pair(self, row: SheetRow[T]) -> Pair:
        return self.report.analysis.by_path[row.file]

    def banner(self) -> list[Line]:
        return [[(self.doubt, "warning")]] if self.doubt and self.rows else []

    def hits(self, row: SheetRow[T]) -> list[tuple[Ruling, Hit]]:
        return [found for source in row.sources for found in self.report.hits_on(source)]

    def details(self, row: SheetRow[T]) -> Iterator[Line]:
        """The name, the findings on it, what the sheet knows, and last the raw name."""
        labels = list(dict.fromkeys(map(self.label, row.items)))
        for side, (_, text) in zip(("old ", "new "), labels, strict=False):
            yield [(side if len(labels) > 1 else "", "dim"), (text, "bold")]
        for ruling, hit in self.hits(row):
            said = ruling.line(hit)
            if any(hit.name == text for _, text in labels):
                said = said.removeprefix(hit.name).strip()
            yield [(ruling.level, ruling.level), (f" {ruling.rule.id}  ", "dim"), (said, "")]
        yield from self.about(row)
        if self.several:
            yield [("in ", "dim"), ("/".join(row.file.split("/")[-4:]), "")]
        yield from ([("raw ", "dim"), (raw, "")] for raw, text in labels if raw != text)

    def about(self, row: SheetRow[T]) -> Iterator[Line]:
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
