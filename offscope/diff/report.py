"""The result of a comparison, from which every view and the public `Comparison` are made."""

from __future__ import annotations

from collections import Counter
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from offscope.diff.changes import Changes, Given
from offscope.diff.notes import Note
from offscope.diff.policy import Policy
from offscope.diff.result import SEVERITIES, ConsumerStatus, Outcome, Summary, Unread
from offscope.diff.rule import Hit, Ruling
from offscope.diff.sizes import Growth
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row
from offscope.diff.tallies import ExportTally, KernelTally
from offscope.diff.types.tally import TypeTally
from offscope.diff.unchecked import Unchecked, unchecked
from offscope.model import Build, Recorded

if TYPE_CHECKING:
    from offscope.diff.environments import EnvironmentChanges
    from offscope.diff.packages import PackagePair
    from offscope.diff.release import PackageOutcome
    from offscope.diff.tables.options import LinkTable


class Report(Struct, frozen=True, eq=False, dict=True, kw_only=True):
    """`old` is None where one build was checked alone."""

    old: Build | None
    new: Build
    policy: Policy
    given: Given
    installations: tuple[Changes, ...]
    packages: tuple[PackagePair, ...] = ()  # where a side is a set
    rulings: tuple[Ruling, ...] = ()  # worst first
    gaps: tuple[Unread, ...]
    notes: tuple[Note, ...]

    @property
    def failing(self) -> list[Ruling]:
        return [ruling for ruling in self.rulings if ruling.fails(self.policy.fail_on)]

    @property
    def worst(self) -> Ruling | None:
        """The failing finding that a first screen opens with."""
        return next((ruling for ruling in self.failing if ruling not in self.repeats), None)

    @property
    def outcome(self) -> Outcome:
        if self.gaps:
            return "incomplete"
        return "failed" if self.failing else "passed"

    @property
    def summary(self) -> Summary:
        counts = Counter(ruling.level for ruling in self.rulings)
        return Summary(*(counts[level] for level in (*SEVERITIES, "accepted")))

    @cached_property
    def repeats(self) -> set[Ruling]:
        """The findings whose cause another one gives as well."""
        if self.summary.breaking + self.summary.warning < 2:
            return set()
        from offscope.diff.repeats import repeats

        return set(repeats(self))

    @cached_property
    def unchecked(self) -> list[Unchecked]:
        return list(unchecked(self))

    @cached_property
    def environment(self) -> EnvironmentChanges | None:
        """Its packages, if the new build is an environment. That is one installation."""
        if not self.new.environment:
            return None
        from offscope.diff.environments import EnvironmentChanges

        return EnvironmentChanges(self.installations[0])

    @property
    def builds(self) -> list[Build]:
        return [build for build in (self.old, self.new) if build]

    @property
    def single(self) -> bool:
        """Whether each side is one file that was given by name."""
        return all(build.single for build in self.builds)

    @cached_property
    def are_unrelated(self) -> bool:
        """Whether the inputs are a left and a right file, and not an old and a new build."""
        return self.single and any(pair.are_unrelated for pair in self.pairs)

    @cached_property
    def package_outcomes(self) -> list[PackageOutcome]:
        if not self.packages:
            return []
        from offscope.diff.release import package_outcomes

        return package_outcomes(self)

    # What follows is gathered over the installations. A file that is in several counts for the first.

    def changes_with(self, path: str) -> Changes:
        """The installation that has the pair of this path."""
        return self._homes[path]

    @cached_property
    def _homes(self) -> dict[str, Changes]:
        found: dict[str, Changes] = {}
        for changes in self.installations:
            for path, pair in changes.by_path.items():
                # A wheel that another installation still has is not gone with this one.
                if path not in found or (pair.both and not found[path].by_path[path].both):
                    found[path] = changes
        return found

    @cached_property
    def by_path(self) -> dict[str, Pair]:
        return {path: changes.by_path[path] for path, changes in self._homes.items()}

    @cached_property
    def pairs(self) -> list[Pair]:
        every = (pair for changes in self.installations for pair in changes.pairs)
        return [pair for pair in every if self.by_path[pair.path] is pair]

    @cached_property
    def consumer_pairs(self) -> list[Pair]:
        every = (pair for changes in self.installations for pair in changes.consumer_pairs)
        return [pair for pair in every if self.by_path[pair.path] is pair]

    @cached_property
    def consumers(self) -> list[ConsumerStatus]:
        """Each as it fares in the installation that serves it worst."""
        found: dict[str, ConsumerStatus] = {}
        for changes in self.installations:
            for status in changes.loading.consumers:
                if status.file not in found or status.missing > found[status.file].missing:
                    found[status.file] = status
        return list(found.values())

    @cached_property
    def links(self) -> list[LinkTable]:
        return [link for changes in self.installations for link in changes.links]

    @cached_property
    def _tallied(self) -> list[Pair]:
        """A new package of a set was only checked, so nothing in it counts as added."""
        if not (self.old and self.packages):
            return self.pairs
        return [pair for pair in self.pairs if self._homes[pair.path].old]

    @cached_property
    def exports(self) -> ExportTally:
        rulings = self.rulings
        if self.packages:
            paths = {pair.path for pair in self._tallied}
            rulings = tuple(
                replace(ruling, hits=tuple(hit for hit in ruling.hits if hit.file in paths))
                for ruling in rulings
            )
        return ExportTally(self._tallied, rulings)

    @cached_property
    def kernels(self) -> KernelTally:
        return KernelTally(self._tallied, Recorded.CODE not in self.given.lacking)

    @cached_property
    def types(self) -> TypeTally:
        return TypeTally(self.installations)

    @cached_property
    def growth(self) -> Growth:
        return Growth(self.installations)

    def hits_on(self, row: Row[Any]) -> list[tuple[Ruling, Hit]]:
        return self._by_row.get(row, [])

    @cached_property
    def _by_row(self) -> dict[Row[Any], list[tuple[Ruling, Hit]]]:
        found: dict[Row[Any], list[tuple[Ruling, Hit]]] = {}
        for ruling in self.rulings:
            for hit in ruling.hits:
                for row in hit.rows:
                    found.setdefault(row, []).append((ruling, hit))
        return found
