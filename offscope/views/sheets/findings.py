"""The verdict's reasons, and the way from each to its rows."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.names.paths import short_file
from offscope.views import wording
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, Sheet, SheetRow, Span
from offscope.views.summary import LABEL, summary


class Headline(NamedTuple):
    """A finding with those of its changes that are in scope, or a gap or a note."""

    text: str
    ruling: Ruling | None = None
    hits: tuple[Hit, ...] = ()


class Findings(Sheet[Headline]):
    noun = "finding"
    columns = (Column("", 26, right=True, spare=True),)
    two_sided = False
    sortings = ("order",)
    name_room = 70
    enter = "Rows"

    def __init__(self, report: Report, scope: Scope) -> None:
        self._several = not report.analysis.new.single
        found = [("gap", Headline(wording.gap_text(gap, report))) for gap in report.gaps]
        for ruling in report.rulings:
            hits = tuple(h for h in ruling.hits if scope.files is None or h.file in scope.files)
            text = ruling.heading
            if len(hits) < len(ruling.hits):
                text += f" ({len(hits):,} of {len(ruling.hits):,} changes here)"
            if hits:
                found.append((ruling.level, Headline(text, ruling, hits)))
        found += [("note", Headline(note)) for note in report.notes]
        super().__init__([self._row(level, item) for level, item in found])
        self._hits = {item.ruling: item.hits for _, item in found}
        self._folded = cache(self._fold)
        self._summary = summary(report, 66) if scope.files is None else []
        advice = "← and → show what was compared."
        if not report.analysis.old:
            advice = "`o` opens a second input to compare with."
        limits = " ".join(wording.limits(report))
        self.empty = f"{wording.nothing_found(report).capitalize()}. {advice}\n{limits}"
        for row in self.rows[:50]:
            self.below(row, 100)  # This demangles now, off the event loop.

    @staticmethod
    def _row(level: str, item: Headline) -> SheetRow[Headline]:
        name = f"{item.text} {item.ruling.rule.id}" if item.ruling else item.text
        return SheetRow(level, name, item.text, "", None, item)

    def _fold(self, ruling: Ruling, width: int) -> list[str]:
        return wording.folded(ruling, self._hits[ruling], width, self._several)

    def label(self, item: Headline) -> tuple[str, str]:
        return item.text, item.text

    def cells(self, row: SheetRow[Headline], item: Headline) -> list[Span]:
        return [(item.ruling.rule.id if item.ruling else "", "dim")]

    def banner(self) -> list[Line]:
        return [
            [(label.ljust(LABEL), "bold"), (text.replace(" -> ", " → "), "")]
            for label, text in self._summary
        ]

    def below(self, row: SheetRow[Headline], width: int) -> list[str]:
        if not (ruling := row.item.ruling):
            return []
        return self._folded(ruling, width)[: 4 if ruling.look.line_each else 2]

    def details(self, row: SheetRow[Headline]) -> Iterator[Line]:
        if not (ruling := row.item.ruling):
            yield [(row.text, "")]
            if row.mark == "gap":
                yield [
                    (
                        "What could not be read was not compared, so the verdict is incomplete.",
                        "dim",
                    )
                ]
            return
        if ruling.accepted:
            yield [("Accepted  ", "accepted"), (ruling.accepted, "")]
        else:
            yield [("Remedy  ", "dim"), (ruling.remedy or ruling.rule.remedy, "")]
        yield [(f"{ruling.rule.id}  ", "dim"), (ruling.rule.why, "")]
        yield [(row.text, "bold")]
        yield from ([(line, "")] for line in self._folded(ruling, 160))

    def hits(self, row: SheetRow[Headline]) -> list[tuple[Ruling, Hit]]:
        ruling = row.item.ruling
        return [(ruling, hit) for hit in row.item.hits] if ruling else []

    def jump(self, row: SheetRow[Headline]) -> Jump | None:
        if not (ruling := row.item.ruling):
            return None
        if not ruling.look.table or not all(hit.rows for hit in ruling.hits):
            return Jump("Findings", row.text, ruling=ruling)
        sources = {source for hit in ruling.hits for source in hit.rows}
        return Jump(
            ruling.look.table.value,
            row.text,
            lambda other: not sources.isdisjoint(other.sources),
            ruling,
        )


class Changes(Sheet[Hit]):
    """A finding whose changes are rows of no table."""

    noun = "change"
    two_sided = False
    groupings = ("file",)

    def __init__(self, ruling: Ruling) -> None:
        self._ruling = ruling
        self._several = len({hit.file for hit in ruling.hits}) > 1
        super().__init__([SheetRow(_mark(h), *self.label(h), h.file, None, h) for h in ruling.hits])

    def label(self, item: Hit) -> tuple[str, str]:
        text = self._ruling.line(item, 80)
        if self._several and item.file != item.subject:
            text = f"{short_file(item.file)}: {text}"
        return item.subject, text

    def details(self, row: SheetRow[Hit]) -> Iterator[Line]:
        yield [(self._ruling.line(row.item), "")]
        yield [("in ", "dim"), (row.file, "")]

    def hits(self, row: SheetRow[Hit]) -> list[tuple[Ruling, Hit]]:
        return [(self._ruling, row.item)]


def _mark(hit: Hit) -> str:
    if hit.old is None:
        return "+"
    return "-" if hit.new is None else "~"
