"""The order of rows after a click on a column's heading."""

import re
from typing import Any, NamedTuple

from offscope.names.text import natural
from offscope.sides import Side
from offscope.views.sheets.sheet import Sheet, SheetRow

_FIGURE = re.compile(r"<?([-+]?\d[\d,]*(?:\.\d+)?)(?:%| ([KMG]iB|B))?")
_SCALES = {"KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


class Heading(NamedTuple):
    """What can be clicked."""

    column: int | None  # None for the names
    side: Side | None = None  # None where one column shows both sides


class ColumnOrder(NamedTuple):
    heading: Heading
    descending: bool

    @classmethod
    def after_click(
        cls, heading: Heading, sheet: Sheet[Any], before: "ColumnOrder | None"
    ) -> "ColumnOrder":
        """Figures start with the largest, and words with A. A second click turns that round."""
        if before and before.heading == heading:
            return cls(heading, not before.descending)
        return cls(heading, heading.column is not None and sheet.columns[heading.column].right)

    def words(self, sheet: Sheet[Any]) -> str:
        column, side = self.heading
        title = "name" if column is None else sheet.columns[column].title
        return f"{sheet.side_word(side) if side else ''} {title} {'↓' if self.descending else '↑'}".lstrip()

    def applied(self, rows: list[SheetRow[Any]], sheet: Sheet[Any]) -> list[SheetRow[Any]]:
        """`rows` are in the order of their names. Those with an empty cell come last either way."""
        column = self.heading.column
        if column is None:
            return rows[::-1] if self.descending else rows
        cells = [(self._cell(row, column, sheet), row) for row in rows]
        figures = [(_figure(text), row) for text, row in cells if _FIGURE.fullmatch(text)]
        words = [(natural(t.lower()), row) for t, row in cells if t and not _FIGURE.fullmatch(t)]
        figures.sort(key=lambda item: item[0], reverse=self.descending)
        words.sort(key=lambda item: item[0], reverse=self.descending)
        empty = [row for text, row in cells if not text]
        return [row for _, row in figures] + [row for _, row in words] + empty

    def _cell(self, row: SheetRow[Any], column: int, sheet: Sheet[Any]) -> str:
        side = self.heading.side or (Side.OLD if row.new is None else Side.NEW)
        item = side.of(row.old, row.new)
        return "" if item is None else sheet.side_cells(row, item, side)[column][0]


def _figure(text: str) -> float:
    """Of `1,024`, `-3.5%` or `2.3 KiB`."""
    found = _FIGURE.fullmatch(text)
    assert found
    return float(found[1].replace(",", "")) * _SCALES.get(found[2], 1)
