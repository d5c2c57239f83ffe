"""Old and new side by side, unchanged rows too, from the same alignments that the rules use."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from msgspec.structs import asdict

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.device import Placed, match
from offscope.diff.rules.compilers import aligned as aligned_compilers
from offscope.diff.rules.compilers import settings_of
from offscope.diff.rules.postlink import inferred_runs
from offscope.diff.runs import Run, option_changes, scope_of
from offscope.model import Export, File, Image, Import, Section, Value
from offscope.names.paths import library_stem
from offscope.names.text import natural

T = TypeVar("T")
Mark = Literal[" ", "+", "-", "~", "±"]  # the last: one removed, and its likely successor added


class Aligned(NamedTuple, Generic[T]):
    mark: Mark
    old: T | None
    new: T | None


class Setting(NamedTuple):
    """A named value: a fact, an option, a target's totals."""

    name: str
    value: Value
    scope: str = ""
    note: str = ""


def _aligned(old: T | None, new: T | None, differs: bool) -> Aligned[T]:
    return Aligned(
        "+" if old is None else "-" if new is None else "~" if differs else " ", old, new
    )


def _by_key(
    old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]
) -> Iterator[tuple[T | None, T | None]]:
    pairs, gone, fresh = match(old, new, *keys)
    yield from pairs
    yield from ((item, None) for item in gone)
    yield from ((None, item) for item in fresh)


def exports(pair: Pair) -> Iterator[Aligned[Export]]:
    for table in pair.export_tables:
        changed = {id(old) for old, _ in table.changed}
        fresh = {export.bare: export for export in table.added}
        hinted = {
            name: fresh[hint.name] for name, hint in table.hints.items() if hint.name in fresh
        }
        taken = set(map(id, hinted.values()))
        for old, new in table.rows():
            if old and new:
                yield Aligned("~" if id(old) in changed else " ", old, new)
            elif old and old.bare in hinted:
                yield Aligned("±", old, hinted[old.bare])
            elif id(new) not in taken:
                yield Aligned("-" if old else "+", old, new)


def imports(pair: Pair) -> Iterator[Aligned[Import]]:
    keys = (lambda item: item, lambda item: (item.name, item.ordinal))
    return (_aligned(a, b, a != b) for a, b in _by_key(pair.old.imports, pair.new.imports, *keys))


def sections(pair: Pair) -> Iterator[Aligned[Section]]:
    for old, new in _by_key(pair.old.sections, pair.new.sections, lambda section: section.name):
        yield _aligned(old, new, bool(old and new and old.size != new.size))


def images(pair: Pair) -> Iterator[Aligned[Image]]:
    def essence(image: Image | None) -> object:
        return image and (
            image.sha256,
            image.compile_options,
            image.link_options,
            image.compression,
            image.requires,
        )

    return (
        _aligned(old, new, essence(old) != essence(new)) for old, new in pair.device.image_rows()
    )


def kernels(pair: Pair) -> Iterator[Aligned[Placed]]:
    """One row for each kernel in each target."""
    table = pair.device
    for _, old, new in table.kernel_links:
        before, after = (
            (p.kernel.name, p.kernel.resources, p.kernel.requires, p.image.requires)
            for p in (old, new)
        )
        yield _aligned(old, new, before != after)
    linked = {id(place) for link in table.kernel_links for place in (link.old, link.new)}
    for side in (table.old, table.new):
        for places in (places for names in side.kernels.values() for places in names.values()):
            for place in places:
                if id(place) not in linked:
                    yield (
                        Aligned("-", place, None)
                        if side is table.old
                        else Aligned("+", None, place)
                    )


def targets(pair: Pair) -> Iterator[Aligned[Setting]]:
    sides = pair.device.old, pair.device.new
    for target in sorted({*sides[0].targets, *sides[1].targets}, key=natural):
        old, new = (
            Setting(
                target,
                {
                    "images": len(found),
                    "kernels": len(side.kernels[target]),
                    "size": sum(image.size for image in found),
                    "packed": sum(image.stored_size or image.size for image in found),
                },
                note=" ".join(sorted(side.devices(target))),
            )
            if (found := side.images.get(target))
            else None
            for side in sides
        )
        yield _aligned(old, new, old != new)


