"""Exports, imports, sections and facts."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from offscope.diff import alignment, export_model
from offscope.diff.result import Change, Finding
from offscope.diff.rules.common import words
from offscope.model import Export, Import
from offscope.names.cxx import group, template
from offscope.names.demangle import readable
from offscope.names.text import counted, size_text
from offscope.views.folding import short_file
from offscope.views.tui.sheets.sheet import Column, Jump, Line, Payload, Row, Scope, Span, bar
from offscope.views.tui.sheets.view import PairSheet, View, compared

_KINDS = {"function": "func", "absolute": "abs"}


def _symbol(item: Export | Import) -> tuple[str, str]:
    key = item.key
    if item.name is None:
        return key, key
    return key, readable(item.name) + key[len(item.name) :]


class Exports(PairSheet):
    noun = "export"
    part = "exports"
    empty = "Nothing here exports a symbol."
    groupings: tuple[str, ...] = ("namespace", "template")
    sortings = ("name", "size", "change")

    def __init__(self, view: View, scope: Scope) -> None:
        super().__init__(view, view.pairs(scope), alignment.exports)
        files = [file for pair in self.pairs for file in (pair.old, pair.new)]
        self._users = [view.analysis.users(old=True), view.analysis.users(old=False)]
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
        dlls = [pair.new for pair in self.pairs if pair.new.format == "pe" and pair.new.exports]
        self._fullest = max(((export_model.ordinals_used(f), f.name) for f in dlls), default=None)

    def label(self, item: Any) -> tuple[str, str]:
        return _symbol(item)

    def users(self, row: Row, item: Export | None = None) -> list[str]:
        pair = self.view.by_path[row.file]
        sides = zip((row.old, row.new), (pair.old, pair.new), self._users, strict=True)
        return sorted(
            {
                name
                for export, file, users in sides
                if export is not None and (item is None or item is export)
                for name in users.get(file.path, {}).get(export.key, ())
            }
        )

    def cells(self, row: Row, item: Any) -> list[Span]:
        kind = "forward" if item.forwarder else _KINDS.get(item.kind, item.kind or "")
        number = (
            f"@{item.ordinal}"
            if item.ordinal is not None
            else f"{item.size:,}"
            if item.size
            else ""
        )
        cells = [
            (f"weak {kind}" if item.binding in ("weak", "unique") else kind, "dim"),
            (number, "dim" if item.kind == "function" and item.size else ""),
        ]
        return cells + [(str(len(self.users(row, item)) or ""), "info")] * bool(self._used)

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
                    (f" in {name}" * self.several, "dim"),
                ]
            )
        if self._used:
            consumers = counted(len(self.view.comparison.consumers), "consumer")
            lines.append(
                [
                    (f"{self._used:,} are imported by the {consumers}. ", ""),
                    ("g groups by user, then by namespace.", "dim"),
                ]
            )
        return lines

    def group(self, row: Row, by: str) -> str:
        if by == "user":
            users = self.users(row)
            return (
                f"used by {', '.join(_distinct(users, self._names))}"
                if users
                else "used by no consumer"
            )
        if by == "namespace":
            return group(row.name)
        return template(readable(row.item.bare)) if by == "template" else row.file

    @cached_property
    def _names(self) -> list[str]:
        return [short_file(consumer.file) for consumer in self.view.comparison.consumers]

    def size(self, item: Any) -> int:
        return item.size or 0

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        export = row.item if row.old is None else row.old
        bare = self.view.changes.get((row.file, export.bare), []) if export.version else []
        return super().changes(row) or bare

    def about(self, row: Row) -> Iterator[Line]:
        if users := self.users(row):
            yield [("Needed by ", "info"), (", ".join(users), "")]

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
                export.version and f"{'default ' * export.default}version {export.version}",
            )
            return ", ".join(str(note) for note in notes if note)

        yield compared("is", text(row.old), text(row.new))

    def jump(self, row: Row) -> Jump | None:
        names, users = {item.name for item in (row.old, row.new) if item}, set(self.users(row))
        if not users:
            return None
        return Jump(
            "Imports",
            f"importers of {row.text}",
            lambda r: r.item.name in names and r.file.rpartition("/")[2] in users,
        )


def _distinct(names: list[str], among: list[str]) -> list[str]:
    """`basic` for `libpocl-devices-basic.so`, where all the others start alike."""
    from os.path import commonprefix

    shared = len(commonprefix(among).rpartition("-")[0]) if len(among) > 1 else 0
    return [
        short_file(name)[shared:].lstrip("-").partition(".")[0] if shared else short_file(name)
        for name in names
    ]


class Imports(PairSheet):
    noun = "import"
    part = "imports"
    empty = "Nothing here imports a symbol."
    groupings: tuple[str, ...] = ("library", "namespace")
    enter = "Provider"

    def __init__(self, view: View, scope: Scope) -> None:
        analysis = view.analysis
        self._found = [
            {(path, item): found for path, (_, items) in side.items() for item, found in items}
            for side in (analysis.old_imports, analysis.imports)
        ]
        super().__init__(view, view.pairs(scope, consumers=True), alignment.imports)
        self.columns = (Column("from", 18, spare=self.several), Column("", 8))
        if self.several:
            self.columns = (Column("module", 26), *self.columns)

    def row(self, file: str, found: alignment.Aligned[Any]) -> Row:
        row = super().row(file, found)
        return row._replace(mark="!") if self._state(row, 1) == "missing" else row

    def _state(self, row: Row, side: int) -> str:
        found = self._found[side].get((row.file, row.item))
        return found.state if found else ""

    def label(self, item: Any) -> tuple[str, str]:
        return _symbol(item)

    def _provider(self, row: Row) -> tuple[str, str] | None:
        """The path of the pair that supplies it, or did, and the export's key."""
        for side in (1, 0):
            found = self._found[side].get((row.file, row.item))
            if found and found.provider and found.export:
                paths = (
                    p.path
                    for p in self.view.by_path.values()
                    if (p.old, p.new)[side].path == found.provider.path
                )
                return next(paths, found.provider.path), found.export.key
        return None

    def side_cells(self, row: Row, item: Any, side: int) -> list[Span]:
        state = self._state(row, side)
        note = (
            ("missing", "breaking")
            if state == "missing"
            else ("ok", "added")
            if state == "resolved"
            else ("weak" if item.weak else "delay" if item.delay else "", "dim")
        )
        return [(short_file(row.file), "dim")] * self.several + [
            (self.group(row, "library"), "dim"),
            note,
        ]

    def group(self, row: Row, by: str) -> str:
        if by == "library":
            provider = self._provider(row)
            return row.item.library or (short_file(provider[0]) if provider else "(any library)")
        return group(row.name) if by == "namespace" else row.file

    def about(self, row: Row) -> Iterator[Line]:
        found = self._found[1].get((row.file, row.item))
        if found and found.state == "resolved" and found.provider:
            yield [("Supplied by ", "added"), (found.provider.path, "")]
        elif not found or found.state == "unknown":
            yield [
                (
                    f"From {row.item.library or 'a library'}, outside these inputs, so not checked.",
                    "dim",
                )
            ]

    def jump(self, row: Row) -> Jump | None:
        provider = self._provider(row)
        return provider and Jump(
            "Exports",
            f"provider of {row.text}",
            lambda r: (
                r.file == provider[0] and any(e and e.key == provider[1] for e in (r.old, r.new))
            ),
        )


