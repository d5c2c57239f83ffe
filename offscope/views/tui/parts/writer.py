"""Writing a file: an image, a report, a list of exports or the policy."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from textual.screen import Screen

from offscope.names.text import counted
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.inspector import Inspector
from offscope.views.tui.parts.loader import InputLoader
from offscope.views.tui.parts.status import Status
from offscope.views.tui.session import Session
from offscope.views.tui.widgets.table import Table


class FileWriter:
    def __init__(
        self,
        screen: Screen[None],
        session: Session,
        table: Table,
        status: Status,
        browser: Browser,
        inspector: Inspector,
        loader: InputLoader,
    ) -> None:
        self._screen = screen
        self._session = session
        self._table = table
        self._status = status
        self._browser = browser
        self._inspector = inspector
        self._loader = loader

    async def _write(
        self, title: str, question: str, name: str, content: Callable[[str], bytes]
    ) -> None:
        from offscope.atomic import write_whole
        from offscope.views.tui.screens.dialogs import Prompt

        confirmed = None
        while answer := await self._screen.app.push_screen_wait(Prompt(title, question, name)):
            path = os.path.expanduser(name := answer)
            if os.path.lexists(path) and path != confirmed:
                confirmed = path
                question = f"{path} exists. Enter overwrites it, or type another name."
                continue
            try:
                made = await self._status.working("Writing", partial(content, path))
                await self._status.working("Writing", partial(write_whole, path, made))
            except OSError as error:
                question = f"Cannot write {path}: {error.strerror}. Type another name."
                continue
            self._status.tell(f"Wrote {path}.")
            return

    async def extract(self) -> None:
        from offscope.kernels.extraction import file_name
        from offscope.model import Image

        payload = next(reversed(self._inspector.payloads()), None)
        if not payload or not isinstance(payload.part, Image):
            self._status.tell("Choose a row in Images or Kernels first.")
        elif data := await self._inspector.bytes_of(payload):
            side = f"{payload.side} " if self._table.paired else ""
            question = f"Write the {side}image to:"
            await self._write("Extract", question, file_name(payload.part), lambda _: data.copy())

    async def save_report(self) -> None:
        from offscope.views.reports import formats
        from offscope.views.reports.style import Style

        if not self._browser.catalog:
            return
        report = self._browser.catalog.report

        def content(path: str) -> bytes:
            name = formats.BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "text")
            rendered = formats.render(name, report, Style(everything=True))
            return rendered.encode() if isinstance(rendered, str) else rendered

        question = f"The suffix chooses the format: {formats.suffixes_text()} (JUnit)."
        await self._write("Save the report", question, "offscope-report.md", content)

    async def write_exports(self) -> None:
        from offscope.views.reports import export_list
        from offscope.views.sheets.exports import Exports

        listing = self._table.listing
        if not listing or not isinstance(listing.sheet, Exports) or not listing.shown:
            self._status.tell(
                "On Exports, show the rows to keep first: / filters, and U keeps those in use."
            )
            return
        exports = listing.sheet.to_export(listing.rows_shown)
        pair = listing.sheet.pair(listing.rows_shown[0])
        library = pair.new if pair.new.path else pair.old
        usual = export_list.usual_format(library)

        def content(path: str) -> bytes:
            name = export_list.BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "list")
            return export_list.render(exports, name, library).encode()

        question = (
            f"{counted(len(exports), 'export')}, as a .def file, a version script (.map) or a list:"
        )
        name = {"def": "exports.def", "version-script": "exports.map"}.get(usual, "exports.txt")
        await self._write("Write the rows shown for a linker", question, name, content)

    async def accept(self) -> None:
        from offscope.diff import policy_file
        from offscope.diff.accepting.editing import rewrite
        from offscope.diff.accepting.entries import entries_for
        from offscope.views.tui.screens.dialogs import Prompt

        listing, row = self._table.listing, self._table.row
        found = listing.sheet.hits(row) if listing and row else []
        found = [(ruling, hit) for ruling, hit in found if ruling.accepted is None]
        if not found or not self._browser.catalog:
            self._status.tell("There is no finding to accept on this row.")
            return
        if any(ruling.rule.about_policy for ruling, _ in found):
            self._status.tell("This finding is about the policy. Mend the policy file instead.")
            return
        report = self._browser.catalog.report
        path = report.policy.path or policy_file.DEFAULT
        question = f"Why is this fine? {counted(len(found), 'change')} will be accepted in {path}."
        if reason := await self._screen.app.push_screen_wait(Prompt("Accept", question)):
            try:
                added, _ = await self._status.working(
                    "Writing", lambda: rewrite(path, entries_for(found, report, reason))
                )
            except (OSError, policy_file.PolicyError) as error:
                self._status.tell(f"{path} was not changed: {error}", trouble=True)
                return
            self._status.tell(f"Added {counted(added, 'entry')} to {path}.")
            self._session.options = self._session.options._replace(policy=path)
            self._loader.load(keep_place=True)
