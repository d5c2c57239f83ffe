"""Who will fail to load, and why."""

import posixpath
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from offscope.answers.loading import clues
from offscope.answers.loading.failure import Certainty, Failure, Fault
from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit, Look, Note, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.row import TableName
from offscope.grouping import grouped
from offscope.model import File, Recorded
from offscope.names.paths import is_vendored, short_file, without_tags
from offscope.names.text import counted, listed
from offscope.platforms.loaders.process import Reach

_STATIC_TLS = 1024  # bytes; glibc 2.36 refused 1,800, and all that a process opens share that room
_STRING_ABI = "Build the library and its users with the same _GLIBCXX_USE_CXX11_ABI."
_DEVICE_LINK = "Add the device link (nvcc -dlink, or CUDA_RESOLVE_DEVICE_SYMBOLS in CMake), or build without -rdc."


def _by_module(hits: Sequence[Hit], width: int) -> list[str]:
    by_file = grouped(hits, lambda hit: hit.file)
    column = max(len(short_file(path)) for path in by_file)
    found = []
    for path, members in sorted(by_file.items(), key=lambda item: -len(item[1])):
        head = f"{short_file(path):{column}}  "
        if gists := list(dict.fromkeys(hit.gist for hit in members if hit.gist)):
            found.append(head + "; ".join(gists))
        else:
            head += f"{len(members):>2} missing  "
            found.append(head + folds.names(members, max(width - len(head), 24))[0])
    return found


def _would_not_load(message: str, hits: Sequence[Hit], analysis: Analysis) -> str:
    broken = len({hit.file for hit in hits})
    total = counted(max(len(analysis.consumers), broken), "consumer")
    verb = "link" if all(hit.file in analysis.unlinked.paths for hit in hits) else "load"
    return f"Would not {verb}: {broken} of {total}, {message}"


_LOOK = Look(_by_module, lines.without_values, TableName.IMPORTS, names_files=True, line_each=True)
_CERTAIN = _LOOK._replace(heading=_would_not_load, rank=Rank.LEADING)


def _cause(failure: Failure, alone: bool) -> Cause:
    process, item = failure.process, failure.item
    cause = Cause("import", "missing", look=_CERTAIN, remedy=process.remedy)
    if failure.fault is Fault.LIBRARY:
        cause = Cause(
            before="a needed library is not found", look=_CERTAIN, remedy=process.path_remedy
        )
    elif failure.fault is Fault.FORWARDER:
        cause = Cause(
            "export",
            "forwarded to nothing",
            remedy="Export each from the DLL that it is forwarded to.",
        )
    elif item and clues.needs_device_link(item.key):
        cause = cause._replace(
            after="missing: the CUDA device link was left out", remedy=_DEVICE_LINK
        )
    elif item and clues.other_string_abi(process, failure.module, item.name or ""):
        cause = cause._replace(after="missing: _GLIBCXX_USE_CXX11_ABI differs", remedy=_STRING_ABI)
    if item and item.delay:
        return cause._replace(
            noun="delay-loaded import",
            before="",
            after="missing: the first call would fail",
            look=None,
        )
    if failure.judgement.certainty is Certainty.CERTAIN:
        return cause
    # Where an old build could have given proof, a guess is only a warning.
    likely = alone and failure.judgement.certainty is Certainty.PROBABLE
    cause = cause._replace(severity=None if likely else "warning", evidence="inferred", look=None)
    if failure.fault is Fault.LIBRARY:
        return cause._replace(before="a needed library may not be found")
    return cause._replace(after=f"apparently {cause.after}")


def _for_an_object(cause: Cause, guessed: bool) -> Cause:
    remedy = "Export them: `offscope export-list` writes the .def file or the version script."
    if not guessed:
        return cause._replace(remedy=remedy)
    # Only its name says that the library is meant to supply it.
    remedy += " An old build, or --link-input, shows whose names they are."
    return cause._replace(
        after="apparently missing",
        severity="warning",
        evidence="inferred",
        look=None,
        remedy=remedy,
    )


def _hits(analysis: Analysis, failures: list[Failure]) -> Iterator[tuple[Failure, Hit]]:
    """Their causes are left to the rules."""
    tables = [table for _, table in analysis.export_tables()] if failures else []
    for path, members in grouped(failures, lambda failure: failure.module.file.path).items():
        rows = grouped(analysis.by_path[path].imports, lambda row: row.new)
        for failure in members:
            name = failure.item.name if failure.item else None
            chain = [module.file.name for module in failure.process.chain(failure.module)]
            notes = (
                f"undefined reference to {name}"
                if path in analysis.unlinked.paths
                else failure.error,
                failure.judgement.why,
                f"loaded as {' -> '.join(chain)}" if len(chain) > 1 else "",
            )
            gist = ""
            if failure.fault is not Fault.SYMBOL and failure.library:
                gist = f"needs {failure.library}: {failure.judgement.why or failure.error}"
            hints = (table.hints.get(name) for table in tables if name and not gist)
            yield (
                failure,
                Hit(
                    Cause(),
                    path,
                    failure.subject,
                    "resolved" if analysis.old else "needed",
                    None,
                    lines.display(failure.subject, name),
                    tuple(rows.get(failure.item, ())) if failure.item else (),
                    notes=notes,
                    gist=gist,
                    hint=next(filter(None, hints), None),
                ),
            )


