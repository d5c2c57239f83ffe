"""What the sheet of exports takes from debug information. It is imported only if there is any."""

from collections.abc import Iterator

from offscope.answers.types.spelling import prototype
from offscope.diff.report import Report
from offscope.diff.types.table import SignatureRow
from offscope.model import Export, File
from offscope.views.sheets.declarations import declarations
from offscope.views.sheets.sheet import Jump, Line, SheetRow
from offscope.views.sheets.types import Libraries


def _prototype(file: File, export: Export | None) -> str | None:
    if not export or not file.types or export.key not in file.types.exports:
        return None
    return prototype(file.types, file.types.exports[export.key], export.key)


class ExportTypes:
    def __init__(self, report: Report) -> None:
        self._report, self._libraries = report, Libraries(report)

    def marked(self, rows: list[SheetRow[Export]]) -> list[SheetRow[Export]]:
        """An export with another signature has changed, though its symbol is as it was."""
        changed = {
            (path, row.change.export): row
            for path, library in self._libraries.compared.items()
            for row in library.changed_rows.values()
            if isinstance(row, SignatureRow)
        }
        return [
            row._replace(mark="~", sources=(*row.sources, changed[row.file, row.name]))
            if (row.file, row.name) in changed
            else row
            for row in rows
        ]

    def prototypes(self, row: SheetRow[Export]) -> tuple[str | None, str | None]:
        pair = self._report.by_path[row.file]
        return _prototype(pair.old, row.old), _prototype(pair.new, row.new)

    def lines(self, row: SheetRow[Export]) -> Iterator[Line]:
        return declarations(*self.prototypes(row))

    def jump(self, row: SheetRow[Export]) -> Jump | None:
        export = row.old if row.file in self._libraries.compared else row.new
        return self._libraries.jump_behind(row.file, export.key, row.text) if export else None
