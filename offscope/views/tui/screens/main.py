"""The commands that reach beyond the table: opening inputs, and writing files."""

from __future__ import annotations

import os
from collections.abc import Callable, Coroutine
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

from offscope.names.text import counted, path_text, printable
from offscope.request import Source
from offscope.views.tui.screens.loading import LoadingScreen

if TYPE_CHECKING:
    from offscope.parsers.window import Window
    from offscope.views.sheets.sheet import Payload


def _dialog(
    method: Callable[[MainScreen], Coroutine[Any, Any, None]],
) -> Callable[[MainScreen], None]:
    """An action that waits for a dialog must run in a worker."""

    @wraps(method)
    def start(screen: MainScreen) -> None:
        screen.run_worker(method(screen), group="dialog")

    return start


class MainScreen(LoadingScreen):
    def on_mount(self) -> None:
        self.call_after_refresh(self.load if self.session.sides else self.action_open)

    def _tell(self, message: str, trouble: bool = False) -> None:
        self.notify(
            printable(path_text(message)),
            severity="error" if trouble else "information",
            markup=False,
        )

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
            self._tell("Copied, if this terminal allows it.")

    # Inputs

    async def _pick(self, title: str) -> str | None:
        from offscope.views.tui.screens.picker import Picker

        beside = (
            os.path.dirname(self.session.sides[-1].path.rstrip("/")) if self.session.sides else ""
        )
        return await self.app.push_screen_wait(Picker(title, beside))

    async def _open(self, beside: tuple[Source, ...]) -> None:
        title = (
            "Open as the new side (O instead starts again)"
            if beside
            else "Open a library, container, log, folder or package"
        )
        if path := await self._pick(title):
            self.session.builds.pop(path, None)
            self.session.sides = (*beside, Source(path))
            self.load()

    @_dialog
    async def action_open(self) -> None:
        await self._open(self.session.sides[:1] if self.catalog else ())

    @_dialog
    async def action_open_alone(self) -> None:
        await self._open(())

    @_dialog
    async def action_add_consumer(self) -> None:
        options = self.session.options
        if self.catalog and (
            path := await self._pick("Add a driver, a program or a folder of them")
        ):
            self.session.options = options._replace(
                consumers=tuple(dict.fromkeys((*options.consumers, path)))
            )
            self.load(keep_place=True)

    @_dialog
    async def action_pair(self) -> None:
        from offscope.names.paths import without_tags
        from offscope.views.tui.screens.dialogs import Sides

        sources = []
        logs = {source.path: source.log for source in self.session.sides}
        for path, build in list(self.session.builds.items()):
            sources.append(
                (Source(path, logs.get(path)), "/".join(build.path.rstrip("/").split("/")[-2:]))
            )
            members = (file for file in build.files if not build.single and not file.opaque)
            sources += [
                (Source(path, member=file.path), f"  {without_tags(file.name)}") for file in members
            ]
        if sources and (
            sides := await self.app.push_screen_wait(Sides(sources, self.session.sides))
        ):
            self.session.sides = sides
            self.load()

    def action_swap(self) -> None:
        if len(self.session.sides) > 1:
            self.session.sides = self.session.sides[::-1]
            self.load(keep_place=True)

    def action_reload(self) -> None:
        if self.session.sides:
            self.session.forget(self.session.paths)
            self.load(keep_place=True)

    # Bytes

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
            self._tell(
                "The bytes are not there: this is a snapshot, or the file has changed (r reloads it).",
                True,
            )
            return None
        if isinstance(part, Image):
            return data
        start = min(part.offset or 0, data.size)
        return data.window(start, min(part.size, data.size - start), "the section")

    def _payloads(self) -> list[Payload]:
        return (
            self.table.listing.sheet.payloads(self.row) if self.table.listing and self.row else []
        )

    @_dialog
    async def action_bytes(self) -> None:
        from offscope.views.tui.screens.viewer import Viewer

        if not (payloads := self._payloads()):
            self._tell("This row has no bytes in the file. Try one in Sections, Images or Kernels.")
            return
        sides = []
        for payload in payloads:
            name = (
                getattr(payload.part, "name", None)
                or f"{getattr(payload.part, 'target', '')} image"
            )
            if data := await self._bytes(payload):
                side = f"{payload.side} " if self.table.paired else ""
                sides.append((f"{side}{name} of {payload.file.name}", data))
        if sides:
            as_text = getattr(payloads[-1].part, "format", "") in (
                "ptx",
                "llvm-ir",
                "text",
                "properties",
            )
            self.app.push_screen(Viewer(sides, as_text))

    def action_code(self) -> None:
        from offscope.diff.tables.row import Aspect, differing
        from offscope.views.tui.screens.code import CodeScreen

        chosen = (
            self.table.listing.sheet.kernels(self.row) if self.table.listing and self.row else []
        )
        if not chosen or not self.catalog:
            self._tell("Choose a kernel first, or a finding about one.")
            return
        # Of a row that stands for several targets, one whose code changed is the most telling.
        path, row = max(chosen, key=lambda item: any(differing([item[1]], Aspect.CODE)))
        rows = self.catalog.report.analysis.by_path[path].device.rows_like(row)
        rows = (
            rows if row in rows else [row]
        )  # A kernel beside its likely successor is no row of a table.
        self.app.push_screen(
            CodeScreen(path, rows, rows.index(row), self.session.store, self.table.paired)
        )

    # Writing

    async def _write(
        self, title: str, question: str, name: str, content: Callable[[str], bytes]
    ) -> None:
        from offscope.atomic import write_whole
        from offscope.views.tui.screens.dialogs import Prompt

        confirmed = None
        while answer := await self.app.push_screen_wait(Prompt(title, question, name)):
            path = os.path.expanduser(name := answer)
            if os.path.lexists(path) and path != confirmed:
                confirmed, question = (
                    path,
                    f"{path} exists. Enter overwrites it, or type another name.",
                )
                continue
            try:
                made = await self.working("Writing", partial(content, path))
                await self.working("Writing", partial(write_whole, path, made))
            except OSError as error:
                question = f"Cannot write {path}: {error.strerror}. Type another name."
                continue
            self._tell(f"Wrote {path}.")
            return

    @_dialog
    async def action_extract(self) -> None:
        from offscope.extraction import file_name
        from offscope.model import Image

        payload = next(reversed(self._payloads()), None)
        if not payload or not isinstance(payload.part, Image):
            self._tell("Choose a row in Images or Kernels first.")
        elif data := await self._bytes(payload):
            side = f"{payload.side} " if self.table.paired else ""
            await self._write(
                "Extract",
                f"Write the {side}image to:",
                file_name(payload.part),
                lambda _: data.copy(),
            )

    @_dialog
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

    @_dialog
    async def action_export_list(self) -> None:
        from offscope.views.reports import export_list
        from offscope.views.sheets.exports import Exports

        listing = self.table.listing
        if not listing or not isinstance(listing.sheet, Exports) or not listing.shown:
            self._tell(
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

    @_dialog
    async def action_accept(self) -> None:
        from offscope.diff import policy_file
        from offscope.views.tui.screens.dialogs import Prompt

        found = self.table.listing.sheet.hits(self.row) if self.table.listing and self.row else []
        found = [(ruling, hit) for ruling, hit in found if ruling.accepted is None]
        if not found or not self.catalog:
            self._tell("There is no finding to accept on this row.")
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
                    "Writing", lambda: policy_file.add_entries(path, entries)
                )
            except (OSError, policy_file.PolicyError) as error:
                self._tell(f"{path} was not changed: {error}", trouble=True)
                return
            self._tell(f"Added {counted(added, 'entry')} to {path}.")
            self.session.options = self.session.options._replace(policy=path)
            self.load(keep_place=True)