@rule(
    "consumer.broken",
    "breaking",
    "A module would no longer load",
    "A program or driver needs a library that the loader does not find, or imports something that "
    "the build does not supply. On Windows it fails to load; on Linux it fails to load or at the "
    "first call. A plug-in loader may only warn, and go on with no devices. It is a warning where "
    "something that the inputs do not show may still supply it.",
    "Export the missing symbols, or build the driver in. Else rebuild the consumer and ship both.",
    _LOOK,
    alone=True,
)
def broken(analysis: Analysis) -> Iterator[Hit | Note]:
    failures = [failure for failure in analysis.failures if failure.fault is not Fault.BORROWED]
    for failure, hit in _hits(analysis, failures):
        cause = _cause(failure, alone=not analysis.old)
        if hit.file in analysis.unlinked.paths:
            cause = _for_an_object(cause, hit.subject in analysis.unlinked.guessed)
        yield replace(hit, cause=cause)
    loading = analysis.loading
    assumed = {
        posixpath.dirname(found.module.file.path) or "the top folder"
        for module in loading.home
        for found in loading.needs(module).values()
        if found.reach is Reach.ASSUMED and found.module and not module.given
        # A repaired wheel adds the folder of its vendored DLLs when it is imported.
        if not is_vendored(found.module.file.path)
    }
    if assumed:
        yield Note(
            f"No search path leads to {listed(sorted(assumed))}; the loader is assumed to look there."
        )
    if not analysis.recorded(Recorded.LOADING) and loading.layout.modules:
        yield Note(
            "The snapshot is from before load conditions were recorded, so those were not compared."
        )


def _conditions(file: File) -> dict[str, tuple[str, str, str]]:
    """By subject: what the file has, who refuses it, and what to do."""
    facts, found = file.facts, {}
    is_library = facts.type == "shared library"
    if facts.executable_stack and is_library:
        found["executable stack"] = (
            "an executable stack, which dlopen refuses from glibc 2.41 on (Debian 13)",
            "cannot enable executable stack as shared object requires",
            "Link with -z noexecstack, and give each assembly file a .note.GNU-stack section.",
        )
    if facts.page_size and facts.page_size < 65536:
        refused = "16 or 64" if facts.page_size < 16384 else "64"
        found["page size"] = (
            f"segments aligned to {facts.page_size // 1024} KiB, which kernels with {refused} KiB pages refuse",
            "ELF load command alignment not page-aligned",
            "Link with -z max-page-size=65536.",
        )
    if is_library and (facts.static_tls or 0) >= _STATIC_TLS:
        found["static TLS"] = (
            "more static TLS than dlopen is sure to have room for",
            f"cannot allocate memory in static TLS block ({facts.static_tls:,} bytes)",
            "Compile with -fPIC and without -ftls-model=initial-exec.",
        )
    if facts.no_dlopen and is_library:
        found["DF_1_NOOPEN"] = (
            "the flag DF_1_NOOPEN, which dlopen refuses",
            "shared object cannot be dlopen()ed",
            "Link without -z nodlopen.",
        )
    if facts.type == "static library" and any(clues.needs_device_link(i.key) for i in file.imports):
        found["device link"] = (
            "relocatable CUDA code, so that its users need a device link",
            "undefined reference to __cudaRegisterLinkedBinary_*",
            _DEVICE_LINK,
        )
    return found


def _delayed(file: File) -> set[str]:
    at_once = {(item.library or "").lower() for item in file.imports if not item.delay}
    return {(item.library or "").lower() for item in file.imports if item.delay} - at_once


def _files_and_gists(hits: Sequence[Hit], width: int) -> list[str]:
    return [f"{listed([short_file(hit.file) for hit in hits])}: {hits[0].notes[0]}"]


@rule(
    "load.condition",
    "warning",
    "Some loaders will refuse a module",
    "The symbols are all there, but the module asks for something that not every system gives: an "
    "executable stack, small pages, room for static TLS, a DLL that used to be delay-loaded, or a "
    "library that another module must have loaded first.",
    "The finding names the linker flag.",
    Look(_files_and_gists, lines.without_values, names_files=True, about_loading=True),
    alone=True,
)
def condition(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if pair.both and not pair.changed:
            continue
        before = _conditions(pair.old)
        for subject, (what, error, remedy) in _conditions(pair.new).items():
            if subject not in before:
                cause = Cause(before=f"a module has {what}", remedy=remedy)
                yield Hit(cause, pair.path, subject, None, subject, notes=(error,))
        delayed = {without_tags(name) for name in _delayed(pair.old) - _delayed(pair.new)}
        for name in pair.new.needed if delayed else ():
            module = analysis.loading.by_path[pair.path]
            outside = not analysis.loading.needs(module)[name].module
            if (
                without_tags(name.lower()) in delayed
                and name.lower() not in _delayed(pair.new)
                and outside
            ):
                cause = Cause("DLL", "no longer delay-loaded", remedy="Link with /DELAYLOAD again.")
                note = f"it now fails to load wherever {name} is absent (error 126)"
                yield Hit(cause, pair.path, name, "delay", "at load", notes=(note,))
    cause = Cause(
        before="a library loads only where another module has loaded what it needs",
        look=_LOOK,
        remedy="Link it against each library that it uses, with a RUNPATH that leads there.",
    )
    borrowed = [failure for failure in analysis.failures if failure.fault is Fault.BORROWED]
    yield from (replace(hit, cause=cause) for _, hit in _hits(analysis, borrowed))
