"""The verdict's reasons, and the way from each to its rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.row import TableName
from offscope.names.paths import short_file
from offscope.views import wording
from offscope.views.sheets.gpus import GpuSheet
from offscope.views.sheets.sheet import (
    Column,
    Jump,
    Line,
    Scope,
    Sheet,
    SheetRow,
    SheetType,
    Span,
    Tab,
)
from offscope.views.sheets.size import SizeSheet
from offscope.views.wording.summary import summary

_FEW, _CHANGES = 3, 40  # changes in the details
# For each line of the summary: the sheet that has its rows, and what it answers.
_QUESTIONS: dict[str, tuple[SheetType | TableName, str]] = {
    "GPUs": (GpuSheet, "Which GPUs run it?"),
    "Loading": (TableName.IMPORTS, "Will it load?"),
    "Exports": (TableName.EXPORTS, "What happened to its interface?"),
    "Kernels": (TableName.KERNELS, "What happened to its kernels?"),
    "Logs": (TableName.OPTIONS, "What do the logs hold?"),
    "Size": (SizeSheet, "What is its size spent on?"),
    "Quiet": (TableName.EXPORTS, "What changed that nobody relies on?"),
}


class Headline(NamedTuple):
    """A finding with those of its changes that are in scope, a gap, a note, or a line of the summary."""

    text: str
    ruling: Ruling | None = None
    hits: tuple[Hit, ...] = ()
    question: str = ""  # the label of the summary's lines that it stands for


class Findings(Sheet[Headline]):
    title = "Summary"
    tab = Tab(1, "Summary")
    noun = "finding"
    columns = (Column("", 22, right=True, spare=True),)
    two_sided = False
    sortings = ("order",)
    name_room = 70
    wraps = True
    opens_on_changes = False
    enter = "Rows"
    lists_findings = True

    def __init__(self, report: Report, scope: Scope) -> None:
        self._several = not report.analysis.new.single
        self._report = report
        self._summary = cache(lambda width: summary(report, width))
        lines = self._summary(90) if scope.files is None else []
        found = [("", Headline(text, question=label)) for label, text in lines if label]
        self.first_row = len(found) if report.rulings or report.gaps else 0
        found += [("gap", Headline(wording.gap_text(gap, report))) for gap in report.gaps]
        for ruling in report.rulings:
            hits = tuple(h for h in ruling.hits if scope.files is None or h.file in scope.files)
            text = ruling.heading
            if len(hits) < len(ruling.hits):
                text += f" ({len(hits):,} of {len(ruling.hits):,} changes here)"
            if hits:
                found.append((ruling.level, Headline(text, ruling, hits)))
        found += [("note", Headline(note)) for note in report.notes]
        if not (report.rulings or report.gaps):
            limits = " ".join(wording.limits(report))
            text = f"{wording.nothing_found(report).capitalize()}. {limits}"
            found.append(("note", Headline(text)))
        super().__init__([self._row(level, item) for level, item in found])
        self._hits = {item.ruling: item.hits for _, item in found}
        self._folded = cache(self._fold)
        for row in self.rows[:50]:
            self.below(row, 100)  # This demangles now, off the event loop.

    @staticmethod
    def _row(level: str, item: Headline) -> SheetRow[Headline]:
        name = f"{item.text} {item.ruling.rule.id}" if item.ruling else item.text
        return SheetRow(" ", name, item.text, file="", new=item, level=level, topic=item.question)

    @property
    def count(self) -> int:
        """The lines of the summary and the notes do not count."""
        return len(self._report.rulings) + len(self._report.gaps)

    def _fold(self, ruling: Ruling, width: int) -> list[str]:
        return wording.folded(ruling, self._hits[ruling], width, self._several)

    def label(self, item: Headline) -> tuple[str, str]:
        return item.text, item.text

    def cells(self, row: SheetRow[Headline], item: Headline) -> list[Span]:
        return [(item.ruling.rule.id if item.ruling else "", "dim")]

    def _answer(self, question: str, width: int) -> list[str]:
        label, lines = "", []
        for line in self._summary(width):
            label = line.label or label
            if label == question:
                lines.append(line.text.replace(" -> ", " → ").replace("(--all ", "(Enter "))
        return lines

    def for_width(self, row: SheetRow[Headline], width: int) -> list[SheetRow[Headline]]:
        if not row.item.question:
            return [row]
        first, *rest = self._answer(row.item.question, width)
        return [row._replace(text=first), *(row._replace(topic="", text=text) for text in rest)]

    def below(self, row: SheetRow[Headline], width: int) -> list[str]:
        if not (ruling := row.item.ruling):
            # An empty line sets the summary off from the findings.
            return [""] if self.first_row and row is self.rows[self.first_row - 1] else []
        return self._folded(ruling, width)[: 4 if ruling.look.line_each else 2]

    def details(self, row: SheetRow[Headline]) -> Iterator[Line]:
        item, ruling = row.item, row.item.ruling
        if item.question:
            yield [(_QUESTIONS[item.question][1], "bold")]
            yield from ([(text, "")] for text in self._answer(item.question, 400))
            return
        yield [(row.text, "bold")]
        if row.level == "gap":
            yield [
                ("What could not be read was not compared, so the verdict is incomplete.", "dim")
            ]
        if not ruling:
            return
        if ruling.accepted:
            yield [("Accepted  ", "accepted"), (ruling.accepted, "")]
        changes = [self._change(ruling, hit) for hit in item.hits[:_CHANGES]]
        # A few changes say more than the advice does. Many would push it out of sight.
        if len(item.hits) <= _FEW:
            yield from changes
        if not ruling.accepted and ruling.level != "info":
            yield [("Remedy  ", "info"), (ruling.remedy or ruling.rule.remedy, "")]
        yield [(f"{ruling.rule.id}  ", "info"), (ruling.rule.why, "dim")]
        if len(item.hits) > _FEW:
            yield from changes
        if len(item.hits) > _CHANGES:
            yield [(f"  and {len(item.hits) - _CHANGES:,} more; Enter lists them", "dim")]

    def _change(self, ruling: Ruling, hit: Hit) -> Line:
        named = wording.needs_file_name(ruling, hit, self._report)
        lead = f"  {short_file(hit.file)}: " if named else "  "
        return [(lead, "dim"), (ruling.line(hit, 100), "")]

    def hits(self, row: SheetRow[Headline]) -> list[tuple[Ruling, Hit]]:
        ruling = row.item.ruling
        return [(ruling, hit) for hit in row.item.hits] if ruling else []

    def jump(self, row: SheetRow[Headline]) -> Jump | None:
        if row.item.question == "Quiet":
            quiet = [h for ruling in self._report.rulings if ruling.is_quiet for h in ruling.hits]
            return Jump(TableName.EXPORTS, "names that nobody relies on", _holding(quiet))
        if row.item.question:
            return Jump(_QUESTIONS[row.item.question][0], "")
        return jump_to(row.item.ruling) if row.item.ruling else None


def _holding(hits: Sequence[Hit]) -> Callable[[SheetRow[Any]], bool]:
    sources = {source for hit in hits for source in hit.rows}
    return lambda row: not sources.isdisjoint(row.sources)


def jump_to(ruling: Ruling) -> Jump:
    if not ruling.look.table or not all(hit.rows for hit in ruling.hits):
        return Jump(Findings, ruling.heading, ruling=ruling)
    return Jump(ruling.look.table, ruling.heading, keep=_holding(ruling.hits), ruling=ruling)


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
