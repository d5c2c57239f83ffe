"""A sheet's rows as lines of plain text, with a heading over their cells."""

from collections.abc import Sequence
from typing import Any

from offscope.names.cells import cell_width, padded
from offscope.names.cxx import shortened
from offscope.names.text import printable
from offscope.sides import Side
from offscope.views.sheets.sheet import Sheet, SheetRow

_LONGEST_ALIGNED = 48  # letters; a longer name comes after the cells, which then still line up
_SHORTEST_NAME = 30
_ELLIPSES = 4  # letters; each `…` in a shortened name is printed as two dots


def table(
    sheet: Sheet[Any],
    rows: Sequence[SheetRow[Any]],
    width: int | None = None,
    shared_columns: bool = True,
) -> list[str]:
    """The heading, and then a line for each row of one build.

    To fit a `width`, names are shortened, and remarks may go on a second line.
    """
    if not rows:
        return []
    cells = [sheet.side_cells(row, row.item, Side.NEW) for row in rows]
    columns = []
    for index, column in enumerate(sheet.columns):
        if column.shared and not shared_columns:
            continue
        texts = [line[index][0] for line in cells]
        if column.title and any(texts):  # A bar has no title.
            columns.append(_aligned([column.title, *texts], column.right))
    names = [sheet.noun, *(row.text for row in rows)]
    if width is not None:
        room = max(width - sum(cell_width(column[0]) + 2 for column in columns), _SHORTEST_NAME)
        names = [shortened(name, room - _ELLIPSES) for name in names]
    if max(map(cell_width, names)) <= _LONGEST_ALIGNED:
        columns.insert(0, _aligned(names, right=False))
    else:
        columns.append(names)
    heading, *starts = map("  ".join, zip(*columns, strict=True))
    lines = [heading.rstrip()]
    for row, start in zip(rows, starts, strict=True):
        remarks = ", ".join(filter(None, sheet.remarks(row)))
        line = f"{start}  {remarks}".rstrip()
        if remarks and width is not None and cell_width(line) > width:
            lines += [start.rstrip(), f"  {remarks}"]
        else:
            lines.append(line)
    return lines


def _aligned(texts: list[str], right: bool) -> list[str]:
    texts = list(map(printable, texts))
    width = max(map(cell_width, texts))
    return [padded(text, width, right) for text in texts]
