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
from offscope.views.tui import keys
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

    @property
    def arranging(self) -> bool:
        return self.main.catalog is not None and self.main.table.listing is None

    def on_mount(self) -> None:
        # Dying of the signal would leave the terminal raw. Windows' event loop has no such handlers.
        if sys.platform != "win32" and not self.is_headless:
            for number in (signal.SIGTERM, signal.SIGHUP):
                stop = partial(self.exit, return_code=128 + number)
                asyncio.get_running_loop().add_signal_handler(number, stop)

    def get_default_screen(self) -> MainScreen:
        return self.main

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.main:
            for number, sheets in enumerate(keys.TABS.values(), 1):
                for title in self.main.tabs.present.intersection(sheets):
                    go = partial(self.main.action_sheet, title)
                    yield SystemCommand(f"Go to: {title}", f"In tab {number}", go)
            for section, commands in keys.COMMANDS.items():
                for command in commands:
                    run = partial(screen.run_action, command.action)
                    yield SystemCommand(
                        f"{section}: {command.title}", f"{command.help} ({command.shown})", run
                    )
        yield SystemCommand("View: Theme", "Choose among all themes", self.action_change_theme)
