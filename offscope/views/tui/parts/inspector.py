"""Showing more than the table does: help, details, bytes and code."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from textual.screen import Screen

from offscope.names.text import printable
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.status import Status
from offscope.views.tui.session import Session
from offscope.views.tui.widgets.table import Table

if TYPE_CHECKING:
    from offscope.parsers.window import Window
    from offscope.views.sheets.sheet import Payload


_TEXT_FORMATS = ("ptx", "llvm-ir", "text", "properties")


class Inspector:
    def __init__(
        self, screen: Screen[None], session: Session, table: Table, status: Status, browser: Browser
    ) -> None:
        self._screen = screen
        self._session = session
        self._table = table
        self._status = status
        self._browser = browser

    def show_help(self) -> None:
        from offscope.views.tui.screens.dialogs import Page, help_lines

        self._screen.app.push_screen(Page("Keys", help_lines()))

    def show_details(self) -> None:
        from offscope.views.tui.screens.dialogs import Page

        if self._table.listing and self._table.row:
            self._screen.app.push_screen(
                Page("Details", self._table.listing.sheet.details(self._table.row))
            )

    async def show_source_diff(self) -> None:
        from offscope.source_diffs import is_changed_source, source_diffs
        from offscope.views.tui.screens.dialogs import Page
        from offscope.views.wording.sources import diff_lines

        catalog, row = self._browser.catalog, self._table.row
        pair = catalog.report.by_path.get(row.file) if catalog and row else None
        if not (catalog and pair and is_changed_source(pair)):
            self.show_details()
            return
        [found] = await self._status.working(
            "Reading", partial(source_diffs, catalog.report, [pair])
        )
        self._screen.app.push_screen(Page(pair.path, [[line] for line in diff_lines(found)]))

    def copy_name(self, readable: bool) -> None:
        if row := self._table.row:
            self._screen.app.copy_to_clipboard(printable(row.text if readable else row.name))
            self._status.tell("Copied, if this terminal allows it.")

    async def bytes_of(self, payload: Payload) -> Window | None:
        from offscope import pipeline
        from offscope.model import Image

        sides, part = self._session.sides, payload.part
        if isinstance(part, Image):
            data = await self._status.working("Unpacking", partial(self._session.store.data, part))
        else:
            path, most = payload.side.of(sides[0], sides[-1]).path, self._session.options.max_size
            data = await self._status.working(
                "Reading", partial(pipeline.fetch, path, payload.file, most)
            )
        if data is None:
            why = "this is a snapshot, or the file has changed (r reloads it)"
            self._status.tell(f"The bytes are not there: {why}.", trouble=True)
            return None
        if isinstance(part, Image):
            return data
        start = min(part.offset or 0, data.size)
        return data.window(start, min(part.size, data.size - start), "the section")

    def payloads(self) -> list[Payload]:
        listing, row = self._table.listing, self._table.row
        return listing.sheet.payloads(row) if listing and row else []

    async def show_bytes(self) -> None:
        from offscope.model import Image
        from offscope.views.tui.screens.viewer import Viewer

        if not (payloads := self.payloads()):
            self._status.tell(
                "This row has no bytes in the file. Try one in Sections, Images or Kernels."
            )
            return
        sides = []
        for payload in payloads:
            part = payload.part
            name = f"{part.target} image" if isinstance(part, Image) else part.name
            if data := await self.bytes_of(payload):
                side = f"{payload.side} " if self._table.paired else ""
                sides.append((f"{side}{name} of {payload.file.name}", data))
        if sides:
            as_text = isinstance(part, Image) and part.format in _TEXT_FORMATS
            self._screen.app.push_screen(Viewer(sides, as_text))

    def show_code(self) -> None:
        from offscope.diff.tables.row import Aspect, differing
        from offscope.views.tui.screens.code import CodeScreen

        listing, current = self._table.listing, self._table.row
        chosen = listing.sheet.kernels(current) if listing and current else []
        if not chosen or not self._browser.catalog:
            self._status.tell("Choose a kernel first, or a finding about one.")
            return
        # Of a row that stands for several targets, one whose code changed is the most telling.
        path, row = max(chosen, key=lambda item: any(differing([item[1]], Aspect.CODE)))
        rows = self._browser.catalog.report.by_path[path].device.rows_like(row)
        if row not in rows:  # A kernel beside its likely successor is no row of a table.
            rows = [row]
        self._screen.app.push_screen(
            CodeScreen(path, rows, rows.index(row), self._session.store, self._table.paired)
        )
