"""How a rule is declared. A rule is one declaration and one function."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from offscope.diff.result import Change, Severity
from offscope.model import Evidence

if TYPE_CHECKING:
    from offscope.diff.analysis import Analysis


class Cause(NamedTuple):
    """Changes with equal causes make one finding, whose message is `before N nouns after`."""

    noun: str = ""  # counted by the engine, after the policy has taken its share
    after: str = ""
    before: str = ""
    severity: Severity | None = None  # if not the rule's default
    evidence: Evidence | None = None


class Hit(NamedTuple):
    cause: Cause
    change: Change
    total: int = 0  # of which `change.count` is a part, so that the message can say "all"


Check = Callable[["Analysis"], Iterable[Hit]]


class Rule(NamedTuple):
    id: str
    severity: Severity
    title: str
    why: str
    remedy: str
    check: Check
    alone: bool  # it needs no old build, so `offscope check` runs it


RULES: dict[str, Rule] = {}


def rule(
    rule_id: str, severity: Severity, title: str, why: str, remedy: str, alone: bool = False
) -> Callable[[Check], Check]:
    def register(check: Check) -> Check:
        RULES[rule_id] = Rule(rule_id, severity, title, why, remedy, check, alone)
        return check

    return register
