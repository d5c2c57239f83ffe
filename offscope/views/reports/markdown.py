"""The comparison as a pull-request comment."""

import re
from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.rule import Ruling
from offscope.names.paths import short_file
from offscope.names.text import counted, printable
from offscope.views import wording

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


def render(report: Report) -> str:
    top = [f"## offscope: {wording.verdict(report)}", ""]
    top += [
        " → ".join(code(build.path) for build in report.analysis.builds),
        "",
    ]
    top += [f"- {prose(line.replace('   ', ', '))}" for line in wording.overview(report)]
    bottom = [f"- {prose(line)}" for line in (*report.notes[:5], *wording.limits(report))]
    room = LIMIT - _size(top + bottom)

    gaps = [f"- **gap**: {prose(wording.gap_text(gap, report))}" for gap in report.gaps[:10]]
    room -= _size(gaps)
    sections = []
    for ruling in report.rulings:
        lines = list(_summary(ruling, report))
        if _size(lines) + 200 > room:
            break
        sections.append(lines)
        room -= _size(lines) + 200  # its share of the folding markup
    # Worst first, each takes up to half of what is left.
    omitted = 0
    for number, (ruling, lines) in enumerate(zip(report.rulings, sections, strict=False), 1):
        rows, left = _changes(ruling, report, room if number == len(sections) else room // 2)
        room -= _size(rows)
        omitted += left
        if rows:
            fence = "`" * max(
                3, 1 + max(len(run) for row in rows for run in [*re.findall(r"`+", row), ""])
            )
            if left:
                rows.append(f"... and {left:,} more")
            lines += [
                "",
                f"<details><summary>{counted(len(ruling.hits), 'change')}</summary>",
                "",
                f"{fence}text",
                *rows,
                fence,
                "",
                "</details>",
            ]
    left_out = {
        "gap": len(report.gaps) - len(gaps),
        "finding": len(report.rulings) - len(sections),
        "change": omitted,
        "note": len(report.notes[5:]),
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


def _summary(ruling: Ruling, report: Report) -> Iterator[str]:
    level = ruling.level
    yield f"**{level}**: {prose(ruling.heading)} (`{ruling.rule.id}`)"
    lines = [
        f"- {code(' '.join(line.split()))}"
        for line in wording.folded(ruling, ruling.hits, 110, not report.analysis.new.single)[:6]
    ]
    if ruling.accepted is not None:
        lines.append(f"- Reason: {prose(ruling.accepted)}")
    elif ruling.remedy and ruling.fails(report.analysis.policy.fail_on):
        lines.append(f"- Remedy: {prose(ruling.remedy)}")
    yield from ["", *lines] if lines else ()


def _changes(ruling: Ruling, report: Report, room: int) -> tuple[list[str], int]:
    rows = []
    for hit in ruling.hits:
        text = ruling.line(hit, _NAME)
        if wording.needs_file_name(ruling, hit, report):
            text = f"{short_file(hit.file)}: {text}"
        row = re.sub(r"`{9,}", "`" * 8, printable(text[: 4 * _NAME]))
        if (room := room - _size([row])) < 0:
            break
        rows.append(row)
    return rows, len(ruling.hits) - len(rows)
