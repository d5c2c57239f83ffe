"""The sheet for each tab, made ready off the event loop."""

from collections.abc import Callable

from offscope.views.tui.listing import Listing
from offscope.views.tui.sheets import device, findings, host, matrices, options
from offscope.views.tui.sheets.sheet import Jump, Scope, Sheet
from offscope.views.tui.sheets.view import View

_SHEETS: dict[str, Callable[[View, Scope], Sheet]] = {
    "Findings": findings.Findings,
    "Exports": host.Exports,
    "Imports": host.Imports,
    "Sections": host.Sections,
    "Images": device.Images,
    "Kernels": device.Kernels,
    "Targets": device.Targets,
    "Matrix": matrices.Coverage,
    "Options": options.Options,
    "Option matrix": matrices.OptionGrid,
    "Facts": host.Facts,
}


class Catalog:
    def __init__(self, view: View) -> None:
        self.view = view
        self._sheets: dict[tuple[str, Scope], Sheet] = {}

    def _sheet(self, tab: str, scope: Scope) -> Sheet:
        if (tab, scope) not in self._sheets:
            self._sheets[tab, scope] = _SHEETS[tab](self.view, scope)
        return self._sheets[tab, scope]

    def listing(self, tab: str, scope: Scope) -> Listing:
        sheet = self._sheet(tab, scope)
        return Listing(tab, sheet, sheet.rows, scope.label)

    def follow(self, jump: Jump) -> Listing:
        """The rows that Enter leads to, in whichever file they are."""
        finding = jump.finding
        if jump.tab in _SHEETS:
            sheet = self._sheet(jump.tab, Scope())
            if jump.keep:
                rows = list(filter(jump.keep, sheet.rows))
            else:
                rows = [
                    row
                    for row in sheet.rows
                    if any(found is finding for found, _ in sheet.changes(row))
                ]
            if rows or not finding:
                listing = Listing(jump.tab, sheet, rows, jump.label, unfolded=True)
                # Rows of one name differ only in their file.
                if len({row.name for row in rows}) < len(
                    {(row.name, row.file) for row in rows}
                ) and jump.tab in ("Exports", "Kernels", "Targets"):
                    listing.grouping = "file"
                    listing.arrange()
                if finding and finding.rule == "kernel.resources":
                    listing.sort_by("growth")
                listing.cursor = int(bool(listing.grouping and rows))  # past the group's heading
                return listing
        assert finding
        sheet = findings.Changes(self.view, finding)
        return Listing("Findings", sheet, sheet.rows, jump.label)
