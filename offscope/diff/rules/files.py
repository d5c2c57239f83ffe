"""Whole files: those that came, went, moved or changed."""

import posixpath
from collections.abc import Iterator
from enum import Enum, auto

from offscope.answers.roles import FileRole
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import (
    Aspect,
    differences,
)
from offscope.grouping import grouped
from offscope.model import (
    Build,
    Evidence,
    File,
    Recorded,
)
from offscope.names.contents import is_header
from offscope.names.paths import (
    installed_folder,
    is_compiled,
    is_device_file,
    short_file,
    without_release,
    without_version,
)
from offscope.platforms.gpus import side_files
from offscope.platforms.knowledge.gpus import Gpu
from offscope.sides import Side


class Content(Enum):
    """What a file or a link is, as far as that decides who misses it."""

    LIBRARY = auto()
    DEVICE_CODE = auto()
    UNREAD_PROGRAM = auto()  # device code that a program loads, and that offscope does not read
    UNREAD_SOURCE = auto()
    SONAME_LINK = auto()
    LINK = auto()
    SECOND_NAME = auto()  # a copy of a library, where other packages have a link
    LIKELY_SECOND_NAME = auto()
    OTHER = auto()


_LOSSES: dict[Content, Severity] = {
    Content.LIBRARY: "breaking",
    Content.DEVICE_CODE: "breaking",
    Content.SONAME_LINK: "breaking",
    Content.UNREAD_PROGRAM: "warning",
    Content.LIKELY_SECOND_NAME: "warning",
}


class FileRemoved(Cause, frozen=True):
    content: Content
    is_internal: bool = False  # it is a link to a library that only the build itself loads

    @property
    def severity(self) -> Severity:
        return "info" if self.is_internal else _LOSSES.get(self.content, "info")

    @property
    def evidence(self) -> Evidence | None:
        return "inferred" if self.content is Content.LIKELY_SECOND_NAME else None

    @property
    def rank(self) -> Rank:
        return Rank.ASIDE if self.content is Content.OTHER else Rank.USUAL


class InternalLibraryRemoved(Cause, frozen=True):
    role: FileRole
    has_device_code: bool

    @property
    def severity(self) -> Severity:
        """Whether the build still loads is another rule's business. Device code may be missed."""
        return "warning" if self.has_device_code else "info"


class ExtensionReplaced(Cause, frozen=True):
    """Python finds another module under its name."""

    has_device_code: bool

    @property
    def severity(self) -> Severity:
        return "warning" if self.has_device_code else "info"


class SideFileRemoved(Cause, frozen=True):
    target: str
    stopped: tuple[Gpu, ...]  # the GPUs on which its library now fails

    @property
    def severity(self) -> Severity:
        return "breaking" if self.stopped else "warning"


class LinkRedirected(Cause, frozen=True):
    is_internal: bool

    @property
    def severity(self) -> Severity:
        return "info" if self.is_internal else "warning"


class FileAdded(Cause, frozen=True):
    content: Content

    @property
    def rank(self) -> Rank:
        return Rank.ASIDE if self.content is Content.OTHER else Rank.USUAL


class HashChanged(Cause, frozen=True):
    is_device_code: bool

    @property
    def rank(self) -> Rank:
        return Rank.USUAL if self.is_device_code else Rank.ASIDE


class HeaderChanged(Cause, frozen=True):
    rank = Rank.ROUTINE


class FileMoved(Cause, frozen=True):
    is_binary: bool

    @property
    def rank(self) -> Rank:
        return Rank.USUAL if self.is_binary else Rank.ASIDE


class SideFileMoved(Cause, frozen=True):
    severity = "warning"


class EmbeddedCodeChanged(Cause, frozen=True):
    language: str
    was_there: bool
    is_there: bool


class MemberChanged(Cause, frozen=True):
    pass


class NowALink(Detail, frozen=True):
    to: str


class GpusLost(Detail, frozen=True):
    gpus: tuple[Gpu, ...]


