"""Targets that went, and the GPUs that are hurt."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.target_removals import (
    Effect,
    Fate,
    GpuStopped,
    Ground,
    StoppedBy,
    TargetRemoved,
)
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.names.text import counted, listed, natural, size_text
from offscope.views.wording import lines
from offscope.views.wording.gpus import named
from offscope.views.wording.look import Look, Phrase, clauses, detail_of

_MOST_LINES = 3
_FATES = {
    Fate.NO_CODE: "removed, with no code left for those GPUs",
    Fate.OTHER_CODE: "removed, but still served by other code",
    Fate.AS_GOOD: "removed, and no GPU is worse off",
    Fate.UNKNOWN: "gone, with an unknown effect on GPUs",
}
_GROUNDS = {
    Ground.NO_GPU_RAN_IT: "no GPU ran it",
    Ground.ONLY_COMPILER_INPUT: "only input to a compiler, which a program may run itself",
    Ground.ONLY_NATIVE_CODE_LEFT: "only code for certain GPUs is left",
    Ground.SPIRV_MAY_HAVE_RUN: "SYCL may have used it on the GPUs that have no native code",
    Ground.NOT_IN_TABLES: "offscope's tables lack it",
    Ground.UNKNOWN_ENTRY: "an entry of an unknown kind",
    Ground.SPIRV_LEFT: "still served by spir64 (JIT)",
}


def _by_effect(hits: Sequence[Hit], width: int) -> list[str]:
    groups = grouped(sorted(hits, key=lambda hit: natural(hit.subject)), detail_of)
    if len(groups) > _MOST_LINES:
        # Every target must show. The products are in the summary, and in the full list.
        return [", ".join(dict.fromkeys(hit.subject for own in groups.values() for hit in own))]
    names = {e: ", ".join(dict.fromkeys(hit.subject for hit in own)) for e, own in groups.items()}
    return [f"{text}: {effect}" if effect else text for effect, text in names.items()]


def _with_totals(hit: Hit, width: int) -> str:
    totals, said = hit.old or hit.new, ""
    if isinstance(totals, dict):
        said = f"{counted(totals['kernels'], 'kernel')}, {size_text(totals['size'])}"
    return lines.without_values(hit, width, said)


TARGETS = Look(_by_effect, _with_totals, TableName.TARGETS, line_each=True)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case TargetRemoved(is_only_a_lost_fallback=True):
            return Phrase(
                TARGETS, "portable target", "removed that only future GPUs would have used"
            )
        case TargetRemoved(fate):
            return Phrase(TARGETS, "target", _FATES[fate], apart="only on the left")
        case GpuStopped():
            return Phrase(
                TARGETS._replace(table=None),
                "GPU",
                "on which a library no longer runs",
                remedy="`offscope runs NEW --gpu NAME` gives the error and the fix.",
                remedy_in_tui="The GPUs tab gives the error and the fix.",
            )
    raise AssertionError(cause)


def _effect(effect: Effect) -> str:
    if effect.ground:
        return _GROUNDS[effect.ground]
    match effect.fate:
        case Fate.NO_CODE if effect.short:
            some = f"{counted(effect.kernels, 'kernel')} lost on {named(effect.short)}"
            return clauses(named(effect.gpus), some)
        case Fate.NO_CODE:
            return named(effect.gpus)
        case Fate.UNKNOWN:
            return f"whether other code runs on {named(effect.gpus)}"
        case Fate.OTHER_CODE:
            code = [target if native else f"{target} (JIT)" for target, native in effect.fallbacks]
            return f"still served by {listed(code)} on {named(effect.gpus)}"
        case Fate.AS_GOOD:
            return "other code serves its GPUs as well"


def detail(found: Detail) -> str:
    match found:
        case Effect():
            return _effect(found)
        case StoppedBy(gpu, refusal):
            return f"{named([gpu])}: {refusal.why}"
    raise AssertionError(found)
