"""What the footer offers, by where the focus is. The most useful keys come first."""

from offscope.views.sheets.sheet import Jump, SheetType
from offscope.views.tui import keys
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.widgets.lines import KeyHint
from offscope.views.tui.widgets.table import Table


def _hint(key: str, label: str, shown: str = "") -> KeyHint:
    """A click on it does what the key does, if that is a shortcut of the main screen."""
    shortcut = keys.BY_KEY.get(key)
    return shown or key, label, f"screen.{shortcut.action}" if shortcut else ""


_HELP, _QUIT = _hint("?", "Help"), _hint("q", "Quit")
NOTHING = [_HELP, _hint("o", "Open"), _hint("r", "Reload"), _QUIT]
FILTER = [
    _hint("?", "Help", shown="F1"),
    _hint("Enter", "Keep the filter"),
    _hint("↑↓", "Move"),
    _hint("Esc", "Clear"),
]
SEARCH = [
    _hint("?", "Help", shown="F1"),
    _hint("Enter", "Go to the results"),
    _hint("↑↓", "Move"),
    _hint("Esc", "Back"),
]
TREE = [
    _HELP,
    _hint("Enter", "Show"),
    _hint("←→", "Fold"),
    _hint("Tab", "Table"),
    _hint("t", "Hide"),
    _QUIT,
]


def for_table(
    table: Table, narrowed: bool, next_view: SheetType | None, can_undo: bool
) -> list[KeyHint]:
    if not (listing := table.listing):
        return NOTHING
    sheet, row = listing.sheet, table.row
    findings = sheet.lists_findings
    changes = table.paired and not (findings or sheet.needs_a_filter)
    # What Enter opens from this row needs no second key.
    jump = sheet.jump(row) if row else None
    opened = None if jump else sheet.opens
    enter = _enter_label(listing, jump)
    rulings = [ruling for ruling, _ in sheet.hits(row)[:1]] if findings and row else []
    is_accepted = any(ruling.accepted is not None for ruling in rulings)
    wanted = (
        (enter, _hint("Enter", enter)),
        (narrowed or listing.query.text, _hint("Esc", "Back" if narrowed else "Clear")),
        (findings and can_undo, _hint("Z", "Undo")),
        (not sheet.needs_a_filter, _hint("/", "Filter")),
        (findings or listing.query.text, _hint("f", "Search")),
        (next_view, _hint("m", next_view.title if next_view else "")),
        (row and opened != "code" and sheet.kernels(row), _hint("v", "Code")),
        (row and enter != "Types" and sheet.jump_to_types(row), _hint("L", "Types")),
        (changes, _hint("c", "All rows" if listing.changes_only else "Changes")),
        ("user" in sheet.groupings, _hint("U", "All" if listing.used_only else "Used")),
        (sheet.lists_exports, _hint("W", "Write list")),
        (row and sheet.lists_exports and sheet.payloads(row), _hint("x", "Bytes")),
        (sheet.groupings, _hint("g", "Group")),
        (findings and rulings, _hint("a", "Unaccept" if is_accepted else "Accept")),
        (not findings and not listing.query.text, _hint("f", "Search")),
        (findings, _hint("A", "Attach")),
        (not changes, _hint("o", "Open")),
        (table.paired and findings, _hint("p", "Pair")),
        (len(sheet.sortings) > 1, _hint("s", "Sort")),
        (changes, _hint("n", "Next change")),
        (row and opened != "details", _hint("i", "Details")),
        (True, _hint("J", "Scroll details", shown="J K")),
        (True, _hint("t", "Tree")),
        (not findings, _hint("d", "Raw names" if table.demangle else "Readable names")),
        (row and not sheet.lists_exports and sheet.payloads(row), _hint("x", "Bytes")),
        (findings, _hint("w", "Save")),
    )
    return [_HELP, *(hint for applies, hint in wanted if applies), _QUIT]


def _enter_label(listing: Listing, jump: Jump | None) -> str:
    if isinstance(listing.current, Group):
        return "Unfold" if listing.current.folded else "Fold"
    if listing.current is None:
        return ""
    if jump:
        return jump.enter or listing.sheet.enter
    return listing.sheet.opens.capitalize()
