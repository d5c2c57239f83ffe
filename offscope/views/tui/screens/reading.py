"""What the screens of code and of bytes share: a search, and the way to the next difference."""

from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType
from textual.screen import ModalScreen
from textual.widgets import Input

from offscope.views.tui.widgets.lines import KeyBar, KeyHint
from offscope.views.tui.widgets.reading_lines import ReadingLines


class ReadingScreen(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "back"),
        Binding("q", "dismiss"),
        Binding("n", "next(1)"),
        Binding("N", "next(-1)"),
        Binding("slash", "search"),
    ]
    view: ReadingLines

    def own_keys(self) -> list[KeyHint]:
        return []

    def offer_keys(self) -> None:
        keys = [("Esc", "Back", "screen.back"), ("/", "Search", "screen.search")]
        if self.view.sought or self.view.paired:
            label = "Next match" if self.view.sought else "Next difference"
            keys.append(("n N", label, "screen.next(1)"))
        self.query_one(KeyBar).offer([*keys, *self.own_keys(), ("q", "Close", "screen.dismiss")])

    def action_next(self, step: int) -> None:
        if self.view.sought or self.view.paired:
            self._seek(step)

    @work(group="seek", exclusive=True)
    async def _seek(self, step: int) -> None:
        view = self.view
        if view.sought:
            view.note("" if await view.seek_match(step) else "no match")
        else:
            view.note("" if await view.seek_difference(step) else "no difference")

    async def action_search(self) -> None:
        if not self.query(Input):
            field = Input(self.view.sought, self.view.SEARCH_HELP, compact=True, id="filter")
            await self.mount(field, before=self.query_one(KeyBar))
            self.set_focus(field)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self.view.sought = event.value
        self.view.note("")
        if event.value:
            self.action_next(0)
        self.offer_keys()

    async def on_input_submitted(self) -> None:
        self.set_focus(self.view)
        await self.query(Input).remove()

    async def action_back(self) -> None:
        if not (self.view.sought or self.query(Input)):
            self.dismiss()
            return
        await self.on_input_submitted()
        self.workers.cancel_group(self, "seek")
        self.view.sought = ""
        self.view.note("")
        self.offer_keys()
