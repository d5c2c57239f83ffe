"""The imports, and what supplies them."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tables.row import Row, TableName
from offscope.model import Import
from offscope.names.cxx import group
from offscope.names.paths import short_file
from offscope.platforms.knowledge.libraries import is_python_api, origin_of, system_may_supply
from offscope.platforms.loaders.process import Binding, State
from offscope.sides import Side
from offscope.views.sheets.exports import symbol_label
from offscope.views.sheets.pairs import PairSheet, files_of, pairs_in
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, SheetRow, Span, Tab

_STATES: dict[State | None, Span] = {
    State.REFUSED: ("missing", "breaking"),
    State.BOUND: ("ok", "added"),
}


class Imports(PairSheet[Import]):
    title = "Imports"
    tab = Tab(3, "Imports")
    table = TableName.IMPORTS
    noun = "import"
    part = "imports"
    empty = "Nothing here imports a symbol."
    groupings: tuple[str, ...] = ("library", "namespace")
    folds_by = "library"
    enter = "Provider"
    marks_one_build = True

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(file.imports for file in files_of(report))

    def __init__(self, report: Report, scope: Scope) -> None:
        failures = (f for changes in report.installations for f in changes.loading.failures)
        self._failing = {(failure.module.file.path, failure.item) for failure in failures}
        super().__init__(report, pairs_in(report, scope, consumers=True), lambda pair: pair.imports)
        self.columns = (Column("from", 20, spare=True, shared=True), Column("state", 7, both=11))
        if self.several:
            self.columns = (self.file_column("needed by"), *self.columns)

    def row(self, file: str, row: Row[Import]) -> SheetRow[Import]:
        shown = super().row(file, row)
        return shown._replace(mark="!") if self._state(shown, Side.NEW) is State.REFUSED else shown

    def _binding(self, row: SheetRow[Import], side: Side) -> Binding | None:
        loading, pair = self.loading(row, side), self.pair(row)
        item = side.of(row.old, row.new)
        module = loading.by_path.get(side.of(pair.old, pair.new).path) if loading else None
        return loading.bindings[module].get(item) if loading and module and item else None

    def _state(self, row: SheetRow[Import], side: Side) -> State | None:
        if side is Side.NEW and row.new and (row.file, row.new) in self._failing:
            return State.REFUSED
        binding = self._binding(row, side)
        return binding.state if binding else None

    def label(self, item: Import) -> tuple[str, str]:
        return symbol_label(item)

    def _provider(self, row: SheetRow[Import]) -> tuple[str, str] | None:
        """The path of the pair that supplies it, or did, and the export's key."""
        for side in (Side.NEW, Side.OLD):
            found = self._binding(row, side)
            if found and found.provider and found.export:
                path = found.provider.file.path
                moved = self.changes_of(row).new_paths if side is Side.OLD else {}
                return moved.get(path, path), found.export.key
        return None

    def side_cells(self, row: SheetRow[Import], item: Import, side: Side) -> list[Span]:
        state = self._state(row, side)
        note = _STATES.get(state)
        if not note and (item.weak or item.delay):
            note = "weak" if item.weak else "delayed", "dim"
        cells = [(self.group(row, "library"), "dim"), note or ("", "")]
        return [(short_file(row.file), "dim"), *cells] if self.several else cells

    def remarks(self, row: SheetRow[Import]) -> list[str]:
        """The library as the file names it, if the cell spells it otherwise, and the version."""
        item = row.item
        remarks = []
        if item.library and item.library != self.group(row, "library"):
            remarks.append(item.library)
        if item.version and item.version not in row.text:
            remarks.append(item.version)
        return remarks

    def group(self, row: SheetRow[Import], by: str) -> str:
        if by == "library":
            provider = self._provider(row)
            return short_file(provider[0]) if provider else row.item.library or self._guess(row)
        return group(row.name) if by == "namespace" else super().group(row, by)

    def _guess(self, row: SheetRow[Import]) -> str:
        """An ELF import without a version names no library, but few of the needed ones can have it."""
        name, pair = row.item.name or "", self.pair(row)
        if is_python_api(name):
            return "the Python interpreter"
        if system_may_supply(name):
            return "the C++ library" if name.startswith("_Z") else "the C library"
        side = Side.NEW if row.new else Side.OLD
        file, loading = side.of(pair.old, pair.new), self.loading(row, side)
        module = loading.by_path.get(file.path) if loading else None
        needs = loading.needs(module) if loading and module else {}
        candidates = [
            n for n, found in needs.items() if not (found.module or origin_of(n).exports_known)
        ]
        if row.item.weak or not candidates:
            return "any library that has it"
        return short_file(candidates[0]) if len(candidates) == 1 else "another library"

    def about(self, row: SheetRow[Import]) -> Iterator[Line]:
        found = self._binding(row, Side.NEW)
        if found and found.state is State.BOUND and found.provider:
            yield [("Supplied by ", "added"), (found.provider.file.path, "")]
        elif self._state(row, Side.NEW) is not State.REFUSED:
            library = self.group(row, "library")
            yield [
                (
                    f"It is expected from {library}, which was not seen, so it was not checked.",
                    "dim",
                )
            ]

    def jump(self, row: SheetRow[Import]) -> Jump | None:
        if not (provider := self._provider(row)):
            return None
        file, key = provider
        return Jump(
            TableName.EXPORTS,
            f"provider of {row.text}",
            lambda other: other.file == file and any(item.key == key for item in other.items),
        )
