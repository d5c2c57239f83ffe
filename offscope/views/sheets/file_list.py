"""The files of a folder or a package, and which of them changed."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tables.files import Pair
from offscope.model import File
from offscope.names.text import counted, signed_size, size_text
from offscope.views.sheets.files import FILES_TAB, FactSheet
from offscope.views.sheets.pairs import compared, pairs_in
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, Sheet, SheetRow, Span
from offscope.views.wording import findings

_BINARIES, _OTHERS = "files that were looked into", "other files"


class FileList(Sheet[File]):
    title = "Files"
    tab = FILES_TAB
    noun = "file"
    empty = "There is no file here."
    groupings = ("kind", "folder")
    grouped = "kind"
    opens_folded = False
    sortings = ("size", "growth", "name", "change")
    enter = "Facts"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return len(report.pairs) > 1

    def __init__(self, report: Report, scope: Scope) -> None:
        self._report, self._names = report, findings.file_names(report)
        self._new_paths = {pair.old.path: pair.path for pair in report.pairs}
        super().__init__([self._row(pair) for pair in pairs_in(report, scope)])
        size = Column("size", 10, right=True, both=19)
        change = Column("change", 10, right=True, shared=True)
        self.columns = (change, size) if report.old else (size,)

    def _row(self, pair: Pair) -> SheetRow[File]:
        old, new = (file if file.path else None for file in (pair.old, pair.new))
        mark = " "
        if self._report.old and not (old and new):
            mark = "+" if new else "-"
        elif old and new and (pair.changed or old.differs_from(new)):
            mark = "~"
        return SheetRow(mark, pair.path, self._names[pair.path], pair.path, old, new)

    def label(self, item: File) -> tuple[str, str]:
        """An old file goes by the name of the new one that it is compared with."""
        return item.path, self._names.get(self._new_paths.get(item.path, item.path), item.path)

    def cells(self, row: SheetRow[File], item: File) -> list[Span]:
        size = ("" if item.size is None else size_text(item.size), "")
        if not self._report.old:
            return [size]
        is_known = all(file.size is not None for file in row.items)
        change = self._growth(row) if is_known else 0
        return [(signed_size(change) if change else "", "changed"), size]

    def _growth(self, row: SheetRow[File]) -> int:
        was, now = row.each(self.size)
        return (now or 0) - (was or 0)

    def size(self, item: File) -> int:
        return item.size or 0

    def sort_key(self, row: SheetRow[File], sorting: str) -> float:
        return self._growth(row) if sorting == "growth" else super().sort_key(row, sorting)

    def group(self, row: SheetRow[File], by: str) -> str:
        if by == "folder":
            return f"{row.item.folder or '.'}/"
        return _OTHERS if row.item.opaque else _BINARIES

    def group_rank(self, name: str) -> int:
        return name == _OTHERS

    def details(self, row: SheetRow[File]) -> Iterator[Line]:
        yield compared("", *row.each(lambda file: file.path))
        for ruling in self._report.rulings:
            if changes := sum(hit.file == row.file for hit in ruling.hits):
                here = (
                    f"  ({counted(changes, 'change')} here)" if changes < len(ruling.hits) else ""
                )
                yield [
                    (f"{ruling.level} ", ruling.level),
                    (findings.message(ruling), ""),
                    (here, "dim"),
                ]

    def jump(self, row: SheetRow[File]) -> Jump | None:
        return Jump(FactSheet, f"of {row.text}", scope=Scope(files=frozenset([row.file])))
