"""The device link, as the build logs show it or the binaries suggest."""

import re
from collections.abc import Iterator, Sequence

from offscope.diff.analysis import Analysis
from offscope.diff.gaps import hidden_links
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.options import LinkTable
from offscope.diff.tables.row import Row, Setting, TableName, values
from offscope.model import OptionSet, Value
from offscope.names.groups import fitted
from offscope.names.paths import library_stem
from offscope.names.text import counted, words
from offscope.platforms.knowledge.post_link import MEANINGS, Meaning
from offscope.sides import Side

_FLOATING_POINT = re.compile(r"fast|denorm|finite|math|fp-?\d|-fp-|mad|signed-zero|prec|ftz|round")


def _by_link(hits: Sequence[Hit], width: int) -> list[str]:
    first = hits[0]
    lead = f": {first.gist}" if first.gist else ""
    links = fitted([hit.scope or "" for hit in hits], width - len(lead))
    return [links + lead, *(note for note in first.notes if note and note != first.gist)]


def _on_or_off(hit: Hit, width: int) -> str:
    return lines.without_values(hit, width, f"{_option_value(hit.old)} -> {_option_value(hit.new)}")


_LINKS = Look(folds.few(), lines.usual, TableName.OPTIONS, Rank.LEADING, names_files=True)
_OPTIONS = _LINKS._replace(fold=_by_link, line=_on_or_off)


def _changed_context(
    tables: list[LinkTable], name: str
) -> Iterator[tuple[LinkTable, Row[Setting], Value, Value]]:
    for table in tables:
        if (row := table.context.get(name)) and row.mark != " ":
            yield table, row, *values(row)


def _image_counts(analysis: Analysis) -> dict[tuple[str, str], str]:
    """`1 image -> 3`, by the binary's stem and the target. A lone binary answers to any output."""
    found = {}
    for pair, table in analysis.device_tables():
        stem = "" if analysis.new.single else library_stem(pair.new.name)
        for target in table.shared:
            old, new = (len(side.targets[target].indexed) for side in (table.old, table.new))
            if old != new:
                found[stem, target] = f"{counted(old, 'image')} -> {new:,}"
    return found


def _origin(option: str, old: OptionSet, new: OptionSet) -> str:
    """What the logs show to have caused a change."""
    meaning = MEANINGS.get(option, Meaning(""))
    if old.flags is not None and new.flags is not None:
        starts = tuple(meaning.flags.split())
        for verb, flags, others in (
            ("adding", new.flags, old.flags),
            ("dropping", old.flags, new.flags),
        ):
            for flag in flags:
                direct = flag.startswith("-Xdevice-post-link") and f"-{option}" in flag
                if flag not in others and (direct or flag.startswith(starts)):
                    return f"caused by {verb} {flag}"
        if ignored := [flag for flag in new.ignored_flags if flag.startswith(starts)]:
            return f"caused by the new driver, which ignores {ignored[0]}"
    if old.compiler and new.compiler and old.compiler != new.compiler:
        return f"the compiler changed, {old.compiler} -> {new.compiler}"
    if old.driver and new.driver and old.driver != new.driver:
        own_rule = f", which has its own rule for {new.target}" if meaning.by_target else ""
        return f"the link moved to the {new.driver} offload driver{own_rule}"
    return ""


def _option_value(value: Value) -> str:
    if value is None:
        return "off"
    return "=false" if value is False else words(value)


