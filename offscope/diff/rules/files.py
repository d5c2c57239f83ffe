"""Whole files: their presence and identity."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from offscope.answers.roles import FileRole
from offscope.diff.analysis import Analysis
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.files import Pair, PairedBy
from offscope.diff.tables.row import Aspect, differences, values
from offscope.grouping import grouped
from offscope.model import Build, File, Recorded
from offscope.names.groups import fitted
from offscope.names.paths import (
    has_repair_hash,
    installed_folder,
    is_compiled,
    is_device_file,
    short_file,
    without_tags,
    without_version,
)
from offscope.platforms.gpus import side_files
from offscope.sides import Side

_MINOR = re.compile(r"(?<=\d)(?:\.\d+)+$")
_FILES = Look(folds.file_names, lines.usual, names_files=True)
_OTHER_FILES = Look(folds.file_names, lines.without_values, rank=Rank.ASIDE, names_files=True)


def _old_and_new(hits: Sequence[Hit], width: int) -> list[str]:
    return [
        fitted(
            [
                f"{without_tags(hit.old or 'none')} -> {without_tags(hit.new or 'none')}"
                for hit in hits
            ],
            width,
        )
    ]


_RENAMED = Look(_old_and_new, lines.usual, rank=Rank.ROUTINE, names_files=True)


def _presence(file: File, verb: str) -> Cause:
    if file.facts.type in ("shared library", "static library", "import library"):
        return Cause("library", verb)
    if file.images:
        return Cause("device code file", verb)
    if verb == "removed" and (gpu := side_files.gpu_of(file)):
        return Cause("file", f"for {gpu} removed, which its library may need", severity="warning")
    if is_device_file(file.name):
        severity: Severity = "warning" if verb == "removed" and is_compiled(file.name) else "info"
        return Cause("file", f"of unread device code {verb}", severity=severity)
    return Cause("other file", verb, severity="info", look=_OTHER_FILES)


def _lists_everything(build: Build) -> bool:
    return build.whole and (not build.single or build.readable)


@rule(
    "file.removed",
    "breaking",
    "A file is gone",
    "Whatever links to or loads a library by this name will not find it. For a file that holds "
    "neither a library nor device code, this is only information. It is a warning for a file that a "
    "ROCm library opens for one GPU, such as its index, and for a Metal library.",
    "Ship it again, or accept the removal in the policy file.",
    _FILES,
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    if not _lists_everything(analysis.new):
        return
    now = {path: file for file in analysis.new.files for path in (file.path, *file.links)}
    # The loader opens a library by its SONAME, so a file or link of that name is never a spare one.
    unopenable = {file.facts.soname for file in now.values()} - set(map(posixpath.basename, now))
    survivors = grouped((p.old for p in analysis.pairs if p.both), _library_name)
    for pair in analysis.pairs:
        old = pair.old
        if pair.both and not analysis.new.single:
            for hit in _lost_links(pair, now, unopenable):
                private = analysis.interface(pair, Side.OLD).role in (
                    FileRole.VENDORED,
                    FileRole.PRIVATE,
                )
                yield replace(hit, cause=hit.cause._replace(severity="info")) if private else hit
        elif not pair.new.path and old.whole("file") and not old.is_listing:
            cause = _presence(old, "removed")
            if cause.severity != "info" and old.name not in unopenable:
                siblings = survivors.get(_library_name(old), [])
                cause = _second_name(old, siblings, analysis) or cause
            role = analysis.interface(pair, Side.OLD).role if cause.severity is None else None
            if role in (FileRole.VENDORED, FileRole.PRIVATE):
                # Whether the build still loads is another rule's business. Device code may be missed.
                cause = Cause(role.value, "removed", severity="warning" if old.images else "info")
            notes = (f"now a link to {now[old.path].path}",) if old.path in now else ()
            yield Hit(cause, old.path, old.path, old.format, None, notes=notes)


def _library_name(file: File) -> tuple[str, str]:
    return file.folder, without_version(file.name)


def _second_name(file: File, siblings: list[File], analysis: Analysis) -> Cause | None:
    """A wheel holds a library again, under a shorter name, where other packages have a link."""
    content = file.copy_of or file.path
    if any(content == (other.copy_of or other.path) for other in siblings):
        return Cause("second name", "removed", severity="info")
    if analysis.old and Recorded.COPIES not in analysis.old.records:
        # An older snapshot does not say which files were equal, so their tables must do.
        tables = [(f.facts, f.sections, f.exports, f.images) for f in (file, *siblings)]
        if tables[0] in tables[1:]:
            return Cause("second name", "removed", severity="warning", evidence="inferred")
    return None


def _lost_links(pair: Pair, now: dict[str, File], unopenable: set[str | None]) -> Iterator[Hit]:
    kept_links = {without_version(link) for link in pair.new.links}
    kept_names = {without_version(short_file(path)) for path in (pair.path, *pair.new.links)}
    for link in pair.old.links:
        name = posixpath.basename(link)
        if link in now and now[link].path != pair.new.path:
            cause = Cause("link", "now leading to another file", severity="warning")
            yield Hit(cause, pair.path, link, pair.old.path, now[link].path)
            continue
        if name in unopenable:
            cause = Cause("SONAME link", "removed")
        elif link in now or (name != without_version(name) and without_version(link) in kept_links):
            continue  # It is still there, or only its version number moved.
        elif pair.old.facts.type == "shared library" and without_version(name) not in kept_names:
            cause = Cause("library", "removed")  # It was the only way to load it by this name.
        else:
            cause = Cause("link", "removed", severity="info")
        yield Hit(cause, pair.path, link, "link", None)


def _renamed(pair: Pair) -> bool:
    """Whether consumers that load it by its file name would not find it."""
    old, new = pair.old, pair.new
    if old.facts.type != "shared library" or old.format != new.format or old.facts.soname:
        return False
    before, after = (
        {_MINOR.sub("", short_file(path).lower()) for path in (file.path, *file.links)}
        for file in (old, new)
    )
    return before.isdisjoint(after) and old.facts.dll_name == new.facts.dll_name


def _identity_changes(
    pair: Pair, single: bool
) -> Iterator[tuple[str, str | None, str | None, Severity]]:
    old, new = pair.old, pair.new
    facts = {name: values(row) for name, row in pair.facts.items() if row.mark != " "}
    # A static library is the same to a linker, whether it is universal or not.
    if (
        "format" in facts
        and old.name == new.name
        and not old.facts.type == new.facts.type == "static library"
    ):
        yield "format", *facts["format"], "breaking" if old.is_module else "warning"
    if not pair.hosts:
        return
    if all(machines := facts.get("machine", (None, None))):
        widened = machines == ("arm64", "arm64x") or set(old.machines) < set(new.machines)
        yield "machine", *machines, "info" if widened else "breaking"
    if (
        "type" in facts
        and old.facts.type == "shared library"
        and new.facts.type != "import library"
    ):
        yield "type", *facts["type"], "breaking"
    if "soname" in facts and "type" not in facts and "format" not in facts:
        was, now = facts["soname"]
        if not (was and now and without_tags(was) == without_tags(now) and has_repair_hash(was)):
            yield (
                "install name" if old.format == "mach-o" else "SONAME",
                was,
                now,
                _renaming(was, now),
            )
    was, now = facts.get("dll_name", (None, None))
    if was and now and without_tags(was).lower() != without_tags(now).lower():
        # The loader goes by the file's name, but a lone file may be called anything.
        found_as_before = not single and old.name.lower() == new.name.lower()
        yield "DLL name", was, now, "info" if found_as_before else _renaming(was, now)


def _follows_the_release(was: str | None, now: str | None) -> bool:
    """A name that holds all of a release's number changes with every patch, so no one relies on it."""
    before, after = (re.subn(r"(\d+)(?:\.\d+){2,}", r"\1", name or "") for name in (was, now))
    return before == after and bool(before[1])


