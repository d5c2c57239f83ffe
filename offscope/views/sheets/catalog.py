"""The sheets by title, and the rows that Enter leads to."""

from collections.abc import Callable
from functools import cache
from typing import Any

from offscope.diff.report import Report
from offscope.views.sheets import (
    device,
    exports,
    files,
    findings,
    gpus,
    imports,
    kernels,
    matrices,
    options,
    size,
)
from offscope.views.sheets.sheet import Jump, Scope, Sheet, SheetRow

SHEETS: dict[str, Callable[[Report, Scope], Sheet[Any]]] = {
    "Summary": findings.Findings,
    "Exports": exports.Exports,
    "Imports": imports.Imports,
    "Kernels": kernels.Kernels,
    "Matrix": matrices.Coverage,
    "Images": device.Images,
    "GPUs": gpus.GpuSheet,
    "Targets": device.Targets,
    "Options": options.OptionSheet,
    "Option matrix": matrices.OptionGrid,
    "Facts": files.FactSheet,
    "Sections": files.Sections,
    "Size": size.SizeSheet,
}


class Sheets:
    """The sheets of one report. Each is made when it is first asked for."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.get = cache(lambda title, scope: SHEETS[title](report, scope))
        self.present = _with_rows(report)

    def follow(self, jump: Jump) -> tuple[Sheet[Any], list[SheetRow[Any]]]:
        if jump.ruling and not jump.keep:
            changes = findings.Changes(jump.ruling)
            return changes, changes.rows
        sheet = self.get(jump.title, jump.scope)
        return sheet, list(filter(jump.keep, sheet.rows))

    def first_title(self) -> str:
        """The sheet to open on: the summary, or what a lone build has most to show of."""
        if self.report.analysis.old or self.report.gaps:
            return "Summary"
        return next(t for t in ("Exports", "Kernels", "Options", "Facts") if t in self.present)


def _with_rows(report: Report) -> set[str]:
    """The titles of the sheets that have rows. Making a large build's sheets would take seconds."""
    analysis = report.analysis
    sides = [file for pair in analysis.by_path.values() for file in (pair.old, pair.new)]
    images = [image for file in sides for image in file.images]
    have = {
        ("Summary", "Facts"): True,
        ("Exports",): any(pair.old.exports or pair.new.exports for pair in analysis.pairs),
        ("Imports",): any(file.imports for file in sides),
        ("Kernels", "Matrix"): any(image.kernels for image in images),
        ("Images", "GPUs", "Targets"): bool(images),
        ("Options", "Option matrix"): bool(analysis.links),
        ("Sections",): any(file.sections for file in sides),
        ("Size",): bool(analysis.new.size) and not analysis.new.single,
    }
    return {title for titles, present in have.items() if present for title in titles}
