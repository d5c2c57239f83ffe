"""What the policy itself asks for."""

from collections.abc import Iterator, Sequence

from offscope.answers.floors import floors
from offscope.answers.running.survey import for_these_gpus
from offscope.diff.analysis import Analysis
from offscope.diff.policy import Accept, Require, matches_file
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, Note, rule
from offscope.diff.rules import folds, lines
from offscope.model import Build, File
from offscope.names.demangle import readable, readable_kernel
from offscope.names.globs import Globs, matches
from offscope.names.groups import kernel_groups
from offscope.names.text import counted, parse_size, size_text
from offscope.names.versions import Version
from offscope.platforms.gpus.gpu_names import machines_for
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge.platforms import Platform, described

_BEFORE_LINKING = ("object", "static library", "import library")
_LOOK = Look(folds.few(), lines.usual)
_SHORTFALLS: dict[Verdict, tuple[str, Severity]] = {
    Verdict.FAILS: ("on which it does not run", "breaking"),
    Verdict.PARTLY: ("on which only some kernels run", "warning"),
    Verdict.UNKNOWN: ("on which it is not known to run", "warning"),
}


def _exported(file: File, patterns: Sequence[str]) -> set[str]:
    """Those that match as `dlsym` would find it, unless the pattern names a version."""
    if not file.whole("exports"):
        return set(patterns)
    visible = [export for export in file.exports if export.visibility != "hidden"]
    plain = [export.bare for export in visible if export.default]
    found = set(patterns).intersection(plain)
    if rest := set(patterns) - found:
        globs, versioned = Globs(rest), Globs(pattern for pattern in rest if "@" in pattern)
        found.update(*(globs.matching(text) for name in plain for text in {name, readable(name)}))
        found.update(*(versioned.matching(export.key) for export in visible))
    return found


def _has_target(file: File, pattern: str) -> bool:
    names = {name for image in file.images for name in (image.target, *image.devices)}
    return not file.whole("images") or any(matches(name, pattern) for name in names)


def _bound_files(entry: Require, build: Build) -> dict[str, list[File]]:
    """The groups of files in each of which one must have what the entry asks for, by label."""
    files = [file for file in build.files if not file.opaque and file.format != "log"]
    if entry.file:
        return {file.path: [file] for file in files if _answers_to(file, entry.file)}
    # A static library beside a shared one does not vouch for it.
    if any(file.is_module for file in files):
        files = [file for file in files if file.facts.type not in _BEFORE_LINKING]
    return {build.files[0].path if build.single else ".": files}


def _answers_to(file: File, pattern: str) -> bool:
    names = file.path, *file.links, file.facts.soname or file.facts.dll_name or ""
    return any(matches_file(name, pattern) for name in names)


def _too_large(build: Build, entry: Require) -> Iterator[Hit | Note]:
    if build.size is None:
        yield Note("A snapshot has no sizes, so packed-size was not checked.")
        return
    sizes = {build.files[0].path if build.single else ".": build.size}
    if entry.file:
        sizes = {f.path: f.packed_size or 0 for f in build.files if _answers_to(f, entry.file)}
    for path, size in sizes.items():
        if size > (limit := parse_size(entry.packed_size or "") or 0):
            cause = Cause(
                before=f"the packed size is {size_text(size)}, over the limit of {size_text(limit)}"
            )
            yield Hit(cause, path, "packed-size", limit, size)


def _above_glibc(analysis: Analysis, entry: Require) -> Iterator[Hit]:
    for need in floors(analysis.loading).get(Platform.GLIBC, ()):
        file = need.module.file
        if need.level.version > Version(entry.glibc or "") and _answers_to(file, entry.file or "*"):
            cause = Cause(before=f"glibc {entry.glibc} is required to be enough, but is not")
            note = f"it needs {described(need.level)}"
            yield Hit(cause, file.path, need.name, "required", None, notes=(note,))


def _not_running(build: Build, entry: Require) -> Iterator[Hit]:
    machines = machines_for(entry.gpus, entry.driver)
    replies = list(for_these_gpus(build, machines, lambda f: _answers_to(f, entry.file or "*")))
    if not replies and all(file.whole("images") for file in build.files):
        path = entry.file or (build.files[0].path if build.single else ".")
        cause = Cause("required GPU", "without any device code")
        yield from (Hit(cause, path, name, "required", None) for name in entry.gpus)
    for reply in replies:
        if reply.verdict not in _SHORTFALLS:
            continue
        words, severity = _SHORTFALLS[reply.verdict]
        notes = [reply.why]
        if reply.verdict is Verdict.PARTLY:
            kernels = sorted(map(readable_kernel, reply.answer.missing))
            notes.insert(
                0, f"{counted(len(kernels), 'kernel')} will not run: {kernel_groups(kernels, 60)}"
            )
        cause = Cause("required GPU", words, severity=severity)
        yield Hit(cause, reply.file.path, reply.name, "required", None, notes=tuple(notes))


@rule(
    "policy.required",
    "breaking",
    "Something that the policy requires does not hold",
    "The policy lists it under `require`. That is the only guard for a symbol that consumers find "
    "with dlsym or GetProcAddress, since it is in no import table.",
    "Restore it, or take it out of the policy.",
    _LOOK,
    alone=True,
    about_policy=True,
)
def required(analysis: Analysis) -> Iterator[Hit | Note]:
    build = analysis.new_as_read
    if not build.whole:
        return
    for entry in analysis.policy.require:
        groups = _bound_files(entry, build)
        if entry.file and not groups and all(file.whole("file") for file in build.files):
            yield Hit(Cause("required file", "absent"), entry.file, entry.file, "required", None)
        if entry.packed_size:
            yield from _too_large(build, entry)
        if entry.gpus:
            yield from _not_running(build, entry)
        if entry.glibc:
            yield from _above_glibc(analysis, entry)
        for path, files in groups.items():
            present = set().union(
                *(_exported(file, entry.exports) for file in files if entry.exports)
            )
            absent = [("export", name) for name in entry.exports if name not in present]
            absent += [
                ("target", n) for n in entry.targets if not any(_has_target(f, n) for f in files)
            ]
            for noun, name in absent:
                yield Hit(Cause(f"required {noun}", "absent"), path, name, "required", None)


@rule(
    "policy.stale",
    "warning",
    "A policy entry matched nothing",
    "The change that it accepted is no longer there, and the entry could hide a later one.",
    "Delete the entry.",
    _LOOK._replace(names_files=True),
    alone=True,
    about_policy=True,
)
def stale(analysis: Analysis) -> list[Hit]:
    """Only the engine knows which entries the other rules used, so it calls `unused_entries`."""
    return []


def unused_entries(analysis: Analysis, unused: list[Accept]) -> Iterator[Hit]:
    builds = *analysis.builds, *analysis.consumer_builds
    if any(file.gaps for build in builds for file in (*build.files, *build.logs)):
        return  # An entry may be for something that could not be read.
    cause, path = Cause("policy entry", "matched nothing"), analysis.policy.label or ""
    for entry in dict.fromkeys(unused):
        if entry.rule != stale.id:
            yield Hit(
                cause,
                path,
                entry.subject,
                entry.rule,
                None,
                scope=entry.rule,
                notes=(entry.reason,),
                count=1,  # Several entries may have one subject.
            )
