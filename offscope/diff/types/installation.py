"""The types of one installation: each library against its old self, each module against its libraries."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from offscope.answers.answers import Answers
from offscope.answers.types.coverage import on_one_platform, types_of
from offscope.answers.types.exposure import Exposure
from offscope.answers.types.layout import Layouts
from offscope.diff.tables.files import Pair
from offscope.diff.types.changes import AnyChange, SignatureChange, TypeChange
from offscope.diff.types.consumers import Consumer
from offscope.diff.types.harm import Harm, harm, harm_with, view
from offscope.diff.types.table import LibraryTypes
from offscope.model import File
from offscope.platforms.loaders.layout import Module
from offscope.sides import Side

if TYPE_CHECKING:
    from offscope.diff.changes import Changes


class UsedLibrary:
    """A module, and a library with types that it uses."""

    def __init__(
        self, module: Module, library: File, layouts: Layouts, bound: dict[str, str]
    ) -> None:
        self.module, self.library, self.bound = module, library, bound
        own = types_of(module.file)
        self.has_types = not own.absent
        self.consumer = Consumer(own, layouts, bound)

    @cached_property
    def differences(self) -> list[AnyChange]:
        """Those that can do harm. Without an import, only a plug-in's entry points tie the two."""
        if not self.has_types:
            return []
        return [
            change
            for change in self.consumer.mismatches.all
            if harm(change) and (self.bound or change.exposure is Exposure.OPEN)
        ]


class JudgedChange(NamedTuple):
    """A change in a library, and whom it hurts."""

    change: AnyChange
    harm: Harm
    consumers: tuple[str, ...] | None  # the given ones that see it; None if none was given
    old_modules: tuple[str, ...]  # of the old build, that see it


class InstallationTypes:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self._layouts: dict[int, Layouts] = {}

    def _layouts_of(self, file: File) -> Layouts:
        table = types_of(file)
        return self._layouts.setdefault(id(table), Layouts(table))

    @cached_property
    def libraries(self) -> dict[str, LibraryTypes]:
        """By the path of each pair that has types on both sides."""
        changes = self._changes
        return {
            pair.path: LibraryTypes(pair, changes.interface(pair, Side.OLD), changes.given.declared)
            for pair in changes.pairs
            if types_of(pair.old).types
            and types_of(pair.new).types
            and on_one_platform(pair.old, pair.new)
        }

    @cached_property
    def lone_libraries(self) -> dict[str, LibraryTypes]:
        """Those of which only the new build has types. Each stands on both sides of its rows."""
        changes = self._changes
        return {
            pair.path: LibraryTypes(
                Pair(pair.new, pair.new), changes.interface(pair, Side.NEW), changes.given.declared
            )
            for pair in changes.pairs
            if types_of(pair.new).exports and pair.path not in self.libraries
        }

    @cached_property
    def links(self) -> list[UsedLibrary]:
        return list(self._links_in(self._changes.new))

    def _links_in(self, side: Answers) -> Iterator[UsedLibrary]:
        modules = side.loading.layout.modules
        libraries = [each for each in modules if not each.given and types_of(each.file).types]
        for module in modules:
            bound: dict[Module, dict[str, str]] = {}
            if module.given:
                alike = (each for each in libraries if each.file.machines == module.file.machines)
                bound = {each: {} for each in alike if each.file.format == module.file.format}
            for item, binding in side.loading.bindings[module].items():
                if (
                    binding.export
                    and binding.provider in libraries
                    and binding.provider is not module
                ):
                    bound.setdefault(binding.provider, {})[item.key] = binding.export.key
            for library, keys in bound.items():
                yield UsedLibrary(module, library.file, self._layouts_of(library.file), keys)

    @cached_property
    def _old_links(self) -> list[UsedLibrary]:
        """The libraries that the old build's own modules use."""
        if not self._changes.old:
            return []
        return [link for link in self._links_in(self._changes.old) if not link.module.given]

    def mismatches(self, link: UsedLibrary) -> list[AnyChange]:
        """Those that the old build did not have already. A given consumer has no such excuse."""
        if link.module.given or not link.differences:
            return link.differences
        paths = self._changes.new_paths
        known = {
            (subject(change), harm(change))
            for old in self._old_links
            if paths.get(old.module.file.path) == link.module.file.path
            and paths.get(old.library.path) == link.library.path
            for change in old.differences
        }
        return [each for each in link.differences if (subject(each), harm(each)) not in known]

    @cached_property
    def verdicts(self) -> dict[str, list[JudgedChange]]:
        """By the path of each library."""
        return {path: list(self._judged(library)) for path, library in self.libraries.items()}

    def _judged(self, library: LibraryTypes) -> Iterator[JudgedChange]:
        if not (changes := library.changes.all):
            return
        path = library.pair.path
        given = [link for link in self.links if link.module.given and link.library.path == path]
        # Consumers that have nothing to do with the build, as far as can be seen, decide nothing.
        if not any(link.module.given and (link.bound or link.differences) for link in self.links):
            given = []
        old_modules = list(self._old_modules(library))
        for change in changes:
            yield JudgedChange(
                change=change,
                harm=harm_with(change, [link.consumer for link in given]),
                consumers=_hurt(change, given) if given else None,
                old_modules=_hurt(change, old_modules),
            )

    def _old_modules(self, library: LibraryTypes) -> Iterator[UsedLibrary]:
        """The old build's modules, as if they were to use the new library."""
        new, keys = library.pair.new, library.new_keys
        for link in self._old_links:
            if link.library.path == library.pair.old.path:
                bound = {key: keys[export] for key, export in link.bound.items() if export in keys}
                yield UsedLibrary(link.module, new, self._layouts_of(new), bound)


def _hurt(change: AnyChange, links: list[UsedLibrary]) -> tuple[str, ...]:
    """That a module without debug information sees a struct is only a guess, so it is not named."""
    sure = (link for link in links if link.has_types or isinstance(change, SignatureChange))
    views = ((link, view(change, link.consumer)) for link in sure)
    return tuple(sorted({link.module.file.name for link, seen in views if seen and harm(seen)}))


def subject(change: AnyChange) -> str:
    return change.name if isinstance(change, TypeChange) else change.export
