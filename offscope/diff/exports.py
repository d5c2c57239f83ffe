"""Two export tables, aligned."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, repeat
from operator import attrgetter, not_

from offscope.diff.export_model import is_instance, leaks
from offscope.diff.renames import Hint, export_hints
from offscope.model import Export, File

Row = tuple[Export | None, Export | None]

_NAME = attrgetter("name")
_VERSION = attrgetter("version")


class ExportTable:
    """Each old export is kept, moved to another version, or removed."""

    def __init__(self, old: File, new: File, ec: bool = False) -> None:
        self.scope = "arm64ec" if ec else None
        self._file = new
        self.old = old.ec_exports if ec else _own(old)
        self.new = new.ec_exports if ec else _own(new)
        # Versions and the rest mean something only between files of one kind.
        self.alike = _kind(old) == _kind(new)
        self.kept: list[tuple[Export, Export]] = []
        self.moved: dict[str, list[tuple[Export, Export]]] = defaultdict(list)  # by the old version
        before = {
            version: dict(zip(_names(exports), exports, strict=True))
            for version, exports in _by_version(self.old, self.alike).items()
        }
        after = _by_version(self.new, self.alike)
        for version in sorted(before.keys() & after.keys()):
            after[version] = _match(before[version], after[version], self.kept)
        surviving = {a.version for a, _ in self.kept}
        for version, names in sorted(before.items()):
            # A name that leaves a version which lives on is a removal, not a wholesale move.
            if not version or version not in surviving:
                for other in sorted(after):
                    pairs = self.moved[version] if version else self.kept
                    after[other] = _match(names, after[other], pairs) if names else after[other]
        self.moved = {version: pairs for version, pairs in self.moved.items() if pairs}
        self._removed = [export for names in before.values() for export in names.values()]
        self._added = [export for exports in after.values() for export in exports]
        if not self.alike:  # a bare name stands for all its versions
            known = {
                self.subject(b) for pairs in (self.kept, *self.moved.values()) for _, b in pairs
            }
            self._added = list(
                {k: e for e in self._added if (k := self.subject(e)) not in known}.values()
            )
        # What was not read may well be there.
        self.removed = self._removed if new.whole("exports") else []
        self.added = self._added if old.whole("exports") else []

    def subject(self, export: Export) -> str:
        return export.key if self.alike else export.bare

    @cached_property
    def changed(self) -> list[tuple[Export, Export]]:
        """Kept or moved, and different in something other than a moved version or code size."""
        if not self.alike:
            return []
        return [
            (a, b)
            for pairs in (self.kept, *self.moved.values())
            for a, b in pairs
            if a.kind != b.kind
            or (a.size != b.size and a.kind in ("data", "tls"))
            or a.ordinal != b.ordinal
            or a.binding != b.binding
            or a.default is not b.default
            or a.visibility != b.visibility
            or a.forwarder != b.forwarder
            or (b.version and not a.version)
        ]

    @cached_property
    def hints(self) -> dict[str, Hint]:
        """By the bare name of a removed export. Weak instances come and go, and get none."""
        gone, fresh = (
            [e.name for e in side if e.name and not is_instance(e)]
            for side in (self.removed, self.added)
        )
        return export_hints(gone, fresh)

    @cached_property
    def leaked(self) -> dict[str, list[Export]]:
        """The added exports that belong to a dependency, by its name."""
        if self.scope or self._file.facts.type not in ("shared library", "import library"):
            return {}
        return leaks(self._file, self.added)

    def rows(self) -> Iterator[Row]:
        yield from self.kept
        for pairs in self.moved.values():
            yield from pairs
        yield from ((export, None) for export in self._removed)
        yield from ((None, export) for export in self._added)


def _own(file: File) -> tuple[Export, ...]:
    """A program's copy of a library's variable is in its table, but is really an import."""
    copies = {item.name for item in file.imports if item.copy_size is not None}
    return tuple(e for e in file.exports if e.name not in copies) if copies else file.exports


def _kind(file: File) -> tuple[str, bool]:
    return file.format, file.facts.type == "import library"


def _names(exports: Sequence[Export]) -> list[str]:
    names = list(map(_NAME, exports))
    return names if all(names) else [export.bare for export in exports]


def _by_version(exports: Sequence[Export], versions: bool) -> dict[str, Sequence[Export]]:
    tags = set(map(_VERSION, exports)) if versions else {None}
    if len(tags) == 1:
        return {tags.pop() or "": exports}
    found = defaultdict(list)
    for export in exports:
        found[export.version or ""].append(export)
    return dict(found)


def _match(
    old: dict[str, Export], new: Sequence[Export], pairs: list[tuple[Export, Export]]
) -> list[Export]:
    """Move what both have from `old` to `pairs`, and give the rest of `new`. No loop is Python's."""
    partners = list(map(old.pop, _names(new), repeat(None)))
    pairs += compress(zip(partners, new, strict=True), partners)  # type: ignore[arg-type]
    return list(compress(new, map(not_, partners)))
