"""Exports that went, came or changed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from offscope.diff.analysis import Analysis
from offscope.diff.export_model import is_generated, is_instance
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Aspect, Difference, Kept, Row, TableName, differing
from offscope.model import Export
from offscope.names.text import listed


def _with_file_count(message: str, hits: Sequence[Hit], analysis: Analysis) -> str:
    files = len({hit.file for hit in hits})
    return f"{message} ({files} files)" if files > 1 else message


def _resized(hit: Hit, width: int) -> str:
    return f"{lines.short_name(hit, width)}   {lines.values(hit)} bytes"


SYMBOLS = Look(folds.symbols, lines.usual, TableName.EXPORTS, heading=_with_file_count)
_ROUTINE = SYMBOLS._replace(rank=Rank.ROUTINE)
_ONE_BY_ONE = SYMBOLS._replace(fold=folds.few())
_SIZES = SYMBOLS._replace(fold=folds.few(_resized), line=_resized)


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


def _removals(analysis: Analysis, weak: bool) -> Iterator[Hit]:
    noun = "weak C++ instance" if weak else "export"
    used = Cause(noun, "removed that consumers use", look=SYMBOLS._replace(rank=Rank.LEADING))
    named = Cause(
        "ordinal-only export", "named now; imports by number still work", severity="warning"
    )
    for pair, table in analysis.export_tables():
        users = analysis.users.old.get(pair.old.path)
        unused = Cause(noun, "removed")
        if users is not None and not weak:
            unused = Cause(noun, "removed, used by none of the consumers")
        elif len(analysis.imports) > 1 and not analysis.new.single and not weak:
            # In a package, it is worth knowing that its own modules were asked.
            unused = Cause(noun, "removed that nothing in the build imports")
        ordinals = {row.item.ordinal for row in table.added}
        for row in table.removed:
            export = row.item
            if is_instance(export) != weak or is_generated(export):
                continue
            cause, note = unused, ""
            if export.name is None and export.ordinal in ordinals:
                cause = named
            elif users and export.key in users:
                cause, note = used, f"needed by {listed(sorted(users[export.key]))}"
            yield export_hit(cause, pair, table, row, None, note, table.hints.get(export.bare))


@rule(
    "export.removed",
    "breaking",
    "An export is gone",
    "A program or driver that imports it can no longer bind to the library. A rename or a new "
    "signature is shown as a hint, and breaks old consumers all the same.",
    "Export it again, or raise the SONAME, or accept the removal in the policy file.",
    SYMBOLS,
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    return _removals(analysis, weak=False)


@rule(
    "export.version-moved",
    "breaking",
    "All names of a symbol version moved to another",
    "A consumer records the version that it was linked against, and does not load without it.",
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
            cause = Cause("name", f"moved from {tag} to {now or 'no version'}", severity=severity)
            yield Hit(cause, pair.path, tag or "", tag, now, rows=tuple(rows), count=len(rows))


@rule(
    "export.removed-weak",
    "warning",
    "A weak C++ inline or template instance is gone",
    "These come and go with the optimiser, and their users normally have their own copy. One that "
    "was declared `extern template` has none, so weak does not prove harmless.",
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
            return "changed kind", "breaking" if pair.old.format == "elf" else "warning"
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
    "chosen ordinal moved. A warning: a variable grew, or a forwarder changed. Else information.",
    "Restore it, or make sure that no consumer depends on the old size, kind or ordinal.",
    _ONE_BY_ONE,
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    copies = {i.name for file, _ in analysis.imports.values() for i in file.imports if i.copy_size}
    for pair, table in analysis.export_tables():
        for row in table.changed:
            for found in row.differences:
                if found.aspect is Aspect.VERSION and found.old:
                    continue  # There can be tens of thousands, and another rule counts them.
                judged = _judged(pair, table, row, found, row.old.name in copies)
                if not judged or is_generated(row.old):
                    continue
                cause, note = Cause("export", judged[0], severity=judged[1]), ""
                if found.aspect is Aspect.SIZE:
                    cause, note = cause._replace(noun="variable", look=_SIZES), "bytes"
                elif found.aspect is Aspect.VERSION:
                    found = found._replace(old=row.old.key, new=row.new.key)
                yield export_hit(cause, pair, table, row, found, note)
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
    plain, weak = Cause("export", "added"), Cause("weak C++ instance", "added", look=_ROUTINE)
    for pair, table in analysis.export_tables():
        for row in table.added:
            export = row.item
            if export not in table.leaked and not is_generated(export):
                yield export_hit(weak if is_instance(export) else plain, pair, table, row)


@rule(
    "export.generated",
    "info",
    "Symbols that the tools make came or went",
    "`_init`, `_end`, `__hip_cuid_*` and their like follow the tool chain and the build folder. "
    "Nothing should import them.",
    "Nothing needs doing. A version script hides them.",
    _ROUTINE,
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
