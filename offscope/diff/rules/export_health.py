"""How the export table was made: leaks, the export model, and the ordinal limit."""

from collections.abc import Iterable, Iterator

from offscope.answers import export_model as em
from offscope.answers.linking import forecast, is_link_input
from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit, Note, Rank, rule
from offscope.diff.rules import folds
from offscope.diff.rules.exports import SYMBOLS, export_hit
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row, values
from offscope.grouping import grouped
from offscope.model import Export, File
from offscope.names.text import listed
from offscope.sides import Side

_IN_MESSAGE = SYMBOLS._replace(fold=folds.only_detail, table=None)
_LIMIT = f"{em.ORDINAL_LIMIT:,}"


@rule(
    "export.leaked",
    "warning",
    "A dependency's symbols are exported",
    "A static library was linked in without being hidden. Its symbols can clash with another copy "
    "in the same process, and they use up a DLL's ordinals. With --link-input it is known which "
    "archive each comes from. Else only the names of well-known libraries are found.",
    "Link with --exclude-libs (GNU ld), or mark the API and use --exclude-all-symbols (lld) or "
    "-fvisibility=hidden.",
    SYMBOLS,
    alone=True,
)
def leaked(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if pair.new.exports and (not pair.both or (pair.hosts and pair.changed)):
            table = pair.exports[0]
            origins = {export: analysis.link_inputs.origin(export) for export in table.leaked}
            cause = Cause("symbol", f"leaked from {' and '.join(sorted({*table.leaked.values()}))}")
            # Names alone show only a dependency's best-known symbols.
            if not all(origins.values()):
                cause = cause._replace(before="at least")
            # What no one links against can only clash with a copy that is loaded globally.
            if table.leaked and not (interface := analysis.interface(pair, Side.NEW)).is_public:
                cause = cause._replace(
                    after=f"{cause.after}, in a {interface.role}",
                    severity="info",
                    look=SYMBOLS._replace(rank=Rank.ASIDE),
                )
            for row in table.added:
                if dependency := table.leaked.get(row.item):
                    yield export_hit(
                        cause, pair, table, row, note=f"of {origins[row.item] or dependency}"
                    )


def _link_inputs(files: Iterable[File]) -> dict[str, list[File]]:
    """Objects and archives that could go into a DLL, by machine."""
    inputs = (file for file in files if is_link_input(file))
    inputs = (f for f in inputs if (f.facts.member_format or f.format) not in ("elf", "mach-o"))
    return grouped(inputs, lambda file: file.facts.machine or "")


def _requests(files: list[File]) -> int:
    return len({name for file in files for name in file.export_requests})


@rule(
    "export.ordinal-limit",
    "warning",
    "A DLL is near the limit of 65,535 exports",
    "Ordinals are 16 bits, and past the limit the linker writes no DLL at all. This warns from 80%. "
    "For objects and archives it counts what auto-export would produce, and is breaking over the "
    "limit. Members that no object pulls in do not count.",
    "Mark the API with dllexport and link with --exclude-all-symbols, or hide the archives with "
    "--exclude-libs (GNU ld only).",
    _IN_MESSAGE,
    alone=True,
)
def ordinal_limit(analysis: Analysis) -> Iterator[Hit | Note]:
    for pair in analysis.pairs:
        if pair.new.format == "pe" and (now := em.ordinals_used(pair.new)) >= em.NEAR_LIMIT:
            was = em.ordinals_used(pair.old) if pair.old.format == "pe" else None
            if now > (was or 0):
                share, left = 100 * now // em.ORDINAL_LIMIT, em.ORDINAL_LIMIT - now
                message = f"{now:,} of {_LIMIT} ordinals used ({share}%), {left:,} left"
                yield Hit(Cause(before=message), pair.path, "ordinals", was, now)
    before = _link_inputs(analysis.old.files if analysis.old else ())
    for machine, files in _link_inputs(analysis.new.files).items():
        yield from _forecast(before.get(machine), files, alone=not analysis.old)
    for files in _link_inputs(analysis.link_inputs.files).values():
        yield from _forecast(None, files, alone=True)


def _forecast(old: list[File] | None, new: list[File], alone: bool) -> Iterator[Hit | Note]:
    found = forecast(new)
    now, was = found.likely, forecast(old).likely if old else None
    relation = "over" if now > em.ORDINAL_LIMIT else "against"
    message = f"auto-export would produce {now:,} symbols, {relation} the limit of {_LIMIT}"
    if found.ordinary is None:
        message = f"if every member is linked, {message}"
    elif found.every_member > found.ordinary:
        message += f"; {found.every_member:,} if every member is linked"
    if marked := _requests(new):
        message += f"; the {marked:,} marked dllexport turn it off"
        was, now = _requests(old) if old else None, marked
    names = listed([file.name for file in new])
    if now >= em.NEAR_LIMIT and now > (was or 0):
        largest = max(new, key=lambda file: len(file.exports))
        cause = Cause(before=message, severity="breaking" if now > em.ORDINAL_LIMIT else None)
        yield Hit(cause, largest.path, "ordinals", was, now, notes=(f"from {names}",))
    elif alone or (found.every_member > em.ORDINAL_LIMIT and not marked):
        yield Note(f"{names}: {message}")


def _switch(pair: Pair, table: ExportTable) -> tuple[str, str, str] | None:
    """(old model, new model, evidence). A pair says more than either table alone."""

    # Instances of templates and the tools' own names come and go under any model.
    def telling(rows: list[Row[Export]]) -> Iterator[Export]:
        exports = (row.item for row in rows)
        return (e for e in exports if not (em.is_instance(e) or em.is_generated(e)))

    if not table.kept or any(telling(table.removed)) == any(telling(table.added)):
        return None
    gone, fresh = list(telling(table.removed)), list(telling(table.added))
    moved = gone or fresh
    relinked = pair.old.facts.linker != pair.new.facts.linker
    if len(moved) < 3 or (4 * len(moved) < len(table.kept) and not relinked):
        return None
    stayed, others = em.group_counts(row.old for row in table.kept), em.group_counts(moved)
    if stayed.keys() & others.keys():
        return None
    families = listed(list(others))
    if gone:
        if sum(map(len, em.leaks(pair.old, moved).values())) == len(moved):
            return None  # A leak was stopped, which any model can do.
        return (
            em.AUTO,
            em.MARKED,
            f"the names in {families} went, and those in {listed(list(stayed))} stayed",
        )
    # One new family of names is a new part of the API.
    if len(table.leaked) == len(moved) or (len(others) < 2 and not relinked):
        return None
    return em.MARKED, em.AUTO, f"the names in {families} came, and nothing went"


@rule(
    "export.model",
    "info",
    "The linker or the export model changed",
    "The linker is read from the file. The model (auto-export, marked, explicit ordinals) is "
    "recorded nowhere, so it is inferred from the table. A switch to marked exports hides the "
    "internals that loadable drivers import.",
    "Check with --consumer that the drivers still load.",
    _IN_MESSAGE._replace(rank=Rank.LEADING),
)
def model(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        if not table.alike or table.scope or pair.old.facts.type != "shared library":
            continue
        if not analysis.interface(pair, Side.OLD).is_public:
            continue
        if (row := pair.facts.get("linker")) and row.differences:
            was, now = values(row)
            yield Hit(Cause(before=f"linker {was} -> {now}"), pair.path, "linker", was, now)
        switch = _switch(pair, table)
        if not switch and (old := em.model_of(pair.old)) and (new := em.model_of(pair.new)):
            switched = (old.name == em.EXPLICIT) != (new.name == em.EXPLICIT)
            switched |= old.name != new.name and old.is_firm and new.is_firm
            switch = (old.name, new.name, new.evidence) if switched else None
        if switch:
            was, now, evidence = switch
            cause = Cause(before=f"export model {was} -> {now}", evidence="inferred")
            yield Hit(cause, pair.path, "export model", was, now, notes=(evidence,))
