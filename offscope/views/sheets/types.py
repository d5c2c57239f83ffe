"""The structs, classes and enums behind the exports, and the exports whose own types changed."""

from collections.abc import Hashable, Iterator
from functools import cache, partial
from typing import Any, NamedTuple

from offscope.diff.report import Report
from offscope.diff.result import SEVERITIES
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.row import Row, TableName
from offscope.diff.types.table import LibraryTypes, SignatureRow, TypeRow
from offscope.grouping import grouped
from offscope.model.types import Composite, Enum, TypeTable, parts_of
from offscope.names.demangle import readable
from offscope.names.paths import short_file
from offscope.names.text import counted, listed
from offscope.views.sheets.declarations import declarations
from offscope.views.sheets.layout import TYPES_TAB, LayoutSheet, jump_to_mismatch, summary_of
from offscope.views.sheets.pairs import PairSheet, compared, pairs_in
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, SheetRow, Span
from offscope.views.wording import type_changes
from offscope.views.wording.look import clauses

_LEVELS = (*SEVERITIES, "accepted", "")
_EXPOSURES = {
    "open": "users can see inside it",
    "handle": "users seem to hold it only by pointer",
    "private": "users cannot see inside it",
}


class Typed(NamedTuple):
    """One side of a row."""

    name: str
    kind: str
    size: int | None = None
    place: str = ""  # the file that defines a type, or an export's declaration


def _typed(name: str, found: Composite | Enum) -> Typed:
    kind = found.keyword if isinstance(found, Composite) else "enum"
    return Typed(name, kind, found.size, found.file)


def _exposure(source: Row[Any]) -> str:
    assert isinstance(source, TypeRow | SignatureRow)
    exposure = source.exposure if isinstance(source, TypeRow) else source.change.exposure
    return type_changes.EXPOSURES[exposure]


def _bytes(row: SheetRow[Typed]) -> str:
    return "→".join(dict.fromkeys(f"{item.size:,}" for item in row.items if item.size is not None))


def _edit(source: Row[Any]) -> str:
    """What was done to it, in a few words."""
    if isinstance(source, SignatureRow):
        return clauses(*map(type_changes.difference, source.change.differences))
    assert isinstance(source, TypeRow)
    return type_changes.root(source.change.root) if source.change else ""


def _likeness(row: SheetRow[Typed]) -> Hashable:
    """Not by the differences, since a driver may only declare what a member points to."""
    source = row.sources[0]
    change = source.change if isinstance(source, TypeRow) else None
    return row.old, row.new, change and tuple((each.old, each.new) for each in change.rows)


def _known_differences(row: SheetRow[Typed]) -> int:
    source = row.sources[0]
    return len(source.change.differences) if isinstance(source, TypeRow) and source.change else 0


def _folded(alike: list[SheetRow[Typed]]) -> SheetRow[Typed]:
    """A library and its drivers share their headers, and a type that they have alike is one row."""
    alike = sorted(alike, key=_known_differences, reverse=True)
    return alike[0]._replace(sources=tuple(row.sources[0] for row in alike))


class Libraries:
    """A report's libraries that have types, by path."""

    def __init__(self, report: Report) -> None:
        self.compared: dict[str, LibraryTypes] = {}
        self.all: dict[str, LibraryTypes] = {}
        for changes in report.installations:
            if changes.types:
                self.compared = changes.types.libraries | self.compared
                self.all = changes.types.lone_libraries | self.all
        self.all |= self.compared

    def layout(self, path: str, row: TypeRow) -> LayoutSheet:
        summary = summary_of(row.change) if row.change else counted(row.new.size or 0, "byte")
        return LayoutSheet(self.all[path].layout(row), summary, paired=path in self.compared)

    def jump_to_layout(self, path: str, row: TypeRow) -> Jump:
        label = f"{_typed(row.name, row.new).kind} {row.name}"
        return Jump(LayoutSheet, label, make=partial(self.layout, path, row), enter="Layout")

    def jump_behind(self, path: str, key: str, text: str) -> Jump | None:
        """To the types that an export leads to. They are looked for only if the jump is taken."""
        library = self.all.get(path)
        if not library or key not in library.new_keys or not _names_a_type(library.old, key):
            return None

        @cache
        def behind() -> set[TypeRow]:
            return set(library.rows_behind(key))

        def is_behind(row: SheetRow[Any]) -> bool:
            return not behind().isdisjoint(row.sources)

        return Jump(Types, f"behind {text}", is_behind, enter="Types")


def _names_a_type(table: TypeTable, key: str) -> bool:
    """Whether a declaration mentions a struct, class or enum that the library itself defines."""
    waiting = [table.exports[key]] if key in table.exports else []
    seen = set(waiting)
    while waiting:
        found = table.types[waiting.pop()]
        if not isinstance(found, Composite | Enum):
            fresh = set(parts_of(found)) - seen
            seen |= fresh
            waiting += fresh
        elif found.size is not None and not found.system:
            return True
    return False


