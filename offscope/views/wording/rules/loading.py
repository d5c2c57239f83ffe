"""Who will fail to load, and why."""

from collections.abc import Sequence

from offscope.answers.loading.failure import Certainty, Clue, Judgement
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.loading import (
    Condition,
    HasCondition,
    Lack,
    LoaderError,
    LoadsWithHelp,
    NeededAtLoad,
    NoLongerDelayed,
    Refused,
    WouldNotLoad,
)
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.names.cells import cell_width, padded
from offscope.names.text import listed
from offscope.views.wording import folds, lines
from offscope.views.wording.files import short_names
from offscope.views.wording.look import Look, Phrase, clauses, detail_of

_EXPORT_THEM = (
    "Export the missing symbols, or build the module into the library. "
    "Otherwise {}, rebuild the module and ship both."
)
_IMPORT_REMEDIES = {
    "elf": _EXPORT_THEM.format("raise the SONAME"),
    "pe": _EXPORT_THEM.format("give the DLL a new name"),
    "mach-o": _EXPORT_THEM.format("give the library a new install name"),
}
_LIBRARY_REMEDIES = {
    "elf": "Ship the library under the name that is asked for, where a RUNPATH with $ORIGIN leads.",
    "pe": "Ship the DLL under the name that is imported, in the program's folder.",
    "mach-o": "Ship the library where its install name leads, or correct that or the LC_RPATH with install_name_tool.",
}
_DEVICE_LINK = "Add the device link (nvcc -dlink, or CUDA_RESOLVE_DEVICE_SYMBOLS in CMake), or build without -rdc."
_CLUES = {
    Clue.ELSEWHERE: "the build has it only as {}",
    Clue.ONLY_WITH_HOST: "it is found only in a process such as that of {}",
    Clue.MAY_BE_IN_DEPENDENCY: "it has left the build, and may come from a dependency",
    Clue.LEFT_THE_BUILD: "it is not in the new build",
    Clue.OTHER_RELEASE: "the build has only {}",
    Clue.NOT_LOADED: "it is only in {}, which is not loaded",
    Clue.NOT_ASKED_FOR: "it is in {}, which this library does not ask for",
    Clue.NO_LONGER_EXPORTED: "{} no longer exports it",
    Clue.MAY_HAVE_MOVED: "{} no longer exports it, though {} may",
    Clue.NAMED_LIKE: "it is named like {}, which lacks it",
    Clue.OTHER_PARAMETERS: "{} has it only with other parameters",
    Clue.IN_NO_NEEDED_LIBRARY: "none of the libraries that it needs exports it",
    Clue.NEW_AND_UNDEFINED: "it is a new import that nothing in the build defines",
}
# For each condition: what the module has, what the loader says, and what to do.
_CONDITIONS = {
    Condition.EXECUTABLE_STACK: (
        "an executable stack, which dlopen refuses from glibc 2.41 on (Debian 13)",
        "cannot enable executable stack as shared object requires",
        "Link with -z noexecstack, and give each assembly file a .note.GNU-stack section.",
    ),
    Condition.PAGE_SIZE: (
        "segments aligned to {size} KiB, which kernels with {refused} KiB pages refuse",
        "ELF load command alignment not page-aligned",
        "Link with -z max-page-size=65536.",
    ),
    Condition.STATIC_TLS: (
        "more static TLS than dlopen is sure to have room for",
        "cannot allocate memory in static TLS block ({tls:,} bytes)",
        "Compile with -fPIC and without -ftls-model=initial-exec.",
    ),
    Condition.NO_DLOPEN: (
        "the flag DF_1_NOOPEN, which dlopen refuses",
        "shared object cannot be dlopen()ed",
        "Link without -z nodlopen.",
    ),
    Condition.DEVICE_LINK: (
        "relocatable CUDA code, so that its users need a device link",
        "undefined reference to __cudaRegisterLinkedBinary_*",
        _DEVICE_LINK,
    ),
}


def _clue(judgement: Judgement) -> str:
    return _CLUES[judgement.clue].format(*judgement.names) if judgement.clue else ""


def _needed_libraries(hits: Sequence[Hit]) -> list[str]:
    errors = (hit.detail for hit in hits if isinstance(hit.detail, LoaderError))
    said = (_needed_library(error) for error in errors if error.library)
    return list(dict.fromkeys(said))


