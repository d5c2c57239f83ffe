"""What changed between the answers about two installations. The rules read nothing else."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from offscope.answers.answers import Answers
from offscope.answers.installation import Installation
from offscope.answers.linking import LinkInputs
from offscope.answers.roles import Declared, Interface
from offscope.answers.unlinked import Unlinked, is_unlinked
from offscope.diff.loading import LoadingChanges
from offscope.diff.tables.code import Decode
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair, pairs_of
from offscope.model import File, Recorded
from offscope.sides import Both, Side

if TYPE_CHECKING:
    from offscope.diff.contents import ContentChanges
    from offscope.diff.gpus import GpuChange, LibraryChange
    from offscope.diff.tables.device import DeviceTable
    from offscope.diff.tables.options import LinkTable
    from offscope.diff.types.installation import InstallationTypes


class Given(NamedTuple):
    """What a comparison has to go on, besides the two builds and the consumers."""

    declared: Declared
    link_inputs: LinkInputs
    decode: Decode | None  # None where a snapshot knows nothing of kernels' code
    lacking: frozenset[Recorded]  # the facts that a side, being an older snapshot, does not have


class Changes:
    """`old` is None where one build is checked alone."""

    def __init__(
        self, old: Installation | None, new: Installation, consumers: Sequence[File], given: Given
    ) -> None:
        self.given = given
        self.pairs = pairs_of(
            old.build if old else None, new.build, given.link_inputs, given.decode
        )
        self.changed = [pair for pair in self.pairs if pair.changed]
        libraries = [(p.old, p.new) for p in self.pairs if p.new.facts.type == "shared library"]
        self.unlinked = Unlinked(list(filter(is_unlinked, consumers)), libraries, given.link_inputs)
        modules = [file for file in consumers if file.is_module] + self.unlinked.modules
        self.consumer_pairs = [Pair(file if old else None, file) for file in modules]
        self.by_path = {pair.path: pair for pair in (*self.pairs, *self.consumer_pairs)}

        sides = [side for side in (old, new) if side]
        # Two files that were given by name have no folders, and may be called anything.
        self.single = all(side.build.single for side in sides)
        loaded, aliases = _without_stand_ins(modules, sides), _aliases(sides)

        def answers(side: Installation) -> Answers:
            along = replace(side, consumers=loaded, aliases=aliases)
            return Answers(along, given.declared, given.link_inputs)

        self.old = answers(old) if old else None
        self.new = answers(new)

    @property
    def sides(self) -> list[Answers]:
        return [side for side in (self.old, self.new) if side]

    @cached_property
    def new_paths(self) -> dict[str, str]:
        """By the path in the old build."""
        return {pair.old.path: pair.path for pair in self.pairs}

    def interface(self, pair: Pair, side: Side) -> Interface:
        answers = side.of(self.old, self.new) or self.new
        return answers.interface(side.of(pair.old, pair.new))

    def export_tables(self) -> Iterator[tuple[Pair, ExportTable]]:
        return ((pair, table) for pair in self.changed if pair.hosts for table in pair.exports)

    def device_tables(self) -> Iterator[tuple[Pair, DeviceTable]]:
        return ((pair, pair.device) for pair in self.changed if pair.has_device_code)

    @cached_property
    def loading(self) -> LoadingChanges:
        old_paths = {path: pair.old.path for path, pair in self.by_path.items()}
        return LoadingChanges(self.old, self.new, old_paths)

    @cached_property
    def contents(self) -> ContentChanges | None:
        """None unless both sides are packages."""
        if not (self.old and self.old.build.packages and self.new.build.packages):
            return None
        from offscope.diff.contents import ContentChanges

        return ContentChanges(self.old, self.new, self.pairs)

    @cached_property
    def types(self) -> InstallationTypes | None:
        """None where no file of the new build has any."""
        if not any(pair.new.types and pair.new.types.types for pair in self.pairs):
            return None
        from offscope.diff.types.installation import InstallationTypes

        return InstallationTypes(self)

    @cached_property
    def libraries(self) -> list[LibraryChange]:
        """Those with device code, of which some file changed, came, went or moved."""
        if not self.old or not any(pair.has_device_code for pair in self.pairs):
            return []
        from offscope.diff.gpus import library_changes

        return list(library_changes(self.old, self.new, self.pairs))

    def libraries_with(self, pair: Pair) -> list[LibraryChange]:
        return self._libraries_by_pair.get(pair, [])

    def gpus_of(self, pair: Pair) -> list[GpuChange]:
        """How each GPU fares with the libraries whose code is in this file."""
        holding = (library for library in self.libraries_with(pair) if pair in library.members)
        return [change for library in holding for change in library.gpus]

    @cached_property
    def _libraries_by_pair(self) -> dict[Pair, list[LibraryChange]]:
        found: dict[Pair, list[LibraryChange]] = {}
        for library in self.libraries:
            for pair in (*library.members, *library.side_files):
                found.setdefault(pair, []).append(library)
        return found

    @cached_property
    def logs(self) -> Both[list[File]]:
        """Whether attached to a build or found inside it."""

        def logs_in(side: Answers | None) -> list[File]:
            files = (*side.build.files, *side.build.logs) if side else ()
            return [file for file in files if file.format == "log"]

        return Both(logs_in(self.old), logs_in(self.new))

    @cached_property
    def logged_links(self) -> list[LinkTable]:
        if not any(self.logs):
            return []
        from offscope.diff.tables.options import logged_links

        return logged_links(self.logs)

    @cached_property
    def links(self) -> list[LinkTable]:
        """Those of the logs, and then those that the binaries give evidence of."""
        if not any(pair.old.option_sets or pair.new.option_sets for pair in self.pairs):
            return self.logged_links
        from offscope.diff.tables.options import inferred_links

        inferred = inferred_links(self.pairs, self.logged_links, self.new.build.single)
        return [*self.logged_links, *inferred]


def _without_stand_ins(consumers: list[File], sides: list[Installation]) -> tuple[File, ...]:
    """A folder of consumers may hold a copy of the library itself, which must not stand in for it."""

    def names(file: File) -> set[str]:
        return {name.lower() for name in (file.name, file.facts.soname) if name}

    own = {name for side in sides for f in side.build.files if f.is_module for name in names(f)}
    return tuple(f for f in consumers if f.facts.type != "shared library" or not own & names(f))


def _aliases(sides: list[Installation]) -> tuple[str, ...]:
    """Two files that were given together stand for one library, unless they name themselves otherwise."""
    files = [side.build.files[0] for side in sides if side.build.single]
    if len(files) < 2 or any(file.facts.soname for file in files):
        return ()
    old, new = files
    return (old.name, new.name) if old.facts.dll_name == new.facts.dll_name else ()
