"""The comparison for a terminal: the verdict, then the causes, worst first."""

from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.engine import Comparison
from offscope.diff.result import Finding
from offscope.names.text import counted, printable
from offscope.views import wording
from offscope.views.reports.style import Style

SCREEN = 30  # lines, unless everything is asked for
_INDENT = " " * 10


def render(comparison: Comparison, analysis: Analysis, style: Style) -> str:
    title, verdict = printable(wording.title(analysis)), wording.verdict(comparison)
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
        bottom += [printable(f"Paired {p.old} with {p.new}: {p.paired_by}.") for p in comparison.files if p.paired_by and not analysis.new.single]
    bottom += [style.cut(line) for line in wording.limits(comparison, analysis)]
    room = SCREEN - len(top) - len(gaps) - len(bottom) - 2
    several = not (analysis.new.single and (analysis.old or analysis.new).single)
    body = _all(comparison, several, style) if style.everything else _first_screen(comparison, several, style, room)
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
    level = finding.severity if finding.accepted is None else "accepted"
    lead = style.paint(level, level) + _INDENT[len(level) :]
    message = printable(wording.heading(finding, comparison))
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
            lines.append(_INDENT + "  " * (1 + named) + printable(wording.change_text(finding.rule, change)))
        if finding.accepted or finding.remedy:
            lines += style.wrapped(f"Reason: {finding.accepted}" if finding.accepted else f"Remedy: {finding.remedy}", _INDENT)
    return lines


def _first_screen(comparison: Comparison, several: bool, style: Style, room: int) -> list[str]:
    """Every finding gets a heading if it can; the lines that are left go to the worst."""
    findings, indent = comparison.findings, _INDENT + "  "
    headings = [_heading(finding, comparison, style) for finding in findings[:SCREEN]]
    # The last findings give way to one line of detail for each that is serious.
    shown, room = 0, room - 1
    for finding, heading in zip(findings, headings, strict=False):
        cost = len(heading) + (finding.severity != "info" and finding.accepted is None)
        if cost > room - 2 and shown:
            break
        shown, room = shown + 1, room - cost
    details = [
        [f"because: {f.accepted}"] if f.accepted is not None else wording.folded(f, style.width - len(indent), several)
        for f in findings[:shown]
    ]
    allowed = [int(f.severity != "info" and f.accepted is None) for f in findings[:shown]]
    room += sum(1 for lines, most in zip(details, allowed, strict=True) if most and not lines)
    remedy = style.wrapped(f"Remedy: {findings[0].remedy}", indent) if findings and findings[0].fails(comparison.fail_on) and findings[0].remedy else []
    room -= len(remedy)
    for serious, most in ((True, 4), (False, 1), (True, 8), (False, 3)):
        for index, lines in enumerate(details):
            if (findings[index].severity != "info") == serious:
                extra = max(min(min(len(lines), most) - allowed[index], room), 0)
                allowed[index], room = allowed[index] + extra, room - extra
    body = []
    for index, lines in enumerate(details):
        kept = lines[: allowed[index]]
        if findings[index].rule in ("consumer.broken", "compiler.link-broken") and 1 < len(kept) < len(lines):
            kept[-1] = f"and {len(lines) - len(kept) + 1:,} more"
        body += headings[index] + [indent + style.cut(line, len(indent)) for line in kept]
        body += remedy if index == 0 else []
    if rest := findings[shown:]:
        rules = wording.fitted(list(dict.fromkeys(finding.rule for finding in rest)), style.width - 46)
        body.append(style.paint(f"{counted(len(rest), 'more finding')} ({rules}); --all lists them", "dim"))
    elif any(len(finding.changes) > 4 for finding in findings):
        body.append(style.paint("--all lists every change; `offscope explain RULE` says why it matters", "dim"))
    return body
