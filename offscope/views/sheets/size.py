"""What a package's bytes are spent on."""

from collections.abc import Iterator
from typing import NamedTuple

from offscope.answers import sizes
from offscope.diff.report import Report
from offscope.names.text import signed_size, size_text
from offscope.views.sheets.pairs import compared
from offscope.views.sheets.sheet import Column, Line, Scope, Sheet, SheetRow, Span, bar

_BAR = 14


class Spent(NamedTuple):
    """The bytes of one target or of debug information in all files, or the rest of one file."""

    use: str
    size: int


class SizeSheet(Sheet[Spent]):
    noun = "part"
    columns = (
        Column("change", 10, right=True, shared=True),
        Column("size", 10, right=True, both=19),
        Column("", _BAR),
    )
    sortings = ("size", "growth", "name")
    name_room = 20
    opens_on_changes = False

    def __init__(self, report: Report, scope: Scope) -> None:
        old, new = report.analysis.old, report.analysis.new
        after = dict(sizes.causes(list(sizes.breakdown(new).items())))
        self.is_paired = bool(old and old.size and old.packed == new.packed)
        before = {}
        if old and self.is_paired:
            before = dict(
                sizes.causes(list(sizes.breakdown(old, report.analysis.new_paths).items()))
            )
        rows = []
        for use in after | before:
            was, now = (
                Spent(use, side[use]) if side.get(use) else None for side in (before, after)
            )
            if was or now:
                rows.append(SheetRow(self._mark(was, now), use, use, "", was, now))
        super().__init__(sorted(rows, key=lambda row: -max(item.size for item in row.items)))
        self.two_sided = self.is_paired

    def _mark(self, old: Spent | None, new: Spent | None) -> str:
        if not self.is_paired:
            return " "
        if not (old and new):
            return "+" if new else "-"
        # Packing alone moves a size by a little.
        return "~" if 100 * abs(new.size - old.size) > old.size else " "

    def label(self, item: Spent) -> tuple[str, str]:
        return item.use, item.use

    def cells(self, row: SheetRow[Spent], item: Spent) -> list[Span]:
        change = (row.new.size if row.new else 0) - (row.old.size if row.old else 0)
        return [
            (signed_size(change) if row.mark != " " else "", "changed"),
            (size_text(item.size), ""),
            (bar(item.size, self.largest, _BAR), "bar"),
        ]

    def size(self, item: Spent) -> int:
        return item.size

    def details(self, row: SheetRow[Spent]) -> Iterator[Line]:
        yield [(row.text, "bold")]
        yield compared("bytes", *row.each(lambda item: f"{item.size:,}"))
        yield [("A file's parts are taken to pack as well as the whole file does.", "dim")]
