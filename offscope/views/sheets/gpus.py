"""Which GPUs run each library, from which driver on."""

from collections.abc import Iterator

from offscope.answers.running.survey import GpuAnswer
from offscope.diff.gpus import gpu_table
from offscope.diff.report import Report
from offscope.sides import Side
from offscope.views.sheets.device import Targets
from offscope.views.sheets.sheet import Column, Jump, Line, Scope, Sheet, SheetRow, Span
from offscope.views.wording.gpus import WORDS, explanation, short_why, shown_verdict

_ROLES = {"passed": "added", "failed": "removed", "gap": "warning"}


class GpuSheet(Sheet[GpuAnswer]):
    title = "By library"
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
        rows = {}
        for changes in report.installations:
            for file, row in gpu_table(changes):
                if scope.files is None or file in scope.files:
                    mark = self._mark(row.old, row.new) if report.old else " "
                    name, text = self.label(row.item)
                    rows[file, name] = SheetRow(mark, name, text, file, row.old, row.new)
        super().__init__(list(rows.values()))
        self.grouped = "file" if len({row.file for row in self.rows}) > 1 else None

    @staticmethod
    def _mark(old: GpuAnswer | None, new: GpuAnswer | None) -> str:
        ran, runs = (bool(side and side.launch.with_code) for side in (old, new))
        if ran != runs:
            return "+" if runs else "-"
        if not (ran and old and new):
            return " "
        before, after = ((a.verdict, a.lowest_driver, a.targets, a.counts[1]) for a in (old, new))
        return " " if before == after else "~"

    def label(self, item: GpuAnswer) -> tuple[str, str]:
        gpu = item.launch.machine.gpu
        text = f"{gpu.target:8} {', '.join(gpu.products[: max(gpu.shown, 2)])}"
        return " ".join((gpu.target, gpu.family, *gpu.products)), text

    def cells(self, row: SheetRow[GpuAnswer], item: GpuAnswer) -> list[Span]:
        word, colour = WORDS[shown_verdict(item)]
        lowest = item.lowest_driver if item.launch.with_code else ""
        return [(word, _ROLES.get(colour, colour)), (lowest, ""), (short_why(item), "dim")]

    def details(self, row: SheetRow[GpuAnswer]) -> Iterator[Line]:
        gpu = row.item.launch.machine.gpu
        yield [(f"{gpu.vendor} {gpu.family} ", "bold"), (", ".join(gpu.products), "")]
        for side, answer in zip(Side, (row.old, row.new), strict=True):
            if answer and (answer is row.item or row.mark != " "):
                yield [
                    (f"{self.side_label(side)} " if row.mark != " " else "", "dim"),
                    (" ".join(explanation(answer)), ""),
                ]

    def jump(self, row: SheetRow[GpuAnswer]) -> Jump | None:
        used = {chosen.target for answer in row.items for chosen in answer.launch.runs_from}
        return Jump(
            Targets,
            f"for {row.item.launch.machine.gpu.target}",
            lambda target: target.file == row.file and (target.name in used or not used),
        )
