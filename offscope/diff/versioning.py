"""How far a release's version rose, and which findings a higher version answers for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from offscope.diff.rule import Ruling
from offscope.grouping import grouped
from offscope.model import Build, Package
from offscope.names.versions import Version

if TYPE_CHECKING:
    from offscope.diff.report import Report

# What follows the numbers, such as rc1 or Debian's revision, says nothing of compatibility.
_NUMBERS = re.compile(r"(?:\d+[:!])?v?(\d+(?:\.\d+)*)")


class Rise(IntEnum):
    FELL = 0
    NONE = 1
    PATCH = 2
    MINOR = 3
    MAJOR = 4


class VersionStep(NamedTuple):
    """From one version of a project to the next."""

    old: str
    new: str
    rise: Rise


def _step(old: str, new: str) -> VersionStep | None:
    before, after = _NUMBERS.match(old), _NUMBERS.match(new)
    if not (before and after):
        return None
    was, now = Version(before[1]), Version(after[1])
    if now < was:
        return VersionStep(old, new, Rise.FELL)
    if now[0] > was[0]:
        return VersionStep(old, new, Rise.MAJOR)
    if now.series > was.series:
        return VersionStep(old, new, Rise.MINOR)
    return VersionStep(old, new, Rise.NONE if old == new else Rise.PATCH)


def _versions(build: Build) -> dict[str, str]:
    """The version of each project. A project that is there in several versions is left out."""
    by_name = grouped(build.packages, lambda package: package.name).items()
    found = {name: {package.version for package in own} for name, own in by_name}
    return {name: versions.pop() for name, versions in found.items() if len(versions) == 1}


class ReleaseVersions:
    """The versions that the packages of both sides state."""

    def __init__(self, report: Report) -> None:
        self._packages = [package for build in report.builds for package in build.packages]
        self.steps: dict[str, VersionStep] = {}  # by project
        # Packages that share a folder are installed, and are no release.
        roots = {package.root for package in report.new.packages}
        if report.old and len(roots) == len(report.new.packages):
            before, after = _versions(report.old), _versions(report.new)
            for name in sorted(before.keys() & after.keys()):
                if step := _step(before[name], after[name]):
                    self.steps[name] = step

    def rise_for(self, ruling: Ruling) -> Rise | None:
        """The least of the projects that a finding is about. None if one has no version."""
        rises = []
        for path in {hit.file for hit in ruling.hits}:
            owner = self._owner(path)
            if not owner or owner.name not in self.steps:
                return None
            rises.append(self.steps[owner.name].rise)
        return min(rises)

    def _owner(self, path: str) -> Package | None:
        holders = (package for package in self._packages if f"{path}/".startswith(package.root))
        return max(holders, key=lambda package: len(package.root), default=None)


def is_break(ruling: Ruling) -> bool:
    """Whether it is a change that hurts users. What `check` would find is a fault in any version."""
    return ruling.severity == "breaking" and not ruling.rule.alone


def within_the_version(rulings: Iterable[Ruling], report: Report) -> Iterator[Ruling]:
    """Accepts the breaks for which the version rose as far as the policy asks."""
    needed, release = report.policy.breaking_needs or "major", ReleaseVersions(report)
    for ruling in rulings:
        if is_break(ruling) and ruling.accepted is None:
            rise = release.rise_for(ruling)
            if rise is not None and rise >= Rise[needed.upper()]:
                # As with an entry, the reason is in the policy's own words.
                ruling = replace(ruling, accepted=f'breaking-needs = "{needed}"')
        yield ruling
