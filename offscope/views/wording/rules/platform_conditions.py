"""The conditions that dyld, a CPU or Visual C++'s runtime sets."""

from offscope.answers.hazards import Hazard, Trait
from offscope.diff.rule import Cause, Detail
from offscope.diff.rules.platform_conditions import HasTrait, HazardSeen
from offscope.names.paths import short_file
from offscope.views.wording.look import Phrase
from offscope.views.wording.rules.requirements import EACH_MODULE

_SIGN = "Run codesign --force --sign - on it after the last step that edits it."
_RENEW = "Ship the runtime DLLs of the Visual C++ that built the module, or later ones."
# For each trait: the message, and what to do.
_TRAITS = {
    Trait.REPEATED_RPATH: (
        "a module has the same LC_RPATH twice, which macOS {refuses} from 15.4 on",
        "Pass each -rpath once, or remove one with install_name_tool -delete_rpath, and sign again.",
    ),
    Trait.REPEATED_LIBRARY: (
        "a module names the same library twice, which macOS {refuses} from 15.4 on",
        "Link against it once. install_name_tool -change can give two libraries one name.",
    ),
    Trait.NO_UUID: (
        "a module has no LC_UUID, which macOS {refuses} from 15.4 on",
        "Link without -no_uuid.",
    ),
    Trait.NO_LIBRARY: (
        "a library is linked against nothing, which macOS {refuses} from 15.4 on",
        "Link with -lSystem.",
    ),
    Trait.UNSIGNED: ("arm64 code has no signature, so macOS does not run it as it is", _SIGN),
    Trait.STALE_SIGNATURE: (
        "arm64 code does not match its signature, so macOS kills the process that loads it",
        _SIGN,
    ),
    Trait.CPU_LEVEL: (
        "a module declares a CPU level that not every x86-64 machine has",
        "Build with -march=x86-64, on a system whose own start-up files are built that way.",
    ),
    Trait.FAST_MATH: (
        "a library was linked with -ffast-math, which changes arithmetic in its whole process",
        "Leave -ffast-math, -Ofast and -funsafe-math-optimizations out of the link, or use GCC 13.",
    ),
    Trait.OLD_RUNTIME: ("the Visual C++ runtime that is shipped is older than its user", _RENEW),
    Trait.MUTEX_CRASH: (
        "the Visual C++ runtime that is shipped crashes when a module locks a std::mutex",
        f"{_RENEW} Or define _DISABLE_CONSTEXPR_MUTEX_CONSTRUCTOR.",
    ),
}


def phrase(cause: Cause) -> Phrase:
    match cause:
        case HasTrait(trait, is_certain):
            message, remedy = _TRAITS[trait]
            refuses = "refuses" if is_certain else "may refuse"
            return Phrase(EACH_MODULE, before=message.format(refuses=refuses), remedy=remedy)
    raise AssertionError(cause)


def _by_sdk(error: str, found: Hazard) -> str:
    if found.certain or not found.has:
        return error
    return f"{error}; its SDK is {found.has}, and dyld enforces this from SDK {found.limit} on"


def detail(found: Detail) -> str:
    match found:
        case HazardSeen(hazard):
            return _why(hazard)
    raise AssertionError(found)


def _why(found: Hazard) -> str:
    match found.trait:
        case Trait.REPEATED_RPATH:
            return _by_sdk(f"duplicate LC_RPATH '{found.name}'", found)
        case Trait.REPEATED_LIBRARY:
            return _by_sdk(f"duplicate linked dylib '{found.name}'", found)
        case Trait.NO_UUID:
            return _by_sdk("missing LC_UUID load command", found)
        case Trait.NO_LIBRARY:
            return "missing LC_LOAD_DYLIB (must link with at least libSystem.dylib)"
        case Trait.UNSIGNED:
            return "it has no LC_CODE_SIGNATURE"
        case Trait.STALE_SIGNATURE:
            return "it was changed after it was signed"
        case Trait.CPU_LEVEL:
            return f"it needs {found.name}, and glibc refuses it on an older CPU"
        case Trait.FAST_MATH:
            return "its constructor has the CPU flush subnormal numbers to zero"
        case Trait.OLD_RUNTIME:
            runtime = short_file(found.name)
            return f"it was linked by Visual C++ {found.limit}, and {runtime} is {found.has}"
        case Trait.MUTEX_CRASH:
            return f"it needs {short_file(found.name)} {found.limit}, and gets {found.has}"
