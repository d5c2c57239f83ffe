"""dyld on one processor: a library is opened by its install name, and each import names its library."""

import posixpath
from collections.abc import Iterable, Iterator

from offscope.model import Export, File, Import, Slice
from offscope.platforms.knowledge import macos
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Layout, Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State
from offscope.platforms.tags import promised_machines

_LONGEST_CHAIN = 32
# The platforms whose libraries a process can load besides its own (`loadableIntoProcess`).
_ALSO_LOADS = {
    "Mac Catalyst": ("macOS",),
    "iOS": ("visionOS",),
    "iOS simulator": ("visionOS simulator",),
}


def slice_for(file: File, machine: str) -> Slice:
    """An older snapshot has no slices, so each is taken to be like the file as a whole."""
    for part in file.slices:
        if part.machine == machine:
            return part
    facts = file.facts
    return Slice(
        machine=machine,
        platform="",
        needed=file.needed,
        weak_libraries=facts.weak_libraries,
        reexports=facts.reexports,
        search_paths=tuple(facts.runpath.split(":")) if facts.runpath else (),
    )


def machines_in_use(module: Module) -> list[str]:
    """A wheel's tag says which slices of a universal file will be loaded."""
    own = list(dict.fromkeys(module.file.machines)) or [""]
    promised = promised_machines(module.package)
    return [machine for machine in own if machine in promised] or own


def slices_in_use(module: Module) -> list[Slice]:
    return [part for part in module.file.slices if part.machine in machines_in_use(module)]


