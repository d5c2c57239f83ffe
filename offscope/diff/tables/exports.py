"""Two export tables, aligned."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache, cached_property
from itertools import compress
from operator import attrgetter, ne

from offscope.answers.export_model import explicit_ordinals, is_generated, is_instance
from offscope.answers.linking import LinkInputs
from offscope.answers.unlinked import as_spelled_in
from offscope.diff.matching import match
from offscope.diff.tables.renames import Hint, export_hints
from offscope.diff.tables.row import Aspect, Difference, Kept, Row
from offscope.grouping import grouped
from offscope.model import Export, File
from offscope.names.stable import stable

VARIABLES = ("data", "tls")  # the kinds whose size is part of the interface
_NAME, _VERSION = attrgetter("name"), attrgetter("version")
_ESSENCE = attrgetter(
    "kind", "ordinal", "binding", "default", "visibility", "forwarder", "machines"
)


class ExportTable:
    """Each old export is kept, perhaps in another version, or removed."""

    def __init__(self, old: File, new: File, inputs: LinkInputs, ec: bool = False) -> None:
        old, new = as_spelled_in(new, old), as_spelled_in(old, new)
        self.scope = "arm64ec" if ec else None
        self._files, self._inputs = (old, new), inputs
        self.old = old.ec_exports if ec else _own(old)
        self.new = new.ec_exports if ec else _own(new)
        # Versions and the rest mean something only between files of one kind.
        self.alike = _kind(old) == _kind(new) or not (old.path and new.path)
        align = _by_name_and_version if self.alike else _by_name
        self.kept, gone, fresh = align(self.old, self.new)
        if {old.format, new.format} == {"def", "pe"}:
            self.kept = [Kept(row.old, row.new, _against_def(row)) for row in self.kept]
        if fresh and any(map(_lasting_name, gone)):
            rehashed, gone, fresh = match(gone, fresh, _lasting_name)
            self.kept += _compared(rehashed) if self.alike else [Kept(a, b) for a, b in rehashed]
        self.changed = [row for row in self.kept if row.differences]
        self._gone: list[Row[Export]] = [Row(export, None) for export in gone]
        self._fresh: list[Row[Export]] = [Row(None, export) for export in fresh]
        self._fresh_exports = fresh
        # What was not read may well be there.
        self.removed = self._gone if new.whole("exports") else []
        self.added = self._fresh if old.whole("exports") else []

    def subject(self, export: Export) -> str:
        return export.key if self.alike else export.bare

    @property
    def rows(self) -> list[Row[Export]]:
        return [*self.kept, *self._gone, *self._fresh]

    @cached_property
    def moved(self) -> dict[str | None, list[Kept[Export]]]:
        """The rows that left their version, by that version."""
        rows = [row for row in self.changed if row.old.version not in (None, row.new.version)]
        return grouped(rows, attrgetter("old.version"))

    @cached_property
    def fixed_ordinals(self) -> bool:
        """An import library or a .def file has an ordinal only where that is relied on."""
        stated = self._files[0].facts.type in ("import library", "export list")
        return stated or bool(explicit_ordinals(self.old))

    @cached_property
    def hints(self) -> dict[str, Hint]:
        """By the bare name of a removed export. Weak instances come and go, and get none."""
        gone, fresh = (
            [row.item.name for row in rows if row.item.name and not is_instance(row.item)]
            for rows in (self.removed, self.added)
        )
        return export_hints(gone, fresh)

    @cached_property
    def leaked(self) -> dict[Export, str]:
        """The added exports that belong to a dependency, each with the dependency's name."""
        file = self._files[1]
        if self.scope or file.facts.type not in ("shared library", "import library"):
            return {}
        return self._inputs.leaks(file, self._fresh_exports if self.added else ())


def _lasting_name(export: Export) -> Hashable:
    """Without the hashes that nvcc changes with every build. None if it has none."""
    name = stable(bare := export.bare)
    return None if name == bare or is_generated(export) else (name, export.version)


def _own(file: File) -> tuple[Export, ...]:
    """A program's copy of a library's variable is in its table, but is really an import."""
    copies = {item.name for item in file.imports if item.copy_size is not None}
    return tuple(e for e in file.exports if e.name not in copies) if copies else file.exports


def _kind(file: File) -> tuple[str, bool]:
    return file.format, file.facts.type == "import library"


