"""What is wrong between the packages of an environment, or with those given by `--with`."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Mapping
from enum import Enum, auto

from msgspec.structs import replace

from offscope.answers.environment.conflicts import Loaded, OrderMatters
from offscope.answers.environment.diagnosis import Diagnosis, Party
from offscope.answers.environment.health import Health
from offscope.answers.environment.problems import Problem, ProblemKind
from offscope.diff.changes import Changes
from offscope.diff.environments import EnvironmentChanges
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Former, Hit, Rank, Rule, rule
from offscope.diff.rules import package, sets
from offscope.model import Damage, Environment
from offscope.names.display import display
from offscope.names.paths import library_stem, without_version
from offscope.platforms.gpus.launch import Refusal, Verdict


class DoesNotLoad(Cause, frozen=True):
    diagnosis: Diagnosis
    is_beside: bool = False  # the provider was given with `--with`, so the reader is the author

    @property
    def severity(self) -> Severity | None:
        if self.diagnosis.kind.is_certain:
            return None
        # Some modules are made to be loaded only after a package that need not be installed.
        is_optional = self.diagnosis.kind is ProblemKind.UNDEFINED and self.diagnosis.is_optional
        return "info" if is_optional else "warning"

    @property
    def rank(self) -> Rank:
        return Rank.LEADING if self.diagnosis.imports else Rank.USUAL


class UnneededDamage(Cause, frozen=True):
    package: Party
    state: str
    overwritten_by: Party | None

    severity = "warning"


class LostExtension(Cause, frozen=True):
    package: Party
    state: str

    rank = Rank.LEADING


class SeveralOpenMp(Cause, frozen=True):
    pass


class DependsOnOrder(Cause, frozen=True):
    user: Party
    first: Party  # whose import, if it comes first, stops the user
    library: str


class NoCodeForGpu(Cause, frozen=True):
    gpu: str
    refusal: Refusal
    is_imported: (
        bool  # else it only supplies libraries, which their users may never call on this GPU
    )

    @property
    def severity(self) -> Severity | None:
        return None if self.is_imported else "warning"


class PackageMove(Enum):
    CAME = auto()
    WENT = auto()
    OTHER_VERSION = auto()


class PackageMoved(Cause, frozen=True):
    move: PackageMove

    severity = "info"
    rank = Rank.LEADING


class Stopped(Detail, frozen=True):
    error: str  # in the loader's own words
    user: Party
    chain: tuple[str, ...]  # from the module that was loaded to the one that fails
    is_symbol: bool
    lacks_a_version: bool
    found: str | None  # the path of the library that was found
    near_miss: str | None
    other_release: str | None  # the name of one that is installed, if the library was not found


class BroughtIn(Detail, frozen=True):
    by: Party


class OtherCopy(Detail, frozen=True):
    own: str  # the path of the copy that has the import
    other: str


def _problem_hits(
    health: Health,
    causes: list[tuple[Diagnosis, list[Problem]]],
    changes: Changes,
    own_paths: Mapping[str, str] | None = None,
) -> Iterator[Hit]:
    for diagnosis, problems in causes:
        cause = DoesNotLoad(diagnosis, is_beside=own_paths is not None)
        # That a library was overwritten is the finding itself. What it lacks says more.
        for problem in [own for own in problems if own.error] or problems:
            file, item = problem.module.file, problem.item
            path = own_paths[file.path] if own_paths else file.path
            detail = Stopped(
                error=problem.error,
                user=health.party(problem.module),
                chain=tuple(module.file.name for module in problem.process.chain(problem.module)),
                is_symbol=problem.is_symbol,
                lacks_a_version=problem.lacks_a_version,
                found=problem.library_path,
                near_miss=problem.near_miss,
                other_release=problem.other_release_name,
            )
            pair = changes.by_path.get(path)
            yield Hit(
                cause,
                path,
                problem.subject,
                old="resolved" if changes.old else "needed",
                display=display(problem.subject, item.name if item else None),
                rows=tuple(row for row in pair.imports if row.new == item) if pair and item else (),
                detail=detail,
            )


def _fresh_problems(changes: Changes, damaged: bool) -> Iterator[Hit]:
    if health := changes.new.health:
        problems = health.problems_since(changes.old.health if changes.old else None)
        own = [problem for problem in problems if (problem.kind is ProblemKind.DAMAGED) == damaged]
        yield from _problem_hits(health, health.by_cause(own), changes)


def misfits(changes: Changes) -> Iterator[Hit]:
    """The packages that do not fit each other, which the rule `consumer.broken` reports."""
    yield from _fresh_problems(changes, damaged=False)
    if companions := changes.new.companions:
        causes = companions.misfits
        yield from _problem_hits(companions.health, causes, changes, companions.own_paths)


def _party(environment: Environment, number: int) -> Party:
    own = environment.packages[number].package
    return Party(own.name, own.version, own.kind)


@rule(
    "install.damaged",
    "breaking",
    "An installed library is gone or overwritten",
    "A library that a package recorded when it was installed is gone or cut short, or another "
    "package has put its own file there. Installers do that without a word, and go on listing both "
    "packages. It is a warning where Python does not import the library, and no module is "
    "known to need it.",
    "Uninstall the package that is not wanted, and then install the other one again.",
    alone=True,
    about_environment=True,
)
def damaged(changes: Changes) -> Iterator[Hit]:
    if not (health := changes.new.health):
        return
    for hit in _fresh_problems(changes, damaged=True):
        yield replace(hit, formerly=(Former("consumer.broken", hit),))

    def key(environment: Environment, damage: Damage) -> tuple[str, str, str]:
        return _party(environment, damage.package).name, damage.path, damage.state

    before = changes.old and changes.old.build.environment
    known = {key(before, damage) for damage in before.damage} if before else set()
    for damage in health.other_damage:
        if key(health.environment, damage) not in known:
            module = health.loading.by_path.get(damage.path)
            recorder = _party(health.environment, damage.package)
            writer = health.party(module) if module else None
            cause: Cause = UnneededDamage(recorder, damage.state, writer)
            if health.is_lost_extension(damage):
                cause = LostExtension(recorder, damage.state)
            yield Hit(cause, damage.path, damage.path, "recorded", package=recorder.name)


@rule(
    "install.conflict",
    "warning",
    "Two packages get in each other's way",
    "Each package works alone, but Python is one process. Two of LLVM's or Intel's OpenMP runtimes "
    "abort it with `OMP: Error #15`. And the first library of a name serves everyone, so the order of "
    "the imports may decide whether a module loads.",
    "Install the packages from one source, so that they share the library.",
    alone=True,
    about_environment=True,
)
def conflict(changes: Changes) -> Iterator[Hit]:
    if not (health := changes.new.health):
        return
    earlier = changes.old and changes.old.health

    def runtimes(loaded: list[Loaded]) -> list[str]:
        return sorted(library_stem(own.library.file.name) for own in loaded)

    for loaded in health.openmp_runtimes:
        if not earlier or runtimes(loaded) not in map(runtimes, earlier.openmp_runtimes):
            for library, by in loaded:
                path, detail = library.file.path, BroughtIn(health.party(by))
                yield Hit(SeveralOpenMp(), path, path, new="loaded", detail=detail)

    def key(found: OrderMatters) -> tuple[str, str]:
        return without_version(found.user.file.name), found.item.key

    known = set(map(key, earlier.order_dependence)) if earlier else set()
    for found in health.order_dependence:
        if key(found) not in known:
            user, item, own, other = found
            yield Hit(
                DependsOnOrder(
                    health.party(own.by), health.party(other.by), other.library.file.name
                ),
                user.file.path,
                item.key,
                old="needed",
                display=display(item.key, item.name),
                detail=OtherCopy(own.library.file.path, other.library.file.path),
            )


@rule(
    "install.gpu",
    "breaking",
    "A package has no code for this machine's GPU",
    "The package can be imported, but none of its kernels can be launched on this GPU with this "
    "driver. Only `doctor` looks. It is a warning for a package of libraries alone, which its users "
    "may never call on such a GPU, and for one that is built for another vendor's GPUs.",
    "Install a build of the package for this GPU, or update the driver if the finding says so.",
    alone=True,
    about_environment=True,
)
def gpu(changes: Changes) -> Iterator[Hit]:
    if not (health := changes.new.health):
        return
    imported = {owner.package.name for owner in health.loading.extensions.values() if owner}
    for found in changes.new.packages_here:
        answer, own = found.best, found.package
        if own and found.verdict is Verdict.FAILS and answer.refusal:
            is_imported = own.name in imported and found.is_meant
            cause = NoCodeForGpu(answer.name, answer.refusal, is_imported)
            subject = f"{own.name} {own.version}"
            yield Hit(cause, answer.file.path, subject, old="needed", package=own.name)


def moved_packages(environment: EnvironmentChanges) -> Iterator[tuple[Rule, list[Hit]]]:
    """For the rules about packages, which in an environment only inform."""
    found: dict[PackageMove, list[Hit]] = {move: [] for move in PackageMove}
    for pair in environment.pairs:
        if not pair.old:
            move = PackageMove.CAME
        elif not pair.new:
            move = PackageMove.WENT
        elif pair.has_other_version:
            move = PackageMove.OTHER_VERSION
        else:
            continue
        old, new = (own and (own.package.version or "installed") for own in pair)
        place = posixpath.normpath(pair.either.site or ".")
        found[move].append(Hit(PackageMoved(move), place, pair.name, old, new, package=pair.name))
    yield package.metadata, found[PackageMove.OTHER_VERSION]
    yield sets.REMOVED, found[PackageMove.WENT]
    yield sets.ADDED, found[PackageMove.CAME]
