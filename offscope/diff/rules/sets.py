"""A release as a set of packages. These are about the whole set, so the engine calls them itself."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.answers.installation import Installation, narrowed
from offscope.answers.promises import Promise
from offscope.diff.changes import Changes
from offscope.diff.rule import Cause, Detail, Former, Hit, Rank, Rule
from offscope.diff.rules import files
from offscope.model import File
from offscope.names.paths import package_root, short_file
from offscope.platforms.packages import Audience, package_name

if TYPE_CHECKING:
    from offscope.diff.report import Report

REMOVED = Rule(
    "package.removed",
    "breaking",
    "A package of the release is gone",
    "No package of the new release serves some of the machines or Pythons that this one served. "
    "Their installers stay with the old release, or try to build the new one from source.",
    "Build it again, or accept the removal. A job that builds only part of a release takes --only.",
    remedy_in_tui="Build it again, or accept the removal.",
)
ADDED = Rule(
    "package.added",
    "info",
    "A package of the release is new",
    "It has no counterpart in the old release, so it was checked by itself and not compared.",
    "Check that it was meant to ship.",
)


class PackageRemoved(Cause, frozen=True):
    kind: str


class PackageAdded(Cause, frozen=True):
    kind: str

    rank = Rank.LEADING


class LacksWhatSiblingsShip(Cause, frozen=True):
    pass


class Unserved(Detail, frozen=True):
    users: tuple[Audience, ...]


class ShippedBy(Detail, frozen=True):
    sibling: str  # its path
    module: str  # the name of one that needs the library


def _package_hit(root: str, cause: type[PackageRemoved | PackageAdded]) -> Hit:
    """Its subject has no version, so that a policy's entry fits this package and no other."""
    name, file_name = package_name(root), posixpath.basename(root)
    assert name
    subject = f"{name.project}-{name.variant}".rstrip("-")
    return Hit(cause(name.kind), root, subject, package=file_name)


def removed(report: Report) -> Iterator[Hit]:
    if _may_hold_more(report.new.files):
        return
    replaced_in_part = {pair.old for pair in report.packages if pair.new}
    for pair in report.packages:
        if pair.old and not pair.new:
            hit = _package_hit(pair.old, PackageRemoved)
            detail = Unserved(pair.unserved) if pair.old in replaced_in_part else None
            formerly = tuple(_as_removed_files(pair.old, report))
            yield replace(hit, old=hit.package, detail=detail, formerly=formerly)


def added(report: Report) -> Iterator[Hit]:
    if not report.old or _may_hold_more(report.old.files):
        return
    for pair in report.packages:
        if pair.new and not pair.old:
            hit = _package_hit(pair.new, PackageAdded)
            yield replace(hit, new=hit.package)


def _may_hold_more(listed: tuple[File, ...]) -> bool:
    """Whether a folder or an archive could not be listed whole, so that a package only seems absent."""
    return any(file.is_listing and not package_root(file.path) for file in listed)


def _as_removed_files(root: str, report: Report) -> Iterator[Former]:
    """A policy from before this rule accepts a wheel's removal by accepting that of its libraries."""
    if not report.old or all(entry.rule != files.removed.id for entry in report.policy.accept):
        return
    was, nothing = narrowed(report.old, [root]), narrowed(report.new, ())
    changes = Changes(Installation(was), Installation(nothing), (), report.given)
    assert files.removed.check
    for loss in files.removed.check(changes):
        if isinstance(loss, Hit):
            # An entry that would match the file outside any wheel was not written for a wheel.
            inner = loss.file.removeprefix(f"{root}/")
            yield Former(
                files.removed.id,
                loss,
                is_needed=loss.cause.severity == "breaking",
                unrelated=replace(loss, file=inner, subject=inner),
            )


def lacking(report: Report) -> Iterator[Hit]:
    """A wheel with no past may get a library from elsewhere. It does not if its siblings ship it."""
    shipped = {
        _library_key(file.path, file, name): package_root(file.path)
        for file in reversed(report.new.files)
        if file.facts.type == "shared library"
        for name in (file.name, file.facts.soname or file.name)
    }
    fresh = {pair.new for pair in report.packages if not pair.old}
    found = {}
    for changes in report.installations:
        if fresh.isdisjoint(changes.new.installation.names):
            continue
        for breach in changes.new.breaches:
            module = breach.module.file
            root = package_root(module.path)
            sibling = shipped.get(_library_key(root, module, breach.subject))
            is_in_doubt = breach.promise is Promise.LEFT_OUT and not breach.certain
            if is_in_doubt and root in fresh and sibling and sibling != root:
                found[root, breach.subject] = ShippedBy(sibling, module.name)
    for (root, library), detail in found.items():
        package = posixpath.basename(root)
        yield Hit(LacksWhatSiblingsShip(), root, library, "needed", detail=detail, package=package)


def _library_key(path: str, file: File, library: str) -> tuple[str, str, str]:
    name = package_name(package_root(path))
    # macOS asks for a library by a path, such as @rpath/libk.dylib.
    return name.project if name else "", file.format, short_file(library).lower()
