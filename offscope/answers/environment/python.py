"""Python is one process: a package's dependencies are imported first, and what they load stays."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property

from offscope.answers.environment import names
from offscope.answers.environment.owners import Owner, Owners
from offscope.answers.loading.outcome import LOADERS, Loading
from offscope.answers.promises import is_extension
from offscope.model import Environment, File, SearchFolder
from offscope.names.paths import python_tag, site_of
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Layout, Module, nearness
from offscope.platforms.loaders.process import Found, Process, Reach

# These are for the linker, and the loader is never meant to find them.
_NOT_FOR_LOADING = re.compile(r"/(?:stubs|sysroot|debug)/")
_VERSIONED = re.compile(r"\.so\.\d|\.\d[\d.]*\.dylib$")


class PythonProcess:
    """One interpreter, at the moment when a package's module is loaded into it."""

    def __init__(
        self, loading: EnvironmentLoading, program: Module | None, earlier: Iterable[Process]
    ) -> None:
        self._loading, self.program = loading, program
        self.loaded: dict[str, Module] = {}
        for process in earlier:
            self.loaded = loaded_by(process) | self.loaded

    def preloaded(self, process: Process, user: Module, name: str) -> Found | None:
        loading = self._loading
        # Nobody loads a library ahead for a program, nor one that the system is expected to have.
        if process.root.is_program and not process.ignore_case:
            return None
        if origin_of(name) is not Origin.UNKNOWN:
            return None
        copies = [
            (path, module)
            for path, module in process.held(name)
            if loading.may_be_preloaded(module, process) and module is not user
        ]
        if not copies:
            return None
        users = {owner for own in process.chain(user) if (owner := loading.owner(own))}
        kin = {relative for owner in users for relative in owner.kin}

        def distance(item: tuple[str, Module]) -> tuple[object, ...]:
            owner = loading.owner(item[1])
            return owner not in users, owner not in kin, nearness(user.path, item[0])

        path, module = min(copies, key=distance)
        owner = loading.owner(module)
        if not module.file.is_module:
            return Found(Reach.UNREAD, module)
        if owner and owner not in users and any(next(own.unmet_on(owner), None) for own in users):
            return Found(Reach.UNREACHED, module, path)
        is_a_strangers = owner and owner not in kin and not names.tie(name, owner.name)
        if is_a_strangers and _VERSIONED.search(name):
            return None  # It bundles a copy of a common library, and the system's is the one meant.
        return Found(Reach.ASSUMED, module, path)


def loaded_by(process: Process) -> dict[str, Module]:
    """The modules that a process has loaded, by the names under which the loader finds them again."""
    found: dict[str, Module] = {}
    for module in process.order:
        for name in process.loaded_names(module):
            found.setdefault(name, module)
        for name, need in process.needs[module].items():
            if not need.module or need.module not in process.order:
                continue
            # dyld knows a library again by its install name, whatever rpaths the next user has.
            is_install_name = name.startswith("@rpath/") and name == need.module.file.facts.soname
            if "/" not in name or is_install_name:
                found.setdefault(name.lower() if process.ignore_case else name, need.module)
    return found


