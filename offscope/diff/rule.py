"""How a rule is declared, and what it yields. It is all data: `views/wording` has the words."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from offscope.diff.result import SEVERITIES, Gate, Severity
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Row
from offscope.grouping import grouped
from offscope.model import Evidence, Value
from offscope.names.paths import has_repair_hash, local_path, without_tags

if TYPE_CHECKING:
    from offscope.diff.changes import Changes
    from offscope.diff.notes import Note


class Rank(IntEnum):
    """How much a finding tells, beside others of its severity."""

    LEADING = 0  # it may explain the others
    USUAL = 1
    ROUTINE = 2  # most releases have it
    ASIDE = 3  # worth reading only if nothing else was found
    QUIET = 4  # nobody relies on what changed, or another finding says all that matters of it


class Cause(Struct, frozen=True):
    """Why some changes matter. Hits with equal causes make one finding.

    Each rule has subclasses of its own, whose fields are what a reader is told.
    """

    @property
    def severity(self) -> Severity | None:
        """None stands for the rule's default."""
        return None

    @property
    def evidence(self) -> Evidence | None:
        """None stands for something that was seen directly."""
        return None

    @property
    def rank(self) -> Rank:
        return Rank.USUAL

    @property
    def may_stop_a_module(self) -> bool:
        """Under a rule that is `about_loading`, whether this cause is too."""
        return True

    @property
    def is_advisory(self) -> bool:
        """Whether it is too weak to stop a release, whatever the gate."""
        return False


class Detail(Struct, frozen=True):
    """What is known of one change besides its cause, such as who needs it."""


class Former(NamedTuple):
    """A change as an earlier release reported it, which is how an older policy names it.

    An entry that accepts this goes on accepting the hit that now stands for it.
    """

    rule: str
    hit: Hit
    # It is one part of the change, and the other parts' entries are not enough.
    is_needed: bool = False
    # An entry that accepts this as well was written for something else.
    unrelated: Hit | None = None


class Hit(Struct, frozen=True, gc=False):
    """One change that a rule found. `old` is None for an addition and `new` for a removal."""

    cause: Cause
    file: str
    subject: str
    old: Value = None
    new: Value = None
    display: str | None = None  # the readable subject, where it differs
    rows: tuple[Row[Any], ...] = ()
    scope: str | None = None  # a link, a setting or a second export table
    targets: tuple[str, ...] = ()
    detail: Detail | None = None
    hint: Hint | None = None
    count: int | None = None  # how many names or images it stands for
    total: int = 0  # of which `count` is a part
    package: str = ""  # the file name of its package; the engine fills it in
    formerly: tuple[Former, ...] = ()  # a policy's severity for the first one's rule holds on too

    @property
    def name(self) -> str:
        return self.display or self.subject

    @property
    def scopes(self) -> tuple[str, ...]:
        return (self.scope,) if self.scope else tuple(filter(None, self.targets))


def local_subject(hit: Hit) -> str:
    """Without what differs from one package of a set to the next."""
    if not hit.package:
        return hit.subject
    return without_tags(hit.subject) if has_repair_hash(hit.subject) else local_path(hit.subject)


def across_packages(hits: Sequence[Hit]) -> list[list[Hit]]:
    """Each change with its repeats in the other packages of a set."""
    seen: Counter[object] = Counter()

    def change(hit: Hit) -> object:
        key = local_path(hit.file), local_subject(hit), hit.scopes
        # Two changes in one package are never the same one.
        seen[hit.package, key] += 1
        return key, seen[hit.package, key]

    return list(grouped(hits, change).values())


def once_each(hits: Sequence[Hit]) -> Sequence[Hit]:
    """A change that several packages of a set have, only as the first has it."""
    if all(hit.package == hits[0].package for hit in hits):
        return hits
    return [repeats[0] for repeats in across_packages(hits)]


Check = Callable[["Changes"], Iterable["Hit | Note"]]


class Rule(NamedTuple):
    """`title`, `why` and `remedy` are its page in the reference."""

    id: str
    severity: Severity
    title: str
    why: str
    remedy: str
    check: Check | None = None  # None if it is about the whole build, and the engine calls it
    alone: bool = False  # it needs no old build, so `offscope check` runs it
    per_scope: bool = False  # one subject in two scopes is two things, as an option in two links
    about_policy: bool = False  # mend the policy instead of accepting it
    about_environment: bool = False  # an environment's user can act on it, not only an author
    about_loading: bool = False  # it names something that may keep a module from loading
    remedy_in_tui: str = ""  # with keys, if `remedy` names a command or a flag


def rule(
    rule_id: str, severity: Severity, title: str, why: str, remedy: str, **fields: Any
) -> Callable[[Check], Rule]:
    return lambda check: Rule(rule_id, severity, title, why, remedy, check, **fields)


class Ruling(Struct, frozen=True, eq=False):
    """The hits of one cause, after the policy. Its public form is a `Finding`."""

    rule: Rule
    cause: Cause
    severity: Severity
    hits: tuple[Hit, ...]
    accepted: str | None  # the policy's reason
    is_between_unrelated: bool = False  # the inputs are no builds of one library

    @property
    def level(self) -> str:
        return self.severity if self.accepted is None else "accepted"

    @property
    def is_quiet(self) -> bool:
        """A policy can raise a quiet finding's severity, and then it is heard."""
        return self.cause.rank is Rank.QUIET and self.level == "info"

    @property
    def count(self) -> int:
        """The same name in several files or targets is one thing that changed."""
        hits = once_each(self.hits)
        names = {local_subject(hit) for hit in hits if hit.count is None}
        return len(names) + sum(hit.count or 0 for hit in hits)

    def fails(self, gate: Gate) -> bool:
        if gate == "never" or self.accepted is not None or self.cause.is_advisory:
            return False
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(gate)
