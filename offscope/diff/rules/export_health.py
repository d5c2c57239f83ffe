"""How the export table was made: leaks, the export model, and the ordinal limit."""

from collections.abc import Iterable, Iterator

from offscope.answers import export_model
from offscope.answers.export_model import (
    AUTO,
    EXPLICIT,
    MARKED,
    NEAR_LIMIT,
    ORDINAL_LIMIT,
    Model,
    Sign,
)
from offscope.answers.linking import forecast, is_link_input
from offscope.answers.roles import FileRole
from offscope.diff.changes import Changes
from offscope.diff.notes import ExportForecast, Note
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.rules.export_hits import export_hit
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row, values
from offscope.grouping import grouped
from offscope.model import Export, File
from offscope.sides import Side


class Leaked(Cause, frozen=True):
    dependencies: tuple[str, ...]
    is_exact: bool  # without link inputs, names show only a dependency's best-known symbols
    file: FileRole

    @property
    def severity(self) -> Severity | None:
        """What no one links against can only clash with a copy that is loaded globally."""
        return None if self.file is FileRole.PUBLIC else "info"

    @property
    def rank(self) -> Rank:
        return Rank.USUAL if self.file is FileRole.PUBLIC else Rank.ASIDE


class NearOrdinalLimit(Cause, frozen=True):
    used: int


class ForecastNearLimit(Cause, frozen=True):
    forecast: ExportForecast

    @property
    def severity(self) -> Severity | None:
        return (
            "breaking" if (self.forecast.marked or self.forecast.likely) > ORDINAL_LIMIT else None
        )


class LinkerChanged(Cause, frozen=True):
    old: str | None
    new: str | None
    rank = Rank.LEADING


class ModelChanged(Cause, frozen=True):
    old: str
    new: str
    evidence = "inferred"
    rank = Rank.LEADING


class LeakedFrom(Detail, frozen=True):
    source: str  # an archive's member, or else the dependency


class LinkedFrom(Detail, frozen=True):
    inputs: tuple[str, ...]


class ModelSign(Detail, frozen=True):
    model: Model


@rule(
    "export.leaked",
    "warning",
    "A dependency's symbols are exported",
    "A static library was linked in without being hidden. Its symbols can clash with another copy "
    "in the same process, and they use up a DLL's ordinals. With the link inputs it is known which "
    "archive each comes from. Without it, only the names of well-known libraries are found.",
    "Link with --exclude-libs (GNU ld), or mark the API and use --exclude-all-symbols (lld) or "
    "-fvisibility=hidden.",
    alone=True,
)
def leaked(changes: Changes) -> Iterator[Hit]:
    for pair in changes.pairs:
        is_news = not pair.both or (pair.hosts and pair.changed)
        if not (pair.new.exports and is_news and (table := pair.exports[0]).leaked):
            continue
        origins = {export: changes.given.link_inputs.origin(export) for export in table.leaked}
        cause = Leaked(
            dependencies=tuple(sorted(set(table.leaked.values()))),
            is_exact=all(origins.values()),
            file=changes.interface(pair, Side.NEW).role,
        )
        for row in table.added:
            if dependency := table.leaked.get(row.item):
                detail = LeakedFrom(str(origins[row.item] or dependency))
                yield export_hit(cause, pair, table, row, detail=detail)


def _link_inputs(files: Iterable[File]) -> dict[str, list[File]]:
    """Objects and archives that could go into a DLL, by machine."""
    inputs = (file for file in files if is_link_input(file))
    inputs = (f for f in inputs if (f.facts.member_format or f.format) not in ("elf", "mach-o"))
    return grouped(inputs, lambda file: file.facts.machine or "")


@rule(
    "export.ordinal-limit",
    "warning",
    "A DLL is near the limit of 65,535 exports",
    "Ordinals are 16 bits, and past the limit the linker writes no DLL at all. This warns from 80%. "
    "For objects and archives it counts what auto-export would produce, and is breaking over the "
    "limit. Members that no object pulls in do not count.",
    "Mark the API with dllexport and link with --exclude-all-symbols, or hide the archives with "
    "--exclude-libs (GNU ld only).",
    alone=True,
)
def ordinal_limit(changes: Changes) -> Iterator[Hit | Note]:
    for pair in changes.pairs:
        if pair.new.format == "pe" and (now := export_model.ordinals_used(pair.new)) >= NEAR_LIMIT:
            was = export_model.ordinals_used(pair.old) if pair.old.format == "pe" else None
            if now > (was or 0):
                yield Hit(NearOrdinalLimit(now), pair.path, "ordinals", was, now)
    before = _link_inputs(changes.old.build.files) if changes.old else {}
    # Whoever checks objects asks for the count. A package's static libraries only lie in it.
    is_asked_for = not changes.old and not changes.new.build.packages
    for machine, files in _link_inputs(changes.new.build.files).items():
        yield from _against_the_limit(before.get(machine), files, alone=is_asked_for)
    for files in _link_inputs(changes.given.link_inputs.files).values():
        yield from _against_the_limit(None, files, alone=True)


