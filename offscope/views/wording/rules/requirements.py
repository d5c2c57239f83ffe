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
    RuntimeNowMatters,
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
    Promise.CEILING: (
        "a module needs a newer library than the tag {} allows",
        "Build in the image that goes with the tag, bundle the library, or raise the tag.",
    ),
    Promise.SYSTEM: (
        "the tag {} is for another system",
        "Build for the system that the tag names.",
    ),
    Promise.SUFFIX: (
        "an extension is named for another platform than the tag {}",
        "When cross-compiling, take EXT_SUFFIX from the target's Python.",
    ),
    Promise.LIBPYTHON: (
        "a module is linked against libpython, which the tag {} does not allow",
        "Leave it out of the link. In CMake, use Python::Module, not Python::Python.",
    ),
    Promise.C_LIBRARY: (
        "the tag {} is for another C library",
        "Build in the image that goes with the tag.",
    ),
    Promise.MACHINE: (
        "the tag {} is for another processor",
        "Build for the processor that the tag names.",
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
    Supply.UNKNOWN: ("new or newer library", ""),
    Supply.DECLARED: ("new library", "that the package declares"),
    Supply.AT_HAND: ("new library", "that nobody has to install"),
}


def _each_module(hits: Sequence[Hit], width: int) -> list[str]:
    names = short_names(hit.file for hit in hits)
    by_reason = grouped(hits, detail_of).items()
    return [f"{listed([names[hit.file] for hit in own], 2)}: {why}" for why, own in by_reason]


def _in_modules(hits: Sequence[Hit], width: int) -> list[str]:
    names = listed(list(short_names(hit.file for hit in hits).values()), 2)
    return [f"{names}: std::mutex is locked without _Mtx_init_in_situ"]


def _signed(hit: Hit, width: int) -> str:
    text = f"{'+' if hit.new else '-'}{hit.subject}"
    if hit.old and hit.new:
        text = f"{hit.old} -> {hit.new}"
    return f"{text} ({detail_of(hit)})" if hit.detail else text


def _all_signed(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted(list(dict.fromkeys(_signed(hit, width) for hit in hits)), width)]


EACH_MODULE = Look(_each_module, lines.without_values, names_files=True, line_each=True)
_DEPENDENCIES = Look(_all_signed, lines.usual, line=_signed)


def _floor(cause: FloorMoved) -> str:
    was, now = cause.old, cause.new
    text = floors.moved(was, now)
    if (lost := left_behind(was, now)) and not cause.is_harmless:
        text += f", which leaves out {listed(lost)}"
    return text


def phrase(cause: Cause) -> Phrase:
    match cause:
        case PromiseBroken(is_optional=True):
            return Phrase(EACH_MODULE, before="a plug-in needs a library that the wheel leaves out")
        case PromiseBroken(promise, promised):
            message, remedy = _BROKEN_PROMISES[promise]
            return Phrase(EACH_MODULE, before=message.format(promised), remedy=remedy)
        case DependencyAdded(supply):
            return Phrase(_DEPENDENCIES, *_SUPPLIES[supply], before="now needs")
        case DependencyDropped():
            return Phrase(_DEPENDENCIES, "library", "no longer needed")
        case OtherPlatform():
            look = _DEPENDENCIES._replace(fold=folds.only_detail)
            return Phrase(look, before="another platform, so other libraries are needed")
        case SearchPathDropped():
            return Phrase(_DEPENDENCIES, "search path", "dropped from RUNPATH")
        case FloorMoved():
            return Phrase(_DEPENDENCIES, before=_floor(cause))
        case RuntimeNowMatters(lowest):
            return Phrase(
                _DEPENDENCIES._replace(fold=_in_modules, line=None, names_files=True),
                before=f"it now crashes with a Visual C++ runtime from before {lowest}",
                remedy="Define _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR, or ship msvcp140.dll.",
            )
        case ClaimRaised(old, new):
            text = f"the package now declares {floors.described(new)}, not {old.version}"
            return Phrase(_DEPENDENCIES._replace(names_files=True), before=text)
    raise AssertionError(cause)


def _why(breach: Breach) -> str:
    match breach.promise:
        case Promise.FLOOR if breach.needed:
            unnumbered = f", for {breach.subject}" if "_ABI_" in breach.subject else ""
            return f"it needs {floors.described(breach.needed)}{unnumbered}"
        case Promise.CEILING if breach.names:
            return f"it needs {breach.subject}, and the limit is {breach.names[0]}"
        case Promise.CEILING:
            return f"it needs {breach.subject}, and no version of that library is allowed"
        case Promise.SUFFIX:
            return f"Python does not look for {breach.subject} there"
        case Promise.LIBPYTHON:
            return f"it needs {breach.subject}, which many installations of Python lack"
        case Promise.PYTHON if breach.names:
            return f"it is linked against {breach.names[0]}, so it loads only in {breach.subject}"
        case Promise.PYTHON if not breach.certain:
            return f"it is named for {breach.subject}"
        case Promise.STABLE_ABI if breach.needed:
            python = floors.bare(breach.needed)
            return f"it imports {listed(breach.names)}, which the stable ABI of {python} lacks"
        case Promise.C_LIBRARY:
            return f"it is linked against {origin_of(breach.subject)}"
        case Promise.MACHINE | Promise.SYSTEM:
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
