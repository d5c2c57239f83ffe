"""Two builds with their tables, each made when it is first asked for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from offscope.answers.linking import LinkInputs
from offscope.answers.loading.failure import Failure, Fault, Past
from offscope.answers.loading.failures import new_failures
from offscope.answers.loading.outcome import Loading
from offscope.answers.roles import Interface
from offscope.answers.unlinked import Unlinked, is_unlinked
from offscope.diff.policy import Policy
from offscope.diff.result import ConsumerStatus
from offscope.diff.tables.code import Walk, no_walk
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair, pair_files
from offscope.diff.tables.options import LinkTable, inferred_links, logged_links
from offscope.grouping import grouped
from offscope.model import LOAD_FACTS, Build, File, Recorded
from offscope.platforms.loaders.layout import Layout
from offscope.platforms.loaders.process import State
from offscope.sides import Both, Side

UNOPENED = "kind256_0"


class Analysis:
    """`old` is None where one build is checked alone."""

    def __init__(
        self,
        old: Build | None,
        new: Build,
        consumers: Sequence[Build],
        policy: Policy,
        walk: Walk = no_walk,
        link_inputs: Sequence[Build] = (),
    ) -> None:
        self.link_input_builds = link_inputs
        self.link_inputs = LinkInputs(file for build in link_inputs for file in build.files)
        self.policy, self.consumer_builds, self.walk = policy, consumers, walk
        self.new_as_read = new  # `new` leaves out what an older snapshot has no counterpart for
        # How many images of each file an older snapshot's writer could not have read.
        self.skipped_images: dict[str, int] = {}
        if old:
            old, new = self._comparable(old, new), self._comparable(new, old)
        pairs = _pairs(old, new)
        if not all(Recorded.LOADING in build.records for build in (old, new) if build):
            if old and Recorded.LOADING not in old.records:
                old = _with_load_facts(old, ((pair.old, pair.new) for pair in pairs), new)
            if Recorded.LOADING not in new.records:
                new = _with_load_facts(new, ((pair.new, pair.old) for pair in pairs), old)
            pairs = _pairs(old, new)
        self.old, self.new, self.pairs = old, new, pairs
        self.builds = [build for build in (old, new) if build]
        for pair in pairs:
            pair.walk = walk if self.recorded(Recorded.CODE) else None
            pair.link_inputs = self.link_inputs
        self.single = all(build.single for build in self.builds)
        self.changed = [pair for pair in pairs if pair.changed]
        self._interfaces: dict[tuple[str, Side], Interface] = {}

    def _comparable(self, build: Build, other: Build) -> Build:
        """Without what the writer of the other side, if that is an older snapshot, could not see."""
        unknown = set(build.formats) - set(other.formats or build.formats)
        older = Recorded.RUNNING in build.records and Recorded.RUNNING not in other.records
        if not unknown and not older:
            return build
        # It saw a concat entry as one image of this target.
        unopened = older and any(i.target == UNOPENED for f in other.files for i in f.images)
        files = []
        for file in build.files:
            images = [i for i in file.images if i.container not in unknown]
            if unopened:
                images = [image for image in images if image.wrapping != "concat"]
            if len(images) < len(file.images):
                self.skipped_images[file.path] = len(file.images) - len(images)
            if older:
                images = [replace(image, unit=None, wrapping=None) for image in images]
                file = replace(file, unread_code={})
            files.append(replace(file, images=tuple(images)))
        return replace(build, files=tuple(files))

    def recorded(self, fact: Recorded) -> bool:
        """False where a side is a snapshot from before offscope took this down."""
        return all(fact in build.records for build in self.builds)

    def interface(self, pair: Pair, side: Side) -> Interface:
        if (key := (pair.path, side)) not in self._interfaces:
            loading = side.of(self.old_loading, self.loading) or self.loading
            file = side.of(pair.old, pair.new)
            self._interfaces[key] = Interface(file, loading, self.policy, self.link_inputs)
        return self._interfaces[key]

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
    def _consumer_files(self) -> list[File]:
        """Under the paths that the user knows them by."""
        return [
            replace(
                file, path=build.path if build.single else f"{build.path.rstrip('/')}/{file.path}"
            )
            for build in self.consumer_builds
            for file in build.files
        ]

    @cached_property
    def unlinked(self) -> Unlinked:
        """The consumers that are objects. A folder with linked modules in it is given for those."""
        linked = tuple(b.path for b in self.consumer_builds if any(f.is_module for f in b.files))
        inside = tuple(f"{path.rstrip('/')}/" for path in linked)
        files = [
            f for f in self._consumer_files if is_unlinked(f) and not f.path.startswith(inside)
        ]
        libraries = [(p.old, p.new) for p in self.pairs if p.new.facts.type == "shared library"]
        return Unlinked(files, libraries, self.link_inputs)

    @cached_property
    def consumer_pairs(self) -> list[Pair]:
        """The modules that were given."""
        files = [file for file in self._consumer_files if file.is_module] + self.unlinked.modules
        return [Pair(file if self.old else None, file) for file in files]

    @cached_property
    def by_path(self) -> dict[str, Pair]:
        return {pair.path: pair for pair in (*self.pairs, *self.consumer_pairs)}

    @cached_property
    def new_paths(self) -> dict[str, str]:
        """By the path in the old build."""
        return {pair.old.path: pair.path for pair in self.pairs}

    def _loading(self, build: Build) -> Loading:
        # A folder of consumers may hold a copy of the library itself, which must not stand in.
        own = {name for side in self.builds for file in side.files for name in _own_names(file)}
        consumers = [pair.new for pair in self.consumer_pairs]
        stand_ins = [
            f for f in consumers if f.facts.type == "shared library" and own & _own_names(f)
        ]
        aliases = []
        if self.single and self.old and not any(b.files[0].facts.soname for b in self.builds):
            # Two files that were given together stand for one library, whatever they are called.
            same = self.old.files[0].facts.dll_name == self.new.files[0].facts.dll_name
            aliases = [side.files[0].name for side in self.builds if same]
        return Loading(Layout(build, [f for f in consumers if f not in stand_ins], aliases))

    @cached_property
    def loading(self) -> Loading:
        """The new build, along with the consumers that were given."""
        return self._loading(self.new)

    @cached_property
    def old_loading(self) -> Loading | None:
        return self._loading(self.old) if self.old else None

    @cached_property
    def failures(self) -> list[Failure]:
        """What is newly wrong."""
        if not (old := self.old_loading):
            return new_failures(self.loading, Past(None, {}))
        counterparts = {
            module: earlier
            for path, module in self.loading.by_path.items()
            if (earlier := old.by_path.get(self.by_path[path].old.path))
        }
        return new_failures(self.loading, Past(old, counterparts))

    @cached_property
    def consumers(self) -> list[ConsumerStatus]:
        """The modules that were given, and those inside that take something from the build."""
        failing = grouped(
            (f for f in self.failures if f.fault is not Fault.BORROWED),
            lambda failure: failure.module,
        )
        found = []
        for module in sorted(self.loading.layout.modules, key=lambda module: not module.given):
            failures = failing.get(module, [])
            missing = {failure.item for failure in failures}
            bindings = self.loading.bindings[module].items()
            states = Counter(binding.state for item, binding in bindings if item not in missing)
            lacking = len(failures) + states[State.REFUSED]
            unknown = states[State.OUTSIDE] + states[State.UNBOUND]
            if module.given or states[State.BOUND] or lacking:
                found.append(
                    ConsumerStatus(module.file.path, states[State.BOUND], lacking, unknown)
                )
        return found


def _pairs(old: Build | None, new: Build) -> list[Pair]:
    return pair_files(old, new) if old else [Pair(None, file) for file in new.files]


def _own_names(file: File) -> set[str]:
    names = (file.name, file.facts.soname) if file.is_module else ()
    return {name.lower() for name in names if name}


def _with_load_facts(
    build: Build, pairs: Iterable[tuple[File, File]], lender: Build | None
) -> Build:
    """An older snapshot lacks these, so they are taken to be as they are on the other side."""
    borrowed = {}
    for own, other in pairs:
        if own.is_module:
            facts = {name: getattr(other.facts, name) for name in LOAD_FACTS}
            # With nothing to go by, a search path is taken to reach as far as it can.
            facts["runpath_inherited"] |= bool(own.facts.runpath and not other.facts.runpath)
            own = replace(own, facts=replace(own.facts, **facts))
            borrowed[own.path] = replace(own, needed_versions=other.needed_versions)
    files = tuple(borrowed.get(file.path, file) for file in build.files)
    return replace(build, files=files, packages=lender.packages if lender else ())
