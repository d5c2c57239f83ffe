"""The comparison as SARIF 2.1.0."""

import hashlib
import os
import re
from collections import Counter
from pathlib import Path
from urllib.parse import quote

from offscope import __version__
from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.rules import RULES
from offscope.model import Value
from offscope.names.paths import without_version
from offscope.names.stable import stable
from offscope.names.text import printable
from offscope.views.wording import findings, verdict
from offscope.views.wording.notes import notes

MOST_RESULTS = 25_000  # GitHub refuses a run that has more
_PACKAGE = re.compile(
    r"^([^-]+(?=-.*\.whl$)|[^_]+(?=_.*\.deb$)|.+?(?=[-_]v?\d))"
    r".*?(\.(?:whl|conda|deb|rpm|zip|nupkg|tgz|tar(?:\.\w+)?))$"
)
_LEVELS = {"breaking": "error", "warning": "warning", "info": "note"}


def _message(text: str) -> Value:
    """In SARIF, `[a](b)` is a link and `{0}` an argument."""
    text = re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", printable(text))
    return {"text": re.sub(r"\{(\d+)\}", r"{{\1}}", text)}


def _place(path: str, report: Report) -> str:
    """The file's path from the current folder, which in CI is the root of the repository."""
    pair = report.by_path.get(path)
    if path != report.policy.label and pair not in report.consumer_pairs:
        build = report.old if pair and not pair.new.path and report.old else report.new
        inside = os.path.join(build.path, path)
        # What is in a package or a snapshot has no path of its own.
        path = inside if os.path.isdir(build.path) and os.path.lexists(inside) else build.path
    absolute = Path(os.path.abspath(path))
    if absolute.is_relative_to(Path.cwd()):
        return absolute.relative_to(Path.cwd()).as_posix()
    return absolute.name


def _without_releases(path: str) -> str:
    """`dist/k.whl` for `dist/k-1.0-py3-none-any.whl`, and likewise for other packages.

    GitHub matches an alert by its path as well as its fingerprint, so with the version in the path
    each release would close every alert and open it again.
    """
    return "/".join(_PACKAGE.sub(r"\1\2", part.partition("==")[0]) for part in path.split("/"))


def _result(ruling: Ruling, hit: Hit, place: str, seen: Counter[str]) -> Value:
    # Without version numbers and counts, so that the next release finds the same alert.
    file = without_version(_without_releases(hit.file))
    subject = file if hit.subject == hit.file else stable(_without_releases(hit.subject))
    run = hit.scope if ruling.rule.per_scope else ""
    identity = "\0".join((ruling.rule.id, file, subject, run or ""))
    seen[identity] += 1
    fingerprint = f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"
    change = findings.line(ruling, hit)
    if not change.startswith(hit.file):
        change += f" (in {hit.file})"
    return {
        "ruleId": ruling.rule.id,
        "level": _LEVELS[ruling.severity],
        "message": _message(f"{ruling.rule.title}: {change}"),
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": quote(_without_releases(place))},
                    "region": {"startLine": 1},
                },
                "logicalLocations": [{"name": hit.name, "decoratedName": hit.subject}],
            }
        ],
        # GitHub reads only the first.
        "partialFingerprints": {"primaryLocationLineHash": fingerprint, "offscope/v1": fingerprint},
        "properties": {"finding": findings.message(ruling), "input": place}
        | ({"evidence": ruling.cause.evidence} if ruling.cause.evidence else {}),
    }


def document(report: Report) -> Value:
    rules = [RULES[rule_id] for rule_id in sorted({ruling.rule.id for ruling in report.rulings})]
    driver = {
        "name": "offscope",
        "version": __version__,
        "rules": [
            {
                "id": rule.id,
                "shortDescription": {"text": rule.title},
                "fullDescription": {"text": rule.why},
                "help": {"text": rule.remedy},
                "defaultConfiguration": {"level": _LEVELS[rule.severity]},
            }
            for rule in rules
        ],
    }
    notices = [("error", verdict.gap_text(gap, report)) for gap in report.gaps]
    notices += [("note", note) for note in notes(report)]
    # GitHub ignores `suppressions`, and would open an alert for each accepted change.
    found = [
        (ruling, hit) for ruling in report.rulings if ruling.accepted is None for hit in ruling.hits
    ]
    for ruling in report.rulings:
        if ruling.accepted is not None:
            notices.append(("note", f"Accepted: {findings.message(ruling)}. {ruling.accepted}"))
    if left_out := len(found[MOST_RESULTS:]):
        text = (
            f"The {left_out:,} least severe changes were left out, to keep within {MOST_RESULTS:,}."
        )
        notices.append(("warning", text))
    paths = {file: _place(file, report) for file in {hit.file for _, hit in found}}
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {
                "executionSuccessful": not report.gaps,
                "toolExecutionNotifications": [
                    {"level": level, "message": _message(text)} for level, text in notices
                ],
            }
        ],
        "results": [_result(r, hit, paths[hit.file], seen) for r, hit in found[:MOST_RESULTS]],
        "properties": {"outcome": report.outcome}
        | ({"policy": report.policy.label} if report.policy.label else {}),
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }
