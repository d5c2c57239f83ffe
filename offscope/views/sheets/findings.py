"""The verdict's reasons, and the way from each to its rows."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import TableName
from offscope.model import Export, Import
from offscope.names.demangle import readable, readable_kernel
from offscope.names.paths import short_file
from offscope.views.sheets.files import Sections
from offscope.views.sheets.gpu_overview import GpuOverview
from offscope.views.sheets.layout import jump_to_mismatch
from offscope.views.sheets.packages import PackageSheet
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
from offscope.views.sheets.types import jump_to_only_layout
from offscope.views.wording import findings, verdict
from offscope.views.wording.files import short_names
from offscope.views.wording.notes import notes
from offscope.views.wording.summary import Question, Room, summary

_FEW, _CHANGES = 3, 40  # changes in the details
# For each line of the summary: the sheet that has its rows, and what it answers.
_QUESTIONS: dict[Question, tuple[SheetType | TableName | None, str]] = {
    Question.MACHINE: (GpuOverview, "Which machine was it checked against?"),
    Question.WHEELS: (PackageSheet, "What happened to each wheel?"),
    Question.PACKAGES: (PackageSheet, "What happened to each package?"),
    Question.GPUS: (GpuOverview, "Which GPUs run it?"),
    Question.LOADING: (TableName.IMPORTS, "Will it load?"),
    Question.EXPORTS: (TableName.EXPORTS, "What happened to its interface?"),
    Question.KERNELS: (TableName.KERNELS, "What happened to its kernels?"),
    Question.LOGS: (TableName.OPTIONS, "What do the build logs say?"),
    Question.SIZE: (SizeSheet, "What is its size spent on?"),
    Question.VERSION: (None, "Do these changes need more than a patch release?"),
    Question.HIDDEN: (TableName.EXPORTS, "Which harmless changes were left out?"),
}


class Headline(NamedTuple):
    """A finding with those of its changes that are in scope, a gap, a note, or a line of the summary."""

    text: str
    ruling: Ruling | None = None
    hits: tuple[Hit, ...] = ()
    question: Question | None = None  # of the summary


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
        self._report = report
        self._summary = cache(self._summary_for)
        answers = self._summary(90) if scope.files is None else {}
        found = [("", Headline(lines[0], question=asked)) for asked, lines in answers.items()]
        self.first_row = len(found) if report.rulings or report.gaps else 0
        found += [("gap", Headline(verdict.gap_text(gap, report))) for gap in report.gaps]
        for ruling in report.rulings:
            hits = tuple(h for h in ruling.hits if scope.files is None or h.file in scope.files)
            if hits:
                found.append((ruling.level, self._headline(ruling, hits, "here")))
        found += [("note", Headline(note)) for note in notes(report)]
        if not (report.rulings or report.gaps):
            limits = " ".join(verdict.limits(report))
            text = f"{verdict.nothing_found(report).capitalize()}. {limits}"
            found.append(("note", Headline(text)))
        super().__init__([self._row(level, item) for level, item in found])
        self._folded: dict[tuple[Ruling, int], tuple[Headline, list[str]]] = {}
        for row in self.rows[:50]:
            self.below(row, 100)  # This demangles now, off the event loop.

    def _summary_for(self, width: int) -> dict[Question, list[str]]:
        room = Room(width, arrow="→", lister="Enter", how_to_add_debug="A attaches one")
        return summary(self._report, room)

    def _headline(self, ruling: Ruling, hits: tuple[Hit, ...], which: str) -> Headline:
        text = findings.heading(ruling, self._report)
        if len(hits) < len(ruling.hits):
            text += f" ({len(hits):,} of {len(ruling.hits):,} changes {which})"
        return Headline(text, ruling, hits)

    @staticmethod
    def _row(level: str, item: Headline) -> SheetRow[Headline]:
        name = f"{item.text} {item.ruling.rule.id}" if item.ruling else item.text
        return SheetRow(
            " ", name, item.text, file="", new=item, level=level, topic=item.question or ""
        )

    @property
    def count(self) -> int:
        """The findings and gaps, as the verdict counts them."""
        return len(self._report.rulings) + len(self._report.gaps)

    def names(self, row: SheetRow[Headline]) -> str:
        question = row.item.question
        lines = self._summary(400)[question] if question else [row.name]
        return "\n".join([*lines, row.level or row.topic])

    def contents(self, row: SheetRow[Headline]) -> list[str]:
        return list(map(_names_in, row.item.hits))

    def with_only(self, row: SheetRow[Headline], places: Sequence[int]) -> SheetRow[Headline]:
        assert row.item.ruling
        hits = tuple(row.item.hits[place] for place in places)
        item = self._headline(row.item.ruling, hits, "found")
        return row._replace(text=item.text, new=item)

    def label(self, item: Headline) -> tuple[str, str]:
        return item.text, item.text

    def cells(self, row: SheetRow[Headline], item: Headline) -> list[Span]:
        return [(item.ruling.rule.id if item.ruling else "", "dim")]

    def for_width(self, row: SheetRow[Headline], width: int) -> list[SheetRow[Headline]]:
        if not row.item.question:
            return [row]
        first, *rest = self._summary(width)[row.item.question]
        return [row._replace(text=first), *(row._replace(topic="", text=text) for text in rest)]

    def below(self, row: SheetRow[Headline], width: int) -> list[str]:
        if not (ruling := row.item.ruling):
            # An empty line sets the summary off from the findings.
            return [""] if self.first_row and row is self.rows[self.first_row - 1] else []
        made_for, lines = self._folded.get((ruling, width), (None, []))
        if made_for is not row.item:
            lines = findings.folded(ruling, row.item.hits, width, self._report)
            self._folded[ruling, width] = row.item, lines
        return lines[: 4 if findings.look(ruling).line_each else 2]

    def details(self, row: SheetRow[Headline]) -> Iterator[Line]:
        item, ruling = row.item, row.item.ruling
        if item.question:
            yield [(_QUESTIONS[item.question][1], "bold")]
            yield from ([(text, "")] for text in self._summary(400)[item.question])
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
        every = findings.changes_in_full(replace(ruling, hits=item.hits), self._report)
        changes = [self._change(ruling, hit, where) for hit, where in every[:_CHANGES]]
        # A few changes say more than the advice does. Many would push it out of sight.
        if len(every) <= _FEW:
            yield from changes
        if not ruling.accepted and ruling.level != "info":
            yield [("Remedy  ", "info"), (findings.advice(ruling, in_tui=True), "")]
        yield [(f"{ruling.rule.id}  ", "info"), (ruling.rule.why, "dim")]
        if len(every) > _FEW:
            yield from changes
        if len(every) > _CHANGES:
            yield [(f"  and {len(every) - _CHANGES:,} more; Enter lists them", "dim")]

    def _change(self, ruling: Ruling, hit: Hit, packages: str) -> Line:
        named = findings.needs_file_name(ruling, hit, self._report)
        file = findings.file_names(self._report).get(hit.file) or short_file(hit.file)
        lead = f"  {file}: " if named and file != "." else "  "
        tail = f"   in {packages}" if packages else ""
        return [(lead, "dim"), (findings.line(ruling, hit, 100), ""), (tail, "dim")]

    def hits(self, row: SheetRow[Headline]) -> list[tuple[Ruling, Hit]]:
        ruling = row.item.ruling
        return [(ruling, hit) for hit in row.item.hits] if ruling else []

    def jump(self, row: SheetRow[Headline]) -> Jump | None:
        if row.item.question is Question.HIDDEN:
            quiet = [h for ruling in self._report.rulings if ruling.is_quiet for h in ruling.hits]
            return Jump(TableName.EXPORTS, "names that nobody relies on", _holding(quiet))
        if row.item.question is Question.SIZE and not SizeSheet.is_present(self._report):
            return Jump(Sections, "")
        if row.item.question and (sheet := _QUESTIONS[row.item.question][0]):
            return Jump(sheet, "")
        if not (ruling := row.item.ruling):
            return None
        return jump_to_only_layout(ruling, self._report) or jump_to(ruling, self._report)


def _names_in(hit: Hit) -> str:
    """All that a user may know a change by, the readable name first, and a line for each."""
    names = [hit.name, hit.subject, hit.file, *hit.scopes]
    if hit.hint:
        names.append(hit.hint.name)
    names += [value for value in (hit.old, hit.new) if isinstance(value, str)]
    # A change may stand for many names, such as all the exports that moved to another version.
    for row in hit.rows:
        for item in (row.old, row.new):
            if isinstance(item, Placed) and item.kernel.name != hit.subject:
                names += [item.kernel.name, readable_kernel(item.kernel.name)]
            elif isinstance(item, Export | Import) and item.name and item.key != hit.subject:
                names += [item.key, readable(item.name)]
    return "\n".join(dict.fromkeys(names))


def _holding(hits: Sequence[Hit]) -> Callable[[SheetRow[Any]], bool]:
    sources = {source for hit in hits for source in hit.rows}
    return lambda row: not sources.isdisjoint(row.sources)


def jump_to(ruling: Ruling, report: Report) -> Jump:
    table, label = findings.look(ruling).table, findings.heading(ruling, report)
    if not table or not all(hit.rows for hit in ruling.hits):
        return Jump(Findings, label, ruling=ruling)
    return Jump(table, label, keep=_holding(ruling.hits), ruling=ruling)


class FindingRows(Sheet[Hit]):
    """A finding whose changes are rows of no table."""

    noun = "change"
    two_sided = False
    groupings = ("file",)

    def __init__(self, ruling: Ruling) -> None:
        self._ruling = ruling
        self._names = short_names(hit.file for hit in ruling.hits)
        if findings.look(ruling).opens_as_text:
            self.opens = "diff"
        super().__init__([SheetRow(_mark(h), *self.label(h), h.file, None, h) for h in ruling.hits])

    def label(self, item: Hit) -> tuple[str, str]:
        text = findings.line(self._ruling, item, 80)
        if len(self._names) > 1 and item.file != item.subject:
            text = f"{self._names[item.file]}: {text}"
        return item.subject, text

    def details(self, row: SheetRow[Hit]) -> Iterator[Line]:
        yield [(findings.line(self._ruling, row.item), "")]
        yield [("in ", "dim"), (row.file, "")]

    def hits(self, row: SheetRow[Hit]) -> list[tuple[Ruling, Hit]]:
        return [(self._ruling, row.item)]

    def jump(self, row: SheetRow[Hit]) -> Jump | None:
        return jump_to_mismatch(row.item)


def _mark(hit: Hit) -> str:
    if hit.old is None:
        return "+"
    return "-" if hit.new is None else "~"
