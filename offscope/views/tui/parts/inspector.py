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
    from offscope.views.sheets.sheet import Payload
    from offscope.views.tui.contents import ShownBytes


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

    def show_types(self) -> None:
        listing, row = self._table.listing, self._table.row
        if jump := listing.sheet.jump_to_types(row) if listing and row else None:
            self._browser.follow(jump)
        else:
            self._status.tell(
                "L shows the structs and enums behind an export. That needs debug information, which A attaches."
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
            self._status.tell(
                "The name was sent to the clipboard. Some terminals do not pass it on."
            )

    async def content_of(self, payload: Payload) -> ShownBytes | None:
        """None after it has told the user why there are no bytes."""
        from offscope.views.tui.contents import NoBytes, content_of

        try:
            return await self._status.working(
                "Reading", partial(content_of, payload, self._session)
            )
        except NoBytes as error:
            self._status.tell(str(error), trouble=True)
            return None

    def payloads(self) -> list[Payload]:
        listing, row = self._table.listing, self._table.row
        return listing.sheet.payloads(row) if listing and row else []

    async def show_bytes(self) -> None:
        from offscope.views.tui.screens.viewer import Viewer

        if not (payloads := self.payloads()):
            self._status.tell("x shows the bytes of a variable, a section, an image or a kernel.")
        elif contents := [own for each in payloads if (own := await self.content_of(each))]:
            self._screen.app.push_screen(Viewer(contents))

    def show_code(self) -> None:
        from offscope.diff.tables.row import Aspect, differing
        from offscope.views.tui.screens.code import CodeScreen

        listing, current = self._table.listing, self._table.row
        chosen = listing.sheet.kernels(current) if listing and current else []
        if not chosen or not self._browser.catalog:
            self._status.tell(
                "v shows the code of a kernel. Move to one, or to a finding about one."
            )
            return
        # Of a row that stands for several targets, one whose code changed is the most telling.
        path, row = max(chosen, key=lambda item: any(differing([item[1]], Aspect.CODE)))
        rows = self._browser.catalog.report.by_path[path].device.rows_like(row)
        if row not in rows:  # A kernel beside its likely successor is no row of a table.
            rows = [row]
        self._screen.app.push_screen(
            CodeScreen(path, rows, rows.index(row), self._session, self._table.paired)
        )