def _needed_library(found: LoaderError) -> str:
    # dyld's own words say which slice fails, and why.
    if found.format == "mach-o":
        return clauses(found.error, _clue(found.judgement))
    return f"needs {found.library}: {_clue(found.judgement) or found.error}"


def _by_module(hits: Sequence[Hit], width: int) -> list[str]:
    by_file = grouped(hits, lambda hit: hit.file)
    names = short_names(by_file)
    column = max(map(cell_width, names.values()))
    found = []
    for path, members in sorted(by_file.items(), key=lambda item: -len(item[1])):
        head = f"{padded(names[path], column)}  "
        if libraries := _needed_libraries(members):
            found.append(head + clauses(*libraries))
        else:
            head += f"{len(members):>2} missing: "
            found.append(head + folds.names(members, max(width - cell_width(head), 24))[0])
    return found


def _files_and_error(hits: Sequence[Hit], width: int) -> list[str]:
    names = short_names(hit.file for hit in hits)
    return [f"{listed(list(names.values()))}: {detail_of(hits[0])}"]


_MODULES = Look(
    _by_module, lines.without_values, TableName.IMPORTS, names_files=True, line_each=True
)
_CONDITION = Look(_files_and_error, lines.without_values, names_files=True)


def _lack(cause: WouldNotLoad) -> Phrase:
    is_certain = cause.certainty is Certainty.CERTAIN
    missing = "missing" if is_certain else "apparently missing"
    match cause.lack:
        case Lack.LIBRARY:
            text = f"a needed library {'is not' if is_certain else 'may not be'} found"
            return Phrase(_MODULES, before=text, remedy=_LIBRARY_REMEDIES[cause.format])
        case Lack.FORWARDER_TARGET:
            remedy = "Export each from the DLL that it is forwarded to."
            return Phrase(_MODULES, "export", "forwarded to nothing", remedy=remedy)
        case Lack.DEVICE_LINK:
            after = f"{missing}: the CUDA device link was left out"
            return Phrase(_MODULES, "import", after, remedy=_DEVICE_LINK)
        case Lack.STRING_ABI:
            remedy = "Build the library and its users with the same _GLIBCXX_USE_CXX11_ABI."
            return Phrase(
                _MODULES, "import", f"{missing}: _GLIBCXX_USE_CXX11_ABI differs", remedy=remedy
            )
        case Lack.IMPORT:
            return Phrase(_MODULES, "import", missing, remedy=_IMPORT_REMEDIES[cause.format])


def _would_not_load(cause: WouldNotLoad) -> Phrase:
    found = _lack(cause)
    if cause.is_delayed:
        after = "missing: the first call would fail"
        found = Phrase(_MODULES, "delay-loaded import", after, remedy=found.remedy)
    if cause.is_unlinked:
        remedy = "Export them: {} writes the .def file or the version script."
        if cause.certainty is not Certainty.CERTAIN:
            remedy += " An old build, or its link inputs, would show whose names they are."
        found = found._replace(
            remedy=remedy.format("`offscope export-list`"), remedy_in_tui=remedy.format("the W key")
        )
    if cause.stops_a_module:
        found = found._replace(stops="link" if cause.is_unlinked else "load")
    return found


def phrase(cause: Cause) -> Phrase:
    match cause:
        case WouldNotLoad():
            return _would_not_load(cause)
        case HasCondition(condition, page_size):
            what, _, remedy = _CONDITIONS[condition]
            what = what.format(
                size=page_size // 1024, refused="16 or 64" if page_size < 16384 else "64"
            )
            return Phrase(_CONDITION, before=f"a module has {what}", remedy=remedy)
        case NoLongerDelayed():
            remedy = "Link with /DELAYLOAD again."
            return Phrase(_CONDITION, "DLL", "no longer delay-loaded", remedy=remedy)
        case LoadsWithHelp():
            return Phrase(
                _MODULES,
                before="a library loads only where another module has loaded what it needs",
                remedy="Link it against each library that it uses, with a RUNPATH that leads there.",
            )
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case LoaderError(error, judgement, chain, _, unlinked_name):
            return clauses(
                f"undefined reference to {unlinked_name}" if unlinked_name else error,
                _clue(judgement),
                f"loaded as {' -> '.join(chain)}" if len(chain) > 1 else "",
            )
        case Refused(condition, static_tls):
            return _CONDITIONS[condition][1].format(tls=static_tls)
        case NeededAtLoad(library):
            return f"it now fails to load wherever {library} is absent (error 126)"
    raise AssertionError(found)
