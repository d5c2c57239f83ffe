"""What a build needs of the system, and what its package promises."""

from collections.abc import Iterator
from enum import Enum, auto

from offscope.answers.answers import Answers
from offscope.answers.floors import Need
from offscope.answers.loading import clues
from offscope.answers.promises import Breach, Promise
from offscope.diff.changes import Changes
from offscope.diff.left_out import is_newly_missing
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import values
from offscope.model import Build, Recorded
from offscope.names.paths import without_tags, without_version
from offscope.names.versions import Version
from offscope.platforms import tags
from offscope.platforms.knowledge import windows
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.knowledge.platforms import Level, Platform
from offscope.platforms.loaders.elf import is_relative, search_entries
from offscope.platforms.loaders.layout import Module


class PromiseBroken(Cause, frozen=True):
    promise: Promise
    promised: str  # the tag or the requirement, where the finding is about it
    is_certain: bool
    is_optional: bool = False  # only a plug-in fails, and nothing says that it ever worked

    @property
    def severity(self) -> Severity | None:
        if self.is_optional:
            return "info"
        return None if self.is_certain else "warning"

    @property
    def may_stop_a_module(self) -> bool:
        return not self.is_optional


class Breached(Detail, frozen=True):
    breach: Breach


class _Routine(Cause, frozen=True):
    rank = Rank.ROUTINE


class Supply(Enum):
    """Where a machine gets a library from that a module has come to need."""

    UNKNOWN = auto()
    DECLARED = auto()  # the package manager brings it
    AT_HAND = auto()  # the build holds it or needed it already, or every system has it


class DependencyAdded(_Routine, frozen=True):
    supply: Supply

    @property
    def severity(self) -> Severity | None:
        return None if self.supply is Supply.UNKNOWN else "info"


class DependencyDropped(_Routine, frozen=True):
    severity = "info"


class OtherPlatform(_Routine, frozen=True):
    severity = "info"


class SearchPathDropped(_Routine, frozen=True):
    may_be_needed: bool

    @property
    def severity(self) -> Severity | None:
        return None if self.may_be_needed else "info"


class FloorMoved(_Routine, frozen=True):
    old: Level
    new: Level
    is_harmless: bool  # it fell, or the package asked for as much already

    @property
    def severity(self) -> Severity | None:
        return "info" if self.is_harmless else None


class ClaimRaised(_Routine, frozen=True):
    old: Level
    new: Level


class RuntimeNowMatters(Cause, frozen=True):
    """A module has come to crash with a Visual C++ runtime that is older than this."""

    lowest: Version


class DeclaredAs(Detail, frozen=True):
    package: str


def _new_breaches(changes: Changes) -> Iterator[Breach]:
    def key(breach: Breach) -> tuple[object, ...]:
        subject = without_tags(breach.subject)
        if breach.promise is Promise.CEILING:
            subject = breach.subject.rpartition("_")[0]
        elif breach.promise is Promise.FLOOR and breach.needed:
            subject = breach.needed.scale
        return breach.promise, without_version(breach.module.file.name), subject, breach.certain

    def height(breach: Breach) -> Version:
        if breach.promise is Promise.FLOOR and breach.needed:
            return breach.needed.version
        return Version(breach.subject if breach.promise is Promise.CEILING else "")

    known: dict[tuple[object, ...], Breach] = {}
    if changes.old:
        known = {key(breach): breach for breach in sorted(changes.old.breaches, key=height)}
    for breach in changes.new.breaches:
        was = known.get(key(breach))
        # A need that was too high already is news only if it rose.
        if not was or height(was) < height(breach):
            yield breach


@rule(
    "package.promise",
    "breaking",
    "The contents do not keep what the package promises",
    "Installers go by a wheel's tags and a package's requirements, and Python by an extension's "
    "file name. Where the contents need more, the package installs and then fails to load. It is a "
    "warning where the loader may still succeed.",
    "Correct the contents, or change the tag or the requirement.",
    alone=True,
    about_loading=True,
)
def promise(changes: Changes) -> Iterator[Hit]:
    # Against a snapshot that has no tags, a breach that was there before would look new.
    has_tags = Recorded.LOADING not in changes.given.lacking
    for breach in _new_breaches(changes):
        if has_tags or breach.promise is Promise.INIT:
            # A library is left out in the same way under any tag.
            promised = "" if breach.promise is Promise.LEFT_OUT else breach.promised
            is_certain = breach.certain or is_newly_missing(changes, breach)
            is_optional = breach.in_plug_in and not changes.old
            cause = PromiseBroken(breach.promise, promised, is_certain, is_optional)
            path = breach.module.file.path
            yield Hit(cause, path, breach.subject, old=breach.promised, detail=Breached(breach))


@rule(
    "dependency.changed",
    "warning",
    "The build needs more of the system",
    "A new library, or a newer one such as glibc 2.34, must be there on every machine that runs "
    "the build. It is information if the build holds the library, needed as much already, or "
    "declares it in its conda or Debian metadata. Between platforms the libraries are not compared.",
    "Declare it in the package's requirements, or build against an older system.",
    alone=True,
)
def dependency(changes: Changes) -> Iterator[Hit | Note]:
    yield from _unshipped(changes.new)
    if not (before := changes.old):
        return
    needed = {without_tags(name).lower() for name in before.outside_libraries}
    for pair in changes.changed:
        old, new = pair.old, pair.new
        if not (new.is_module and pair.hosts):
            continue
        if old.format != new.format:
            if old.needed and new.needed:
                yield Hit(OtherPlatform(), pair.path, "platform", old.format, new.format)
        elif old.whole("imports") and new.whole("imports"):
            yield from _libraries(changes.new, pair, needed)
            if module := before.loading.by_path.get(old.path):
                yield from _search_paths(changes.new, pair, module)
    yield from _floors(before, changes.new)
    yield from _claims(before.build, changes.new.build)


