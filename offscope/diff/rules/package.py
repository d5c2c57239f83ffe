"""What a reviewer asks of a package besides its binaries: its requirements and its plain files."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Former, Hit, Rank, rule
from offscope.diff.rules import files
from offscope.grouping import grouped
from offscope.model import Package, Requirement
from offscope.names.contents import SourceKind
from offscope.names.versions import Version

_MANY = 10  # files of one kind
_WELCOME_KINDS = ("", ".pyi")
# `dependency.changed` tells of these, as the floor that the package claims.
_C_LIBRARIES = ("__glibc", "libc6")
_PIN = re.compile(r"(?:={1,3} ?)?(\d[^\s,|*]*)(?: \S+)?")
_FOR_DEVELOPERS = re.compile(r"(?:^|-)(?:dev|test|doc|lint|typ|bench|build|check|cov|ci$|mypy)")


class PythonsChanged(Cause, frozen=True):
    old: str
    new: str
    asks_more: bool
    dropped: tuple[str, ...]  # minor versions

    @property
    def severity(self) -> Severity | None:
        return None if self.asks_more else "info"


class Revision(Enum):
    """What became of a dependency."""

    ADDED = auto()
    NARROWED = auto()
    PIN_FOLLOWS = auto()  # its pin is the package's own version, before and now
    PIN_PATCHED = auto()
    WIDENED = auto()
    DROPPED = auto()
    IN_EXTRA = auto()  # any of these, for only those who ask for an extra
    EXTRA_DROPPED = auto()


class RequirementChanged(Cause, frozen=True):
    revision: Revision

    @property
    def severity(self) -> Severity | None:
        return (
            None
            if self.revision in (Revision.ADDED, Revision.NARROWED, Revision.EXTRA_DROPPED)
            else "info"
        )

    @property
    def rank(self) -> Rank:
        return Rank.ASIDE if self.revision is Revision.IN_EXTRA else Rank.ROUTINE


class SourceGone(Cause, frozen=True):
    source: SourceKind


class NewKindOfFile(Cause, frozen=True):
    pass


class MovedTo(Detail, frozen=True):
    path: str


def _counterparts(changes: Changes) -> list[tuple[Package, Package]]:
    """Packages that share a folder were installed by their reader, who has met their requirements."""
    if not changes.old:
        return []
    olds, news = changes.old.build.packages, changes.new.build.packages
    if len(olds) == len(news) == 1:
        return [(olds[0], news[0])] if olds[0].kind == news[0].kind else []
    if any(len({package.root for package in side}) < len(side) for side in (olds, news)):
        return []
    by_name = {(package.kind, package.name): package for package in olds}
    return [(by_name[now.kind, now.name], now) for now in news if (now.kind, now.name) in by_name]


def _place(package: Package) -> str:
    return package.root.rstrip("/") or "."


@rule(
    "package.metadata",
    "warning",
    "Requires-Python or a dependency changed",
    "An installer refuses the package on a Python that it leaves out, and fails or upgrades other "
    "packages to meet a new or narrower dependency. It is information where users gain, where only "
    "an extra's dependencies changed, and where an exact pin moved by a patch or along with the "
    "package's own version.",
    "Check that it was meant, and say so in the release notes.",
)
def metadata(changes: Changes) -> Iterator[Hit | Note]:
    for old, new in _counterparts(changes):
        if not (old.name and new.name):
            if old.name or new.name:
                yield Remark(Topic.METADATA_SKIPPED, names=("new" if old.name else "old",))
            continue
        if old.requires_python != new.requires_python:
            yield from _pythons(old, new)
        if old.requirements != new.requirements:
            yield from _dependencies(old, new)


def _pythons(old: Package, new: Package) -> Iterator[Hit]:
    from offscope.diff.metadata import Demand, pythons, range_change

    was, now = old.requires_python, new.requires_python
    if (demand := range_change([was], [now])) is not Demand.SAME:
        dropped = tuple(minor for minor in pythons(was) if minor not in pythons(now))
        cause = PythonsChanged(was, now, demand is Demand.MORE, dropped)
        yield Hit(cause, _place(new), "Requires-Python", was or None, now or None)


def _dependencies(old: Package, new: Package) -> Iterator[Hit]:
    before, after = (grouped(side.requirements, lambda r: (r.extra, r.name)) for side in (old, new))
    gone = {extra for extra, _ in before} - {extra for extra, _ in after} - {""}
    # An extra whose dependencies everybody now gets takes nothing away from those who ask for it.
    lost = {extra for extra, name in before if extra in gone and ("", name) not in after}
    lost = {extra for extra in lost if not _FOR_DEVELOPERS.search(extra)}
    for extra in sorted(lost):
        names = ", ".join(name for own, name in before if own == extra)
        yield Hit(RequirementChanged(Revision.EXTRA_DROPPED), _place(new), f"[{extra}]", old=names)
    for extra, name in sorted(before.keys() | after.keys()):
        was, now = before.get((extra, name), []), after.get((extra, name), [])
        if was == now or extra in lost or (name in _C_LIBRARIES and old.glibc and new.glibc):
            continue
        if revision := _revision(old, new, was, now):
            yield Hit(
                cause=RequirementChanged(Revision.IN_EXTRA if extra else revision),
                file=_place(new),
                subject=name,
                old=_as_written(was),
                new=_as_written(now),
                scope=extra or None,
            )


def _revision(
    old: Package, new: Package, was: Sequence[Requirement], now: Sequence[Requirement]
) -> Revision | None:
    from offscope.diff.metadata import Demand, dependency_change

    if not now:
        return Revision.DROPPED
    if not was:
        is_further_choice = all(set(each.alternatives) & set(old.requires) for each in now)
        return Revision.WIDENED if is_further_choice else Revision.ADDED
    demand = dependency_change(old, new, was, now)
    if demand is Demand.MORE:
        return _routine_pin(old, new, was, now) or Revision.NARROWED
    return Revision.WIDENED if demand is Demand.LESS else None


def _routine_pin(
    old: Package, new: Package, was: Sequence[Requirement], now: Sequence[Requirement]
) -> Revision | None:
    """Projects that are released together pin each other, so every release moves such a pin."""
    if [each.marker for each in was] != [each.marker for each in now]:
        return None
    revision = Revision.PIN_FOLLOWS
    for one, other in zip(was, now, strict=True):
        before, after = _PIN.fullmatch(one.specifier), _PIN.fullmatch(other.specifier)
        if not (before and after) or one.with_extras != other.with_extras:
            return None
        if (before[1], after[1]) != (old.version, new.version):
            if Version(before[1]).series != Version(after[1]).series:
                return None
            revision = Revision.PIN_PATCHED
    return revision


def _as_written(requirements: Sequence[Requirement]) -> str | None:
    """In the notation of its metadata, without the extra, which is the change's scope."""

    def written(each: Requirement) -> str:
        extras = f"[{','.join(each.with_extras)}]" if each.with_extras else ""
        choices = "".join(f" | {name}" for name in each.alternatives)
        marker = re.sub(r'(?:^| and )extra == "[^"]*"$', "", each.marker)
        text = f"{each.name}{extras} {each.specifier}".rstrip() + choices
        return f"{text}; {marker}" if marker else text

    return ", ".join(map(written, requirements)) or None


@rule(
    "package.contents",
    "warning",
    "A header, a kernel source or a public Python module is gone, or many files of a new kind came",
    "Code that includes the header or imports the module fails, and so does a kernel that is compiled "
    f"from its source at run time. {_MANY} or more files with a suffix that the package did not have "
    "before are often leftovers of the build.",
    "Check the package's list of files. If the change was meant, accept it.",
)
def contents(changes: Changes) -> Iterator[Hit]:
    if not (found := changes.contents):
        return
    for pair, source in found.lost.items():
        path, detail = pair.old.path, MovedTo(pair.new.path) if pair.both else None
        module = found.module_of(pair.old)
        hit = Hit(SourceGone(source), path, path, pair.old.format, display=module, detail=detail)
        yield replace(hit, formerly=(Former(files.removed.id, hit),))
    if not (packages := _counterparts(changes)):
        return
    for suffix, count in found.new_kinds().items():
        if count >= _MANY and suffix not in _WELCOME_KINDS:
            place = _place(packages[0][1])
            yield Hit(NewKindOfFile(), place, suffix, new=count)
