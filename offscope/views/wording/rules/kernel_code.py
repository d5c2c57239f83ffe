"""Kernels' instructions."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.kernel_code import (
    CodeChanged,
    CodeNotCompared,
    CodeRecompiled,
    Graded,
    InstructionsChanged,
    StubChanged,
)
from offscope.diff.tables.code import Grade
from offscope.diff.tables.row import Aspect, TableName, differing
from offscope.names.instructions import CLASSES, STUBS
from offscope.names.text import listed, natural
from offscope.views.wording import folds, lines
from offscope.views.wording.code_words import GRADES
from offscope.views.wording.gpus import named
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase


def _with_targets(hits: Sequence[Hit], width: int) -> list[str]:
    targets = sorted({target for hit in hits for target in hit.targets}, key=natural)
    place = f"   [{fitted(targets, width // 2 - 5)}]"
    first, *rest = folds.templates(hits, max(width - len(place), width // 2))
    return [first + place, *rest]


def _counted_target(hit: Hit) -> str:
    """The kernel has another length for each target, and the change holds those of one."""
    lengths = differing(hit.rows, Aspect.CODE)
    row = next(row for row, found in lengths if (found.old, found.new) == (hit.old, hit.new))
    return str(row.new.image.target)


def _lengths(hit: Hit, width: int) -> str:
    is_counted = isinstance(hit.old, int) and isinstance(hit.new, int)
    said = f"{lines.values(hit)} instructions" if is_counted else ""
    if said and len(hit.targets) > 1:
        said += f" for {_counted_target(hit)}"
    return lines.without_values(hit, width, said)


_KERNELS = Look(_with_targets, lines.without_values, TableName.KERNELS)
_CODE = _KERNELS._replace(about=_lengths)


def _code(after: str) -> Phrase:
    return Phrase(_CODE, "kernel", after, before="the code of")


def phrase(cause: Cause) -> Phrase:
    match cause:
        case StubChanged(stub, _, targets, gpus):
            after = f"now {STUBS[stub]}" if stub else "no longer a stub"
            after += f" for {listed(targets, 4)}"
            return Phrase(_KERNELS, "kernel", f"{after}: {named(gpus, 3)}" if gpus else after)
        case InstructionsChanged(name, is_gained):
            return Phrase(
                _KERNELS, "kernel", f"{'now' if is_gained else 'no longer'} using {CLASSES[name]}"
            )
        case CodeChanged(Grade.MAYBE_DATA):
            return _code(f"is the same, but {GRADES[Grade.MAYBE_DATA]}")
        case CodeChanged(grade):
            return _code(f"changed: {GRADES[grade]}")
        case CodeRecompiled():
            return _code("changed, along with the compiler")
        case CodeNotCompared(why):
            return _code(f"was not compared: {why}")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case Graded(grade):
            return GRADES[grade]
    raise AssertionError(found)