def _content_of(file: File) -> Content:
    if file.facts.type in ("shared library", "static library", "import library"):
        return Content.LIBRARY
    if file.images:
        return Content.DEVICE_CODE
    if is_device_file(file.name):
        return Content.UNREAD_PROGRAM if is_compiled(file.name) else Content.UNREAD_SOURCE
    return Content.OTHER


def _lists_everything(build: Build) -> bool:
    return build.whole and (not build.single or build.readable)


@rule(
    "file.removed",
    "breaking",
    "A file is gone",
    "Whatever links to or loads a library by this name will not find it. For a file that holds "
    "neither a library nor device code, this is only information. It is a warning for a file that a "
    "ROCm library opens for one GPU, such as its index, and for a Metal library. A Python "
    "extension whose name now leads to another module, such as a .py file, is information too.",
    "Ship it again, or accept the removal in the policy file.",
)
def removed(changes: Changes) -> Iterator[Hit]:
    build = changes.new.build
    if not _lists_everything(build):
        return
    # In a set, a path starts with its package's file name, which changes with every release.
    now = {without_release(p): file for file in build.files for p in (file.path, *file.links)}
    # The loader opens a library by its SONAME, so a file or link of that name is never a spare one.
    unopenable = {file.facts.soname for file in now.values()} - set(map(posixpath.basename, now))
    survivors = grouped((p.old for p in changes.pairs if p.both), _library_name)
    for pair in changes.pairs:
        old = pair.old
        if pair.both and old.links and not build.single:
            is_internal = changes.interface(pair, Side.OLD).role.is_internal
            yield from _lost_links(pair, now, unopenable, is_internal)
        elif _is_lost_source(changes, pair):
            continue
        elif not pair.new.path and old.whole("file") and not old.is_listing:
            siblings = [] if old.name in unopenable else survivors.get(_library_name(old), [])
            cause = _removal(changes, pair, siblings)
            detail: Detail | None = None
            if target := now.get(without_release(old.path)):
                detail = NowALink(target.path)
            elif old.images and (gpus := _stopped_gpus(changes, pair)):
                detail = GpusLost(gpus)
            yield Hit(cause, old.path, old.path, old=old.format, detail=detail)


def _is_lost_source(changes: Changes, pair: Pair) -> bool:
    """Whether `package.contents` tells of it."""
    return bool(changes.contents and pair in changes.contents.lost)


def _removal(changes: Changes, pair: Pair, siblings: list[File]) -> Cause:
    file = pair.old
    content = _content_of(file)
    if content not in (Content.LIBRARY, Content.DEVICE_CODE):
        if target := side_files.gpu_of(file):
            return SideFileRemoved(target, _stopped_gpus(changes, pair))
        return FileRemoved(content)
    original = file.copy_of or file.path
    if any(original == (other.copy_of or other.path) for other in siblings):
        return FileRemoved(Content.SECOND_NAME)
    if changes.old and Recorded.COPIES not in changes.old.build.records:
        # An older snapshot does not say which files were equal, so their tables must do.
        tables = [(f.facts, f.sections, f.exports, f.images) for f in (file, *siblings)]
        if tables[0] in tables[1:]:
            return FileRemoved(Content.LIKELY_SECOND_NAME)
    role = changes.interface(pair, Side.OLD).role
    contents = changes.contents
    if role is FileRole.EXTENSION and contents and contents.can_still_be_imported(file):
        return ExtensionReplaced(bool(file.images))
    if role.is_internal and not _stopped_gpus(changes, pair):
        return InternalLibraryRemoved(role, bool(file.images))
    return FileRemoved(content)


def _stopped_gpus(changes: Changes, pair: Pair) -> tuple[Gpu, ...]:
    """Those on which a library that is still there fails for want of this file."""
    found = []
    for library in changes.libraries_with(pair):
        for change in library.gpus:
            if change.lacks_side_file:
                is_missed = side_files.is_for(pair.old, change.gpu.target)
            else:
                is_missed = any(change.ran_from(image.target) for image in pair.old.images)
            if is_missed and change.fails_now:
                found.append(change.gpu)
    return tuple(dict.fromkeys(found))


