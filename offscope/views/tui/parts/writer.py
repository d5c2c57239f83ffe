"""Writing a file: an image, a report or a list of exports."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from textual.screen import Screen

from offscope.views.tui.listing import Group
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.inspector import Inspector
from offscope.views.tui.parts.status import Status
from offscope.views.tui.session import Session
from offscope.views.tui.widgets.table import Table

Make = Callable[[str], tuple[bytes, str]]
"""For a path: what to write there, and what to call that. It may raise `OtherName`."""


class OtherName(Exception):
    """The file's name will not do. The message says why."""


class FileWriter:
    def __init__(
        self,
        screen: Screen[None],
        session: Session,
        table: Table,
        status: Status,
        browser: Browser,
        inspector: Inspector,
    ) -> None:
        self._screen = screen
        self._session = session
        self._table = table
        self._status = status
        self._browser = browser
        self._inspector = inspector

    async def _ask(self, title: str, question: str, name: str) -> str | None:
        from offscope.views.tui.screens.dialogs import Prompt

        return await self._screen.app.push_screen_wait(Prompt(title, question, name))

    async def _write(self, title: str, name: str | None, make: Make) -> None:
        """Asks for another name until it has one that can be written, or the user gives up."""
        from offscope.atomic import write_whole

        confirmed = None
        while name:
            path = os.path.expanduser(name)
            try:
                if self._is_an_input(path):
                    raise OtherName(f"{name} is an input, and will not be overwritten.")
                content, what = await self._status.working("Writing", partial(make, path))
                if os.path.lexists(path) and path != confirmed:
                    confirmed = path
                    question = f"{name} exists. Enter overwrites it, or type another name."
                else:
                    await self._status.working("Writing", partial(write_whole, path, content))
                    self._status.tell(f"Wrote {what} to {path}.")
                    return
            except OtherName as error:
                question = str(error)
            except OSError as error:
                question = f"{name} cannot be written: {error.strerror}. Type another name."
            name = await self._ask(title, question, name)

    def _is_an_input(self, path: str) -> bool:
        inputs = filter(os.path.isfile, self._session.paths)
        return os.path.isfile(path) and any(os.path.samefile(path, each) for each in inputs)

    async def extract(self) -> None:
        from offscope.kernels.extraction import file_name
        from offscope.model import Image

        payload = next(reversed(self._inspector.payloads()), None)
        if not payload or not isinstance(payload.part, Image):
            self._status.tell("e writes a device image to a file. Move to a kernel or an image.")
        elif content := await self._inspector.content_of(payload):
            what = f"the {content.side} {content.name}" if content.side else f"the {content.name}"
            name = await self._ask("Extract", f"Write {what} to:", file_name(payload.part))
            await self._write("Extract", name, lambda _: (content.data.copy(), what))

    async def save_report(self) -> None:
        from offscope.views.reports import formats
        from offscope.views.reports.style import Style

        if not self._browser.catalog:
            return
        report, title = self._browser.catalog.report, "Save the report"
        choices = f"The end of the name chooses the format: {formats.suffixes_text()} (JUnit)."

        def make(path: str) -> tuple[bytes, str]:
            suffix = os.path.splitext(path)[1].lower() or ".txt"
            if not (name := formats.BY_SUFFIX.get(suffix)):
                raise OtherName(f"offscope cannot write a {suffix} file. {choices}")
            rendered = formats.render(name, report, Style(everything=True))
            content = rendered.encode() if isinstance(rendered, str) else rendered
            return content, f"the {name} report"

        await self._write(title, await self._ask(title, choices, "offscope-report.md"), make)

    async def write_exports(self) -> None:
        """It writes what the consumers need, whatever rows are on screen."""
        from offscope.diff.export_list import NoExportList
        from offscope.views.tui.list_draft import list_sources
        from offscope.views.tui.screens.list_dialog import ListDialog

        if not self._browser.catalog:
            return
        report, chosen = self._browser.catalog.report, self._file_under_cursor()
        try:
            sources = await self._status.working(
                "Working out the list", partial(list_sources, self._session, report, chosen)
            )
        except NoExportList as error:
            self._status.tell(str(error), trouble=True)
            return
        api = await self._status.working(
            "Finding the API", partial(sources[0].api, report.policy.public)
        )
        if answer := await self._screen.app.push_screen_wait(ListDialog(sources, api)):

            def make(path: str) -> tuple[bytes, str]:
                draft = answer.source.draft(answer.keep, path)
                return draft.text.encode(), draft.what

            await self._write("Write an export list", answer.path, make)

    def _file_under_cursor(self) -> str | None:
        current = self._table.listing.current if self._table.listing else None
        row = current.rows[0] if isinstance(current, Group) else self._table.row
        return row.file if row else None
