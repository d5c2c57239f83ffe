"""How the export table was made: leaks, the export model, and the ordinal limit."""

from collections import defaultdict
from collections.abc import Iterator

from offscope.diff import export_model as em
from offscope.diff.analysis import Analysis, Pair
from offscope.diff.exports import ExportTable
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import display
from offscope.diff.rules.exports import kind_of
from offscope.model import Build, File
from offscope.names.text import listed


@rule(
    "export.leaked",
    "warning",
    "A dependency's symbols are exported",
    "A static library was linked in without being hidden. Its symbols can clash with another copy "
    "in the same process, and they use up a DLL's ordinals. A name counts by its own scope, not by "
    "its parameters.",
    "Link with --exclude-libs (GNU ld), or mark the API and use --exclude-all-symbols (lld) or "
    "-fvisibility=hidden.",
    alone=True,
)
def leaked(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if pair.new.facts.type not in ("shared library", "import library"):
            continue
        if not pair.old.path:
            found = em.leaks(pair.new, pair.new.exports)
        else:
            found = pair.export_tables[0].leaked if pair.hosts and not pair.equal else {}
        cause = Cause("symbol", f"leaked from {' and '.join(sorted(found))}")
        for dependency, exports in found.items():
            detail = f"of {dependency}"
            for export in exports:
                shown = display(export.key, export.name)
                change = Change(
                    pair.path,
                    export.key,
                    None,
                    kind_of(export),
                    display=shown,
                    detail=detail,
                )
                yield Hit(cause, change)


def _inputs(build: Build | None) -> dict[str, list[File]]:
    """Objects and archives, by machine."""
    found = defaultdict(list)
    for file in build.files if build else ():
        if file.facts.type in ("static library", "object"):
            found[file.facts.machine or ""].append(file)
    return found


@rule(
    "export.ordinal-limit",
    "warning",
    "A DLL is near the limit of 65,535 exports",
    "Ordinals are 16 bits, and past the limit the linker writes no DLL at all. This warns from 80%. "
    "For objects and archives it counts what auto-export would produce, and is breaking over the "
    "limit.",
    "Mark the API with dllexport and link with --exclude-all-symbols, or hide the archives with "
    "--exclude-libs (GNU ld only).",
    alone=True,
)
def ordinal_limit(analysis: Analysis) -> Iterator[Hit]:
    limit = f"{em.ORDINAL_LIMIT:,}"
    for pair in analysis.pairs:
        if (
            pair.new.format == "pe"
            and len(pair.new.exports) + len(pair.new.ec_exports) >= em.NEAR_LIMIT
        ):
            was = em.ordinals_used(pair.old) if pair.old.format == "pe" else None
            if (now := em.ordinals_used(pair.new)) >= em.NEAR_LIMIT and now > (was or 0):
                share, left = 100 * now // em.ORDINAL_LIMIT, em.ORDINAL_LIMIT - now
                message = f"{now:,} of {limit} ordinals used ({share}%), {left:,} left"
                yield Hit(Cause(before=message), Change(pair.path, "ordinals", was, now))
    before = _inputs(analysis.old)
    for machine, files in _inputs(analysis.new).items():
        now = len(em.automatic_exports(files))
        was = len(em.automatic_exports(before[machine])) if machine in before else None
        over = now > em.ORDINAL_LIMIT
        message = f"auto-export would produce {now:,} symbols, {'over' if over else 'against'} the limit of {limit}"
        if requests := {name for file in files for name in file.export_requests}:
            message += f"; the {len(requests):,} marked dllexport turn it off"
            over, now, was = (
                len(requests) > em.ORDINAL_LIMIT,
                len(requests),
                None
                if was is None
                else len({n for f in before[machine] for n in f.export_requests}),
            )
        if now >= em.NEAR_LIMIT and now > (was or 0):
            largest = max(files, key=lambda file: len(file.exports))
            cause = Cause(before=message, severity="breaking" if over else None)
            detail = f"from {listed([file.name for file in files])}"
            yield Hit(cause, Change(largest.path, "ordinals", was, now, detail=detail))
        elif not analysis.old:
            analysis.notes.append(f"{listed([file.name for file in files])}: {message}")


def _switch(pair: Pair, table: ExportTable) -> tuple[str, str, str] | None:
    """(old model, new model, evidence). A pair says more than either table alone."""
    if not table.kept or bool(table.removed) == bool(table.added):
        return None
    moved = table.removed or table.added
    relinked = pair.old.facts.linker != pair.new.facts.linker
    if len(moved) < 3 or (4 * len(moved) < len(table.kept) and not relinked):
        return None
    stayed, others = em.group_counts(old for old, _ in table.kept), em.group_counts(moved)
    if stayed.keys() & others.keys():
        return None
    what = f"all of {listed(list(others))}"
    if table.removed:
        if sum(map(len, em.leaks(pair.old, moved).values())) == len(moved):
            return None  # a leak was stopped, which any model can do
        return em.AUTO, em.MARKED, f"{what} went, and all of {listed(list(stayed))} stayed"
    if sum(map(len, table.leaked.values())) == len(moved):
        return None
    return em.MARKED, em.AUTO, f"{what} came, and nothing went"


@rule(
    "export.model",
    "info",
    "The linker or the export model changed",
    "The linker is read from the file. The model (auto-export, marked, explicit ordinals) is "
    "recorded nowhere, so it is inferred from the table. A switch to marked exports hides the "
    "internals that loadable drivers import.",
    "Check with --consumer that the drivers still load.",
)
def model(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.export_tables():
        old, new = pair.old.facts, pair.new.facts
        if not table.alike or table.scope or old.type != "shared library":
            continue
        if old.linker and new.linker and old.linker != new.linker:
            yield Hit(
                Cause(before=f"linker {old.linker} -> {new.linker}"),
                Change(pair.path, "linker", old.linker, new.linker),
            )
        switch = _switch(pair, table)
        if not switch and pair.old.format == "pe":
            was, now = em.model_of(pair.old), em.model_of(pair.new)
            if was and now and (was.name == em.EXPLICIT) != (now.name == em.EXPLICIT):
                switch = was.name, now.name, now.evidence
        if switch:
            cause = Cause(before=f"export model {switch[0]} -> {switch[1]}", evidence="inferred")
            yield Hit(
                cause, Change(pair.path, "export model", switch[0], switch[1], detail=switch[2])
            )
