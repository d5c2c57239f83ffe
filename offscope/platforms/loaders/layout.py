"""Where a build's modules lie once it is installed, and by which names they can be opened."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Protocol

from offscope.grouping import grouped
from offscope.model import Build, Export, File, Package
from offscope.names.paths import followed, library_stem
from offscope.platforms import tags

if TYPE_CHECKING:
    from offscope.platforms.loaders.process import Found, Process

SITE_PACKAGES = "lib/python3/site-packages/"
_WHEEL_DATA = re.compile(r"[^/]+\.data/(\w+)/")
_WHEEL_SCHEME = {"data": "", "scripts": "bin/", "headers": "include/"}


def _prefix(package: Package | None) -> str:
    """The wheels of a folder are all installed into one place, where they can reach each other."""
    return package.root if package and not package.root.endswith(".whl/") else ""


class Module:
    """A library or program, or a file that may be one but could not be read."""

    def __init__(self, file: File, path: str, package: Package | None, given: bool) -> None:
        self.file = file
        self.path = path  # once installed
        self.package = package
        self.given = given  # with `--consumer`, so that where it lies says nothing
        self.is_program = file.facts.type == "executable"

    @property
    def in_wheel(self) -> bool:
        return bool(self.package and self.package.kind == "wheel")

    @property
    def is_for_other_system(self) -> bool:
        """A wheel may carry helpers for every system, and its users load only those for their own."""
        if not self.package or not self.file.is_module:
            return False
        return not tags.fits_system(self.package, self.file)

    @property
    def prefix(self) -> str:
        """Where an absolute path of its search starts."""
        return _prefix(self.package)

    @cached_property
    def exports(self) -> dict[str, list[Export]]:
        """By bare name."""
        return grouped(self.file.exports, attrgetter("bare"))


class Interpreter(Protocol):
    """A running Python, as a module that is loaded into it finds it."""

    @property
    def program(self) -> Module | None: ...

    @property
    def loaded(self) -> Mapping[str, Module]:
        """By the names under which the loader finds them again."""

    def preloaded(self, process: Process, user: Module, name: str) -> Found | None:
        """A library that no search path reaches, but that Python code may have loaded."""


class Layout:
    """`aliases` are further names for a lone file, which may be called anything.

    An environment's files lie at their absolute paths, without the first slash.
    """

    interpreter: Interpreter | None = None

    def __init__(
        self, build: Build, consumers: Iterable[File], aliases: Iterable[str] = ()
    ) -> None:
        self.build, self.whole = build, build.whole
        self.modules: list[Module] = []
        self.system: list[Module] = []  # this machine's own, which supply and are not judged
        self._environment = environment = build.environment
        installed = environment.packages if environment else ()
        self._owners = {path: own.package for own in installed for path in own.files}
        self._at: dict[str, Module] = {}
        self._named: dict[str, list[tuple[str, Module]]] = defaultdict(list)
        self._real_folders: dict[str, str] = {}
        self._folder_links = {
            self._installed(file.path): self._installed(file.facts.leads_to)
            for file in build.files
            if file.facts.leads_to
        }
        for file in build.files:
            if file.is_module or not file.whole("file"):
                module = Module(file, self._installed(file.path), self.owner(file.path), False)
                paths = [module.path, *map(self._installed, file.links)]
                if build.single:
                    paths += filter(None, (file.facts.soname, file.facts.dll_name, *aliases))
                self._add(module, paths)
        for file in consumers:
            # The prefix keeps a consumer's path apart from those of the build.
            paths = [posixpath.normpath(f"given/{path}") for path in (file.path, *file.links)]
            self._add(Module(file, paths[0], None, True), paths)
        if environment and environment.host:
            for file in environment.host.files:
                paths = list(map(self._installed, (file.path, *file.links)))
                self._add(Module(file, paths[0], None, False), paths, self.system)
        # Where an ELF loader looks between the RPATH and the RUNPATH, and where it looks last.
        self.library_path: list[str] = []
        self.system_folders: list[str] = []
        if environment:
            self.library_path = [self._folder(own.path) for own in environment.library_path]
            self.system_folders = list(map(self._folder, environment.system_folders))

    def _folder(self, path: str) -> str:
        return self.real_folder(self._installed(path))

    def inside(self, interpreter: Interpreter) -> Layout:
        """The same modules, for a process that is a Python's."""
        seen = copy(self)
        seen.interpreter, seen.definers, seen.by_stem = interpreter, self.definers, self.by_stem
        return seen

    def _add(self, module: Module, paths: list[str], to: list[Module] | None = None) -> None:
        if module.file.is_module:
            (self.modules if to is None else to).append(module)
        for path in paths:
            self._at[path] = self._at[path.lower()] = module
            self._named[posixpath.basename(path).lower()].append((path, module))

    def owner(self, path: str) -> Package | None:
        """The innermost package that holds a file."""
        if self._environment:
            return self._owners.get(path)
        holders = (package for package in self.build.packages if path.startswith(package.root))
        return max(holders, key=lambda package: len(package.root), default=None)

    def _installed(self, path: str) -> str:
        if self._environment:
            return self._environment.absolute(path).lstrip("/")
        package = self.owner(path)
        if not package or package.kind != "wheel":
            return path
        inner, folder = path[len(package.root) :], SITE_PACKAGES
        if found := _WHEEL_DATA.match(inner):
            inner, folder = inner[found.end() :], _WHEEL_SCHEME.get(found[1], folder)
        return _prefix(package) + folder + inner

    def real_folder(self, folder: str) -> str:
        """With links to folders followed, each before the `..` that comes after it."""
        if not self._folder_links:
            return posixpath.normpath(folder)
        if folder not in self._real_folders:
            path = ""
            for part in folder.split("/"):
                path = followed(posixpath.normpath(posixpath.join(path, part)), self._folder_links)
            self._real_folders[folder] = path
        return self._real_folders[folder]

    def at(self, path: str, ignore_case: bool = False) -> Module | None:
        if ignore_case:
            return self._at.get(path.lower())
        named = self._named.get(posixpath.basename(path).lower(), ())
        return self._at[path] if any(path == other for other, _ in named) else None

    def named(self, name: str, ignore_case: bool = False) -> list[tuple[str, Module]]:
        """Every path that ends in this file name."""
        found = self._named.get(name.lower(), [])
        return [item for item in found if ignore_case or posixpath.basename(item[0]) == name]

    @cached_property
    def by_stem(self) -> dict[str, list[Module]]:
        libraries = (m for m in self.modules if not m.is_program and not m.given)
        return grouped(
            libraries, lambda module: library_stem(module.file.facts.soname or module.file.name)
        )

    @cached_property
    def definers(self) -> dict[str, list[Module]]:
        """The modules that export each name that another module imports."""
        modules = [*self.modules, *self.system]
        if len(modules) < 2:
            return {}
        found = defaultdict(list)
        wanted = {item.name for module in modules for item in module.file.imports}
        for module in modules:
            for name in wanted.intersection(map(attrgetter("name"), module.file.exports)):
                found[name or ""].append(module)
        return dict(found)


def nearness(path: str, other: str) -> tuple[int, int]:
    """A sort key for `other`: the more folders it shares with `path` the better, then the shallower."""
    parts = other.split("/")
    return -len(posixpath.commonprefix([path.split("/")[:-1], parts[:-1]])), len(parts)
