"""The main screen. It puts its parts together, and hands each key and event to the right one."""

from __future__ import annotations

from collections.abc import Coroutine
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Input

from offscope.views.tui import hints, keys, watch
from offscope.views.tui.listing import Group
from offscope.views.tui.parts.acceptor import FindingAcceptor
from offscope.views.tui.parts.arranger import Arranger
from offscope.views.tui.parts.browser import Browser
from offscope.views.tui.parts.chooser import InputChooser
from offscope.views.tui.parts.inspector import Inspector
from offscope.views.tui.parts.loader import InputLoader
from offscope.views.tui.parts.sidebar import Sidebar
from offscope.views.tui.parts.status import TICK, Status
from offscope.views.tui.parts.writer import FileWriter
from offscope.views.tui.session import Session
from offscope.views.tui.widgets.lines import KeyBar, TitleBar
from offscope.views.tui.widgets.pane import Pane
from offscope.views.tui.widgets.tab_bar import TabBar
from offscope.views.tui.widgets.table import Table

if TYPE_CHECKING:
    from textual.widgets import Tree

    from offscope.views.tui.catalog import Catalog
    from offscope.views.tui.widgets.file_tree import Place


class MainScreen(Screen[None]):
    AUTO_FOCUS = "Table"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(shortcut.keys, shortcut.action) for shortcut in keys.ALL),
        *(Binding(str(number), f"tab({number})") for number in range(10)),
        # These move through the rows while the filter has the focus.
        Binding("down", "move(1)"),
        Binding("up", "move(-1)"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        # The parts that `keys.py` calls state their types, since mypy reads that module first.
        self.session = session
        self.title_bar = TitleBar([[(" offscope", "key")], []])
        self.tabs = TabBar()
        self.table: Table = Table()
        self.pane: Pane = Pane(self.table)
        self.key_bar = KeyBar(*hints.NOTHING)

        self.status = Status(self, self.tabs)
        self.sidebar: Sidebar = Sidebar(self, self.pane)
        self.arranger: Arranger = Arranger(self, self.pane, self.tabs, self.status)
        self.browser: Browser = Browser(self, self.pane, self.tabs, self.arranger)
        self.loader = InputLoader(
            self,
            session,
            title_bar=self.title_bar,
            pane=self.pane,
            key_bar=self.key_bar,
            status=self.status,
            browser=self.browser,
            sidebar=self.sidebar,
        )
        self.chooser: InputChooser = InputChooser(
            self, session, browser=self.browser, loader=self.loader
        )
        self.inspector: Inspector = Inspector(
            self, session, table=self.table, status=self.status, browser=self.browser
        )
        self.writer: FileWriter = FileWriter(
            self,
            session,
            table=self.table,
            status=self.status,
            browser=self.browser,
            inspector=self.inspector,
        )
        self.acceptor: FindingAcceptor = FindingAcceptor(
            self,
            session,
            table=self.table,
            status=self.status,
            browser=self.browser,
            loader=self.loader,
        )

    @property
    def catalog(self) -> Catalog | None:
        return self.browser.catalog

    def compose(self) -> ComposeResult:
        yield self.title_bar
        yield self.tabs
        with Horizontal(id="body"):
            yield self.pane
        yield self.key_bar

    def on_mount(self) -> None:
        self.set_interval(TICK, self.status.show_work)
        self.set_interval(TICK, self.loader.show_progress)
        self.set_interval(watch.SECONDS, self.loader.look_for_a_rebuild)
        if self.session.sides:
            self.pane.say("Reading…")
            self.call_after_refresh(self.loader.load)
        else:
            self.pane.say("Nothing is open.", "o opens a file or folder.")
            self.call_after_refresh(lambda: self.ask(self.chooser.open_alone()))

    def ask(self, dialog: Coroutine[Any, Any, None]) -> None:
        """What waits for the answer to a dialog must run in a worker."""
        self.run_worker(dialog, group="dialog")

    async def action_shortcut(self, key: str) -> None:
        if isawaitable(result := keys.BY_KEY[key].run(self)):
            await result

    def action_tab(self, number: int) -> None:
        self.browser.show_tab(number)

    def action_view(self, index: int) -> None:
        if index < len(self.tabs.views):  # The tab may have changed since the click.
            self.browser.show_sheet(self.tabs.views[index])

    def action_move(self, step: int) -> None:
        self.table.action_move(step)

    async def go_back(self) -> None:
        listing, is_typing = self.table.listing, isinstance(self.focused, Input)
        if is_typing:
            await self.arranger.close_filter()
        if self.browser.has_own_filter:
            self.arranger.filter_by("")
        elif self.focused is not self.table:
            self.table.focus()
        elif not is_typing or not listing or listing.sheet.needs_a_filter:
            self.browser.back()

    def on_table_heading_clicked(self, event: Table.HeadingClicked) -> None:
        self.arranger.sort_by(event.heading)

    def on_table_chosen(self) -> None:
        listing, row = self.table.listing, self.table.row
        if listing and isinstance(listing.current, Group):
            self.arranger.fold(listing, listing.current)
        if not listing or not row:
            return
        if jump := listing.sheet.jump(row):
            self.browser.follow(jump)
        elif listing.sheet.opens == "bytes":
            self.ask(self.inspector.show_bytes())
        elif listing.sheet.opens == "code":
            self.inspector.show_code()
        elif listing.sheet.opens == "diff":
            self.ask(self.inspector.show_source_diff())
        else:
            self.inspector.show_details()

    def on_table_moved(self) -> None:
        if self.table.listing:
            self._offer_keys()

    def on_descendant_focus(self) -> None:
        self._offer_keys()

    def _offer_keys(self) -> None:
        if isinstance(self.focused, Input):
            listing = self.table.listing
            offered = hints.SEARCH if listing and listing.sheet.needs_a_filter else hints.FILTER
        elif self.sidebar.has_focus:
            offered = hints.TREE
        else:
            offered = hints.for_table(
                self.table, self.browser.is_narrowed, self.browser.next_view, self.acceptor.can_undo
            )
        self.key_bar.offer(offered)

    def on_input_changed(self, event: Input.Changed) -> None:
        if event.input.is_attached and event.value == event.input.value:
            self.arranger.filter_by(event.value)

    async def on_input_submitted(self) -> None:
        await self.arranger.close_filter()

    async def on_input_blurred(self) -> None:
        if self.is_active and self.focused and not isinstance(self.focused, Input):
            await self.query(Input).remove()

    async def on_resize(self) -> None:
        self.pane.share_height()
        await self.sidebar.show_or_hide()

    async def on_tree_node_selected(self, event: Tree.NodeSelected[Place]) -> None:
        if place := event.node.data:
            self.browser.narrow(place.scope)
            if self.sidebar.is_in_the_way:
                await self.sidebar.toggle()
