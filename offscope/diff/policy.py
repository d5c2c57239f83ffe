"""A project's policy: its gate, severities, requirements and accepted changes."""

from typing import TYPE_CHECKING, Annotated

from msgspec import Meta, Struct

from offscope.diff.result import Gate, Severity
from offscope.grouping import grouped
from offscope.names.globs import Globs, matches, matches_file
from offscope.names.paths import has_repair_hash, without_tags
from offscope.names.stable import stable, without_symbol_version
from offscope.names.text import path_text

if TYPE_CHECKING:
    from offscope.diff.rule import Hit


class Accept(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    rule: str
    subject: str = "*"
    file: str = "*"
    scope: str = "*"
    reason: str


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


def lasting_subject(hit: "Hit") -> str:
    """The subject without what the next build will change by itself."""
    is_path = hit.subject == hit.file or has_repair_hash(hit.subject)
    return without_tags(hit.subject) if is_path else stable(hit.subject)


class Acceptor:
    """Finds the entries that accept a change."""

    def __init__(self, entries: tuple[Accept, ...]) -> None:
        self._entries = grouped(entries, lambda entry: (entry.rule, entry.subject))
        by_rule = grouped(entries, lambda entry: entry.rule).items()
        self._globs = {rule: Globs(entry.subject for entry in own) for rule, own in by_rule}

    def entries_for(self, rule_id: str, hit: "Hit") -> list[Accept]:
        if rule_id not in self._globs:
            return []
        names = {hit.subject, hit.name}
        names |= {without_symbol_version(name) for name in names} | {lasting_subject(hit)}
        patterns = set().union(*map(self._globs[rule_id].matching, names))
        # The entry that names it outright gives the reason, rather than a glob.
        ranked = sorted(patterns, key=lambda pattern: ("*" in pattern, -len(pattern), pattern))
        found = [entry for pattern in ranked for entry in self._entries[rule_id, pattern]]
        return [
            entry
            for entry in found
            if (entry.file == "*" or matches_file(hit.file, entry.file))
            and _in_scope(hit.scopes, entry.scope)
        ]


def _in_scope(scopes: tuple[str, ...], pattern: str) -> bool:
    """A change that spans targets must match in all of them."""
    return ", ".join(scopes) == pattern or all(matches(scope, pattern) for scope in scopes or [""])
