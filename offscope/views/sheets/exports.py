"""The exports, and who uses them."""

import posixpath
from collections.abc import Iterator
from functools import cached_property

from offscope.answers import export_model
from offscope.answers.roles import ExportRole
from offscope.diff.report import Report
from offscope.diff.tables.row import Aspect, Row, TableName
from offscope.model import Export, Import
from offscope.names.cxx import group, template
from offscope.names.demangle import readable
from offscope.names.paths import short_file
from offscope.names.text import counted
from offscope.sides import Side
from offscope.views.sheets.pairs import PairSheet, compared, pairs_in
from offscope.views.sheets.sheet import Column, Jump, Line, Payload, Scope, SheetRow, Span, Tab, bar

_KINDS = {"function": "func", "absolute": "abs"}
_ROLE_GROUPS = {
    ExportRole.INLINE: "copies of inline and template code",
    ExportRole.COMPILER_MADE: "names made by the compiler or linker",
    ExportRole.LEAKED: "leaked from dependencies",
    ExportRole.INCIDENTAL: "not part of an interface",
}


def _described(export: Export) -> str:
    """`a weak function of 32 bytes, in version V1`."""
    noun = {"data": "variable", "tls": "thread-local variable", "function": "function"}
    qualities = (None if export.binding == "global" else export.binding, export.visibility)
    text = " ".join(["a", *filter(None, qualities), noun.get(export.kind or "", "symbol")])
    if export.forwarder:
        text = f"a forwarder to {export.forwarder}"
    if export.size:
        text += f" of {counted(export.size, 'byte')}"
    if export.ordinal is not None:
        text += f", with ordinal {export.ordinal}"
    if export.version:
        text += f", in version {export.version}{'' if export.default else ' (not the default)'}"
    return text


def symbol_label(item: Export | Import) -> tuple[str, str]:
    key = item.key
    if item.name is None:
        return key, key
    return key, readable(item.name) + key[len(item.name) :]


