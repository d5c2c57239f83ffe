"""The commands that show more than the table does: help, details, bytes and code."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from offscope.names.text import printable
from offscope.views.tui.screens.frame import in_worker
from offscope.views.tui.screens.loading import LoadingScreen

if TYPE_CHECKING:
    from offscope.parsers.window import Window
    from offscope.views.sheets.sheet import Payload


_TEXT_FORMATS = ("ptx", "llvm-ir", "text", "properties")


class InspectingScreen(LoadingScreen):
    def action_help(self) -> None:
        from offscope.views.tui.screens.dialogs import Page, help_lines

        self.app.push_screen(Page("Keys", help_lines()))

    def action_details(self) -> None:
        from offscope.views.tui.screens.dialogs import Page

        if self.table.listing and self.row:
            self.app.push_screen(Page("Details", self.table.listing.sheet.details(self.row)))

    def action_copy(self, readable: bool) -> None:
        if row := self.row:
            self.app.copy_to_clipboard(printable(row.text if readable else row.name))
            self.tell("Copied, if this terminal allows it.")

    async def _bytes(self, payload: Payload) -> Window | None:
        from offscope import pipeline
        from offscope.model import Image

        sides, part = self.session.sides, payload.part
        if isinstance(part, Image):
            data = await self.working("Unpacking", partial(self.session.store.data, part))
        else:
            path, most = payload.side.of(sides[0], sides[-1]).path, self.session.options.max_size
            data = await self.working("Reading", partial(pipeline.fetch, path, payload.file, most))
        if data is None:
            why = "this is a snapshot, or the file has changed (r reloads it)"
            self.tell(f"The bytes are not there: {why}.", trouble=True)
            return None
        if isinstance(part, Image):
            return data
        start = min(part.offset or 0, data.size)
        return data.window(start, min(part.size, data.size - start), "the section")

    def _payloads(self) -> list[Payload]:
        listing, row = self.table.listing, self.row
        return listing.sheet.payloads(row) if listing and row else []

    @in_worker
    async def action_bytes(self) -> None:
        from offscope.model import Image
        from offscope.views.tui.screens.viewer import Viewer

        if not (payloads := self._payloads()):
            self.tell("This row has no bytes in the file. Try one in Sections, Images or Kernels.")
            return
        sides = []
        for payload in payloads:
            part = payload.part
            name = f"{part.target} image" if isinstance(part, Image) else part.name
            if data := await self._bytes(payload):
                side = f"{payload.side} " if self.table.paired else ""
                sides.append((f"{side}{name} of {payload.file.name}", data))
        if sides:
            as_text = isinstance(part, Image) and part.format in _TEXT_FORMATS
            self.app.push_screen(Viewer(sides, as_text))

    def action_code(self) -> None:
        from offscope.diff.tables.row import Aspect, differing
        from offscope.views.tui.screens.code import CodeScreen

        listing = self.table.listing
        chosen = listing.sheet.kernels(self.row) if listing and self.row else []
        if not chosen or not self.catalog:
            self.tell("Choose a kernel first, or a finding about one.")
            return
        # Of a row that stands for several targets, one whose code changed is the most telling.
        path, row = max(chosen, key=lambda item: any(differing([item[1]], Aspect.CODE)))
        rows = self.catalog.report.analysis.by_path[path].device.rows_like(row)
        if row not in rows:  # A kernel beside its likely successor is no row of a table.
            rows = [row]
        self.app.push_screen(
            CodeScreen(path, rows, rows.index(row), self.session.store, self.table.paired)
        )
