"""Arranging the rows on screen: filtering, sorting, grouping and folding."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from textual.widgets import Input

from offscope.views.sheets.sheet import SheetRow
from offscope.views.tui import query
from offscope.views.tui.background import in_thread
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.screens.frame import Frame
from offscope.views.tui.widgets.lines import KeyBar

T = TypeVar("T")


def after(current: T, choices: Sequence[T]) -> T:
    """The next choice, going round the end."""
    if current not in choices:
        return choices[0]
    return choices[(choices.index(current) + 1) % len(choices)]


class ArrangingScreen(Frame):
    def _prepare(self, make: Callable[[], Listing]) -> None:
        """Rows are made off the event loop: there can be 65,000 to demangle."""

        async def work() -> None:
            self._show(listing := await self.working("Arranging the rows", make))
            await in_thread(listing.prepare)

        self.table.show(None)
        self.run_worker(work(), group="rows", exclusive=True)

    def _show(self, listing: Listing) -> None:
        self.tabs.choose(listing.name)
        self.show_listing(listing)

    @property
    def row(self) -> SheetRow[Any] | None:
        current = self.table.listing and self.table.listing.current
        return current if isinstance(current, SheetRow) else None

    def _rearrange(self, change: Callable[[Listing], None]) -> None:
        if listing := self.table.listing:

            def make() -> Listing:
                change(listing)
                return listing

            self._prepare(make)

    async def action_filter(self) -> None:
        if self.table.listing and not self.query(Input):
            field = Input(
                self.table.listing.query.text,
                placeholder=query.HELP,
                compact=True,
                select_on_focus=False,
                id="filter",
            )
            await self.mount(field, before=self.query_one(KeyBar))
            self.set_focus(field)

    async def _close_filter(self) -> None:
        self.set_focus(self.table)
        await self.query(Input).remove()

    def _set_query(self, text: str) -> None:
        if (listing := self.table.listing) and text != listing.query.text:
            listing.query = query.Query(text)
            listing.cursor = len(listing.entries) if text else listing.cursor
            listing.arrange()
            if isinstance(listing.current, Group) and text:
                listing.cursor = min(1, len(listing.entries) - 1)
            self._show(listing)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.is_attached and event.value == event.input.value:
            self._set_query(event.value)

    async def on_input_submitted(self) -> None:
        await self._close_filter()

    async def on_input_blurred(self) -> None:
        if self.is_active and self.focused and not isinstance(self.focused, Input):
            await self.query(Input).remove()

    def action_changes_only(self) -> None:
        def toggle(listing: Listing) -> None:
            listing.changes_only = not listing.changes_only
            listing.arrange()

        self._rearrange(toggle)

    def action_used_only(self) -> None:
        if (listing := self.table.listing) and listing.sheet.noun == "export":
            listing.used_only = not listing.used_only
            listing.arrange()
            self._show(listing)

    def action_demangle(self) -> None:
        self.table.demangle = not self.table.demangle
        self.table.redraw()

    def action_group(self) -> None:
        def group(listing: Listing) -> None:
            listing.group_by(after(listing.grouping, (None, *listing.sheet.groupings)))

        self._rearrange(group)

    def action_sort(self) -> None:
        def sort(listing: Listing) -> None:
            listing.sort_by(after(listing.sorting, listing.sheet.sortings))
            listing.cursor = 0

        self._rearrange(sort)

    def action_fold_all(self) -> None:
        self._rearrange(lambda listing: listing.fold(None))
