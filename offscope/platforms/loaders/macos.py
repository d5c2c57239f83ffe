"""macOS's loader. A universal file is loaded one slice at a time, and the worst outcome counts."""

from collections.abc import Iterable
from functools import cached_property

from offscope.model import Import
from offscope.platforms.loaders.dyld import SliceProcess, machines_in_use
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State

# From the best to the worst.
_REACHES = (Reach.PATH, Reach.ASSUMED, Reach.UNREAD, Reach.OUTSIDE, Reach.UNREACHED)


class MacProcess(Process):
    opens_modules = frozenset(("dlopen",))

    @cached_property
    def _slices(self) -> dict[str, SliceProcess]:
        hosts = self.host._slices if isinstance(self.host, MacProcess) else {}
        return {
            machine: SliceProcess(self.layout, self.root, hosts.get(machine), machine)
            for machine in machines_in_use(self.root)
        }

    def _needing(self, user: Module, name: str) -> list[SliceProcess]:
        loading = (part for part in self._slices.values() if user in part.order)
        return [part for part in loading if name in part.slice(user).needed]

    def _need(self, user: Module, name: str) -> Found:
        """That one slice has loaded a library does not help another, so each is asked again."""
        self._loaded.pop(name, None)
        return super()._need(user, name)

    def find(self, user: Module, name: str) -> Found:
        parts = self._needing(user, name)
        required = [part for part in parts if not part.is_optional(user, name)] or parts
        found = (part.needs[user].get(name, Found(Reach.OUTSIDE)) for part in required)
        return max(found, key=_badness, default=Found(Reach.OUTSIDE))

    def loaded_names(self, module: Module) -> Iterable[str]:
        return ()

    def runs_with(self, library: Module) -> bool:
        return any(part.runs_with(library) for part in self._slices.values())

    def is_optional(self, user: Module, name: str) -> bool:
        return all(part.is_optional(user, name) for part in self._needing(user, name))

    def from_system(self, name: str) -> bool:
        searches = [(part, user) for user in self.order for part in self._needing(user, name)]
        by_search_path = all(part.finds_in_system(user, name) for part, user in searches)
        return super().from_system(name) or (bool(searches) and by_search_path)

    def not_found(self, name: str, found: Found) -> str:
        failing = {
            part.machine: part.why_not_found(user, name)
            for user in self.order
            for part in self._needing(user, name)
            if part.needs[user].get(name) == found
        }
        error = f"Library not loaded: {name}"
        if why := next(filter(None, failing.values()), None):
            return f"{error}: {why}"
        return error + self._only_on(list(failing))

    def bind(self, user: Module, item: Import) -> Binding:
        bindings = {
            machine: part.bind(user, item)
            for machine, part in self._slices.items()
            if user in part.order and (not item.machines or machine in item.machines)
        }
        if not bindings:
            return Binding(State.OUTSIDE, library=item.library)  # Its slice is never loaded.
        worst = max(bindings.values(), key=lambda binding: binding.state.value)
        if not worst.error:
            return worst
        failing = [machine for machine, found in bindings.items() if found.state is worst.state]
        return worst._replace(error=worst.error + self._only_on(failing))

    def _only_on(self, machines: list[str]) -> str:
        return f" (on {', '.join(machines)})" if 0 < len(machines) < len(self._slices) else ""


def _badness(found: Found) -> int:
    return _REACHES.index(found.reach) if found.reach in _REACHES else len(_REACHES)