class Sections(PairSheet):
    noun = "section"
    part = "sections"
    empty = "Nothing here has sections."
    columns = (Column("", 3, spare=True), Column("size", 10, right=True, both=19), Column("", 14))
    sortings = ("size", "growth", "name", "change")
    name_room = 20
    enter = "Bytes"

    def __init__(self, view: View, scope: Scope) -> None:
        super().__init__(view, view.pairs(scope), alignment.sections)
        self._largest = max(
            (s.size for row in self.rows for s in (row.old, row.new) if s), default=0
        )

    def cells(self, row: Row, item: Any) -> list[Span]:
        return [
            (item.flags, "dim"),
            (size_text(item.size), ""),
            (bar(item.size, self._largest, 14), "bar"),
        ]

    def size(self, item: Any) -> int:
        return int(item.size)

    def about(self, row: Row) -> Iterator[Line]:
        yield compared("bytes", *(s and f"{s.size:,}" for s in (row.old, row.new)))

    def payloads(self, row: Row) -> list[Payload]:
        pair = self.view.by_path[row.file]
        sides = enumerate(((pair.old, row.old), (pair.new, row.new)))
        return [
            Payload(side, file, section)
            for side, (file, section) in sides
            if section and section.offset is not None
        ]


class Facts(PairSheet):
    noun = "fact"
    sortings = ("order", "name", "change")

    def __init__(self, view: View, scope: Scope) -> None:
        pairs = [p for p in view.pairs(scope) if scope.files or not (p.old.opaque or p.new.opaque)]
        super().__init__(view, pairs, alignment.facts)
        self.columns = (Column("value", -2),)
        self.grouped = "file" if self.several else None

    def label(self, item: Any) -> tuple[str, str]:
        return (text := f"{item.scope} {item.name}".strip()), text

    def cells(self, row: Row, item: Any) -> list[Span]:
        return [
            (
                f"{item.value:,}"
                if type(item.value) is int
                else "yes"
                if item.value is True
                else words(item.value),
                "",
            )
        ]

    def about(self, row: Row) -> Iterator[Line]:
        yield compared("is", *(item and words(item.value) for item in (row.old, row.new)))