Aligned = tuple[list[Kept[Export]], list[Export], list[Export]]


def _by_name(old: Sequence[Export], new: Sequence[Export]) -> Aligned:
    """A bare name stands for all its versions."""
    before, after = ({export.bare: export for export in side}.values() for side in (old, new))
    pairs, gone, fresh = match(before, after, attrgetter("bare"))
    return [Kept(a, b) for a, b in pairs], gone, fresh


def _by_name_and_version(old: Sequence[Export], new: Sequence[Export]) -> Aligned:
    # A field is much faster to get than a property, and few tables have exports with no name.
    name = "name" if all(map(_NAME, old)) and all(map(_NAME, new)) else "bare"
    key: Callable[[Export], Hashable] = attrgetter(name, "version")
    # Some libraries give every name a new version with each release, and then none can match.
    all_moved = set(map(_VERSION, old)).isdisjoint(map(_VERSION, new))
    pairs, gone, fresh = match(old, new) if all_moved else match(old, new, key)
    known = {key(export) for export, _ in pairs}  # a table may list one export twice
    # A name that leaves a version which lives on is a removal, not a wholesale move.
    surviving = {export.version for export, _ in pairs} - {None}
    if known:
        gone, fresh = ([e for e in side if key(e) not in known] for side in (gone, fresh))
    movable = [export for export in gone if export.version not in surviving]
    moves = match(_in_version_order(movable), _in_version_order(fresh), attrgetter(name))
    # With no version at all, though, it still answers to the one that it had.
    left = [export for export in gone if export.version in surviving]
    bare = match(left, [export for export in moves.fresh if not export.version], attrgetter(name))
    fresh = bare.fresh + [export for export in moves.fresh if export.version]
    return _compared(pairs + moves.pairs + bare.pairs), moves.gone + bare.gone, fresh


def _in_version_order(exports: list[Export]) -> list[Export]:
    if len(set(map(_VERSION, exports))) < 2:
        return exports
    return sorted(exports, key=lambda export: export.version or "")


def _compared(pairs: list[tuple[Export, Export]]) -> list[Kept[Export]]:
    """It goes by columns, since a loop in Python over 50,000 names would take most of a diff's time."""
    olds, news = [old for old, _ in pairs], [new for _, new in pairs]
    versions = map(_version_change, map(_VERSION, olds), map(_VERSION, news))
    rows: list[Kept[Export]] = list(map(Kept, olds, news, versions))
    altered = set(compress(rows, map(ne, map(_ESSENCE, olds), map(_ESSENCE, news))))
    variables = compress(rows, map(VARIABLES.__contains__, map(attrgetter("kind"), olds)))
    altered.update(row for row in variables if row.old.size != row.new.size)
    for row in altered:
        row.differences += tuple(_other_changes(row.old, row.new))
    return rows


def _against_def(row: Kept[Export]) -> tuple[Difference, ...]:
    """A .def file says which names are variables, and may fix ordinals."""
    stated = (d for d in _other_changes(row.old, row.new) if None not in (d.old, d.new))
    return tuple(d for d in stated if d.aspect in (Aspect.KIND, Aspect.ORDINAL))


@cache
def _version_change(old: str | None, new: str | None) -> tuple[Difference, ...]:
    """Cached, since tens of thousands of names can move at once."""
    return (Difference(Aspect.VERSION, old, new),) if old != new else ()


def _other_changes(old: Export, new: Export) -> Iterator[Difference]:
    if old.kind != new.kind and old.kind and new.kind:
        yield Difference(Aspect.KIND, old.kind, new.kind)
    elif old.size != new.size and old.kind in VARIABLES:
        yield Difference(Aspect.SIZE, old.size, new.size)
    if old.default != new.default and old.version:
        was, now = ("default" if export.default else "not default" for export in (old, new))
        yield Difference(Aspect.DEFAULT_VERSION, was, now)
    for aspect, before, after in (
        (Aspect.FORWARDER, old.forwarder, new.forwarder),
        (Aspect.MACHINES, list(old.machines), list(new.machines)),
        (Aspect.ORDINAL, old.ordinal, new.ordinal),
        (Aspect.BINDING, old.binding, new.binding),
        (Aspect.VISIBILITY, old.visibility or "default", new.visibility or "default"),
    ):
        if before != after:
            yield Difference(aspect, before, after)
