"""Which installation of the new build stands for which of the old, and whose consumers are whose."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from offscope.answers.installation import (
    Installation,
    installations,
    lone_package,
    narrowed,
    packages_in,
    split,
    taken_out,
)
from offscope.answers.linking import is_link_input
from offscope.answers.unlinked import is_unlinked
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.tables.files import counterparts
from offscope.grouping import grouped
from offscope.model import Build, File

if TYPE_CHECKING:
    from offscope.diff.packages import PackagePair

InstallationPair = tuple[Installation | None, Installation]
"""The old side is None where the new one has no past."""


class Paired(NamedTuple):
    installations: list[InstallationPair]
    packages: Sequence[PackagePair] = ()  # where a side is a set
    notes: Sequence[Note] = ()


def meeting(old: Build, new: Build) -> tuple[Build, Build]:
    """A folder stands for a whole release, but a lone package meets only its counterpart."""
    olds, news = packages_in(old), packages_in(new)
    if olds and not news:
        return _part_that_meets(old, new, other_is_old=False), new
    if news and not olds:
        return old, _part_that_meets(new, old, other_is_old=True)
    return old, new


def _part_that_meets(release: Build, other: Build, other_is_old: bool) -> Build:
    from offscope.diff.packages import counterpart

    if lone := lone_package(other):
        root = counterpart(lone[1], packages_in(release), other_is_old)
        return taken_out(release, root) if root else narrowed(release, ())
    alternatives = split(release)[:-1]
    if len(alternatives) == 1 or not _has_binaries(other):
        return release
    # The other side names no package, so only its contents tell which one it stands for.
    roots = list(max(alternatives, key=lambda each: _likeness(each.build, other)).names)
    return taken_out(release, roots[0]) if len(roots) == 1 else narrowed(release, roots)


def _has_binaries(build: Build) -> bool:
    return any(file.facts.type or file.images for file in build.files)


def _likeness(one: Build, other: Build) -> tuple[int, int]:
    def fit(was: File, now: File) -> bool:
        return was.is_module and (was.format, was.facts.machine) == (now.format, now.facts.machine)

    pairs = list(counterparts(one, other))
    return sum(fit(*pair) for pair in pairs), sum(was.name == now.name for was, now in pairs)


def pair_installations(old: Build | None, new: Build) -> Paired:
    """The two builds have been through `meeting`."""
    if not old:
        pairs: list[InstallationPair] = [(None, each) for each in installations(new)]
        return Paired(pairs, _came_or_went([], list(packages_in(new))))
    if not old.files and (lone := lone_package(new)):
        return Paired([(None, Installation(new))], _came_or_went([], [lone[0]]))
    if not new.files and (lone := lone_package(old)):
        return Paired([(None, Installation(new))], _came_or_went([lone[0]], []))
    are_sets = [bool(packages_in(side)) for side in (old, new)]
    # A folder without any binary, against a set, is a release that lacks all its packages.
    are_bare = [not (side.single or side.packages or _has_binaries(side)) for side in (old, new)]
    if any(are_sets) and all(map(max, are_sets, are_bare)):
        return _of_sets(old, new)
    return Paired([(Installation(old), Installation(new))])


def _came_or_went(went: list[str], came: list[str]) -> list[PackagePair]:
    if not (went or came):
        return []
    from offscope.diff.packages import names_of, pair_packages

    return pair_packages(names_of(went), names_of(came))


def _of_sets(old: Build, new: Build) -> Paired:
    from offscope.diff.packages import pair_packages

    packages = pair_packages(packages_in(old), packages_in(new))
    (*olds, old_rest), (*news, new_rest) = split(old), split(new)
    old_homes, new_homes = _homes(olds), _homes(news)
    # An older snapshot has only the hash of a package whose format its writer did not know.
    hashed = {file.path for file in (*old.files, *new.files) if file.format == "other"}
    both = [(pair.old, pair.new) for pair in packages if pair.old and pair.new]
    notes: list[Note] = [Remark(Topic.ONLY_HASHED, r) for own in both for r in own if r in hashed]
    pairs: list[InstallationPair] = []
    compared: set[tuple[str, str]] = set()
    # A package that is in only one installation tells best which one that is.
    for was, now in sorted(both, key=lambda own: len(old_homes[own[0]]) + len(new_homes[own[1]])):
        if (was, now) not in compared and hashed.isdisjoint((was, now)):
            before, after = old_homes[was][0], new_homes[now][0]
            pairs.append((_as_far_as_it_goes_on(before, after), after))
            compared.update((a, b) for a in before.names for b in after.names)
    paired = {after for _, after in pairs}
    pairs += [(None, each) for each in news if each not in paired]
    # An index lists nothing but wheels, so it has nothing to say of the files beside them.
    is_listed = any(side.from_index for side in (old, new)) or not old.files
    if not is_listed or not pairs:
        pairs.append((old_rest, new_rest))
    return Paired(pairs, packages, notes)


def _homes(among: list[Installation]) -> dict[str, list[Installation]]:
    """By a package's path, the installations that it is in."""
    places = grouped(((root, each) for each in among for root in each.names), lambda own: own[0])
    return {root: [each for _, each in own] for root, own in places.items()}


def _as_far_as_it_goes_on(old: Installation, new: Installation) -> Installation:
    """A universal2 wheel meets a wheel for one processor with its part for that one.

    Whether the users of the other part are served is a question about the set.
    """
    before, after = (
        {audience.processor for name in side.names.values() for audience in name.audiences} - {""}
        for side in (old, new)
    )
    if not (len(after) == 1 and after < before):
        return old
    machine = after.pop()
    files = (
        replace(file, facts=replace(file.facts, machine=machine))
        if machine in file.machines
        else file
        for file in old.build.files
    )
    return replace(old, build=replace(old.build, files=tuple(files)))


def consumer_files(builds: Sequence[Build]) -> list[File]:
    """Under the paths that the user knows them by. A folder with linked modules is given for those."""
    found = []
    for build in builds:
        is_linked = any(file.is_module for file in build.files)
        for file in build.files:
            if file.is_module or (is_unlinked(file) and not is_linked):
                path = build.path if build.single else f"{build.path.rstrip('/')}/{file.path}"
                found.append(replace(file, path=path))
    return found


def consumers_of(
    installation: Installation, among: Sequence[Installation], consumers: list[File]
) -> list[File]:
    """Those that are for its system and machine. The first installation gets those that fit none."""

    def fits(consumer: File, each: Installation) -> bool:
        modules = (file for file in each.build.files if file.is_module)
        if not (consumer.is_module or is_link_input(consumer)):
            return any(modules)  # A list of names is for any machine.
        return any(
            set(consumer.machines) & set(module.machines)
            and (consumer.format == module.format or not consumer.is_module)
            for module in modules
        )

    def is_homeless(consumer: File) -> bool:
        return installation is among[0] and not any(fits(consumer, each) for each in among)

    return [file for file in consumers if fits(file, installation) or is_homeless(file)]
