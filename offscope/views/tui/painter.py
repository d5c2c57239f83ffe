"""Entries of a listing to lines of spans: two aligned panes, or one when there is little room."""

from itertools import pairwise
from os.path import commonprefix
from typing import Any

from rich.cells import cell_len, set_cell_size

from offscope.names.cxx import shortened
from offscope.names.text import printable
from offscope.sides import Side
from offscope.views.sheets.sheet import Column, Line, SheetRow, Span
from offscope.views.tui.listing import Group, Listing, ListItem

TWO_PANES = 104  # columns
ROLES = {"+": "added", "-": "removed", "~": "changed", "±": "changed", "!": "breaking", " ": ""}
_LEVEL = 9
_NAME = 16  # the least that a name gets beside a matrix


def _cell(text: str, width: int, right: bool = False) -> str:
    text = printable(text)
    if cell_len(text) > width:
        return set_cell_size(text, max(width - 1, 0)) + "…"[:width]
    space = " " * (width - cell_len(text))
    return space + text if right else text + space


def _difference(text: str, other: str) -> tuple[int, int]:
    """The part of `text` that `other` lacks, widened to whole words."""
    start = len(commonprefix([text, other]))
    end = len(text) - len(commonprefix([text[start:][::-1], other[start:][::-1]]))
    while 0 < start < end and text[start - 1].isalnum() and text[start].isalnum():
        start -= 1
    while start < end < len(text) and text[end].isalnum() and text[end - 1].isalnum():
        end += 1
    return start, end


class Painter:
    def __init__(self, listing: Listing, width: int, paired: bool, demangle: bool) -> None:
        self.listing, self.sheet, self.width, self.demangle = (
            listing,
            listing.sheet,
            width,
            demangle,
        )
        self.split = paired and self.sheet.two_sided and width >= TWO_PANES
        self.merged = paired and self.sheet.two_sided and not self.split
        self.pane = (width - 1) // 2 if self.split else width
        self.levels = listing.tab == "Findings" and self.sheet.noun == "finding"
        self.lead = 1 + (
            _LEVEL if self.levels else 2 if paired or self.sheet.noun == "import" else 0
        )
        self.columns = self._columns()
        self.name_width = (
            self.pane - self.lead - sum(column.width + 1 for _, column in self.columns) - 1
        )

    def _columns(self) -> list[tuple[int, Column]]:
        room = self.pane - self.lead - 1
        columns = []
        for index, column in enumerate(self.sheet.columns):
            width = column.width if column.width > 0 else room // -column.width
            width = max(width, column.both) if self.merged else width
            columns.append((index, column._replace(width=width)))

        def left() -> int:
            return room - sum(column.width + 1 for _, column in columns)

        if self.sheet.scrolls:
            self.listing.first_column = (
                max(min(self.listing.first_column, len(columns) - 1), 0) if left() < _NAME else 0
            )
            columns = columns[self.listing.first_column :]
        elif left() < self.sheet.name_room:
            columns = [item for item in columns if not item[1].spare]
        while columns and left() < (_NAME if self.sheet.scrolls else 12):
            columns.pop()
        return columns

    def heading(self) -> list[Line]:
        if self.levels or not self.sheet.columns:
            return []

        def line(name: str, titles: list[str]) -> str:
            cells = (
                _cell(title, c.width, c.right)
                for title, (_, c) in zip(titles, self.columns, strict=True)
            )
            return _cell(
                " ".join([" " * (self.lead - 1), _cell(name, self.name_width), *cells]), self.pane
            )

        titles, above = [c.title for _, c in self.columns], [c.above for _, c in self.columns]
        if self.split:
            return [
                [(line("old", titles), "heading"), ("│", "rule"), (line("new", titles), "heading")]
            ]
        hidden = len(self.sheet.columns) - len(self.columns) if self.sheet.scrolls else 0
        lines = [line(f"< > {hidden} more" if hidden else "", above)] if any(above) else []
        return [[(text, "heading")] for text in (*lines, line(self.sheet.noun, titles))]

    def line(self, entry: ListItem) -> Line:
        if isinstance(entry, str):
            return [(" " * (self.lead + 2) + _cell(entry, self.width - self.lead - 2), "dim")]
        if isinstance(entry, Group):
            marks = entry.marks
            counts = [(f"  {mark}{marks[mark]:,}", ROLES[mark]) for mark in "!-±+~" if marks[mark]]
            tail = [(f"  {len(entry.rows):,}", "dim"), *counts]
            room = self.width - 3 - sum(len(text) for text, _ in tail)
            return [
                (f" {'▸' if entry.folded else '▾'} ", "dim"),
                (_cell(entry.name, room).rstrip(), "bold"),
                *tail,
            ]
        if not self.split:
            return self._pane(entry, Side.OLD if entry.new is None else Side.NEW, entry.mark)
        marks_by_side = {"±": "-+", "!": " !"}.get(entry.mark, entry.mark * 2)
        old, new = (
            self._pane(entry, side, mark) for side, mark in zip(Side, marks_by_side, strict=True)
        )
        return [*old, ("│", "rule"), *new]

    def _pane(self, row: SheetRow[Any], side: Side, mark: str) -> Line:
        side = Side.OLD if self.merged and mark == "±" else side
        item, other = side.of(row.old, row.new), side.other.of(row.old, row.new)
        if item is None:
            return [(" " * self.pane, "")]
        role = mark if self.levels else ROLES[mark]
        text = self.sheet.label(item)[self.demangle]
        against = (
            self.sheet.label(other)[self.demangle]
            if other is not None and row.mark != " "
            else text
        )
        line = [(_cell(f" {mark}".rstrip(), self.lead), role)]
        line += self._name(text, against, "" if self.levels or mark in " ~" else role)
        cells = self.sheet.side_cells(row, item, side)
        others = (
            self.sheet.side_cells(row, other, side.other)
            if other is not None and row.mark == "~"
            else cells
        )
        for index, column in self.columns:
            (value, style), was = cells[index], others[index][0]
            if value != was and style != "bar":
                style = "changed"
                if self.merged and len(was) + len(value) < column.width:
                    value = f"{was or '·'}→{value or '·'}"
            line.append((" " + _cell(value, column.width, column.right), style))
        return [*line, (" ", "")]

    def _name(self, text: str, against: str, role: str) -> list[Span]:
        width, shorten = self.name_width, self.demangle and not self.levels
        if len(text) > width and shorten and "@" in text and "@" in against:
            text, against = (name.rpartition("@")[0] or name for name in (text, against))
        shown, other = (shortened(name, width) if shorten else name for name in (text, against))
        if text != against and shown[:width] == other[:width] and not self.merged:
            # The difference was shortened away, so keep the start of the name and skip to it.
            head = shown.partition("(")[0].partition("<")[0][: width // 2]
            start = min(_difference(text, against)[0], _difference(against, text)[0])
            shown, other = (
                f"{head}…{name[start:]}" if start > len(head) else name for name in (text, against)
            )
        differs = _difference(printable(shown), printable(other)) if text != against else (0, 0)
        cell = _cell(shown, width)
        roles = [role] * len(cell)
        for (start, end), mark in (
            (differs, "differs"),
            *((hit, "hit") for hit in self.listing.query.hits(cell)),
        ):
            end = min(end, len(cell.rstrip()))
            roles[start:end] = [mark] * max(end - start, 0)
        edges = [i for i in range(len(cell) + 1) if i in (0, len(cell)) or roles[i] != roles[i - 1]]
        return [(cell[a:b], roles[a]) for a, b in pairwise(edges)]
