"""The comparison for a terminal: the verdict, then the causes, worst first."""

from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.engine import Comparison
from offscope.diff.result import Finding
from offscope.names.text import counted, printable
from offscope.views import folding, wording
from offscope.views.reports.style import Style

SCREEN = 30  # lines, unless everything is asked for
_INDENT = " " * 10
_ROUTINE = ("export.generated", "export.ordinals-shifted", "dependency.changed", "image.code")
_LINE_EACH = ("consumer.broken", "compiler.link-broken")


def render(comparison: Comparison, analysis: Analysis, style: Style) -> str:
    title, verdict = style.cut(wording.title(analysis)), wording.verdict(comparison)
    painted = style.paint(verdict, comparison.outcome)
    if (space := style.width - len(title) - len(verdict)) >= 2:
        top = [style.paint(title, "bold") + " " * space + painted]
    else:
        top = [painted, style.paint(title, "bold")]
    top += [style.cut(line) for line in wording.overview(comparison, analysis)]
    gaps = list(_gaps(comparison, analysis, style))
    notes = comparison.notes if style.everything else comparison.notes[:2]
    bottom = [line for note in notes for line in style.wrapped(f"Note: {note}")]
    if hidden := len(comparison.notes) - len(notes):
        bottom.append(f"{counted(hidden, 'more note')}; --all shows them.")
    if style.everything:
        bottom += [
            printable(f"Paired {p.old} with {p.new}: {p.paired_by}.")
            for p in comparison.files
            if p.paired_by and not analysis.new.single
        ]
    bottom += [style.cut(line) for line in wording.limits(comparison, analysis)]
    room = SCREEN - len(top) - len(gaps) - len(bottom) - 2
    several = not (analysis.new.single and (analysis.old or analysis.new).single)
    body = (
        _all(comparison, several, style)
        if style.everything
        else _first_screen(comparison, several, style, room)
    )
    blocks = (top, gaps + body, [style.paint(line, "dim") for line in bottom])
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _gaps(comparison: Comparison, analysis: Analysis, style: Style) -> Iterator[str]:
    texts = list(dict.fromkeys(wording.gap_text(gap, analysis) for gap in comparison.gaps))
    shown = texts if style.everything else texts[:4]
    for text in shown:
        first, *rest = style.wrapped(text, _INDENT)
        yield from (style.paint("gap", "gap") + first[3:], *rest)
    if len(shown) < len(texts):
        yield f"{_INDENT}and {counted(len(texts) - len(shown), 'more gap')}; --all lists them"


def _heading(finding: Finding, comparison: Comparison, style: Style) -> list[str]:
    level = folding.level_of(finding)
    lead = style.paint(level, level) + _INDENT[len(level) :]
    message = printable(folding.heading(finding, comparison))
    if (space := style.width - len(_INDENT) - len(message) - len(finding.rule)) >= 2:
        return [lead + message + " " * space + style.paint(finding.rule, "dim")]
    first, *rest = style.wrapped(f"{message}  ({finding.rule})", _INDENT)
    return [lead + first.lstrip(), *rest[: None if style.everything else 1]]


def _all(comparison: Comparison, several: bool, style: Style) -> list[str]:
    lines = []
    for finding in comparison.findings:
        lines += _heading(finding, comparison, style)
        file = None
        for change in finding.changes:
            named = (several or finding.rule == "consumer.broken") and change.subject != change.file
            if named and change.file != file:
                lines.append(f"{_INDENT}{printable(file := change.file)}")
            lines.append(
                _INDENT + "  " * (1 + named) + printable(folding.change_text(finding.rule, change))
            )
        if finding.accepted or finding.remedy:
            lines += style.wrapped(
                f"Reason: {finding.accepted}" if finding.accepted else f"Remedy: {finding.remedy}",
                _INDENT,
            )
    return lines


def _interest(finding: Finding) -> int:
    """What gives way first when the screen is full."""
    if finding.accepted is None and finding.severity != "info":
        return 3
    if finding.rule in _ROUTINE or "weak" in finding.message or "other file" in finding.message:
        return 0
    if " in all " in finding.message and finding.rule == "image.property":
        return 2
    return 2 if finding.rule.startswith(("kernel.", "target.", "postlink.", "export.model")) else 1


def _first_screen(comparison: Comparison, several: bool, style: Style, room: int) -> list[str]:
    findings, indent = comparison.findings, _INDENT + "  "
    ranked = sorted(range(len(findings)), key=lambda index: -_interest(findings[index]))[:SCREEN]
    headings = {index: _heading(findings[index], comparison, style) for index in ranked}
    details = {
        index: folding.folded(findings[index], style.width - len(indent), several)
        if findings[index].accepted is None
        else [f"because: {findings[index].accepted}"]
        for index in ranked
    }
    remedy = []
    if findings and findings[0].fails(comparison.fail_on) and findings[0].remedy:
        remedy = style.wrapped(f"Remedy: {findings[0].remedy}", indent)
    # Each finding that is shown gets its heading and one line; those who break get four.
    allowed = {
        i: min(len(details[i]), 4 if findings[i].rule == "consumer.broken" else 1) for i in ranked
    }
    room -= len(remedy) + 1
    shown = [
        i for i in ranked if _interest(findings[i]) or "other file" not in findings[i].message
    ] or ranked
    while (
        sum(len(headings[i]) + allowed[i] for i in shown)
        > room - _also_lines(len(findings) - len(shown))
        and len(shown) > 1
    ):
        shown = shown[:-1]
    rest = sorted(
        set(range(len(findings))) - set(shown),
        key=lambda index: (-_interest(findings[index]), index),
    )
    also = _also([findings[index] for index in rest], comparison, style)
    room -= sum(len(headings[i]) + allowed[i] for i in shown) + len(also)
    for most in (3, 8):
        for index in shown:
            extra = max(min(min(len(details[index]), most) - allowed[index], room), 0)
            allowed[index], room = allowed[index] + extra, room - extra
    body = []
    for index in sorted(shown):
        lines = details[index][: allowed[index]]
        if findings[index].rule in _LINE_EACH and 1 < len(lines) < len(details[index]):
            lines[-1] = f"and {len(details[index]) - len(lines) + 1:,} more"
        body += headings[index] + [indent + style.cut(line, len(indent)) for line in lines]
        body += remedy if index == 0 else []
    if also or any(len(finding.changes) > 4 for finding in findings):
        also.append(
            style.paint(
                "--all lists every change; `offscope explain RULE` says why it matters", "dim"
            )
        )
    return body + also


def _also_lines(findings: int) -> int:
    return min((findings + 1) // 2, 4)


def _also(findings: list[Finding], comparison: Comparison, style: Style) -> list[str]:
    """The findings that got no place of their own, by their messages alone."""
    messages = [folding.heading(finding, comparison) for finding in findings[:SCREEN]]
    for count in range(len(messages), -1, -1):
        more = [counted(len(findings) - count, "more finding")] * (count < len(findings))
        lines = style.wrapped("; ".join(messages[:count] + more), _INDENT)
        if len(lines) <= _also_lines(len(findings)):
            break
    return [style.paint("also", "dim") + lines[0][4:], *lines[1:]] if lines else []
