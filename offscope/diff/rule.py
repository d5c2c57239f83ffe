"""How a rule is declared, and what it yields."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from offscope.diff.result import SEVERITIES, Change, Finding, Gate, Severity
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Row, TableName
from offscope.model import Evidence, Value

if TYPE_CHECKING:
    from offscope.diff.analysis import Analysis

UNLIMITED = 1 << 16  # a width at which nothing is shortened


class Rank(IntEnum):
    """Among findings of one severity, the later ranks give way first when room is short."""

    LEADING = 0
    USUAL = 1
    ROUTINE = 2
    ASIDE = 3  # gets lines of its own only if nothing else was found


class Look(NamedTuple):
    """How a finding is shown. The functions are given the room that they have, in columns."""

    fold: Callable[[Sequence["Hit"], int], list[str]]  # all its changes in a few lines
    line: Callable[["Hit", int], str]  # one change in full
    table: TableName | None = None  # where its rows are
    rank: Rank = Rank.USUAL
    heading: Callable[[str, Sequence["Hit"], "Analysis"], str] | None = None  # if not the message
    names_files: bool = False  # the folded lines say in which files the changes are
    line_each: bool = False  # each folded line matters, so more are shown and the rest counted
    about_loading: bool = False  # it names something that may keep a module from loading
    quiet: bool = (
        False  # its changes are names that nobody relies on, and a summary only counts them
    )
    sorting: str | None = None  # of its rows, if not the sheet's own


class Cause(NamedTuple):
    """Hits with equal causes make one finding, whose message is `before N nouns after`."""

    noun: str = ""  # counted by the engine, after the policy has taken its share
    after: str = ""
    before: str = ""
    severity: Severity | None = None  # if not the rule's default
    evidence: Evidence | None = None
    look: Look | None = None  # if not the rule's
    advisory: bool = False  # too weak to stop a release, whatever the gate
    remedy: str | None = None  # if not the rule's


class Hit(Struct, frozen=True, gc=False):
    """One change that a rule found. `old` is None for an addition and `new` for a removal."""

    cause: Cause
    file: str
    subject: str
    old: Value
    new: Value
    display: str | None = None  # the readable subject, where it differs
    rows: tuple[Row[Any], ...] = ()
    scope: str | None = None  # a link, a setting or a second export table
    targets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    gist: str = ""  # what the folded finding says of it, for the folds that have room
    hint: Hint | None = None
    count: int | None = None  # how many names or images it stands for
    total: int = 0  # of which `count` is a part, so that the message can say "all"

    @property
    def name(self) -> str:
        return self.display or self.subject

    @property
    def scopes(self) -> tuple[str, ...]:
        return (self.scope,) if self.scope else tuple(filter(None, self.targets))

    @property
    def detail(self) -> str:
        notes = (*self.notes, self.hint.reason) if self.hint else self.notes
        return "; ".join(filter(None, notes))

    def change(self) -> Change:
        hint = self.hint
        return Change(
            self.file,
            self.subject,
            self.old,
            self.new,
            ", ".join(self.scopes) or None,
            self.display,
            hint.name if hint else None,
            hint.confidence if hint else None,
            self.count,
            self.detail or None,
        )


class Note(NamedTuple):
    """Something that a rule has to say, and that is no finding."""

    text: str


Check = Callable[["Analysis"], Iterable[Hit | Note]]


class Rule(NamedTuple):
    id: str
    severity: Severity
    title: str
    why: str
    remedy: str
    look: Look
    check: Check
    alone: bool = False  # it needs no old build, so `offscope check` runs it
    per_scope: bool = False  # one subject in two scopes is two things, as an option in two links
    about_policy: bool = False  # mend the policy instead of accepting it


def rule(
    rule_id: str, severity: Severity, title: str, why: str, remedy: str, look: Look, **flags: bool
) -> Callable[[Check], Rule]:
    return lambda check: Rule(rule_id, severity, title, why, remedy, look, check, **flags)


class Ruling(Struct, frozen=True, eq=False):
    """The hits of one cause, after the policy. Its public form is a `Finding`."""

    rule: Rule
    cause: Cause
    severity: Severity
    message: str
    heading: str
    hits: tuple[Hit, ...]
    accepted: str | None  # the policy's reason

    @property
    def look(self) -> Look:
        return self.cause.look or self.rule.look

    @property
    def level(self) -> str:
        return self.severity if self.accepted is None else "accepted"

    @property
    def is_quiet(self) -> bool:
        """A policy can raise a quiet finding's severity, and then it is heard."""
        return self.look.quiet and self.level == "info"

    @property
    def remedy(self) -> str | None:
        if self.severity == "info" or self.accepted is not None:
            return None
        return self.cause.remedy or self.rule.remedy

    def fails(self, gate: Gate) -> bool:
        if gate == "never" or self.accepted is not None or self.cause.advisory:
            return False
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(gate)

    def line(self, hit: Hit, width: int = UNLIMITED) -> str:
        return self.look.line(hit, width)

    def finding(self) -> Finding:
        changes = tuple(hit.change() for hit in self.hits)
        return Finding(
            self.rule.id,
            self.severity,
            self.message,
            changes,
            self.cause.evidence,
            self.remedy,
            self.accepted,
        )
