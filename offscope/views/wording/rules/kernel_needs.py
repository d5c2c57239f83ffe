"""What kernels require of a device, and the resources that they take."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.kernel_needs import (
    Appetite,
    RequirementAdded,
    RequirementRemoved,
    ResourcesChanged,
)
from offscope.views.wording import folds, lines
from offscope.views.wording.gpus import named
from offscope.views.wording.look import Phrase
from offscope.views.wording.rules.kernels import KERNELS

_APPETITES = {
    Appetite.MORE_SPILLS: "with more register spills or scratch memory",
    Appetite.MANY_MORE_REGISTERS: "using many more registers or much more shared memory",
    Appetite.HALF_THE_REGISTERS: "using half as many registers or fewer",
    Appetite.MUCH_THE_SAME: "with small changes in registers or memory",
}


def _with_the_worst(hits: Sequence[Hit], width: int) -> list[str]:
    # The 8 keeps a rise from zero from outweighing all others.
    worst = max(hits, key=lambda hit: max((hit.new[k] + 8) / (hit.old[k] + 8) for k in hit.new))
    return [*folds.templates(hits, width), f"the largest change: {lines.named(worst, width // 3)}"]


_REQUIREMENTS = KERNELS._replace(about=lines.with_values)
_RESOURCES = KERNELS._replace(fold=folds.few(many=_with_the_worst), sorting="register growth")


def phrase(cause: Cause) -> Phrase:
    match cause:
        case RequirementAdded(old, new, lacking):
            # A requirement that took another's place ends in a size, which is all that differs.
            after = f"now with {new}, not {old.rpartition(' ')[2]}" if old else f"now needing {new}"
            if lacking:
                after += f", which fails on {named(lacking, 2)}"
            return Phrase(_REQUIREMENTS, "kernel", after)
        case RequirementRemoved(requirement):
            return Phrase(_REQUIREMENTS, "kernel", f"no longer needing {requirement}")
        case ResourcesChanged(appetite):
            return Phrase(_RESOURCES, "kernel", _APPETITES[appetite])
    raise AssertionError(cause)
