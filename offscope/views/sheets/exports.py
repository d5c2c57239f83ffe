"""The exports, and who uses them."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from offscope.diff import export_model
from offscope.diff.report import Report
from offscope.diff.tables.row import Row
from offscope.model import Export, Import
from offscope.names.cxx import group, template
from offscope.names.demangle import readable
from offscope.names.paths import short_file
from offscope.names.text import counted
from offscope.views.sheets.pairs import PairSheet, compared, pairs_in
from offscope.views.sheets.sheet import (
    Column,
    Jump,
    Line,
    Scope,
    SheetRow,
    Span,
    bar,
)

_KINDS = {"function": "func", "absolute": "abs"}


def symbol_label(item: Export | Import) -> tuple[str, str]:
    key = item.key
    if item.name is None:
        return key, key
    return key, readable(item.name) + key[len(item.name) :]


class Exports(PairSheet[Export]):
    noun = "export"
    part = "exports"
    empty = "Nothing here exports a symbol."
    groupings: tuple[str, ...] = ("namespace", "template")
    sortings = ("name", "size", "change")

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(
            report, pairs_in(report, scope), lambda pair: (r for t in pair.exports for r in t.rows)
        )
        self._join_renames()
        files = [file for pair in self.pairs for file in (pair.old, pair.new)]
        loadings = report.analysis.old_loading, report.analysis.loading
        self._users = [loading.users if loading else {} for loading in loadings]
        self._used = sum(bool(self.users(row)) for row in self.rows) if any(self._users) else 0
        self._ordinals = any(file.format == "pe" for file in files)
        self.columns = (
            Column("kind", 9),
            Column(
                "ord/size" if self._ordinals else "size",
                8 if self._ordinals else 7,
                right=True,
                both=13,
            ),
        )
        if self._used:
            self.columns += (Column("users", 5, right=True),)
            self.groupings = ("user", *self.groupings)
            self.enter = "Importers"
        self._inputs = report.analysis.link_inputs
        if self._inputs.files:
            self.columns += (Column("origin", 24, spare=True),)
            self.groupings = ("origin", *self.groupings)
        dlls = [pair.new for pair in self.pairs if pair.new.format == "pe" and pair.new.exports]
        self._fullest = max(((export_model.ordinals_used(f), f.name) for f in dlls), default=None)

    def _join_renames(self) -> None:
        """A removed export and its likely successor share a row."""
        successors: dict[Row[Export], Row[Export]] = {}
        for table in (table for pair in self.pairs for table in pair.exports if table.hints):
            added = {row.item.bare: row for row in table.added}
            for row in table.removed:
                if (hint := table.hints.get(row.item.bare)) and hint.name in added:
                    successors[row] = added.pop(hint.name)
        joined, rows = set(successors.values()), []
        for shown in self.rows:
            if heir := successors.get(shown.sources[0]):
                rows.append(shown._replace(mark="±", new=heir.new, sources=(*shown.sources, heir)))
            elif shown.sources[0] not in joined:
                rows.append(shown)
        self.rows = rows

    def label(self, item: Export) -> tuple[str, str]:
        return symbol_label(item)

    def users(self, row: SheetRow[Export], item: Export | None = None) -> list[str]:
        pair = self.pair(row)
        sides = zip((row.old, row.new), (pair.old, pair.new), self._users, strict=True)
        return sorted(
            {
                module.file.name
                for export, file, users in sides
                if export is not None and (item is None or item is export)
                for module in users.get(file.path, {}).get(export.key, ())
            }
        )

    def is_used(self, row: SheetRow[Export]) -> bool:
        return bool(self.users(row))

    def to_export(self, rows: list[SheetRow[Export]]) -> list[Export]:
        """For a linker. An ordinal is kept only where a consumer imports by it."""
        modules = self.report.analysis.loading.layout.modules
        numbers = {i.ordinal for m in modules for i in m.file.imports if i.name is None}
        # Of a renamed export, the consumers know the old name.
        items = (row.old if row.old and row.mark == "±" else row.item for row in rows)
        named = (item for item in items if item.name)
        return [item if item.ordinal in numbers else replace(item, ordinal=None) for item in named]

    def cells(self, row: SheetRow[Export], item: Export) -> list[Span]:
        kind = "forward" if item.forwarder else _KINDS.get(item.kind or "", item.kind or "")
        number = f"{item.size:,}" if item.size else ""
        if item.ordinal is not None:
            number = f"@{item.ordinal}"
        cells = [
            (f"weak {kind}" if item.binding in ("weak", "unique") else kind, "dim"),
            (number, "dim" if item.kind == "function" and item.size else ""),
        ]
        if self._used:
            cells.append((str(len(self.users(row, item)) or ""), "info"))
        if self._inputs.files:
            cells.append((str(self._inputs.origin(item) or ""), "dim"))
        return cells

    def banner(self) -> list[Line]:
        lines = super().banner()
        if self._fullest:
            (used, name), limit = self._fullest, export_model.ORDINAL_LIMIT
            filled = bar(used, limit, 20)
            role = "warning" if used >= export_model.NEAR_LIMIT else "info"
            lines.append(
                [
                    ("ordinals ", "dim"),
                    (filled, role),
                    ("─" * (20 - len(filled)), "dim"),
                    (f" {used:,} of {limit:,} ({used / limit:.0%})", ""),
                    (f" in {name}" if self.several else "", "dim"),
                ]
            )
        if self._used:
            consumers = counted(len(self.report.analysis.consumers), "consumer")
            lines.append(
                [
                    (f"{self._used:,} are imported by the {consumers}. ", ""),
                    ("g groups by user, then by namespace.", "dim"),
                ]
            )
        return lines

    def group(self, row: SheetRow[Export], by: str) -> str:
        if by == "user":
            users = self.users(row)
            return (
                f"used by {', '.join(_distinct(users, self._names))}"
                if users
                else "used by no consumer"
            )
        if by == "origin":
            return self._inputs.source_of(row.item)
        if by == "namespace":
            return group(row.name)
        return template(readable(row.item.bare)) if by == "template" else row.file

    @cached_property
    def _names(self) -> list[str]:
        return [short_file(consumer.file) for consumer in self.report.analysis.consumers]

    def size(self, item: Export) -> int:
        return item.size or 0

    def about(self, row: SheetRow[Export]) -> Iterator[Line]:
        if users := self.users(row):
            yield [("Needed by ", "info"), (", ".join(users), "")]
        if origin := self._inputs.origin(row.item):
            yield [("From ", "dim"), (str(origin), "")]

        def text(export: Export | None) -> str | None:
            if export is None:
                return None
            notes = (
                export.binding,
                export.visibility,
                export.kind,
                export.size is not None and counted(export.size, "byte"),
                export.ordinal is not None and f"ordinal {export.ordinal}",
                export.forwarder and f"forwards to {export.forwarder}",
                export.version
                and f"{'default ' if export.default else ''}version {export.version}",
            )
            return ", ".join(str(note) for note in notes if note)

        yield compared("is", text(row.old), text(row.new))

    def jump(self, row: SheetRow[Export]) -> Jump | None:
        names, users = {item.name for item in (row.old, row.new) if item}, set(self.users(row))
        if not users:
            return None
        return Jump(
            "Imports",
            f"importers of {row.text}",
            lambda r: r.item.name in names and posixpath.basename(r.file) in users,
        )


def _distinct(names: list[str], among: list[str]) -> list[str]:
    """`basic` for `libpocl-devices-basic.so`, where all the others start alike."""
    shared = len(posixpath.commonprefix(among).rpartition("-")[0]) if len(among) > 1 else 0
    return [
        short_file(name)[shared:].lstrip("-").partition(".")[0] if shared else short_file(name)
        for name in names
    ]