class Types(PairSheet[Typed]):
    title = "Types"
    tab = TYPES_TAB
    table = TableName.TYPES
    noun = "type"
    part = "types"
    empty = "No export leads to a struct, class or enum here."
    groupings: tuple[str, ...] = ("exposure", "header")
    sortings = ("order", "name", "size", "growth")  # The order is that of the findings' severities.
    two_sided = False

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return any(pair.new.types and pair.new.types.exports for pair in report.pairs)

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: ())
        self.libraries = Libraries(report)
        paths = [pair.path for pair in self.pairs if pair.path in self.libraries.all]
        # The library with the most exports is likely to be the one that the types belong to.
        paths.sort(key=lambda path: -len(self.libraries.all[path].new.exports))
        rows = [row for path in paths for row in self._rows_of(path)]
        self._paths = {row.sources[0]: row.file for row in rows}
        rows = [_folded(alike) for alike in grouped(rows, _likeness).values()]
        rows.sort(key=lambda row: (_LEVELS.index(self._level(row)), row.text.lower()))
        self.set_rows(rows)
        has_changes = bool(self.changes)
        columns = [
            Column("kind", 8, spare=has_changes),
            Column("exposure", 8, spare=has_changes),
            Column("bytes", max([5, *(len(_bytes(row)) for row in rows)]), right=True),
        ]
        if has_changes:
            columns += [Column("finding", 8), Column("change", 0)]
        self.columns = tuple(columns)

    def _level(self, row: SheetRow[Typed]) -> str:
        return min((ruling.level for ruling, _ in self.hits(row)), key=_LEVELS.index, default="")

    def _rows_of(self, path: str) -> Iterator[SheetRow[Typed]]:
        library, is_compared = self.libraries.all[path], path in self.libraries.compared
        for row in library.rows:
            old, new = _typed(row.name, row.old), _typed(row.name, row.new)
            yield SheetRow(
                row.mark, row.name, row.name, path, old if is_compared else None, new, (row,)
            )
        for found in library.changed_rows.values():
            if isinstance(found, SignatureRow):
                name = found.change.export
                kind = "variable" if found.change.is_variable else "function"
                old, new = (Typed(name, kind, place=text) for text in (found.old, found.new))
                yield SheetRow("~", *self.label(old), path, old, new, (found,))

    def label(self, item: Typed) -> tuple[str, str]:
        is_export = item.kind in ("function", "variable")
        return item.name, readable(item.name.partition("@")[0]) if is_export else item.name

    def cells(self, row: SheetRow[Typed], item: Typed) -> list[Span]:
        source = row.sources[0]
        cells = [(item.kind, "dim"), (_exposure(source), "dim"), (_bytes(row), "")]
        if self.changes:
            level = self._level(row)
            cells += [(level, level), (_edit(source), "")]
        return cells

    def size(self, item: Typed) -> int:
        return item.size or 0

    def group(self, row: SheetRow[Typed], by: str) -> str:
        source = row.sources[0]
        if by == "header":
            return (row.item.place or "(not known)") if isinstance(source, TypeRow) else "exports"
        return _exposure(source) if by == "exposure" else row.file

    def about(self, row: SheetRow[Typed]) -> Iterator[Line]:
        source = row.sources[0]
        if not isinstance(source, TypeRow):
            yield from declarations(*row.each(lambda item: item.place))
            return
        # A finding on it has said the way already.
        if source.path and not self.hits(row):
            yield [("reached through ", "dim"), (type_changes.path(source.path, 200), "")]
        exposure = _exposure(source)
        place = compared("defined in", *row.each(lambda item: item.place or "an unknown file"))
        yield [*place, (f"   {exposure}: {_EXPOSURES[exposure]}", "dim")]
        if others := [short_file(self._paths[each]) for each in row.sources[1:]]:
            yield [("the same in ", "dim"), (listed(others, 8), "")]

    def hits(self, row: SheetRow[Typed]) -> list[tuple[Ruling, Hit]]:
        """Each finding once, though it has a change for each file."""
        return list({ruling: (ruling, hit) for ruling, hit in reversed(super().hits(row))}.values())

    def jump(self, row: SheetRow[Typed]) -> Jump | None:
        if isinstance(source := row.sources[0], TypeRow):
            return self.libraries.jump_to_layout(row.file, source)
        return self.libraries.jump_behind(row.file, row.name, row.text)


def jump_to_only_layout(ruling: Ruling, report: Report) -> Jump | None:
    """A finding about one type leads straight to its layout, and not to a list of one."""
    hit = ruling.hits[0]
    if any(
        (each.subject, each.old, each.new) != (hit.subject, hit.old, hit.new)
        for each in ruling.hits
    ):
        return None
    if hit.rows and isinstance(hit.rows[0], TypeRow):
        return Libraries(report).jump_to_layout(hit.file, hit.rows[0])
    return jump_to_mismatch(hit)
