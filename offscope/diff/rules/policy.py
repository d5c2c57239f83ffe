"""What the policy itself asks for. It is about the whole build, so the engine calls these itself."""

import posixpath
from collections.abc import Iterator, Sequence

from offscope.answers.answers import Answers, gpu_libraries
from offscope.answers.running.survey import GpuAnswer, for_these_gpus
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.policy import Accept, Require, patterns_of
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rule, Ruling
from offscope.model import Build, File
from offscope.names.demangle import readable
from offscope.names.globs import Globs, matches, matches_file
from offscope.names.text import parse_size
from offscope.names.versions import Version
from offscope.platforms.gpus.gpu_names import machines_for
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge.platforms import Level, Platform

_BEFORE_LINKING = ("object", "static library", "import library")

REQUIRED = Rule(
    "policy.required",
    "breaking",
    "Something that the policy requires does not hold",
    "The policy lists it under `require`. That is the only guard for a symbol that consumers find "
    "with dlsym or GetProcAddress, since it is in no import table.",
    "Restore it, or take it out of the policy.",
    alone=True,
    about_policy=True,
)
STALE = Rule(
    "policy.stale",
    "warning",
    "A policy entry matched nothing",
    "The change that it accepted is no longer there, and the entry could hide a later one.",
    "Delete the entry, or run `offscope accept --prune`.",
    remedy_in_tui="Delete the entry, or press a to have that done.",
    alone=True,
    about_policy=True,
)


class RequiredAbsent(Cause, frozen=True):
    kind: str  # file, export or target


class OverSizeLimit(Cause, frozen=True):
    size: int
    limit: int


class AboveGlibc(Cause, frozen=True):
    required: str


class RequiredGpuFallsShort(Cause, frozen=True):
    verdict: Verdict | None  # None if the build has no device code at all

    @property
    def severity(self) -> Severity | None:
        return "warning" if self.verdict in (Verdict.PARTLY, Verdict.UNKNOWN) else None


class EntryUnused(Cause, frozen=True):
    pass


class NeedsLevel(Detail, frozen=True):
    level: Level


class RunsAnswer(Detail, frozen=True):
    answer: GpuAnswer


class AcceptedFor(Detail, frozen=True):
    entry: Accept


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


def _whole_label(build: Build) -> str:
    return build.files[0].path if build.single else "."


def _bound_files(entry: Require, build: Build) -> dict[str, list[File]]:
    """The groups of files in each of which one must have what the entry asks for, by label."""
    files = [file for file in build.files if not file.opaque and file.format != "log"]
    if entry.file:
        return {file.path: [file] for file in files if _answers_to(file, entry.file)}
    # A static library beside a shared one does not vouch for it.
    if any(file.is_module for file in files):
        files = [file for file in files if file.facts.type not in _BEFORE_LINKING]
    return {_whole_label(build): files}


def _answers_to(file: File, pattern: str) -> bool:
    names = file.path, *file.links, file.facts.soname or file.facts.dll_name or ""
    return any(matches_file(name, pattern) for name in names)


def _too_large(build: Build, entry: Require) -> Iterator[Hit | Note]:
    if build.size is None:
        yield Remark(Topic.SIZE_SKIPPED)
        return
    sizes = {_whole_label(build): build.size}
    if entry.file:
        sizes = {f.path: f.packed_size or 0 for f in build.files if _answers_to(f, entry.file)}
    limit = parse_size(entry.packed_size or "") or 0
    for path, size in sizes.items():
        if size > limit:
            yield Hit(OverSizeLimit(size, limit), path, "packed-size", limit, size)


def _above_glibc(answers: Sequence[Answers], glibc: str, pattern: str) -> Iterator[Hit]:
    needs = (need for own in answers for need in own.floors.get(Platform.GLIBC, ()))
    for need in {need.module.file.path: need for need in needs}.values():
        file = need.module.file
        if need.level.version > Version(glibc) and _answers_to(file, pattern):
            detail = NeedsLevel(need.level)
            yield Hit(AboveGlibc(glibc), file.path, need.name, old="required", detail=detail)


def _not_running(build: Build, answers: Sequence[Answers], entry: Require) -> Iterator[Hit]:
    libraries = [own for own in gpu_libraries(answers) if _answers_to(own.file, entry.file or "*")]
    if not libraries and all(file.whole("images") for file in build.files):
        path, cause = entry.file or _whole_label(build), RequiredGpuFallsShort(None)
        yield from (Hit(cause, path, name, old="required") for name in entry.gpus)
    for answer in for_these_gpus(libraries, machines_for(entry.gpus, entry.driver)):
        if answer.verdict not in (Verdict.NATIVE, Verdict.JIT):
            cause, detail = RequiredGpuFallsShort(answer.verdict), RunsAnswer(answer)
            yield Hit(cause, answer.file.path, answer.name, old="required", detail=detail)


def _absent(build: Build, entry: Require) -> Iterator[Hit]:
    groups = _bound_files(entry, build)
    if entry.file and not groups and all(file.whole("file") for file in build.files):
        yield Hit(RequiredAbsent("file"), entry.file, entry.file, old="required")
    for path, files in groups.items():
        present = set().union(*(_exported(file, entry.exports) for file in files if entry.exports))
        for name in entry.exports:
            if name not in present:
                yield Hit(RequiredAbsent("export"), path, name, old="required")
        for name in entry.targets:
            if not any(_has_target(file, name) for file in files):
                yield Hit(RequiredAbsent("target"), path, name, old="required")


def unmet_requirements(
    entries: Sequence[Require], build: Build, answers: Sequence[Answers]
) -> Iterator[Hit | Note]:
    if not build.whole:
        return
    for entry in entries:
        yield from _absent(build, entry)
        if entry.packed_size:
            yield from _too_large(build, entry)
        if entry.gpus:
            yield from _not_running(build, answers, entry)
        if entry.glibc:
            yield from _above_glibc(answers, entry.glibc, entry.file or "*")


def _is_one_package(build: Build) -> bool:
    return build.packed and any(not package.root for package in build.packages)


def _subject_of(entry: Accept) -> str:
    """An entry for whole packages is known by those."""
    return ", ".join(patterns_of(entry.package if entry.subject == "*" else entry.subject))


def stale_in(rulings: Sequence[Ruling]) -> set[Accept]:
    """The entries that a report calls stale, unless the policy accepts that too."""
    hits = (hit for ruling in rulings if ruling.accepted is None for hit in ruling.hits)
    return {hit.detail.entry for hit in hits if isinstance(hit.detail, AcceptedFor)}


def stale_entries(unused: list[Accept], path: str, builds: Sequence[Build]) -> Iterator[Hit]:
    if any(file.gaps for build in builds for file in (*build.files, *build.logs)):
        return  # An entry may be for something that could not be read.
    # One package may be a job's share of a release, and another job may need the entry.
    lone = [posixpath.basename(build.path) for build in builds if _is_one_package(build)]
    for entry in dict.fromkeys(unused):
        is_for_another = bool(lone) and not any(map(entry.is_for_package, lone))
        if entry.rule != STALE.id and not is_for_another:
            yield Hit(
                EntryUnused(),
                path,
                _subject_of(entry),
                old=entry.rule,
                scope=entry.rule,
                detail=AcceptedFor(entry),
                count=1,  # Several entries may have one subject.
            )
