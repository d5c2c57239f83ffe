"""One type's members, old beside new, with their offsets and the holes between them."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from offscope.diff.rule import Hit
from offscope.diff.rules.types import BuiltWithOtherTypes, Changed
from offscope.diff.types.changes import Cell, Kind, LayoutRow, TypeChange, TypeDifference
from offscope.names.text import counted
from offscope.views.sheets.declarations import declarations
from offscope.views.sheets.sheet import Column, Jump, Line, Sheet, SheetRow, Span, Tab
from offscope.views.wording import type_changes
from offscope.views.wording.look import clauses

TYPES_TAB = Tab(8, "Types")
HOLE = "hole"
_MOVES = (Kind.MOVED, Kind.BASE_MOVED, Kind.SLOT_MOVED, Kind.VALUE)


class Piece(NamedTuple):
    """One side of a row: a base, member, virtual function, enumerator or hole."""

    part: str
    cell: Cell
    differences: tuple[TypeDifference, ...] = ()
    followers: int = 0  # how many of the next rows moved as far as this one, and did nothing else


def _move(row: LayoutRow) -> tuple[str, int] | None:
    """Its part and the distance, if moving is all that happened to it."""
    if not (row.old and row.new and len(row.differences) == 1):
        return None
    if row.differences[0].kind not in _MOVES:
        return None
    return row.part, (row.new.position or 0) - (row.old.position or 0)


def _position(piece: Piece) -> str:
    """A bit field's offset is `12.3`, for bit 3 of byte 12."""
    position = piece.cell.position
    if position is None:
        return ""
    if piece.part == "enumerator":
        return str(position)
    if piece.part == "virtual":
        return f"slot {position}"
    return f"{position // 8}.{position % 8}" if position % 8 else str(position // 8)


def _size(piece: Piece) -> str:
    return "" if piece.cell.size is None else type_changes.amount(piece.cell.size)


def _hole_after(cell: Cell | None) -> Piece | None:
    if not cell or not cell.hole:
        return None
    return Piece(HOLE, Cell("", "", (cell.position or 0) + (cell.size or 0), cell.hole))


class LayoutSheet(Sheet[Piece]):
    """It is in no tab's list, since it is made for the type that Enter is pressed on."""

    title = "Layout"
    tab = TYPES_TAB
    noun = "member"
    empty = "It has no members."
    opens_on_changes = False
    sortings = ("order", "size", "change")
    name_room = 24

    def __init__(
        self,
        layout: Sequence[LayoutRow],
        summary: str,
        paired: bool = True,
        sides: tuple[str, str] | None = None,
    ) -> None:
        self.summary, self.sides, self._paired = summary, sides, paired
        super().__init__(list(self._all_rows(layout)))
        self.first_row = next((at for at, row in enumerate(self.rows) if row.mark != " "), 0)
        pieces = [piece for row in self.rows for piece in row.items]
        self._is_enum = any(piece.part == "enumerator" for piece in pieces)
        widest = max((len(_position(piece)) for piece in pieces), default=0)
        if self._is_enum:
            self.noun = "enumerator"
            self.columns = (Column("value", max(widest, 5), right=True, both=2 * widest + 1),)
            return
        longest_size = max((len(_size(piece)) for piece in pieces), default=0)
        longest_type = max((len(piece.cell.type) for piece in pieces), default=0)
        self.columns = (
            Column("offset", max(widest, 6), right=True, both=2 * widest + 1),
            Column("bytes", max(longest_size, 5), right=True, both=2 * longest_size + 1),
            # A long type takes what room there is.
            Column("type", max(longest_type, 4) if longest_type < 16 else 0, spare=True),
        )

    def _all_rows(self, layout: Sequence[LayoutRow]) -> Iterator[SheetRow[Piece]]:
        """One new member moves hundreds, among which the next edit would be lost."""
        for move, alike in groupby(layout, _move):
            first, *rest = alike
            yield from self._rows_of(first, followers=len(rest) if move else 0)
            for row in rest:
                yield from self._rows_of(row, follows=bool(move))

    def _rows_of(
        self, row: LayoutRow, followers: int = 0, follows: bool = False
    ) -> Iterator[SheetRow[Piece]]:
        cells = row.old if self._paired else None, row.new
        old, new = (
            Piece(row.part, cell, row.differences, followers) if cell else None for cell in cells
        )
        if not (piece := old or new):
            return
        mark = "~" if row.differences else " "
        if self._paired and not (old and new):
            mark = "-" if old else "+"
        name, text = self.label(piece)
        yield SheetRow(mark, name, text, "", old, new, follows=follows)
        was, now = map(_hole_after, cells)
        if was or now:
            yield SheetRow(" ", f"hole after {name}", "(hole)", "", was, now)

    def label(self, item: Piece) -> tuple[str, str]:
        name = item.cell.name or "(unnamed)"
        texts = {HOLE: "(hole)", "base": f"base {name}", "virtual": f"{name}()"}
        return (texts.get(item.part, name),) * 2

    def cells(self, row: SheetRow[Piece], item: Piece) -> list[Span]:
        if self._is_enum:
            return [(_position(item), "")]
        if item.part == HOLE:
            return [(_position(item), "dim"), (_size(item), "info"), ("", "")]
        return [(_position(item), ""), (_size(item), ""), (item.cell.type, "dim")]

    def size(self, item: Piece) -> int:
        return item.cell.size or 0

    def banner(self) -> list[Line]:
        return [[(self.summary, "")]]

    def details(self, row: SheetRow[Piece]) -> Iterator[Line]:
        text = clauses(*map(type_changes.brief, row.item.differences)) or row.name
        if count := row.item.followers:
            text += f"; the next {counted(count, self.noun)} moved as far"
        yield [(text, "bold")]
        yield from declarations(*row.each(lambda piece: piece.cell.type))


def summary_of(change: TypeChange) -> str:
    text = clauses(*type_changes.clauses(change, type_changes.brief))
    is_resized = change.old_size != change.new_size
    return text if is_resized else f"{counted(change.new_size, 'byte')}; {text}"


def mismatched_type(hit: Hit) -> TypeChange | None:
    """The type on which a module disagrees with its library. No table has a row for that."""
    change = hit.detail.change if isinstance(hit.detail, Changed) else None
    is_mismatch = isinstance(hit.cause, BuiltWithOtherTypes)
    return change if is_mismatch and isinstance(change, TypeChange) else None


def mismatch_layout(change: TypeChange) -> LayoutSheet:
    return LayoutSheet(change.rows, summary_of(change), sides=("module", "library"))


def jump_to_mismatch(hit: Hit) -> Jump | None:
    if not (change := mismatched_type(hit)):
        return None
    label = f"{change.keyword} {change.name}"
    return Jump(LayoutSheet, label, make=partial(mismatch_layout, change), enter="Layout")
