"""Exports that came or changed."""

from collections.abc import Iterator
from enum import Enum, auto

from offscope.answers.export_model import is_generated, is_instance
from offscope.answers.roles import ExportRole
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.rules.export_hits import (
    INTERFACE,
    Standing,
    export_hit,
    moved_out,
    standing_of,
)
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, Kept, Row, differing
from offscope.model import Export
from offscope.names.display import display
from offscope.names.paths import without_tags
from offscope.sides import Side


class Alteration(Enum):
    """What happened to an export that kept its name."""

    LIKE_KIND = auto()  # such as a function that is now chosen at load time
    GUESSED_KIND = auto()  # PE records no kind, so it is told from the section
    KIND = auto()
    COPIED_AND_RESIZED = auto()  # a program copies the variable at start-up
    SHRUNK = auto()
    RESIZED = auto()
    FORWARDED = auto()
    NO_LONGER_FORWARDED = auto()
    FIXED_ORDINAL = auto()
    VERSIONED = auto()
    ONLY_IN_LATER_VERSION = auto()
    MACHINE_LOST = auto()
    MACHINE_LOST_BY_INSTANCE = auto()
    DEFAULT_VERSION = auto()
    BINDING = auto()
    HIDDEN = auto()
    VISIBILITY = auto()


_SEVERITIES: dict[Alteration, Severity] = {
    Alteration.KIND: "breaking",
    Alteration.COPIED_AND_RESIZED: "breaking",
    Alteration.SHRUNK: "breaking",
    Alteration.FIXED_ORDINAL: "breaking",
    Alteration.ONLY_IN_LATER_VERSION: "breaking",
    Alteration.MACHINE_LOST: "breaking",
    Alteration.GUESSED_KIND: "warning",
    Alteration.RESIZED: "warning",
    Alteration.FORWARDED: "warning",
    Alteration.MACHINE_LOST_BY_INSTANCE: "warning",
    Alteration.HIDDEN: "warning",
}


class ExportAltered(Cause, frozen=True):
    how: Alteration
    machines: tuple[str, ...] = ()  # those that lost it

    @property
    def severity(self) -> Severity:
        return _SEVERITIES.get(self.how, "info")


class UnusedExportAltered(Cause, frozen=True):
    role: ExportRole
    severity = "info"
    rank = Rank.QUIET


class MovedToLibrary(Cause, frozen=True):
    library: str
    severity = "info"


class MarkChanged(Cause, frozen=True):
    """An object asks for a symbol to be exported, or no longer does."""

    is_marked: bool

    @property
    def severity(self) -> Severity | None:
        return "info" if self.is_marked else None


class UnusedVersionRemoved(Cause, frozen=True):
    severity = "info"


class ExportAdded(Cause, frozen=True):
    standing: Standing = INTERFACE

    @property
    def rank(self) -> Rank:
        return Rank.USUAL if self.standing == INTERFACE else Rank.QUIET


class GeneratedCameOrWent(Cause, frozen=True):
    rank = Rank.QUIET


class OrdinalShifted(Cause, frozen=True):
    rank = Rank.ROUTINE


class InBytes(Detail, frozen=True):
    """The values are sizes."""


def _alteration(
    pair: Pair, table: ExportTable, row: Kept[Export], found: Difference, copied: bool
) -> ExportAltered | None:
    """None if another rule reports it."""
    match found.aspect:
        case Aspect.KIND if {found.old, found.new} <= {"function", "ifunc"}:
            how = Alteration.LIKE_KIND
        case Aspect.KIND if "other" in (found.old, found.new):
            how = Alteration.LIKE_KIND
        case Aspect.KIND:
            how = Alteration.GUESSED_KIND if pair.old.format == "pe" else Alteration.KIND
        case Aspect.SIZE if copied:
            how = Alteration.COPIED_AND_RESIZED
        case Aspect.SIZE if (found.new or 0) < (found.old or 0) and not is_instance(row.old):
            how = Alteration.SHRUNK
        case Aspect.SIZE:
            how = Alteration.RESIZED
        case Aspect.FORWARDER:
            how = Alteration.FORWARDED if found.new else Alteration.NO_LONGER_FORWARDED
        case Aspect.ORDINAL if table.fixed_ordinals:
            how = Alteration.FIXED_ORDINAL
        # Without a version, the loader takes only the default one or the oldest.
        case Aspect.VERSION if row.new.default or found.new in pair.new.facts.versions[:1]:
            how = Alteration.VERSIONED
        case Aspect.VERSION:
            how = Alteration.ONLY_IN_LATER_VERSION
        case Aspect.MACHINES:
            return _lost_machines(pair, row, found)
        case Aspect.DEFAULT_VERSION:
            how = Alteration.DEFAULT_VERSION
        case Aspect.BINDING:
            how = Alteration.BINDING
        case Aspect.VISIBILITY:
            how = Alteration.HIDDEN if found.new == "hidden" else Alteration.VISIBILITY
        case _:
            return None
    return ExportAltered(how)


