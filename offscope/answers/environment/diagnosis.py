"""Problems that have one cause, told by the packages that are involved."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from offscope.answers.environment import names
from offscope.answers.environment.owners import Owner
from offscope.answers.environment.problems import Problem, ProblemKind
from offscope.answers.environment.python import EnvironmentLoading
from offscope.answers.promises import is_extension
from offscope.grouping import grouped
from offscope.model import SearchFolder
from offscope.names.text import natural
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Module


class Party(NamedTuple):
    """A package, or the path of a file that none owns."""

    name: str
    version: str = ""
    kind: str = ""  # of the package, which says who installs it

    @property
    def is_package(self) -> bool:
        return bool(self.kind)


class Pin(NamedTuple):
    """What a package asks for, and does not get."""

    asker: Party
    name: str
    specifier: str


class Diagnosis(NamedTuple):
    kind: ProblemKind
    users: tuple[Party, ...]  # whose modules fail, those that are imported first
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
    lacks_only_the_driver: bool = False
    is_too_old: bool = False  # the provider lacks a symbol version, and those only ever grow
    is_partial: bool = False  # most extensions of the first import load, so it may do without these

    @property
    def user(self) -> Party | None:
        """None where several packages suffer the same."""
        return self.users[0] if len(self.users) == 1 else None


def party_of(owner: Owner) -> Party:
    return Party(owner.name, owner.version, owner.package.kind)


class Diagnostician:
    def __init__(self, loading: EnvironmentLoading) -> None:
        self._loading = loading

    def party(self, module: Module) -> Party:
        owner = self._loading.owner(module)
        return party_of(owner) if owner else Party(module.file.path)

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
            return self._cause(problem, odd_ones_out)

        odd_ones_out = self._odd_ones_out(problems)
        for own in grouped(problems, cause).values():
            once = {(problem.module, problem.subject): problem for problem in reversed(own)}
            diagnosis = self._diagnosis(own)._replace(is_optional=is_optional(own[0]))
            found.append((diagnosis, list(once.values())[::-1]))
        return found

    def _odd_ones_out(self, problems: list[Problem]) -> set[Owner]:
        """The packages that are the one cause of several others' misfits, as an old libstdc++ is."""
        loading, found = self._loading, set()
        misfits = (own for own in problems if own.kind is ProblemKind.MISFIT)
        by_provider = grouped(misfits, lambda own: own.library and loading.owner(own.library))
        for provider, against in by_provider.items():
            if not provider:
                continue
            by_user = grouped(against, lambda own: self.party(own.module))
            pins = [self._pin(own, provider) for own in by_user.values()]
            agree = all(pins) and len({pin.specifier for pin in pins if pin}) == 1
            # Two extensions that were built for two other releases have a fix each.
            if agree or len(by_user) > 2 or _is_too_old(against):
                found.add(provider)
        return found

    def _cause(self, problem: Problem, odd_ones_out: set[Owner]) -> tuple[object, ...]:
        if problem.damage:
            return problem.kind, problem.damage.package, problem.damage.state
        if problem.demand:
            return problem.kind, problem.demand.requirement.name
        provider = self.party(problem.library) if problem.library else None
        # A stray library, which no package owns, is the same one for all who meet it too.
        if problem.library and self._loading.owner(problem.library) in (None, *odd_ones_out):
            return problem.kind, provider
        return problem.kind, self.party(problem.module), provider

    def _diagnosis(self, problems: list[Problem]) -> Diagnosis:
        loading, first = self._loading, problems[0]
        modules = sorted(
            (problem.module for problem in problems), key=lambda own: loading.site(own) is None
        )
        refused = [problem for problem in problems if problem.error] or problems
        imports = self._imports(refused)
        roots = (problem.process.root.file.name for problem in problems)
        found = Diagnosis(
            kind=first.kind,
            users=tuple(dict.fromkeys(map(self.party, modules))),
            is_partial=bool(imports) and self._is_partial(imports[0], refused),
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
            drivers = (origin_of(problem.subject) is Origin.DRIVER for problem in problems)
            other = first.other_release if found.user else None
            return found._replace(
                provider=self.party(other) if other else None,
                library=posixpath.basename(first.subject),
                lacks_only_the_driver=all(drivers),
            )
        provider = loading.owner(first.library)
        return found._replace(
            provider=self.party(first.library),
            pin=self._pin(problems, provider) if provider else None,
            library=first.library.file.name,
            found_through=loading.search_folder(first.library),
            is_too_old=_is_too_old(problems),
        )

    def _imports(self, problems: list[Problem]) -> tuple[str, ...]:
        """Through the package's extensions, or through a library that its Python code loads."""
        loading = self._loading
        roots = dict.fromkeys(problem.process.root for problem in problems)
        entries = [root for root in roots if root in loading.extensions]
        if not entries and problems[0].kind.is_certain:
            entries = [root for root in roots if self._is_loaded_by_python_code(root)]
        turns = {}
        for root in entries:
            if name := self._import_name(root):
                owner = loading.owner(root)
                # A package may bring further imports, as torch does functorch.
                turns[name] = (len(owner.kin), name != owner.name) if owner else (0, True)
        found = sorted(turns, key=lambda name: (turns[name], name))
        # Python's own extensions lie outside site-packages.
        found += (root.file.name.partition(".")[0] for root in roots if _is_pythons_own(root))
        # Where a package fails, so do the packages inside it.
        tops = tuple(f"{name}." for name in found)
        return tuple(name for name in found if not name.startswith(tops))

    def _import_name(self, module: Module) -> str:
        site = self._loading.site(module)
        return "" if site is None else names.import_name(module.file.path.removeprefix(site))

    def _is_partial(self, name: str, problems: list[Problem]) -> bool:
        """Which extensions an import loads is written in Python code, which is not read."""
        stopped = {problem.process.root for problem in problems}
        own = [module for module in self._loading.extensions if self._import_name(module) == name]
        failing = [module.file.name for module in stopped.intersection(own)]
        is_main = any(names.is_main_extension(file_name, name) for file_name in failing)
        return not is_main and 2 * len(failing) < len(own)

    def _is_loaded_by_python_code(self, module: Module) -> bool:
        """As libtorchaudio.so is beside its package's extensions, and torchvision/_C.so by itself."""
        loading = self._loading
        inner = module.file.path.removeprefix(loading.site(module) or "")
        return inner.count("/") < 2 or loading.owner(module) in loading.extensions.values()

    def _pin(self, problems: list[Problem], provider: Owner) -> Pin | None:
        """The module's own package may ask for no version, while one that imports it does."""
        for modules in ([own.module for own in problems], [own.process.root for own in problems]):
            owners = filter(None, dict.fromkeys(map(self._loading.owner, modules)))
            if unmet := list(filter(None, (next(own.unmet_on(provider), None) for own in owners))):
                # Of several lower bounds, the highest serves all.
                asker, wanted, _ = max(unmet, key=lambda own: natural(own.requirement.specifier))
                return Pin(party_of(asker), wanted.name, wanted.specifier)
        return None


def _is_too_old(problems: list[Problem]) -> bool:
    return all(problem.lacks_a_version for problem in problems)


def _is_pythons_own(module: Module) -> bool:
    folder = posixpath.basename(module.file.folder)
    return folder in ("lib-dynload", "DLLs") and is_extension(module.file)
