"""An installation: the packages of a build whose files are used together.

A lone file, a plain folder or one wheel is one installation. In a folder of wheels, those of one
project are alternatives, so each is its own, and the wheels of other projects join those that they fit.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from offscope.grouping import grouped
from offscope.model import Build, File
from offscope.names.paths import wheel_root

if TYPE_CHECKING:
    from offscope.platforms.wheels import WheelName


class Installation(Struct, frozen=True, eq=False):
    """No search for a library, no floor and no pairing of files reaches out of it."""

    build: Build  # with only its own files and packages
    # By path, where it is one of several. The first is the wheel that it was made for.
    wheels: dict[str, WheelName] = {}
    consumers: tuple[File, ...] = ()  # modules from outside that are loaded along with it
    aliases: tuple[str, ...] = ()  # further names of a lone file, which may be called anything


def _wheels_in(build: Build) -> dict[str, WheelName]:
    roots = sorted({wheel_root(file.path) for file in build.files} - {""})
    if not roots or build.single:
        return {}
    from offscope.platforms.wheels import wheel_name

    return {root: name for root in roots if (name := wheel_name(root))}


def is_set(build: Build) -> bool:
    """Whether it holds several wheels, which may then be alternatives."""
    return len(_wheels_in(build)) > 1


def installations(build: Build) -> list[Installation]:
    return split(build) if is_set(build) else [Installation(build)]


def split(build: Build) -> list[Installation]:
    """One for each group of wheels, and last one for whatever lies beside them."""
    wheels = _wheels_in(build)
    if not wheels:
        return [Installation(build)]
    by_root = grouped(build.files, lambda file: wheel_root(file.path))
    found = []
    for group in _used_together(wheels):
        files = [file for root in sorted(group) for file in by_root[root]]
        part = replace(_part(build, files), packed=True, logs=())
        found.append(Installation(part, {root: wheels[root] for root in group}))
    loose = [file for file in build.files if wheel_root(file.path) not in wheels]
    return [*found, Installation(replace(_part(build, loose), packed=False))]


def _used_together(wheels: dict[str, WheelName]) -> list[list[str]]:
    """A wheel that fits several alternatives is in the group of each."""
    alternatives = Counter(name.project for name in wheels.values())
    groups: list[list[str]] = []
    for first in sorted(wheels, key=lambda root: -alternatives[wheels[root].project]):
        if any(first in group for group in groups):
            continue
        group = {wheels[first].project: first}
        for root, name in wheels.items():
            if name.project not in group and all(name.fits(wheels[o]) for o in group.values()):
                group[name.project] = root
        groups.append(list(group.values()))
    return groups


def _part(build: Build, files: list[File]) -> Build:
    roots = {wheel_root(file.path) for file in files}
    return replace(
        build,
        files=tuple(_with_own_copies(files)),
        packages=tuple(package for package in build.packages if wheel_root(package.root) in roots),
        size=build.size and sum(file.packed_size or 0 for file in files),
    )


def _with_own_copies(files: list[File]) -> Iterable[File]:
    """A file is no spare copy if the first with its bytes is in another installation."""
    first: dict[str, str] = {}
    for file in files:
        original = first.setdefault(file.copy_of or file.path, file.path)
        copy_of = None if original == file.path else original
        yield file if file.copy_of == copy_of else replace(file, copy_of=copy_of)
