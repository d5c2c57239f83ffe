"""Problems that have one cause, told by the packages that are involved."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from offscope.answers.environment import names
from offscope.answers.environment.owners import Owner
from offscope.answers.environment.problems import Problem, ProblemKind
from offscope.answers.environment.python import EnvironmentLoading
from offscope.grouping import grouped
from offscope.model import SearchFolder
from offscope.platforms.loaders.layout import Module


class Party(NamedTuple):
    """A package, or the path of a file that none owns."""

    name: str
    version: str = ""
    is_package: bool = True


class Pin(NamedTuple):
    """What a package asks for, and does not get."""

    asker: Party
    name: str
    specifier: str


class Diagnosis(NamedTuple):
    kind: ProblemKind
    user: Party | None  # None where several packages suffer the same
    provider: Party | None = None
    imports: tuple[str, ...] = ()  # that fail, the most basic first
    stopped: tuple[str, ...] = ()  # the programs and libraries that fail, if no import does
    pin: Pin | None = None
    library: str = ""  # the name of the one that is missing or damaged
    state: str = ""  # of a damaged library
    overwritten_by: Party | None = None
    found_through: SearchFolder | None = None
    is_optional: bool = False  # nothing shows that anybody needs the modules which fail
    loads: bool = False  # all the same: the library that overwrote another has every import
    is_too_old: bool = False  # the provider lacks a symbol version, and those only ever grow


def party_of(owner: Owner) -> Party:
    return Party(owner.name, owner.version)


class Diagnostician:
    def __init__(self, loading: EnvironmentLoading) -> None:
        self._loading = loading

    def party(self, module: Module) -> Party:
        owner = self._loading.owner(module)
        return party_of(owner) if owner else Party(module.file.path, is_package=False)

    def by_cause(self, problems: Iterable[Problem]) -> list[tuple[Diagnosis, list[Problem]]]:
        """One misfit is one cause, however many modules it stops. Each problem is listed once."""
        loading, found, problems = self._loading, [], list(problems)
        stopped = {problem.process.root for problem in problems}
        working = {owner for root, owner in loading.extensions.items() if root not in stopped}

        def is_optional(problem: Problem) -> bool:
            """Where other extensions of its package load, a module in doubt is taken to be optional."""
            root = problem.process.root
            is_vital = root in loading.extensions and loading.owner(root) not in working
            return not (problem.kind.is_certain or is_vital or root.is_program)

        def cause(problem: Problem) -> tuple[object, ...]:
            if is_optional(problem) and problem.kind is not ProblemKind.PLUG_IN:
                return (problem.kind,)
            return self._cause(problem)

        for own in grouped(problems, cause).values():
            once = {(problem.module, problem.subject): problem for problem in reversed(own)}
            diagnosis = self._diagnosis(own)._replace(is_optional=is_optional(own[0]))
            found.append((diagnosis, list(once.values())[::-1]))
        return found

    def _cause(self, problem: Problem) -> tuple[object, ...]:
        if problem.damage:
            return problem.kind, problem.damage.package, problem.damage.state
        if problem.demand:
            return problem.kind, problem.demand[1].name
        provider = self.party(problem.library) if problem.library else None
        if problem.library and not self._loading.owner(problem.library):
            return problem.kind, provider  # It is the same stray library for all who meet it.
        return problem.kind, self.party(problem.module), provider

    def _diagnosis(self, problems: list[Problem]) -> Diagnosis:
        loading, first = self._loading, problems[0]
        users = {self.party(problem.module) for problem in problems}
        imports = self._imports([problem for problem in problems if problem.error] or problems)
        roots = (problem.process.root.file.name for problem in problems)
        found = Diagnosis(
            kind=first.kind,
            user=users.pop() if len(users) == 1 else None,
            imports=imports,
            stopped=() if imports else tuple(dict.fromkeys(roots)),
        )
        if first.damage:
            return found._replace(
                provider=party_of(loading.owners.all[first.damage.package]),
                library=posixpath.basename(first.damage.path),
                state=first.damage.state,
                loads=not any(problem.error for problem in problems),
                overwritten_by=self.party(first.library) if first.library else None,
            )
        if first.demand:
            asker, requirement, present = first.demand
            pin = Pin(party_of(asker), requirement.name, requirement.specifier)
            return found._replace(
                provider=party_of(present) if present else None,
                pin=self._pin(problems, present) if present else pin,
                library=posixpath.basename(first.subject),
            )
        if not first.library:
            return found
        provider = loading.owner(first.library)
        return found._replace(
            provider=self.party(first.library),
            pin=self._pin(problems, provider) if provider else None,
            library=first.library.file.name,
            found_through=loading.search_folder(first.library),
            is_too_old=all("' not found" in problem.error for problem in problems),
        )

    def _imports(self, problems: list[Problem]) -> tuple[str, ...]:
        """Through the package's extensions, or through a library that its Python code loads."""
        loading = self._loading
        roots = dict.fromkeys(problem.process.root for problem in problems)
        entries = [root for root in roots if root in loading.extensions]
        if not entries and problems[0].kind.is_certain:
            entries = [root for root in roots if self._is_loaded_by_python_code(root)]
        places = {}
        for root in entries:
            if (site := loading.site(root)) is not None:
                name, owner = (
                    names.import_name(root.file.path.removeprefix(site)),
                    loading.owner(root),
                )
                # A package may bring further imports, as torch does functorch.
                places[name] = (
                    (len(owner.kin), name != owner.name, name) if owner else (0, True, name)
                )
        found = sorted(places, key=places.__getitem__)
        # Where a package fails, so do the packages inside it.
        tops = tuple(f"{name}." for name in found)
        return tuple(name for name in found if not name.startswith(tops))

    def _is_loaded_by_python_code(self, module: Module) -> bool:
        """As libtorchaudio.so is beside its package's extensions, and torchvision/_C.so by itself."""
        loading = self._loading
        inner = module.file.path.removeprefix(loading.site(module) or "")
        return inner.count("/") < 2 or loading.owner(module) in loading.extensions.values()

    def _pin(self, problems: list[Problem], provider: Owner) -> Pin | None:
        """The module's own package may ask for no version, while one that imports it does."""
        modules = (module for own in problems for module in (own.module, own.process.root))
        for owner in filter(None, dict.fromkeys(map(self._loading.owner, modules))):
            for asker, requirement in owner.unmet_on(provider):
                return Pin(party_of(asker), requirement.name, requirement.specifier)
        return None
