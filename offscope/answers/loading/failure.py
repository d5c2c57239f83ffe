"""A reason why a module does not load, and the old build as evidence of what ought to be there."""

import posixpath
from collections.abc import Mapping
from enum import Enum, IntEnum, auto
from functools import cached_property
from typing import NamedTuple

from offscope.answers.loading.outcome import Loading
from offscope.model import Import
from offscope.names.paths import without_version
from offscope.platforms.loaders.elf import is_relative, search_entries
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach


class Fault(Enum):
    LIBRARY = auto()  # a needed library is not found
    SYMBOL = auto()  # an import or a version is not supplied
    FORWARDER = auto()
    BORROWED = auto()  # it loads only where another module has brought in what it needs


class Certainty(IntEnum):
    POSSIBLE = auto()  # something that the inputs do not show may mend it
    PROBABLE = auto()  # names say so
    CERTAIN = auto()


class Clue(Enum):
    """Why a failure is believed. Each comment says what the judgement's `names` are."""

    ELSEWHERE = auto()  # the path at which the build has the library
    ONLY_WITH_HOST = auto()  # a program in whose process it is found
    MAY_BE_IN_DEPENDENCY = auto()
    LEFT_THE_BUILD = auto()
    OTHER_RELEASE = auto()  # the relative that the build has
    NOT_LOADED = auto()  # the library that has the symbol
    NOT_ASKED_FOR = auto()  # the same, where another module loads that library
    NO_LONGER_EXPORTED = auto()  # the library that had it
    MAY_HAVE_MOVED = auto()  # the same, and one from outside that may have it now
    NAMED_LIKE = auto()  # the library that it seems to be meant for
    OTHER_PARAMETERS = auto()  # the library that has an overload
    IN_NO_NEEDED_LIBRARY = auto()
    NEW_AND_UNDEFINED = auto()


class Judgement(NamedTuple):
    certainty: Certainty
    clue: Clue | None = None
    names: tuple[str, ...] = ()


class Failure(NamedTuple):
    fault: Fault
    process: Process
    module: Module
    subject: str  # an import's key, a library's name or a version
    error: str  # in the loader's own words
    item: Import | None = None
    library: str | None = None
    judgement: Judgement = Judgement(Certainty.CERTAIN)

    @property
    def is_certain(self) -> bool:
        return self.judgement.certainty is Certainty.CERTAIN


class Past:
    """The old build. Its methods take modules of the new one, and give None if there is no telling."""

    def __init__(self, loading: Loading | None, modules: Mapping[Module, Module]) -> None:
        self.loading, self.modules = loading, modules
        self._by_name: dict[Module, dict[str, Binding]] = {}

    def successor(self, old: Module) -> Module:
        """The new build's module that stands for an old one, or else the old one itself."""
        return self._successors.get(old, old)

    @cached_property
    def _successors(self) -> dict[Module, Module]:
        return {old: new for new, old in self.modules.items()}

    def bindings(self, module: Module) -> Mapping[Import, Binding]:
        old = self.modules.get(module)
        return self.loading.bindings[old] if self.loading and old else {}

    def binding(self, module: Module, item: Import) -> Binding | None:
        """A module that was linked again may ask for the same name in another version."""
        bindings = self.bindings(module)
        if module not in self._by_name:
            self._by_name[module] = {old.name: found for old, found in bindings.items() if old.name}
        return bindings.get(item) or self._by_name[module].get(item.name or "")

    def needs(self, process: Process, module: Module) -> Mapping[str, Found]:
        if not self.loading or not (old := self.modules.get(module)):
            return {}
        earlier = self.process(process)
        return earlier.needs[old] if earlier and old in earlier.needs else self.loading.needs(old)

    def need(self, process: Process, module: Module, name: str) -> Found | None:
        """How the same module found this library, or another version of it."""
        needs, stem = self.needs(process, module), without_version(name)
        alike = (found for other, found in needs.items() if without_version(other) == stem)
        return needs.get(name) or next(alike, None)

    def reached(self, process: Process, module: Module, name: str) -> bool:
        """Whether the loader's search found the library, if only in a host's process."""
        was, earlier = self.need(process, module, name), self.process(process)
        if was and was.reach is Reach.PATH:
            return True
        old = self.modules.get(module)
        return bool(
            self.loading and earlier and old and self.loading.helpful_host(earlier, old, name)
        )

    def process(self, process: Process) -> Process | None:
        root = self.modules.get(process.root)
        return self.loading.processes.get(root) if self.loading and root else None

    def held(self, process: Process, name: str) -> bool:
        return bool(
            self.loading
            and self.loading.layout.named(posixpath.basename(name), process.ignore_case)
        )

    @cached_property
    def unknown_libraries(self) -> set[str]:
        processes = self.loading.processes.values() if self.loading else ()
        return {name for process in processes for name in process.unknown_libraries}

    def self_contained(self, process: Process) -> bool:
        """Whether the root is meant to find the build's libraries with no help from outside."""
        root = process.root
        if any(map(is_relative, search_entries(root))):
            # An earlier import may have loaded what a module of a wheel needs.
            return root.is_program or (root in self.modules and not root.in_wheel)
        if not root.is_program or not (earlier := self.process(process)):
            return False
        needs = (found for needs in earlier.needs.values() for found in needs.values())
        return {found.reach for found in needs if found.module} == {Reach.PATH}