class SliceProcess(Process):
    """Of each universal file, it sees only the slice for `machine`."""

    def __init__(self, layout: Layout, root: Module, host: Process | None, machine: str) -> None:
        self.machine = machine
        super().__init__(layout, root, host)

    def slice(self, module: Module) -> Slice:
        return slice_for(module.file, self.machine)

    @property
    def _program(self) -> Module | None:
        """The main program, if the inputs hold it. That of an extension is Python."""
        if self.host:
            return self.host.root if self.host.root.is_program else None
        return self.root if self.root.is_program else None

    def find(self, user: Module, name: str) -> Found:
        if origin_of(name) is Origin.MACOS or name not in self.slice(user).needed:
            return Found(Reach.OUTSIDE)
        found = super().find(user, name)
        if found.reach is not Reach.PATH and self.finds_in_system(user, name):
            return Found(Reach.OUTSIDE)
        # An absolute name says where the library will be installed, and @executable_path where it
        # lies beside some program. Only a wheel can know neither.
        is_placed = name.startswith("/") or self._leads_to_unknown_program(user, name)
        if found.reach is Reach.UNREACHED and is_placed and not user.in_wheel:
            return found._replace(reach=Reach.ASSUMED)
        # Frameworks are made for an app's bundle. Python code opens each by its path, and dyld then
        # knows the earlier ones by their install names.
        is_framework = user.in_wheel and ".framework/" in self.root.path
        own_name = found.module.file.facts.soname if found.module else None
        if found.reach is Reach.UNREACHED and is_framework and name == own_name:
            return found._replace(reach=Reach.ASSUMED)
        return found

    def _places(self, user: Module, name: str) -> list[tuple[str, Module]]:
        """Each path that is tried, with the module whose folder @loader_path stands for."""
        if not name.startswith("@rpath/"):
            return [(name, user)]
        loaders = self.chain(user)[::-1] + ([self.host.root] if self.host else [])
        rest = name.removeprefix("@rpath/")
        return [
            (f"{entry}/{rest}", owner)
            for owner in loaders
            for entry in self.slice(owner).search_paths
        ]

    def _leads_to_unknown_program(self, user: Module, name: str) -> bool:
        places = (place for place, _ in self._places(user, name))
        return not self._program and any(place.startswith("@executable_path/") for place in places)

    def finds_in_system(self, user: Module, name: str) -> bool:
        places = [posixpath.normpath(place) for place, _ in self._places(user, name)]
        if macos.falls_back_to_usr_lib(self.slice(user).sdk):
            places.append(f"/usr/lib/{posixpath.basename(name)}")
        return any(map(macos.has_library, places))

    def search_path(self, user: Module, name: str) -> Iterator[str]:
        for place, owner in self._places(user, name):
            head, _, rest = place.partition("/")
            base = {"@loader_path": owner, "@executable_path": self._program}.get(head)
            if base:
                path = posixpath.join(posixpath.dirname(base.path), rest.lstrip("/"))
            elif not head:
                path = owner.prefix + rest
            else:
                continue
            folder, file_name = posixpath.split(path)
            yield posixpath.normpath(posixpath.join(self.layout.real_folder(folder), file_name))

    def relies_on_paths(self, user: Module) -> bool:
        return True

    def loaded_names(self, module: Module) -> Iterable[str]:
        return [module.file.facts.soname] if module.file.facts.soname else []

    def runs_with(self, library: Module) -> bool:
        if self.machine not in (library.file.machines or [""]):
            return False
        own, theirs = self.slice(self.root).platform, self.slice(library).platform
        return not own or theirs in ("", own, *_ALSO_LOADS.get(own, ()))

    def is_optional(self, user: Module, name: str) -> bool:
        own = self.slice(user)
        return name in own.weak_libraries or name not in own.needed

    def why_not_found(self, user: Module, name: str) -> str:
        """What dyld adds to "Library not loaded", or the path that misled the search."""
        found = self.needs[user][name]
        if found.reach is Reach.WRONG_MACHINE and found.module:
            if self.machine not in found.module.file.machines:
                have = found.module.file.facts.machine
                return f"incompatible architecture (have {have}, need {self.machine})"
            have, need = self.slice(found.module).platform, self.slice(self.root).platform
            return f"incompatible platform (have {have}, need {need})"
        if user.in_wheel and self._leads_to_unknown_program(user, name):
            return "@executable_path is Python's folder, not the module's"
        return ""

    def bind(self, user: Module, item: Import) -> Binding:
        if not item.library:
            for module in self.candidates(item.key):
                if module is not user and (export := self._export(module, item.key)):
                    return Binding(State.BOUND, module, export)
            return Binding(State.UNBOUND, error=f"symbol not found in flat namespace '_{item.key}'")
        found = self._library(user, item.library)
        binding = self._within(found, item.key, _LONGEST_CHAIN)._replace(library=item.library)
        if binding.state is not State.REFUSED:
            return binding
        if item.weak:
            return binding._replace(state=State.UNBOUND)
        error = f"Symbol not found: _{item.key}, expected in {item.library}"
        return binding._replace(provider=found.module, error=error)

    def _library(self, user: Module, name: str) -> Found:
        """A snapshot that was edited may name a library that it does not list as needed."""
        return self.needs[user].get(name, Found(Reach.OUTSIDE))

    def _within(self, found: Found, name: str, depth: int) -> Binding:
        """In one library, or in those that it exports again."""
        module = found.module
        if not module or module not in self.order or not module.file.whole("exports"):
            return Binding(State.OUTSIDE)
        export = self._export(module, name)
        if export and not export.forwarder:
            return Binding(State.BOUND, module, export)
        onward = [(library, name) for library in self.slice(module).reexports]
        if export and export.forwarder:
            library, _, other = export.forwarder.rpartition(":")
            onward = [(library, other)]
        # Halving the depth keeps a web of re-exports from taking exponential time.
        results = [
            self._within(self._library(module, library), other, depth // 2)
            for library, other in onward
            if depth
        ]
        best = min(results, key=lambda binding: binding.state.value, default=Binding(State.REFUSED))
        if export and best.state is State.BOUND:
            return best._replace(provider=module, export=export)
        return best

    def _export(self, module: Module, name: str) -> Export | None:
        exports = module.exports.get(name, ())
        return next((e for e in exports if not e.machines or self.machine in e.machines), None)
