"""Exports that went, came or changed."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from offscope.diff.analysis import Analysis
from offscope.diff.export_model import is_generated, is_instance
from offscope.diff.loading import clues
from offscope.diff.loading.elf import matching_export
from offscope.diff.loading.failure import Certainty
from offscope.diff.loading.layout import Module
from offscope.diff.result import Severity
from offscope.diff.roles import ExportRole, Interface
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Aspect, Difference, Kept, Row, TableName, differing
from offscope.model import Export, Import
from offscope.names.paths import without_tags
from offscope.names.text import listed
from offscope.sides import Side


def _with_file_count(message: str, hits: Sequence[Hit], analysis: Analysis) -> str:
    files = len({hit.file for hit in hits})
    return f"{message} ({files} files)" if files > 1 else message


def _resized(hit: Hit, width: int) -> str:
    return f"{lines.short_name(hit, width)}   {lines.values(hit)} bytes"


SYMBOLS = Look(folds.symbols, lines.usual, TableName.EXPORTS, heading=_with_file_count)
_ROUTINE = SYMBOLS._replace(rank=Rank.ROUTINE)
_ONE_BY_ONE = SYMBOLS._replace(fold=folds.few())
_SIZES = SYMBOLS._replace(fold=folds.few(_resized), line=_resized)
_USED = SYMBOLS._replace(rank=Rank.LEADING)
_SHARED_ROLES = (
    ExportRole.INLINE,
    ExportRole.LEAKED,
)  # not meant for others, but they may bind to it
_QUIET = SYMBOLS._replace(rank=Rank.ASIDE, quiet=True)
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


def export_hit(
    cause: Cause,
    pair: Pair,
    table: ExportTable,
    row: Row[Export],
    difference: Difference | None = None,
    note: str = "",
    hint: Hint | None = None,
) -> Hit:
    """Without a difference, the values say that the export came or went, and what it is."""
    export = row.old or row.item
    subject = table.subject(export)
    old, new = (difference.old, difference.new) if difference else (_kind(row.old), _kind(row.new))
    shown = lines.display(subject, export.name)
    return Hit(
        cause, pair.path, subject, old, new, shown, (row,), table.scope, (), (note,), hint=hint
    )


def _kind(export: Export | None) -> str | None:
    if export is None:
        return None
    return export.kind or ("forwarder" if export.forwarder else "symbol")


def _moved_out(analysis: Analysis, pair: Pair, table: ExportTable) -> dict[Row[Export], str]:
    """The removed exports that a user of the library still gets, with the library that has them now."""
    module = analysis.loading.by_path.get(pair.path)
    if not table.removed or not module or not table.alike or pair.new.format == "pe":
        return {}
    process, found = analysis.loading.start(module), {}
    if pair.new.format == "mach-o":
        # An import names its library, so only what that library exports again is found.
        offered = [process.needs[module][name].module for name in pair.new.facts.reexports]
        libraries = [library for library in offered if library]
    else:
        libraries = list(process.order)[1:]
    for row in table.removed if libraries else ():
        export = row.item
        # The loader looks for a version in the library that first had it.
        if export.version and export.version not in pair.new.facts.versions:
            continue
        for library in libraries:
            there = matching_export(library, Import(export.name, version=export.version))
            if there and there.kind == export.kind:
                found[row] = library.file.name
                break
    return found


def _hidden_vtables(table: ExportTable) -> set[Row[Export]]:
    """Those of classes whose virtual destructor is still exported, so that no user has a copy."""
    rows = [row for row in table.removed if row.item.bare.startswith(("_ZTV", "_ZTI"))]
    strong = {row.new.bare for row in table.kept if row.new.binding == "global"} if rows else set()
    # A nested name is N...E, and the destructor that deletes is D0.
    classes = {row: re.sub(r"^N(.*)E$", r"\1", row.item.bare[4:]) for row in rows}
    return {row for row, name in classes.items() if f"_ZN{name}D0Ev" in strong}


def _other_string_abi(table: ExportTable) -> set[Row[Export]]:
    """The removed exports that are there under the other setting of `_GLIBCXX_USE_CXX11_ABI`."""
    old, new = ({clues.has_new_string_abi(e.bare) for e in side} for side in (table.old, table.new))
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
        moved, flipped = _moved_out(analysis, pair, table), _other_string_abi(table)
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
                else _by_role(interface, role, weak, "removed")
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


def _by_role(interface: Interface, role: ExportRole, weak: bool, verb: str) -> Cause:
    """For an export that is no part of the interface."""
    noun = "weak C++ instance" if weak else role.value
    if role is ExportRole.INTERFACE:
        return Cause(noun, verb, severity="breaking" if verb == "removed" else None)
    if interface.is_public and role in _SHARED_ROLES and verb == "removed":
        return Cause(noun, verb, severity="warning", look=_ROUTINE)
    if role is ExportRole.COMPILER_MADE:
        noun = role.value
    elif not interface.is_public:
        verb += f" {'from' if verb == 'removed' else 'to'} a {interface.role}"
    return Cause(noun, verb, severity="info", look=_QUIET)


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
                cause = cause._replace(look=_QUIET._replace(fold=folds.only_detail))
            yield Hit(cause, pair.path, tag or "", tag, now, rows=tuple(rows), count=len(rows))


@rule(
    "export.removed-weak",
    "warning",
    "A weak C++ inline or template instance is gone",
    "These come and go with the optimiser, and their users normally have their own copy. One that "
    "was declared `extern template` has none, so weak does not prove harmless. It is information "
    "in a file that is not a public library.",
    "Give the consumers with --consumer to see whether any needs it.",
    _ROUTINE,
)
def removed_weak(analysis: Analysis) -> Iterator[Hit]:
    return _removals(analysis, weak=True)


def _judged(
    pair: Pair, table: ExportTable, row: Kept[Export], found: Difference, copied: bool
) -> tuple[str, Severity] | None:
    """What happened and how much it matters. None if another rule reports it."""
    match found.aspect:
        case Aspect.KIND:
            kinds = {found.old, found.new}
            if kinds <= {"function", "ifunc"} or "other" in kinds:
                return "changed kind", "info"
            # PE records no kind: it is a guess from the section.
            return "changed kind", "warning" if pair.old.format == "pe" else "breaking"
        case Aspect.SIZE if copied:
            return "resized that a program copies at start-up", "breaking"
        case Aspect.SIZE if (found.new or 0) < (found.old or 0) and not is_instance(row.old):
            return "shrunk", "breaking"
        case Aspect.SIZE:
            return "resized", "warning"
        case Aspect.FORWARDER:
            return "forwarded elsewhere", "warning" if found.new else "info"
        case Aspect.ORDINAL if table.fixed_ordinals:
            return "moved from a fixed ordinal", "breaking"
        case Aspect.VERSION if not found.old:
            # Without a version, the loader takes only the default one or the oldest.
            if row.new.default or found.new in pair.new.facts.versions[:1]:
                return "given a version", "info"
            return "left only in a version that old consumers do not get", "breaking"
        case Aspect.MACHINES:
            both = set(pair.old.machines) & set(pair.new.machines)
            if lost := both.intersection(found.old or both) - set(found.new or both):
                return f"lost for {', '.join(sorted(lost))}", "warning" if is_instance(
                    row.old
                ) else "breaking"
        case Aspect.DEFAULT_VERSION:
            return "changed default version", "info"
        case Aspect.BINDING:
            return "changed binding", "info"
        case Aspect.VISIBILITY:
            return "changed visibility", "warning" if found.new == "hidden" else "info"
    return None


@rule(
    "export.changed",
    "warning",
    "An export kept its name but changed",
    "Breaking: code became data or data code, a variable shrank or is copied by a consumer, or a "
    "chosen ordinal moved. A warning: a variable grew, or a forwarder changed. Else information, as "
    "for a symbol that moved into a library which this one loads.",
    "Restore it, or make sure that no consumer depends on the old size, kind or ordinal.",
    _ONE_BY_ONE,
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    modules = analysis.loading.layout.modules
    copies = {item.name for module in modules for item in module.file.imports if item.copy_size}
    for pair, table in analysis.export_tables():
        for row in table.changed:
            for found in row.differences:
                if found.aspect is Aspect.VERSION and found.old:
                    continue  # There can be tens of thousands, and another rule counts them.
                judged = _judged(pair, table, row, found, row.old.name in copies)
                if not judged or is_generated(row.old):
                    continue
                cause, note = Cause("export", judged[0], severity=judged[1]), ""
                interface = analysis.interface(pair, Side.OLD)
                role = interface.of(row.old)
                relied_on = role is ExportRole.INTERFACE or (
                    interface.is_public and role in _SHARED_ROLES
                )
                if not relied_on and row.old.name not in copies:
                    cause = Cause(role.value, "changed", severity="info", look=_QUIET)
                elif found.aspect is Aspect.SIZE:
                    cause, note = cause._replace(noun="variable", look=_SIZES), "bytes"
                elif found.aspect is Aspect.VERSION:
                    found = found._replace(old=row.old.key, new=row.new.key)
                yield export_hit(cause, pair, table, row, found, note)
        for gone, library in _moved_out(analysis, pair, table).items():
            cause = Cause(
                "export",
                f"moved to {without_tags(library)}, which it loads",
                severity="info",
                look=SYMBOLS,
            )
            yield export_hit(
                cause, pair, table, gone, Difference(Aspect.VALUE, pair.old.name, library)
            )
        if table.alike and not table.scope:
            yield from _declarations(pair, table)


def _declarations(pair: Pair, table: ExportTable) -> Iterator[Hit]:
    """What declares exports without being one: an object's requests, and version nodes."""
    before, after = set(pair.old.export_requests), set(pair.new.export_requests)
    if pair.old.whole("exports") and pair.new.whole("exports"):
        for name in sorted(before - after):
            cause = Cause("symbol", "no longer marked dllexport")
            yield Hit(cause, pair.path, name, "marked", "not marked", lines.display(name, name))
        for name in sorted(after - before):
            cause = Cause("symbol", "now marked dllexport", severity="info")
            yield Hit(cause, pair.path, name, "not marked", "marked", lines.display(name, name))
    for version in sorted(set(pair.old.facts.versions) - set(pair.new.facts.versions)):
        if all(export.version != version for export in table.old):
            cause = Cause("unused version node", "removed", severity="info")
            yield Hit(cause, pair.path, version, "version node", "absent")