class Exports(PairSheet[Export]):
    title = "Exports"
    tab = Tab(2, "Exports")
    table = TableName.EXPORTS
    noun = "export"
    part = "exports"
    empty = "Nothing here exports a symbol."
    groupings: tuple[str, ...] = ("role", "namespace", "template")
    folds_by = "role"
    lists_exports = True
    sortings = ("name", "size", "change")

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(pair.old.exports or pair.new.exports for pair in report.pairs)

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(
            report, pairs_in(report, scope), lambda pair: (r for t in pair.exports for r in t.rows)
        )
        self._join_renames()
        self._unmark_shifts()
        files = [file for pair in self.pairs for file in (pair.old, pair.new)]
        self._types = None
        if any(file.types and file.types.exports for file in files):
            from offscope.views.sheets.export_types import ExportTypes

            self._types = ExportTypes(report)
            self.rows = self._types.marked(self.rows)
        sides = (side for changes in report.installations for side in changes.sides)
        has_users = any(side.loading.users for side in sides)
        self._used = sum(bool(self.users(row)) for row in self.rows) if has_users else 0
        self._inputs = report.given.link_inputs
        is_pe = [file.format in ("pe", "def") for file in files if file.exports]
        self._has_ordinals, self._has_sizes = any(is_pe), not all(is_pe)
        self.columns = tuple(self._columns())
        if not self.alone and any(ruling.is_quiet for ruling in report.rulings):
            self.grouped = "role"  # so that the names which nobody relies on come last
        if self._used:
            self.groupings = (self.groupings[0], "user", *self.groupings[1:])
            self.enter = "Importers"
        if self._inputs.files:
            self.groupings, self.folds_by = ("origin", *self.groupings), "origin"
        dlls = [pair.new for pair in self.pairs if pair.new.format == "pe" and pair.new.exports]
        self._fullest = max(((export_model.ordinals_used(f), f.name) for f in dlls), default=None)

    def _columns(self) -> Iterator[Column]:
        if self.several:
            yield self.file_column()
        if self._inputs.files:
            yield Column("origin", 24, spare=True, shared=True)
        if self._used:
            yield Column("users", 5, right=True, shared=True)
        yield Column("kind", 9 if self._has_sizes else 7, spare=self.several)
        if self._has_ordinals:
            yield Column("ordinal", 7, right=True, spare=True, both=11)
        if self._has_sizes:
            yield Column("bytes", 7, right=True, spare=self.several, both=13)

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

    def _unmark_shifts(self) -> None:
        """One new name shifts every ordinal after it, and that is no change of those exports."""
        tables = (
            table for pair in self.pairs for table in pair.exports if not table.fixed_ordinals
        )
        changed = (row for table in tables for row in table.changed)
        shifted = {r for r in changed if all(d.aspect is Aspect.ORDINAL for d in r.differences)}
        if shifted:
            self.rows = [r._replace(mark=" ") if r.sources[0] in shifted else r for r in self.rows]

    def label(self, item: Export) -> tuple[str, str]:
        return symbol_label(item)

    def users(self, row: SheetRow[Export]) -> list[str]:
        pair, found = self.pair(row), set[str]()
        for side, export, file in zip(Side, (row.old, row.new), (pair.old, pair.new), strict=True):
            if export and (loading := self.loading(row, side)):
                modules = loading.users.get(file.path, {}).get(export.key, ())
                found.update(module.file.name for module in modules)
        return sorted(found)

    def is_used(self, row: SheetRow[Export]) -> bool:
        return bool(self.users(row))

    def cells(self, row: SheetRow[Export], item: Export) -> list[Span]:
        kind = "forward" if item.forwarder else _KINDS.get(item.kind or "", item.kind or "")
        cells = []
        if self.several:
            cells.append((short_file(row.file), "dim"))
        if self._inputs.files:
            cells.append((str(self._inputs.origin(item) or ""), "dim"))
        if self._used:
            cells.append((str(len(self.users(row)) or ""), "info"))
        cells.append((f"weak {kind}" if item.binding in ("weak", "unique") else kind, "dim"))
        if self._has_ordinals:
            cells.append(("" if item.ordinal is None else str(item.ordinal), "dim"))
        if self._has_sizes:
            size = f"{item.size:,}" if item.size else ""
            cells.append((size, "dim" if item.kind == "function" else ""))
        return cells

    def remarks(self, row: SheetRow[Export]) -> list[str]:
        export = row.item
        remarks = []
        if export.binding not in (None, "global", "weak"):
            remarks.append(export.binding)
        if export.forwarder:
            remarks.append(f"-> {export.forwarder}")
        return remarks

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
            count = f"{self._used:,} of {counted(len(self.rows), 'export')}"
            verb = "is" if self._used == 1 else "are"
            hint = "U shows only those."
            lines.append([(f"{count} {verb} needed by consumers. ", ""), (hint, "dim")])
        return lines

    def group(self, row: SheetRow[Export], by: str) -> str:
        if by == "user":
            users = _distinct(self.users(row), self._names)
            return f"used by {', '.join(users) or 'no consumer'}"
        if by == "origin":
            return self._inputs.source_of(row.item)
        if by == "role":
            side = Side.OLD if row.new is None else Side.NEW
            role = self.changes_of(row).interface(self.pair(row), side).of(row.item)
            return _ROLE_GROUPS.get(role) or group(row.name)
        if by == "namespace":
            return group(row.name)
        return template(readable(row.item.bare)) if by == "template" else super().group(row, by)

    def group_rank(self, name: str) -> int:
        return name in _ROLE_GROUPS.values() or name.endswith("no consumer")

    @cached_property
    def _names(self) -> list[str]:
        return [short_file(consumer.file) for consumer in self.report.consumers]

    def size(self, item: Export) -> int:
        return item.size or 0

    def about(self, row: SheetRow[Export]) -> Iterator[Line]:
        if self._types:
            yield from self._types.lines(row)
        if users := self.users(row):
            yield [("Needed by ", "info"), (", ".join(users), "")]
        if origin := self._inputs.origin(row.item):
            yield [("From ", "dim"), (str(origin), "")]
        yield compared("", *row.each(_described))

    def payloads(self, row: SheetRow[Export]) -> list[Payload]:
        pair = self.pair(row)
        sides = zip(Side, (pair.old, pair.new), (row.old, row.new), strict=True)
        return [
            Payload(side, file, export)
            for side, file, export in sides
            if export and export.kind == "data" and file.is_module
        ]

    def jump_to_types(self, row: SheetRow[Export]) -> Jump | None:
        return self._types.jump(row) if self._types else None

    def jump(self, row: SheetRow[Export]) -> Jump | None:
        names, users = {item.name for item in row.items}, set(self.users(row))
        if not users:
            return self.jump_to_types(row)
        return Jump(
            TableName.IMPORTS,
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
