"""Exports that went, came or changed."""

from collections import Counter
from collections.abc import Iterator

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.export_model import explicit_ordinals, is_generated, is_instance
from offscope.diff.exports import ExportTable
from offscope.diff.result import Change, Severity
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import display
from offscope.model import Export, Value
from offscope.names.text import listed

_CODE = ("function", "ifunc")


def change_of(
    pair: Pair,
    table: ExportTable,
    export: Export,
    old: Value,
    new: Value,
    detail: str | None = None,
) -> Change:
    subject = table.subject(export)
    return Change(
        pair.path, subject, old, new, table.scope, display(subject, export.name), detail=detail
    )


def kind_of(export: Export) -> str:
    return export.kind or ("forwarder" if export.forwarder else "symbol")


def _removals(analysis: Analysis, weak: bool) -> Iterator[Hit]:
    noun = "weak C++ instance" if weak else "export"
    plain, unused = Cause(noun, "removed"), Cause(noun, "removed, used by none of the consumers")
    unasked = Cause(noun, "removed that nothing in the build imports")
    used = Cause(noun, "removed that consumers use")
    named = Cause(
        "ordinal-only export", "named now; imports by number still work", severity="warning"
    )
    for pair, table in analysis.export_tables():
        users = analysis.users(old=True).get(pair.old.path)
        # In a package, it is worth knowing that its own modules were asked.
        idle = unasked if len(analysis.imports) > 1 and not analysis.new.single else plain
        ordinals = {export.ordinal for export in table.added}
        for export in table.removed:
            if is_instance(export) != weak or is_generated(export):
                continue
            cause, notes = plain if weak else idle if users is None else unused, []
            if export.name is None and export.ordinal in ordinals:
                cause = named
            elif users and export.key in users:
                cause = used
                notes.append(f"needed by {listed(sorted(users[export.key]))}")
            subject, hint = table.subject(export), table.hints.get(export.bare)
            if hint:
                notes.append(hint.reason)
            yield Hit(
                cause,
                Change(
                    pair.path,
                    subject,
                    kind_of(export),
                    None,
                    table.scope,
                    display(subject, export.name),
                    hint.name if hint else None,
                    hint.confidence if hint else None,
                    detail="; ".join(notes) or None,
                ),
            )


