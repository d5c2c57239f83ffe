"""All the sheets, and the rows that Enter leads to."""

from collections.abc import Callable
from typing import Any, cast

from offscope.diff.report import Report
from offscope.diff.tables.row import TableName
from offscope.views.sheets import (
    device,
    environment,
    exports,
    file_list,
    files,
    findings,
    gpu_overview,
    gpus,
    imports,
    kernels,
    matrices,
    options,
    packages,
    size,
    types,
)
from offscope.views.sheets.sheet import Jump, Scope, Sheet, SheetRow, SheetType
from offscope.views.wording.verdict import side_words

# Those of one tab are in the order in which its key goes through them.
SHEETS: tuple[SheetType, ...] = (
    environment.InstalledPackages,
    findings.Findings,
    exports.Exports,
    imports.Imports,
    kernels.Kernels,
    matrices.Coverage,
    device.Images,
    gpu_overview.GpuOverview,
    device.Targets,
    gpus.GpuSheet,
    options.OptionSheet,
    matrices.OptionGrid,
    packages.PackageSheet,
    file_list.FileList,
    files.FactSheet,
    files.Sections,
    size.SizeSheet,
    types.Types,
)


def sheet_type(wanted: SheetType | TableName) -> SheetType:
    """For a table, the sheet that shows its rows."""
    if isinstance(wanted, TableName):
        return next(kind for kind in SHEETS if kind.table is wanted)
    return wanted


class Sheets:
    """The sheets of one report. Each is made when it is first asked for."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.present = [kind for kind in SHEETS if kind.is_present(report)]
        self._made: dict[tuple[SheetType, Scope], Sheet[Any]] = {}

    def get(self, kind: SheetType, scope: Scope) -> Sheet[Any]:
        if (kind, scope) not in self._made:
            make = cast(Callable[[Report, Scope], Sheet[Any]], kind)
            sheet = self._made[kind, scope] = make(self.report, scope)
            if self.report.are_unrelated:
                sheet.sides = side_words(self.report)
        return self._made[kind, scope]

    def follow(self, jump: Jump) -> tuple[Sheet[Any], list[SheetRow[Any]]]:
        if jump.make:
            made = jump.make()
            return made, made.rows
        if jump.ruling and not jump.keep:
            changes = findings.FindingRows(jump.ruling)
            return changes, changes.rows
        sheet = self.get(sheet_type(jump.to), jump.scope)
        return sheet, list(filter(jump.keep, sheet.rows))

    def first(self) -> SheetType:
        """The sheet to open on: the summary, or what a lone build has most to show of."""
        if environment.InstalledPackages in self.present and not self.report.gaps:
            return environment.InstalledPackages
        if self.report.old or self.report.gaps or self.report.environment:
            return findings.Findings
        preferred = (exports.Exports, kernels.Kernels, options.OptionSheet, files.FactSheet)
        return next(kind for kind in preferred if kind in self.present)
