"""The parts of the main screen, and how they share its height."""

from __future__ import annotations

import time
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.notifications import SeverityLevel
from textual.screen import Screen

from offscope.names.text import path_text, printable
from offscope.views.sheets.sheet import Line
from offscope.views.tui import hints
from offscope.views.tui.background import in_thread
from offscope.views.tui.listing import Listing
from offscope.views.tui.widgets.lines import Banner, KeyBar, Lines, Scroller, TabBar, TitleBar
from offscope.views.tui.widgets.table import Table

T = TypeVar("T")
S = TypeVar("S", bound="Frame")
_TICK = 0.1  # seconds; work that outlasts one is shown
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_BARS, _BORDERS = 3, 2  # lines


def in_worker(method: Callable[[S], Coroutine[Any, Any, None]]) -> Callable[[S], None]:
    """An action that waits for a dialog must run in a worker."""

    @wraps(method)
    def start(screen: S) -> None:
        screen.run_worker(method(screen), group="dialog")

    return start


class Frame(Screen[None]):
    AUTO_FOCUS = "Table"

    def __init__(self) -> None:
        super().__init__()
        self.table, self.tabs = Table(), TabBar()
        self._title_bar = TitleBar([[(" offscope", "key")], []])
        self._pane, self._details, self._banner = (
            Vertical(id="pane"),
            Scroller(id="details-pane"),
            Banner(),
        )
        self._detail_lines, self._message = Lines(id="details"), Lines(id="message")
        self._busy: list[tuple[float, str]] = []

    def compose(self) -> ComposeResult:
        yield self._title_bar
        yield self.tabs
        with Horizontal(id="body"), Vertical(id="column"):
            with self._pane:
                yield self._banner
                yield self.table
                yield self._message
            with self._details:
                yield self._detail_lines
        yield KeyBar(*hints.NOTHING)

    def on_mount(self) -> None:
        self.set_interval(_TICK, self._show_work)

    async def working(self, text: str, work: Callable[[], T]) -> T:
        """Runs `work` off the event loop, and says so in the tab bar while it lasts."""
        self._busy.append(entry := (time.monotonic(), text))
        try:
            return await in_thread(work)
        finally:
            self._busy.remove(entry)
            self._show_work()

    def _show_work(self) -> None:
        now = time.monotonic()
        slow = [text for start, text in self._busy if now - start >= _TICK]
        self.tabs.say(f"{_SPINNER[int(now / _TICK) % len(_SPINNER)]} {slow[-1]} " if slow else "")

    def tell(self, message: str, trouble: bool = False) -> None:
        severity: SeverityLevel = "error" if trouble else "information"
        self.notify(printable(path_text(message)), severity=severity, markup=False)

    def show_title(self, names: str, verdict: Line) -> None:
        self._title_bar.show([[(" offscope  ", "key"), (names, "bold")], verdict])

    def say(self, headline: str, *more: str | Line, role: str = "bold") -> None:
        """A message in place of the table."""
        self.table.show(None)
        lines = ([(line, "")] if isinstance(line, str) else line for line in more)
        self._show_message([[(headline, role)], [], *lines])
        self._pane.border_title = self._pane.border_subtitle = ""
        self._banner.show([])
        self.show_details([])
        self.query_one(KeyBar).offer(hints.NOTHING)

    def _show_message(self, lines: list[Line]) -> None:
        self._message.show(lines)
        self._pane.set_class(bool(lines), "message")
        self._details.display = not lines
        if lines:
            self._pane.styles.height = "1fr"

    @property
    def room(self) -> int:
        """The most lines that the list may take. The details get the rest."""
        height = self.size.height - _BARS
        return max(height - (4 if height < 29 else 7) - _BORDERS, 1)

    def show_listing(self, listing: Listing) -> None:
        self._banner.show(listing.sheet.banner())
        self._pane.border_title = Text(printable(listing.title()))
        why = [] if listing.entries else listing.why_empty().split("\n")
        self._show_message([[(line, "dim" if n else "")] for n, line in enumerate(why)])
        self.table.show(listing)
        self.share_height()

    def share_height(self) -> None:
        if self.table.listing and self.table.listing.entries:
            wanted = len(self._banner.lines) + self.table.virtual_size.height
            self._pane.styles.height = min(wanted, self.room) + _BORDERS

    def show_details(self, lines: list[Line], position: str = "") -> None:
        self._detail_lines.show(lines)
        self._details.scroll_home(animate=False)
        self._pane.border_subtitle = position

    def action_scroll_details(self, step: int) -> None:
        self._details.scroll_relative(y=step * max(self._details.size.height - 1, 1), animate=False)
