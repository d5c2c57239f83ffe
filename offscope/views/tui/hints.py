"""What the footer offers, by where the focus is. The most useful keys come first."""

from offscope.views.sheets.sheet import SheetRow
from offscope.views.tui.listing import Group
from offscope.views.tui.widgets.lines import KeyHint
from offscope.views.tui.widgets.table import Table

_HELP, _QUIT = ("?", "Help", "screen.help"), ("q", "Quit", "app.quit")
NOTHING = [_HELP, ("o", "Open", "screen.open"), ("r", "Reload", "screen.reload"), _QUIT]
FILTER = [
    ("F1", "Help", "screen.help"),
    ("Enter", "Keep", ""),
    ("↑↓", "Move", ""),
    ("Esc", "Clear", "screen.back"),
]
TREE = [
    _HELP,
    ("Enter", "Show", ""),
    ("←→", "Fold", ""),
    ("Tab", "Table", ""),
    ("t", "Hide", "screen.tree"),
    _QUIT,
]


def for_table(table: Table, narrowed: bool, next_view: str) -> list[KeyHint]:
    if not (listing := table.listing):
        return NOTHING
    sheet, current = listing.sheet, listing.current
    row = current if isinstance(current, SheetRow) else None
    enter = "Fold" if isinstance(current, Group) else ""
    if row:
        enter = sheet.enter if sheet.jump(row) or sheet.enter in ("Bytes", "Code") else "Details"
    findings = sheet.noun == "finding"
    changes = table.paired and not findings
    wanted = (
        (enter, "Enter", enter, ""),
        (narrowed or listing.query.text, "Esc", "Back", "back"),
        (True, "/", "Filter", "filter"),
        (next_view, "m", next_view, "next_view"),
        (enter != "Code" and row and sheet.kernels(row), "v", "Code", "code"),
        (changes, "c", "All" if listing.changes_only else "Changes", "changes_only"),
        (sheet.groupings, "g", "Group", "group"),
        ("user" in sheet.groupings, "U", "All" if listing.used_only else "Used", "used_only"),
        (sheet.noun == "export", "W", "Write list", "export_list"),
        (findings and row, "a", "Accept", "accept"),
        (not changes, "o", "Open", "open"),
        (table.paired and findings, "p", "Pair", "pair"),
        (len(sheet.sortings) > 1, "s", "Sort", "sort"),
        (changes, "n", "Next", "next_change(1)"),
        (enter != "Details" and row, "i", "Details", "details"),
        (True, "J K", "Scroll details", "scroll_details(1)"),
        (True, "t", "Tree", "tree"),
        (not findings, "d", "Raw" if table.demangle else "Demangle", "demangle"),
        (row and sheet.payloads(row), "x", "Bytes", "bytes"),
        (findings, "w", "Save", "save_report"),
    )
    offered = (
        (key, label, action and f"screen.{action}") for on, key, label, action in wanted if on
    )
    return [_HELP, *offered, _QUIT]
