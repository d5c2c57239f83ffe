"""The entries that accept some changes of a report.

They are short: one for a cause, with globs. They are safe: no glob matches another change, or a
name, file or package that is still there and could be lost later. And they last: they hold no hash,
tag or version that the next release changes by itself.
"""

import glob
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from offscope.diff.accepting import patterns
from offscope.diff.accepting.patterns import Name
from offscope.diff.policy import Accept, Patterns, inner_path, lasting_subject
from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.files import Pair
from offscope.grouping import grouped
from offscope.model import Export
from offscope.names.demangle import readable, readable_kernel
from offscope.names.paths import package_root, without_version
from offscope.names.stable import stable, without_symbol_version

_DOTTED = re.compile(r"\d+(?:\.\d+)+")


class _Place(NamedTuple):
    """Where a change is, apart from its package."""

    file: str  # within its package; empty if the entry need not name one
    scope: str


def entries_for(chosen: Sequence[tuple[Ruling, Hit]], report: Report, reason: str) -> list[Accept]:
    author = _Author(report, reason, [hit for _, hit in chosen])
    by_ruling = grouped(chosen, lambda item: item[0]).items()
    return [
        entry
        for ruling, own in by_ruling
        for entry in author.entries(ruling.rule.id, [hit for _, hit in own])
    ]


def _is_whole_package(hit: Hit) -> bool:
    return bool(hit.package) and hit.package in (hit.old, hit.new)


def _is_symbol(hit: Hit) -> bool:
    """Whether it is about an export, a version node or a kernel."""
    return bool(hit.rows) and isinstance(hit.rows[0].item, Export | Placed)


def _packages_of(paths: Iterable[str]) -> frozenset[str]:
    """The file names of the packages of a set that these paths lie in."""
    return frozenset(posixpath.basename(package_root(path)) for path in paths) - {""}


def _one_or_more(found: Iterable[str]) -> Patterns:
    distinct = sorted(set(found)) or ["*"]
    return distinct[0] if len(distinct) == 1 else tuple(distinct)


