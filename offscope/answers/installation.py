"""An installation: the packages of a build whose files are used together.

A lone file, a plain folder or one package is one installation. In a folder of packages, those of one
project are alternatives, so each is its own, and those of other projects join the ones that they fit.
"""

from __future__ import annotations

import ntpath
import re
from collections import Counter
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from offscope.grouping import grouped
from offscope.model import Build, File
from offscope.names.paths import local_path, package_root

if TYPE_CHECKING:
    from offscope.platforms.packages import PackageName

_DIST_INFO = re.compile(r"([^/-]+-[^/-]+)\.dist-info/")


class Installation(Struct, frozen=True, eq=False):
    """No search for a library, no floor and no pairing of files reaches out of it."""

    build: Build  # with only its own files and packages
    # Its packages by path, where it is part of a set. The first is the one that it was made for.
    names: dict[str, PackageName] = {}
    consumers: tuple[File, ...] = ()  # modules from outside that are loaded along with it
    aliases: tuple[str, ...] = ()  # further names of a lone file, which may be called anything


def packages_in(build: Build) -> dict[str, PackageName]:
    """By path, the package files that a folder or an archive holds.

    Those that lie inside a package, or beside an installed one, are only its data.
    """
    roots = sorted({package_root(file.path) for file in build.files} - {""})
    if not roots or build.single or build.environment:
        return {}
    from offscope.platforms.packages import package_name

    found = {root: name for root in roots if (name := package_name(root))}
    # A source archive often lies beside its wheels, and may hold anything.
    others = (own.root for own in build.packages if ".tar.gz/" not in own.root)
    return found if all(package_name(package_root(root)) for root in others) else {}


def lone_package(build: Build) -> tuple[str, PackageName] | None:
    """The file name of a build that is one package, and what that name says.

    A wheel that was renamed, unpacked or saved as a snapshot is given the name that it would have.
    """
    if [package.root for package in build.packages] not in ([], [""]):
        return None
    if not (build.packed or build.packages):
        return None
    from offscope.platforms.packages import package_name

    given = build.path.replace("\\", "/")
    if name := package_name(given):
        return ntpath.basename(given), name
    folders = (_DIST_INFO.match(file.path) for file in build.files)
    release = next(filter(None, folders), None)
    if not (release and build.packages and build.packages[0].tags):
        return None
    parts = zip(*(tag.split("-") for tag in build.packages[0].tags), strict=False)
    tags = "-".join(".".join(sorted(set(part))) for part in parts)
    file_name = f"{release[1]}-{tags}.whl"
    return (file_name, name) if (name := package_name(file_name)) else None


def installations(build: Build) -> list[Installation]:
    return split(build) if packages_in(build) else [Installation(build)]


def split(build: Build) -> list[Installation]:
    """One for each group of packages, and last one for whatever lies beside them."""
    names = packages_in(build)
    if not names:
        return [Installation(build)]
    by_root = grouped(build.files, lambda file: package_root(file.path))
    found = []
    for group in _used_together(names):
        files = [file for root in sorted(group) for file in by_root[root]]
        part = replace(_part(build, files), packed=True, logs=())
        found.append(Installation(part, {root: names[root] for root in group}))
    loose = [file for file in build.files if package_root(file.path) not in names]
    return [*found, Installation(replace(_part(build, loose), packed=False))]


def narrowed(build: Build, roots: Container[str]) -> Build:
    """A set with only these packages. Where its folder could not be listed whole, that stays known."""

    def is_kept(file: File) -> bool:
        return package_root(file.path) in roots or file.format == "directory"

    return replace(_part(build, list(filter(is_kept, build.files))), partial=True)


def taken_out(build: Build, root: str) -> Build:
    """One package of a set, as if it had been given by itself."""
    part, prefix = narrowed(build, [root]), f"{root}/"

    def inside(file: File) -> File:
        leads_to = file.facts.leads_to and file.facts.leads_to.removeprefix(prefix)
        return replace(
            file,
            path=file.path.removeprefix(prefix),
            links=tuple(link.removeprefix(prefix) for link in file.links),
            copy_of=file.copy_of and file.copy_of.removeprefix(prefix),
            facts=replace(file.facts, leads_to=leads_to),
        )

    return replace(
        part,
        path=f"{build.path.rstrip('/')}/{root}",
        files=tuple(map(inside, part.files)),
        packages=tuple(replace(own, root=own.root.removeprefix(prefix)) for own in part.packages),
        packed=bool(part.size),
        package_sizes={},
    )


def fitting(companion: Build, installation: Installation) -> Build:
    """Of a set that is installed beside the input, the packages that go with one installation."""
    offered, own = packages_in(companion), list(installation.names.values())
    if lone := lone_package(installation.build):
        own = [lone[1]]
    if not (offered and own):
        return companion
    return narrowed(companion, {root for root, name in offered.items() if name.fits(own[0])})


def counterparts_in_a_set(files: Iterable[File]) -> Iterable[list[File]]:
    """Each file with those that stand for it in the other packages of its project."""
    return grouped(files, lambda file: local_path(file.path)).values()


def export_count(files: Iterable[File]) -> int:
    """An export that a file has in several packages of a set counts once."""

    def count(alike: list[File]) -> int:
        if len(alike) == 1:
            return len(alike[0].exports)
        # Packages that ship the same bytes share one table.
        tables = {id(file.exports): file.exports for file in alike}.values()
        return len({export.key for table in tables for export in table})

    return sum(map(count, counterparts_in_a_set(files)))


def _used_together(names: dict[str, PackageName]) -> list[list[str]]:
    """A package that fits several alternatives is in the group of each."""
    alternatives = Counter(name.project for name in names.values())
    groups: list[list[str]] = []
    placed: set[str] = set()
    for first in sorted(names, key=lambda root: -alternatives[names[root].project]):
        if first in placed:
            continue
        group = {names[first].project: first}
        for root, name in names.items():
            if name.project not in group and all(name.fits(names[o]) for o in group.values()):
                group[name.project] = root
        groups.append(list(group.values()))
        placed.update(group.values())
    return groups


def _part(build: Build, files: list[File]) -> Build:
    roots = {package_root(file.path) for file in files}
    sizes = {root: build.package_sizes[root] for root in roots if root in build.package_sizes}
    unpacked = (file for file in files if package_root(file.path) not in sizes)
    return replace(
        build,
        files=tuple(_with_own_copies(files)),
        packages=tuple(own for own in build.packages if package_root(own.root) in roots),
        size=build.size and sum(sizes.values()) + sum(file.packed_size or 0 for file in unpacked),
        package_sizes=sizes,
    )


def _with_own_copies(files: list[File]) -> Iterable[File]:
    """A file is no spare copy if the first with its bytes is in another installation."""
    first: dict[str, str] = {}
    for file in files:
        original = first.setdefault(file.copy_of or file.path, file.path)
        copy_of = None if original == file.path else original
        yield file if file.copy_of == copy_of else replace(file, copy_of=copy_of)
