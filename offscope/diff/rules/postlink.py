"""The device link, as the build logs show it or the binaries suggest."""

import re
from collections.abc import Iterator
from enum import Enum, auto

import msgspec
from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.tables.options import LinkTable, hidden_links
from offscope.diff.tables.row import (
    Row,
    Setting,
    values,
)
from offscope.model import (
    Evidence,
    OptionSet,
    Value,
)
from offscope.names.display import kernel_display
from offscope.names.paths import library_stem
from offscope.platforms.knowledge.post_link import MEANINGS, Meaning
from offscope.sides import Side

_FLOATING_POINT = re.compile(r"fast|denorm|finite|math|fp-?\d|-fp-|mad|signed-zero|prec|ftz|round")
_SPLITTING = ("split", "generate-device-image-default-spec-consts")


class _OfLink(Cause, frozen=True):
    basis: Evidence | None  # None where both logs show the link itself

    @property
    def evidence(self) -> Evidence | None:
        return self.basis

    @property
    def rank(self) -> Rank:
        return Rank.LEADING


class OptionChanged(_OfLink, frozen=True):
    option: str
    values: bytes  # the old and the new one as JSON, since a list cannot be part of a key

    @property
    def severity(self) -> Severity | None:
        is_minor = self.option in MEANINGS and MEANINGS[self.option].minor
        return "info" if is_minor or self.is_advisory else None

    @property
    def is_advisory(self) -> bool:
        return self.basis == "inferred"


class LinkCameOrWent(_OfLink, frozen=True):
    is_new: bool


class FlagIgnored(_OfLink, frozen=True):
    flag: str


class BuiltinLibraryChanged(_OfLink, frozen=True):
    is_linked: bool
    rank = Rank.USUAL

    @property
    def severity(self) -> Severity | None:
        return "info" if self.is_linked else None


class FloatingPointOptions(Cause, frozen=True):
    field: str
    old: tuple[str, ...]
    new: tuple[str, ...]


class UndefinedAtLink(Cause, frozen=True):
    pass


class Trigger(Enum):
    """What the logs show to have changed an option. Each comment says what its `names` are."""

    FLAG_ADDED = auto()  # the flag
    FLAG_DROPPED = auto()  # the flag
    FLAG_IGNORED = auto()  # the flag
    COMPILER = auto()  # the old and the new one
    DRIVER = auto()  # the new one, and the target if the driver has a rule of its own for that


class OptionStory(Detail, frozen=True):
    option: str
    images: tuple[int, int] | None  # how many there were and are, if the option changed that
    trigger: Trigger | None
    names: tuple[str, ...]
    basis: str  # the evidence for a derived or inferred value, as the reader gave it


def _changed_context(
    tables: list[LinkTable], name: str
) -> Iterator[tuple[LinkTable, Row[Setting], Value, Value]]:
    for table in tables:
        if (row := table.context.get(name)) and row.mark != " ":
            yield table, row, *values(row)


def _image_counts(changes: Changes) -> dict[tuple[str, str], tuple[int, int]]:
    """Those that changed, by the binary's stem and the target."""
    found = {}
    for pair, table in changes.device_tables():
        for target in table.shared:
            old, new = (len(side.targets[target].indexed) for side in (table.old, table.new))
            if old != new:
                found[_stem(changes, pair.new.name), target] = old, new
    return found


def _stem(changes: Changes, name: str) -> str:
    """A lone binary answers to any output."""
    return "" if changes.new.build.single else library_stem(name)


def _trigger(option: str, old: OptionSet, new: OptionSet) -> tuple[Trigger | None, tuple[str, ...]]:
    meaning = MEANINGS.get(option, Meaning(""))
    if old.flags is not None and new.flags is not None:
        starts = tuple(meaning.flags.split())
        for trigger, flags, others in (
            (Trigger.FLAG_ADDED, new.flags, old.flags),
            (Trigger.FLAG_DROPPED, old.flags, new.flags),
        ):
            for flag in flags:
                direct = flag.startswith("-Xdevice-post-link") and f"-{option}" in flag
                if flag not in others and (direct or flag.startswith(starts)):
                    return trigger, (flag,)
        if ignored := [flag for flag in new.ignored_flags if flag.startswith(starts)]:
            return Trigger.FLAG_IGNORED, (ignored[0],)
    if old.compiler and new.compiler and old.compiler != new.compiler:
        return Trigger.COMPILER, (old.compiler, new.compiler)
    if old.driver and new.driver and old.driver != new.driver:
        return Trigger.DRIVER, (new.driver, new.target) if meaning.by_target else (new.driver,)
    return None, ()


@rule(
    "postlink.changed",
    "warning",
    "A sycl-post-link option changed",
    "These options decide how device code is split and what metadata ships. They follow from the "
    "user's flags, the target and the driver, so equal flags can give other options. Options of "
    "little weight are information, and a change that was only inferred never fails the gate.",
    "Set the compiler flag that decides the option, such as -fsycl-device-code-split, or "
    "pass the option with -Xdevice-post-link.",
    per_scope=True,
)
def changed(changes: Changes) -> Iterator[Hit]:
    counts = _image_counts(changes) if changes.logged_links else {}
    for table in changes.links:
        if not (table.old and table.new):
            continue
        old, new = table.old.first, table.new.first
        for name, row in table.options.items():
            if row.mark == " ":
                continue
            was, now = values(row)
            if table.evidence == "inferred":
                was, now = was or None, now or None
            images = None
            if name in _SPLITTING:
                images = counts.get((_stem(changes, new.output), new.target))
            basis = new.basis.get(name) or old.basis.get(name, "")
            story = OptionStory(name, images, *_trigger(name, old, new), basis)
            cause = OptionChanged(table.evidence, name, msgspec.json.encode((was, now)))
            yield Hit(
                cause, table.log, name, was, now, rows=(row,), scope=table.scope, detail=story
            )


