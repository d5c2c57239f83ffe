"""Exports that came or changed, and what all the rules on exports share."""

from collections.abc import Iterator, Sequence

from offscope.answers.export_model import is_generated, is_instance
from offscope.answers.roles import ExportRole, Interface
from offscope.diff.analysis import Analysis
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Aspect, Difference, Kept, Row, TableName, differing
from offscope.model import Export, Import
from offscope.names.paths import without_tags
from offscope.platforms.loaders.elf import matching_export
from offscope.sides import Side


def _with_file_count(message: str, hits: Sequence[Hit], analysis: Analysis) -> str:
    files = len({hit.file for hit in hits})
    return f"{message} ({files} files)" if files > 1 else message


def _resized(hit: Hit, width: int) -> str:
    return f"{lines.short_name(hit, width)}   {lines.values(hit)} bytes"


SYMBOLS = Look(folds.symbols, lines.usual, TableName.EXPORTS, heading=_with_file_count)
ROUTINE = SYMBOLS._replace(rank=Rank.ROUTINE)
_ONE_BY_ONE = SYMBOLS._replace(fold=folds.few())
_SIZES = SYMBOLS._replace(fold=folds.few(_resized), line=_resized)
_SHARED_ROLES = (
    ExportRole.INLINE,
    ExportRole.LEAKED,
)  # not meant for others, but they may bind to it
QUIET = SYMBOLS._replace(rank=Rank.ASIDE, quiet=True)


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


def moved_out(analysis: Analysis, pair: Pair, table: ExportTable) -> dict[Row[Export], str]:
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


def by_role(interface: Interface, role: ExportRole, weak: bool, verb: str) -> Cause:
    """For an export that is no part of the interface."""
    noun = "weak C++ instance" if weak else role.value
    if role is ExportRole.INTERFACE:
        return Cause(noun, verb, severity="breaking" if verb == "removed" else None)
    if interface.is_public and role in _SHARED_ROLES and verb == "removed":
        return Cause(noun, verb, severity="warning", look=ROUTINE)
    if role is ExportRole.COMPILER_MADE:
        noun = role.value
    elif not interface.is_public:
        verb += f" {'from' if verb == 'removed' else 'to'} a {interface.role}"
    return Cause(noun, verb, severity="info", look=QUIET)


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
                    cause = Cause(role.value, "changed", severity="info", look=QUIET)
                elif found.aspect is Aspect.SIZE:
                    cause, note = cause._replace(noun="variable", look=_SIZES), "bytes"
                elif found.aspect is Aspect.VERSION:
                    found = found._replace(old=row.old.key, new=row.new.key)
                yield export_hit(cause, pair, table, row, found, note)
        for gone, library in moved_out(analysis, pair, table).items():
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
                    plain if ordinary else by_role(interface, role, is_instance(export), "added"),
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
    QUIET,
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
    ROUTINE,
)
def ordinals_shifted(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        if pair.old.format != "elf" and not table.fixed_ordinals:
            for row, found in differing(table.changed, Aspect.ORDINAL):
                yield export_hit(Cause("ordinal", "shifted"), pair, table, row, found)
