"""Imports, sections and facts."""

from collections.abc import Iterator

from offscope.diff.knowledge.libraries import is_python_api, origin_of, system_may_supply
from offscope.diff.loading.failure import Fault
from offscope.diff.loading.process import Binding, State
from offscope.diff.report import Report
from offscope.diff.tables.row import Row, Setting
from offscope.model import Import, Section
from offscope.names.cxx import group
from offscope.names.paths import short_file
from offscope.names.text import size_text, words
from offscope.sides import Both, Side
from offscope.views.sheets.exports import symbol_label
from offscope.views.sheets.pairs import PairSheet, compared, own_part, pairs_in
from offscope.views.sheets.sheet import Column, Jump, Line, Payload, Scope, SheetRow, Span, bar

_STATES: dict[State | None, Span] = {
    State.REFUSED: ("missing", "breaking"),
    State.BOUND: ("ok", "added"),
}


class Imports(PairSheet[Import]):
    noun = "import"
    part = "imports"
    empty = "Nothing here imports a symbol."
    groupings: tuple[str, ...] = ("library", "namespace")
    folds_by = "library"
    enter = "Provider"

    def __init__(self, report: Report, scope: Scope) -> None:
        analysis = report.analysis
        self._loadings = Both(analysis.old_loading, analysis.loading)
        self._failing = {
            (f.module.file.path, f.item) for f in analysis.failures if f.fault is not Fault.BORROWED
        }
        super().__init__(report, pairs_in(report, scope, consumers=True), lambda pair: pair.imports)
        self.columns = (Column("from", 20, shared=True), Column("state", 7, both=11))
        if self.several:
            self.columns = (self.file_column("needed by"), *self.columns)

    def row(self, file: str, row: Row[Import]) -> SheetRow[Import]:
        shown = super().row(file, row)
        return shown._replace(mark="!") if self._state(shown, Side.NEW) is State.REFUSED else shown

    def _binding(self, row: SheetRow[Import], side: Side) -> Binding | None:
        loading, pair = side.of(*self._loadings), self.pair(row)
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
                moved = self.report.analysis.new_paths if side is Side.OLD else {}
                return moved.get(path, path), found.export.key
        return None

    def side_cells(self, row: SheetRow[Import], item: Import, side: Side) -> list[Span]:
        state = self._state(row, side)
        note = _STATES.get(state)
        if not note and (item.weak or item.delay):
            note = "weak" if item.weak else "delay", "dim"
        cells = [(self.group(row, "library"), "dim"), note or ("", "")]
        return [(short_file(row.file), "dim"), *cells] if self.several else cells

    def group(self, row: SheetRow[Import], by: str) -> str:
        if by == "library":
            provider = self._provider(row)
            return short_file(provider[0]) if provider else row.item.library or self._guess(row)
        return group(row.name) if by == "namespace" else row.file

    def _guess(self, row: SheetRow[Import]) -> str:
        """An ELF import without a version names no library, but few of the needed ones can have it."""
        name, pair = row.item.name or "", self.pair(row)
        if is_python_api(name):
            return "the Python interpreter"
        if system_may_supply(name):
            return "the C++ library" if name.startswith("_Z") else "the C library"
        file, loading = (
            (pair.new, self._loadings.new) if row.new else (pair.old, self._loadings.old)
        )
        module = loading.by_path.get(file.path) if loading else None
        needs = loading.needs(module) if loading and module else {}
        open_ = [
            n for n, found in needs.items() if not (found.module or origin_of(n).exports_known)
        ]
        if row.item.weak or not open_:
            return "whatever has it"
        return short_file(open_[0]) if len(open_) == 1 else f"one of {len(open_)} libraries"

    def about(self, row: SheetRow[Import]) -> Iterator[Line]:
        found = self._binding(row, Side.NEW)
        if found and found.state is State.BOUND and found.provider:
            yield [("Supplied by ", "added"), (found.provider.file.path, "")]
        elif self._state(row, Side.NEW) is not State.REFUSED:
            yield [
                (
                    f"From {self.group(row, 'library')}, outside these inputs, so not checked.",
                    "dim",
                )
            ]

    def jump(self, row: SheetRow[Import]) -> Jump | None:
        provider = self._provider(row)
        return provider and Jump(
            "Exports",
            f"provider of {row.text}",
            lambda r: (
                r.file == provider[0] and any(e and e.key == provider[1] for e in (r.old, r.new))
            ),
        )


class Sections(PairSheet[Section]):
    noun = "section"
    part = "sections"
    empty = "Nothing here has sections."
    columns = (Column("", 3, spare=True), Column("size", 10, right=True, both=19), Column("", 14))
    sortings = ("size", "growth", "name", "change")
    name_room = 20
    opens_on_changes = False
    enter = "Bytes"

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.sections)
        self.grouped = "file" if self.several else None
        self._largest = max(
            (s.size for row in self.rows for s in (row.old, row.new) if s), default=0
        )

    def label(self, item: Section) -> tuple[str, str]:
        return item.name, item.name

    def cells(self, row: SheetRow[Section], item: Section) -> list[Span]:
        return [
            (item.flags, "dim"),
            (size_text(item.size), ""),
            (bar(item.size, self._largest, 14), "bar"),
        ]

    def size(self, item: Section) -> int:
        return item.size

    def about(self, row: SheetRow[Section]) -> Iterator[Line]:
        yield compared("bytes", *(f"{s.size:,}" if s else None for s in (row.old, row.new)))

    def payloads(self, row: SheetRow[Section]) -> list[Payload]:
        pair = self.pair(row)
        sides = zip(Side, (pair.old, pair.new), (row.old, row.new), strict=True)
        return [
            Payload(side, file, section)
            for side, file, section in sides
            if section and section.offset is not None
        ]


class FactSheet(PairSheet[Setting]):
    noun = "fact"
    sortings = ("order", "name", "change")
    columns = (Column("value", 0),)

    def __init__(self, report: Report, scope: Scope) -> None:
        pairs = pairs_in(report, scope)
        if not scope.files:
            pairs = [pair for pair in pairs if not (pair.old.opaque or pair.new.opaque)]
        super().__init__(
            report, pairs, lambda p: (*p.facts.values(), *p.needed, *p.compilers.settings)
        )
        self.grouped = "file" if self.several else None

    def label(self, item: Setting) -> tuple[str, str]:
        text = f"{item.scope} {item.name.replace('_', ' ') if item.name.isidentifier() else item.name}".strip()
        return text, text

    def cells(self, row: SheetRow[Setting], item: Setting) -> list[Span]:
        if item.value is True:
            return [("yes", "")]
        return [
            (f"{item.value:,}" if type(item.value) is int else words(own_part(item.value, row)), "")
        ]

    def about(self, row: SheetRow[Setting]) -> Iterator[Line]:
        yield compared("", *(item.value if item else None for item in (row.old, row.new)))