def _unshipped(answers: Answers) -> Iterator[Note]:
    """Windows has no package manager to bring these, so they are named even if they are not new."""
    outside = answers.outside_libraries.items()
    names = {name.lower(): name for name, users in outside if users[0].file.format == "pe"}
    # Python brings its own C runtime.
    in_wheel = any(package.kind == "wheel" for package in answers.build.packages)
    unshipped = [
        name
        for key, name in names.items()
        if origin_of(name) not in (Origin.WINDOWS, Origin.PYTHON)
        and not (in_wheel and windows.comes_with_python(key))
    ]
    if unshipped:
        yield Remark(Topic.UNSHIPPED_DLLS, names=tuple(sorted(unshipped)))


def _libraries(answers: Answers, pair: Pair, needed_before: set[str]) -> Iterator[Hit]:
    module = answers.loading.by_path[pair.path]
    for row in pair.needed:
        if row.mark == " ":
            continue
        name, detail = row.item.value, None
        declared = None if module.in_wheel else clues.declared_by(module.package, name)
        cause: Cause = DependencyAdded(Supply.UNKNOWN)
        if row.new is None:
            cause = DependencyDropped()
        elif declared:
            cause, detail = DependencyAdded(Supply.DECLARED), DeclaredAs(declared)
        elif (
            answers.loading.needs(module)[name].module
            or without_tags(name).lower() in needed_before
            or origin_of(name) in (Origin.GLIBC, Origin.WINDOWS, Origin.MACOS, Origin.PYTHON)
            or (module.in_wheel and windows.comes_with_python(name))
            or (module.file.format == "mach-o" and answers.loading.home[module].from_system(name))
        ):
            cause = DependencyAdded(Supply.AT_HAND)
        yield Hit(cause, pair.path, name, *values(row), detail=detail)


def _search_paths(answers: Answers, pair: Pair, old: Module) -> Iterator[Hit]:
    """What the paths find inside the build is the loader model's business."""
    module = answers.loading.by_path[pair.path]
    process = answers.loading.home[module]
    needs = process.needs[module].items()
    needs_outside = any(not found.module and not process.from_system(name) for name, found in needs)
    cause = SearchPathDropped(needs_outside or answers.build.single)
    kept = {without_version(entry) for entry in search_entries(module)}
    for entry in search_entries(old):
        if is_relative(entry) and without_version(entry) not in kept:
            yield Hit(cause, pair.path, entry, old=entry)


def _floors(old: Answers, new: Answers) -> Iterator[Hit]:
    """One finding for each floor that moved, on the modules that moved it."""
    if not all(file.whole("imports") for side in (old, new) for file in side.build.files):
        return
    yield from _constant_mutexes(old, new)
    for scale, needs in new.floors.items():
        if scale not in old.floors:
            continue  # The library that has these versions is new itself.
        was, now = old.floors[scale][0], needs[0]
        if was.level == now.level or (scale not in set(Platform) and was.library != now.library):
            continue
        cause = FloorMoved(was.level, now.level, _is_harmless(was, now))
        for need in [need for need in needs if need.level > was.level] or [now]:
            yield Hit(cause, need.module.file.path, need.name, was.name, need.name)


def _is_harmless(was: Need, now: Need) -> bool:
    scale, version = now.level
    at_hand = tags.users_floor(was.module.package, scale)
    if now.level < was.level or (at_hand and version <= at_hand):
        return True
    if scale == Platform.VISUAL_CPP:
        return _is_conda(now.module) or not windows.is_too_old(
            was.level.version, for_toolset=version
        )
    declared = clues.declared_by(now.module.package, now.library or "")
    return scale not in set(Platform) and bool(declared)


def _is_conda(module: Module) -> bool:
    """conda installs the Visual C++ runtime that a package was built for."""
    return bool(module.package and module.package.kind == "conda")


def _constant_mutexes(old: Answers, new: Answers) -> Iterator[Hit]:
    """Most code runs with an older runtime than Microsoft asks for. This code does not."""

    def users(side: Answers) -> list[Module]:
        return [
            module
            for name, modules in side.outside_libraries.items()
            if windows.is_runtime(name)
            for module in modules
            if windows.locks_constant_mutexes_with(module.file) == name and not _is_conda(module)
        ]

    if (found := users(new)) and not users(old):
        cause = RuntimeNowMatters(windows.first_with_constant_mutexes())
        for module in found:
            yield Hit(cause, module.file.path, "_Mtx_init_in_situ", new=str(cause.lowest))


def _claims(old: Build, new: Build) -> Iterator[Hit]:
    """An installer refuses a package on a system that is older than it claims, whatever it holds."""
    if not len(old.packages) == len(new.packages) == 1:
        return
    before, after = (tags.promised_floors(build.packages[0]) for build in (old, new))
    path = new.packages[0].root.rstrip("/") or "."
    for scale in (Platform.GLIBC, Platform.MACOS):
        if scale in before and scale in after and before[scale][0] < after[scale][0]:
            cause = ClaimRaised(Level(scale, before[scale][0]), Level(scale, after[scale][0]))
            yield Hit(cause, path, scale.value, before[scale][1], after[scale][1])
