"""The section on types: each that changed, with its old and its new layout side by side."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from offscope.diff.rule import Hit
from offscope.diff.types.table import TypeRow
from offscope.names.cxx import shortened
from offscope.names.text import counted
from offscope.sides import Side
from offscope.views.reports.html.page import entry, legend, link, tag, text
from offscope.views.sheets.catalog import Sheets
from offscope.views.sheets.declarations import declarations, with_differences
from offscope.views.sheets.layout import HOLE, LayoutSheet, Piece, mismatch_layout, mismatched_type
from offscope.views.sheets.sheet import MARK_ROLES, Line, Scope, SheetRow
from offscope.views.sheets.types import Types
from offscope.views.wording import findings, type_changes

_MOST = 500  # A page with more takes long to open.
_LONGEST_NAME = 110
_CONTEXT, _FEWEST_TO_FOLD = 2, 5  # rows
_MEANINGS = (
    ("+", "added", "only in the new layout"),
    ("-", "removed", "only in the old layout"),
    ("~", "changed", "in both, with the coloured figures or types changed"),
)


class TypeSection:
    """The entries are in the order of the findings, which puts the worst first."""

    def __init__(self, sheets: Sheets) -> None:
        self._report, sheet = sheets.report, sheets.get(Types, Scope())
        assert isinstance(sheet, Types)
        self._sheet = sheet
        self._rows = {each: row for row in sheet.rows if row.mark != " " for each in row.sources}
        hits = [hit for ruling in self._report.rulings for hit in ruling.hits]
        self._hits: dict[object, Hit] = {}
        for hit in hits:
            if key := self._key(hit):
                self._hits.setdefault(key, hit)
        self._anchors = {key: f"type-{n}" for n, key in enumerate(list(self._hits)[:_MOST])}

    def _key(self, hit: Hit) -> object:
        """Modules that were built alike disagree alike, and share an entry."""
        if hit.rows and hit.rows[0] in self._rows:
            return self._rows[hit.rows[0]].sources[0]
        change = mismatched_type(hit)
        return change and (change.name, change.rows)

    def anchor(self, hit: Hit) -> str:
        return self._anchors.get(self._key(hit), "")

    def markup(self) -> str:
        return legend(_MEANINGS) + "\n".join(self._entries()) if self._hits else ""

    def _entries(self) -> Iterator[str]:
        for key, anchor in self._anchors.items():
            hit = self._hits[key]
            if change := mismatched_type(hit):
                sheet = mismatch_layout(change)
                name = f"{change.keyword} {change.name}"
                place = f"as {self._file_name(hit.file)} and its library have it"
                yield _entry(anchor, name, place, sheet.summary, _table(sheet, name), hit.file)
            else:
                yield self._of_a_row(anchor, self._rows[hit.rows[0]])
        if left := len(self._hits) - len(self._anchors):
            yield tag(
                "p", f"{left:,} more have no layout here, and are only in their findings.", "dim"
            )

    def _file_name(self, path: str) -> str:
        return findings.file_names(self._report).get(path, path)

    def _of_a_row(self, anchor: str, row: SheetRow[Any]) -> str:
        source, name = row.sources[0], f"{row.item.kind} {row.text}"
        place = "" if self._report.single else f"in {self._file_name(row.file)}"
        if not isinstance(source, TypeRow):
            lines = map(_spans, declarations(source.old, source.new))
            body = f"<pre>{'<br>'.join(lines)}</pre>"
            return _entry(
                anchor, name, place, "", body + self._links_behind(row), row.file, row.name
            )
        sheet = self._sheet.libraries.layout(row.file, source)
        way = source.path and f"Reached through {type_changes.path(source.path, _LONGEST_NAME)}"
        body = tag("p", way or "No export leads to it.", "dim") + _table(sheet, name)
        return _entry(anchor, name, place, sheet.summary, body, row.file)

    def _links_behind(self, export: SheetRow[Any]) -> str:
        jump = self._sheet.jump(export)
        if not jump or not jump.keep:
            return ""
        links = [
            link(self._anchors[source], shortened(row.text, _LONGEST_NAME))
            for source, row in self._rows.items()
            if source in self._anchors and jump.keep(row)
        ]
        return f"<p>Changed types that it leads to: {', '.join(links)}</p>" if links else ""


def _entry(anchor: str, name: str, place: str, summary: str, body: str, *others: str) -> str:
    """`others` are the paths and raw names by which the filter finds it."""
    short = shortened(name, _LONGEST_NAME)
    head = f"{tag('strong', short)} {tag('span', place, 'dim')}"
    if summary:
        head += f" {tag('code', summary)}"
    if short != name:
        body = tag("pre", name) + body
    return entry(head, body, anchor=anchor, names=others)


def _table(sheet: LayoutSheet, label: str) -> str:
    count = len(sheet.columns)
    sides = "".join(
        f'<th colspan="{count}" class="edge">{text(side)}</th>' for side in sheet.sides or Side
    )
    titles = "".join(tag("th", c.title, _role(sheet, at)) for at, c in enumerate(sheet.columns))
    return (
        f'<div class="wide layout" tabindex="0" role="region" aria-label="{text(label)}"><table>'
        f'<thead><tr><td colspan="2"></td>{sides}</tr>'
        f"<tr><td></td>{tag('th', sheet.noun)}{titles}{titles}</tr></thead>"
        f"{''.join(_bodies(sheet))}</table></div>"
    )


def _bodies(sheet: LayoutSheet) -> Iterator[str]:
    """A long stretch with no edit in it is folded, so that the edits are on one screen."""

    def body(rows: list[SheetRow[Piece]]) -> str:
        return f"<tbody>{''.join(f'<tr>{_cells(sheet, row)}</tr>' for row in rows)}</tbody>"

    shown: list[SheetRow[Piece]] = []
    for stands_out, group in groupby(sheet.rows, lambda row: row.stands_out):
        rows = list(group)
        middle = rows[_CONTEXT:-_CONTEXT]
        if stands_out or len(middle) < _FEWEST_TO_FOLD:
            shown += rows
            continue
        yield body(shown + rows[:_CONTEXT])
        # The style sheet hides the rows that follow this line until it is unfolded.
        yield (
            f'<tbody class="stretch"><tr><td></td><td colspan="{1 + 2 * len(sheet.columns)}">'
            f"<details>{tag('summary', _stretch(sheet, middle))}</details></td></tr></tbody>"
        )
        yield body(middle)
        shown = rows[-_CONTEXT:]
    yield body(shown)


def _stretch(sheet: LayoutSheet, rows: list[SheetRow[Piece]]) -> str:
    moved = sum(row.follows for row in rows)
    same = sum(not row.follows and row.item.part != HOLE for row in rows)
    counts = ((moved, "that only moved"), (same, "as before"))
    return " and ".join(f"{counted(n, sheet.noun)} {how}" for n, how in counts if n)


def _spans(line: Line) -> str:
    return "".join(tag("span", part, role) if role else text(part) for part, role in line)


def _role(sheet: LayoutSheet, column: int, more: str = "") -> str:
    roles = ("" if column else "edge", "figure" if sheet.columns[column].right else "", more)
    return " ".join(filter(None, roles))


def _cells(sheet: LayoutSheet, row: SheetRow[Any]) -> str:
    role = "dim" if row.item.part == HOLE else MARK_ROLES[row.mark]
    names = " → ".join(dict.fromkeys(sheet.label(item)[1] for item in row.items))
    cells = [tag("td", row.mark, role), tag("th", names, "" if row.mark == "~" else role)]
    blank = [("", "")] * len(sheet.columns)
    old, new = (side or blank for side in row.each(lambda item: sheet.cells(row, item)))
    for side, own, other in ((Side.OLD, old, new), (Side.NEW, new, old)):
        for at, (value, _) in enumerate(own):
            is_as_before = row.mark == "~" and value == other[at][0]
            if row.mark == "~" and sheet.columns[at].title == "type" and not is_as_before:
                marked = side.of(*with_differences(old[at][0], new[at][0]))
                cells.append(f"<td>{_spans(marked)}</td>")
            else:
                cells.append(tag("td", value, _role(sheet, at, "" if is_as_before else role)))
    return "".join(cells)
