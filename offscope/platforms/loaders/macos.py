"""macOS's loader: a library is opened by its install name, and each import names its library."""

import posixpath
from collections.abc import Iterable, Iterator

from offscope.model import Export, Import
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.elf import search_entries
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State

_LONGEST_CHAIN = 32


class MacProcess(Process):
    opens_modules = frozenset(("dlopen",))

    def find(self, user: Module, name: str) -> Found:
        if origin_of(name) is Origin.MACOS:
            return Found(Reach.OUTSIDE)
        found = super().find(user, name)
        # An absolute name says where the library will be installed, which only a wheel cannot know.
        if found.reach is Reach.UNREACHED and name.startswith("/") and not user.in_wheel:
            return found._replace(reach=Reach.ASSUMED)
        return found

    def _expanded(self, path: str, owner: Module) -> Iterator[str]:
        head, _, rest = path.partition("/")
        if head in ("@loader_path", "@executable_path"):
            base = owner if head == "@loader_path" else (self.host or self).root
            yield posixpath.join(posixpath.dirname(base.path), rest)
        elif not head:
            yield owner.prefix + rest

    def search_path(self, user: Module, name: str) -> Iterator[str]:
        places = [(name, user)]
        if name.startswith("@rpath/"):
            loaders = self.chain(user)[::-1] + ([self.host.root] if self.host else [])
            rest = name.removeprefix("@rpath/")
            places = [
                (f"{entry}/{rest}", owner) for owner in loaders for entry in search_entries(owner)
            ]
        for place, owner in places:
            for path in self._expanded(place, owner):
                folder, file_name = posixpath.split(path)
                yield posixpath.normpath(posixpath.join(self.layout.real_folder(folder), file_name))

    def relies_on_paths(self, user: Module) -> bool:
        return True

    def loaded_names(self, module: Module) -> Iterable[str]:
        return [module.file.facts.soname] if module.file.facts.soname else []

    def runs_with(self, library: Module) -> bool:
        return set(self.root.file.machines) <= set(library.file.machines)

    def is_optional(self, user: Module, name: str) -> bool:
        return name in user.file.facts.weak_libraries

    def not_found(self, name: str, found: Found) -> str:
        if found.reach is Reach.WRONG_MACHINE and found.module:
            have, need = found.module.file.facts.machine, self.root.file.facts.machine
            return (
                f"Library not loaded: {name}: incompatible architecture (have {have}, need {need})"
            )
        return f"Library not loaded: {name}"

    def bind(self, user: Module, item: Import) -> Binding:
        machines = set(item.machines or user.file.machines) & set(self.root.file.machines)
        if not item.library:
            for module in self.candidates(item.key):
                if module is not user and (export := _export(module, item.key, machines)):
                    return Binding(State.BOUND, module, export)
            return Binding(State.UNBOUND, error=f"symbol not found in flat namespace '_{item.key}'")
        found = self.needs[user][item.library]
        binding = self._within(found, item.key, machines, _LONGEST_CHAIN)._replace(
            library=item.library
        )
        if binding.state is not State.REFUSED:
            return binding
        if item.weak:
            return binding._replace(state=State.UNBOUND)
        error = f"Symbol not found: _{item.key}, expected in {item.library}"
        return binding._replace(provider=found.module, error=error)

    def _within(self, found: Found, name: str, machines: set[str], depth: int) -> Binding:
        """In one library, or in those that it exports again."""
        module = found.module
        if not module or module not in self.order or not module.file.whole("exports"):
            return Binding(State.OUTSIDE)
        export = _export(module, name, machines)
        if export and not export.forwarder:
            return Binding(State.BOUND, module, export)
        onward = [(library, name) for library in module.file.facts.reexports]
        if export and export.forwarder:
            library, _, other = export.forwarder.rpartition(":")
            onward = [(library, other)]
        # Halving the depth keeps a web of re-exports from taking exponential time.
        results = [
            self._within(self.needs[module][library], other, machines, depth // 2)
            for library, other in onward
            if depth
        ]
        best = min(results, key=lambda binding: binding.state.value, default=Binding(State.REFUSED))
        return (
            best._replace(provider=module, export=export)
            if export and best.state is State.BOUND
            else best
        )


def _export(module: Module, name: str, machines: set[str]) -> Export | None:
    exports = module.exports.get(name, ())
    return next((e for e in exports if not e.machines or machines <= set(e.machines)), None)
