"""The first screen: a reviewer's questions in their order, and for each what was found and how far."""

from collections.abc import Callable, Iterable
from enum import StrEnum

from offscope.diff.report import Report
from offscope.views.wording.summary import device, exports, loading, others, release, version
from offscope.views.wording.summary.room import Room

__all__ = ["LABEL", "Question", "Room", "labelled", "summary"]
LABEL = 10  # columns


class Question(StrEnum):
    """The value is its label."""

    MACHINE = "Machine"
    WHEELS = "Wheels"
    PACKAGES = "Packages"
    GPUS = "GPUs"
    LOADING = "Loading"
    EXPORTS = "Exports"
    KERNELS = "Kernels"
    LOGS = "Logs"
    SIZE = "Size"
    VERSION = "Version"
    HIDDEN = "Hidden"


_ANSWERS: dict[Question, Callable[[Report, Room], Iterable[str]]] = {
    Question.WHEELS: release.wheels,
    Question.PACKAGES: release.other_packages,
    Question.GPUS: device.gpus,
    Question.LOADING: loading.loading,
    Question.EXPORTS: exports.exports,
    Question.HIDDEN: exports.hidden,
    Question.KERNELS: device.kernels,
    Question.LOGS: others.logs,
    Question.SIZE: others.size,
    Question.VERSION: version.version,
}


def _of_an_environment() -> dict[Question, Callable[[Report, Room], Iterable[str]]]:
    from offscope.views.wording import environment

    return {
        Question.MACHINE: environment.machine,
        Question.GPUS: environment.gpus_here,
        Question.LOADING: environment.loading,
        Question.PACKAGES: environment.packages,
    }


def summary(report: Report, room: Room) -> dict[Question, list[str]]:
    """The lines that answer each question. One with nothing to say is left out."""
    if not all(build.readable for build in report.builds):
        return {}
    asked = _of_an_environment() if report.environment else _ANSWERS
    answers = {question: list(answer(report, room)) for question, answer in asked.items()}
    return {question: lines for question, lines in answers.items() if lines}


def labelled(report: Report, room: Room) -> list[tuple[str, str]]:
    """Each line with its label, which is empty where it goes on from the line before."""
    return [
        ("" if number else question.value, text)
        for question, lines in summary(report, room).items()
        for number, text in enumerate(lines)
    ]
