"""Entries of a listing to lines of spans.

A name is written once. Its old and new figures stand side by side, or share a column as `28→46`
where that leaves the name too little room.
"""

from collections.abc import Iterator
from itertools import pairwise
from os.path import commonprefix
from typing import Any

from rich.cells import cell_len, set_cell_size

from offscope.names.text import counted, printable
from offscope.sides import Side
from offscope.views.sheets.sheet import MARK_ROLES, MARK_WORDS, Column, Line, SheetRow, Span
from offscope.views.tui.abbreviation import changed_part
from offscope.views.tui.column_order import Heading
from offscope.views.tui.listing import Group, Listing, ListItem

_LEVEL = 10
_NAME = 24  # the least that a name gets beside a matrix
_BESIDE_TWO = 44  # the least that it gets beside two sets of columns
_RULE: Span = (" │", "rule")
_ARROW = " → "

Numbered = list[tuple[int, Column]]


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


def _spans(value: str, role: str, column: Column) -> Line:
    return [(" ", ""), (_cell(value, column.width, column.right), role)]


def _room_for(columns: Numbered) -> int:
    return sum(column.width + 1 for _, column in columns)


class Painter:
    def __init__(self, listing: Listing, width: int, paired: bool, demangle: bool) -> None:
        self.listing, self.sheet = listing, listing.sheet
        self.width, self.demangle = width, demangle
        self.levels = self.sheet.lists_findings
        paired = paired or bool(self.sheet.sides)
        marked = paired or self.sheet.marks_one_build
        self.lead = 3 if marked or listing.grouping else 1  # columns before the name
        if self.levels:
            self.lead = 1 + _LEVEL
        self._paired = paired and self.sheet.two_sided
        self.once, self.twice = self._columns(width - self.lead - 1)
        self.name_width = width - self.lead - 1 - self._room(self.once, self.twice)

    @staticmethod
    def _room(once: Numbered, twice: Numbered) -> int:
        return _room_for(once) + (2 * (_room_for(twice) + len(_RULE[0])) if twice else 0)

    def _columns(self, room: int) -> tuple[Numbered, Numbered]:
        """Those that are shown once, and those that are shown for each side."""
        sheet, longest = self.sheet, self.listing.longest_name
        wanted = list(enumerate(sheet.columns))
        if sheet.scrolls:
            fits = room - _room_for(wanted) >= _NAME
            first = 0 if fits else max(min(self.listing.first_column, len(wanted) - 1), 0)
            self.listing.first_column, wanted = first, wanted[first:]
            while wanted and room - _room_for(wanted) < _NAME:
                wanted.pop()
            return wanted, []
        needed = [(index, column) for index, column in wanted if not column.spare]
        if self._paired and (found := self._side_by_side(wanted, needed, room)):
            return found
        for chosen in (wanted, needed):
            rest = max(room - _room_for(chosen) - min(longest, room // 2), 16)
            widths = (max(c.width or rest, c.both if self._paired else 0) for _, c in chosen)
            once = [(n, c._replace(width=w)) for (n, c), w in zip(chosen, widths, strict=True)]
            if room - _room_for(once) >= min(longest, sheet.name_room):
                break
        while once and room - _room_for(once) < min(longest, 12):
            once.pop()
        return once, []

    def _side_by_side(
        self, wanted: Numbered, needed: Numbered, room: int
    ) -> tuple[Numbered, Numbered] | None:
        """A set of columns for each side, if that leaves the names enough room."""
        longest = self.listing.longest_name
        for chosen in (wanted, needed):
            once = [(index, column) for index, column in chosen if column.shared]
            twice = [(index, column) for index, column in chosen if not column.shared]
            # A column without a width takes what the names leave.
            rest = max((room - self._room(once, twice) - min(longest, room // 3)) // 2, 16)
            twice = [(index, c._replace(width=c.width or rest)) for index, c in twice]
            if room - self._room(once, twice) >= min(longest, _BESIDE_TWO, room // 2):
                return once, twice
        return None

    def heading(self) -> list[Line]:
        if self.levels or not self.sheet.columns:
            return []

        hidden = len(self.sheet.columns) - len(self.once) if self.sheet.scrolls else 0
        upper = " " * self.lead + _cell(
            f"< and > scroll to {hidden} more" if hidden else "", self.name_width
        )
        upper += "".join(" " + _cell(c.above, c.width, c.right) for _, c in self.once)
        above: Line = [(upper, "heading")]
        if self.twice:
            for side in self.sheet.sides or Side:
                above += [_RULE, (_cell(f" {side}", _room_for(self.twice)), "heading")]
        titles = [span for span, _ in self._titles()]
        has_upper = self.twice or any(column.above for _, column in self.once)
        return [above, titles] if has_upper else [titles]

    def _titles(self) -> Iterator[tuple[Span, Heading | None]]:
        """The lower line of the heading, each piece with what a click on it sorts by."""
        order = self.listing.column_order

        def title(text: str, heading: Heading) -> tuple[Span, Heading | None]:
            role = "key" if order and order.heading == heading else "heading"
            return (text, role), heading if text.strip() else None  # A bar has no title.

        yield title(" " * self.lead + _cell(self.sheet.noun, self.name_width), Heading(None))
        for index, column in self.once:
            yield title(" " + _cell(column.title, column.width, column.right), Heading(index))
        if not self.twice:
            return
        for side in Side:
            yield _RULE, None
            for index, column in self.twice:
                text = " " + _cell(column.title, column.width, column.right)
                yield title(text, Heading(index, side))

    def heading_at(self, x: int) -> Heading | None:
        for (text, _), heading in self._titles():
            if (x := x - cell_len(text)) < 0:
                return heading
        return None

    def line(self, entry: ListItem) -> Line:
        if isinstance(entry, str):
            return [(" " * (self.lead + 2) + _cell(entry, self.width - self.lead - 2), "dim")]
        if isinstance(entry, Group):
            return self._group(entry)
        if self.levels and not entry.level:  # A line of the summary needs the whole width.
            text = _cell(entry.text, self.width - self.lead)
            return [(_cell(f" {entry.topic}", self.lead), "bold"), *self._marked(text, "", "")]
        line = [self._lead(entry), *self._name(entry)]
        sides = zip(Side, (entry.old, entry.new), strict=True)
        old, new = (
            None if item is None else self.sheet.side_cells(entry, item, side)
            for side, item in sides
        )
        if entry.mark == " " and not self.twice:
            old = new or old
        for index, column in self.once:
            (value, style), was = (new or old or [])[index], (old or new or [])[index][0]
            if value != was and style != "bar" and not column.shared:
                style = "changed"
                value = (
                    f"{was or '·'}→{value or '·'}"
                    if cell_len(was + value) < column.width
                    else value
                )
            line += _spans(value, style, column)
        if not self.twice:
            return line
        for own, other in ((old, new), (new, old)):
            line.append(_RULE)
            for index, column in self.twice:
                value, style = own[index] if own else ("", "")
                differs = own and other and other[index][0] != value
                if differs and style != "bar" and entry.mark in "~±":
                    style = "changed"
                line += _spans(value, style, column)
        return line

    def _lead(self, row: SheetRow[Any]) -> Span:
        if row.level:
            return _cell(f" {row.level}", self.lead), row.level
        # Among groups, a row that is in none must not pass for a member of the one above.
        mark = "·" if row.mark == " " and self.listing.stands_alone(row) else row.mark.strip()
        return _cell(f" {mark}", self.lead), MARK_ROLES[row.mark]

    def _group(self, group: Group) -> Line:
        marks, total = group.marks, len(group.rows)
        toggle = (f" {'▸' if group.folded else '▾'} ", "dim")
        if cells := self.sheet.group_cells(group.rows):
            count = f"  {total:,}"
            name = _cell(group.name, self.lead + self.name_width - 3 - len(count))
            padding = " " * (len(name) - len(name.rstrip()))
            line = [toggle, (name.rstrip(), "bold"), (count + padding, "dim")]
            return line + [span for n, column in self.once for span in _spans(*cells[n], column)]
        counts = [
            (f"{marks[m]:,} {word}", MARK_ROLES[m]) for m, word in MARK_WORDS.items() if marks[m]
        ]
        if not counts or total not in marks.values():  # Else the one count is the total.
            counts.insert(0, (counted(total, self.sheet.noun), "dim"))
        tail = [(f"  {text}", role) for text, role in counts]
        room = self.width - 3 - sum(len(text) for text, _ in tail)
        name = _cell(group.name, min(max(room, 12), self.listing.longest_group))
        return [toggle, (name, "bold"), *tail]

    def _name(self, row: SheetRow[Any]) -> list[Span]:
        width, shorten = self.name_width, self.demangle and not self.sheet.is_sentence(row)
        role = "" if self.levels or row.mark in " ~±" else MARK_ROLES[row.mark]
        names = [self.sheet.label(item)[self.demangle] for item in row.items]
        old, new = names[0], names[-1]
        if old == new or row.mark == " ":
            shown = self.listing.abbreviator.fit(new, width) if shorten else new
            return self._marked(_cell(shown, width), "", role)
        old, new = map(printable, changed_part(old, new, width - len(_ARROW)))
        rest = max(width - cell_len(old) - len(_ARROW), 0)
        return [
            *self._marked(old, new, role),
            (_ARROW, "dim"),
            *self._marked(_cell(new, rest), old, role),
        ]

    def _marked(self, cell: str, other: str, role: str) -> list[Span]:
        """With what differs from the other name, and what the filter found."""
        text = cell.rstrip()
        roles = [role] * len(cell)
        found = [(hit, "hit") for hit in self.listing.query.hits(cell)]
        if other:
            found.insert(0, (_difference(text, other), "differs"))
        for (start, end), mark in found:
            end = min(end, len(text))
            roles[start:end] = [mark] * max(end - start, 0)
        edges = [i for i in range(len(cell) + 1) if i in (0, len(cell)) or roles[i] != roles[i - 1]]
        return [(cell[a:b], roles[a]) for a, b in pairwise(edges)]