def _library_name(file: File) -> tuple[str, str]:
    return file.folder, without_version(file.name)


def _lost_links(
    pair: Pair, now: dict[str, File], unopenable: set[str | None], is_internal: bool
) -> Iterator[Hit]:
    kept_links = {without_version(without_release(link)) for link in pair.new.links}
    kept_names = {without_version(short_file(path)) for path in (pair.path, *pair.new.links)}
    for link in pair.old.links:
        name, place = posixpath.basename(link), without_release(link)
        if (target := now.get(place)) and target.path != pair.new.path:
            yield Hit(LinkRedirected(is_internal), pair.path, link, pair.old.path, target.path)
            continue
        if name in unopenable:
            cause = FileRemoved(Content.SONAME_LINK, is_internal)
        elif target or (name != without_version(name) and without_version(place) in kept_links):
            continue  # It is still there, or only its version number moved.
        elif pair.old.facts.type == "shared library" and without_version(name) not in kept_names:
            # It was the only way to load the library by this name.
            cause = FileRemoved(Content.LIBRARY, is_internal)
        else:
            cause = FileRemoved(Content.LINK)
        yield Hit(cause, pair.path, link, old="link")


@rule(
    "file.added",
    "info",
    "A file is new",
    "It has no counterpart in the old build, so what is in it was not compared.",
    "Check that it was meant to ship.",
)
def added(changes: Changes) -> Iterator[Hit]:
    if changes.old and _lists_everything(changes.old.build):
        for pair in changes.pairs:
            new = pair.new
            if not pair.old.path and new.whole("file") and not new.is_listing:
                content = _content_of(new)
                if content is Content.UNREAD_PROGRAM:
                    content = Content.UNREAD_SOURCE  # Only their loss tells the two apart.
                yield Hit(FileAdded(content), new.path, new.path, new=new.format)


def _left_its_library(moved: Pair, changes: Changes) -> bool:
    """Whether the library nearest to a side file still looks for it where it was."""
    libraries = [p for p in changes.pairs if p.both and p.old.is_module]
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


def _has_moved(pair: Pair) -> bool:
    old, new = (without_release(file.path) for file in (pair.old, pair.new))
    return pair.both and old != new and installed_folder(old) != installed_folder(new)


@rule(
    "file.changed",
    "info",
    "A file that is not a binary changed, or a binary moved",
    "Files that are not binaries are compared by their hash alone. A binary in another folder may "
    "no longer be found. It is a warning where a GPU's side file moved and its library is the same.",
    "The TUI and the HTML report show how a header or a kernel's source changed.",
)
def changed(changes: Changes) -> Iterator[Hit]:
    # A file that was given by name has no folder to compare.
    in_folders = not any(side.build.single for side in changes.sides)
    for pair in changes.pairs:
        old, new = pair.old, pair.new
        cause: Cause
        if old.opaque and new.opaque and old.sha256 != new.sha256:
            cause = (
                HeaderChanged() if is_header(new.path) else HashChanged(is_device_file(new.name))
            )
            yield Hit(cause, pair.path, pair.path, old.sha256, new.sha256)
        elif in_folders and _has_moved(pair) and not _is_lost_source(changes, pair):
            cause = FileMoved(is_binary=not new.opaque)
            if side_files.gpu_of(old) and _left_its_library(pair, changes):
                cause = SideFileMoved()
            yield Hit(cause, pair.path, pair.path, old.path, new.path)
        if not pair.changed:
            continue
        for found in differences(Aspect.VALUE, old.unread_code, new.unread_code):
            cause = EmbeddedCodeChanged(found.key, bool(found.old), bool(found.new))
            yield Hit(cause, pair.path, pair.path, found.old, found.new, scope=found.key)
        if old.whole("members") and new.whole("members") and old.format == new.format:
            for found in differences(Aspect.VALUE, old.other_members, new.other_members):
                yield Hit(MemberChanged(), pair.path, found.key, found.old, found.new)
