"""The packages of a set, one row each."""

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from offscope.diff.report import Report
from offscope.names.paths import package_root
from offscope.views.sheets.files import FILES_TAB
from offscope.views.sheets.sheet import Column, Line, Scope, Sheet, SheetRow, Span
from offscope.views.wording import findings

if TYPE_CHECKING:
    from offscope.diff.release import PackageOutcome


class PackageSheet(Sheet["PackageOutcome"]):
    title = "Packages"
    tab = FILES_TAB
    noun = "package"
    columns = (Column("outcome", 32),)
    two_sided = False
    groupings = ("outcome",)
    folds_by = "outcome"
    opens_on_changes = False
    sortings = ("order", "name", "change")

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return bool(report.packages)

    def __init__(self, report: Report, scope: Scope) -> None:
        from offscope.views.wording import packages, release

        outcomes = report.package_outcomes
        self._report = report
        self._states = {own.path: release.state(own, report) for own in outcomes}
        self._roles = {own.path: release.role(own) for own in outcomes}
        self._labels = packages.each_labelled([own.path for own in outcomes])
        if scope.files is not None:
            roots = set(map(package_root, scope.files))
            outcomes = [own for own in outcomes if own.path in roots]
        rows = [
            SheetRow(self._mark(own), *self.label(own), own.path, None, own) for own in outcomes
        ]
        super().__init__(rows)

    def _mark(self, outcome: "PackageOutcome") -> str:
        if not outcome.new:
            return "-"
        if self._report.old and not outcome.old:
            return "+"
        return "~" if self._roles[outcome.path] else " "

    def label(self, item: "PackageOutcome") -> tuple[str, str]:
        return posixpath.basename(item.path), self._labels[item.path]

    def cells(self, row: SheetRow["PackageOutcome"], item: "PackageOutcome") -> list[Span]:
        return [(self._states[item.path], self._roles[item.path] or "dim")]

    def group(self, row: SheetRow["PackageOutcome"], by: str) -> str:
        return self._states[row.file]

    def details(self, row: SheetRow["PackageOutcome"]) -> Iterator[Line]:
        outcome = row.item
        yield [(outcome.path, "bold")]
        if outcome.new:
            yield from ([("compared with  ", "dim"), (old, "")] for old in outcome.old)
        for ruling in outcome.rulings:
            yield [(f"{ruling.level}  ", ruling.level), (findings.message(ruling), "")]