def _forecast_of(files: list[File]) -> ExportForecast:
    found = forecast(files)
    return ExportForecast(
        inputs=tuple(file.name for file in files),
        likely=found.likely,
        every_member=found.every_member,
        members_known=found.ordinary is not None,
        marked=len({name for file in files for name in file.export_requests}),
    )


def _against_the_limit(
    old: list[File] | None, new: list[File], alone: bool
) -> Iterator[Hit | Note]:
    found, was = _forecast_of(new), None
    if old:
        earlier = _forecast_of(old)
        was = earlier.marked if found.marked else earlier.likely
    now = found.marked or found.likely
    if now >= NEAR_LIMIT and now > (was or 0):
        largest = max(new, key=lambda file: len(file.exports))
        detail = LinkedFrom(found.inputs)
        yield Hit(ForecastNearLimit(found), largest.path, "ordinals", was, now, detail=detail)
    elif alone or (found.every_member > ORDINAL_LIMIT and not found.marked):
        yield found


def _telling(rows: list[Row[Export]]) -> list[Export]:
    """Instances of templates and the tools' own names come and go under any model."""
    exports = (row.item for row in rows)
    return [e for e in exports if not (export_model.is_instance(e) or export_model.is_generated(e))]


def _switch_in_rows(pair: Pair, table: ExportTable) -> tuple[str, Model] | None:
    """The old model's name and the new model. What came and went says more than either table alone."""
    gone, fresh = _telling(table.removed), _telling(table.added)
    if not table.kept or bool(gone) == bool(fresh):
        return None
    moved = gone or fresh
    relinked = pair.old.facts.linker != pair.new.facts.linker
    if len(moved) < 3 or (4 * len(moved) < len(table.kept) and not relinked):
        return None
    stayed = export_model.group_counts(row.old for row in table.kept)
    families = export_model.group_counts(moved)
    if stayed.keys() & families.keys():
        return None
    if gone:
        if sum(map(len, export_model.leaks(pair.old, moved).values())) == len(moved):
            return None  # A leak was stopped, which any model can do.
        return AUTO, Model(MARKED, Sign.FAMILIES_WENT, names=tuple(families), stayed=tuple(stayed))
    # One new family of names is a new part of the API.
    if len(table.leaked) == len(moved) or (len(families) < 2 and not relinked):
        return None
    return MARKED, Model(AUTO, Sign.FAMILIES_CAME, names=tuple(families))


def _switch_in_tables(pair: Pair) -> tuple[str, Model] | None:
    if (old := export_model.model_of(pair.old)) and (new := export_model.model_of(pair.new)):
        is_sure = EXPLICIT in (old.name, new.name) or (old.is_firm and new.is_firm)
        if old.name != new.name and is_sure:
            return old.name, new
    return None


@rule(
    "export.model",
    "info",
    "The linker or the export model changed",
    "A DLL exports everything, or only what is marked, or by ordinals from a .def file. No file "
    "records which, so that is inferred from the exports. A switch to marked exports hides the "
    "internals that loadable drivers import.",
    "Check with --consumer that the drivers still load.",
    remedy_in_tui="Press u to add the drivers as consumers, and check that they still load.",
)
def model(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.export_tables():
        if not table.alike or table.scope or pair.old.facts.type != "shared library":
            continue
        if not changes.interface(pair, Side.OLD).is_public:
            continue
        if (row := pair.facts.get("linker")) and row.differences:
            yield Hit(LinkerChanged(*values(row)), pair.path, "linker", *values(row))
        if switch := _switch_in_rows(pair, table) or _switch_in_tables(pair):
            was, now = switch
            cause = ModelChanged(was, now.name)
            yield Hit(cause, pair.path, "export model", was, now.name, detail=ModelSign(now))
