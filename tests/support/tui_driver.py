"""Drives the TUI by keys, without a terminal. The screenshots are made with it too."""

import asyncio
from contextlib import asynccontextmanager
from functools import wraps
from pathlib import Path

from textual.events import Key

import offscope
from offscope.request import Options, Source
from offscope.views.tui.app import OffscopeApp

DEMO = [Path(offscope.__file__).parent / "demo" / name for name in ("tinycl-1.0", "tinycl-2.0")]


class Driver:
    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    async def settle(self):
        """Wait for the work that the last key started, never for a fixed time."""
        quiet = 0
        while quiet < 2:
            await self.pilot.pause()
            busy = [worker for worker in self.app.workers if not worker.is_finished]
            # A dialog's worker ends only when the user has answered it.
            if self.app.screen is not self.app.main:
                busy = [worker for worker in busy if worker.group != "dialog"]
            # On Windows, a pause can end before a new screen has been laid out.
            blank = not self.app.screen._compositor.size
            quiet = 0 if busy or blank else quiet + 1

    async def press(self, keys):
        for key in keys.split():
            await self.pilot.press(key)
            await self.settle()

    async def type(self, text):
        await self.pilot.press(*str(text))
        await self.settle()

    async def burst(self, *keys):
        """All at once, as a terminal delivers them after a stall."""
        for key in keys:
            self.app.post_message(Key(key, key if len(key) == 1 else None))
        await self.settle()

    async def answer(self, text):
        """Replace what a dialog offers, and confirm."""
        self.app.focused.value = str(text)
        await self.settle()
        await self.press("enter")

    async def choose(self, text):
        """Move the cursor down to the row that shows `text`."""
        for _ in range(60):
            if text in self.cursor:
                return
            await self.press("down")
        raise AssertionError(f"no row shows {text!r}:\n{self.screen}")

    @property
    def screen(self):
        strips = self.app.screen._compositor.render_strips()
        return "\n".join(strip.text.rstrip() for strip in strips) + "\n"

    @property
    def cursor(self):
        return next((line for line in self.screen.splitlines() if "▌" in line), "")

    @property
    def told(self):
        """The last notification, which is kept off the screen here."""
        return [each.message for each in self.app._notifications][-1]

    def shows(self, *texts):
        return all(text in self.screen for text in texts)


@asynccontextmanager
async def tui(*paths, size=(80, 24), **options):
    app = OffscopeApp(
        tuple(p if isinstance(p, Source) else Source(str(p)) for p in paths), Options(**options)
    )
    async with app.run_test(size=size, notifications=False) as pilot:
        driver = Driver(app, pilot)
        await driver.settle()
        yield driver


def synchronous(test):
    @wraps(test)
    def run(*arguments, **fixtures):
        return asyncio.run(test(*arguments, **fixtures))

    return run
