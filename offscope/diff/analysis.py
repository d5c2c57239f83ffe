"""What the rules and the views share: the pairs of files, each aligned when first asked."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from offscope.diff import linkage
from offscope.diff.device import DeviceTable
from offscope.diff.exports import ExportTable
from offscope.diff.pairing import Paired, pair_files
from offscope.diff.policy import Acceptor, Policy
from offscope.diff.runs import Run, pair_runs, runs_of
from offscope.model import Build, File, Import

NOTHING = File(path="", format="")

Resolved = list[tuple[Import, linkage.Resolution]]


class Pair:
    """Two files that stand for each other. A side that is absent is `NOTHING`."""

    def __init__(self, old: File | None, new: File | None, why: str | None = None) -> None:
        self.old, self.new, self.why = old or NOTHING, new or NOTHING, why
        self.both = bool(old and new)
        self.path = self.new.path or self.old.path

    @cached_property
    def equal(self) -> bool:
        return self.both and self.old == replace(self.new, path=self.old.path, links=self.old.links)

    @cached_property
    def hosts(self) -> bool:
        """Whether both have an export table, if only an empty one."""
        return bool(self.old.facts.type and self.new.facts.type)

    @cached_property
    def export_tables(self) -> list[ExportTable]:
        tables = [ExportTable(self.old, self.new)]
        if self.old.ec_exports and self.new.ec_exports:
            tables.append(ExportTable(self.old, self.new, ec=True))
        return tables

    @cached_property
    def device(self) -> DeviceTable:
        return DeviceTable(self.old, self.new)


class Analysis:
    """`old` is None where one build is checked alone."""

    def __init__(
        self, old: Build | None, new: Build, consumers: Sequence[Build], policy: Policy
    ) -> None:
        self.old, self.new, self.policy = old, new, policy
        self.consumer_builds = consumers
        self.acceptor = Acceptor(policy.accept)
        self.notes: list[str] = []
        paired: list[Paired] = pair_files(old, new) if old else [(None, f, None) for f in new.files]
        self.pairs = [Pair(*self._comparable(a, b), why) for a, b, why in paired]
        # The pairs that the rules look into.
        self.changed = [
            pair
            for pair in self.pairs
            if pair.both
            and all(f.whole("file") and not f.opaque for f in (pair.old, pair.new))
            and not pair.equal
        ]

    def _comparable(self, old: File | None, new: File | None) -> tuple[File | None, File | None]:
        """Hide from each side what the writer of the other, an older snapshot, could not read."""
        if not (old and new and self.old) or self.old.formats == self.new.formats:
            return old, new
        return self._within(old, self.old, self.new), self._within(new, self.new, self.old)

    def _within(self, file: File, own: Build, other: Build) -> File:
        unknown = set(own.formats) - set(other.formats) if other.formats else set()
        images = tuple(image for image in file.images if image.container not in unknown)
        if len(images) < len(file.images):
            self.notes.append(
                f"{file.path}: {len(file.images) - len(images):,} images were not compared, because "
                f"{other.path} was written before their format could be read. Take a new snapshot."
            )
        return replace(file, images=images)

    def export_tables(self) -> Iterator[tuple[Pair, ExportTable]]:
        return ((p, table) for p in self.changed if p.hosts for table in p.export_tables)

    def device_tables(self) -> Iterator[tuple[Pair, DeviceTable]]:
        for pair in self.changed:
            # A library without device code and a container have nothing in common.
            if bool(pair.old.facts.type) != bool(pair.new.facts.type) and not (
                pair.old.images and pair.new.images
            ):
                continue
            if "log" not in (pair.old.format, pair.new.format) and (
                pair.old.images or pair.new.images
            ):
                yield pair, pair.device

    @cached_property
    def logs(self) -> tuple[list[File], list[File]]:
        """Of the old and the new build, whether attached or found inside."""
        old, new = (
            [f for f in (*build.files, *build.logs) if f.format == "log"] if build else []
            for build in (self.old, self.new)
        )
        return old, new

    @cached_property
    def runs(self) -> list[tuple[Run | None, Run | None]]:
        return pair_runs(*map(runs_of, self.logs))

    @cached_property
    def given_consumers(self) -> list[File]:
        """Under the paths that the user knows them by."""
        return [
            replace(
                file, path=build.path if build.single else f"{build.path.rstrip('/')}/{file.path}"
            )
            for build in self.consumer_builds
            for file in build.files
        ]

    def libraries(self, build: Build) -> linkage.Libraries:
        # A folder of consumers may hold a copy of the library itself, which must not stand in.
        own = {n.lower() for b in (self.old, self.new) if b for f in b.files for n in _own_names(f)}
        others = [f for f in self.given_consumers if own.isdisjoint(map(str.lower, _own_names(f)))]
        single = build.files[0] if build.single else None
        return linkage.Libraries([*build.files, *others], single, build.whole)

    @cached_property
    def imports(self) -> dict[str, tuple[File, Resolved]]:
        """Every module that must load against the new build, by path."""
        modules = [f for f in self.given_consumers if linkage.is_module(f)]
        modules += [f for f in self.new.files if linkage.is_module(f) and not self.new.single]
        if not modules:
            return {}
        now, before = self.libraries(self.new), self.libraries(self.old) if self.old else None
        return {file.path: (file, linkage.resolve(file, now, before)) for file in modules}

    @cached_property
    def old_imports(self) -> dict[str, tuple[File, Resolved]]:
        """The same modules against the old build."""
        if not self.old or not self.imports:
            return {}
        before = self.libraries(self.old)
        return {
            path: (f, linkage.resolve(f, before, None)) for path, (f, _) in self.imports.items()
        }

    @cached_property
    def consumers(self) -> list[str]:
        """The modules that were given, and those inside that take something from the build."""
        given = {file.path for file in self.given_consumers}
        return [
            path
            for path, (_, found) in self.imports.items()
            if path in given or any(r.state != "unknown" for _, r in found)
        ]

    def users(self, old: bool) -> dict[str, dict[str, list[str]]]:
        """Which modules bind to each export: their names by library path and export key."""
        return self._users[old]

    @cached_property
    def _users(self) -> list[dict[str, dict[str, list[str]]]]:
        sides = []
        for modules in (self.imports, self.old_imports):
            users: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
            for file, found in modules.values():
                for _, resolution in found:
                    if resolution.provider and resolution.export:
                        users[resolution.provider.path][resolution.export.key].append(file.name)
            sides.append({path: dict(names) for path, names in users.items()})
        return sides


def _own_names(file: File) -> list[str]:
    if not linkage.is_module(file):
        return []
    return [name for name in (file.name, file.facts.soname) if name]
