"""The listing for each tab, made ready off the event loop."""

from functools import cache

from offscope.diff.report import Report
from offscope.views.sheets.catalog import SHEETS
from offscope.views.sheets.findings import Changes
from offscope.views.sheets.sheet import Jump, Scope
from offscope.views.tui.listing import Listing


class Catalog:
    def __init__(self, report: Report) -> None:
        self.report = report
        self._sheet = cache(lambda tab, scope: SHEETS[tab](report, scope))

    def listing(self, tab: str, scope: Scope) -> Listing:
        sheet = self._sheet(tab, scope)
        return Listing(tab, sheet, sheet.rows, scope.label)

    def follow(self, jump: Jump) -> Listing:
        """The rows that Enter leads to, in whichever file they are."""
        if jump.ruling and not jump.keep:
            changes = Changes(jump.ruling)
            return Listing(jump.tab, changes, changes.rows, jump.label)
        sheet = self._sheet(jump.tab, Scope())
        rows = list(filter(jump.keep, sheet.rows))
        listing = Listing(jump.tab, sheet, rows, jump.label, unfolded=True)
        # Rows of one name differ only in their file.
        repeated = len({row.name for row in rows}) < len({(row.name, row.file) for row in rows})
        if repeated and jump.tab in ("Exports", "Kernels", "Targets"):
            listing.grouping = "file"
            listing.arrange()
        if jump.ruling and jump.ruling.look.sorting:
            listing.sort_by(jump.ruling.look.sorting)
        listing.cursor = 1 if listing.grouping and rows else 0  # past the group's heading
        return listing
