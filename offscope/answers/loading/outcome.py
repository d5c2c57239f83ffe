"""What the loaders do with one build: every process that it can start, and every binding."""

import posixpath
from collections import defaultdict
from functools import cached_property

from offscope.model import Import
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.elf import ElfProcess
from offscope.platforms.loaders.layout import Layout, Module
from offscope.platforms.loaders.macos import MacProcess
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State
from offscope.platforms.loaders.windows import WindowsProcess

LOADERS: dict[str, type[Process]] = {"elf": ElfProcess, "pe": WindowsProcess, "mach-o": MacProcess}


class Loading:
    """Each program is started, and so is each library that nothing else brings in."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.by_path = {module.file.path: module for module in layout.modules}
        self.processes: dict[Module, Process] = {}  # by their roots
        self.home: dict[Module, Process] = {}  # the first process that holds each module
        self._hosted: dict[Module, list[Process]] = {}
        for module in self.in_turn():
            if module.is_program or module not in self.home:
                self.processes[module] = process = self.start(module)
                for loaded in process.order:
                    self.home.setdefault(loaded, process)
        self.bindings = {
            module: {item: process.bind(module, item) for item in module.file.imports}
            for module, process in self.home.items()
        }

    def in_turn(self) -> list[Module]:
        """The build's own modules come first, so that a consumer cannot hide what is wrong in it."""
        modules = self.layout.modules
        needed = {posixpath.basename(name).lower() for m in modules for name in m.file.needed}

        def turn(module: Module) -> tuple[bool, bool, bool]:
            names = (module.file.path, *module.file.links, module.file.facts.soname or "")
            asked_for = any(posixpath.basename(name).lower() in needed for name in names)
            return module.given, not module.is_program, asked_for

        return sorted(modules, key=turn)

    def start(self, module: Module, host: Process | None = None) -> Process:
        return LOADERS[module.file.format](self.layout, module, host)

    def is_in_use(self, module: Module) -> bool:
        """Every module of a build is meant to load somewhere."""
        return True

    def needs(self, module: Module) -> dict[str, Found]:
        return self.home[module].needs[module]

    def bindings_in(self, process: Process, module: Module) -> dict[Import, Binding]:
        """Those that may fail in this process. Most processes bind a module as its first one did."""
        unsettled, providers = self._summary[module]
        home = self.home[module]
        if process is home:
            return unsettled
        same_libraries = all(
            found.module is home.needs[module][name].module
            for name, found in process.needs[module].items()
        )
        again = (
            unsettled
            if same_libraries and providers <= process.order.keys()
            else self.bindings[module]
        )
        return {item: process.bind(module, item) for item in again}

    @cached_property
    def _summary(self) -> dict[Module, tuple[dict[Import, Binding], set[Module]]]:
        return {
            module: (
                {item: found for item, found in bindings.items() if found.state is not State.BOUND},
                {found.provider for found in bindings.values() if found.provider},
            )
            for module, bindings in self.bindings.items()
        }

    @cached_property
    def _hosts(self) -> list[Process]:
        def opens_modules(process: Process) -> bool:
            imports = (item.name for module in process.order for item in module.file.imports)
            return not process.opens_modules.isdisjoint(imports)

        return [p for root, p in self.processes.items() if root.is_program and opens_modules(p)]

    def hosted(self, process: Process) -> list[Process]:
        """The same library, opened by each of the programs that open modules at run time."""
        root = process.root
        if root not in self._hosted:
            hosts = (h for h in self._hosts if type(h) is type(process) and h.runs_with(root))
            self._hosted[root] = (
                [] if root.is_program else [self.start(root, host) for host in hosts]
            )
        return self._hosted[root]

    def helpful_host(self, process: Process, module: Module, name: str) -> Module | None:
        """A program of the build in whose process a needed library is found."""
        for hosted in self.hosted(process):
            found = hosted.needs.get(module, {}).get(name)
            if found and found.reach is Reach.PATH and hosted.host:
                return hosted.host.root
        return None

    def outside_libraries(self) -> dict[str, list[Module]]:
        found: dict[str, list[Module]] = {}
        for module in self.layout.modules:
            for name, need in self.needs(module).items():
                if not need.module and not module.given:
                    found.setdefault(name, []).append(module)
        return found

    def unseen_libraries(self) -> list[str]:
        """Those of the operating system and of Python are left out: the floors and tags cover them."""
        names: dict[str, str] = {}
        for module, process in self.home.items():
            if not self.is_in_use(module):
                continue
            for name, need in self.needs(module).items():
                origin = origin_of(name)
                if not (need.module or origin.in_every_system or origin is Origin.PYTHON):
                    names.setdefault(name.lower() if process.ignore_case else name, name)
        return sorted(names.values())

    @cached_property
    def users(self) -> dict[str, dict[str, list[Module]]]:
        """Which modules bind to each export, by the library's path and the export's key."""
        found: dict[str, dict[str, list[Module]]] = defaultdict(lambda: defaultdict(list))
        for module, bindings in self.bindings.items():
            for binding in bindings.values():
                if binding.provider and binding.export:
                    found[binding.provider.file.path][binding.export.key].append(module)
        return {path: dict(names) for path, names in found.items()}

    @cached_property
    def linked(self) -> set[Module]:
        """The modules that another asks for."""
        return {f.module for module in self.home for f in self.needs(module).values() if f.module}
