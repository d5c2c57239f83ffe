"""Moving about: between tabs, along links and back, and through the file tree."""

from __future__ import annotations

import asyncio
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import Input

from offscope.names.cxx import shortened
from offscope.names.text import counted
from offscope.views.sheets.sheet import MARK_ROLES, Line, Scope, SheetRow
from offscope.views.tui import hints, keys
from offscope.views.tui.background import in_thread
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.screens.arranging import ArrangingScreen, after
from offscope.views.tui.widgets.lines import KeyBar

if TYPE_CHECKING:
    from textual.widgets import Tree

    from offscope.views.tui.catalog import Catalog
    from offscope.views.tui.widgets.file_tree import FileTree, Place

_TREE_FROM = 150  # columns
_DETAIL_LINES = 60


class Browser(ArrangingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(command.keys, command.action) for command in keys.ALL),
        *(Binding(str(number + 1), f"tab({number})") for number in range(len(keys.TABS))),
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.catalog: Catalog | None = None
        self._scope = Scope()
        self._listings: dict[tuple[str, Scope], Listing] = {}
        self._history: list[Listing] = []
        self._tree: FileTree | None = None
        self._tree_wanted: bool | None = None

    @property
    def place(self) -> Listing | None:
        """What to come back to once the inputs were read again."""
        return self._history[0] if self._history else self.table.listing

    def close_catalog(self) -> None:
        self.workers.cancel_group(self, "rows")
        self.catalog, self._scope, self.tabs.present = None, Scope(), set()
        self.tabs.refresh()

    async def open_catalog(self, catalog: Catalog, like: Listing | None) -> None:
        self.catalog, self.table.paired = catalog, bool(catalog.report.analysis.old)
        self._listings, self.tabs.present, self.tabs.counts = {}, catalog.sheets.present, {}
        like = like if like and like.name in catalog.sheets.present else None
        self.action_sheet(like.name if like else catalog.sheets.first_title(), like)
        self.run_worker(self._count(catalog), group="counts", exclusive=True)
        if self._tree:
            self._tree.fill(catalog.report)
        await self._place_tree()

    async def _count(self, catalog: Catalog) -> None:
        """It takes making each sheet, so it waits for the first to be on screen."""
        while self.catalog is catalog and not self.table.listing:
            await asyncio.sleep(0.02)
        for tab in keys.TABS:
            for title in self.tabs.sheets_of(tab)[:1]:
                self.tabs.counts[title] = await in_thread(partial(catalog.count, title))
                self.tabs.refresh()

    # Showing rows

    def action_sheet(self, title: str, like: Listing | None = None) -> None:
        if not (catalog := self.catalog):
            return
        self._history, key, listings, room = [], (title, self._scope), self._listings, self.room
        self.tabs.choose(title)
        if key in listings:
            self.workers.cancel_group(self, "rows")
            self._show(listings[key])
            return

        def make() -> Listing:
            listings[key] = listing = catalog.listing(*key, room)
            if like:
                listing.take_after(like)
            return listing

        self._prepare(make)

    def on_table_redrawn(self) -> None:
        self.share_height()

    def on_table_moved(self) -> None:
        if not (listing := self.table.listing):
            return
        lines: list[Line] = []
        if isinstance(group := listing.current, Group):
            lines = self._group_details(listing, group)
        elif self.row:
            lines = self._row_details(listing, self.row)
        numbered = listing.entries and listing.sheet.noun != "finding"
        self.show_details(
            lines, f"{listing.cursor + 1:,}/{len(listing.entries):,}" if numbered else ""
        )
        self._offer_keys()

    def _group_details(self, listing: Listing, group: Group) -> list[Line]:
        count = counted(len(group.rows), listing.sheet.noun)
        lines = [[(group.name, "bold"), (f"  {count}", "dim")]]
        for row in group.rows[:_DETAIL_LINES] if group.folded else ():
            name = listing.abbreviator.fit(row.text, max(self.table.size.width - 4, 20))
            lines.append([(f"{row.mark} ", MARK_ROLES.get(row.mark, "")), (name, "")])
        return lines

    def _row_details(self, listing: Listing, row: SheetRow[Any]) -> list[Line]:
        """A name of thousands of characters would push all else out; `i` shows it whole."""
        most = self.table.size.width * (1 if self.size.height < 32 else 3) - 8

        def fit(text: str, role: str) -> str:
            return shortened(text, most) if role == "bold" and "<" in text else text[:1000]

        lines = islice(listing.sheet.details(row), _DETAIL_LINES)
        return [[(fit(text, role), role) for text, role in line] for line in lines]

    def on_descendant_focus(self) -> None:
        self._offer_keys()

    def _offer_keys(self) -> None:
        if isinstance(self.focused, Input):
            offered = hints.FILTER
        elif self._tree and self.focused is self._tree:
            offered = hints.TREE
        else:
            narrowed = bool(self._history or self._scope.label)
            offered = hints.for_table(self.table, narrowed, self._next_view)
        self.query_one(KeyBar).offer(offered)

    # Moving

    def action_tab(self, number: int) -> None:
        """The key of the tab that is open goes on to its next view."""
        tab = list(keys.TABS)[number]
        if tab == keys.tab_of(self.tabs.chosen) and not self._history:
            self.action_next_view()
        elif sheets := self.tabs.sheets_of(tab):
            self.action_sheet(sheets[0])

    def action_step_tab(self, step: int) -> None:
        if tabs := [tab for tab in keys.TABS if self.tabs.sheets_of(tab)]:
            now = keys.tab_of(self.tabs.chosen)
            at = tabs.index(now) if now in tabs else 0
            self.action_sheet(self.tabs.sheets_of(tabs[(at + step) % len(tabs)])[0])

    @property
    def _next_view(self) -> str:
        sheets = self.tabs.sheets_of(keys.tab_of(self.tabs.chosen))
        return after(self.tabs.chosen, sheets) if len(sheets) > 1 else ""

    def action_next_view(self) -> None:
        if self._next_view:
            self.action_sheet(self._next_view)

    def action_move(self, step: int) -> None:
        self.table.action_move(step)

    def action_next_change(self, step: int) -> None:
        if self.table.listing and (index := self.table.listing.next_change(step)) is not None:
            self.table.place(index)

    async def on_table_chosen(self) -> None:
        listing, row, catalog = self.table.listing, self.row, self.catalog
        if not listing or not catalog:
            return
        if isinstance(listing.current, Group):
            listing.fold(listing.current)
            self._show(listing)
        elif row and (jump := listing.sheet.jump(row)):
            self._history.append(listing)
            self._prepare(partial(catalog.follow, jump, self.room))
        elif row:
            actions = {"Bytes": "bytes", "Code": "code"}
            await self.run_action(actions.get(listing.sheet.enter, "details"))

    async def action_back(self) -> None:
        listing = self.table.listing
        if isinstance(self.focused, Input) or (listing and listing.query.text):
            await self._close_filter()
            self._set_query("")
        elif self.focused is not self.table:
            self.table.focus()
        elif self._history:
            self.workers.cancel_group(self, "rows")
            self._show(self._history.pop())
        elif self._scope.label:
            self._scope = Scope()
            self.action_sheet(self.tabs.chosen)

    # The tree

    async def on_resize(self) -> None:
        self.share_height()
        await self._place_tree()

    async def _place_tree(self) -> None:
        report = self.catalog and self.catalog.report
        roomy = self.size.width >= _TREE_FROM and bool(report and len(report.analysis.by_path) > 1)
        wanted = roomy if self._tree_wanted is None else self._tree_wanted
        if wanted and report and not self._tree:
            from offscope.views.tui.widgets.file_tree import FileTree

            self._tree = FileTree()
            self._tree.border_title = "Changes by file" if report.analysis.old else "Files"
            await self.query_one("#body").mount(self._tree, before=0)
            self._tree.fill(report)
        if self._tree:
            self._tree.display = bool(wanted and report)

    async def action_tree(self) -> None:
        self._tree_wanted = not (self._tree and self.focused is self._tree)
        await self._place_tree()
        self.set_focus(self._tree if self._tree_wanted and self._tree else self.table)

    async def on_tree_node_selected(self, event: Tree.NodeSelected[Place]) -> None:
        if place := event.node.data:
            self._scope = place.scope
            device = place.scope.container and keys.tab_of(self.tabs.chosen) != "Kernels"
            self.action_sheet("Images" if device else self.tabs.chosen)
            if self.size.width < _TREE_FROM:  # it was in the way of the rows
                await self.action_tree()
