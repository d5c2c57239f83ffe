"""Exports that went, or went to another version, and who used them."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto

from offscope.answers.export_model import is_generated, is_instance
from offscope.answers.loading import clues
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.rules.export_hits import INTERFACE, Standing, export_hit, moved_out, standing_of
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row
from offscope.model import (
    Export,
    File,
)
from offscope.platforms.loaders.layout import Module
from offscope.sides import Side


class Users(Enum):
    """Who is known to use an export."""

    NOT_ASKED = auto()
    NO_CONSUMER = auto()  # consumers that were given bind to its library, but none to it
    NONE_IN_BUILD = auto()
    CONSUMERS = auto()  # that were given
    OLD_MODULES = auto()  # they are gone with the old build, so they only show who may be hurt


class ExportRemoved(Cause, frozen=True):
    standing: Standing
    users: Users
    format: str  # of the library, where the remedy depends on it
    stops_loading: bool = False  # although its standing alone would not make its loss breaking

    @property
    def severity(self) -> Severity:
        return "breaking" if self.stops_loading else self.standing.loss

    @property
    def rank(self) -> Rank:
        if self.users in (Users.CONSUMERS, Users.OLD_MODULES):
            return Rank.LEADING
        if self.severity == "info":
            return Rank.QUIET
        return Rank.USUAL if self.standing == INTERFACE else Rank.ROUTINE


class StringAbiFlipped(Cause, frozen=True):
    """The export is there under the other setting of `_GLIBCXX_USE_CXX11_ABI`."""

    standing: Standing
    stops_loading: bool

    @property
    def severity(self) -> Severity:
        return "breaking" if self.stops_loading else self.standing.loss


class OrdinalNamed(Cause, frozen=True):
    severity = "warning"


class VtableHidden(Cause, frozen=True):
    pass


class Lookup(Enum):
    """What the loader does for a consumer that asks for a name in its old version."""

    BINDS = auto()
    WARNS = auto()
    FAILS = auto()


class VersionMoved(Cause, frozen=True):
    old: str | None
    new: str | None
    lookup: Lookup
    is_public: bool

    @property
    def severity(self) -> Severity:
        if self.lookup is Lookup.BINDS or not self.is_public:
            return "info"
        return "warning" if self.lookup is Lookup.WARNS else "breaking"

    @property
    def rank(self) -> Rank:
        return Rank.USUAL if self.is_public else Rank.QUIET


class NeededBy(Detail, frozen=True):
    users: Users
    modules: tuple[str, ...]


def _hidden_vtables(table: ExportTable) -> set[Row[Export]]:
    """Those of classes whose virtual destructor is still exported, so that no user has a copy."""
    rows = [row for row in table.removed if row.item.bare.startswith(("_ZTV", "_ZTI"))]
    if not rows:
        return set()
    # A nested name is N...E, and the destructor that deletes is D0.
    classes = {row: re.sub(r"^N(.*)E$", r"\1", row.item.bare[4:]) for row in rows}
    destructors = {row: f"_ZN{name}D0Ev" for row, name in classes.items()}
    wanted = set(destructors.values())
    strong = {e.name for e in table.new if e.name in wanted and e.binding == "global"}
    return {row for row, destructor in destructors.items() if destructor in strong}


def _other_string_abi(table: ExportTable) -> set[Row[Export]]:
    """The removed exports that are there under the other setting of `_GLIBCXX_USE_CXX11_ABI`."""
    sides = table.old, table.new
    old, new = (any(clues.has_new_string_abi(export.bare) for export in side) for side in sides)
    if old == new or not table.removed:
        return set()
    added = {clues.string_abi_neutral(row.item.bare) for row in table.added}
    return {row for row in table.removed if clues.string_abi_neutral(row.item.bare) in added}


def _needed_by(modules: list[Module]) -> NeededBy:
    if given := [module.file.name for module in modules if module.given]:
        return NeededBy(Users.CONSUMERS, tuple(sorted(given)))
    return NeededBy(Users.OLD_MODULES, tuple(sorted(module.file.name for module in modules)))


class _Removals:
    """Judges the removed exports of one table."""

    def __init__(self, changes: Changes, pair: Pair, table: ExportTable) -> None:
        assert changes.old
        self._pair, self._table = pair, table
        self._interface = changes.interface(pair, Side.OLD)
        self._users = changes.old.loading.users.get(pair.old.path, {})
        self._moved = moved_out(changes, pair, table)
        self._flipped = _other_string_abi(table)
        self._vtables = _hidden_vtables(table) if self._interface.is_public else set()
        self._new_ordinals = {row.item.ordinal for row in table.added}
        self._failing = {f.item.name for f in changes.loading.failures if f.item and f.is_certain}
        self._format = pair.new.format if pair.new.format in ("pe", "mach-o") else "elf"
        self._unused = Users.NOT_ASKED
        if any(module.given for modules in self._users.values() for module in modules):
            self._unused = Users.NO_CONSUMER
        elif len(changes.new.loading.layout.modules) > 1 and not changes.new.build.single:
            # In a package, it is worth knowing that its own modules were asked.
            self._unused = Users.NONE_IN_BUILD

    def hits(self, weak: bool) -> Iterator[Hit]:
        """`weak` chooses those that are weak C++ symbols, which have a rule of their own."""
        for row in self._table.removed:
            export = row.item
            is_weak = is_instance(export) and row not in self._vtables
            if is_weak == weak and not is_generated(export) and row not in self._moved:
                modules = self._users.get(export.key)
                needed_by = _needed_by(modules) if modules else None
                cause, hint = self._cause(row, weak, needed_by), self._table.hints.get(export.bare)
                yield export_hit(cause, self._pair, self._table, row, detail=needed_by, hint=hint)

    def _cause(self, row: Row[Export], weak: bool, needed_by: NeededBy | None) -> Cause:
        export = row.item
        standing = standing_of(self._interface.of(export), self._interface, weak)
        stops_loading = bool(needed_by) and export.name in self._failing
        stops_loading &= standing.loss != "breaking"
        matters = stops_loading or standing.loss != "info"
        if matters and export.name is None and export.ordinal in self._new_ordinals:
            return OrdinalNamed()
        if row in self._vtables:
            return VtableHidden()
        if matters and row in self._flipped:
            return StringAbiFlipped(standing, stops_loading)
        users = self._unused if standing == INTERFACE else Users.NOT_ASKED
        if matters and needed_by:
            users = needed_by.users
        has_own_remedy = matters and not weak
        return ExportRemoved(standing, users, self._format if has_own_remedy else "", stops_loading)


def _removals(changes: Changes, weak: bool) -> Iterator[Hit]:
    for pair, table in changes.export_tables():
        if table.removed:
            yield from _Removals(changes, pair, table).hits(weak)


@rule(
    "export.removed",
    "breaking",
    "An export is gone",
    "A program or driver that imports it can no longer bind to the library. A rename or a new "
    "signature is shown as a hint, and breaks old consumers all the same. The export's role sets the "
    "severity: an inline function or a leaked symbol is a warning, and what is no part of any interface "
    "is information, unless its loss stops a module from loading.",
    "Export it again, or raise the SONAME, or accept the removal in the policy file.",
)
def removed(changes: Changes) -> Iterator[Hit]:
    return _removals(changes, weak=False)


def _lookup(file: File, old: str | None, new: str | None) -> Lookup:
    """The loader accepts a name without a version, if it can check the version at all."""
    facts = file.facts
    if new is None and old in facts.versions:
        return Lookup.BINDS
    if new is None and facts.version_table and not facts.versions:
        return Lookup.WARNS
    return Lookup.FAILS


@rule(
    "export.version-moved",
    "breaking",
    "Names moved to another symbol version",
    "A consumer records the version that it was linked against, and does not load without it. A "
    "name that only lost its version still binds: silently if the version lives on, else with a warning.",
    "Keep the old version node in the version script, or rebuild the consumers.",
)
def version_moved(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.export_tables():
        for was, rows in table.moved.items():
            [(now, _)] = Counter([row.new.version for row in rows]).most_common(1)
            is_public = changes.interface(pair, Side.OLD).is_public
            cause = VersionMoved(was, now, _lookup(pair.new, was, now), is_public)
            yield Hit(cause, pair.path, was or "", was, now, rows=tuple(rows), count=len(rows))


@rule(
    "export.removed-weak",
    "warning",
    "A weak C++ inline or template instance is gone",
    "These come and go with the optimiser, and their users normally have their own copy. One that "
    "was declared `extern template` has none, so weak does not prove harmless. It is information "
    "in a file that is not a public library.",
    "Add the programs that use the library as consumers, to see whether any needs it.",
)
def removed_weak(changes: Changes) -> Iterator[Hit]:
    return _removals(changes, weak=True)
