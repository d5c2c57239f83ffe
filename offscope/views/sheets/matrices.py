"""Kernels by target, and options by device link: other rows, folded into a grid."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

from offscope.diff.report import Report
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Row, Setting
from offscope.names.cxx import template
from offscope.names.demangle import readable_kernel
from offscope.names.instructions import STUBS
from offscope.names.text import natural, words
from offscope.views.sheets.device import NO_DEVICE_CODE
from offscope.views.sheets.kernels import Kernels, rows_by_kernel
from offscope.views.sheets.options import OptionSheet
from offscope.views.sheets.pairs import pairs_in
from offscope.views.sheets.sheet import (
    MARK_ROLES,
    Column,
    Line,
    Scope,
    Sheet,
    SheetRow,
    Span,
    common_mark,
)

T = TypeVar("T")
Cells = dict[str, SheetRow[T]]
_FATES = {"-": "lost for", "+": "gained", "~": "changed for", " ": "built for"}
_WORST_FIRST = ("✗", "~○", "+○", "~", "+", "○", "●", "·")


class _Grid(Sheet[Cells[T]]):
    """Each row's item is the rows that it was folded from, by column."""

    two_sided = False
    scrolls = True

    def __init__(
        self,
        rows: list[SheetRow[T]],
        key: Callable[[SheetRow[T]], object],
        column: Callable[[SheetRow[T]], str],
    ) -> None:
        folded: dict[object, Cells[T]] = defaultdict(dict)
        for row in rows:
            folded[key(row)].setdefault(column(row), row)
        self.keys = sorted({name for cells in folded.values() for name in cells}, key=natural)
        super().__init__([self._row(cells) for cells in folded.values()])

    @staticmethod
    def _row(cells: Cells[T]) -> SheetRow[Cells[T]]:
        first, mark = next(iter(cells.values())), common_mark(row.mark for row in cells.values())
        return SheetRow(mark, first.name, first.text, first.file, None, cells)

    def label(self, item: Cells[T]) -> tuple[str, str]:
        first = next(iter(item.values()))
        return first.name, first.text


class Coverage(_Grid[Placed]):
    title = "Matrix"
    tab = Kernels.tab
    noun = "kernel"
    empty = NO_DEVICE_CODE
    groupings = ("template", "file")
    folds_by = "template"
    opens = "code"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return Kernels.is_present(report)

    def __init__(self, report: Report, scope: Scope) -> None:
        self._alone = report.old is None
        cells = []
        for pair in pairs_in(report, scope):
            for rows in rows_by_kernel(pair, scope):
                name = (rows[0].old or rows[0].item).kernel.name
                text = readable_kernel(name)
                for row in rows:
                    mark = " " if self._alone else row.mark
                    cells.append(SheetRow(mark, name, text, pair.path, row.old, row.new, (row,)))
        super().__init__(cells, lambda row: (row.file, row.name), lambda row: row.item.image.target)
        self.keys.sort(key=lambda target: target.startswith("compute_"))
        self.columns = tuple(map(self._column, self.keys))

    @staticmethod
    def _column(target: str) -> Column:
        family, name = "", target or "none"
        if found := re.fullmatch(r"(sm|compute|gfx|spir64(?=_))_?(.+)", target):
            family, name = found[1].replace("compute", "ptx"), found[2]
        name = name.replace(":xnack", "x").replace(":sramecc", "s")
        return Column(name, max(len(name), len(family)), right=True, above=family)

    def banner(self) -> list[Line]:
        legend = [("● built", "info"), ("   ○ stub", "warning"), ("   · not built", "dim")]
        if not self._alone:
            legend += [("   ", ""), ("✗", "lost"), (" lost", "removed")]
            legend += [("   + gained", "added"), ("   ~ changed", "changed")]
        return [legend] if self.rows else []

    def cells(self, row: SheetRow[Cells[Placed]], item: Cells[Placed]) -> list[Span]:
        return [self._cell(item.get(key)) for key in self.keys]

    @staticmethod
    def _cell(row: SheetRow[Placed] | None) -> Span:
        if row is None:
            return "·", "dim"
        if row.mark == "-":
            return "✗", "lost"
        if row.new and row.new.kernel.stub:
            return f"{row.mark}○".strip(), "warning"
        return ("●", "info") if row.mark == " " else (row.mark, MARK_ROLES[row.mark])

    def kernels(self, row: SheetRow[Cells[Placed]]) -> list[tuple[str, Row[Placed]]]:
        return [(row.file, cell.sources[0]) for cell in row.item.values()]

    def group(self, row: SheetRow[Cells[Placed]], by: str) -> str:
        return template(row.text) if by == "template" else row.file

    def details(self, row: SheetRow[Cells[Placed]]) -> Iterator[Line]:
        yield [(row.text, "bold")]
        marks = {key: cell.mark for key, cell in row.item.items()}
        for mark, what in _FATES.items():
            if targets := [key for key in self.keys if marks.get(key) == mark]:
                yield [(f"{what}  ", MARK_ROLES[mark] or "dim"), (", ".join(targets), "")]
        stubs = {key: cell.item.kernel.stub for key, cell in row.item.items()}
        for stub in sorted(filter(None, set(stubs.values()))):
            where = ", ".join(key for key in self.keys if stubs.get(key) == stub)
            yield [(f"{STUBS[stub]} for  ", "warning"), (where, "")]
        yield [("in ", "dim"), (row.file, "")]

    def group_cells(self, rows: list[SheetRow[Cells[Placed]]]) -> list[Span]:
        """For each target, the worst that happened to any of a group's kernels."""
        cells = zip(*(self.cells(row, row.item) for row in rows), strict=True)
        return [min(set(column), key=lambda cell: _WORST_FIRST.index(cell[0])) for column in cells]


