"""The report of `offscope runs` on an environment: one line for each package."""

from offscope.answers.environment.gpus import PackageOnGpu
from offscope.grouping import grouped
from offscope.names.cells import cell_width, padded
from offscope.names.text import printable
from offscope.platforms.gpus.launch import Verdict
from offscope.views.reports.runs import machine_title
from offscope.views.reports.style import Style
from offscope.views.wording.gpus import WORDS
from offscope.views.wording.groups import fitted

_LIMITS = (
    "Only the headers of device code were read. --all reads the kernels, and lists each library."
)


def _name(answer: PackageOnGpu) -> str:
    package = answer.package
    return printable(f"{package.name} {package.version}") if package else "files of no package"


def _reason(answer: PackageOnGpu) -> str:
    best = answer.best
    if answer.verdict is Verdict.NATIVE:
        return f"has {answer.target} code"
    if answer.verdict is Verdict.JIT:
        return f"the driver compiles its {answer.target} at first use"
    return best.refusal.why if best.refusal else ""


def plain_answers(answers: list[PackageOnGpu], style: Style) -> str:
    column, blocks = max(cell_width(_name(answer)) for answer in answers), []
    for name, own in grouped(answers, lambda answer: answer.best.name).items():
        lines = [style.paint(printable(machine_title(name, own[0].best.launch.machine)), "bold")]
        for answer in sorted(own, key=lambda answer: answer.verdict is not Verdict.FAILS):
            word, colour = WORDS[answer.verdict]
            reason = style.cut(_reason(answer), column + 13)
            lines.append(
                f"  {padded(_name(answer), column)}  {style.paint(f'{word:7}', colour)}  {reason}"
            )
        blocks.append("\n".join(lines))
    return _closed(blocks, style)


def _families(answers: list[PackageOnGpu], among: list[PackageOnGpu]) -> list[str]:
    """A family stands for its GPUs if they all fare alike."""
    whole = grouped(among, lambda answer: answer.best.launch.machine.gpu.family)
    found = []
    for family, own in grouped(
        answers, lambda answer: answer.best.launch.machine.gpu.family
    ).items():
        is_whole = family and len(own) == len(whole[family])
        found += [family] if is_whole else [answer.best.name for answer in own]
    return found


def table(answers: list[PackageOnGpu], style: Style) -> str:
    column = max(map(cell_width, ("package", *map(_name, answers))))
    lines = [style.paint(f"{'package':{column}}  has no code for", "dim")]
    for name, every in grouped(answers, _name).items():
        own = [answer for answer in every if answer.is_meant]
        failing = _families([answer for answer in own if answer.verdict is Verdict.FAILS], own)
        unknown = _families([answer for answer in own if answer.verdict is Verdict.UNKNOWN], own)
        said = [*failing, *(f"perhaps {gpu}" for gpu in unknown)]
        lacking = fitted(said, style.width - column - 2) if said else "-"
        lines.append(f"{padded(name, column)}  {lacking}")
    return _closed(["\n".join(lines)], style)


def _closed(blocks: list[str], style: Style) -> str:
    limits = "\n".join(style.paint(line, "dim") for line in style.wrapped(_LIMITS))
    return "\n\n".join([*blocks, limits]) + "\n"
