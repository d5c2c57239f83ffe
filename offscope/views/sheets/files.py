"""The sections of the files, and the facts in their headers."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tables.row import Setting
from offscope.model import Section
from offscope.names.text import size_text, words
from offscope.sides import Side
from offscope.views.sheets.pairs import PairSheet, compared, files_of, own_part, pairs_in
from offscope.views.sheets.sheet import Column, Line, Payload, Scope, SheetRow, Span, Tab, bar

FILES_TAB = Tab(7, "Files")


class Sections(PairSheet[Section]):
    title = "Sections"
    tab = FILES_TAB
    noun = "section"
    part = "sections"
    empty = "Nothing here has sections."
    columns = (Column("", 3, spare=True), Column("size", 10, right=True, both=19), Column("", 14))
    sortings = ("size", "growth", "name", "change")
    name_room = 20
    opens_on_changes = False
    opens = "bytes"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(file.sections for file in files_of(report))

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.sections)
        self.grouped = "file" if self.several else None

    def label(self, item: Section) -> tuple[str, str]:
        return item.name, item.name

    def cells(self, row: SheetRow[Section], item: Section) -> list[Span]:
        return [
            (item.flags, "dim"),
            (size_text(item.size), ""),
            (bar(item.size, self.largest, 14), "bar"),
        ]

    def size(self, item: Section) -> int:
        return item.size

    def about(self, row: SheetRow[Section]) -> Iterator[Line]:
        yield compared("bytes", *row.each(lambda section: f"{section.size:,}"))

    def payloads(self, row: SheetRow[Section]) -> list[Payload]:
        pair = self.pair(row)
        sides = zip(Side, (pair.old, pair.new), (row.old, row.new), strict=True)
        return [
            Payload(side, file, section)
            for side, file, section in sides
            if section and section.offset is not None
        ]


class FactSheet(PairSheet[Setting]):
    title = "Facts"
    tab = FILES_TAB
    noun = "fact"
    sortings = ("order", "name", "change")
    columns = (Column("value", 0),)

    def __init__(self, report: Report, scope: Scope) -> None:
        pairs = pairs_in(report, scope)
        if not scope.files:
            pairs = [pair for pair in pairs if not (pair.old.opaque or pair.new.opaque)]
        super().__init__(
            report, pairs, lambda p: (*p.facts.values(), *p.needed, *p.compilers.settings)
        )
        self.grouped = "file" if self.several else None

    def label(self, item: Setting) -> tuple[str, str]:
        name = item.name.replace("_", " ") if item.name.isidentifier() else item.name
        text = f"{item.scope} {name}".strip()
        return text, text

    def cells(self, row: SheetRow[Setting], item: Setting) -> list[Span]:
        if item.value is True:
            return [("yes", "")]
        if type(item.value) is int:
            return [(f"{item.value:,}", "")]
        return [(words(own_part(item.value, row)), "")]

    def about(self, row: SheetRow[Setting]) -> Iterator[Line]:
        values = row.each(lambda item: f"{item.value:,}" if type(item.value) is int else item.value)
        yield compared("", *values)
