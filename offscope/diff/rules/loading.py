"""Who will fail to load, and why."""

from collections.abc import Callable, Iterator
from enum import Enum, auto

from offscope.answers.loading import clues
from offscope.answers.loading.failure import Certainty, Failure, Fault, Judgement
from offscope.diff.changes import Changes
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.rules import platform_conditions
from offscope.diff.tables.files import Pair
from offscope.grouping import grouped
from offscope.model import Evidence, File, Recorded
from offscope.names.display import display
from offscope.names.paths import is_vendored, without_tags
from offscope.platforms.loaders.process import Reach

_STATIC_TLS = 1024  # bytes; glibc 2.36 refused 1,800, and all that a process opens share that room


class Lack(Enum):
    """What a module does not get."""

    LIBRARY = auto()
    FORWARDER_TARGET = auto()
    IMPORT = auto()
    DEVICE_LINK = auto()  # an import that only nvcc's device link defines
    STRING_ABI = auto()  # an import that is there under the other _GLIBCXX_USE_CXX11_ABI


class WouldNotLoad(Cause, frozen=True):
    lack: Lack
    format: str  # of the module, where the remedy depends on it
    certainty: Certainty
    is_delayed: bool = False  # the module loads, and its first call fails
    is_unlinked: bool = False  # the consumer is an object, so it is the link that fails

    @property
    def severity(self) -> Severity | None:
        return "warning" if self.certainty is Certainty.POSSIBLE else None

    @property
    def evidence(self) -> Evidence | None:
        return None if self.certainty is Certainty.CERTAIN else "inferred"

    @property
    def stops_a_module(self) -> bool:
        """Whether it is sure that the module does not load or link at all."""
        at_once = not self.is_delayed and self.lack is not Lack.FORWARDER_TARGET
        return at_once and self.certainty is Certainty.CERTAIN

    @property
    def rank(self) -> Rank:
        return Rank.LEADING if self.stops_a_module else Rank.USUAL


class Condition(Enum):
    """Something that not every system gives. The value is the finding's subject."""

    EXECUTABLE_STACK = "executable stack"
    PAGE_SIZE = "page size"
    STATIC_TLS = "static TLS"
    NO_DLOPEN = "DF_1_NOOPEN"
    DEVICE_LINK = "device link"


class HasCondition(Cause, frozen=True):
    condition: Condition
    page_size: int = 0


class NoLongerDelayed(Cause, frozen=True):
    pass


class LoadsWithHelp(Cause, frozen=True):
    pass


class LoaderError(Detail, frozen=True):
    error: str  # in the loader's own words
    judgement: Judgement
    chain: tuple[str, ...]  # from the module that was started to the one that fails
    library: str | None  # that is not found, or to which a forwarder leads
    unlinked_name: str | None  # the symbol, where it is a linker that misses it
    format: str  # of the module


class Refused(Detail, frozen=True):
    condition: Condition
    static_tls: int


class NeededAtLoad(Detail, frozen=True):
    library: str


def _lack_of(failure: Failure) -> Lack:
    item = failure.item
    if failure.fault is Fault.LIBRARY:
        return Lack.LIBRARY
    if failure.fault is Fault.FORWARDER:
        return Lack.FORWARDER_TARGET
    if item and clues.needs_device_link(item.key):
        return Lack.DEVICE_LINK
    if item and clues.other_string_abi(failure.process, failure.module, item.name or ""):
        return Lack.STRING_ABI
    return Lack.IMPORT


def _cause_of(failure: Failure, changes: Changes) -> WouldNotLoad:
    file, certainty = failure.module.file, failure.judgement.certainty
    is_delayed = bool(failure.item and failure.item.delay)
    is_unlinked = file.path in changes.unlinked.paths
    if is_delayed:
        certainty = Certainty.CERTAIN
    elif is_unlinked and failure.subject in changes.unlinked.guessed:
        certainty = Certainty.POSSIBLE  # Only its name says that the library is meant to supply it.
    elif changes.old and certainty is Certainty.PROBABLE:
        certainty = Certainty.POSSIBLE  # The old build could have given proof, and did not.
    return WouldNotLoad(_lack_of(failure), file.format, certainty, is_delayed, is_unlinked)


def _hits(
    changes: Changes, failures: list[Failure], cause_of: Callable[[Failure], Cause]
) -> Iterator[Hit]:
    for path, own in grouped(failures, lambda failure: failure.module.file.path).items():
        tables = [table for _, table in changes.export_tables()]
        rows = grouped(changes.by_path[path].imports, lambda row: row.new)
        for failure in own:
            name = failure.item.name if failure.item else None
            detail = LoaderError(
                error=failure.error,
                judgement=failure.judgement,
                chain=tuple(module.file.name for module in failure.process.chain(failure.module)),
                library=None if failure.fault is Fault.SYMBOL else failure.library,
                unlinked_name=name if path in changes.unlinked.paths else None,
                format=failure.module.file.format,
            )
            hints = (table.hints.get(name) for table in tables if name and not detail.library)
            yield Hit(
                cause_of(failure),
                path,
                failure.subject,
                old="resolved" if changes.old else "needed",
                display=display(failure.subject, name),
                rows=tuple(rows.get(failure.item, ())) if failure.item else (),
                detail=detail,
                hint=next(filter(None, hints), None),
            )


@rule(
    "consumer.broken",
    "breaking",
    "A module would no longer load",
    "A program or driver needs a library that the loader does not find, or imports something that "
    "the build does not supply. On Windows it fails to load; on Linux it fails to load or at the "
    "first call. A plug-in loader may only warn, and go on with no devices. It is a warning where "
    "something that the inputs do not show may still supply it. In an environment, it names the "
    "packages that do not fit. It is also an OpenCL `.icd` file that leads to no driver.",
    "Export the missing symbols, or build the module into the library. Otherwise rebuild the "
    "module and ship both.",
    alone=True,
    about_loading=True,
    about_environment=True,
)
def broken(changes: Changes) -> Iterator[Hit | Note]:
    if changes.new.broken_icds:
        from offscope.diff.rules.opencl import broken_icds

        yield from broken_icds(changes)
    if changes.new.health or changes.new.companions:
        from offscope.diff.rules.environment import misfits

        yield from misfits(changes)
    if changes.new.health:
        return
    yield from _hits(changes, changes.loading.failures, lambda found: _cause_of(found, changes))
    loading = changes.new.loading
    assumed = {
        found.module.file.name
        for module in loading.home
        for found in loading.needs(module).values()
        if found.reach is Reach.ASSUMED and found.module and not module.given
        # A repaired wheel adds the folder of its vendored DLLs when it is imported.
        if not is_vendored(found.module.file.path)
    }
    if assumed:
        yield Remark(Topic.ASSUMED_FOUND, names=tuple(sorted(assumed)))
    if Recorded.LOADING in changes.given.lacking and loading.layout.modules:
        yield Remark(Topic.CONDITIONS_SKIPPED)


def _conditions(file: File) -> Iterator[HasCondition]:
    facts = file.facts
    is_library = facts.type == "shared library"
    if is_library and facts.executable_stack:
        yield HasCondition(Condition.EXECUTABLE_STACK)
    # Only Android calls this library so, and its pages have at most 16 KiB.
    largest_page = 16384 if "libdl.so" in file.needed else 65536
    if facts.page_size and facts.page_size < largest_page:
        yield HasCondition(Condition.PAGE_SIZE, facts.page_size)
    if is_library and (facts.static_tls or 0) >= _STATIC_TLS:
        yield HasCondition(Condition.STATIC_TLS)
    if is_library and facts.no_dlopen:
        yield HasCondition(Condition.NO_DLOPEN)
    if facts.type == "static library" and any(clues.needs_device_link(i.key) for i in file.imports):
        yield HasCondition(Condition.DEVICE_LINK)


def _delayed(file: File) -> set[str]:
    at_once = {(item.library or "").lower() for item in file.imports if not item.delay}
    return {(item.library or "").lower() for item in file.imports if item.delay} - at_once


def _no_longer_delayed(changes: Changes, pair: Pair) -> Iterator[Hit]:
    """Only a DLL from outside the build can be absent."""
    module = changes.new.loading.by_path.get(pair.path)
    if not module or not (before := _delayed(pair.old)):
        return
    still = _delayed(pair.new)
    lost = {without_tags(name) for name in before - still}
    for name, found in changes.new.loading.needs(module).items():
        if without_tags(name.lower()) in lost and name.lower() not in still and not found.module:
            detail = NeededAtLoad(name)
            yield Hit(NoLongerDelayed(), pair.path, name, "delay", "at load", detail=detail)


@rule(
    "load.condition",
    "warning",
    "Some loaders will refuse a module",
    "The symbols are all there, but the module asks for something that not every system gives: an "
    "executable stack, small pages, room for static TLS, a DLL that used to be delay-loaded, a "
    "library that another module must have loaded first, or a newer CPU. Or it harms its process, "
    "by -ffast-math or an old Visual C++ runtime. It is breaking where macOS is sure to refuse it: "
    "for a stale signature, or load commands that its SDK forbids.",
    "The finding names the linker flag.",
    alone=True,
    about_loading=True,
)
def condition(changes: Changes) -> Iterator[Hit]:
    for pair in changes.pairs:
        if pair.both and not pair.changed:
            continue
        before = {cause.condition for cause in _conditions(pair.old)}
        for cause in _conditions(pair.new):
            if cause.condition not in before:
                subject = cause.condition.value
                detail = Refused(cause.condition, pair.new.facts.static_tls or 0)
                yield Hit(cause, pair.path, subject, new=subject, detail=detail)
        yield from _no_longer_delayed(changes, pair)
    yield from platform_conditions.hits(changes)
    yield from _hits(changes, changes.loading.borrowed, lambda _: LoadsWithHelp())