@rule(
    "export.added",
    "info",
    "An export is new",
    "Consumers built against the new library may not load against the old one.",
    "Hide it if it is not meant to be part of the interface.",
    SYMBOLS,
)
def added(analysis: Analysis) -> Iterator[Hit]:
    plain = Cause("export", "added")
    for pair, table in analysis.export_tables():
        interface = analysis.interface(pair, Side.NEW) if table.added else None
        for row in table.added:
            export = row.item
            if interface and export not in table.leaked and not is_generated(export):
                role = interface.of(export)
                ordinary = role in (ExportRole.INTERFACE, ExportRole.LEAKED)
                yield export_hit(
                    plain if ordinary else _by_role(interface, role, is_instance(export), "added"),
                    pair,
                    table,
                    row,
                )


@rule(
    "export.generated",
    "info",
    "Symbols that the tools make came or went",
    "`_init`, `_end`, `__hip_cuid_*` and their like follow the tool chain and the build folder. "
    "Nothing should import them.",
    "Nothing needs doing. A version script hides them.",
    _QUIET,
)
def generated(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("tool-made symbol", "came or went")
    for pair, table in analysis.export_tables():
        for row in (*table.removed, *table.added):
            if is_generated(row.item):
                yield export_hit(cause, pair, table, row)


@rule(
    "export.ordinals-shifted",
    "info",
    "Ordinals that follow name order shifted",
    "The linker numbers exports alphabetically, so one new name moves the rest. That matters only "
    "to a consumer that imports by ordinal.",
    "Fix the ordinals in a .def file if anything imports by them.",
    _ROUTINE,
)
def ordinals_shifted(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        if pair.old.format != "elf" and not table.fixed_ordinals:
            for row, found in differing(table.changed, Aspect.ORDINAL):
                yield export_hit(Cause("ordinal", "shifted"), pair, table, row, found)