@rule(
    "export.removed",
    "breaking",
    "An export is gone",
    "A program or driver that imports it can no longer bind to the library. A rename or a new "
    "signature is shown as a hint, and breaks old consumers all the same.",
    "Export it again, or raise the SONAME, or accept the removal in the policy file.",
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    return _removals(analysis, weak=False)


@rule(
    "export.version-moved",
    "breaking",
    "All names of a symbol version moved to another",
    "A consumer records the version that it was linked against, and does not load without it.",
    "Keep the old version node in the version script, or rebuild the consumers.",
)
def version_moved(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        facts = pair.new.facts
        for tag, pairs in table.moved.items():
            [(now, _)] = Counter([new.version for _, new in pairs]).most_common(1)
            # The loader accepts a name without a version, if it can check the version at all.
            loads = (
                now is None
                and facts.version_table
                and (not facts.versions or tag in facts.versions)
            )
            after = f"moved from {tag} to {now or 'no version'}"
            cause = Cause("name", after, severity="warning" if loads else None)
            yield Hit(cause, Change(pair.path, tag, tag, now, count=len(pairs)))


@rule(
    "export.removed-weak",
    "warning",
    "A weak C++ inline or template instance is gone",
    "These come and go with the optimiser, and their users normally have their own copy. One that "
    "was declared `extern template` has none, so weak does not prove harmless.",
    "Give the consumers with --consumer to see whether any needs it.",
)
def removed_weak(analysis: Analysis) -> Iterator[Hit]:
    return _removals(analysis, weak=True)


def _fixed_ordinals(pair: Pair, table: ExportTable) -> bool:
    """An import library has an ordinal only where its users import by it."""
    return pair.old.facts.type == "import library" or bool(explicit_ordinals(table.old))


def _differences(
    old: Export, new: Export, pe: bool, fixed: bool, copied: bool, oldest: str | None
) -> Iterator[tuple[str, Severity, Value, Value]]:
    """(what happened, how much it matters, old, new)."""
    if old.kind != new.kind and old.kind and new.kind:
        harmless = {old.kind, new.kind} <= {*_CODE} or "other" in (old.kind, new.kind)
        # PE records no kind: it is a guess from the section.
        yield (
            "changed kind",
            "info" if harmless else "warning" if pe else "breaking",
            old.kind,
            new.kind,
        )
    elif old.size != new.size and old.kind in ("data", "tls"):
        shrank = (new.size or 0) < (old.size or 0) and not is_instance(old)
        if copied:
            yield "resized that a program copies at start-up", "breaking", old.size, new.size
        else:
            yield (
                "shrunk" if shrank else "resized",
                "breaking" if shrank else "warning",
                old.size,
                new.size,
            )
    if old.forwarder != new.forwarder:
        yield (
            "forwarded elsewhere",
            "warning" if new.forwarder else "info",
            old.forwarder,
            new.forwarder,
        )
    if old.ordinal != new.ordinal and fixed:
        yield "moved from a fixed ordinal", "breaking", old.ordinal, new.ordinal
    if not old.version and new.version:
        # Without a version, the loader takes only the default one or the oldest.
        if new.default or new.version == oldest:
            yield "given a version", "info", old.key, new.key
        else:
            yield (
                "left only in a version that old consumers do not get",
                "breaking",
                old.key,
                new.key,
            )
    elif old.default != new.default:
        was, now = ("default" if export.default else "not default" for export in (old, new))
        yield "changed default version", "info", was, now
    if old.binding != new.binding:
        yield "changed binding", "info", old.binding, new.binding
    if old.visibility != new.visibility:
        level: Severity = "warning" if new.visibility == "hidden" else "info"
        yield "changed visibility", level, old.visibility or "default", new.visibility or "default"


@rule(
    "export.changed",
    "warning",
    "An export kept its name but changed",
    "Breaking: code became data or data code, a variable shrank or is copied by a consumer, or a "
    "chosen ordinal moved. A warning: a variable grew, or a forwarder changed. Else information.",
    "Restore it, or make sure that no consumer depends on the old size, kind or ordinal.",
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    copies = {i.name for file, _ in analysis.imports.values() for i in file.imports if i.copy_size}
    for pair, table in analysis.export_tables():
        fixed = bool(table.changed) and _fixed_ordinals(pair, table)
        oldest = next(iter(pair.new.facts.versions), None)
        for old, new in table.changed:
            if is_generated(old):
                continue
            found = _differences(
                old, new, pair.old.format != "elf", fixed, old.name in copies, oldest
            )
            for what, severity, was, now in found:
                sized = what.startswith(("resized", "shrunk"))
                cause = Cause("variable" if sized else "export", what, severity=severity)
                yield Hit(cause, change_of(pair, table, old, was, now, "bytes" if sized else None))
        # Between objects, a request for export is the export.
        before, after = set(pair.old.export_requests), set(pair.new.export_requests)
        if table.alike and pair.old.whole("exports") and pair.new.whole("exports"):
            for name in sorted(before ^ after):
                lost = name in before
                cause = Cause(
                    "symbol",
                    f"{'no longer' if lost else 'now'} marked dllexport",
                    severity=None if lost else "info",
                )
                states = ("marked", "not marked") if lost else ("not marked", "marked")
                yield Hit(cause, Change(pair.path, name, *states, display=display(name, name)))
        for version in sorted(set(pair.old.facts.versions) - set(pair.new.facts.versions)):
            if table.alike and all(export.version != version for export in table.old):
                cause = Cause("unused version node", "removed", severity="info")
                yield Hit(cause, Change(pair.path, version, "version node", "absent"))


@rule(
    "export.added",
    "info",
    "An export is new",
    "Consumers built against the new library may not load against the old one.",
    "Hide it if it is not meant to be part of the interface.",
)
def added(analysis: Analysis) -> Iterator[Hit]:
    plain, weak = Cause("export", "added"), Cause("weak C++ instance", "added")
    for pair, table in analysis.export_tables():
        leaked = {id(export) for exports in table.leaked.values() for export in exports}
        for export in table.added:
            if id(export) not in leaked and not is_generated(export):
                yield Hit(
                    weak if is_instance(export) else plain,
                    change_of(pair, table, export, None, kind_of(export)),
                )


@rule(
    "export.generated",
    "info",
    "Symbols that the tools make came or went",
    "`_init`, `_end`, `__hip_cuid_*` and their like follow the tool chain and the build folder. "
    "Nothing should import them.",
    "Nothing needs doing. A version script hides them.",
)
def generated(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("tool-made symbol", "came or went")
    for pair, table in analysis.export_tables():
        for export in table.removed:
            if is_generated(export):
                yield Hit(cause, change_of(pair, table, export, kind_of(export), None))
        for export in table.added:
            if is_generated(export):
                yield Hit(cause, change_of(pair, table, export, None, kind_of(export)))


@rule(
    "export.ordinals-shifted",
    "info",
    "Ordinals that follow name order shifted",
    "The linker numbers exports alphabetically, so one new name moves the rest. That matters only "
    "to a consumer that imports by ordinal.",
    "Fix the ordinals in a .def file if anything imports by them.",
)
def ordinals_shifted(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        shifted = [(old, new) for old, new in table.changed if old.ordinal != new.ordinal]
        if shifted and not _fixed_ordinals(pair, table):
            for old, new in shifted:
                yield Hit(
                    Cause("ordinal", "shifted"),
                    change_of(pair, table, old, old.ordinal, new.ordinal),
                )
