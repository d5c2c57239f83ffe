"""What a file is, and the names by which its consumers ask for it."""

import posixpath
import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec.structs import replace

from offscope.answers.roles import FileRole
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Rank, rule
from offscope.diff.tables.files import Pair, PairedBy
from offscope.diff.tables.row import (
    values,
)
from offscope.names.paths import has_repair_hash, short_file, without_tags
from offscope.sides import Side

_MINOR = re.compile(r"(?<=\d)(?:\.\d+)+$")
_OWN_NAMES = ("SONAME", "DLL name", "install name")


class Consequence(Enum):
    """What becomes of a consumer that was built against the old file."""

    STILL_WORKS = auto()
    MAY_FAIL = auto()
    FAILS = auto()


_SEVERITIES: dict[Consequence, Severity] = {
    Consequence.STILL_WORKS: "info",
    Consequence.MAY_FAIL: "warning",
    Consequence.FAILS: "breaking",
}


class IdentityChanged(Cause, frozen=True):
    fact: str  # it is the subject too
    old: str | None
    new: str | None
    consequence: Consequence

    @property
    def severity(self) -> Severity:
        return _SEVERITIES[self.consequence]


class OldSonameKept(Cause, frozen=True):
    """The loader opens a file of the name that a consumer asks for, whatever its SONAME is."""

    old: str
    new: str | None
    severity = "warning"


class InternalNameChanged(Cause, frozen=True):
    """A vendored library is found only from inside the build, and an extension by its file name."""

    role: FileRole
    severity = "info"
    rank = Rank.ROUTINE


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


def _identity_changes(pair: Pair, single: bool) -> Iterator[IdentityChanged]:
    old, new = pair.old, pair.new
    facts = {name: values(row) for name, row in pair.facts.items() if row.mark != " "}
    # A static library is the same to a linker, whether it is universal or not.
    both_static = old.facts.type == new.facts.type == "static library"
    if "format" in facts and old.name == new.name and not both_static:
        consequence = Consequence.FAILS if old.is_module else Consequence.MAY_FAIL
        yield IdentityChanged("format", *facts["format"], consequence)
    if not pair.hosts:
        return
    if all(machines := facts.get("machine", (None, None))):
        widened = machines == ("arm64", "arm64x") or set(old.machines) < set(new.machines)
        consequence = Consequence.STILL_WORKS if widened else Consequence.FAILS
        yield IdentityChanged("machine", *machines, consequence)
    if (
        "type" in facts
        and old.facts.type == "shared library"
        and new.facts.type != "import library"
    ):
        yield IdentityChanged("type", *facts["type"], Consequence.FAILS)
    if "soname" in facts and "type" not in facts and "format" not in facts:
        was, now = facts["soname"]
        if not (was and now and without_tags(was) == without_tags(now) and has_repair_hash(was)):
            fact = "install name" if old.format == "mach-o" else "SONAME"
            yield IdentityChanged(fact, was, now, _renaming(was, now))
    was, now = facts.get("dll_name", (None, None))
    if was and now and without_tags(was).lower() != without_tags(now).lower():
        # The loader goes by the file's name, but a lone file may be called anything.
        found_as_before = not single and old.name.lower() == new.name.lower()
        consequence = Consequence.STILL_WORKS if found_as_before else _renaming(was, now)
        yield IdentityChanged("DLL name", was, now, consequence)


def _follows_the_release(was: str | None, now: str | None) -> bool:
    """A name that holds all of a release's number changes with every patch, so no one relies on it."""
    before, after = (re.subn(r"(\d+)(?:\.\d+){2,}", r"\1", name or "") for name in (was, now))
    return before == after and bool(before[1])


def _renaming(was: str | None, now: str | None) -> Consequence:
    if was is None or without_tags(was) == without_tags(now or ""):
        return Consequence.STILL_WORKS
    # An install name that kept its last part may still lead to the library.
    same_end = posixpath.basename(was) == posixpath.basename(now or "")
    return Consequence.MAY_FAIL if same_end else Consequence.FAILS


def _answers_to_old_soname(pair: Pair, single: bool) -> bool:
    """Whether a file or link still has the old SONAME. The name of a lone file proves nothing."""
    names = {posixpath.basename(path) for path in (pair.new.path, *pair.new.links)}
    return not single and pair.old.facts.soname in names


def _for_its_users(change: IdentityChanged, role: FileRole, in_wheel: bool) -> Cause:
    if change.fact in _OWN_NAMES and role is not FileRole.PUBLIC:
        return InternalNameChanged(role)
    if change.fact == "file name" and role.is_internal:
        return InternalNameChanged(role)
    fails = change.consequence is Consequence.FAILS
    if fails and in_wheel and _follows_the_release(change.old, change.new):
        return replace(change, consequence=Consequence.MAY_FAIL)
    return change


@rule(
    "file.identity",
    "breaking",
    "The SONAME, DLL name, install name, machine, type or format changed",
    "Consumers ask for a library by this name and for this machine, so every one of them breaks "
    "whatever the exports are. A new file name is a warning where nothing else names the library, "
    "and so is a new SONAME, or none, where a file or link of the old name is still there.",
    "Rebuild the consumers. If the change was not meant, restore the old name.",
)
def identity(changes: Changes) -> Iterator[Hit]:
    in_wheel = any(package.kind == "wheel" for package in changes.new.build.packages)
    for pair in changes.pairs:
        found = list(_identity_changes(pair, changes.single)) if pair.changed else []
        if pair.both and pair.by is not PairedBy.USER and _renamed(pair):
            names = pair.old.name, pair.new.name
            found.append(IdentityChanged("file name", *names, Consequence.MAY_FAIL))
        for change in found:
            cause = _for_its_users(change, changes.interface(pair, Side.OLD).role, in_wheel)
            is_break = cause.severity == "breaking" and change.fact == "SONAME"
            if is_break and change.old and _answers_to_old_soname(pair, changes.new.build.single):
                cause = OldSonameKept(change.old, change.new)
            yield Hit(cause, pair.path, change.fact, change.old, change.new)