def _lost_machines(pair: Pair, row: Kept[Export], found: Difference) -> ExportAltered | None:
    both = set(pair.old.machines) & set(pair.new.machines)
    lost = both.intersection(found.old or both) - set(found.new or both)
    how = Alteration.MACHINE_LOST_BY_INSTANCE if is_instance(row.old) else Alteration.MACHINE_LOST
    return ExportAltered(how, tuple(sorted(lost))) if lost else None


@rule(
    "export.changed",
    "warning",
    "An export kept its name but changed",
    "It is breaking if a function became a variable or the reverse, if a variable shrank or one "
    "that a consumer copies changed its size, if a chosen ordinal moved, or if a virtual function "
    "has another slot in its vtable. "
    "It is a warning if a variable grew or a forwarder changed. Any other change is information, as "
    "for a symbol that moved into a library which this one loads.",
    "Restore it, or make sure that no consumer depends on the old size, kind or ordinal.",
)
def changed(changes: Changes) -> Iterator[Hit]:
    modules = changes.new.loading.layout.modules
    copies = {item.name for module in modules for item in module.file.imports if item.copy_size}
    for pair, table in changes.export_tables():
        explained: set[Row[Export]] = set()
        if pair.old.vtables and pair.new.vtables and table.changed:
            from offscope.diff.rules.export_slots import moved_slots

            for hit in moved_slots(changes, pair, table):
                explained.update(hit.rows)
                yield hit
        for row in table.changed:
            for found in row.differences:
                if found.aspect is Aspect.VERSION and found.old:
                    continue  # There can be tens of thousands, and another rule counts them.
                is_copied = row.old.name in copies
                if found.aspect is Aspect.SIZE and row in explained and not is_copied:
                    continue
                cause = _alteration(pair, table, row, found, is_copied)
                if not cause or is_generated(row.old):
                    continue
                interface = changes.interface(pair, Side.OLD)
                role = interface.of(row.old)
                if standing_of(role, interface, weak=False).loss == "info" and not is_copied:
                    yield export_hit(UnusedExportAltered(role), pair, table, row, found)
                    continue
                if found.aspect is Aspect.VERSION:
                    found = found._replace(old=row.old.key, new=row.new.key)
                detail = InBytes() if found.aspect is Aspect.SIZE else None
                yield export_hit(cause, pair, table, row, found, detail)
        for gone, library in moved_out(changes, pair, table).items():
            move = Difference(Aspect.VALUE, pair.old.name, library)
            yield export_hit(MovedToLibrary(without_tags(library)), pair, table, gone, move)
        if table.alike and not table.scope:
            yield from _declarations(pair, table)


def _declarations(pair: Pair, table: ExportTable) -> Iterator[Hit]:
    """What declares exports without being one: an object's requests, and version nodes."""
    before, after = set(pair.old.export_requests), set(pair.new.export_requests)
    if pair.old.whole("exports") and pair.new.whole("exports"):
        for name in sorted(before ^ after):
            was, now = ("marked" if name in side else "not marked" for side in (before, after))
            yield Hit(MarkChanged(name in after), pair.path, name, was, now, display(name, name))
    for version in sorted(set(pair.old.facts.versions) - set(pair.new.facts.versions)):
        if all(export.version != version for export in table.old):
            yield Hit(UnusedVersionRemoved(), pair.path, version, "version node", "absent")


@rule(
    "export.added",
    "info",
    "An export is new",
    "Consumers built against the new library may not load against the old one.",
    "Hide it if it is not meant to be part of the interface.",
)
def added(changes: Changes) -> Iterator[Hit]:
    ordinary = ExportAdded()
    for pair, table in changes.export_tables():
        interface = changes.interface(pair, Side.NEW)
        for row in table.added:
            export = row.item
            if export in table.leaked or is_generated(export):
                continue
            cause, role = ordinary, interface.of(export)
            if role not in (ExportRole.INTERFACE, ExportRole.LEAKED):
                cause = ExportAdded(standing_of(role, interface, is_instance(export)))
            yield export_hit(cause, pair, table, row)


@rule(
    "export.generated",
    "info",
    "Symbols that the tools make were added or removed",
    "`_init`, `_end`, `__hip_cuid_*` and their like follow the tool chain and the build folder. "
    "Nothing should import them.",
    "Nothing needs doing. A version script hides them.",
)
def generated(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.export_tables():
        for row in (*table.removed, *table.added):
            if is_generated(row.item):
                yield export_hit(GeneratedCameOrWent(), pair, table, row)


@rule(
    "export.ordinals-shifted",
    "info",
    "Ordinals that follow name order shifted",
    "The linker numbers exports alphabetically, so one new name moves the rest. That matters only "
    "to a consumer that imports by ordinal.",
    "Fix the ordinals in a .def file if anything imports by them.",
)
def ordinals_shifted(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.export_tables():
        if pair.old.format != "elf" and not table.fixed_ordinals:
            for row, found in differing(table.changed, Aspect.ORDINAL):
                yield export_hit(OrdinalShifted(), pair, table, row, found)