@rule(
    "postlink.changed",
    "warning",
    "A sycl-post-link option changed",
    "These options decide how device code is split and what metadata ships. They follow from the "
    "user's flags, the target and the driver, so equal flags can give other options. Options of "
    "little weight are information, and a change that was only inferred never fails the gate.",
    "Set the flag that the report names, or pass the option with -Xdevice-post-link.",
    _OPTIONS,
    per_scope=True,
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    counts = _image_counts(analysis) if analysis.logged_links else {}
    for table in analysis.links:
        if not (table.old and table.new):
            continue
        old, new = table.old.first, table.new.first
        inferred = table.evidence == "inferred"
        for name, row in table.options.items():
            if row.mark == " ":
                continue
            was, now = values(row)
            if inferred:
                was, now = was or None, now or None
            meaning, gist = MEANINGS.get(name), ""
            if name in ("split", "generate-device-image-default-spec-consts"):
                stem = "" if analysis.new.single else library_stem(new.output)
                gist = counts.get((stem, new.target), "")
            notes = (
                gist,
                f"-{name} {meaning.effect}" if meaning else "an option that offscope does not know",
                _origin(name, old, new),
                new.basis.get(name) or old.basis.get(name, ""),
            )
            cause = Cause(
                before=f"{name} {_option_value(was)} -> {_option_value(now)}",
                severity="info" if inferred or (meaning and meaning.minor) else None,
                evidence=table.evidence,
                advisory=inferred,
            )
            yield Hit(
                cause,
                table.log,
                name,
                was,
                now,
                rows=(row,),
                scope=table.scope,
                notes=notes,
                gist=gist,
            )


def _lone_links(analysis: Analysis, side: Side, verb: str) -> Iterator[Hit]:
    """Those of one side, where the other side's logs are good enough to show their absence."""
    logs = side.other.of(*analysis.logs)
    if not logs and not any(pair.log_emptied for pair in analysis.pairs):
        return
    build = side.other.of(analysis.old, analysis.new)
    if not build or not all(log.whole("options") for log in (*logs, *build.logs)):
        return
    hidden = hidden_links(analysis.logged_links)
    for table in analysis.logged_links:
        lone = not side.other.of(table.old, table.new)
        if lone and table.evidence != "unknown" and table not in hidden:
            cause = Cause("device link", verb, evidence=table.evidence)
            old, new = (link and link.options for link in (table.old, table.new))
            yield Hit(
                cause, table.log, table.scope, old, new, rows=tuple(table.rows), scope=table.scope
            )


@rule(
    "postlink.run-removed",
    "warning",
    "A device link is gone from the log",
    "That output has no device code for the target any more, or the log is of an incremental build "
    "that did not link it.",
    "Restore the target in -fsycl-targets, or compare logs of clean builds.",
    _LINKS,
    per_scope=True,
)
def run_removed(analysis: Analysis) -> Iterator[Hit]:
    return _lone_links(analysis, Side.OLD, "removed")


@rule(
    "postlink.flag-ignored",
    "warning",
    "The new offload driver ignored a flag",
    "With --offload-new-driver, some flags never reach sycl-post-link, and nothing says so. This "
    "needs the driver's own command line in the log, as `ninja -v` and `make VERBOSE=1` print it.",
    "Pass the option itself with -Xdevice-post-link, or go back to the default driver.",
    _OPTIONS,
    alone=True,
    per_scope=True,
)
def flag_ignored(analysis: Analysis) -> Iterator[Hit]:
    for table, row, old, new in _changed_context(analysis.logged_links, "(ignored flags)"):
        for flag in new or ():
            if flag not in (old or ()):
                evidence = None if table.first.evidence == "seen" else table.first.evidence
                cause = Cause(before=f"the new driver ignored {flag}", evidence=evidence)
                yield Hit(
                    cause, table.log, flag, "given", "ignored", rows=(row,), scope=table.first.key
                )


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
    _LINKS._replace(rank=Rank.USUAL),
    per_scope=True,
)
def libraries(analysis: Analysis) -> Iterator[Hit]:
    tables = [table for table in analysis.logged_links if _both_state(table, "libraries")]
    for table, row, old, new in _changed_context(tables, "(builtin libraries)"):
        for name in sorted(set(old or ()) ^ set(new or ())):
            # The wrapper's line lists only some of them, and for all its targets together.
            if table.evidence and (not name.startswith("libsycl-") or "bfloat16" in name):
                continue
            cause = Cause("builtin library", "no longer linked in", evidence=table.evidence)
            states: tuple[str | None, str | None] = "linked", None
            if name in (new or ()):
                cause, states = (
                    cause._replace(after="now linked in", severity="info"),
                    (None, "linked"),
                )
            yield Hit(cause, table.log, name, *states, rows=(row,), scope=table.scope)


@rule(
    "postlink.run-added",
    "info",
    "A device link is new in the log",
    "That output has device code for one more target.",
    "Nothing needs doing.",
    _LINKS,
    per_scope=True,
)
def run_added(analysis: Analysis) -> Iterator[Hit]:
    return _lone_links(analysis, Side.NEW, "added")


def fp_options(analysis: Analysis) -> Iterator[Hit]:
    """Floating-point options given at the link, for the rule on floating-point modes."""
    look = Look(folds.few(lines.with_values), lines.with_values, TableName.OPTIONS)
    for field in ("compile_options", "link_options"):
        label = field.replace("_", " ")
        tables = [table for table in analysis.logged_links if _both_state(table, field)]
        for table, row, *texts in _changed_context(tables, f"({label})"):
            was, now = (
                [word.lstrip("=") for word in (text or "").split() if _FLOATING_POINT.search(word)]
                for text in texts
            )
            if was != now:
                cause = Cause(
                    before=f"floating-point {label} {words(was)} -> {words(now)}", look=look
                )
                old, new = " ".join(was) or None, " ".join(now) or None
                yield Hit(cause, table.log, field, old, new, rows=(row,), scope=table.scope)


def undefined_functions(analysis: Analysis) -> Iterator[Hit]:
    """The link's warnings, for the rule on undefined functions. Those of a new link count too."""
    if not analysis.logs.old:
        return
    look = Look(folds.few(), lines.usual, TableName.OPTIONS)
    cause = Cause("device function", "undefined at the link", look=look)
    for table, row, old, new in _changed_context(analysis.logged_links, "(undefined)"):
        for name in sorted(set(new or ()) - set(old or ())):
            shown = lines.kernel_display(name)
            yield Hit(cause, table.log, name, None, "undefined", shown, (row,), table.scope)
