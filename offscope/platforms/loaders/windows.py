"""Windows' loader: each import is asked of one DLL, which is found by its file name."""

import posixpath
from collections.abc import Iterable, Iterator
from functools import cached_property

from offscope.model import Export, Import
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State

_LONGEST_FORWARD = 32
# The other machines whose DLLs a process of each kind can load.
_ALSO_RUNS = {
    "x86_64": ("arm64ec", "arm64x"),
    "arm64": ("arm64x",),
    "arm64ec": ("x86_64", "arm64x"),
    "arm64x": ("arm64",),
}


class WindowsProcess(Process):
    ignore_case = hosts_add_folders = True
    opens_modules = frozenset(f"LoadLibrary{ex}{text}" for ex in ("", "Ex") for text in "AW")

    def find(self, user: Module, name: str) -> Found:
        name = name if "." in name else f"{name}.dll"
        # Windows answers for an API set itself, whatever stubs of that name a build ships.
        if name.lower().startswith(("api-ms-", "ext-ms-")) and origin_of(name) is Origin.WINDOWS:
            return Found(Reach.OUTSIDE)
        return super().find(user, name)

    def search_path(self, user: Module, name: str) -> Iterator[str]:
        """The program's folder. Python and most hosts of plug-ins add that of the module they load."""
        python = self.layout.interpreter
        host = self.host.root if self.host else None
        for module in filter(None, (self.root, host, python.program if python else None)):
            yield posixpath.join(posixpath.dirname(module.path), name)

    def relies_on_paths(self, user: Module) -> bool:
        """No: PATH and `add_dll_directory` may lead anywhere, and no file records them."""
        return False

    def loaded_names(self, module: Module) -> Iterable[str]:
        return [module.file.name.lower()]

    def runs_with(self, library: Module) -> bool:
        mine, theirs = self.root.file.facts.machine or "", library.file.facts.machine
        return theirs == mine or theirs in _ALSO_RUNS.get(mine, ())

    def not_found(self, name: str, found: Found) -> str:
        if found.reach is Reach.WRONG_MACHINE and found.module:
            machine = found.module.file.facts.machine
            return f"{name} is not a valid Win32 application (error 193): it is for {machine}"
        return f"{name}: The specified module could not be found (error 126)"

    @cached_property
    def _tables(self) -> dict[Module, dict[str, Export]]:
        return {}

    def _export(self, module: Module, key: str) -> Export | None:
        file = module.file
        emulated = file.ec_exports and self.root.file.facts.machine in ("x86_64", "arm64ec")
        if not emulated and not key.startswith("#"):
            return next(iter(module.exports.get(key, ())), None)
        if module not in self._tables:
            exports = file.ec_exports if emulated else file.exports
            self._tables[module] = {f"#{e.ordinal}": e for e in exports} | {
                e.bare: e for e in exports
            }
        return self._tables[module].get(key)

    def bind(self, user: Module, item: Import) -> Binding:
        name = item.library or ""
        return self._follow(
            user, name, self.needs[user].get(name) or self.find(user, name), item.key
        )

    def _follow(self, user: Module, name: str, found: Found, key: str, via: str = "") -> Binding:
        first = Binding(State.OUTSIDE)
        for _ in range(_LONGEST_FORWARD):
            module = found.module
            if found.reach is Reach.WRONG_MACHINE and via:
                return first._replace(state=State.REFUSED, error=via + self.not_found(name, found))
            if not module or found.reach in (Reach.WRONG_MACHINE, Reach.UNREAD):
                return first._replace(state=State.OUTSIDE, library=name)
            if not (export := self._export(module, key)):
                if not module.file.whole("exports"):
                    return first._replace(state=State.OUTSIDE)
                error = f"{key} in {name}: The specified procedure could not be found (error 127)"
                if key.startswith("#"):
                    error = f"The ordinal {key[1:]} could not be located in {name} (error 182)"
                return Binding(State.REFUSED, first.provider or module, None, via + error, name)
            if not first.provider:
                first = Binding(State.BOUND, module, export)
            if not export.forwarder:
                return first._replace(library=name)
            name, key = _forwarded(export.forwarder)
            found = self._loaded.get(name.lower()) or self.find(user, name)
            via = f"forwarded to {export.forwarder}: "
        return first._replace(state=State.REFUSED, error="its forwarders form a loop")

    def other_refusals(self, user: Module) -> Iterator[tuple[str, Binding]]:
        """A forwarder that leads nowhere fails whoever imports it, in the build or not."""
        for export in user.file.exports:
            if export.forwarder:
                name, key = _forwarded(export.forwarder)
                via = f"forwarded to {export.forwarder}: "
                yield export.key, self._follow(user, name, self.find(user, name), key, via)


def _forwarded(forwarder: str) -> tuple[str, str]:
    """The DLL's name may hold dots itself."""
    name, _, key = forwarder.rpartition(".")
    has_suffix = name.lower().endswith((".dll", ".exe", ".drv", ".sys"))
    return name if has_suffix else f"{name}.dll", key
