"""A rule's hits over all the installations of a report, each with the package that it is about."""

import posixpath
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from offscope.answers.answers import Answers
from offscope.answers.installation import lone_package
from offscope.diff.changes import Changes
from offscope.diff.notes import Note
from offscope.diff.report import Report
from offscope.diff.rule import Hit, Rule
from offscope.names.paths import package_root


class Attribution:
    def __init__(self, report: Report) -> None:
        self._report = report
        lone = lone_package(report.new)
        self._lone = lone[0] if lone else ""
        compared = [changes for changes in report.installations if changes.old]
        self._with_past = {root for each in compared for root in each.new.installation.names}
        kept = {pair.old for pair in report.packages if pair.new}
        self._went = {pair.old for pair in report.packages} - kept
        self._came = {pair.new for pair in report.packages if not pair.old}

    def hits(self, rule: Rule) -> Iterator[Hit | Note]:
        """A package or a consumer that is in several installations may have the same change in each."""
        if self._report.environment:
            yield from self._report.environment.hits(rule)
            return
        installations = self._report.installations
        homes: dict[object, Changes] = {}
        for changes in installations:
            if not (rule.check and (changes.old or rule.alone)):
                continue
            if len(installations) == 1 and not (self._lone or self._report.packages):
                yield from rule.check(changes)
                continue
            for item in rule.check(changes):
                key: object = item
                if isinstance(item, Hit):
                    if self._is_told_otherwise(item, rule, changes):
                        continue
                    item = self._named(item, changes.new)
                    key = item.cause, item.package, item.file, item.subject, item.scopes
                if homes.setdefault(key, changes) is changes:
                    yield item

    def _is_told_otherwise(self, hit: Hit, rule: Rule, changes: Changes) -> bool:
        """The files of a package that came or went are that one finding, and are not listed."""
        root = package_root(hit.file)
        if not changes.old:
            return root in self._with_past  # It is here only as the companion of a new one.
        pair = changes.by_path.get(hit.file)
        if not pair or pair.both:
            return False
        return root in self._went or (root in self._came and not rule.alone)

    def each_named(
        self, found: Iterable[Hit | Note], answers: Answers | None = None
    ) -> Iterator[Hit | Note]:
        return (self._named(item, answers) if isinstance(item, Hit) else item for item in found)

    def _named(self, hit: Hit, answers: Answers | None) -> Hit:
        """With the name that its package has in the new release."""
        root = package_root(hit.file)
        if self._lone or not self._report.packages:
            return replace(hit, package=self._lone)
        own = list(answers.installation.names) if answers else []
        if own and root not in own:
            heirs = (pair.new for pair in self._report.packages if pair.old == root)
            root = next((heir for heir in heirs if heir and heir in own), own[0])
        return replace(hit, package=posixpath.basename(root))
