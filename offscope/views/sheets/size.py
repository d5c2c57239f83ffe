"""What a package's bytes are spent on."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from offscope.answers import sizes
from offscope.diff.report import Report
from offscope.grouping import grouped
from offscope.names.text import signed_size, size_text
from offscope.views.sheets.files import FILES_TAB
from offscope.views.sheets.pairs import compared
from offscope.views.sheets.sheet import Column, Line, Scope, Sheet, SheetRow, Span, bar

_BAR = 14


class Spent(NamedTuple):
    """The bytes of one target or of debug information in all files, or the rest of one file."""

    use: str
    size: int


class SizeSheet(Sheet[Spent]):
    title = "Size"
    tab = FILES_TAB
    noun = "part"
    columns = (
        Column("change", 10, right=True, shared=True),
        Column("size", 10, right=True, both=19),
        Column("", _BAR),
    )
    sortings = ("size", "growth", "name")
    name_room = 20
    opens_on_changes = False

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return bool(report.new.size) and not report.new.single

    def __init__(self, report: Report, scope: Scope) -> None:
        old, new = report.old, report.new
        self._shares = report.growth.new.most_common()
        self.is_paired = bool(old and old.size and old.packed == new.packed)
        after = dict(sizes.by_use(report.growth.new))
        before = dict(sizes.by_use(report.growth.old)) if self.is_paired else {}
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

    @cached_property
    def _shares_by_use(self) -> dict[str, list[tuple[sizes.Share, int]]]:
        return grouped(self._shares, lambda item: item[0].name)

    def remarks(self, row: SheetRow[Spent]) -> list[str]:
        """The files that the bytes are in, with the largest share first."""
        shares = self._shares_by_use.get(row.name, [])
        if len(shares) != 1:
            return [f"{size_text(size)} in {share.file}" for share, size in shares]
        # A row that is named after its file lacks only the folder.
        [(share, _)] = shares
        place = share.file if share.use else share.file.removesuffix(row.name)
        return [f"in {place}"] if place else []

    def size(self, item: Spent) -> int:
        return item.size

    def details(self, row: SheetRow[Spent]) -> Iterator[Line]:
        yield [(row.text, "bold")]
        yield compared("bytes", *row.each(lambda item: f"{item.size:,}"))
        yield [
            (
                "This is an estimate: it assumes that all parts of a file compress equally well.",
                "dim",
            )
        ]
