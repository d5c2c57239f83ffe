"""The body of an environment's report for a terminal: what fails and its fix, then the packages."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.rule import Ruling
from offscope.names.text import counted, printable
from offscope.views.reports import text
from offscope.views.reports.style import Style
from offscope.views.wording import environment, findings

_INDENT, _DETAIL_INDENT = " " * 10, " " * 12
_DETAILS = 4  # folded lines of one finding
_OWN_FINDINGS = 3  # under one package


def body(report: Report, style: Style, room: int) -> list[str]:
    """The rules about packages that came or went are told by the packages' own lines."""
    shown = [ruling for ruling in report.rulings if not findings.look(ruling).is_of_set]
    leading = [own for own in shown if own.rule.about_environment or own.rule.about_policy]
    rows = [
        row
        for row in environment.rows(report, [ruling for ruling in shown if ruling not in leading])
        if row.findings or environment.has_moved(row.pair, report)
    ]
    if style.everything:
        lines = text.in_full(leading, report, style)
        for row in rows:
            lines += ["", _package(row, report, style), *text.in_full(row.findings, report, style)]
        return lines[1:] if lines[:1] == [""] else lines
    # The packages keep a few lines, however much fails.
    lines, left = _leading(leading, report, style, room - min(len(rows), 4) - 2)
    packages = _packages(rows, report, style, room - len(lines) - 2)
    lines += ["", *packages] if lines and packages else packages
    if left or any(row.findings for row in rows):
        more = f"{counted(left, 'more finding')}; " if left else ""
        lines.append(style.paint(f"{more}--all lists everything", "dim"))
    return lines


def _leading(
    rulings: list[Ruling], report: Report, style: Style, room: int
) -> tuple[list[str], int]:
    """Also how many findings there was no room for. Later ones give up their details first."""
    lines: list[str] = []
    for number, ruling in enumerate(rulings):
        left = len(rulings) - number - 1
        heading = text.heading(ruling, report, style._replace(everything=True))
        block = [*heading, *_details(ruling, report, style)]
        if lines and len(lines) + len(block) + min(2 * left, 6) > room:
            block = heading
        if lines and len(lines) + len(block) > room:
            return lines, left + 1
        lines += block
    return lines, 0


def _details(ruling: Ruling, report: Report, style: Style) -> Iterator[str]:
    if ruling.accepted is not None:
        yield from style.wrapped(f"because: {ruling.accepted}", _DETAIL_INDENT)
        return
    folded = findings.folded(ruling, ruling.hits, style.width - len(_DETAIL_INDENT), report)
    if len(folded) > _DETAILS + 1:
        folded[_DETAILS:] = [f"and {counted(len(folded) - _DETAILS, 'more line')}"]
    for line in folded:
        yield from style.wrapped(line, _DETAIL_INDENT)
    if remedy := findings.remedy(ruling):
        yield from style.wrapped(f"Fix: {remedy}", _DETAIL_INDENT)


def _package(row: environment.PackageRow, report: Report, style: Style) -> str:
    name = printable(f"{environment.name(row)} {environment.versions(row, report)}".strip())
    tally = environment.tally(row)
    return style.paint(name, "bold") + (f": {style.paint(tally, row.level)}" if tally else "")


def _packages(
    rows: list[environment.PackageRow], report: Report, style: Style, room: int
) -> list[str]:
    """Each gets a line while there is room, and what is left goes to the findings of the worst."""
    shown = rows if len(rows) <= room else rows[: max(room // 2, 1)]
    spare, lines = room - len(shown) - 1, []
    for row in shown:
        lines.append(_package(row, report, style))
        telling = [ruling for ruling in row.findings if not ruling.is_quiet]
        for ruling in telling[: max(min(_OWN_FINDINGS, spare), 0)]:
            level = style.paint(ruling.level, ruling.level) + _INDENT[len(ruling.level) :]
            lines.append(
                f"  {level}{style.cut(findings.heading(ruling, report), len(_DETAIL_INDENT))}"
            )
            spare -= 1
    if hidden := rows[len(shown) :]:
        names = ", ".join(map(environment.name, hidden))
        lines.append(style.cut(f"and {counted(len(hidden), 'more package')}: {names}"))
    return lines
