"""Telling the user that something is under way, and how it ended."""

import time
from collections.abc import Callable
from typing import TypeVar

from textual.notifications import SeverityLevel
from textual.screen import Screen

from offscope.names.text import path_text, printable
from offscope.views.tui.background import in_thread
from offscope.views.tui.widgets.tab_bar import TabBar

T = TypeVar("T")
TICK = 0.1  # seconds; work that outlasts one is shown
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class Status:
    def __init__(self, screen: Screen[None], tabs: TabBar) -> None:
        self._screen, self._tabs = screen, tabs
        self._busy: list[tuple[float, str]] = []

    async def working(self, text: str, work: Callable[[], T]) -> T:
        """Runs `work` off the event loop, and says so in the tab bar while it lasts."""
        self._busy.append(entry := (time.monotonic(), text))
        try:
            return await in_thread(work)
        finally:
            self._busy.remove(entry)
            self.show_work()

    def show_work(self) -> None:
        now = time.monotonic()
        slow = [text for start, text in self._busy if now - start >= TICK]
        spinner = _SPINNER[int(now / TICK) % len(_SPINNER)]
        self._tabs.say(f"{spinner} {slow[-1]} " if slow else "")

    def tell(self, message: str, trouble: bool = False, seconds: float | None = None) -> None:
        severity: SeverityLevel = "error" if trouble else "information"
        text = printable(path_text(message))
        self._screen.notify(text, severity=severity, timeout=seconds, markup=False)
