"""The sheets by title."""

from collections.abc import Callable
from typing import Any

from offscope.diff.report import Report
from offscope.views.sheets import device, exports, findings, gpus, host, matrices, options
from offscope.views.sheets.sheet import Scope, Sheet

SHEETS: dict[str, Callable[[Report, Scope], Sheet[Any]]] = {
    "Findings": findings.Findings,
    "Exports": exports.Exports,
    "Imports": host.Imports,
    "Sections": host.Sections,
    "Images": device.Images,
    "Kernels": device.Kernels,
    "Targets": device.Targets,
    "Matrix": matrices.Coverage,
    "Options": options.OptionSheet,
    "Option matrix": matrices.OptionGrid,
    "Facts": host.FactSheet,
    "GPUs": gpus.GpuSheet,
}


def first_title(report: Report) -> str:
    """The sheet to open on: the findings, or what a lone build has most to show of."""
    files = report.analysis.new.files
    if report.analysis.old or report.gaps:
        return "Findings"
    if any(file.exports for file in files):
        return "Exports"
    if any(file.images for file in files):
        return "Kernels"
    return "Options" if any(file.option_sets for file in files) else "Facts"
