"""An environment from the top: its packages, their modules, and what each module needs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.model import File
from offscope.names.demangle import readable
from offscope.names.text import counted
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, Sheet, SheetRow, Span, Tab
from offscope.views.wording import findings

if TYPE_CHECKING:
    from offscope.views.wording.environment import PackageRow

_TAB = Tab(0, "Packages")


def _told(rulings: list[Ruling], report: Report) -> Iterator[Line]:
    for ruling in rulings:
        yield [(f"{ruling.level} ", ruling.level), (findings.heading(ruling, report), "")]
        if remedy := findings.remedy(ruling, in_tui=True):
            yield [("Fix: ", "bold"), (remedy, "")]


class _Plain(Sheet[Any]):
    two_sided = False
    opens_on_changes = False
    marks_one_build = True
    sortings = ("order", "name")


class InstalledPackages(_Plain):
    title = "Packages"
    tab = _TAB
    noun = "package"
    enter = "Modules"
    name_room = 24

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return bool(report.new.environment and report.new.environment.packages)

    def __init__(self, report: Report, scope: Scope) -> None:
        from offscope.views.wording import environment

        self._report, self._words = report, environment
        self.columns = (
            Column("version", 24 if report.old else 12),
            Column("modules", 7, right=True, spare=True),
            Column("findings", 22),
        )
        rulings = [ruling for ruling in report.rulings if not findings.look(ruling).is_of_set]
        rows = environment.rows(report, rulings)
        super().__init__(
            [SheetRow(self._mark(own), *self.label(own), "", None, own) for own in rows]
        )

    def _mark(self, item: PackageRow) -> str:
        if item.level == "breaking":
            return "!"
        if not (item.pair and self._words.has_moved(item.pair, self._report)):
            return " "
        return {(True, False): "-", (False, True): "+"}.get(
            (bool(item.pair.old), bool(item.pair.new)), "~"
        )

    def label(self, item: PackageRow) -> tuple[str, str]:
        return self._words.name(item), self._words.name(item)

    def _paths(self, item: PackageRow) -> frozenset[str]:
        files = item.pair.either.files if item.pair else ()
        named = (hit.file for ruling in item.findings for hit in ruling.hits)
        pairs = self._report.by_path
        return frozenset(p for p in (*files, *named) if p in pairs and pairs[p].new.is_module)

    def cells(self, row: SheetRow[PackageRow], item: PackageRow) -> list[Span]:
        return [
            (self._words.versions(item, self._report), ""),
            (str(len(self._paths(item)) or ""), "dim"),
            (self._words.tally(item), item.level),
        ]

    def details(self, row: SheetRow[PackageRow]) -> Iterator[Line]:
        rulings = row.item.findings or row.item.misfits
        yield from _told(rulings, self._report)
        if not rulings:
            modules = counted(len(self._paths(row.item)), "native module")
            yield [(f"{row.text} has {modules}, and no finding.", "dim")]

    def jump(self, row: SheetRow[PackageRow]) -> Jump | None:
        paths = self._paths(row.item)
        return Jump(_Modules, row.text, scope=Scope(files=paths)) if paths else None


def _hits_by_file(report: Report) -> dict[str, list[tuple[Ruling, Hit]]]:
    rulings = (ruling for ruling in report.rulings if ruling.rule.about_environment)
    return grouped(((own, hit) for own in rulings for hit in own.hits), lambda item: item[1].file)


class _Modules(_Plain):
    title = "Modules"
    tab = _TAB
    noun = "module"
    enter = "Needs"
    columns = (Column("folder", 30, spare=True), Column("state", 16))

    def __init__(self, report: Report, scope: Scope) -> None:
        self._report, self._hits = report, _hits_by_file(report)
        files = [report.by_path[path].new for path in sorted(scope.files or ())]
        health = report.installations[0].new.health
        assert health
        self._stopped_by = health.stopped_by
        self._names = Counter(file.name for file in files)
        files.sort(key=self._weight)
        super().__init__(list(map(self._row, files)))

    def _weight(self, file: File) -> tuple[bool, bool, bool]:
        is_breaking = self._level(file) == "breaking"
        return not is_breaking, file.path not in self._hits, file.path not in self._stopped_by

    def _row(self, file: File) -> SheetRow[File]:
        mark = "!" if self._level(file) == "breaking" else " "
        return SheetRow(mark, *self.label(file), file.path, None, file)

    def _level(self, file: File) -> str:
        return next((ruling.level for ruling, _ in self._hits.get(file.path, ())), "")

    def label(self, item: File) -> tuple[str, str]:
        name = item.name if self._names[item.name] == 1 else item.path.rpartition("-packages/")[2]
        return name, name

    def cells(self, row: SheetRow[File], item: File) -> list[Span]:
        level = self._level(item)
        state = "stopped" if item.path in self._stopped_by else "no finding"
        return [
            (item.folder.rpartition("-packages/")[2], "dim"),
            (level or state, level or "dim"),
        ]

    def details(self, row: SheetRow[File]) -> Iterator[Line]:
        yield [(row.file, "dim")]
        if row.file in self._stopped_by and row.file not in self._hits:
            yield [(f"It needs {self._stopped_by[row.file]}, which does not load.", "")]
        rulings = dict.fromkeys(ruling for ruling, _ in self._hits.get(row.file, ()))
        yield from _told(list(rulings), self._report)

    def jump(self, row: SheetRow[File]) -> Jump | None:
        return Jump(_Needs, row.text, scope=Scope(files=frozenset([row.file])))


class _Need(NamedTuple):
    """An import that fails, or a library that is asked for."""

    name: str
    found: str | None  # the path of the library
    error: str = ""
    near_miss: str | None = None


class _Needs(_Plain):
    title = "Needs"
    tab = _TAB
    noun = "need"
    enter = "Library"
    empty = "This module needs no library."
    columns = (Column("library that was found", 36),)

    def __init__(self, report: Report, scope: Scope) -> None:
        path = min(scope.files or ())
        self._report, health = report, report.installations[0].new.health
        assert health
        module = health.loading.by_path[path]
        needs = {
            own.subject: _Need(own.subject, own.library_path, own.error, own.near_miss)
            for own in health.problems
            if own.module is module
        }
        for name, found in health.loading.needs(module).items():
            needs.setdefault(name, _Need(name, found.module.file.path if found.module else None))
        super().__init__(
            [
                SheetRow("!" if need.error else " ", *self.label(need), path, None, need)
                for need in needs.values()
            ]
        )

    def label(self, item: _Need) -> tuple[str, str]:
        return item.name, readable(item.name.partition("@")[0] or item.name)

    def cells(self, row: SheetRow[_Need], item: _Need) -> list[Span]:
        if item.found:
            return [(item.found.rpartition("-packages/")[2], "")]
        return [("none", "breaking") if item.error else ("the system's, not seen", "dim")]

    def details(self, row: SheetRow[_Need]) -> Iterator[Line]:
        need = row.item
        if need.error:
            yield [(need.error, "breaking")]
        if need.found:
            yield [("Found ", "bold"), (need.found, "")]
        if need.near_miss:
            yield [("It has ", "bold"), (readable(need.near_miss), "")]

    def jump(self, row: SheetRow[_Need]) -> Jump | None:
        need = row.item
        if not need.found or need.found not in self._report.by_path:
            return None

        def is_shown(export: SheetRow[Any]) -> bool:
            return not need.near_miss or any(item.name == need.near_miss for item in export.items)

        scope = Scope(files=frozenset([need.found]))
        return Jump(TableName.EXPORTS, need.found.rpartition("/")[2], is_shown, scope=scope)
