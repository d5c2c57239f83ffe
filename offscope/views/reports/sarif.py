"""The comparison as SARIF 2.1.0."""

import hashlib
import re
from collections import Counter
from urllib.parse import quote

from offscope import __version__
from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.rules import RULES
from offscope.model import Value
from offscope.names.paths import without_version
from offscope.names.stable import stable
from offscope.names.text import printable
from offscope.views import wording

_LEVELS = {"breaking": "error", "warning": "warning", "info": "note"}


def _message(text: str) -> Value:
    """In SARIF, `[a](b)` is a link and `{0}` an argument."""
    text = re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", printable(text))
    return {"text": re.sub(r"\{(\d+)\}", r"{{\1}}", text)}


def _result(ruling: Ruling, hit: Hit, seen: Counter[str]) -> Value:
    # Without version numbers and counts, so that the next release finds the same alert.
    file = without_version(hit.file)
    subject = file if hit.subject == hit.file else stable(hit.subject)
    run = hit.scope if ruling.rule.per_scope else ""
    identity = "\0".join((ruling.rule.id, file, subject, run or ""))
    seen[identity] += 1
    result = {
        "ruleId": ruling.rule.id,
        "level": _LEVELS[ruling.severity],
        "message": _message(f"{ruling.rule.title}: {ruling.line(hit)}"),
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": quote(hit.file)},
                    "region": {"startLine": 1},
                },
                "logicalLocations": [{"name": hit.name, "decoratedName": hit.subject}],
            }
        ],
        "partialFingerprints": {
            "offscope/v1": f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"
        },
        "properties": {"finding": ruling.message}
        | ({"evidence": ruling.cause.evidence} if ruling.cause.evidence else {}),
    }
    if ruling.accepted is not None:
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": ruling.accepted}
        ]
    return result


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
    notices = [("error", wording.gap_text(gap, report)) for gap in report.gaps]
    notices += [("note", note) for note in report.notes]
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
        "results": [_result(f, hit, seen) for f in report.rulings for hit in f.hits],
        "properties": {"outcome": report.outcome}
        | ({"policy": report.analysis.policy.path} if report.analysis.policy.path else {}),
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }
