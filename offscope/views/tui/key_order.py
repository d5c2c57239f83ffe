"""Keys take effect in the order in which they were typed.

Textual sends each key to the widget that has the focus when it arrives. Over a slow link, or from
a script, `/name` arrives at once, and its letters would run as commands before the filter opens.
"""

import asyncio
from collections import deque
from contextlib import suppress

from textual import events
from textual.app import App
from textual.message_pump import MessagePump

_PATIENCE = 1.0  # seconds; a widget that was removed never answers


class OrderedApp(App[None]):
    def __init__(self) -> None:
        super().__init__()
        self._waiting: deque[events.Key] = deque()
        self._turn: events.Key | None = None

    @property
    def arranging(self) -> bool:
        """Whether the last key is still at work off the event loop."""
        return False

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and not event.is_forwarded and event is not self._turn:
            if self._turn:
                self._waiting.append(event)
                return
            self._turn = event
            self.run_worker(self._take_turns(), group="keys")
        await super().on_event(event)

    async def _take_turns(self) -> None:
        while self._turn:
            with suppress(TimeoutError):
                async with asyncio.timeout(_PATIENCE):
                    await self._settle()
            self._turn = self._waiting.popleft() if self._waiting else None
            if self._turn:
                self.post_message(self._turn)

    async def _settle(self) -> None:
        """Follow a key down to the focus and back up; twice, for the messages that it causes."""
        for _ in range(2):
            if not self.screen_stack:  # The key was the one that quits.
                return
            chain = (self.focused or self.screen).ancestors_with_self
            for pump in (self, self.screen, *chain):
                await _drained(pump)
        while self.arranging:
            await asyncio.sleep(0.005)


async def _drained(pump: MessagePump) -> None:
    done = asyncio.Event()
    if pump.call_later(done.set):
        while pump.is_running and not done.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(done.wait(), 0.02)
