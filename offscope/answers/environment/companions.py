"""An input as it would be installed beside other packages, which supply it and are not judged."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from offscope.answers.environment.diagnosis import Diagnosis, Party
from offscope.answers.environment.health import Health
from offscope.answers.environment.problems import Problem, ProblemKind
from offscope.answers.installation import Installation, fitting
from offscope.grouping import grouped
from offscope.model import Build, Environment, File, Installed, Package
from offscope.names.paths import site_of
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import SITE_PACKAGES, Layout, Module


class Companions:
    def __init__(self, installation: Installation, layout: Layout) -> None:
        build = installation.build
        self._files: dict[str, File] = {}
        self._packages: list[Installed] = []
        self.given = [fitting(companion, installation) for companion in build.beside]
        for number, companion in enumerate(self.given):
            self._install(Layout(companion, ()), f"with/{number}/")
        # By where they are installed, the paths that the input's own modules have in the input.
        self.own_paths = self._install(layout, SITE_PACKAGES)
        environment = Environment(
            location="/environment", packages=tuple(self._packages), has_unseen_packages=True
        )
        files = tuple(self._files.values())
        self.health = Health(Build(path=build.path, files=files, environment=environment))

    def _install(self, layout: Layout, folder: str) -> dict[str, str]:
        """Puts each module where an installer would. One that is in no wheel goes into `folder`."""
        modules = [module for module in layout.modules if not module.given]
        places = {module: _place(module, layout, folder) for module in modules}
        for module, place in places.items():
            file, beside = module.file, place.removesuffix(module.file.name)
            names = [*map(_name, file.links)]
            if layout.build.single and file.facts.soname:
                names.append(file.facts.soname)
            links = tuple(beside + name for name in names)
            self._files[place] = replace(file, path=place, links=links)
        by_package = grouped(modules, lambda module: module.package)
        environment = layout.build.environment
        every = [own.package for own in environment.packages] if environment else []
        for package in dict.fromkeys((*by_package, *every, *layout.build.packages)):
            paths = tuple(places[module] for module in by_package.get(package, ()))
            named = package or Package("", "wheel", name=_name(layout.build.path))
            self._packages.append(Installed(replace(named, root=""), SITE_PACKAGES, paths))
        return {place: module.file.path for module, place in places.items()}

    @cached_property
    def misfits(self) -> list[tuple[Diagnosis, list[Problem]]]:
        """What the input lacks of its own libraries is found without the companions."""
        return self.health.by_cause(filter(self._is_misfit, self.health.problems))

    def _is_misfit(self, problem: Problem) -> bool:
        if problem.module.file.path not in self.own_paths:
            return False
        if problem.kind is ProblemKind.MISFIT and problem.library:
            return problem.library.file.path not in self.own_paths
        return problem.kind is ProblemKind.DROPPED

    @property
    def suppliers(self) -> list[Party]:
        """The companions from which the input's modules take a library."""
        loading = self.health.loading
        needs = (loading.needs(loading.by_path[path]).values() for path in self.own_paths)
        libraries = {found.module for own in needs for found in own if found.module}
        foreign = (module for module in libraries if module.file.path not in self.own_paths)
        return sorted(set(map(self.health.party, foreign)))

    @property
    def unseen_libraries(self) -> list[str]:
        return sorted(set(self._unseen()))

    def _unseen(self) -> Iterator[str]:
        loading = self.health.loading
        for path in self.own_paths:
            for name, found in loading.needs(loading.by_path[path]).items():
                origin = origin_of(name)
                if not (found.module or origin.in_every_system or origin is Origin.PYTHON):
                    yield name


def _name(path: str) -> str:
    return path.replace("\\", "/").rstrip("/").rpartition("/")[2]


def _place(module: Module, layout: Layout, folder: str) -> str:
    path = module.file.path
    if not layout.build.environment:
        return module.path.removeprefix(module.prefix) if module.in_wheel else folder + path
    site = site_of(f"/{module.path}")
    return SITE_PACKAGES + f"/{module.path}".removeprefix(site) if site else folder + path
