"""Exports that went, or went to another version, and who used them."""

import re
from collections import Counter
from collections.abc import Iterator

from offscope.answers.export_model import is_generated, is_instance
from offscope.answers.loading import clues
from offscope.answers.loading.failure import Certainty
from offscope.answers.roles import ExportRole
from offscope.diff.analysis import Analysis
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Rank, rule
from offscope.diff.rules import folds
from offscope.diff.rules.exports import QUIET, ROUTINE, SYMBOLS, by_role, export_hit, moved_out
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.row import Row
from offscope.model import Export
from offscope.names.text import listed
from offscope.platforms.loaders.layout import Module
from offscope.sides import Side

_USED = SYMBOLS._replace(rank=Rank.LEADING)
_REMEDIES = {
    "pe": "Export it again, or give the DLL a new name, or accept the removal in the policy file.",
    "mach-o": "Export it again, or change the install name, or accept the removal in the policy file.",
}
_NAMED = Cause("ordinal-only export", "named now; imports by number still work", severity="warning")
_VTABLES = Cause(
    "symbol",
    "of vtables and type information hidden, though their classes are still exported",
    remedy='In a version script, `ns::*` does not match them: add "vtable for ns::*" and "typeinfo for ns::*".',
)
_STRING_ABI = Cause(
    after="mangled otherwise: _GLIBCXX_USE_CXX11_ABI was flipped",
    remedy="Set _GLIBCXX_USE_CXX11_ABI as it was, or raise the SONAME and rebuild every user.",
)


def _hidden_vtables(table: ExportTable) -> set[Row[Export]]:
    """Those of classes whose virtual destructor is still exported, so that no user has a copy."""
    rows = [row for row in table.removed if row.item.bare.startswith(("_ZTV", "_ZTI"))]
    kept = (row.new for row in table.kept) if rows else ()
    strong = {export.name for export in kept if export.binding == "global"}
    # A nested name is N...E, and the destructor that deletes is D0.
    classes = {row: re.sub(r"^N(.*)E$", r"\1", row.item.bare[4:]) for row in rows}
    return {row for row, name in classes.items() if f"_ZN{name}D0Ev" in strong}


def _other_string_abi(table: ExportTable) -> set[Row[Export]]:
    """The removed exports that are there under the other setting of `_GLIBCXX_USE_CXX11_ABI`."""
    sides = table.old, table.new
    old, new = (any(clues.has_new_string_abi(export.bare) for export in side) for side in sides)
    if old == new or not table.removed:
        return set()
    added = {clues.string_abi_neutral(row.item.bare) for row in table.added}
    return {row for row in table.removed if clues.string_abi_neutral(row.item.bare) in added}


def _removals(analysis: Analysis, weak: bool) -> Iterator[Hit]:
    """`weak` chooses those that are weak C++ symbols, which have a rule of their own."""
    for pair, table in analysis.export_tables():
        if not table.removed or not analysis.old_loading:
            continue
        users = analysis.old_loading.users.get(pair.old.path)
        interface = analysis.interface(pair, Side.OLD)
        moved, flipped = moved_out(analysis, pair, table), _other_string_abi(table)
        vtables = _hidden_vtables(table) if interface.is_public else set()
        ordinals = {row.item.ordinal for row in table.added}
        failing = {
            f.item.name
            for f in analysis.failures
            if f.item and f.judgement.certainty is Certainty.CERTAIN
        }
        usual = _usual_removal(analysis, has_users=users is not None)
        for row in table.removed:
            export = row.item
            if (
                (is_instance(export) and row not in vtables) != weak
                or is_generated(export)
                or row in moved
            ):
                continue
            role, note = interface.of(export), ""
            cause = (
                usual
                if role is ExportRole.INTERFACE and not weak
                else by_role(interface, role, weak, "removed")
            )
            if modules := (users or {}).get(export.key):
                used, note = _used_by(modules, cause.noun)
                if export.name in failing:
                    cause = used._replace(severity="breaking")
                elif cause.severity != "info":
                    cause = used._replace(severity=cause.severity)
            if export.name is None and export.ordinal in ordinals and cause.severity != "info":
                cause = _NAMED
            elif row in vtables:
                cause = _VTABLES
            elif row in flipped and cause.severity != "info":
                cause = _STRING_ABI._replace(noun=cause.noun, severity=cause.severity)
            else:
                cause = cause._replace(remedy=_REMEDIES.get(pair.new.format)) if not weak else cause
            yield export_hit(cause, pair, table, row, None, note, table.hints.get(export.bare))


def _usual_removal(analysis: Analysis, has_users: bool) -> Cause:
    if has_users:
        return Cause("export", "removed, used by none of the consumers")
    # In a package, it is worth knowing that its own modules were asked.
    if len(analysis.loading.layout.modules) > 1 and not analysis.new.single:
        return Cause("export", "removed that nothing in the build imports")
    return Cause("export", "removed")


def _used_by(modules: list[Module], noun: str) -> tuple[Cause, str]:
    """The old build's modules are gone with it, so they only show who may be hurt."""
    if given := [module.file.name for module in modules if module.given]:
        return Cause(
            noun, "removed that consumers use", look=_USED
        ), f"needed by {listed(sorted(given))}"
    names = listed(sorted(module.file.name for module in modules))
    after = "removed, without which the old build's modules would not load"
    return Cause(noun, after, look=_USED), f"needed by the old {names}"


@rule(
    "export.removed",
    "breaking",
    "An export is gone",
    "A program or driver that imports it can no longer bind to the library. A rename or a new "
    "signature is shown as a hint, and breaks old consumers all the same. The export's role sets the "
    "severity: an inline copy or a leaked symbol is a warning, and what is no part of any interface "
    "is information, unless its loss stops a module from loading.",
    "Export it again, or raise the SONAME, or accept the removal in the policy file.",
    SYMBOLS,
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    return _removals(analysis, weak=False)


@rule(
    "export.version-moved",
    "breaking",
    "Names moved to another symbol version",
    "A consumer records the version that it was linked against, and does not load without it. A "
    "name that only lost its version still binds: silently if the version lives on, else with a warning.",
    "Keep the old version node in the version script, or rebuild the consumers.",
    SYMBOLS._replace(fold=folds.only_detail),
)
def version_moved(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        facts = pair.new.facts
        for tag, rows in table.moved.items():
            [(now, _)] = Counter([row.new.version for row in rows]).most_common(1)
            # The loader accepts a name without a version, if it can check the version at all.
            checkable = facts.version_table and (not facts.versions or tag in facts.versions)
            severity: Severity | None = "warning" if now is None and checkable else None
            if (now is None and tag in facts.versions) or not analysis.interface(
                pair, Side.OLD
            ).is_public:
                severity = "info"
            cause = Cause("name", f"moved from {tag} to {now or 'no version'}", severity=severity)
            if not analysis.interface(pair, Side.OLD).is_public:
                cause = cause._replace(look=QUIET._replace(fold=folds.only_detail))
            yield Hit(cause, pair.path, tag or "", tag, now, rows=tuple(rows), count=len(rows))


@rule(
    "export.removed-weak",
    "warning",
    "A weak C++ inline or template instance is gone",
    "These come and go with the optimiser, and their users normally have their own copy. One that "
    "was declared `extern template` has none, so weak does not prove harmless. It is information "
    "in a file that is not a public library.",
    "Give the consumers with --consumer to see whether any needs it.",
    ROUTINE,
)
def removed_weak(analysis: Analysis) -> Iterator[Hit]:
    return _removals(analysis, weak=True)
