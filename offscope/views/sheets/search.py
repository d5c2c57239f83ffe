"""One list of all that has a name, in every file, changed or not."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from offscope.diff.tables.row import TableName
from offscope.views.sheets.sheet import (
    Column,
    Jump,
    Line,
    Payload,
    Scope,
    Sheet,
    SheetRow,
    Span,
    Tab,
)
from offscope.views.wording.findings import file_names

if TYPE_CHECKING:
    from offscope.diff.rule import Hit, Ruling
    from offscope.diff.tables.device_code import Placed
    from offscope.diff.tables.row import Row
    from offscope.views.sheets.catalog import Sheets

_TABLES = (TableName.EXPORTS, TableName.IMPORTS, TableName.KERNELS, TableName.TYPES)
_LONGEST_FILE = 26


class Result(NamedTuple):
    """A row of another sheet, which goes on answering for it."""

    sheet: Sheet[Any]
    row: SheetRow[Any]


class Search(Sheet[Result]):
    """It has no tab of its own, and Esc leads back to the one that it was opened from."""

    title = "Search"
    tab = Tab(9, "Search")
    noun = "result"
    empty = (
        "Type a name, raw or readable.\n"
        "Its findings, exports, imports, kernels and types\n"
        "are looked for in every file, changed or not."
    )
    two_sided = False
    groupings = ("kind", "file")
    grouped = "kind"
    sortings = ("order", "change")
    needs_a_filter = True
    marks_one_build = True

    def __init__(self, sheets: Sheets) -> None:
        self._files = file_names(sheets.report)
        kinds = (kind for kind in sheets.present if kind.lists_findings or kind.table in _TABLES)
        searched = [sheets.get(kind, Scope()) for kind in kinds]
        found = (Result(sheet, row) for sheet in searched for row in sheet.rows if not row.topic)
        super().__init__([self._row(each) for each in found])
        widest = max((len(self._place(row.item)) for row in self.rows), default=0)
        self.columns = (Column("where", min(max(widest, 5), _LONGEST_FILE), shared=True),)

    @staticmethod
    def _row(found: Result) -> SheetRow[Result]:
        row = found.row
        return SheetRow(row.mark, row.name, row.text, row.file, None, found, row.sources)

    def _place(self, found: Result) -> str:
        """Its file. A finding has none, and gives its severity."""
        return found.row.level or self._files.get(found.row.file, found.row.file)

    def label(self, item: Result) -> tuple[str, str]:
        return (item.row.text if item.row.level else item.row.name), item.row.text

    def is_sentence(self, row: SheetRow[Result]) -> bool:
        return row.item.sheet.lists_findings

    def cells(self, row: SheetRow[Result], item: Result) -> list[Span]:
        return [(self._place(item), item.row.level or "dim")]

    def group(self, row: SheetRow[Result], by: str) -> str:
        sheet = row.item.sheet
        if sheet.lists_findings:
            return "Findings"
        return sheet.title if by == "kind" else self._place(row.item)

    def names(self, row: SheetRow[Result]) -> str:
        return row.item.sheet.names(row.item.row)

    def contents(self, row: SheetRow[Result]) -> list[str]:
        return row.item.sheet.contents(row.item.row)

    def with_only(self, row: SheetRow[Result], places: Sequence[int]) -> SheetRow[Result]:
        sheet, own = row.item
        return self._row(Result(sheet, sheet.with_only(own, places)))

    def details(self, row: SheetRow[Result]) -> Iterator[Line]:
        return row.item.sheet.details(row.item.row)

    def hits(self, row: SheetRow[Result]) -> list[tuple[Ruling, Hit]]:
        return row.item.sheet.hits(row.item.row)

    def jump(self, row: SheetRow[Result]) -> Jump | None:
        """To the row in its own tab, with all of its columns."""
        sheet, own = row.item
        if sheet.lists_findings:
            jump = sheet.jump(own)
            return jump and jump._replace(enter=jump.enter or sheet.enter)
        return Jump(type(sheet), own.text, lambda other: other is own, enter="Open")

    def jump_to_types(self, row: SheetRow[Result]) -> Jump | None:
        return row.item.sheet.jump_to_types(row.item.row)

    def kernels(self, row: SheetRow[Result]) -> list[tuple[str, Row[Placed]]]:
        return row.item.sheet.kernels(row.item.row)

    def payloads(self, row: SheetRow[Result]) -> list[Payload]:
        return row.item.sheet.payloads(row.item.row)
