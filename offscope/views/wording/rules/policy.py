"""What the policy itself asks for."""

from offscope.diff.rule import Cause, Detail
from offscope.diff.rules.policy import (
    AboveGlibc,
    AcceptedFor,
    EntryUnused,
    NeedsLevel,
    OverSizeLimit,
    RequiredAbsent,
    RequiredGpuFallsShort,
    RunsAnswer,
)
from offscope.names.demangle import readable_kernel
from offscope.names.text import counted, size_text
from offscope.platforms.gpus.launch import Verdict
from offscope.views.wording import floors, folds, lines
from offscope.views.wording.gpus import why
from offscope.views.wording.groups import kernel_groups
from offscope.views.wording.look import Look, Phrase, clauses

_REQUIRED = Look(folds.few(), lines.usual)
_SHORTFALLS = {
    None: "without any device code",
    Verdict.FAILS: "on which it does not run",
    Verdict.PARTLY: "on which only some kernels run",
    Verdict.UNKNOWN: "on which it is not known to run",
}


def phrase(cause: Cause) -> Phrase:
    match cause:
        case RequiredAbsent(kind):
            return Phrase(_REQUIRED, f"required {kind}", "absent")
        case OverSizeLimit(size, limit):
            text = f"the packed size is {size_text(size)}, over the limit of {size_text(limit)}"
            return Phrase(_REQUIRED, before=text)
        case AboveGlibc(required):
            return Phrase(
                _REQUIRED, before=f"the policy promises glibc {required}, but a newer one is needed"
            )
        case RequiredGpuFallsShort(verdict):
            return Phrase(_REQUIRED, "required GPU", _SHORTFALLS[verdict])
        case EntryUnused():
            return Phrase(_REQUIRED._replace(names_files=True), "policy entry", "matched nothing")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case NeedsLevel(level):
            return f"it needs {floors.described(level)}"
        case RunsAnswer(answer) if answer.verdict is Verdict.PARTLY:
            kernels = sorted(map(readable_kernel, answer.launch.missing))
            missing = (
                f"{counted(len(kernels), 'kernel')} will not run: {kernel_groups(kernels, 60)}"
            )
            return clauses(missing, why(answer))
        case RunsAnswer(answer):
            return why(answer)
        case AcceptedFor(entry):
            return entry.reason
    raise AssertionError(found)