class EnvironmentLoading(Loading):
    def __init__(self, layout: Layout, environment: Environment) -> None:
        self.layout, self.environment = layout, environment
        self._native = _native(layout)
        self.owners = Owners(environment, self._native)
        self._started: dict[Module, Process] = {}
        self._importing: set[Owner] = set()
        self._imported: dict[Owner, list[Process]] = {}
        self._layouts: dict[tuple[Owner | None, str | None, bool], Layout] = {}
        super().__init__(layout)

    def owner(self, module: Module) -> Owner | None:
        return self.owners.of(module.file)

    def site(self, module: Module) -> str | None:
        return self.owners.site_of(module.file.path)

    def is_in_use(self, module: Module) -> bool:
        """Packages also ship modules for other systems and Pythons, and programs that no import runs."""
        if module.given:
            return True
        site = self.site(module)
        if _NOT_FOR_LOADING.search(f"/{module.file.path}") or (
            module.is_program and site is not None
        ):
            return False
        return self.is_native(module) and self.is_for_its_python(module.file.name, site)

    def is_entry(self, module: Module) -> bool:
        """Whether it is sure that nothing has to be loaded ahead of it but its package's dependencies."""
        return module in self.extensions or module.is_program

    def search_folder(self, library: Module) -> SearchFolder | None:
        """The entry of LD_LIBRARY_PATH that has a library."""
        own = [posixpath.basename(path) for path in (library.file.path, *library.file.links)]
        for entry, folder in zip(
            self.environment.library_path, self.layout.library_path, strict=True
        ):
            if any(self.layout.at(f"{folder}/{name}") is library for name in own):
                return entry
        return None

    def is_native(self, module: Module) -> bool:
        file, native = module.file, self._native
        return bool(
            native and file.format == native.format and set(native.machines) & set(file.machines)
        )

    def is_for_its_python(self, name: str, site: str | None) -> bool:
        tagged = re.match(r"(?:cpython-|cp)(\d+t?)", python_tag(name))
        python = self.owners.python_version(site).replace(".", "")
        return not (tagged and python) or tagged[1].rstrip("t") == python.rstrip("t")

    def may_be_preloaded(self, module: Module, process: Process) -> bool:
        if module in self._of_the_system or _NOT_FOR_LOADING.search(f"/{module.file.path}"):
            return False
        prefix = self.owners.prefix_of(module.file.path)
        if prefix not in ("", self.owners.prefix_of(process.root.file.path)):
            return False
        return not module.file.is_module or (
            process.is_library(module) and process.runs_with(module)
        )

    @cached_property
    def _of_the_system(self) -> set[Module]:
        return set(self.layout.system)

    @cached_property
    def extensions(self) -> dict[Module, Owner | None]:
        """Those in site-packages that this Python can import."""
        in_sites = (m for m in self.layout.modules if self.site(m) is not None)
        return {m: self.owner(m) for m in in_sites if self.is_in_use(m) and is_extension(m.file)}

    def in_turn(self) -> list[Module]:
        """The order in which to start modules. A library is judged in the first process that loads it."""

        def turn(module: Module) -> tuple[bool, bool, int]:
            owner = self.extensions.get(module)
            return (
                not self.is_in_use(module),
                not self.is_entry(module),
                len(owner.kin) if owner else 0,
            )

        drivers = [module for module in self.layout.system if _is_opencl_driver(module.file)]
        return [*sorted(super().in_turn(), key=turn), *drivers]

    def start(self, module: Module, host: Process | None = None) -> Process:
        if module not in self._started:
            loader = LOADERS[module.file.format]
            self._started[module] = loader(self._as_seen_by(module), module, None)
        return self._started[module]

    def hosted(self, process: Process) -> list[Process]:
        return []

    def imported(self, owner: Owner) -> list[Process]:
        """Importing a package loads its extension modules and what they need, and nothing else."""
        if owner in self._importing:
            return []  # Two packages need each other.
        if owner not in self._imported:
            self._importing.add(owner)
            modules = [module for module, own in self.extensions.items() if own is owner]
            self._imported[owner] = list(map(self.start, modules))
            self._importing.remove(owner)
        return self._imported[owner]

    def _as_seen_by(self, module: Module) -> Layout:
        site, owner = self.site(module), self.owner(module)
        if module.is_program or site is None or not self.is_in_use(module):
            site, owner = None, None
        # A library that is no extension is loaded by Python code, after the package's extensions.
        follows_extensions = module not in self.extensions
        key = owner, site, follows_extensions
        if key not in self._layouts:
            program = None if site is None else self.interpreter(site)
            earlier = [self.start(program)] if program else []
            if owner:
                for package in owner.dependencies:
                    earlier += self.imported(package)
                if follows_extensions:
                    earlier += self.imported(owner)
            self._layouts[key] = self.layout.inside(PythonProcess(self, program, earlier))
        return self._layouts[key]

    def interpreter(self, site: str) -> Module | None:
        prefix = self.owners.python_prefix(site).lstrip("/")
        version = self.owners.python_version(site)
        paths = [f"bin/python{version}", "bin/python", "bin/python3", "python.exe"]
        if site.endswith("dist-packages/"):  # Debian's Python also imports from /usr/local.
            paths.append(f"../bin/python{version}")
        found = (self.layout.at(posixpath.normpath(posixpath.join(prefix, own))) for own in paths)
        return next((module for module in found if module and module.is_program), None)


def _native(layout: Layout) -> File | None:
    """The interpreter, or else a module of the commonest kind, with extensions counting most."""
    every = [module for module in (*layout.system, *layout.modules) if module.file.machines]
    for module in every:
        is_python = module.is_program and module.file.name.startswith("python")
        if is_python and site_of(module.path) is None:
            return module.file
    votes: Counter[tuple[str, str | None]] = Counter()
    for module in every:
        weight = 100 if python_tag(module.file.name) else 1
        votes[module.file.format, module.file.facts.machine] += weight
    kinds = {(module.file.format, module.file.facts.machine): module.file for module in every}
    return kinds[votes.most_common(1)[0][0]] if votes else None


def _is_opencl_driver(file: File) -> bool:
    return any(export.name == "clGetExtensionFunctionAddress" for export in file.exports)
