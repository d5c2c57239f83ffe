"""Kernels that came, went or were renamed."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.kernels import (
    InstanceReplaced,
    KernelAdded,
    KernelAlsoBuilt,
    KernelLost,
    KernelRemoved,
    KernelRenamed,
    Loss,
    OnlyFor,
    RenamedBy,
)
from offscope.diff.tables.row import TableName
from offscope.names.cxx import shortened
from offscope.names.demangle import readable_kernel
from offscope.names.text import listed
from offscope.views.wording import folds, hints, lines
from offscope.views.wording.gpus import named
from offscope.views.wording.look import Look, Phrase, detail_of

KERNELS = Look(folds.templates, lines.usual, TableName.KERNELS)
_LOSSES = {
    Loss.NO_CODE: "lost for {targets}: {gpus}",
    Loss.UNKNOWN: "lost for {targets}, with an unknown effect on {gpus}",
    Loss.ONE_COPY: "lost for {targets} in one of the fatbins with it: {gpus}",
    Loss.FALLBACK: "lost for {targets}, and left to the JIT or older code on {gpus}",
    Loss.NO_GPU_KNOWN: "lost for {targets}",
    Loss.NONE: "lost for {targets}, and no GPU is worse off",
}


def _with_partial(hits: Sequence[Hit], width: int) -> list[str]:
    found = folds.templates(hits, width)
    if partial := [detail_of(hit) for hit in hits if hit.detail]:
        which = partial[0] if len(set(partial)) == 1 else "for only some targets"
        found.append(f"{len(partial):,} of them {which}")
    return found


def _both_names(hit: Hit, width: int) -> str:
    return f"{lines.short_name(hit, width)} -> {shortened(readable_kernel(hit.new), width)}"


def _renames(hits: Sequence[Hit], width: int) -> list[str]:
    return [_both_names(hits[0], width // 2)] if len(hits) == 1 else folds.templates(hits, width)


_ADDED = KERNELS._replace(fold=_with_partial)
_RENAMED = KERNELS._replace(fold=_renames, about=lambda hit, width: "", line=_both_names)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case KernelRemoved():
            return Phrase(KERNELS, "kernel", "removed", apart="only on the left")
        case InstanceReplaced():
            return Phrase(KERNELS, "template kernel", "replaced by other instances")
        case KernelLost(loss, targets, gpus):
            after = _LOSSES[loss].format(targets=", ".join(targets), gpus=named(gpus, 3))
            return Phrase(KERNELS, "kernel", after)
        case KernelAdded(lacking) if lacking:
            own = listed(list(dict.fromkeys(gpu.target for gpu in lacking)), 4)
            return Phrase(_ADDED, "kernel", f"added with no code for {own}: {named(lacking, 3)}")
        case KernelAdded():
            return Phrase(_ADDED, "kernel", "added", apart="only on the right")
        case KernelAlsoBuilt(targets):
            return Phrase(_ADDED, "kernel", f"now also built for {', '.join(targets)}")
        case KernelRenamed(likeness):
            return Phrase(_RENAMED, "kernel", f"renamed: {hints.reason(likeness)}")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case OnlyFor(targets):
            return f"for only {', '.join(targets)}"
        case RenamedBy(likeness):
            return hints.reason(likeness)
    raise AssertionError(found)
