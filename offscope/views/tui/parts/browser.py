"""Which rows are on screen: moving between tabs, along links and back."""

from __future__ import annotations

import asyncio
from functools import partial
from typing import TYPE_CHECKING

from textual.screen import Screen

from offscope.views.sheets.sheet import Jump, Scope, SheetType
from offscope.views.tui.background import in_thread
from offscope.views.tui.listing import Listing
from offscope.views.tui.parts.arranger import Arranger, after
from offscope.views.tui.query import Query
from offscope.views.tui.widgets.pane import Pane
from offscope.views.tui.widgets.tab_bar import TabBar

if TYPE_CHECKING:
    from offscope.views.tui.catalog import Catalog


class Browser:
    def __init__(self, screen: Screen[None], pane: Pane, tabs: TabBar, arranger: Arranger) -> None:
        self._screen, self._pane, self._tabs, self._arranger = screen, pane, tabs, arranger
        self._table = pane.table
        self.catalog: Catalog | None = None
        self._scope = Scope()
        self._listings: dict[tuple[SheetType, Scope], Listing] = {}
        self._history: list[Listing] = []

    @property
    def place(self) -> Listing | None:
        """What to come back to once the inputs were read again."""
        return self._history[0] if self._history else self._table.listing

    @property
    def is_narrowed(self) -> bool:
        return bool(self._history or self._scope.label)

    def close(self) -> None:
        self._arranger.cancel()
        self.catalog, self._scope = None, Scope()
        self._tabs.offer([])

    def open(self, catalog: Catalog, like: Listing | None) -> None:
        self.catalog, self._listings = catalog, {}
        self._table.paired = bool(catalog.report.old)
        self._tabs.offer(catalog.sheets.present)
        self._arranger.query = like.query if like else Query("")
        if like and like.kind in catalog.sheets.present:
            self.show_sheet(like.kind, like)
        else:
            self.show_sheet(catalog.sheets.first())
        self._screen.run_worker(self._count(catalog), group="counts", exclusive=True)

    async def _count(self, catalog: Catalog) -> None:
        """It takes making each sheet, so it waits for the first to be on screen."""
        while self.catalog is catalog and not self._table.listing:
            await asyncio.sleep(0.02)
        for tab, sheets in self._tabs.sheets.items():
            if self.catalog is not catalog:
                return
            self._tabs.counts[tab] = await in_thread(partial(catalog.count, sheets[0]))
            self._tabs.refresh()

    def show_sheet(self, kind: SheetType, like: Listing | None = None) -> None:
        if not (catalog := self.catalog):
            return
        self._history = []
        self._tabs.choose(kind)
        scope, listings, room = self._scope, self._listings, self._pane.room
        kept, query = listings.get((kind, scope)), self._arranger.query
        if kept and kept.query.text == query.text:
            self._arranger.cancel()
            self._arranger.show(kept)
            return

        def make() -> Listing:
            listings[kind, scope] = listing = kept or catalog.listing(kind, scope, room)
            if like:
                listing.take_after(like)
            if listing.query.text != query.text:
                listing.filter_by(query)
            return listing

        self._arranger.prepare(make)

    def show_tab(self, number: int) -> None:
        """The key of the tab that is open goes on to its next view."""
        tab = next((tab for tab in self._tabs.sheets if tab.number == number), None)
        if tab is None:
            return
        if tab == self._tabs.open_tab and not self._history:
            self.show_next_view()
        else:
            self.show_sheet(self._tabs.sheets[tab][0])

    def step_tab(self, step: int) -> None:
        if tabs := list(self._tabs.sheets):
            at = next((n for n, tab in enumerate(tabs) if tab == self._tabs.open_tab), 0)
            self.show_sheet(self._tabs.sheets[tabs[(at + step) % len(tabs)]][0])

    @property
    def next_view(self) -> SheetType | None:
        views = self._tabs.views
        return after(self._tabs.chosen, views) if len(views) > 1 else None

    def show_next_view(self) -> None:
        if kind := self.next_view:
            self.show_sheet(kind)

    def narrow(self, scope: Scope) -> None:
        """A scope within a file's device code is of no use on a tab that has no images."""
        from offscope.views.sheets.device import Images

        self._scope = scope
        if scope.container and self._tabs.open_tab != Images.tab:
            self.show_sheet(Images)
        elif self._tabs.chosen:
            self.show_sheet(self._tabs.chosen)

    def follow(self, jump: Jump) -> None:
        catalog, origin, room = self.catalog, self._table.listing, self._pane.room
        if not (catalog and origin):
            return

        def make() -> Listing:
            listing = catalog.follow(jump, room)
            # A finding that the filter found by a name opens on that name.
            if origin.query.text and jump.ruling:
                listing.filter_by(origin.query)
                if not listing.shown:
                    listing.filter_by(Query(""))
            return listing

        self._history.append(origin)
        self._arranger.prepare(make)

    async def search(self) -> None:
        """It starts from the filter, so that what one tab lacks is one key away."""
        catalog, origin, query = self.catalog, self._table.listing, self._arranger.query
        if not (catalog and origin):
            return

        def make() -> Listing:
            listing = catalog.search()
            listing.filter_by(query)
            return listing

        searches = [at for at, each in enumerate(self._history) if each.sheet.needs_a_filter]
        if searches:
            del self._history[searches[0] :]
        elif not origin.sheet.needs_a_filter:
            self._history.append(origin)
        await self._arranger.open_field(query.text, selected=True)
        self._arranger.prepare(make)

    @property
    def has_own_filter(self) -> bool:
        """Whether Esc is to clear a filter. One that came along with Enter goes with its rows."""
        listing = self._table.listing
        if not listing or not listing.query.text or listing.sheet.needs_a_filter:
            return False
        return not self._history or listing.query is not self._history[-1].query

    def back(self) -> None:
        if self._history:
            listing = self._history.pop()
            self._arranger.query = listing.query
            self._arranger.cancel()
            self._arranger.show(listing)
        elif self._scope.label:
            self.narrow(Scope())
