"""One process: a module, and the libraries that its loader brings in, breadth first."""

import posixpath
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property
from typing import ClassVar, NamedTuple

from offscope.model import Export, Import
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Layout, Module, nearness


class Reach(Enum):
    """How a needed library is found."""

    PATH = auto()  # by the loader's own search
    ASSUMED = auto()  # the build has it, and no search path to go by
    UNREACHED = auto()  # the build has it, but its search paths miss it
    WRONG_MACHINE = auto()
    UNREAD = auto()  # a file of that name is a gap
    OUTSIDE = auto()


class Found(NamedTuple):
    reach: Reach
    module: Module | None = None
    path: str = ""  # by which it is opened


class State(Enum):
    BOUND = auto()
    OUTSIDE = auto()  # it is asked of a library that the inputs do not hold, or that was not read
    UNBOUND = auto()  # nothing in the process has it, though something from outside may
    REFUSED = auto()  # the loader certainly refuses it


class Binding(NamedTuple):
    state: State
    provider: Module | None = None  # that has it, or ought to
    export: Export | None = None
    error: str = ""  # in the loader's own words
    library: str | None = None  # the one that was asked for it, at the end of any forwarders


class Process:
    """A subclass is one platform's loader. With a `host`, the root is loaded into that process."""

    ignore_case: ClassVar[bool] = False
    hosts_add_folders: ClassVar[bool] = False  # to the search for the libraries of what they open
    opens_modules: ClassVar[frozenset[str]]  # functions that load a module at run time

    def __init__(self, layout: Layout, root: Module, host: "Process | None" = None) -> None:
        self.layout, self.root, self.host = layout, root, host
        self.order: dict[Module, int] = dict(host.order) if host else {}
        self.needs: dict[Module, dict[str, Found]] = dict(host.needs) if host else {}
        self.parents: dict[Module, Module] = dict(host.parents) if host else {}
        self.opened_as: dict[Module, str] = dict(host.opened_as) if host else {}
        self._loaded: dict[str, Found] = dict(host._loaded) if host else {}
        self._queue: list[Module] = []
        self._admit(Found(Reach.PATH, root, root.path), None)
        for module in self._queue:  # It grows as the libraries are found.
            self.needs[module] = {name: self._need(module, name) for name in module.file.needed}

    def _need(self, user: Module, name: str) -> Found:
        key = name.lower() if self.ignore_case else name
        if found := self._loaded.get(key):
            return found
        found = self.find(user, name)
        if found.module and found.reach not in (Reach.WRONG_MACHINE, Reach.UNREAD):
            self._loaded[key] = found
            self._admit(found, user)
        return found

    def _admit(self, found: Found, user: Module | None) -> None:
        if (module := found.module) and module not in self.order:
            self.order[module], self.opened_as[module] = len(self.order), found.path
            self._queue.append(module)
            if user:
                self.parents[module] = user
            for name in self.loaded_names(module):
                self._loaded.setdefault(name, found)

    def find(self, user: Module, name: str) -> Found:
        """The first library on the search path, or else the nearest that the build holds."""
        layout, wrong = self.layout, None
        python = layout.interpreter
        if python and (earlier := python.loaded.get(name.lower() if self.ignore_case else name)):
            return Found(Reach.PATH, earlier, earlier.path)
        for path in self.search_path(user, name):
            if (module := layout.at(path, self.ignore_case)) and self.is_library(module):
                if not module.file.is_module:
                    return Found(Reach.UNREAD, module)
                if self.runs_with(module):
                    return Found(Reach.PATH, module, path)
                wrong = wrong or module
        if python and (found := python.preloaded(self, user, name)):
            return found
        if wrong:
            return Found(Reach.WRONG_MACHINE, wrong)
        if python:
            return Found(Reach.OUTSIDE)
        held = [item for item in self.held(name) if self.is_library(item[1])]
        if not held:
            return Found(Reach.OUTSIDE)
        path, module = min(
            held,
            key=lambda item: (
                not self.runs_with(item[1]),
                item[1].given,
                nearness(user.path, item[0]),
            ),
        )
        if not module.file.is_module:
            return Found(Reach.UNREAD, module)
        if not self.runs_with(module):
            return Found(Reach.WRONG_MACHINE, module)
        is_placed = not (user.given or self.root.given or module.given or layout.build.single)
        if not is_placed or not self.relies_on_paths(user):
            return Found(Reach.ASSUMED, module, path)
        # Where the search misses a copy of a system library, it finds the system's own.
        if origin_of(name).in_every_system:
            return Found(Reach.OUTSIDE)
        return Found(Reach.UNREACHED, module, path)

    def held(self, name: str) -> list[tuple[str, Module]]:
        return self.layout.named(posixpath.basename(name), self.ignore_case)

    def is_library(self, module: Module) -> bool:
        return not module.file.is_module or module.file.format == self.root.file.format

    def candidates(self, name: str) -> Iterable[Module]:
        """Those that may define a symbol, in the order of the search. The shorter list is gone through."""
        definers = self.layout.definers.get(name, ())
        if len(definers) > len(self.order):
            return self.order
        return sorted((m for m in definers if m in self.order), key=self.order.__getitem__)

    def chain(self, module: Module) -> list[Module]:
        """From the root to `module`, each needing the next."""
        found = [module]
        while parent := self.parents.get(found[0]):
            found.insert(0, parent)
        return found

    @cached_property
    def unknown_libraries(self) -> set[str]:
        """Those that may supply anything: from outside with exports unknown, or not read whole."""
        return {
            name
            for needs in self.needs.values()
            for name, found in needs.items()
            if self._is_from_outside(name, found) and not origin_of(name).exports_known
        }

    def _is_from_outside(self, name: str, found: Found) -> bool:
        """The loader passes over a library for another machine, and may find the system's own."""
        passed_over = found.reach is Reach.WRONG_MACHINE and self.from_system(name)
        return passed_over or found.reach is Reach.OUTSIDE

    @cached_property
    def in_doubt(self) -> bool:
        """Whether a gap may hide a library or an export of this process."""
        found = (item for needs in self.needs.values() for item in needs.values())
        return (
            not self.layout.whole
            or any(item.reach is Reach.UNREAD for item in found)
            or not all(m.file.whole("exports") and m.file.whole("imports") for m in self.order)
        )

    def from_system(self, name: str) -> bool:
        origin = origin_of(name)
        return origin.in_every_system or origin in (Origin.PYTHON, Origin.DRIVER, Origin.MANYLINUX)

    # What each loader does in its own way.

    def search_path(self, user: Module, name: str) -> Iterable[str]:
        """The paths of the build that the loader tries, in its order."""
        raise NotImplementedError

    def relies_on_paths(self, user: Module) -> bool:
        """Whether the search paths were meant to find the build's libraries."""
        raise NotImplementedError

    def loaded_names(self, module: Module) -> Iterable[str]:
        """The names under which a module that is loaded already is found again."""
        raise NotImplementedError

    def runs_with(self, library: Module) -> bool:
        return library.file.facts.machine == self.root.file.facts.machine

    def is_optional(self, user: Module, name: str) -> bool:
        return False

    def bind(self, user: Module, item: Import) -> Binding:
        raise NotImplementedError

    def not_found(self, name: str, found: Found) -> str:
        """The loader's words for a library that it cannot open."""
        raise NotImplementedError

    def other_refusals(self, user: Module) -> Iterable[tuple[str, Binding]]:
        """What the loader refuses that is no import, each with its subject."""
        return ()