def _renaming(was: str | None, now: str | None) -> Severity:
    if was is None or without_tags(was) == without_tags(now or ""):
        return "info"
    # An install name that kept its last part may still lead to the library.
    return "warning" if posixpath.basename(was) == posixpath.basename(now or "") else "breaking"


@rule(
    "file.identity",
    "breaking",
    "The SONAME, DLL name, install name, machine, type or format changed",
    "Consumers ask for a library by this name and for this machine, so every one of them breaks "
    "whatever the exports are. A new file name is a warning where nothing else names the library.",
    "Rebuild the consumers. If the change was not meant, restore the old name.",
    Look(folds.only_detail, lines.usual),
)
def identity(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        found = list(_identity_changes(pair, analysis.single)) if pair.changed else []
        if pair.both and pair.by is not PairedBy.USER and _renamed(pair):
            found.append(("file name", pair.old.name, pair.new.name, "warning"))
        for what, was, now, severity in found:
            cause = Cause(before=f"{what} {was or 'none'} -> {now or 'none'}", severity=severity)
            role = analysis.interface(pair, Side.OLD).role
            # A vendored library is found only from inside the build, and an extension by its file name.
            unnamed = role is not FileRole.PUBLIC and what in ("SONAME", "DLL name", "install name")
            if unnamed or (role in (FileRole.VENDORED, FileRole.PRIVATE) and what == "file name"):
                cause = Cause(before=f"a {role} has another name", severity="info", look=_RENAMED)
            elif _follows_the_release(was, now) and any(
                p.kind == "wheel" for p in analysis.new.packages
            ):
                cause = cause._replace(severity="warning") if severity == "breaking" else cause
            yield Hit(cause, pair.path, what, was, now)


@rule(
    "file.added",
    "info",
    "A file is new",
    "It has no counterpart in the old build, so what is in it was not compared.",
    "Check that it was meant to ship.",
    _FILES,
)
def added(analysis: Analysis) -> Iterator[Hit]:
    if analysis.old and _lists_everything(analysis.old):
        for pair in analysis.pairs:
            new = pair.new
            if not pair.old.path and new.whole("file") and not new.is_listing:
                yield Hit(_presence(new, "added"), new.path, new.path, None, new.format)


def _left_its_library(moved: Pair, analysis: Analysis) -> bool:
    """Whether the library nearest to a side file still looks for it where it was."""
    libraries = [p for p in analysis.pairs if p.both and p.old.is_module]
    for_amd = [p for p in libraries if p.old.kpack or any(i.model == "hip" for i in p.old.images)]

    def nearness(pair: Pair) -> tuple[bool, int]:
        shared = posixpath.commonprefix([pair.old.path, moved.old.path])
        return bool(side_files.owned_by(pair.old, (moved.old,))), shared.count("/")

    if not (library := max(for_amd or libraries, key=nearness, default=None)):
        return False
    old, new = library.old, library.new
    was = posixpath.relpath(f"/{moved.old.folder}", f"/{old.folder}")
    now = posixpath.relpath(f"/{moved.new.folder}", f"/{new.folder}")
    sizes = ([(section.name, section.size) for section in side.sections] for side in (old, new))
    return was != now and next(sizes) == next(sizes)


@rule(
    "file.changed",
    "info",
    "A file that is not a binary changed, or a binary moved",
    "Files that are not binaries are compared by their hash alone. A binary in another folder may "
    "no longer be found. It is a warning where a GPU's side file moved and its library is the same.",
    "Use a text diff to see how.",
    _FILES._replace(line=lines.without_values),
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    # A file that was given by name has no folder to compare.
    in_folders = not any(build.single for build in analysis.builds)
    for pair in analysis.pairs:
        old, new = pair.old, pair.new
        if old.opaque and new.opaque and old.sha256 != new.sha256:
            cause = Cause("other file", "changed", look=_OTHER_FILES)
            if is_device_file(new.name):
                cause = Cause("file", "of unread device code changed")
            yield Hit(cause, pair.path, pair.path, old.sha256, new.sha256)
        elif (
            pair.both
            and in_folders
            and old.folder != new.folder
            and installed_folder(old.path) != installed_folder(new.path)
        ):
            cause = Cause("binary", "moved")
            if new.opaque:
                cause = Cause("other file", "moved", look=_OTHER_FILES)
            if side_files.gpu_of(old) and _left_its_library(pair, analysis):
                cause = Cause(
                    "GPU side file",
                    "moved away from a library that is unchanged",
                    severity="warning",
                )
            yield Hit(cause, pair.path, pair.path, old.path, new.path)
        if pair.changed and analysis.recorded(Recorded.RUNNING):
            for found in differences(Aspect.VALUE, old.unread_code, new.unread_code):
                verb = "changed" if found.old and found.new else "came" if found.new else "went"
                cause = Cause(before=f"embedded {found.key} {verb}; it is compared only by hash")
                yield Hit(cause, pair.path, pair.path, found.old, found.new, scope=found.key)
        listed_whole = pair.changed and old.whole("members") and new.whole("members")
        if listed_whole and old.format == new.format and analysis.recorded(Recorded.OTHER_MEMBERS):
            for found in differences(Aspect.VALUE, old.other_members, new.other_members):
                look = Look(folds.names, lines.without_values)
                cause = Cause("archive member", "of unknown kind came, went or changed", look=look)
                yield Hit(cause, pair.path, found.key, found.old, found.new)
