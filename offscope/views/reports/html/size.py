"""The section on size: a bar for each of the largest parts, and a table of the others."""

from offscope.grouping import grouped
from offscope.names.text import counted, signed_size, size_text
from offscope.views.reports.html.page import entry, findable, table, tag
from offscope.views.sheets.catalog import Sheets
from offscope.views.sheets.sheet import Scope, SheetRow
from offscope.views.sheets.size import SizeSheet, Spent
from offscope.views.wording.verdict import side_words

_BARS, _LISTED = 14, 300
_FEW_FILES = 100  # The filter finds a part by the paths of its files, unless it has more.


def markup(sheets: Sheets) -> str:
    if SizeSheet not in sheets.present:
        return ""
    sheet = sheets.get(SizeSheet, Scope())
    assert isinstance(sheet, SizeSheet)
    if not sheet.rows:
        return ""
    old, new = side_words(sheets.report)
    figures = [old.title(), new.title(), "Change"] if sheet.is_paired else ["Size"]
    titles = ["Part", "", *figures]
    shares = grouped(sheets.report.growth.new, lambda share: share.name)
    rows = []
    for row in sheet.rows[: _BARS + _LISTED]:
        paths = [share.file for share in shares.get(row.name, ())]
        rows.append(_row(sheet, row, paths if len(paths) <= _FEW_FILES else []))
    legend = [
        "A file's size leaves out its GPU code and debug information, which have their own rows."
    ]
    if sheets.report.new.packed or sheets.report.packages:
        legend.append("Sizes are as packed.")
    if sheet.is_paired:
        legend.append(f"The grey bar is the {old} build, and the blue one the {new}.")
    found = tag("p", " ".join(legend), "legend")
    found += table(titles, rows[:_BARS], "Size", "chart")
    if smaller := sheet.rows[_BARS:]:
        body = table(titles, rows[_BARS:], "Smaller parts", "chart")
        if unlisted := smaller[_LISTED:]:
            body += tag("p", f"Not listed: {_total(unlisted, 'still smaller part')}.", "dim")
        found += entry(tag("span", _total(smaller, "smaller part")), body)
    return found


def _total(rows: list[SheetRow[Spent]], noun: str) -> str:
    size = sum(row.new.size for row in rows if row.new)
    return f"{counted(len(rows), noun)}, {size_text(size)} in all"


def _row(sheet: SizeSheet, row: SheetRow[Spent], paths: list[str]) -> str:
    was, now = (max(item.size, 0) if item else 0 for item in (row.old, row.new))
    sides = {"old": was, "new": now} if sheet.is_paired else {"new": now}
    # The page's policy forbids a `style` attribute, so a bar's length is that of a drawing.
    bars = "".join(
        f'<svg class="{side}" height="7" aria-hidden="true">'
        f'<rect width="{size / max(sheet.largest, 1):.2%}" height="100%"/></svg>'
        for side, size in sides.items()
    )
    figures = [size_text(size) if size else "none" for size in sides.values()]
    if sheet.is_paired:
        figures.append(signed_size(now - was) if now != was else "")
    cells = "".join(tag("td", figure, "figure") for figure in figures)
    return f'<tr {findable(*paths)}>{tag("th", row.text)}<td class="bars">{bars}</td>{cells}</tr>'
