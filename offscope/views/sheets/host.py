"""Imports, sections and facts."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tables.row import Row, Setting
from offscope.model import Import, Section
from offscope.names.cxx import group
from offscope.names.paths import short_file
from offscope.names.text import size_text, words
from offscope.sides import Both, Side
from offscope.views.sheets.exports import symbol_label
from offscope.views.sheets.pairs import PairSheet, compared, pairs_in
from offscope.views.sheets.sheet import (
    Column,
    Jump,
    Line,
    Payload,
    Scope,
    SheetRow,
    Span,
    bar,
)


class Imports(PairSheet[Import]):
    noun = "import"
    part = "imports"
    empty = "Nothing here imports a symbol."
    groupings: tuple[str, ...] = ("library", "namespace")
    enter = "Provider"

    def __init__(self, report: Report, scope: Scope) -> None:
        analysis = report.analysis
        old, new = (
            {(path, item): found for path, (_, items) in side.items() for item, found in items}
            for side in (analysis.old_imports, analysis.imports)
        )
        self._found = Both(old, new)
        super().__init__(report, pairs_in(report, scope, consumers=True), lambda pair: pair.imports)
        self.columns = (Column("from", 18, spare=self.several), Column("", 8))
        if self.several:
            self.columns = (Column("module", 26), *self.columns)

    def row(self, file: str, row: Row[Import]) -> SheetRow[Import]:
        shown = super().row(file, row)
        return shown._replace(mark="!") if self._state(shown, Side.NEW) == "missing" else shown

    def _state(self, row: SheetRow[Import], side: Side) -> str:
        found = side.of(*self._found).get((row.file, row.item))
        return found.state if found else ""

    def label(self, item: Import) -> tuple[str, str]:
        return symbol_label(item)

    def _provider(self, row: SheetRow[Import]) -> tuple[str, str] | None:
        """The path of the pair that supplies it, or did, and the export's key."""
        for side in (Side.NEW, Side.OLD):
            found = side.of(*self._found).get((row.file, row.item))
            if found and found.provider and found.export:
                paths = (
                    p.path
                    for p in self.report.analysis.by_path.values()
                    if side.of(p.old, p.new).path == found.provider.path
                )
                return next(paths, found.provider.path), found.export.key
        return None

    def side_cells(self, row: SheetRow[Import], item: Import, side: Side) -> list[Span]:
        state = self._state(row, side)
        note = {"missing": ("missing", "breaking"), "resolved": ("ok", "added")}.get(state)
        if not note and (item.weak or item.delay):
            note = "weak" if item.weak else "delay", "dim"
        cells = [(self.group(row, "library"), "dim"), note or ("", "")]
        return [(short_file(row.file), "dim"), *cells] if self.several else cells

    def group(self, row: SheetRow[Import], by: str) -> str:
        if by == "library":
            provider = self._provider(row)
            return row.item.library or (short_file(provider[0]) if provider else "(any library)")
        return group(row.name) if by == "namespace" else row.file

    def about(self, row: SheetRow[Import]) -> Iterator[Line]:
        found = self._found.new.get((row.file, row.item))
        if found and found.state == "resolved" and found.provider:
            yield [("Supplied by ", "added"), (found.provider.path, "")]
        elif not found or found.state == "unknown":
            yield [
                (
                    f"From {row.item.library or 'a library'}, outside these inputs, so not checked.",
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
    enter = "Bytes"

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: pair.sections)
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
    columns = (Column("value", -2),)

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
        return [(f"{item.value:,}" if type(item.value) is int else words(item.value), "")]

    def about(self, row: SheetRow[Setting]) -> Iterator[Line]:
        yield compared("is", *(words(item.value) if item else None for item in (row.old, row.new)))
