"""Runs the rules, and applies the policy last."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from offscope.diff import gaps
from offscope.diff.analysis import Analysis
from offscope.diff.policy import Accept, Acceptor, Policy
from offscope.diff.report import Report
from offscope.diff.result import SEVERITIES
from offscope.diff.rule import Cause, Hit, Note, Rank, Rule, Ruling
from offscope.diff.rules import RULES
from offscope.diff.rules.policy import stale, unused_entries
from offscope.diff.tables.code import Walk, no_walk
from offscope.model import Build
from offscope.names.demangle import too_complex
from offscope.names.text import counted

_ORDER = {rule_id: index for index, rule_id in enumerate(RULES)}


def analyse(
    old: Build | None,
    new: Build,
    consumers: Sequence[Build] = (),
    policy: Policy | None = None,
    walk: Walk = no_walk,
    link_inputs: Sequence[Build] = (),
) -> Report:
    """With no old build, only the rules that need none are run."""
    analysis = Analysis(old, new, consumers, policy or Policy(), walk, link_inputs)
    acceptor = Acceptor(analysis.policy.accept)
    rulings: list[Ruling] = []
    notes = list(gaps.notes(analysis))
    used: set[Accept] = set()

    def judge(rule: Rule, found: list[Hit | Note]) -> None:
        groups: dict[tuple[Cause, str | None], list[Hit]] = defaultdict(list)
        for item in found:
            if isinstance(item, Note):
                notes.append(item.text)
                continue
            entries = acceptor.entries_for(rule.id, item)
            used.update(entries)
            groups[item.cause, entries[0].reason if entries else None].append(item)
        rulings.extend(_ruling(rule, hits, why, analysis) for (_, why), hits in groups.items())

    for rule in RULES.values():
        if old or rule.alone:
            judge(rule, list(rule.check(analysis)))
    unused = [entry for entry in analysis.policy.accept if entry not in used]
    testable = [entry for entry in unused if old or RULES[entry.rule].alone]
    judge(stale, list(unused_entries(analysis, testable)))
    rulings.sort(key=_place)
    explained = {hit.file for ruling in rulings for hit in ruling.hits}
    notes += [*gaps.unexplained(analysis.pairs, explained), *_raw_names(rulings)]
    return Report(analysis, tuple(rulings), tuple(gaps.gaps(analysis)), tuple(dict.fromkeys(notes)))


def _ruling(rule: Rule, hits: list[Hit], accepted: str | None, analysis: Analysis) -> Ruling:
    cause = hits[0].cause
    severity = analysis.policy.severity.get(rule.id) or cause.severity or rule.severity
    hits.sort(key=lambda hit: (hit.file, hit.subject, hit.scopes, hit.notes))
    message = heading = _message(cause, hits)
    if reword := (cause.look or rule.look).heading:
        heading = reword(message, hits, analysis)
    if cause.evidence:
        heading += f" ({'a guess' if cause.evidence == 'unknown' else cause.evidence})"
    return Ruling(rule, cause, severity, message, heading, tuple(hits), accepted)


def _message(cause: Cause, hits: list[Hit]) -> str:
    amount = ""
    if cause.noun:
        # The same name in several files or targets is one thing that changed.
        plain = {hit.subject for hit in hits if hit.count is None}
        number = len(plain) + sum(hit.count or 0 for hit in hits)
        amount = counted(number, cause.noun)
        if number > 1 and number == sum(hit.total for hit in hits):
            amount = f"all {amount}"
    return " ".join(filter(None, (cause.before, amount, cause.after)))


def _place(ruling: Ruling) -> tuple[object, ...]:
    """What can fail a gate goes by the order of the rules, and information by its rank."""
    rank = ruling.look.rank
    return (
        ruling.accepted is not None,
        SEVERITIES.index(ruling.severity),
        rank if ruling.severity == "info" else Rank.LEADING,
        _ORDER[ruling.rule.id],
        rank,
        -sum(hit.count or 1 for hit in ruling.hits),
        ruling.message,
    )


def _raw_names(rulings: list[Ruling]) -> Iterator[str]:
    names = {hit.subject for ruling in rulings for hit in ruling.hits if not hit.display}
    if count := sum(map(too_complex, names)):
        yield f"{counted(count, 'name')} would expand without bound, and stayed mangled."
