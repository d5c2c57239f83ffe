"""A project's policy: its gate, severities, requirements and accepted changes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias

from msgspec import Meta, Struct
from msgspec.structs import replace

from offscope.diff.result import Gate, Severity
from offscope.grouping import grouped
from offscope.names.globs import Globs, matches
from offscope.names.paths import has_repair_hash, package_root, without_tags, without_version
from offscope.names.stable import stable, without_symbol_version
from offscope.names.text import path_text

if TYPE_CHECKING:
    from offscope.diff.rule import Hit

Patterns: TypeAlias = str | Annotated[tuple[str, ...], Meta(min_length=1)]
"""A glob, or several of which one must match."""


class Accept(
    Struct,
    frozen=True,
    forbid_unknown_fields=True,
    omit_defaults=True,
    kw_only=True,
    cache_hash=True,
):
    rule: str
    package: Patterns = "*"
    subject: Patterns = "*"
    file: Patterns = "*"
    scope: str = "*"
    reason: str

    def is_for_package(self, file_name: str) -> bool:
        return any(matches(file_name, pattern) for pattern in patterns_of(self.package))


class Require(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    file: str | None = None
    exports: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    gpus: tuple[str, ...] = ()
    driver: str | None = None
    glibc: Annotated[str, Meta(pattern=r"^2\.\d+$")] | None = None
    packed_size: Annotated[str, Meta(pattern=r"(?i)^\d+(\.\d+)? ?[KMGT]?(i?B)?$")] | None = None


class Settings(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The keys of a policy file."""

    fail_on: Gate = "breaking"
    breaking_needs: Literal["minor", "major"] | None = None
    severity: dict[str, Severity] = {}
    public: tuple[str, ...] = ()
    private: tuple[str, ...] = ()
    require: tuple[Require, ...] = ()
    accept: tuple[Accept, ...] = ()


class Policy(Settings, frozen=True):
    path: str | None = None

    @property
    def label(self) -> str | None:
        """Its path as text, which bytes that are not UTF-8 would keep out of a report."""
        return self.path and path_text(self.path)


def patterns_of(value: Patterns) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else value


def inner_path(path: str) -> str:
    """Within its package and without tags, so that it is the same in every wheel of a set."""
    return without_tags(path.removeprefix(f"{package_root(path)}/"))


def lasting_subject(hit: "Hit") -> str:
    """The subject without what the next build will change by itself."""
    is_path = hit.subject == hit.file or has_repair_hash(hit.subject)
    if is_path or package_root(hit.subject):
        return inner_path(hit.subject)
    return stable(hit.subject)


class _Index:
    """The places of a rule's entries, by the patterns that one of their keys holds."""

    def __init__(self, values: Iterable[Patterns]) -> None:
        self.places: dict[str, set[int]] = defaultdict(set)
        for place, value in enumerate(values):
            for pattern in patterns_of(value):
                self.places[pattern].add(place)
        self._globs = Globs(self.places)

    def matching(self, names: Iterable[str]) -> set[str]:
        return set().union(*map(self._globs.matching, names))


class _RuleEntries:
    """A policy may have an entry for each of thousands of names or files, so both are indexed."""

    def __init__(self, entries: list[Accept]) -> None:
        self._entries = entries
        self._subjects = _Index(entry.subject for entry in entries)
        self._files = _Index(entry.file for entry in entries)
        self._file_patterns: dict[str, set[str]] = {}

    def accepting(self, hit: "Hit") -> list[Accept]:
        if hit.file not in self._file_patterns:
            paths = hit.file, posixpath.basename(hit.file), inner_path(hit.file)
            names = {*paths, *map(without_version, paths)}
            # The first release kept the hash in a name such as libk.1a2b3c4d.so.12.
            names.add(re.sub(r"(?<=\.so)(\.\d+)+$", "", posixpath.basename(hit.file)))
            self._file_patterns[hit.file] = self._files.matching(names)
        names = {hit.subject, hit.name}
        names |= {without_symbol_version(name) for name in names} | {lasting_subject(hit)}
        if hit.subject == hit.file:
            names.add(without_tags(hit.subject))  # Earlier releases of `accept` wrote this form.
        # The entry that names it outright gives the reason, rather than a glob.
        ranked = sorted(self._subjects.matching(names), key=lambda p: ("*" in p, -len(p), p))
        places: list[int] = []
        for pattern in ranked:
            by_subject = self._subjects.places[pattern]
            by_file = (self._files.places[each] for each in self._file_patterns[hit.file])
            places += sorted({place for own in by_file for place in own & by_subject})
        found = (self._entries[place] for place in places)
        return [
            entry
            for entry in found
            if _in_scope(hit.scopes, entry.scope) and entry.is_for_package(hit.package)
        ]


class Acceptor:
    """Finds the entries that accept a change."""

    def __init__(self, entries: tuple[Accept, ...]) -> None:
        by_rule = grouped(entries, lambda entry: entry.rule).items()
        self._by_rule = {rule: _RuleEntries(own) for rule, own in by_rule}

    def entries_for(self, rule_id: str, hit: "Hit") -> list[Accept]:
        """Those of its own rule, and then those of the rules that once reported it."""
        return self._of_rule(rule_id, hit) + self._of_former_rules(hit)

    def _of_rule(self, rule_id: str, hit: "Hit") -> list[Accept]:
        return self._by_rule[rule_id].accepting(hit) if rule_id in self._by_rule else []

    def _of_former_rules(self, hit: "Hit") -> list[Accept]:
        found: list[Accept] = []
        for former in hit.formerly:
            entries = self._of_rule(former.rule, replace(former.hit, package=hit.package))
            if former.unrelated:
                too_wide = self._of_rule(former.rule, former.unrelated)
                entries = [entry for entry in entries if entry not in too_wide]
            if former.is_needed and not entries:
                return []
            found += entries
        return found


def _in_scope(scopes: tuple[str, ...], pattern: str) -> bool:
    """A change that spans targets must match in all of them."""
    return ", ".join(scopes) == pattern or all(matches(scope, pattern) for scope in scopes or [""])
