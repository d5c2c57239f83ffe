"""What a build needs of the system, and what its package promises."""

from collections.abc import Sequence

from offscope.answers.promises import Breach, Promise
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.requirements import (
    Breached,
    ClaimRaised,
    DeclaredAs,
    DependencyAdded,
    DependencyDropped,
    FloorMoved,
    OtherPlatform,
    PromiseBroken,
    SearchPathDropped,
    Supply,
)
from offscope.grouping import grouped
from offscope.names.text import listed
from offscope.platforms.knowledge.libraries import origin_of
from offscope.platforms.knowledge.platforms import left_behind
from offscope.views.wording import floors, folds, lines
from offscope.views.wording.files import short_names
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase, detail_of

# For each promise: the message, which takes what was promised, and the remedy.
_BROKEN_PROMISES = {
    Promise.FLOOR: (
        "the package claims {}, but needs a newer system",
        "Build on an older system, or raise the claim.",
    ),
    Promise.C_LIBRARY: (
        "the tag {} is for another C library",
        "Build in the image that goes with the tag.",
    ),
    Promise.MACHINE: (
        "the tag {} is for another machine",
        "Build for the machine that the tag names.",
    ),
    Promise.PYTHON: (
        "an extension does not fit the tag {}",
        "Build for the tag's Python; for abi3, with Py_LIMITED_API.",
    ),
    Promise.STABLE_ABI: (
        "an extension goes beyond the tag {}",
        "Define Py_LIMITED_API as the tag's release, or drop abi3.",
    ),
    Promise.INIT: (
        "an extension has no init function",
        "Declare it with PyMODINIT_FUNC, and keep it in the version script.",
    ),
    Promise.LEFT_OUT: (
        "a needed library is left out of the wheel",
        "Bundle it with auditwheel, delvewheel or delocate, or depend on a package that has it.",
    ),
}
_SUPPLIES = {
    Supply.UNKNOWN: "new or newer",
    Supply.DECLARED: "new, and declared",
    Supply.AT_HAND: "new, but nothing more to install",
}


def _each_module(hits: Sequence[Hit], width: int) -> list[str]:
    names = short_names(hit.file for hit in hits)
    by_reason = grouped(hits, detail_of).items()
    return [f"{listed([names[hit.file] for hit in own], 2)}: {why}" for why, own in by_reason]


def _signed(hit: Hit, width: int) -> str:
    text = f"{'+' if hit.new else '-'}{hit.subject}"
    if hit.old and hit.new:
        text = f"{hit.old} -> {hit.new}"
    return f"{text} ({detail_of(hit)})" if hit.detail else text


def _all_signed(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted(list(dict.fromkeys(_signed(hit, width) for hit in hits)), width)]


_PROMISES = Look(_each_module, lines.without_values, names_files=True, line_each=True)
_DEPENDENCIES = Look(_all_signed, lines.usual, line=_signed)


def _floor(cause: FloorMoved) -> str:
    was, now = cause.old, cause.new
    verb = "fell" if now < was else "rose"
    text = f"the floor {verb} from {floors.bare(was)} to {floors.described(now)}"
    if (lost := left_behind(was, now)) and not cause.is_harmless:
        text += f", which leaves out {listed(lost)}"
    return text


def phrase(cause: Cause) -> Phrase:
    match cause:
        case PromiseBroken(promise, promised):
            message, remedy = _BROKEN_PROMISES[promise]
            return Phrase(_PROMISES, before=message.format(promised), remedy=remedy)
        case DependencyAdded(supply):
            return Phrase(_DEPENDENCIES, "dependency", _SUPPLIES[supply])
        case DependencyDropped():
            return Phrase(_DEPENDENCIES, "dependency", "dropped or older")
        case OtherPlatform():
            look = _DEPENDENCIES._replace(fold=folds.only_detail)
            return Phrase(look, before="another platform, so other libraries are needed")
        case SearchPathDropped():
            return Phrase(_DEPENDENCIES, "search path", "dropped from RUNPATH")
        case FloorMoved():
            return Phrase(_DEPENDENCIES, before=_floor(cause))
        case ClaimRaised(old, new):
            text = f"the package now asks for {floors.described(new)}, not {old.version}"
            return Phrase(_DEPENDENCIES._replace(names_files=True), before=text)
    raise AssertionError(cause)


def _why(breach: Breach) -> str:
    match breach.promise:
        case Promise.FLOOR if breach.needed:
            return f"it needs {floors.described(breach.needed)}"
        case Promise.STABLE_ABI if breach.needed:
            python = floors.bare(breach.needed)
            return f"it imports {listed(breach.names)}, which the stable ABI of {python} lacks"
        case Promise.C_LIBRARY:
            return f"it is linked against {origin_of(breach.subject)}"
        case Promise.MACHINE:
            return f"it is for {breach.subject}"
        case Promise.PYTHON:
            return f"it loads only in {breach.subject}"
    return breach.error


def detail(found: Detail) -> str:
    match found:
        case Breached(breach):
            return _why(breach)
        case DeclaredAs(package):
            return f"declared as {package}"
    raise AssertionError(found)
