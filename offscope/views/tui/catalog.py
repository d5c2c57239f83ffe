"""The listing for each sheet, made ready off the event loop."""

from offscope.diff.report import Report
from offscope.views.sheets.catalog import Sheets, sheet_type
from offscope.views.sheets.search import Search
from offscope.views.sheets.sheet import Jump, Scope, SheetType
from offscope.views.tui.listing import Listing
from offscope.views.wording import findings


class Catalog:
    def __init__(self, report: Report) -> None:
        self.report, self.sheets = report, Sheets(report)
        self._search: Listing | None = None

    def count(self, kind: SheetType) -> int:
        """Where nothing is compared, most sheets mark no row, and need not be made for this."""
        if self.report.old or kind.marks_one_build or kind.lists_findings:
            return self.sheets.get(kind, Scope()).count
        return 0

    def search(self) -> Listing:
        """One listing of all that has a name. It is kept, since it can take seconds to make."""
        if not self._search:
            sheet = Search(self.sheets)
            listing = Listing(Search, sheet, sheet.rows)
            listing.open(0)
            self._search = listing
        return self._search

    def listing(self, kind: SheetType, scope: Scope, room: int) -> Listing:
        """It opens on its answer: the changes, folded if there is no `room` for them."""
        sheet = self.sheets.get(kind, scope)
        listing = Listing(kind, sheet, sheet.rows, scope.label)
        listing.changes_only = sheet.opens_on_changes and bool(sheet.changes)
        listing.open(room)
        return listing

    def follow(self, jump: Jump, room: int) -> Listing:
        """The rows that Enter leads to, in whichever file they are."""
        kind = sheet_type(jump.to)
        if not (jump.keep or jump.ruling or jump.make):
            listing = self.listing(kind, jump.scope, room)
            listing.label = jump.label
            return listing
        sheet, rows = self.sheets.follow(jump)
        listing = Listing(kind, sheet, rows, jump.label)
        sorting = findings.look(jump.ruling).sorting if jump.ruling else None
        listing.sorting = sorting or listing.sorting
        # Rows that are sorted by how much they changed are of no use folded.
        listing.open(len(rows) if sorting else room)
        return listing
