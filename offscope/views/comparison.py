"""The public form of a report: what `--json` prints and `offscope.compare` returns."""

from offscope.diff.report import Report
from offscope.diff.result import Change, Comparison, FilePair, Finding, NotChecked, PackageStatus
from offscope.diff.rule import Hit, Ruling
from offscope.views.wording import findings, lines, unchecked
from offscope.views.wording.notes import notes


def comparison(report: Report) -> Comparison:
    files = (FilePair(p.old.path or None, p.new.path or None, p.by.value) for p in report.pairs)
    not_checked = (
        NotChecked(item.part, unchecked.sentence(item), item.names, item.count or None)
        for item in report.unchecked
    )
    return Comparison(
        schema="offscope.diff/1",
        old=report.old.path if report.old else None,
        new=report.new.path,
        outcome=report.outcome,
        fail_on=report.policy.fail_on,
        policy=report.policy.label,
        summary=report.summary,
        packages=tuple(
            PackageStatus(own.old, own.new, own.outcome, own.summary)
            for own in report.package_outcomes
        ),
        files=tuple(files),
        consumers=tuple(report.consumers),
        findings=tuple(map(_finding, report.rulings)),
        gaps=report.gaps,
        not_checked=tuple(not_checked),
        notes=tuple(notes(report)),
    )


def _finding(ruling: Ruling) -> Finding:
    return Finding(
        rule=ruling.rule.id,
        severity=ruling.severity,
        message=findings.message(ruling),
        changes=tuple(map(_change, ruling.hits)),
        evidence=ruling.cause.evidence,
        remedy=findings.remedy(ruling),
        accepted=ruling.accepted,
    )


def _change(hit: Hit) -> Change:
    return Change(
        file=hit.file,
        subject=hit.subject,
        old=hit.old,
        new=hit.new,
        scope=", ".join(hit.scopes) or None,
        display=hit.display,
        hint=hit.hint.name if hit.hint else None,
        confidence=hit.hint.confidence if hit.hint else None,
        count=hit.count,
        detail=lines.details(hit) or None,
        package=hit.package or None,
    )
