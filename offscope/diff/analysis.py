"""Two builds with their tables, each made when it is first asked for."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from offscope.diff.loading import linkage
from offscope.diff.policy import Policy
from offscope.diff.result import ConsumerStatus
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair, pair_files
from offscope.diff.tables.options import LinkTable, inferred_links, logged_links
from offscope.model import Build, File, Import, Recorded
from offscope.sides import Both

Resolved = list[tuple[Import, linkage.Resolution]]


class Analysis:
    """`old` is None where one build is checked alone."""

    def __init__(
        self, old: Build | None, new: Build, consumers: Sequence[Build], policy: Policy
    ) -> None:
        self.old, self.new, self.policy = old, new, policy
        self.builds = [build for build in (old, new) if build]
        self.consumer_builds = consumers
        self.single = all(build.single for build in self.builds)
        # How many images of each file an older snapshot's writer could not have read.
        self.skipped_images: dict[str, int] = {}
        if old:
            self.pairs = pair_files(self._comparable(old, new), self._comparable(new, old))
        else:
            self.pairs = [Pair(None, file) for file in new.files]
        self.changed = [pair for pair in self.pairs if pair.changed]

    def _comparable(self, build: Build, other: Build) -> Build:
        unknown = set(build.formats) - set(other.formats or build.formats)
        if not unknown:
            return build
        files = []
        for file in build.files:
            images = tuple(image for image in file.images if image.container not in unknown)
            if len(images) < len(file.images):
                self.skipped_images[file.path] = len(file.images) - len(images)
            files.append(replace(file, images=images))
        return replace(build, files=tuple(files))

    def recorded(self, fact: Recorded) -> bool:
        """False where a side is a snapshot from before offscope took this down."""
        return all(fact in build.records for build in self.builds)

    def export_tables(self) -> Iterator[tuple[Pair, ExportTable]]:
        return ((pair, table) for pair in self.changed if pair.hosts for table in pair.exports)

    def device_tables(self) -> Iterator[tuple[Pair, DeviceTable]]:
        for pair in self.changed:
            old, new = pair.old, pair.new
            # A library without device code and a container have nothing in common.
            alike = bool(old.facts.type) == bool(new.facts.type)
            if "log" not in (old.format, new.format) and (
                (old.images and new.images) or (alike and (old.images or new.images))
            ):
                yield pair, pair.device

    @cached_property
    def logs(self) -> Both[list[File]]:
        """Whether attached to a build or found inside it."""
        old, new = (
            [f for f in (*build.files, *build.logs) if f.format == "log"] if build else []
            for build in (self.old, self.new)
        )
        return Both(old, new)

    @cached_property
    def logged_links(self) -> list[LinkTable]:
        return logged_links(self.logs)

    @cached_property
    def links(self) -> list[LinkTable]:
        """Those of the logs, and then those that the binaries give evidence of."""
        return [*self.logged_links, *inferred_links(self.pairs, self.logged_links, self.new.single)]

    @cached_property
    def consumer_pairs(self) -> list[Pair]:
        """The modules that were given, under the paths that the user knows them by."""
        files = (
            replace(
                file, path=build.path if build.single else f"{build.path.rstrip('/')}/{file.path}"
            )
            for build in self.consumer_builds
            for file in build.files
        )
        return [Pair(file if self.old else None, file) for file in files if file.is_module]

    @cached_property
    def by_path(self) -> dict[str, Pair]:
        return {pair.path: pair for pair in (*self.pairs, *self.consumer_pairs)}

    def libraries(self, build: Build) -> linkage.Libraries:
        # A folder of consumers may hold a copy of the library itself, which must not stand in.
        own = {name for side in self.builds for file in side.files for name in _own_names(file)}
        others = [p.new for p in self.consumer_pairs if own.isdisjoint(_own_names(p.new))]
        single = build.files[0] if build.single else None
        return linkage.Libraries([*build.files, *others], single, build.whole)

    @cached_property
    def imports(self) -> dict[str, tuple[File, Resolved]]:
        """Every module that must load against the new build, by path."""
        modules = [pair.new for pair in self.consumer_pairs]
        modules += [f for f in self.new.files if f.is_module and not self.new.single]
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
    def consumers(self) -> list[ConsumerStatus]:
        """The modules that were given, and those inside that take something from the build."""
        given, found = {pair.path for pair in self.consumer_pairs}, []
        for path, (_, imports) in self.imports.items():
            states = Counter(resolution.state for _, resolution in imports)
            if path in given or states["resolved"] or states["missing"]:
                counts = states["resolved"], states["missing"], states["unknown"]
                found.append(ConsumerStatus(path, *counts))
        return found

    @cached_property
    def users(self) -> Both[dict[str, dict[str, list[str]]]]:
        """Which modules bind to each export: their names by library path and export key."""
        return Both(_users(self.old_imports), _users(self.imports))


def _users(modules: dict[str, tuple[File, Resolved]]) -> dict[str, dict[str, list[str]]]:
    users: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for file, found in modules.values():
        for _, resolution in found:
            if resolution.provider and resolution.export:
                users[resolution.provider.path][resolution.export.key].append(file.name)
    return {path: dict(names) for path, names in users.items()}


def _own_names(file: File) -> list[str]:
    names = (file.name, file.facts.soname) if file.is_module else ()
    return [name.lower() for name in names if name]
