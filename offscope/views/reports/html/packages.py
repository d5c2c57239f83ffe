"""The section on packages: those of a set, or those that are installed in an environment."""

from offscope.diff.report import Report
from offscope.grouping import grouped
from offscope.names.text import counted
from offscope.views.reports.html.page import entry, findable, table, tag
from offscope.views.sheets.catalog import Sheets
from offscope.views.sheets.environment import InstalledPackages
from offscope.views.sheets.packages import PackageSheet
from offscope.views.sheets.sheet import Scope


def markup(sheets: Sheets) -> str:
    if InstalledPackages in sheets.present:
        return _installed(sheets)
    return _of_a_set(sheets.report) if PackageSheet in sheets.present else ""


def _of_a_set(report: Report) -> str:
    from offscope.views.wording import packages, release

    outcomes = report.package_outcomes
    labels = packages.each_labelled([own.path for own in outcomes])
    groups = grouped(outcomes, lambda own: (release.role(own), release.state(own, report)))
    entries = []
    for role, state in sorted(groups, key=lambda key: (not key[0], key[0])):
        alike = groups[role, state]
        amount = counted(len(alike), packages.noun_for([own.path for own in alike]))
        rows = (
            f"<tr {findable(state, *own.old)}>"
            f"{tag('th', labels[own.path])}{tag('td', own.path, 'words')}</tr>"
            for own in alike
        )
        entries.append(
            entry(
                f"{tag('strong', f'{amount}:')} {tag('span', state, role)}",
                table(["For", "File"], rows, f"{amount}: {state}"),
                names=(path for own in alike for path in own.old),
                is_open=bool(role) or len(groups) == 1,
            )
        )
    return "\n".join(entries)


def _installed(sheets: Sheets) -> str:
    """Those with a finding or another version are shown, and the others are folded."""
    sheet = sheets.get(InstalledPackages, Scope())
    titles = ["Package", *(column.title.capitalize() for column in sheet.columns)]
    telling, others = [], []
    for row in sheet.rows:
        cells = "".join(tag("td", *cell) for cell in sheet.cells(row, row.item))
        line = f"<tr {findable()}>{tag('th', row.text)}{cells}</tr>"
        if row.mark != " " or row.item.findings:
            telling.append(line)
        else:
            others.append(line)
    found = table(titles, telling, "Packages", "labelled") if telling else ""
    if others:
        amount = counted(len(others), "other package" if telling else "package")
        title = f"{amount} with no finding"
        found += entry(tag("strong", title), table(titles, others, title, "labelled"))
    return found
