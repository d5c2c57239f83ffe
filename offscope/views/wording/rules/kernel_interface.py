"""Kernels whose parameters or launch limits changed."""

from collections.abc import Sequence

from offscope.answers.launchers import Launcher
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.kernel_interface import (
    AtParameters,
    KeepsUsualBlocks,
    LaunchLimited,
    ParametersChanged,
    WithRegisters,
)
from offscope.diff.tables.device_interface import Limit
from offscope.names.text import listed
from offscope.views.wording import folds, lines
from offscope.views.wording.launches import signature
from offscope.views.wording.look import Phrase
from offscope.views.wording.rules.kernels import KERNELS

_LAUNCHERS = {
    Launcher.ANYONE: "with other parameters, in a file whose users launch by name",
    Launcher.BY_NAME: "with other parameters, and no host stub to pass them",
    Launcher.OWN_CODE: "with other parameters, which the build's own host code passes",
    Launcher.OWN_PACKAGE: "with other parameters, in vendored or private code",
}
_LIMITS = {
    Limit.BLOCK: "now taking blocks of only one size",
    Limit.BOUND: "now limited to smaller blocks by a launch bound",
    Limit.REGISTERS: "now limited to smaller blocks by the use of registers",
    Limit.HARMLESS_BOUND: "with a new launch bound that allows all the blocks of before",
    Limit.CLUSTER: "now taking clusters of only one size",
    Limit.ANY_CLUSTER: "now needing a launch that gives a cluster size",
    Limit.CLUSTER_BOUND: "now limited to smaller clusters",
    Limit.HARMLESS_CLUSTER: "now taking larger clusters",
}


def _signatures(hit: Hit, width: int) -> str:
    text = f"{signature(hit.old)} -> {signature(hit.new)}"
    if len(text) > 2 * width and isinstance(hit.detail, AtParameters):
        places = hit.detail.places
        text = f"{signature(hit.old, places)} -> {signature(hit.new, places)}"
    return lines.without_values(hit, width, text)


def _sizes(hit: Hit, width: int) -> str:
    limit = hit.cause.limit if isinstance(hit.cause, LaunchLimited) else None
    old, new = (f"{size:,}" if isinstance(size, int) else size for size in (hit.old, hit.new))
    match limit:
        case Limit.BLOCK:
            text = f"work-group size {old or 'any'} -> {new}"
        case Limit.CLUSTER | Limit.ANY_CLUSTER:
            text = f"cluster size {old or 'none'} -> {new}"
        case Limit.CLUSTER_BOUND | Limit.HARMLESS_CLUSTER:
            text = f"largest cluster {old or 'not stated'} -> {new} blocks"
        case _ if old == new:
            text = f"largest block still {new} threads"
        case _:
            text = f"largest block {old or 'not stated'} -> {new} threads"
    return lines.without_values(hit, width, text)


def _with_a_signature(hits: Sequence[Hit], width: int) -> list[str]:
    return [
        *folds.templates(hits, width),
        f"first: {lines.named(hits[0], width // 3, _signatures)}",
    ]


def _with_the_smallest(hits: Sequence[Hit], width: int) -> list[str]:
    if isinstance(hits[0].new, int):
        label, shown = "lowest", min(hits, key=lambda hit: hit.new)
    else:
        label, shown = "first", hits[0]
    return [*folds.templates(hits, width), f"{label}: {lines.named(shown, width // 3, _sizes)}"]


_SIGNATURES = KERNELS._replace(fold=folds.few(_signatures, _with_a_signature), about=_signatures)
_SIZES = KERNELS._replace(fold=folds.few(_sizes, _with_the_smallest), about=_sizes)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case ParametersChanged(launcher):
            return Phrase(_SIGNATURES, "kernel", _LAUNCHERS[launcher])
        case LaunchLimited(limit):
            return Phrase(_SIZES, "kernel", _LIMITS[limit])
        case KeepsUsualBlocks():
            return Phrase(_SIZES, "kernel", "with a smaller largest block, but the usual sizes fit")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case AtParameters(places):
            numbers = listed([str(at + 1) for at in places], 4)
            return f"{'parameter' if len(places) == 1 else 'parameters'} {numbers}"
        case WithRegisters(old, new):
            return f"registers {old} -> {new}"
    raise AssertionError(found)
