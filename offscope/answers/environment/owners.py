"""The packages of an environment: whose each file is, and what each package asks of the others."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from packaging.markers import Marker
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from offscope.model import Environment, File, Installed, Requirement
from offscope.names.paths import site_of

_SITE = re.compile(r"(?:^|/)(?:lib\w*/(?:python|pypy)[^/]*|Lib)/(?:site|dist)-packages/$")
_SYSTEM_PREFIX = re.compile(r"/usr(?:/local)?|.*/\.local")
# By a module's format: sys_platform, platform_system, os_name, and its name for each processor.
_PLATFORMS = {
    "elf": ("linux", "Linux", "posix", {"arm64": "aarch64", "x86": "i686"}),
    "pe": ("win32", "Windows", "nt", {"x86_64": "AMD64", "arm64": "ARM64"}),
    "mach-o": ("darwin", "Darwin", "posix", {}),
}


class Dependence(NamedTuple):
    asker: Owner
    requirement: Requirement
    present: Owner | None  # what is installed under that name

    @property
    def is_met(self) -> bool:
        kind = self.asker.package.kind
        return bool(self.present and allows(self.requirement, self.present.version, kind))


class Owner:
    """One installed package."""

    def __init__(self, installed: Installed, owners: Owners) -> None:
        self.package, self.site, self.project = installed.package, installed.site, installed.project
        self.name, self.version = self.package.name, self.package.version
        self._owners = owners
        place = installed.site or next(iter(installed.files), "")
        self.prefix = owners.prefix_of(place)

    def requirements(self, extra: str = "") -> list[Requirement]:
        """Those that apply on this system, to all or to those who ask for an extra."""
        asked = (own for own in self.package.requirements if own.extra == extra)
        return [own for own in asked if self._owners.applies(own, self)]

    @cached_property
    def demands(self) -> list[Dependence]:
        """What it needs, directly or not, the nearest first."""
        found: list[Dependence] = []
        waiting = [(self, "")]
        seen = set(waiting)
        for asker, extra in waiting:  # It grows as the packages are found.
            for requirement in asker.requirements(extra):
                present = self._owners.named(requirement.name, asker)
                found.append(Dependence(asker, requirement, present))
                if present:
                    fresh = {(present, own) for own in ("", *requirement.with_extras)} - seen
                    seen |= fresh
                    waiting += sorted(fresh, key=lambda item: item[1])
        return found

    @cached_property
    def dependencies(self) -> list[Owner]:
        """The farthest first, as they are imported."""
        found = dict.fromkeys(present for _, _, present in self.demands if present)
        return [owner for owner in reversed(found) if owner is not self]

    @cached_property
    def kin(self) -> set[Owner]:
        return {self, *self.dependencies}

    def unmet_on(self, other: Owner) -> Iterator[Dependence]:
        """Who, among it and its dependencies, asks for another version of `other`."""
        return (own for own in self.demands if own.present is other and not own.is_met)


def allows(requirement: Requirement, version: str, kind: str) -> bool:
    """True too where it cannot be told, as for Debian's versions."""
    specifier = requirement.specifier
    if kind == "conda":
        # After the versions comes the build. A bare 1.2 stands for 1.2.*.
        specifier = specifier.partition(" ")[0]
        if specifier[:1].isdigit():
            specifier = f"=={specifier.rstrip('.*')}.*"
    try:
        return kind == "deb" or SpecifierSet(specifier).contains(Version(version), prereleases=True)
    except ValueError:
        return True


class Owners:
    """`native` is a module that shows which system and processor the environment is for."""

    def __init__(self, environment: Environment, native: File | None) -> None:
        self._environment, self._native = environment, native
        self._sites = {own.site for own in environment.packages if own.site is not None}
        self._prefixes = sorted(set(map(self.python_prefix, self._sites)), key=len, reverse=True)
        self._markers: dict[tuple[str, str, str], bool] = {}
        self.all = [Owner(installed, self) for installed in environment.packages]
        self._by_file = {
            path: owner
            for owner, installed in zip(self.all, environment.packages, strict=True)
            for path in installed.files
        }
        self._by_name: dict[str, list[Owner]] = {}
        for owner in self.all:
            for name in {owner.name, owner.project or owner.name}:
                self._by_name.setdefault(name, []).append(owner)

    def of(self, file: File) -> Owner | None:
        return self._by_file.get(file.path)

    def has_namesake(self, owner: Owner) -> bool:
        others = (other for other in self._by_name[owner.name] if other is not owner)
        return any(other.site == owner.site for other in others)

    def site_of(self, path: str) -> str | None:
        """The environment may itself be a site-packages, under any name."""
        is_bare = "" in self._sites and not path.startswith("/")
        return "" if is_bare else site_of(path)

    def python_prefix(self, site: str) -> str:
        """The folder, as an absolute path, whose `bin` has the Python that imports from a site."""
        return _SITE.sub("", posixpath.join(self._environment.absolute(site), ""))

    def python_version(self, site: str | None) -> str:
        found = re.search(r"python(\d\.\d+t?)/", self._environment.absolute(site or "") + "/")
        return found[1] if found else self._environment.python

    def prefix_of(self, path: str) -> str:
        """An image may hold several environments. This is empty for the system's own."""
        if self._environment.location != "/":
            return ""
        prefix = next((own for own in self._prefixes if f"/{path}".startswith(f"{own}/")), "")
        return "" if _SYSTEM_PREFIX.fullmatch(prefix) else prefix

    def named(self, name: str, asker: Owner) -> Owner | None:
        def is_meant(owner: Owner) -> bool:
            if asker.package.kind == "wheel":
                is_python = owner.package.kind != "deb" or bool(owner.project)
                return is_python and owner.prefix in (asker.prefix, "")
            return owner.package.kind == asker.package.kind and owner.prefix in (asker.prefix, "")

        return min(
            filter(is_meant, self._by_name.get(name, ())),
            key=lambda owner: (owner.site != asker.site, owner.prefix != asker.prefix),
            default=None,
        )

    def applies(self, requirement: Requirement, asker: Owner) -> bool:
        if not requirement.marker:
            return True
        key = requirement.marker, requirement.extra, self.python_version(asker.site)
        if key not in self._markers:
            self._markers[key] = self._holds(*key)
        return self._markers[key]

    def _holds(self, marker: str, extra: str, python: str) -> bool:
        """A condition that cannot be told must not make a package seem to be missing."""
        if not self._native or (not python and "python_" in marker):
            return False
        platform, system, os_name, machines = _PLATFORMS[self._native.format]
        machine, python = self._native.machines[0], python.rstrip("t") or "3"
        values = {
            "extra": extra,
            "sys_platform": platform,
            "platform_system": system,
            "os_name": os_name,
            "platform_machine": machines.get(machine, machine),
            "python_version": python,
            "python_full_version": f"{python}.0",
            "platform_python_implementation": "CPython",
            "implementation_name": "cpython",
        }
        try:
            return Marker(marker).evaluate(values)
        except (ValueError, KeyError, RecursionError):
            return False
