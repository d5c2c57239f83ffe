"""The comparison as SARIF 2.1.0."""

import hashlib
import re
from collections import Counter
from urllib.parse import quote

from offscope import __version__
from offscope.diff.analysis import Analysis
from offscope.diff.engine import Comparison
from offscope.diff.result import Change, Finding
from offscope.diff.rules import RULES
from offscope.model import Value
from offscope.names.paths import without_version
from offscope.names.stable import stable
from offscope.names.text import printable
from offscope.views import folding, wording

_LEVELS = {"breaking": "error", "warning": "warning", "info": "note"}


def _message(text: str) -> Value:
    """In SARIF, `[a](b)` is a link and `{0}` an argument."""
    text = re.sub(r"\[([^\[\]]*)\](?=\()", r"\\[\1\\]", printable(text))
    return {"text": re.sub(r"\{(\d+)\}", r"{{\1}}", text)}


def _result(finding: Finding, change: Change, seen: Counter[str]) -> Value:
    # Without version numbers and counts, so that the next release finds the same alert.
    file = without_version(change.file)
    subject = file if change.subject == change.file else stable(change.subject)
    run = change.scope if finding.rule.startswith(("postlink.", "link.", "compiler.")) else ""
    identity = "\0".join((finding.rule, file, subject, run or ""))
    seen[identity] += 1
    result = {
        "ruleId": finding.rule,
        "level": _LEVELS[finding.severity],
        "message": _message(
            f"{RULES[finding.rule].title}: {folding.change_text(finding.rule, change)}"
        ),
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": quote(change.file)},
                    "region": {"startLine": 1},
                },
                "logicalLocations": [
                    {"name": folding.name_of(change), "decoratedName": change.subject}
                ],
            }
        ],
        "partialFingerprints": {
            "offscope/v1": f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"
        },
        "properties": {"finding": finding.message}
        | ({"evidence": finding.evidence} if finding.evidence else {}),
    }
    if finding.accepted is not None:
        result["suppressions"] = [
            {"kind": "external", "status": "accepted", "justification": finding.accepted}
        ]
    return result


def document(comparison: Comparison, analysis: Analysis) -> Value:
    rules = [
        RULES[rule_id] for rule_id in sorted({finding.rule for finding in comparison.findings})
    ]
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
    notices = [("error", wording.gap_text(gap, analysis)) for gap in comparison.gaps]
    notices += [("note", note) for note in comparison.notes]
    seen: Counter[str] = Counter()
    run = {
        "tool": {"driver": driver},
        "invocations": [
            {
                "executionSuccessful": not comparison.gaps,
                "toolExecutionNotifications": [
                    {"level": level, "message": _message(text)} for level, text in notices
                ],
            }
        ],
        "results": [_result(f, change, seen) for f in comparison.findings for change in f.changes],
        "properties": {"outcome": comparison.outcome}
        | ({"policy": comparison.policy} if comparison.policy else {}),
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }
