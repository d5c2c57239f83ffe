"""Goes through every process of an environment, and finds its problems."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from functools import cached_property

from offscope.answers.environment import names
from offscope.answers.environment.absence import Absence
from offscope.answers.environment.owners import Owner
from offscope.answers.environment.problems import Problem, ProblemKind
from offscope.answers.environment.python import EnvironmentLoading
from offscope.answers.environment.unbound import Unbound
from offscope.answers.promises import is_extension
from offscope.grouping import grouped
from offscope.model import Damage, Import
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Binding, Found, Process, Reach, State


class Examiner:
    def __init__(self, loading: EnvironmentLoading) -> None:
        self._loading, self._environment = loading, loading.environment
        damage = self._environment.damage
        self._damage = grouped(damage, lambda found: posixpath.basename(found.path).lower())

    def problems(self) -> Iterator[Problem]:
        """For each process that a problem stops. A module is judged once for each set of libraries."""
        loading = self._loading
        judged: dict[tuple[object, ...], list[Problem]] = {}
        for root, process in loading.processes.items():
            if not loading.is_in_use(root):
                continue
            for module in process.order:
                needs = process.needs[module].values()
                key = module, *((found.reach, found.module) for found in needs)
                if key not in judged:
                    judged[key] = list(self._of_module(process, module))
                yield from (self._in_process(problem, process) for problem in judged[key])
        yield from self._for_another_machine()

    def _in_process(self, problem: Problem, process: Process) -> Problem:
        """Packages ship plug-ins for many releases of a library that they do not ask for, as for MPI."""
        loading, library = self._loading, problem.library
        problem = problem._replace(process=process)
        if problem.kind is not ProblemKind.MISFIT or not library or loading.is_entry(process.root):
            return problem
        user = loading.owner(problem.module)
        is_asked_for = user and loading.owner(library) in user.kin
        if is_asked_for or loading.site(library) is not None or loading.search_folder(library):
            return problem
        is_optional = origin_of(library.file.facts.soname or "") is Origin.UNKNOWN
        return problem._replace(kind=ProblemKind.PLUG_IN) if is_optional else problem

    def _of_module(self, process: Process, module: Module) -> Iterator[Problem]:
        lacking: list[Problem] = []
        for name, found in process.needs[module].items():
            if not _is_optional(process, module, name):
                lacking += self._of_library(process, module, name, found)
        misfits = list(self._of_symbols(process, module, lacking))
        # A release that does not fit is one fault, wherever it keeps the library.
        blamed = {problem.library for problem in misfits}
        yield from (
            p for p in lacking if p.kind is not ProblemKind.MOVED or p.library not in blamed
        )
        yield from misfits
        if module.file.facts.executable_stack and self._refuses_executable_stack(process):
            error = "cannot enable executable stack as shared object requires"
            yield Problem(ProblemKind.EXECUTABLE_STACK, process, module, "executable stack", error)

    def _of_symbols(
        self, process: Process, module: Module, lacking: list[Problem]
    ) -> Iterator[Problem]:
        lacks_a_library = any(problem.library is None for problem in lacking)
        for item, binding in self._loading.bindings_in(process, module).items():
            if binding.state is State.REFUSED and not item.delay:
                yield self._misfit(process, module, item, binding)
            elif binding.state is State.UNBOUND and not (item.weak or lacks_a_library):
                yield from self._unbound(process, module, item, binding)
        for subject, binding in process.other_refusals(module):
            library = process.needs[module].get(binding.library or "")
            if binding.state is State.REFUSED and library and subject not in module.exports:
                problem = Problem(ProblemKind.MISFIT, process, module, subject, binding.error)
                yield problem._replace(library=library.module)

    def _refuses_executable_stack(self, process: Process) -> bool:
        """dlopen does from glibc 2.41 on. That release brought a version of its own."""
        libraries = (module.file.facts for module in process.order)
        is_recent = any("GLIBC_2.41" in facts.versions for facts in libraries)
        return is_recent and self._loading.site(process.root) is not None

    def _of_library(
        self, process: Process, module: Module, name: str, found: Found
    ) -> Iterator[Problem]:
        error = process.not_found(name, found)
        problem = Problem(ProblemKind.NOT_ON_SYSTEM, process, module, name, error)
        if found.reach is Reach.UNREAD:
            return
        if found.reach is Reach.UNREACHED:
            yield problem._replace(kind=ProblemKind.MOVED, library=found.module)
        elif found.module and found.module in process.order:
            if damage := self._overwritten(module, found.module):
                yield problem._replace(
                    kind=ProblemKind.DAMAGED, error="", library=found.module, damage=damage
                )
        elif process.layout.whole:
            yield from self._not_found(problem, found)

    def _not_found(self, problem: Problem, found: Found) -> Iterator[Problem]:
        process, module, name = problem.process, problem.module, problem.subject
        absence = Absence(self._loading, module, name)
        problem = problem._replace(other_release=next(iter(absence.other_releases), None))
        if damage := self._lost(module, absence.file_names):
            yield problem._replace(kind=ProblemKind.DAMAGED, damage=damage)
        elif demand := absence.dependence():
            if demand.present:
                yield problem._replace(kind=ProblemKind.DROPPED, demand=demand)
            elif not self._environment.has_unseen_packages:
                yield problem._replace(kind=ProblemKind.ABSENT_PACKAGE, demand=demand)
        elif found.reach is Reach.WRONG_MACHINE and not process.from_system(name):
            yield problem._replace(kind=ProblemKind.OTHER_MACHINE)
        elif self._must_be_on_system(process, name):
            yield problem

    def _damage_for(self, module: Module, name: str) -> list[Damage]:
        """Another package's copy of a library matters only to those who depend on that package."""
        owner, owners = self._loading.owner(module), self._loading.owners.all
        damage = self._damage.get(posixpath.basename(name).lower(), [])
        return sorted(damage, key=lambda found: not owner or owners[found.package] not in owner.kin)

    def _lost(self, module: Module, file_names: list[str]) -> Damage | None:
        damage = (found for name in file_names for found in self._damage_for(module, name))
        return next((found for found in damage if found.state != "overwritten"), None)

    def _overwritten(self, module: Module, library: Module) -> Damage | None:
        """The overwriting of `library`, unless the module wants the package that overwrote it."""
        user, owners = self._loading.owner(module), self._loading.owners.all
        writer = self._loading.owner(library)
        for damage in self._damage_for(module, library.file.name):
            if damage.path != library.file.path or user is writer:
                continue
            if not user or owners[damage.package] in user.kin or writer not in user.kin:
                return damage
        return None

    def _must_be_on_system(self, process: Process, name: str) -> bool:
        environment, origin = self._environment, origin_of(name)
        if not environment.system_folders or process.root.file.format != "elf":
            return False
        if origin is Origin.DRIVER:  # A container gets these when it is started.
            return environment.location != "/"
        # musl's one library answers to all of glibc's names.
        return origin not in (Origin.GLIBC, Origin.MUSL) or name.startswith("libgcc_s")

    def _misfit(self, process: Process, module: Module, item: Import, binding: Binding) -> Problem:
        library = binding.provider
        near_miss = names.near_miss(library, item.name or "") if library else None
        problem = Problem(
            ProblemKind.MISFIT, process, module, item.key, binding.error, item, library
        )
        return self._with_damage(problem._replace(near_miss=near_miss))

    def _with_damage(self, problem: Problem) -> Problem:
        """An overwritten library is the cause of whatever it lacks."""
        damage = problem.library and self._overwritten(problem.module, problem.library)
        return problem._replace(kind=ProblemKind.DAMAGED, damage=damage) if damage else problem

    def _unbound(
        self, process: Process, module: Module, item: Import, binding: Binding
    ) -> Iterator[Problem]:
        found = Unbound(self._loading, process, module, item.name or "")
        if process.in_doubt or found.may_be_supplied:
            return
        problem = Problem(ProblemKind.MISFIT, process, module, item.key, binding.error, item)
        if suspect := found.suspect():
            blamed = problem._replace(library=suspect.library, near_miss=suspect.near_miss)
            yield self._with_damage(blamed)
        elif found.is_nowhere:
            yield problem._replace(kind=ProblemKind.UNDEFINED)

    def _for_another_machine(self) -> Iterator[Problem]:
        """A package none of whose extensions is for this processor, as after Rosetta on a Mac."""
        loading, served = self._loading, set(self._loading.extensions.values())
        for module in loading.layout.modules:
            owner = loading.owner(module)
            if not owner or owner in served or loading.is_native(module):
                continue
            if module.file.format in self._formats and self._is_only_for_others(owner, module):
                error = f"{module.file.name} is for {module.file.facts.machine}"
                process = loading.home[module]
                yield Problem(ProblemKind.OTHER_MACHINE, process, module, module.file.name, error)

    def _is_only_for_others(self, owner: Owner, module: Module) -> bool:
        is_portable = all(tag.endswith("-any") for tag in owner.package.tags)
        return not is_portable and is_extension(module.file)

    @cached_property
    def _formats(self) -> set[str]:
        layout = self._loading.layout
        every = (*layout.modules, *layout.system)
        return {module.file.format for module in every if self._loading.is_native(module)}


def _is_optional(process: Process, module: Module, name: str) -> bool:
    if not process.ignore_case:
        return process.is_optional(module, name)
    imports = [item for item in module.file.imports if item.library == name]
    return bool(imports) and all(item.delay for item in imports)
