"""A project's policy: its gate, severities, requirements and accepted changes."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase

from msgspec import Struct

from offscope.diff.result import Change, Gate, Severity
from offscope.names.demangle import readable
from offscope.names.paths import without_version


class Accept(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    rule: str
    subject: str = "*"
    file: str = "*"
    scope: str = "*"
    reason: str


class Require(Struct, frozen=True, forbid_unknown_fields=True):
    file: str | None = None
    exports: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()


class Settings(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """The keys of a policy file."""

    fail_on: Gate = "breaking"
    severity: dict[str, Severity] = {}
    require: tuple[Require, ...] = ()
    accept: tuple[Accept, ...] = ()


class Policy(Settings, frozen=True):
    path: str | None = None


def matches(text: str, pattern: str) -> bool:
    """A glob, or the text itself: names hold `?`, `*` and brackets of their own."""
    return text == pattern or fnmatchcase(text, pattern)


def matches_file(path: str, pattern: str) -> bool:
    name = path.rpartition("/")[2]
    return any(
        matches(text, pattern)
        for text in (path, name, without_version(path), without_version(name))
    )


def matches_name(name: str, pattern: str) -> bool:
    return matches(name, pattern) or matches(readable(name), pattern)


class Acceptor:
    """Finds the entries for each change, and remembers which were used."""

    def __init__(self, entries: tuple[Accept, ...]) -> None:
        self.unused = dict.fromkeys(entries)
        self._literal: dict[tuple[str, str], list[Accept]] = defaultdict(list)
        self._globs: dict[str, list[Accept]] = defaultdict(list)
        # A written policy can hold thousands of single names.
        for entry in entries:
            if re.search(r"[*?[]", re.sub(r"\[[*?[]\]", "", entry.subject)):
                self._globs[entry.rule].append(entry)
            else:
                self._literal[entry.rule, re.sub(r"\[(.)\]", r"\1", entry.subject)].append(entry)

    def reason(self, rule: str, change: Change) -> str | None:
        names = {change.subject, change.display or change.subject}
        # A version may be left off; in PE, `@` is part of the name.
        names |= {
            re.sub(r"(?<=.)@[A-Za-z_][\w.+-]*$", "", name) for name in names if name[:1] != "?"
        }
        found = [entry for name in sorted(names) for entry in self._literal.get((rule, name), ())]
        found += [e for e in self._globs.get(rule, ()) if any(matches(n, e.subject) for n in names)]
        scope = change.scope or ""
        found = [
            entry
            for entry in found
            if (entry.file == "*" or matches_file(change.file, entry.file))
            and (
                scope == entry.scope
                or all(matches(part, entry.scope) for part in scope.split(", "))
            )
        ]
        for entry in found:
            self.unused.pop(entry, None)
        return found[0].reason if found else None
