"""The answers about one installation. Each is worked out when it is first asked for, and only once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from offscope.answers import floors, hazards, promises, sizes
from offscope.answers.installation import Installation, installations
from offscope.answers.linking import LinkInputs
from offscope.answers.loading.failure import Failure
from offscope.answers.loading.failures import failures_alone
from offscope.answers.loading.outcome import Loading
from offscope.answers.roles import Declared, Interface
from offscope.model import Build, File, Package
from offscope.platforms.knowledge.platforms import Level
from offscope.platforms.loaders.layout import Layout, Module

if TYPE_CHECKING:
    from offscope.answers.environment.companions import Companions
    from offscope.answers.environment.gpus import PackageOnGpu
    from offscope.answers.environment.health import Health
    from offscope.answers.opencl import BrokenIcd
    from offscope.answers.running.libraries import Library, Running


class Answers:
    """The gate, the summary, the sheets, `runs` and `history` all read these, so they cannot disagree."""

    def __init__(
        self,
        installation: Installation,
        declared: Declared | None = None,
        link_inputs: LinkInputs | None = None,
    ) -> None:
        self.installation, self.build = installation, installation.build
        self._declared = declared or Declared()
        self._link_inputs = link_inputs or LinkInputs()
        self._interfaces: dict[str, Interface] = {}

    def owner(self, file: File) -> Package | None:
        return self.loading.layout.owner(file.path)

    @cached_property
    def loading(self) -> Loading:
        """Which library each module finds, and what each import binds to."""
        own = self.installation
        if self.health:
            return self.health.loading
        return Loading(Layout(own.build, own.consumers, own.aliases))

    @cached_property
    def health(self) -> Health | None:
        """For an environment: what happens when one Python imports its packages."""
        if not self.build.environment:
            return None
        from offscope.answers.environment.health import Health

        return Health(self.build, self.installation.consumers)

    @cached_property
    def companions(self) -> Companions | None:
        """How it fits the packages that were given with `--with`."""
        if not self.build.beside:
            return None
        from offscope.answers.environment.companions import Companions

        return Companions(self.installation, self.loading.layout)

    @cached_property
    def failures(self) -> list[Failure]:
        """What keeps a module from loading, as far as one build shows it."""
        return self.health.failures if self.health else failures_alone(self.loading)

    @cached_property
    def outside_libraries(self) -> dict[str, list[Module]]:
        """Each library that is needed and not held, with the modules that need it."""
        return self.loading.outside_libraries()

    @cached_property
    def unseen_libraries(self) -> list[str]:
        """How far `loading` reaches: nothing that is asked of these libraries could be checked."""
        if self.companions:
            return self.companions.unseen_libraries
        return self.loading.unseen_libraries()

    @cached_property
    def floors(self) -> dict[str, list[floors.Need]]:
        """By scale, such as glibc's: what each module needs of the system, the highest first."""
        return floors.floors(self.loading)

    @cached_property
    def breaches(self) -> list[promises.Breach]:
        """Where the contents do not keep what the package promises."""
        # Whoever installed an environment's packages has no promise to keep.
        return [] if self.health else list(promises.breaches(self.loading))

    @cached_property
    def hazards(self) -> list[hazards.Hazard]:
        """What else stops a module on some machines, such as a stale signature."""
        return list(hazards.hazards(self.loading))

    @cached_property
    def running(self) -> Running:
        """Which GPUs run each library."""
        from offscope.answers.running.libraries import Running

        return Running(self.build)

    @cached_property
    def broken_icds(self) -> list[BrokenIcd]:
        """The .icd files through which OpenCL gets no driver."""
        host = self.build.environment and self.build.environment.host
        files = (*self.build.files, *(host.files if host else ()))
        return self.broken_among([file for file in files if file.facts.icd_library is not None])

    def broken_among(self, icds: list[File]) -> list[BrokenIcd]:
        if not icds:
            return []
        from offscope.answers.opencl import broken_icds

        return list(broken_icds(icds, self.loading, self.failures))

    @cached_property
    def packages_here(self) -> list[PackageOnGpu]:
        """For an environment that was read against this machine: each package on each of its GPUs."""
        environment = self.build.environment
        if not (environment and environment.host and environment.host.gpus):
            return []
        from offscope.answers.environment.gpus import machines_of, on_these_gpus

        return on_these_gpus(environment, self.running.with_copies, machines_of(environment.host))

    def interface(self, file: File) -> Interface:
        """Who may rely on a file, and on each of its exports."""
        if file.path not in self._interfaces:
            found = Interface(file, self.loading, self._declared, self._link_inputs)
            self._interfaces[file.path] = found
        return self._interfaces[file.path]

    @cached_property
    def size(self) -> Counter[sizes.Share]:
        """What the packed bytes are spent on."""
        return sizes.breakdown(self.build)


def gpu_libraries(answers: Iterable[Answers]) -> list[Library]:
    """Those of several installations. One whose wheel is in more than one is listed once."""
    found = {library.file.path: library for own in answers for library in own.running.libraries}
    return [found[path] for path in sorted(found)]


def highest_floors(answers: Iterable[Answers]) -> dict[str, Level]:
    """By scale, what a system must have for all of several installations."""
    found: dict[str, Level] = {}
    for own in answers:
        for scale, (highest, *_) in own.floors.items():
            found[scale] = max(found.get(scale, highest.level), highest.level)
    return found


def answers_of(build: Build) -> list[Answers]:
    """For each installation of a build that is asked about by itself."""
    return [Answers(installation) for installation in installations(build)]
