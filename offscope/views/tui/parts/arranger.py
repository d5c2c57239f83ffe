"""Putting rows on screen, and arranging them: filtering, sorting, grouping and folding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual.screen import Screen
from textual.widgets import Input

from offscope.views.tui import query
from offscope.views.tui.background import in_thread
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.parts.status import Status
from offscope.views.tui.widgets.lines import KeyBar
from offscope.views.tui.widgets.pane import Pane
from offscope.views.tui.widgets.tab_bar import TabBar

T = TypeVar("T")


def after(current: T, choices: Sequence[T]) -> T:
    """The next choice, going round the end."""
    if current not in choices:
        return choices[0]
    return choices[(choices.index(current) + 1) % len(choices)]


class Arranger:
    def __init__(self, screen: Screen[None], pane: Pane, tabs: TabBar, status: Status) -> None:
        self._screen, self._pane, self._tabs, self._status = screen, pane, tabs, status
        self._table = pane.table

    def show(self, listing: Listing) -> None:
        self._tabs.choose(listing.kind)
        self._pane.show_listing(listing)

    def prepare(self, make: Callable[[], Listing]) -> None:
        """Rows are made off the event loop: there can be 65,000 to demangle."""

        async def work() -> None:
            self.show(listing := await self._status.working("Arranging the rows", make))
            await in_thread(listing.prepare)

        self._table.show(None)
        self._screen.run_worker(work(), group="rows", exclusive=True)

    def cancel(self) -> None:
        """Keeps rows that are still being made from coming on screen."""
        self._screen.workers.cancel_group(self._screen, "rows")

    def _rearrange(self, change: Callable[[Listing], None]) -> None:
        if listing := self._table.listing:

            def make() -> Listing:
                change(listing)
                return listing

            self.prepare(make)

    @property
    def is_filtering(self) -> bool:
        listing = self._table.listing
        return isinstance(self._screen.focused, Input) or bool(listing and listing.query.text)

    async def open_filter(self) -> None:
        if self._table.listing and not self._screen.query(Input):
            field = Input(
                self._table.listing.query.text,
                placeholder=query.HELP,
                compact=True,
                select_on_focus=False,
                id="filter",
            )
            await self._screen.mount(field, before=self._screen.query_one(KeyBar))
            self._screen.set_focus(field)

    async def close_filter(self) -> None:
        self._screen.set_focus(self._table)
        await self._screen.query(Input).remove()

    def filter_by(self, text: str) -> None:
        if (listing := self._table.listing) and text != listing.query.text:
            listing.query = query.Query(text)
            if text:
                listing.cursor = len(listing.entries)  # On no row, so it goes to the first match.
            listing.arrange()
            if isinstance(listing.current, Group) and text:
                listing.cursor = min(1, len(listing.entries) - 1)
            self.show(listing)

    def toggle_changes_only(self) -> None:
        def toggle(listing: Listing) -> None:
            listing.changes_only = not listing.changes_only
            listing.arrange()

        self._rearrange(toggle)

    def toggle_used_only(self) -> None:
        if (listing := self._table.listing) and listing.sheet.lists_exports:
            listing.used_only = not listing.used_only
            listing.arrange()
            self.show(listing)

    def next_grouping(self) -> None:
        def group(listing: Listing) -> None:
            listing.group_by(after(listing.grouping, (None, *listing.sheet.groupings)))

        self._rearrange(group)

    def next_sorting(self) -> None:
        def sort(listing: Listing) -> None:
            listing.sort_by(after(listing.sorting, listing.sheet.sortings))
            listing.cursor = 0

        self._rearrange(sort)

    def fold(self, listing: Listing, group: Group) -> None:
        listing.fold(group)
        self.show(listing)

    def fold_all(self) -> None:
        self._rearrange(lambda listing: listing.fold(None))
