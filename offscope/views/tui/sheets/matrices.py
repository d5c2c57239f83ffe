"""Kernels by target, and options by device link: other rows, folded into a grid."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from offscope.diff.rules.common import words
from offscope.names.cxx import template
from offscope.names.text import natural
from offscope.views.tui.sheets.device import NO_DEVICE_CODE, Kernels
from offscope.views.tui.sheets.options import Options
from offscope.views.tui.sheets.sheet import Column, Jump, Line, Row, Scope, Sheet, Span
from offscope.views.tui.sheets.view import View

_ROLES = {"+": "added", "-": "removed", "~": "changed", " ": ""}


class _Grid(Sheet):
    """Each row's item is the rows that it was folded from, by column."""

    two_sided = False
    scrolls = True

    def __init__(
        self, rows: list[Row], key: Callable[[Row], object], column: Callable[[Row], str]
    ) -> None:
        folded: dict[object, dict[str, Row]] = defaultdict(dict)
        for row in rows:
            folded[key(row)].setdefault(column(row), row)
        self.keys = sorted({name for cells in folded.values() for name in cells}, key=natural)
        super().__init__([self._row(cells) for cells in folded.values()])

    @staticmethod
    def _row(cells: dict[str, Row]) -> Row:
        marks, first = {row.mark for row in cells.values()}, next(iter(cells.values()))
        return Row(
            marks.pop() if len(marks) == 1 else "~", first.name, first.text, first.file, None, cells
        )

    def label(self, item: Any) -> tuple[str, str]:
        first: Row = next(iter(item.values()))
        return first.name, first.text


class Coverage(_Grid):
    noun = "kernel"
    empty = f"{NO_DEVICE_CODE} ← and → go to the other tabs."
    groupings = ("template", "file")
    enter = "Kernels"

    def __init__(self, view: View, scope: Scope) -> None:
        self._alone = view.alone
        super().__init__(
            Kernels(view, scope).rows,
            lambda row: (row.file, row.name),
            lambda row: row.item.image.target,
        )
        self.keys.sort(key=lambda target: target.startswith("compute_"))
        self.columns = tuple(map(self._column, self.keys))

    @staticmethod
    def _column(target: str) -> Column:
        found = re.fullmatch(r"(sm|compute|gfx|spir64(?=_))_?(.+)", target)
        family, name = (
            (found[1].replace("compute", "ptx"), found[2]) if found else ("", target or "none")
        )
        name = name.replace(":xnack", "x").replace(":sramecc", "s")
        return Column(name, max(len(name), len(family)), right=True, above=family)

    def banner(self) -> list[Line]:
        changes = [
            ("   - lost", "removed"),
            ("   + gained", "added"),
            ("   ~ figures changed", "changed"),
        ]
        return [
            [("● built", "info"), ("   · not built", "dim"), *([] if self._alone else changes)]
        ] * bool(self.rows)

    def cells(self, row: Row, item: Any) -> list[Span]:
        marks = (item[key].mark if key in item else "" for key in self.keys)
        return [
            ("·", "dim") if not mark else ("●", "info") if mark == " " else (mark, _ROLES[mark])
            for mark in marks
        ]

    def group(self, row: Row, by: str) -> str:
        return template(row.text) if by == "template" else row.file

    def details(self, row: Row) -> Iterator[Line]:
        yield [(row.text, "bold")]
        for mark, what in (
            ("-", "lost for"),
            ("+", "gained"),
            ("~", "changed for"),
            (" ", "built for"),
        ):
            if targets := [
                key for key in self.keys if key in row.new and row.new[key].mark == mark
            ]:
                yield [(f"{what}  ", _ROLES[mark] or "dim"), (", ".join(targets), "")]
        yield [("in ", "dim"), (row.file, "")]

    def jump(self, row: Row) -> Jump | None:
        return Jump(
            "Kernels", template(row.text), lambda r: (r.file, r.name) == (row.file, row.name)
        )


class OptionGrid(_Grid):
    noun = "option"
    sortings = ("order", "change")

    def __init__(self, view: View, scope: Scope) -> None:
        self._options = Options(view, scope)
        self.empty = self._options.empty
        rows = [row for row in self._options.rows if row.name[0] != "(" or row.name == "(evidence)"]
        super().__init__(rows, lambda row: row.name, lambda row: row.item.scope)
        columns = []
        for key in self.keys:
            output, kind, target = [*key.split("/", 2), "", ""][:3]
            title = target if kind == "sycl" else f"{kind}/{target}"
            widest = max(len(self._cell(row.new.get(key))[0]) for row in self.rows)
            columns.append(
                Column(title, min(max(len(output), len(title), widest), 24), above=output)
            )
        self.columns = tuple(columns)

    @staticmethod
    def _cell(row: Row | None) -> Span:
        if row is None:
            return "·", "dim"
        old, new = (
            item and ("●" if item.value is True else words(item.value))
            for item in (row.old, row.new)
        )
        text = {"~": f"{old}→{new}", "-": f"- {old}", "+": f"+ {new}"}.get(row.mark, new or old)
        return text, _ROLES[row.mark]

    def cells(self, row: Row, item: Any) -> list[Span]:
        return [self._cell(item.get(key)) for key in self.keys]

    def details(self, row: Row) -> Iterator[Line]:
        return self._options.details(max(row.new.values(), key=lambda cell: cell.mark != " "))
