"""A report as one page. Its rows are data, which the page lays out only when they are asked for."""

from collections.abc import Iterator
from typing import Any

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.grouping import grouped
from offscope.model import Value
from offscope.names.cxx import shortened
from offscope.names.text import counted, printable, signed_size, size_text
from offscope.sides import Side
from offscope.views.reports.html.page import page, table, tag, text
from offscope.views.reports.html.sources import sources
from offscope.views.sheets.catalog import Sheets
from offscope.views.sheets.findings import jump_to
from offscope.views.sheets.gpus import GpuSheet
from offscope.views.sheets.packages import PackageSheet
from offscope.views.sheets.sheet import MARK_ROLES, Scope, Sheet, SheetRow
from offscope.views.sheets.size import SizeSheet
from offscope.views.wording import findings, verdict
from offscope.views.wording.notes import notes
from offscope.views.wording.summary import Room, labelled

_WIDTH = 110  # letters, for what is folded into a line
_BARS = 14
_LONGEST_NAME = 2000


def render(report: Report) -> str:
    sheets, title = Sheets(report), verdict.title(report, arrow="→")
    parts = [
        f"<header>{tag('h1', title)}{tag('p', verdict.outcome(report), f'verdict {report.outcome}')}</header>",
        _summary(report),
        *_findings(report),
        *sources(report),
    ]
    if PackageSheet in sheets.present:
        parts += _packages(PackageSheet(report, Scope()))
    if GpuSheet in sheets.present:
        parts += _gpus(GpuSheet(report, Scope()), bool(report.old))
    if SizeSheet in sheets.present:
        parts += _size(SizeSheet(report, Scope()))
    remarks = (tag("p", line) for line in (*notes(report), *verdict.limits(report)))
    parts += ["<footer>", *remarks, "</footer>"]
    return page(title, "\n".join(parts), [_rows(ruling, sheets) for ruling in report.rulings])


def _summary(report: Report) -> str:
    lines = (
        (tag("dt", label) if label else "") + tag("dd", words)
        for label, words in labelled(report, Room(_WIDTH, arrow="→", lister="each finding below"))
    )
    return f"<dl>{''.join(lines)}</dl>"


def _findings(report: Report) -> Iterator[str]:
    for gap in verdict.gap_texts(report):
        yield f'<p class="gap">{tag("span", "gap", "level warning")} {text(gap)}</p>'
    if not report.rulings:
        return
    yield (
        '<h2>Findings</h2><p><input id="filter" type="search" aria-label="Filter the findings"'
        ' placeholder="Filter by name, file or rule (press /)"> <output id="matches"></output></p>'
        "<noscript><p>The rows of a finding need JavaScript.</p></noscript>"
    )
    for ruling in report.rulings:
        folded = findings.folded(ruling, ruling.hits, _WIDTH, report)[:4]
        advice = f"Accepted: {ruling.accepted}" if ruling.accepted else findings.remedy(ruling)
        yield (
            f"<details><summary>{tag('span', ruling.level, f'level {ruling.level}')} "
            f"{tag('strong', findings.heading(ruling, report))} {tag('span', ruling.rule.id, 'dim')}"
            f"{''.join(tag('code', line) for line in folded)}</summary>"
            f"{tag('p', advice) if advice else ''}{tag('p', ruling.rule.why, 'dim')}"
            '<div class="rows"></div></details>'
        )


def _cells(sheet: Sheet[Any], row: SheetRow[Any]) -> list[str]:
    """Where the sides differ, a cell holds the old and the new value."""
    sides = zip(Side, (row.old, row.new), strict=True)
    found = [sheet.side_cells(row, item, side) for side, item in sides if item is not None]
    return [
        now if was == now or role == "bar" else f"{was or '·'} → {now or '·'}"
        for (was, _), (now, role) in zip(found[0], found[-1], strict=True)
    ]