def _value(item: Setting) -> str:
    return "●" if item.value is True else words(item.value)


class OptionGrid(_Grid[Setting]):
    title = "Option matrix"
    tab = OptionSheet.tab
    noun = "option"
    opens_on_changes = False
    sortings = ("order", "change")

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return OptionSheet.is_present(report)

    def __init__(self, report: Report, scope: Scope) -> None:
        self._options = OptionSheet(report, scope)
        self.empty = self._options.empty
        rows = [row for row in self._options.rows if row.name[0] != "(" or row.name == "(evidence)"]
        super().__init__(rows, lambda row: row.name, lambda row: row.item.scope)
        # A link that came or went with all its options is no change of each option.
        kept = {link.scope for link in report.links if link.old and link.new}
        for at, row in enumerate(self.rows):
            if marks := [cell.mark for scope, cell in row.item.items() if scope in kept]:
                self.rows[at] = row._replace(mark=common_mark(marks))
        columns = []
        for key in self.keys:
            output, kind, target = [*key.split("/", 2), "", ""][:3]
            title = target if kind == "sycl" else f"{kind}/{target}"
            widest = max(len(self._cell(row.item.get(key))[0]) for row in self.rows)
            width = min(max(len(output), len(title), widest), 24)
            columns.append(Column(title, width, above=output))
        self.columns = tuple(columns)

    @staticmethod
    def _cell(row: SheetRow[Setting] | None) -> Span:
        if row is None:
            return "·", "dim"
        old, new = (_value(item) if item else "" for item in (row.old, row.new))
        text = {"~": f"{old}→{new}", "-": f"- {old}", "+": f"+ {new}"}.get(row.mark, new or old)
        return text, MARK_ROLES[row.mark]

    def cells(self, row: SheetRow[Cells[Setting]], item: Cells[Setting]) -> list[Span]:
        return [self._cell(item.get(key)) for key in self.keys]

    def details(self, row: SheetRow[Cells[Setting]]) -> Iterator[Line]:
        return self._options.details(max(row.item.values(), key=lambda cell: cell.mark != " "))
