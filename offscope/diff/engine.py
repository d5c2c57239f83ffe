"""Compares each installation with its counterpart, runs the rules, and applies the policy last."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from offscope.answers.answers import Answers, answers_of
from offscope.answers.linking import LinkInputs
from offscope.answers.roles import Declared
from offscope.diff import gaps
from offscope.diff.attribution import Attribution
from offscope.diff.changes import Changes, Given
from offscope.diff.installations import consumer_files, consumers_of, meeting, pair_installations
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.policy import Accept, Acceptor, Policy
from offscope.diff.report import Report
from offscope.diff.result import SEVERITIES, Severity, Unread
from offscope.diff.rule import Cause, Hit, Rank, Rule, Ruling
from offscope.diff.rules import RULES, rules_for
from offscope.diff.tables.code import Decode, no_decoder
from offscope.diff.tables.files import counterparts
from offscope.model import Build, Recorded
from offscope.names.demangle import too_complex
from offscope.sides import Side
from offscope.snapshot.upgrade import Upgraded, upgraded


def aligned(
    old: Build | None,
    new: Build,
    consumers: Sequence[Build] = (),
    policy: Policy | None = None,
    decode: Decode = no_decoder,
    link_inputs: Sequence[Build] = (),
) -> Report:
    """A report with all its tables and answers, on which no rule was run."""
    policy = policy or Policy()
    if old:
        old, new = meeting(old, new)
    comparable = upgraded(old, new, counterparts)
    given = Given(
        declared=Declared(policy.public, policy.private),
        link_inputs=LinkInputs(file for build in link_inputs for file in build.files),
        decode=None if Recorded.CODE in comparable.skipped.facts else decode,
        lacking=comparable.skipped.facts,
    )
    pairs, packages, notes = pair_installations(comparable.old, comparable.new)
    modules, news = consumer_files(consumers), [now for _, now in pairs]
    installations = [Changes(a, b, consumers_of(b, news, modules), given) for a, b in pairs]
    return Report(
        old=old,
        new=new,
        policy=policy,
        given=given,
        installations=tuple(installations),
        packages=tuple(packages),
        gaps=tuple(_gaps(comparable, installations, consumers, link_inputs)),
        notes=(*gaps.remarks(installations, comparable.skipped), *notes),
    )


def analyse(
    old: Build | None,
    new: Build,
    consumers: Sequence[Build] = (),
    policy: Policy | None = None,
    decode: Decode = no_decoder,
    link_inputs: Sequence[Build] = (),
) -> Report:
    """With no old build, only the rules that need none are run."""
    report = aligned(old, new, consumers, policy, decode, link_inputs)
    policy, installations = report.policy, report.installations
    judge, attribution = _Judge(policy), Attribution(report)
    if report.packages:
        _judge_the_set(judge, report)
    for rule in rules_for(installations):
        judge.take(rule, attribution.hits(rule))
    if report.environment and report.environment.is_compared:
        from offscope.diff.rules.environment import moved_packages

        for rule, hits in moved_packages(report.environment):
            judge.take(rule, hits)
    if policy.require or policy.accept:
        _hold_to_the_policy(judge, report, consumers, attribution)
    if policy.breaking_needs:
        from offscope.diff.versioning import within_the_version

        judge.rulings = list(within_the_version(judge.rulings, report))
    order = {
        rule_id: at for at, rule_id in enumerate(dict.fromkeys(r.rule.id for r in judge.rulings))
    }
    rulings = sorted(judge.rulings, key=lambda ruling: _place(ruling, order[ruling.rule.id]))
    if report.are_unrelated:
        rulings = [replace(ruling, is_between_unrelated=True) for ruling in rulings]
    notes = (*report.notes, *judge.notes, *_closing_notes(report, rulings))
    return replace(report, rulings=tuple(rulings), notes=tuple(dict.fromkeys(notes)))


def _judge_the_set(judge: "_Judge", report: Report) -> None:
    from offscope.diff.rules import requirements, sets

    judge.take(sets.REMOVED, sets.removed(report))
    judge.take(requirements.promise, sets.lacking(report))
    judge.take(sets.ADDED, sets.added(report))


def _hold_to_the_policy(
    judge: "_Judge", report: Report, consumers: Sequence[Build], attribution: Attribution
) -> None:
    from offscope.diff.rules.first_release import still_happening
    from offscope.diff.rules.policy import REQUIRED, STALE, stale_entries, unmet_requirements

    policy = report.policy
    answers = _answers_as_read(report)
    each_package = [own for own in answers if own.installation.names]
    # An entry without a file is about a build as a whole, and each package of a set is one.
    whole = [entry for entry in policy.require if entry.file or not each_package]
    unmet = list(attribution.each_named(unmet_requirements(whole, report.new, answers)))
    if apart := [entry for entry in policy.require if entry not in whole]:
        for own in each_package:
            unmet += attribution.each_named(unmet_requirements(apart, own.build, [own]), own)
    judge.take(REQUIRED, unmet)
    if any(build.partial for build in report.builds):
        return  # An entry may be for a package that was left out.
    testable = [entry for entry in judge.unused_entries() if report.old or RULES[entry.rule].alone]
    excused = still_happening(testable, report.installations)
    stale = [entry for entry in testable if entry not in excused]
    judge.take(STALE, stale_entries(stale, policy.label or "", [*report.builds, *consumers]))


def _answers_as_read(report: Report) -> list[Answers]:
    """A requirement must hold of all that the new build has, whatever an older snapshot lacks."""
    if report.old and (report.given.lacking or report.old.formats != report.new.formats):
        return answers_of(report.new)
    # A package that replaces several is compared with each of them.
    return list({id(each.new.build): each.new for each in report.installations}.values())


class _Judge:
    """Gathers hits into findings, under the policy."""

    def __init__(self, policy: Policy) -> None:
        self._policy, self._acceptor = policy, Acceptor(policy.accept)
        self._used: set[Accept] = set()
        self.rulings: list[Ruling] = []
        self.notes: list[Note] = []

    def take(self, rule: Rule, found: Iterable[Hit | Note]) -> None:
        groups: dict[tuple[Cause, str | None, Severity], list[Hit]] = defaultdict(list)
        for item in found:
            if not isinstance(item, Hit):
                self.notes.append(item)
                continue
            entries = self._acceptor.entries_for(rule.id, item)
            self._used.update(entries)
            reason = entries[0].reason if entries else None
            groups[item.cause, reason, self._severity(rule, item)].append(item)
        for (cause, reason, severity), hits in groups.items():
            hits.sort(key=lambda hit: (hit.file, hit.subject, hit.scopes))
            self.rulings.append(Ruling(rule, cause, severity, tuple(hits), reason))

    def _severity(self, rule: Rule, hit: Hit) -> Severity:
        """What a policy set for the rule that once reported a change holds on, but hides no break."""
        chosen, default = self._policy.severity, hit.cause.severity or rule.severity
        if hit.formerly and default != "breaking":
            default = chosen.get(hit.formerly[0].rule, default)
        return chosen.get(rule.id, default)

    def unused_entries(self) -> list[Accept]:
        return [entry for entry in self._policy.accept if entry not in self._used]


def _place(ruling: Ruling, order: int) -> tuple[object, ...]:
    """What can fail a gate goes by the order of the rules, and information by its rank."""
    rank = ruling.cause.rank
    return (
        ruling.accepted is not None,
        SEVERITIES.index(ruling.severity),
        rank if ruling.severity == "info" else Rank.LEADING,
        order,
        rank,
        -sum(hit.count or 1 for hit in ruling.hits),
        repr(ruling.cause),
    )


def _closing_notes(report: Report, rulings: list[Ruling]) -> Iterator[Note]:
    hits = [hit for ruling in rulings for hit in ruling.hits]
    explained = {hit.file for hit in hits}
    silent = (p.path for p in report.pairs if p.path not in explained and p.old.differs_from(p.new))
    if not report.environment and (paths := tuple(silent)):
        yield Remark(Topic.BYTES_DIFFER, names=paths)
    if count := sum(map(too_complex, {hit.subject for hit in hits if not hit.display})):
        yield Remark(Topic.STAYED_MANGLED, count=count)


def _gaps(
    builds: Upgraded,
    installations: list[Changes],
    consumers: Sequence[Build],
    link_inputs: Sequence[Build],
) -> Iterator[Unread]:
    if builds.old:
        yield from gaps.in_build(builds.old, Side.OLD)
    yield from gaps.in_build(builds.new, Side.NEW)
    for build in consumers:
        yield from gaps.in_consumer(build)
    for build in builds.new.beside:
        yield from gaps.in_companion(build)
    for build in link_inputs:
        yield from gaps.in_link_input(build)
    found = (
        gap for changes in installations for gap in gaps.in_comparison(changes, builds.skipped)
    )
    yield from dict.fromkeys(found)
