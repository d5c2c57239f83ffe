"""Which GPUs run the build: a row for each GPU, whatever the number of libraries."""

from collections import Counter
from collections.abc import Iterator
from itertools import compress

from offscope.answers.running.survey import GpuAnswer
from offscope.diff.report import Report
from offscope.grouping import grouped
from offscope.names.paths import is_vendored
from offscope.names.text import counted, listed, natural
from offscope.platforms.gpus.launch import Verdict
from offscope.sides import Side
from offscope.views.sheets.device import Targets
from offscope.views.sheets.gpus import GpuSheet
from offscope.views.sheets.sheet import (
    Column,
    Jump,
    Line,
    Scope,
    Sheet,
    SheetRow,
    Span,
    common_mark,
)
from offscope.views.wording.findings import file_names
from offscope.views.wording.gpus import WORDS, explanation, short_why, shown_joint_verdict

Answers = tuple[GpuAnswer, ...]  # of one GPU, from each library that is built for its vendor

_ROLES = {"passed": "added", "failed": "removed", "gap": "warning"}
_WITHOUT_CODE = "GPUs that it has no code for"
# The worst comes first.
_SHORTFALLS = {
    Verdict.FAILS: "fails",
    Verdict.PARTLY: "partly",
    Verdict.UNKNOWN: "unknown",
    Verdict.JIT: "JIT",
}
_LEGEND: Line = [
    ("native", "added"),
    (" runs as built   ", "dim"),
    ("JIT", "info"),
    (" the driver compiles it   ", "dim"),
    ("partly", "warning"),
    (" some kernels fail", "dim"),
]


class GpuOverview(Sheet[Answers]):
    title = "GPUs"
    tab = Targets.tab
    noun = "GPU"
    empty = GpuSheet.empty
    name_room = 24
    groupings = ("vendor", "family")
    grouped = "vendor"
    opens_folded = False
    sortings = ("order", "change")
    enter = "Targets"

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return GpuSheet.is_present(report)

    def __init__(self, report: Report, scope: Scope) -> None:
        self._by_library = GpuSheet(report, scope)
        self._members = grouped(self._by_library.rows, lambda row: row.name)
        self._names = file_names(report)
        super().__init__(list(map(self._joined, self._members.values())))
        sides = [answers for row in self.rows for answers in row.items]
        widest = max((len(self._code(row)) for row in self.rows), default=0)
        code = Column("from", min(max(widest, 4), 32), spare=True, shared=True)
        columns = {
            code: True,
            Column("runs", 7, both=14): True,
            Column("failing", 7, right=True, both=11): any(map(_failing, sides)),
            Column("driver", 6, right=True, both=8): any(map(_lowest_driver, sides)),
        }
        self.columns, self._shown = tuple(compress(columns, columns.values())), columns.values()

    @staticmethod
    def _joined(members: list[SheetRow[GpuAnswer]]) -> SheetRow[Answers]:
        # A vendored library that runs is of no use where the module beside it does not.
        own = [row for row in members if not is_vendored(row.file)] or members
        old = tuple(row.old for row in own if row.old)
        new = tuple(row.new for row in own if row.new)
        marks = {row.mark for row in members} - {" "}
        mark = common_mark(marks) if marks else " "
        # A GPU is not lost or gained as long as another library runs on it on both sides.
        if marks and _has_code(old) == _has_code(new):
            mark = "~"
        return SheetRow(mark, members[0].name, members[0].text, "", old or None, new or None)

    def label(self, item: Answers) -> tuple[str, str]:
        return self._by_library.label(item[0])

    def banner(self) -> list[Line]:
        return [_LEGEND] if self.rows else []

    def _code(self, row: SheetRow[Answers]) -> str:
        """What it runs from, or how the libraries differ."""
        answers = row.item
        if len(answers) == 1:
            return short_why(answers[0])
        verdicts = Counter(answer.verdict for answer in answers)
        if len(verdicts) > 1:
            worst = next(verdict for verdict in _SHORTFALLS if verdict in verdicts)
            return f"{_SHORTFALLS[worst]} in {verdicts[worst]:,} of {len(answers):,} libraries"
        targets = list(dict.fromkeys(target for answer in answers for target in answer.targets))
        return f"{listed(targets, 1) or 'no code'} in {counted(len(answers), 'library')}"

    def cells(self, row: SheetRow[Answers], item: Answers) -> list[Span]:
        word, colour = WORDS[shown_joint_verdict(item)]
        cells = [(self._code(row), "dim"), (word, _ROLES.get(colour, colour))]
        cells += [(_failing(item), ""), (_lowest_driver(item), "")]
        return list(compress(cells, self._shown))

    def group(self, row: SheetRow[Answers], by: str) -> str:
        gpu = row.item[0].launch.machine.gpu
        if by == "family":
            return f"{gpu.vendor} {gpu.family}"
        return f"{gpu.vendor}" if any(map(_has_code, row.items)) else _WITHOUT_CODE

    def group_rank(self, name: str) -> int:
        return name == _WITHOUT_CODE

    def details(self, row: SheetRow[Answers]) -> Iterator[Line]:
        """Libraries that have the same answer share it. Those that changed, or fail, come first."""
        gpu, members = row.item[0].launch.machine.gpu, self._members[row.name]
        members = sorted(members, key=lambda own: (own.mark == " ", not own.item.refusal))
        for said, alike in grouped(members, _explained).items():
            if len(self._names) > 1:
                yield [(listed([self._names.get(own.file, own.file) for own in alike]), "info")]
            for side, text in said:
                yield [(f"{self.side_label(side)} " if side else "", "dim"), (text, "")]
        yield [(f"{gpu.vendor} {gpu.family}  ", "bold"), (", ".join(gpu.products), "dim")]

    def jump(self, row: SheetRow[Answers]) -> Jump | None:
        used = {
            own.file: {target for answer in own.items for target in answer.targets}
            for own in self._members[row.name]
        }

        def is_used(target: SheetRow[object]) -> bool:
            """Where it has no code, all the targets show what there is instead."""
            return target.file in used and (
                target.name in used[target.file] or not used[target.file]
            )

        return Jump(Targets, f"for {row.item[0].launch.machine.gpu.target}", is_used)


def _has_code(answers: Answers) -> bool:
    return any(answer.launch.with_code for answer in answers)


def _failing(answers: Answers) -> str:
    """The number of kernels that do not run, where others do."""
    count = sum(answer.counts[1] for answer in answers)
    return f"{count:,}" if count and _has_code(answers) else ""


def _lowest_driver(answers: Answers) -> str:
    """With which all of the libraries run."""
    return max((a.lowest_driver for a in answers if a.launch.with_code), key=natural, default="")


def _explained(row: SheetRow[GpuAnswer]) -> tuple[tuple[Side | None, str], ...]:
    if row.mark == " ":
        return ((None, " ".join(explanation(row.item))),)
    sides = (Side.OLD, row.old), (Side.NEW, row.new)
    return tuple((side, " ".join(explanation(answer))) for side, answer in sides if answer)
