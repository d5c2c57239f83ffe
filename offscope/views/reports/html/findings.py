"""The findings. Each has its first rows in the markup, and the script has all of them as data."""

from collections import Counter
from collections.abc import Callable, Iterable
from html import escape

from offscope.diff.rule import Hit, Ruling
from offscope.names.text import counted
from offscope.views.reports.html.changes import COLUMNS, FACTS, ChangeRow, ChangeRows
from offscope.views.reports.html.page import link, prose, table, tag
from offscope.views.sheets.catalog import Sheets
from offscope.views.wording import findings

_WIDTH = 130  # letters of a folded line
_FOLDED_LINES = 4
_FEW_ROWS = 12  # So few say all that the folded lines do.
_FIRST_ROWS = 100  # of a finding, in the markup
_MARKUP_BYTES = 1_200_000  # for the first rows of all the findings together
_REPEATS = "A name counts once, but may have several rows: for other files, targets or packages."


class FindingList:
    def __init__(self, sheets: Sheets, layout_of: Callable[[Hit], str]) -> None:
        self._report, changes = sheets.report, ChangeRows(sheets, layout_of)
        rulings = self._report.rulings
        self._rows = {ruling: changes.of(ruling) for ruling in rulings}
        self._anchors = _anchors(rulings)
        self._worst = next((ruling for ruling in rulings if findings.remedy(ruling)), None)

    def markup(self, rulings: Iterable[Ruling]) -> str:
        return "\n".join(map(self._finding, rulings))

    def data(self) -> dict[str, object]:
        """For page.js. Many rows share a text, so a row holds only the numbers of its texts."""
        numbers: dict[str, int] = {"": 0}
        tables = {
            self._anchors[ruling]: {
                "columns": _columns(rows),
                "rows": [[numbers.setdefault(text, len(numbers)) for text in row] for row in rows],
            }
            for ruling, rows in self._rows.items()
        }
        return {
            "fields": ChangeRow._fields,
            "facts": FACTS,
            "texts": list(numbers),
            "tables": tables,
        }

    def _finding(self, ruling: Ruling) -> str:
        anchor, heading = self._anchors[ruling], findings.heading(ruling, self._report)
        head = (
            f'<span class="heading">{tag("span", ruling.level, f"level {ruling.level}")} '
            f"<strong>{prose(heading)}</strong> "
            f'<a class="rule" href="#{anchor}" title="A link to this finding">{ruling.rule.id}</a>'
            f"</span>{self._folded(ruling)}"
        )
        body = _advice(ruling) + self._table(ruling, heading)
        return (
            f'<details class="finding is-{ruling.level}"{" open" if ruling is self._worst else ""}>'
            f'<summary>{head}</summary><div class="body" id="{anchor}">{body}</div></details>'
        )

    def _folded(self, ruling: Ruling) -> str:
        lines = findings.folded(ruling, ruling.hits, _WIDTH, self._report)
        if (rest := len(lines) - _FOLDED_LINES) > 1:
            lines[_FOLDED_LINES:] = [f"and {rest:,} more; the table has them all"]
        is_repeated = len(self._rows[ruling]) <= _FEW_ROWS and not findings.look(ruling).names_files
        role = "folded repeated" if is_repeated else "folded"
        return f'<span class="{role}">{" ".join(tag("code", line) for line in lines)}</span>'

    def _table(self, ruling: Ruling, label: str) -> str:
        rows = self._rows[ruling]
        columns, room = _columns(rows), _MARKUP_BYTES // len(self._rows)
        first: list[str] = []
        for row in rows[:_FIRST_ROWS]:
            if room < 0:
                break
            first.append(_row(row, columns))
            room -= len(first[-1])
        rest = ""
        if len(first) < len(rows):
            rest = (
                f"These are the first {len(first):,} of {counted(len(rows), 'row')}. To see the "
                f"other {len(rows) - len(first):,}, save this page and open it in a browser that "
                "runs its script."
            )
        titles = [COLUMNS[field] for field in columns]
        if findings.look(ruling).line and "change" not in columns:
            titles[0] = COLUMNS["change"]  # The rule has worded the whole row.
        markup = table(titles, first, label, "rows") + tag("p", rest, "rest")
        if len(rows) > max(ruling.count, _FEW_ROWS):
            markup += tag("p", _REPEATS, "legend")
        return markup


def _anchors(rulings: Iterable[Ruling]) -> dict[Ruling, str]:
    """A finding goes by its rule, and a second one of that rule by `export.removed-2`."""
    seen: Counter[str] = Counter()
    anchors = {}
    for ruling in rulings:
        name = ruling.rule.id
        seen[name] += 1
        anchors[ruling] = name if seen[name] == 1 else f"{name}-{seen[name]}"
    return anchors


def _advice(ruling: Ruling) -> str:
    said = [("Why it matters", ruling.rule.why)]
    if ruling.accepted is not None:
        said.insert(0, ("Accepted", ruling.accepted))
    elif remedy := findings.remedy(ruling):
        said.insert(0, ("Remedy", remedy))
    items = (f"{tag('dt', label)}<dd>{prose(words)}</dd>" for label, words in said)
    return f'<dl class="advice">{"".join(items)}</dl>'


def _columns(rows: list[ChangeRow]) -> list[str]:
    return [f for f in COLUMNS if f == "name" or any(getattr(row, f) for row in rows)]


def _row(row: ChangeRow, columns: list[str]) -> str:
    """A row, and under it what it opens to. `addRow` in page.js builds the same."""
    name = f"<details>{tag('summary', row.name)}</details>"
    if row.layout:
        name += link(row.layout, "Show the type")
    cells = "".join(f'<td class="{f}">{tag("div", getattr(row, f))}</td>' for f in columns[1:])
    # These texts are printable already, and their line ends must stay.
    facts = "".join(
        f'<div class="{field}">{tag("dt", title)}<dd>{escape(words)}</dd></div>'
        for field, title in FACTS.items()
        if (words := getattr(row, field))
    )
    return (
        f'<tr class="row"><td class="name">{name}</td>{cells}</tr>'
        f'<tr class="facts"><td colspan="{len(columns)}"><dl>{facts}</dl></td></tr>'
    )
