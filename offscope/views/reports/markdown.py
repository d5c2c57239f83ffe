"""The comparison as a pull-request comment."""

import re
from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.engine import Comparison
from offscope.diff.result import Finding
from offscope.names.text import counted, printable
from offscope.views import folding, wording

LIMIT = 60_000  # bytes; GitHub refuses a comment of 65,536 characters
_PLAIN = re.compile(
    r"\(?(?:[A-Za-z]+(?:[-'][a-z]+)*|C\+\+|SPIR-V|\d[\d,.]*%?|[A-Za-z]+\d+)\)?[,;:.]?"
)
_NAME = 300


def code(text: str) -> str:
    """Inside a code span nothing is markup, a link or a mention."""
    text = printable(text if len(text) <= 4 * _NAME else f"{text[: 4 * _NAME]}...")
    fence = "`" * (1 + max(map(len, re.findall(r"`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def prose(text: str) -> str:
    """A sentence that may hold text from a file: whatever is not a plain word becomes code."""
    words = text[: 4 * _NAME].replace("`", "").split()
    return " ".join("→" if w == "->" else w if _PLAIN.fullmatch(w) else code(w) for w in words)


def render(comparison: Comparison, analysis: Analysis) -> str:
    top = [f"## offscope: {wording.verdict(comparison)}", ""]
    top += [
        " → ".join(code(path) for path in (comparison.old, comparison.new) if path is not None),
        "",
    ]
    top += [
        f"- {prose(line.replace('   ', ', '))}" for line in wording.overview(comparison, analysis)
    ]
    bottom = [
        f"- {prose(line)}"
        for line in (*comparison.notes[:5], *wording.limits(comparison, analysis))
    ]
    room = LIMIT - _size(top + bottom)

    gaps = [f"- **gap**: {prose(wording.gap_text(gap, analysis))}" for gap in comparison.gaps[:10]]
    room -= _size(gaps)
    several = not analysis.new.single
    sections = []
    for finding in comparison.findings:
        lines = list(_summary(finding, comparison, several))
        if _size(lines) + 200 > room:
            break
        sections.append(lines)
        room -= _size(lines) + 200  # its share of the folding markup
    # Worst first, each takes up to half of what is left.
    omitted = 0
    for number, (finding, lines) in enumerate(zip(comparison.findings, sections, strict=False), 1):
        rows, left = _changes(finding, several, room if number == len(sections) else room // 2)
        room -= _size(rows)
        omitted += left
        if rows:
            fence = "`" * max(
                3, 1 + max(len(run) for row in rows for run in [*re.findall(r"`+", row), ""])
            )
            rows += [f"... and {left:,} more"] * bool(left)
            lines += [
                "",
                f"<details><summary>{counted(len(finding.changes), 'change')}</summary>",
                "",
                f"{fence}text",
                *rows,
                fence,
                "",
                "</details>",
            ]
    left_out = {
        "gap": len(comparison.gaps) - len(gaps),
        "finding": len(comparison.findings) - len(sections),
        "change": omitted,
        "note": len(comparison.notes[5:]),
    }
    if said := ", ".join(counted(count, noun) for noun, count in left_out.items() if count):
        bottom.append(
            f"- **Left out to fit a comment:** {said}. `offscope diff --all` lists everything."
        )
    return (
        "\n\n".join("\n".join(block) for block in (top, gaps, *sections, ["---"], bottom) if block)
        + "\n"
    )


def _size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 2 for line in lines)


def _summary(finding: Finding, comparison: Comparison, several: bool) -> Iterator[str]:
    level = folding.level_of(finding)
    yield f"**{level}**: {prose(folding.heading(finding, comparison))} (`{finding.rule}`)"
    lines = [
        f"- {code(' '.join(line.split()))}" for line in folding.folded(finding, 110, several)[:6]
    ]
    if finding.accepted is not None:
        lines.append(f"- Reason: {prose(finding.accepted)}")
    elif finding.remedy and finding.fails(comparison.fail_on):
        lines.append(f"- Remedy: {prose(finding.remedy)}")
    yield from ["", *lines] if lines else ()


def _changes(finding: Finding, several: bool, room: int) -> tuple[list[str], int]:
    rows = []
    for change in finding.changes:
        named = (several or finding.rule == "consumer.broken") and change.file != change.subject
        text = f"{folding.short_file(change.file)}: " * named + folding.change_text(
            finding.rule, change, _NAME
        )
        row = re.sub(r"`{9,}", "`" * 8, printable(text[: 4 * _NAME]))
        if (room := room - _size([row])) < 0:
            break
        rows.append(row)
    return rows, len(finding.changes) - len(rows)