def _lone_links(changes: Changes, side: Side) -> Iterator[Hit]:
    """Those of one side, where the other side's logs are good enough to show their absence."""
    logs, other = side.other.of(*changes.logs), side.other.of(changes.old, changes.new)
    if not logs and not any(pair.log_emptied for pair in changes.pairs):
        return
    if not other or not all(log.whole("options") for log in (*logs, *other.build.logs)):
        return
    hidden = hidden_links(changes.logged_links)
    for table in changes.logged_links:
        lone = not side.other.of(table.old, table.new)
        if lone and table.evidence != "unknown" and table not in hidden:
            cause, rows = LinkCameOrWent(table.evidence, side is Side.NEW), tuple(table.rows)
            old, new = (link and link.options for link in (table.old, table.new))
            yield Hit(cause, table.log, table.scope, old, new, rows=rows, scope=table.scope)


@rule(
    "postlink.run-removed",
    "warning",
    "A device link is gone from the log",
    "That output has no device code for the target any more, or the log is of an incremental build "
    "that did not link it.",
    "Restore the target in -fsycl-targets, or compare logs of clean builds.",
    per_scope=True,
)
def run_removed(changes: Changes) -> Iterator[Hit]:
    return _lone_links(changes, Side.OLD)


@rule(
    "postlink.flag-ignored",
    "warning",
    "The new offload driver ignored a flag",
    "With --offload-new-driver, some flags never reach sycl-post-link, and nothing says so. This "
    "needs the driver's own command line in the log, as `ninja -v` and `make VERBOSE=1` print it.",
    "Pass the option itself with -Xdevice-post-link, or go back to the default driver.",
    alone=True,
    per_scope=True,
)
def flag_ignored(changes: Changes) -> Iterator[Hit]:
    for table, row, old, new in _changed_context(changes.logged_links, "(ignored flags)"):
        link = table.first
        for flag in new or ():
            if flag not in (old or ()):
                cause = FlagIgnored(None if link.evidence == "seen" else link.evidence, flag)
                yield Hit(cause, table.log, flag, "given", "ignored", rows=(row,), scope=link.key)


def _both_state(table: LinkTable, field: str) -> bool:
    links = table.old, table.new
    return all(link and getattr(link.first, field) is not None for link in links)


@rule(
    "link.libraries",
    "warning",
    "The builtin libraries of the device link changed",
    "A kernel that calls a function of a dropped library is left with an undefined import. A "
    "library that was added is information.",
    "Check -fsycl-device-lib and -fno-sycl-device-lib, and the compiler's release notes.",
    per_scope=True,
)
def libraries(changes: Changes) -> Iterator[Hit]:
    tables = [table for table in changes.logged_links if _both_state(table, "libraries")]
    for table, row, old, new in _changed_context(tables, "(builtin libraries)"):
        before, after = set(old or ()), set(new or ())
        for name in sorted(before ^ after):
            # The wrapper's line lists only some of them, and for all its targets together.
            if table.evidence and (not name.startswith("libsycl-") or "bfloat16" in name):
                continue
            cause = BuiltinLibraryChanged(table.evidence, is_linked=name in after)
            was, now = ("linked" if name in side else None for side in (before, after))
            yield Hit(cause, table.log, name, was, now, rows=(row,), scope=table.scope)


@rule(
    "postlink.run-added",
    "info",
    "A device link is new in the log",
    "That output has device code for one more target.",
    "Nothing needs doing.",
    per_scope=True,
)
def run_added(changes: Changes) -> Iterator[Hit]:
    return _lone_links(changes, Side.NEW)


def _floating_point_words(options: str | None) -> tuple[str, ...]:
    return tuple(
        word.lstrip("=") for word in (options or "").split() if _FLOATING_POINT.search(word)
    )


def fp_options(changes: Changes) -> Iterator[Hit]:
    """Floating-point options given at the link, for the rule on floating-point modes."""
    for field, label in (
        ("compile_options", "(compile options)"),
        ("link_options", "(link options)"),
    ):
        tables = [table for table in changes.logged_links if _both_state(table, field)]
        for table, row, *texts in _changed_context(tables, label):
            was, now = map(_floating_point_words, texts)
            if was != now:
                cause = FloatingPointOptions(field, was, now)
                old, new = " ".join(was) or None, " ".join(now) or None
                yield Hit(cause, table.log, field, old, new, rows=(row,), scope=table.scope)


def undefined_functions(changes: Changes) -> Iterator[Hit]:
    """The link's warnings, for the rule on undefined functions. Those of a new link count too."""
    if not changes.logs.old:
        return
    for table, row, old, new in _changed_context(changes.logged_links, "(undefined)"):
        for name in sorted(set(new or ()) - set(old or ())):
            hit = Hit(
                UndefinedAtLink(), table.log, name, new="undefined", display=kernel_display(name)
            )
            yield replace(hit, rows=(row,), scope=table.scope)
