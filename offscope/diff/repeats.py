"""The findings whose cause another finding gives as well.

They keep their severity, since a policy or a script may name either rule. Only a first screen
leaves them off.
"""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.result import SEVERITIES
from offscope.diff.rule import Hit, Rule, Ruling
from offscope.diff.rules.export_removals import ExportRemoved
from offscope.diff.rules.exports import changed
from offscope.diff.rules.loading import LoaderError, broken
from offscope.diff.rules.requirements import promise
from offscope.names.paths import package_root


def repeats(report: Report) -> Iterator[Ruling]:
    standing = [ruling for ruling in report.rulings if ruling.level in ("breaking", "warning")]
    for ruling in standing:
        as_severe = SEVERITIES[: SEVERITIES.index(ruling.severity) + 1]
        others = [own for own in standing if own is not ruling and own.severity in as_severe]
        if _is_said_better(ruling, others, report) or _mirrors_a_dll(ruling, others, report):
            yield ruling


def _better_rule(rule: Rule, report: Report) -> Rule | None:
    """The rule that may say more of the same file and subject."""
    if rule is promise:  # A library was lost from a wheel.
        return broken
    if rule is changed and report.types.compared:  # A variable has another size by its new type.
        from offscope.diff.rules.types import signatures

        return signatures
    return None


def _is_said_better(ruling: Ruling, others: list[Ruling], report: Report) -> bool:
    better = _better_rule(ruling.rule, report)
    said = {_what(hit) for own in others if own.rule is better for hit in own.hits}
    return all(_what(hit) in said for hit in ruling.hits)


def _what(hit: Hit) -> tuple[str, str]:
    """The imports from a library that is not found all stand for that library."""
    library = hit.detail.library if isinstance(hit.detail, LoaderError) else None
    return hit.file, library or hit.subject


def _mirrors_a_dll(ruling: Ruling, others: list[Ruling], report: Report) -> bool:
    """An import library loses the names that its DLL loses."""

    def is_in(hit: Hit, file_type: str) -> bool:
        pair = report.by_path.get(hit.file)
        return bool(pair and pair.old.facts.type == file_type)

    if not isinstance(ruling.cause, ExportRemoved):
        return False
    if not all(is_in(hit, "import library") for hit in ruling.hits):
        return False
    removals = (hit for own in others if own.rule is ruling.rule for hit in own.hits)
    said = {(package_root(h.file), h.subject) for h in removals if is_in(h, "shared library")}
    return all((package_root(hit.file), hit.subject) in said for hit in ruling.hits)
