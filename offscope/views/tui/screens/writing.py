"""The commands that write a file."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial

from offscope.names.text import counted
from offscope.views.tui.screens.frame import in_worker
from offscope.views.tui.screens.inspecting import InspectingScreen


class WritingScreen(InspectingScreen):
    async def _write(
        self, title: str, question: str, name: str, content: Callable[[str], bytes]
    ) -> None:
        from offscope.atomic import write_whole
        from offscope.views.tui.screens.dialogs import Prompt

        confirmed = None
        while answer := await self.app.push_screen_wait(Prompt(title, question, name)):
            path = os.path.expanduser(name := answer)
            if os.path.lexists(path) and path != confirmed:
                confirmed = path
                question = f"{path} exists. Enter overwrites it, or type another name."
                continue
            try:
                made = await self.working("Writing", partial(content, path))
                await self.working("Writing", partial(write_whole, path, made))
            except OSError as error:
                question = f"Cannot write {path}: {error.strerror}. Type another name."
                continue
            self.tell(f"Wrote {path}.")
            return

    @in_worker
    async def action_extract(self) -> None:
        from offscope.kernels.extraction import file_name
        from offscope.model import Image

        payload = next(reversed(self._payloads()), None)
        if not payload or not isinstance(payload.part, Image):
            self.tell("Choose a row in Images or Kernels first.")
        elif data := await self._bytes(payload):
            side = f"{payload.side} " if self.table.paired else ""
            question = f"Write the {side}image to:"
            await self._write("Extract", question, file_name(payload.part), lambda _: data.copy())

    @in_worker
    async def action_save_report(self) -> None:
        from offscope.views.reports import formats
        from offscope.views.reports.style import Style

        if not self.catalog:
            return
        report = self.catalog.report

        def content(path: str) -> bytes:
            name = formats.BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "text")
            rendered = formats.render(name, report, Style(everything=True))
            return rendered.encode() if isinstance(rendered, str) else rendered

        question = "The suffix chooses the format: .txt, .json, .md, .html, .sarif or .xml (JUnit)."
        await self._write("Save the report", question, "offscope-report.md", content)

    @in_worker
    async def action_export_list(self) -> None:
        from offscope.views.reports import export_list
        from offscope.views.sheets.exports import Exports

        listing = self.table.listing
        if not listing or not isinstance(listing.sheet, Exports) or not listing.shown:
            self.tell(
                "On Exports, show the rows to keep first: / filters, and U keeps those in use."
            )
            return
        exports = listing.sheet.to_export(listing.rows_shown)
        pair = listing.sheet.pair(listing.rows_shown[0])
        usual = export_list.usual_format(pair.new if pair.new.path else pair.old)

        def content(path: str) -> bytes:
            name = export_list.BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "list")
            return export_list.render(exports, name).encode()

        question = (
            f"{counted(len(exports), 'export')}, as a .def file, a version script (.map) or a list:"
        )
        name = {"def": "exports.def", "version-script": "exports.map"}.get(usual, "exports.txt")
        await self._write("Write the rows shown for a linker", question, name, content)

    @in_worker
    async def action_accept(self) -> None:
        from offscope.diff import policy_file
        from offscope.views.tui.screens.dialogs import Prompt

        found = self.table.listing.sheet.hits(self.row) if self.table.listing and self.row else []
        found = [(ruling, hit) for ruling, hit in found if ruling.accepted is None]
        if not found or not self.catalog:
            self.tell("There is no finding to accept on this row.")
            return
        if any(ruling.rule.about_policy for ruling, _ in found):
            self.tell("This finding is about the policy. Mend the policy file instead.")
            return
        analysis = self.catalog.report.analysis
        path = analysis.policy.path or policy_file.DEFAULT
        question = f"Why is this fine? {counted(len(found), 'change')} will be accepted in {path}."
        if reason := await self.app.push_screen_wait(Prompt("Accept", question)):
            entries = [
                policy_file.entry_for(ruling.rule.id, hit, reason, not analysis.new.single)
                for ruling, hit in found
            ]
            try:
                added = await self.working(
                    "Writing", partial(policy_file.add_entries, path, entries)
                )
            except (OSError, policy_file.PolicyError) as error:
                self.tell(f"{path} was not changed: {error}", trouble=True)
                return
            self.tell(f"Added {counted(added, 'entry')} to {path}.")
            self.session.options = self.session.options._replace(policy=path)
            self.load(keep_place=True)