def _settings(
    old: dict[str, Value], new: dict[str, Value], scope: str = ""
) -> Iterator[Aligned[Setting]]:
    for name in {**old, **new}:
        was, now = (
            Setting(name, side[name], scope) if name in side else None for side in (old, new)
        )
        yield _aligned(was, now, was != now)


def _facts_of(file: File) -> dict[str, Value]:
    if not file.path:
        return {}
    found = {"format": file.format, "size": file.size, "sha256": file.sha256, **asdict(file.facts)}
    facts = {
        key.replace("_", " "): list(v) if isinstance(v, tuple) else v
        for key, v in found.items()
        if v
    }
    return (
        facts
        | {f"needs {name}": True for name in file.needed}
        | {f"link {name}": True for name in file.links}
    )


def facts(pair: Pair) -> Iterator[Aligned[Setting]]:
    yield from _settings(_facts_of(pair.old), _facts_of(pair.new))
    if pair.old.compilers or pair.new.compilers:
        lists = aligned_compilers(pair)
        gone = [(old, None) for old in pair.old.compilers if old.id not in lists.answers]
        for old, new in (*lists.kept, *gone, *((None, new) for new in lists.added)):
            before, after = ({"id": c.id, **settings_of(c)} if c else {} for c in (old, new))
            yield from _settings(before, after, next(c.id for c in (old, new) if c))


def _run_settings(run: Run | None, scope: str) -> dict[str, Setting]:
    if run is None:
        return {}
    first = run.first
    context = {
        "(evidence)": first.evidence,
        "(compiler)": first.compiler,
        "(driver)": first.driver,
        "(flags)": first.flags and " ".join(first.flags),
        "(compile options)": first.compile_options,
        "(link options)": first.link_options,
        "(builtin libraries)": first.libraries and list(first.libraries),
        "(undefined)": list(first.undefined),
    }
    values = run.options | {name: value for name, value in context.items() if value}
    return {
        name: Setting(name, value, scope, first.basis.get(name, first.evidence))
        for name, value in values.items()
    }


def options(analysis: Analysis, pairs: Sequence[Pair]) -> Iterator[tuple[str, Aligned[Setting]]]:
    """(file, row), of the logs' runs and then of what the binaries prove."""
    paths = {path for pair in pairs for path in (pair.path, pair.old.path)}
    everything = len(pairs) >= len(analysis.pairs)
    runs: list[tuple[Run | None, Run | None, str]] = [
        (a, b, scope_of(a, b)) for a, b in analysis.runs
    ]
    runs += inferred_runs(analysis)
    shown = {run.log for row in runs for run in row[:2] if run}
    logged = {library_stem(run.first.output) for row in analysis.runs for run in row if run}
    for pair in pairs:
        if (
            pair.path in shown
            or library_stem(pair.path) in logged
            or (logged and analysis.new.single)
        ):
            continue
        olds, news = (
            [Run(pair.path, (found,)) for found in file.option_sets if found.evidence == "inferred"]
            for file in (pair.old, pair.new)
        )
        runs += [(a, b, scope_of(a, b)) for a, b in _by_key(olds, news, lambda r: r.first.target)]
    for old, new, scope in runs:
        log = next(run.log for run in (new, old) if run)
        if everything or log in paths:
            before, after = _run_settings(old, scope), _run_settings(new, scope)
            changed = {name for name, _, _ in option_changes(old, new)} if old and new else None
            for name in {**before, **after}:
                was, now = before.get(name), after.get(name)
                if changed is None or name in changed or name[0] == "(":
                    yield log, _aligned(was, now, bool(was and now and was.value != now.value))
                else:
                    yield log, Aligned(" ", was, now)
