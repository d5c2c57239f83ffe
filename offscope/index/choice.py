"""Which release a `pypi:` path means, and which of its wheels are worth downloading."""

import re
from collections.abc import Mapping
from contextlib import suppress

from packaging.version import InvalidVersion, Version

from offscope.answers.installation import lone_package, packages_in
from offscope.diff.packages import Names, counterpart, pair_packages
from offscope.model import Build, File
from offscope.names.paths import python_tag
from offscope.names.text import natural
from offscope.platforms.packages import PackageName

# By a module's format and machine, what a wheel's platform tag may say.
_SYSTEMS = {"elf": ("manylinux", "linux"), "pe": ("win",), "mach-o": ("macosx",)}
_PROCESSORS = {"x86_64": ("x86_64", "amd64"), "arm64": ("arm64", "aarch64"), "x86": ("x86", "i686")}


def names_in(build: Build) -> Names:
    lone = lone_package(build)
    return dict([lone]) if lone else packages_in(build)


def version_of(project: str, names: Names) -> Version | None:
    """The newest among those of this project, or of the only one that there is."""
    wheels = [name for name in names.values() if name.kind == "wheel"]
    own = [name for name in wheels if name.project == project]
    if not own and len({name.project for name in names.values()}) == 1:
        own = list(names.values())
    with suppress(InvalidVersion):
        return max((Version(name.version) for name in own), default=None)
    return None


def newest(versions: Mapping[Version, object], below: Version | None) -> Version | None:
    final = (version for version in versions if not version.is_prerelease)
    return max((version for version in final if not below or version < below), default=None)


def to_compare(offered: Names, other: Names, is_old: bool) -> list[str]:
    """Against another set. An old wheel that is gone is known by its name, but a new one is checked."""
    if not is_old:
        return list(offered)
    return sorted({pair.old for pair in pair_packages(offered, other) if pair.old and pair.new})


def to_meet(offered: Names, other: Build, is_old: bool) -> list[str]:
    if lone := lone_package(other):
        found = counterpart(lone[1], offered, lone_is_old=not is_old)
        return [found] if found else []
    if names := packages_in(other):
        return to_compare(offered, names, is_old)
    return to_install(offered, other)


def to_install(offered: Names, beside: Build) -> list[str]:
    """For each of a build's wheels, or else for its modules, the one that would be installed with it."""
    wheels = [name for name in names_in(beside).values() if name.kind == "wheel"]
    # One that is made for a Python and a machine wins over one for all, and so does a newer floor.
    ranked = sorted(offered, key=lambda root: natural(offered[root].variant), reverse=True)
    ranked.sort(key=lambda root: offered[root].variant.endswith("-any"))
    suited = [root for root in ranked if _suits_modules(offered[root], beside)]
    if not wheels:
        return suited[:1]
    if len(wheels) == 1:
        ranked = [*suited, *ranked]
    found = (next((root for root in ranked if offered[root].fits(own)), None) for own in wheels)
    return sorted(set(filter(None, found)))


def _suits_modules(name: PackageName, build: Build) -> bool:
    modules = [file for file in build.files if file.is_module]
    # An extension's name says most, and the other modules are taken to be for the same machine.
    telling = [file for file in modules if python_tag(file.name)] or modules
    return any(_suits(name, module) for module in telling)


def _suits(name: PackageName, module: File) -> bool:
    uses_musl = any(library.startswith("libc.musl") for library in module.needed)
    systems = ("musllinux", "linux") if uses_musl else _SYSTEMS.get(module.format, ())
    processors = [own for each in module.machines for own in _PROCESSORS.get(each, (each,))]
    python = re.match(r"(?:cpython-|cp)(\d+)(t?)", python_tag(module.name))
    for own in name.audiences:
        wanted = own
        if python:
            wanted = own._replace(interpreter=f"cp{python[1]}", abi=f"cp{python[1]}{python[2]}")
        on_machine = not own.processor or (own.system in systems and own.processor in processors)
        if on_machine and own.includes_python(wanted):
            return True
    return False
