"""Which GPUs run each library, from which driver on."""

from collections.abc import Iterator

from offscope.answers.running.libraries import libraries
from offscope.answers.running.survey import Reply, for_every_gpu
from offscope.diff.report import Report
from offscope.model import Build
from offscope.views.reports.runs import WORDS, explanation, short_why
from offscope.views.sheets.device import Targets
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, Sheet, SheetRow, Span

_ROLES = {"passed": "added", "failed": "removed", "gap": "warning"}


def _replies(build: Build | None, paths: dict[str, str]) -> dict[tuple[str, str], Reply]:
    """By file and GPU. `paths` gives an old file the path of the new one."""
    if build is None:
        return {}
    found = (reply for library in libraries(build) for reply in for_every_gpu(library))
    return {(paths.get(r.file.path, r.file.path), r.answer.machine.gpu.target): r for r in found}


class GpuSheet(Sheet[Reply]):
    title = "GPUs"
    tab = Targets.tab
    noun = "GPU"
    empty = "There is no GPU code for NVIDIA, AMD or Intel here."
    columns = (
        Column("runs", 7, both=14),
        Column("driver", 6, right=True, both=8),
        Column("from", 30, spare=True, shared=True),
    )
    name_room = 30
    groupings = ("file",)
    sortings = ("order", "change")
    enter = "Targets"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return Targets.is_present(report)

    def __init__(self, report: Report, scope: Scope) -> None:
        analysis = report.analysis
        old = _replies(analysis.old, analysis.new_paths)
        new = _replies(analysis.new, {})
        rows = []
        for file, target in new | old:
            was, now = old.get((file, target)), new.get((file, target))
            if (item := now or was) and (scope.files is None or file in scope.files):
                mark = self._mark(was, now) if analysis.old else " "
                rows.append(SheetRow(mark, *self.label(item), file, was, now))
        super().__init__(rows)
        self.grouped = "file" if len({row.file for row in rows}) > 1 else None

    @staticmethod
    def _mark(old: Reply | None, new: Reply | None) -> str:
        ran, runs = (bool(side and side.answer.with_code) for side in (old, new))
        if ran != runs:
            return "+" if runs else "-"
        if not (ran and old and new):
            return " "
        before, after = ((side.verdict, side.lowest_driver, side.code) for side in (old, new))
        return " " if before == after else "~"

    def label(self, item: Reply) -> tuple[str, str]:
        gpu = item.answer.machine.gpu
        text = f"{gpu.target:8} {', '.join(gpu.products[: max(gpu.shown, 2)])}"
        return " ".join((gpu.target, gpu.family, *gpu.products)), text

    def cells(self, row: SheetRow[Reply], item: Reply) -> list[Span]:
        word, colour = WORDS[item.verdict]
        lowest = item.lowest_driver if item.answer.with_code else ""
        return [(word, _ROLES.get(colour, colour)), (lowest, ""), (short_why(item), "dim")]

    def details(self, row: SheetRow[Reply]) -> Iterator[Line]:
        gpu = row.item.answer.machine.gpu
        yield [(f"{gpu.vendor} {gpu.family} ", "bold"), (", ".join(gpu.products), "")]
        for side, reply in (("old  ", row.old), ("new  ", row.new)):
            if reply and (reply is row.item or row.mark != " "):
                yield [(side if row.mark != " " else "", "dim"), (" ".join(explanation(reply)), "")]

    def jump(self, row: SheetRow[Reply]) -> Jump | None:
        used = {way.target for reply in row.items for way in reply.answer.ways}
        return Jump(
            Targets,
            f"for {row.item.answer.machine.gpu.target}",
            lambda target: target.file == row.file and (target.name in used or not used),
        )
