"""An ELF import without a version names no library. When none has it, which one was it meant for?"""

from __future__ import annotations

from offscope.answers.environment import names
from offscope.answers.environment.names import Suspect
from offscope.answers.environment.python import EnvironmentLoading
from offscope.platforms.knowledge.libraries import is_python_api, origin_of, system_may_supply
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process


class Unbound:
    """One name that `module` imports, and that nothing in its process exports."""

    def __init__(
        self, loading: EnvironmentLoading, process: Process, module: Module, name: str
    ) -> None:
        self._loading, self._process, self._module, self._name = loading, process, module, name
        self._python = process.layout.interpreter

    @property
    def _definers(self) -> list[Module]:
        """The libraries that define the name. One whose namesake is loaded could not join the process."""
        loaded = {other.file.name for other in self._process.order}
        definers = self._process.layout.definers.get(self._name, ())
        return [m for m in definers if m.file.name not in loaded and self._loading.is_native(m)]

    @property
    def may_be_supplied(self) -> bool:
        """A program, or a library that was loaded with RTLD_GLOBAL, supplies everyone."""
        loading, python = self._loading, self._python
        if is_python_api(self._name):
            library = self._python_library()
            is_checked = library and self._module in loading.extensions
            return not (library and is_checked) or self._name in library.exports
        if system_may_supply(self._name):
            return True
        root = self._process.root
        owner = loading.owner(root)
        if not owner or loading.site(root) is None:
            return bool(self._definers)  # Nothing says which program loads it.
        earlier = {python.program, *python.loaded.values()} if python else set()
        return any(own in earlier or loading.owner(own) in owner.kin for own in self._definers)

    @property
    def is_nowhere(self) -> bool:
        """Whether no library could have it, neither one out of sight nor one of another package."""
        process = self._process
        if process.root.file.format == "mach-o":
            return False  # A flat lookup also goes through macOS's libraries, which are not known.
        is_entry = self._loading.is_entry(process.root)
        return is_entry and not process.unknown_libraries and not self._definers

    def _python_library(self) -> Module | None:
        if not (self._python and self._python.program):
            return None
        modules = self._loading.start(self._python.program).order
        return next((module for module in modules if "Py_Initialize" in module.exports), None)

    def suspect(self) -> Suspect | None:
        loading, process, module = self._loading, self._process, self._module
        if is_python_api(self._name):
            python = self._python_library()
            return Suspect(python) if python else None
        owner = loading.owner(module)
        if owner and owner.package.kind == "deb":
            return None  # A distribution's plug-ins take all kinds of names from their hosts.
        direct = [found.module for found in process.needs[module].values() if found.module]
        earlier = self._python.loaded.values() if self._python else ()
        libraries = [
            library
            for library in dict.fromkeys((*direct, *process.order, *earlier))
            if library is not module and not _is_the_systems(library)
        ]
        foreign = [own for own in libraries if not owner or loading.owner(own) is not owner]
        is_entry = loading.is_entry(process.root)
        if suspect := names.with_near_miss(self._name, libraries if is_entry else foreign):
            return suspect
        needed = [library for library in foreign if library in process.order]
        if suspect := names.with_family(self._name, needed, process.unknown_libraries):
            return suspect
        return self._only_one_left([library for library in foreign if library in direct])

    def _only_one_left(self, asked: list[Module]) -> Suspect | None:
        """Where names say nothing: the one declared package whose libraries it is linked against."""
        loading, owner = self._loading, self._loading.owner(self._module)
        providers = set(map(loading.owner, asked))
        if not (self.is_nowhere and owner and len(providers) == 1):
            return None
        provider = providers.pop()
        if not provider or provider not in owner.kin:
            return None
        # One extension among many may be meant for a host that is not installed.
        is_alone = sum(own is owner for own in loading.extensions.values()) < 2
        return Suspect(asked[0]) if is_alone or next(owner.unmet_on(provider), None) else None


def _is_the_systems(library: Module) -> bool:
    return origin_of(library.file.facts.soname or library.file.name).in_every_system
