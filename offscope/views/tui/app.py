"""The application: the main screen, its theme and the command palette."""

import asyncio
import signal
import sys
from collections.abc import Iterable
from functools import partial
from typing import Any, ClassVar

from textual.app import SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from offscope.request import Options, Source
from offscope.views.tui import keys, settings
from offscope.views.tui.key_order import OrderedApp
from offscope.views.tui.screens.main import MainScreen
from offscope.views.tui.session import Session


class OffscopeApp(OrderedApp):
    TITLE = "offscope"
    CSS_PATH = "offscope.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    def __init__(self, sides: tuple[Source, ...] = (), options: Options | None = None) -> None:
        super().__init__()
        self.main = MainScreen(Session(sides, options or Options()))
        if (theme := settings.remembered_theme()) in self.available_themes:
            self.theme = theme

    @property
    def arranging(self) -> bool:
        return self.main.catalog is not None and self.main.table.listing is None

    def on_mount(self) -> None:
        self.watch(self, "theme", self._remember, init=False)
        # Dying of the signal would leave the terminal raw. Windows' event loop has no such handlers.
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                stop = partial(self.exit, return_code=128 + number)
                asyncio.get_running_loop().add_signal_handler(number, stop)

    def _remember(self, theme: str) -> None:
        try:
            settings.remember_theme(theme)
        except OSError as error:
            self.main.status.tell(f"The theme will not be remembered: {error.strerror}.")

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.main:
            for tab, sheets in self.main.tabs.sheets.items():
                for kind in sheets:
                    go = partial(self.main.browser.show_sheet, kind)
                    yield SystemCommand(f"Go to: {kind.title}", f"In tab {tab.number}", go)
            for section, shortcuts in keys.SHORTCUTS.items():
                for shortcut in shortcuts:
                    run = partial(screen.run_action, shortcut.action)
                    title = f"{section}: {shortcut.title}"
                    yield SystemCommand(title, f"{shortcut.help} ({shortcut.shown})", run)
        yield SystemCommand("View: Theme", "Choose among all themes", self.action_change_theme)
