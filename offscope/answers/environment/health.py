"""The answers about one environment. Each is worked out when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from offscope.answers.environment import conflicts
from offscope.answers.environment.diagnosis import Diagnosis, Diagnostician, Party
from offscope.answers.environment.examiner import Examiner
from offscope.answers.environment.problems import Problem
from offscope.answers.environment.python import EnvironmentLoading
from offscope.answers.loading.failure import Failure
from offscope.model import Build, Damage, File
from offscope.names.paths import library_stem, python_tag, without_version
from offscope.platforms.loaders.layout import Layout, Module


class Health:
    def __init__(self, build: Build, consumers: Iterable[File] = ()) -> None:
        assert build.environment
        self.environment = build.environment
        self.loading = EnvironmentLoading(Layout(build, consumers), build.environment)
        self._diagnostician = Diagnostician(self.loading)

    @cached_property
    def problems(self) -> list[Problem]:
        return list(Examiner(self.loading).problems())

    def problems_since(self, earlier: Health | None) -> list[Problem]:
        """Those that an earlier state of the environment did not have, or had only as a doubt."""

        def key(problem: Problem) -> tuple[str, str, bool]:
            path = without_version(problem.module.file.path.rpartition("-packages/")[2])
            return path, without_version(problem.subject), problem.kind.is_certain

        known = set(map(key, earlier.problems)) if earlier else set()
        return [problem for problem in self.problems if key(problem) not in known]

    @cached_property
    def failures(self) -> list[Failure]:
        return [problem.failure for problem in self.problems]

    @cached_property
    def stopped_by(self) -> dict[str, str]:
        """By the path of each module that needs a failing one, the name of that one."""
        return {
            module.file.path: problem.module.file.name
            for problem in self.problems
            if problem.kind.is_certain and problem.error
            for module in problem.process.chain(problem.module)[:-1]
        }

    def by_cause(self, problems: Iterable[Problem]) -> list[tuple[Diagnosis, list[Problem]]]:
        return self._diagnostician.by_cause(problems)

    def party(self, module: Module) -> Party:
        return self._diagnostician.party(module)

    @cached_property
    def other_damage(self) -> list[Damage]:
        """No module is known to need these libraries, under this name or another."""

        def library(damage: Damage) -> tuple[int, str]:
            return damage.package, library_stem(damage.path)

        needed = {library(problem.damage) for problem in self.problems if problem.damage}
        return [damage for damage in self.environment.damage if library(damage) not in needed]

    def is_lost_extension(self, damage: Damage) -> bool:
        """Whether an extension module is lost. Tests do not count, since images often drop them."""
        *folders, name = damage.path.split("/")
        is_a_test = "_test" in name or not {"test", "tests"}.isdisjoint(folders)
        site = self.loading.owners.site_of(damage.path)
        if damage.state == "overwritten" or is_a_test or site is None:
            return False
        if self.loading.owners.has_namesake(self.loading.owners.all[damage.package]):
            return False  # An upgrade has left the earlier release's record behind.
        is_named_so = bool(python_tag(name)) or name.endswith(".pyd")
        return is_named_so and self.loading.is_for_its_python(name, site)

    @cached_property
    def openmp_runtimes(self) -> list[list[conflicts.Loaded]]:
        return list(conflicts.openmp_runtimes(self.loading))

    @cached_property
    def order_dependence(self) -> list[conflicts.OrderMatters]:
        return list(conflicts.order_dependence(self.loading))
