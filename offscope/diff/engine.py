"""Runs the rules, applies the policy last, and decides the outcome."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from offscope.diff.analysis import Analysis
from offscope.diff.gaps import gaps_and_notes
from offscope.diff.policy import Policy
from offscope.diff.result import (
    SEVERITIES,
    ConsumerStatus,
    FilePair,
    Finding,
    Gate,
    Outcome,
    Summary,
    Unread,
)
from offscope.diff.rule import Cause, Hit, Rule
from offscope.diff.rules import RULES
from offscope.model import Build
from offscope.names.text import counted


class Comparison(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What `offscope diff --json` prints. `old` is None for a check of one build."""

    schema: Literal["offscope.diff/1"]
    old: str | None
    new: str
    outcome: Outcome
    fail_on: Gate
    policy: str | None = None
    summary: Summary
    files: tuple[FilePair, ...]
    consumers: tuple[ConsumerStatus, ...] = ()
    findings: tuple[Finding, ...]
    gaps: tuple[Unread, ...]
    notes: tuple[str, ...] = ()


def analyse(
    old: Build | None, new: Build, consumers: Sequence[Build] = (), policy: Policy | None = None
) -> tuple[Comparison, Analysis]:
    """The result, and the alignments behind it for the views that show unchanged rows too."""
    policy = policy or Policy()
    analysis = Analysis(old, new, consumers, policy)
    gaps, notes = gaps_and_notes(analysis)
    rules = [rule for rule in RULES.values() if old or rule.alone]
    findings = [finding for rule in rules for finding in _findings(rule, analysis)]
    order = {rule_id: index for index, rule_id in enumerate(RULES)}
    findings.sort(
        key=lambda f: (
            f.accepted is not None,
            SEVERITIES.index(f.severity),
            f.severity == "info"
            and f.rule.startswith(("file.", "dependency.", "export."))
            and f.rule != "export.model",
            order[f.rule],
            "none of" in f.message,
            -sum(change.count or 1 for change in f.changes),
            f.message,
        )
    )
    counts = Counter(f.severity if f.accepted is None else "accepted" for f in findings)
    failed = any(finding.fails(policy.fail_on) for finding in findings)
    comparison = Comparison(
        schema="offscope.diff/1",
        old=old.path if old else None,
        new=new.path,
        outcome="incomplete" if gaps else "failed" if failed else "passed",
        fail_on=policy.fail_on,
        policy=policy.path,
        summary=Summary(*(counts[key] for key in (*SEVERITIES, "accepted"))),
        files=tuple(
            FilePair(p.old.path or None, p.new.path or None, p.why) for p in analysis.pairs
        ),
        consumers=tuple(_status(analysis, path) for path in analysis.consumers),
        findings=tuple(findings),
        gaps=tuple(gaps),
        notes=tuple(dict.fromkeys([*notes, *analysis.notes])),
    )
    return comparison, analysis


def _status(analysis: Analysis, path: str) -> ConsumerStatus:
    states = Counter(resolution.state for _, resolution in analysis.imports[path][1])
    return ConsumerStatus(path, states["resolved"], states["missing"], states["unknown"])


def _findings(rule: Rule, analysis: Analysis) -> Iterator[Finding]:
    policy, acceptor = analysis.policy, analysis.acceptor
    groups: dict[tuple[Cause, str | None], list[Hit]] = defaultdict(list)
    for hit in list(rule.check(analysis)):
        groups[hit.cause, acceptor.reason(rule.id, hit.change) if policy.accept else None].append(
            hit
        )
    for (cause, reason), members in groups.items():
        severity = policy.severity.get(rule.id) or cause.severity or rule.severity
        changes = sorted(
            (hit.change for hit in members),
            key=lambda c: (c.file, c.subject, c.scope or "", c.detail or ""),
        )
        yield Finding(
            rule.id,
            severity,
            _message(cause, members),
            tuple(changes),
            evidence=cause.evidence,
            remedy=rule.remedy if severity != "info" and reason is None else None,
            accepted=reason,
        )


def _message(cause: Cause, hits: list[Hit]) -> str:
    amount = ""
    if cause.noun:
        # The same name in several files or targets is one thing that changed.
        plain = {hit.change.subject for hit in hits if hit.change.count is None}
        number = len(plain) + sum(hit.change.count or 0 for hit in hits)
        amount = counted(number, cause.noun)
        if number > 1 and number == sum(hit.total for hit in hits):
            amount = f"all {amount}"
    return " ".join(filter(None, (cause.before, amount, cause.after)))
