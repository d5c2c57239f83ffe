"""The packages of an environment, or of two, and whose each finding is."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from offscope.diff.matching import match
from offscope.diff.rule import Hit, Rule, Ruling
from offscope.grouping import grouped
from offscope.model import Build, Installed

if TYPE_CHECKING:
    from offscope.diff.changes import Changes
    from offscope.diff.notes import Note


class InstalledPair(NamedTuple):
    """`old` is None for a package that came, and where one environment is checked alone."""

    old: Installed | None
    new: Installed | None

    @property
    def either(self) -> Installed:
        installed = self.new or self.old
        assert installed
        return installed

    @property
    def name(self) -> str:
        return self.either.package.name

    @property
    def has_other_version(self) -> bool:
        return bool(self.old and self.new and self.old.package.version != self.new.package.version)


def _packages(build: Build | None) -> list[Installed]:
    return list(build.environment.packages) if build and build.environment else []


class EnvironmentChanges:
    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        old, new = changes.old.build if changes.old else None, changes.new.build
        self.is_compared = bool(old and old.environment)
        pairs, gone, fresh = [], _packages(old), _packages(new)
        for key in (lambda own: (own.package.name, own.site), lambda own: own.package.name):
            matched, gone, fresh = match(gone, fresh, key)
            pairs += [InstalledPair(was, now) for was, now in matched]
        pairs += [InstalledPair(was, None) for was in gone]
        pairs += [InstalledPair(None, now) for now in fresh]
        self.pairs = sorted(pairs, key=lambda pair: pair.name)

    @cached_property
    def _by_file(self) -> dict[str, InstalledPair]:
        before = {path: pair for pair in self.pairs if pair.old for path in pair.old.files}
        return before | {path: pair for pair in self.pairs if pair.new for path in pair.new.files}

    def hits(self, rule: Rule) -> Iterator[Hit | Note]:
        """Its reader did not build the environment, so what only an author can mend is left out."""
        if not rule.check or not (rule.about_environment or self._changes.old):
            return
        for item in rule.check(self._changes):
            pair = self._by_file.get(item.file) if isinstance(item, Hit) else None
            if not isinstance(item, Hit) or not pair or item.package:
                yield item
            elif rule.about_environment or not self._came_or_went_with(item, pair):
                yield replace(item, package=pair.name)

    def _came_or_went_with(self, hit: Hit, package: InstalledPair) -> bool:
        files = self._changes.by_path.get(hit.file)
        return self.is_compared and not (package.old and package.new) and not (files and files.both)


def by_package(rulings: Iterable[Ruling]) -> dict[str, list[Ruling]]:
    """Each finding under the name of every package that it has a change in, with only those changes."""
    found: dict[str, list[Ruling]] = {}
    for ruling in rulings:
        for name, hits in grouped(ruling.hits, lambda hit: hit.package).items():
            found.setdefault(name, []).append(replace(ruling, hits=tuple(hits)))
    return found