class _Author:
    def __init__(self, report: Report, reason: str, chosen: list[Hit]) -> None:
        self._chosen = set(map(id, chosen))  # A hit may hold lists, so it has no hash.
        self._report, self._reason = report, reason
        self._pairs = grouped(report.by_path.values(), lambda pair: inner_path(pair.path))
        self._namesakes = grouped(self._pairs, lambda p: without_version(posixpath.basename(p)))
        self._known_symbols: dict[frozenset[str], dict[str, str]] = {}
        self._new_packages = _packages_of(pair.new or "" for pair in report.packages)
        # A package without a past has no changes, so it says nothing of how far one reaches.
        self._without_past = _packages_of(
            pair.new or "" for pair in report.packages if report.old and not pair.old
        )
        self._packages = self._new_packages | _packages_of(p.old or "" for p in report.packages)

    def entries(self, rule_id: str, hits: list[Hit]) -> Iterator[Accept]:
        if whole := {hit.package for hit in hits if _is_whole_package(hit)}:
            package = _one_or_more(self._package_globs(whole, self._packages))
            yield Accept(rule=rule_id, package=package, reason=self._reason)
        # Files that have the same changes in the same packages share an entry.
        files: dict[tuple[Patterns, Patterns, str], set[str]] = defaultdict(set)
        for (place, package), own in self._by_place(h for h in hits if not _is_whole_package(h)):
            subject = _one_or_more(self._subjects(rule_id, place, own))
            files[subject, package, place.scope].add(place.file)
        for (subject, package, scope), paths in files.items():
            yield Accept(
                rule=rule_id,
                package=package,
                subject=subject,
                file=_one_or_more(self._file_globs(paths)),
                scope=glob.escape(scope) or "*",
                reason=self._reason,
            )

    def _by_place(self, hits: Iterable[Hit]) -> Iterable[tuple[tuple[_Place, Patterns], list[Hit]]]:
        found: dict[tuple[_Place, Patterns], list[Hit]] = defaultdict(list)
        globs: dict[tuple[frozenset[str], frozenset[str]], Patterns] = {}
        changes = grouped(hits, lambda hit: (self._place(hit), lasting_subject(hit)))
        for (place, _), repeats in changes.items():
            touched = frozenset(hit.package for hit in repeats)
            key = touched, self._holders(repeats[0].file) - self._without_past
            if key not in globs:
                globs[key] = self._packages_for(*key)
            found[place, globs[key]] += repeats
        return found.items()

    def _place(self, hit: Hit) -> _Place:
        is_in_a_file = hit.subject != hit.file and hit.file in self._report.by_path
        file = inner_path(hit.file) if is_in_a_file and not self._report.new.single else ""
        return _Place(file, ", ".join(hit.scopes))

    def _holders(self, path: str) -> frozenset[str]:
        """The packages of a set that could have a change in this file."""
        if not self._packages or not (pairs := self._pairs.get(inner_path(path))):
            return self._new_packages
        return _packages_of(pair.path for pair in pairs)

    def _packages_for(self, touched: frozenset[str], holders: frozenset[str]) -> Patterns:
        """A change that only some packages have stays a finding in the others."""
        lasting = set(map(patterns.lasting_package, touched))
        is_everywhere = lasting.issuperset(map(patterns.lasting_package, holders))
        if "" in touched or (is_everywhere and not touched <= self._without_past):
            return "*"
        return _one_or_more(self._package_globs(touched, holders))

    def _package_globs(self, chosen: Iterable[str], every: Iterable[str]) -> list[str]:
        lasting = set(map(patterns.lasting_package, chosen))
        others = [name for name in every if patterns.lasting_package(name) not in lasting]
        return patterns.package_globs(set(chosen), others)

    def _file_globs(self, paths: set[str]) -> Iterator[str]:
        """A file's name is enough, unless another file that is not meant has it too."""
        if "" in paths:
            return
        for name, own in grouped(paths, lambda p: without_version(posixpath.basename(p))).items():
            others = set(self._namesakes[name]) - paths
            if not others:
                yield glob.escape(name)
            else:
                yield from patterns.for_any_version(own, self._versions(own), others)

    def _versions(self, paths: Iterable[str]) -> set[str]:
        """Those of the release: what its packages state, and what these files have in their names."""
        texts = {package.version for build in self._report.builds for package in build.packages}
        for pair in self._pairs_at(paths):
            for file in (pair.old, pair.new):
                texts.update(_DOTTED.findall(f"{file.name} {file.facts.soname}"))
        numbers = {found[0] for text in texts if (found := _DOTTED.search(text))}
        series = {".".join(number.split(".")[:2]) for number in numbers}
        return numbers | series | {text for text in texts if "." in text}

    def _pairs_at(self, paths: Iterable[str]) -> Iterator[Pair]:
        return (pair for path in paths for pair in self._pairs.get(path, ()))

    def _subjects(self, rule_id: str, place: _Place, hits: list[Hit]) -> list[str]:
        names = {lasting_subject(hit): hit.name for hit in hits}
        paths = frozenset(inner_path(hit.file) for hit in hits)
        others = dict(self._not_chosen.get((rule_id, place.file), {}))
        if all(hit.subject == hit.file for hit in hits):
            names = {path: path for path in names}
            others |= {path: path for path in self._pairs}
        elif all(_is_symbol(hit) for hit in hits):
            others |= self._symbols_left(paths)
        else:
            # Targets, libraries and options are few, and each is a decision of its own.
            return list(map(glob.escape, names))
        others = {raw: text for raw, text in others.items() if raw not in names}
        unversioned = set(map(without_symbol_version, others))
        globs, rest = patterns.by_prefix(
            names=(Name(raw, without_symbol_version(text)) for raw, text in names.items()),
            others={*others, *others.values()},
        )
        # A symbol's version is needed only where another version of it is not meant.
        plain = {name.raw: without_symbol_version(name.raw) for name in rest}
        singles = [raw if short in unversioned else short for raw, short in plain.items()]
        return [*globs, *patterns.for_any_version(singles, self._versions(paths), others)]

    def _symbols_left(self, paths: frozenset[str]) -> dict[str, str]:
        """The new files' exports and kernels, and the old ones' version nodes, with readable names."""
        if paths not in self._known_symbols:
            found = self._known_symbols[paths] = {}
            for pair in self._pairs_at(paths):
                kernels = {kernel.name for image in pair.new.images for kernel in image.kernels}
                found |= {stable(name): readable_kernel(name) for name in kernels}
                found |= {stable(export.key): readable(export.bare) for export in pair.new.exports}
                found |= {node: node for node in pair.old.facts.versions}
        return self._known_symbols[paths]

    @cached_property
    def _not_chosen(self) -> dict[tuple[str, str], dict[str, str]]:
        """By rule and file, the subjects of the report's other changes, with readable names."""
        found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for ruling in self._report.rulings:
            for hit in ruling.hits:
                if id(hit) not in self._chosen:
                    found[ruling.rule.id, self._place(hit).file][lasting_subject(hit)] = hit.name
        return found
