"""Putting rows on screen, and arranging them: filtering, sorting, grouping and folding."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from textual.screen import Screen
from textual.widgets import Input

from offscope.views.tui.background import in_thread
from offscope.views.tui.column_order import Heading
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.parts.status import Status
from offscope.views.tui.query import HELP, Query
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
        self.query = Query("")  # the filter, which stays as the user goes from tab to tab

    def show(self, listing: Listing) -> None:
        self._tabs.choose(listing.kind)
        self._pane.show_listing(listing)

    def prepare(self, make: Callable[[], Listing]) -> None:
        """Rows are made off the event loop: there can be 65,000 to demangle."""

        async def work() -> None:
            listing = await self._status.working("Arranging the rows", make)
            # The user may have typed on while the rows were made.
            for field in self._screen.query(Input):
                if field.value != listing.query.text:
                    listing.filter_by(self.query)
            self.show(listing)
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

    async def open_filter(self) -> None:
        if listing := self._table.listing:
            await self.open_field(listing.query.text, selected=False)

    async def open_field(self, text: str, selected: bool) -> None:
        """Typing replaces a text that is `selected`."""
        if not self._screen.query(Input):
            field = Input(
                text, placeholder=HELP, compact=True, select_on_focus=selected, id="filter"
            )
            await self._screen.mount(field, before=self._screen.query_one(KeyBar))
            self._screen.set_focus(field)

    async def close_filter(self) -> None:
        self._screen.set_focus(self._table)
        await self._screen.query(Input).remove()

    def filter_by(self, text: str) -> None:
        listing = self._table.listing
        if text != (listing.query if listing else self.query).text:
            self.query = Query(text)
            if listing:
                listing.filter_by(self.query)
                self.show(listing)

    def toggle_changes_only(self) -> None:
        def toggle(listing: Listing) -> None:
            listing.changes_only = not listing.changes_only
            listing.arrange()

        listing = self._table.listing
        if listing and (listing.changes_only or listing.sheet.changes or self._table.paired):
            self._rearrange(toggle)
        elif listing:
            self._status.tell("Only one build is open, so nothing has changed. o opens another.")

    def toggle_used_only(self) -> None:
        def toggle(listing: Listing) -> None:
            listing.used_only = not listing.used_only
            listing.arrange()

        if (listing := self._table.listing) and listing.sheet.lists_exports:
            self._rearrange(toggle)
        else:
            self._status.tell("U is for the Exports tab, where it shows what consumers need.")

    def next_grouping(self) -> None:
        def group(listing: Listing) -> None:
            listing.group_by(after(listing.grouping, (None, *listing.sheet.groupings)))

        self._rearrange(group)

    def next_sorting(self) -> None:
        self._rearrange(lambda rows: rows.resort(after(rows.sorting, rows.sheet.sortings)))

    def sort_by(self, heading: Heading) -> None:
        self._rearrange(lambda listing: listing.resort(listing.sorting, heading))

    def fold(self, listing: Listing, group: Group) -> None:
        listing.fold(group)
        self.show(listing)

    def fold_all(self) -> None:
        self._rearrange(lambda listing: listing.fold(None))