def _rows(ruling: Ruling, sheets: Sheets) -> Value:
    """The rows of the finding's sheet, with what the finding says of each."""
    sheet, rows = sheets.follow(jump_to(ruling, sheets.report))
    said: dict[object, Hit] = {source: hit for hit in ruling.hits for source in hit.rows}
    titles = ["", sheet.noun, *(column.title for column in sheet.columns), "file", "detail"]
    needs_place = not sheets.report.single and "file" not in titles[2:-2]
    lines, whole = [], []
    for row in rows:
        hit = next((said[source] for source in row.sources if source in said), None)
        names = dict.fromkeys(sheet.label(item)[1][:_LONGEST_NAME] for item in row.items)
        # A hit that stands for many rows says the same of each.
        detail = findings.about(ruling, hit) if hit and not hit.count else ""
        place = findings.file_names(sheets.report).get(row.file, row.file) if needs_place else ""
        short = " → ".join(shortened(name, _WIDTH) for name in names)
        whole.append("" if short == " → ".join(names) else printable(" → ".join(names)))
        cells = [row.mark, short, *_cells(sheet, row), place, detail[:_LONGEST_NAME]]
        lines.append(list(map(printable, cells)))
    used = [n for n in range(len(titles)) if any(line[n].strip() for line in lines) or n < 2]
    # The last of a row is its name in full, if that was shortened.
    kept = [[*(line[n] for n in used), name] for line, name in zip(lines, whole, strict=True)]
    return {"titles": [titles[n] for n in used], "rows": kept}


def _packages(sheet: PackageSheet) -> Iterator[str]:
    """Those that agree are folded together."""
    yield "<h2>Packages</h2>"
    groups = grouped(sheet.rows, lambda row: sheet.group(row, "outcome"))
    for state, rows in sorted(groups.items(), key=lambda item: item[1][0].mark == " "):
        lines = (
            tag("td", row.mark, MARK_ROLES[row.mark]) + tag("th", row.text) + tag("td", row.name)
            for row in rows
        )
        title = f"{counted(len(rows), sheet.noun)}: {state}"
        start = (
            '<details class="library">' if rows[0].mark == " " else '<details class="library" open>'
        )
        yield f"{start}{tag('summary', title)}{table(['', 'for', 'file'], lines, title)}</details>"


def _gpus(sheet: GpuSheet, paired: bool) -> Iterator[str]:
    yield "<h2>GPUs</h2>"
    for path, rows in grouped(sheet.rows, lambda row: row.file).items():
        shown = [row for row in rows if any(side.launch.with_code for side in row.items)] or rows
        lines = (
            tag("td", row.mark, MARK_ROLES[row.mark])
            + tag("th", " ".join(row.text.split()))
            + "".join(tag("td", cell, MARK_ROLES[row.mark]) for cell in _cells(sheet, row))
            for row in shown
        )
        titles = ["", "GPU", *(column.title for column in sheet.columns)]
        is_open = not paired or any(row.mark != " " for row in rows) or len(sheet.rows) == len(rows)
        start = '<details class="library" open>' if is_open else '<details class="library">'
        yield f"{start}{tag('summary', path)}{table(titles, lines, path)}</details>"


def _size(sheet: SizeSheet) -> Iterator[str]:
    def bar(size: int, role: str) -> str:
        width = f"{100 * size / sheet.largest:.2f}%"
        return f'<svg class="{role}" aria-hidden="true"><rect width="{width}" height="100%"/></svg>'

    yield '<h2>Size</h2><div class="chart">'
    for row in sheet.rows[:_BARS]:
        was, now = (max(item.size, 0) if item else 0 for item in (row.old, row.new))
        change = f" ({signed_size(now - was)})" if sheet.is_paired and row.mark != " " else ""
        bars = (bar(was, "old") if sheet.is_paired else "") + bar(now, "new")
        yield f"{tag('span', row.text)}<span>{bars}</span>{tag('span', size_text(now) + change, 'figure')}"
    rest = sum(row.new.size for row in sheet.rows[_BARS:] if row.new)
    more = f"{len(sheet.rows) - _BARS:,} smaller parts take {size_text(rest)}. " if rest > 0 else ""
    legend = "The grey bar is the old build." if sheet.is_paired else ""
    yield f"</div>{tag('p', more + legend, 'dim')}"
