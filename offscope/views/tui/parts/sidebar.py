"""When the tree of files stands beside the table."""

from __future__ import annotations

from typing import TYPE_CHECKING

from textual.screen import Screen

from offscope.views.tui.widgets.pane import Pane

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.views.tui.widgets.file_tree import FileTree

_ROOMY = 150  # columns


class Sidebar:
    def __init__(self, screen: Screen[None], pane: Pane) -> None:
        self._screen, self._pane = screen, pane
        self._report: Report | None = None
        self._tree: FileTree | None = None  # It is made when it is first shown.
        self._wanted: bool | None = None  # None until the user says.

    @property
    def has_focus(self) -> bool:
        return self._tree is not None and self._screen.focused is self._tree

    @property
    def is_in_the_way(self) -> bool:
        return self._screen.size.width < _ROOMY

    def close(self) -> None:
        self._report = None

    async def open(self, report: Report) -> None:
        self._report = report
        if self._tree:
            self._tree.fill(report)
        await self.show_or_hide()

    async def show_or_hide(self) -> None:
        report, wanted = self._report, self._wanted
        if report and wanted is None:
            wanted = not self.is_in_the_way and len(report.by_path) > 1
        if wanted and report and not self._tree:
            from offscope.views.tui.widgets.file_tree import FileTree

            self._tree = FileTree()
            self._tree.border_title = "Changes by file" if report.old else "Files"
            await self._screen.mount(self._tree, before=self._pane)
            self._tree.fill(report)
        if self._tree:
            self._tree.display = bool(wanted and report)

    async def toggle(self) -> None:
        self._wanted = not self.has_focus
        await self.show_or_hide()
        self._screen.set_focus(self._tree if self._wanted and self._tree else self._pane.table)
