"""The dialog of `W`: what else to keep, where to write it, and the list as it will be."""

from functools import partial
from typing import ClassVar, NamedTuple

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from offscope.kernels.alignment import plain_lines
from offscope.names.text import printable
from offscope.views.tui.background import in_thread
from offscope.views.tui.list_draft import ListSource
from offscope.views.tui.widgets.code_lines import CodeLines
from offscope.views.tui.widgets.lines import KeyBar, Lines


class ListOrder(NamedTuple):
    source: ListSource
    keep: str
    path: str


class ListDialog(ModalScreen[ListOrder | None]):
    """Enter takes each default."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "scroll(1)"),
        Binding("up", "scroll(-1)"),
        Binding("pagedown", "page(1)"),
        Binding("pageup", "page(-1)"),
        Binding("ctrl+o", "other_build"),
    ]

    def __init__(self, sources: list[ListSource], api: str) -> None:
        super().__init__()
        self._sources = sources
        self._keep = Input(api, placeholder="nothing else", compact=True)
        self._path = Input(sources[0].file_name, compact=True)
        self._remarks = Lines()
        self._preview = CodeLines()
        self._preview.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog form"):
            about = "The list has what the consumers need. Keep the API too, for other programs."
            yield Lines([[(about, "")]])
            for label, field in (("Also keep", self._keep), ("Write to", self._path)):
                with Horizontal(classes="field"):
                    yield Lines([[(label, "bold")]])
                    yield field
            yield self._remarks
            yield self._preview
            yield KeyBar()

    def on_mount(self) -> None:
        self._preview.border_title = "Preview"
        self._update()

    def on_descendant_focus(self) -> None:
        keys = [("Enter", "Next" if self.focused is self._keep else "Write", "")]
        keys += [("Tab", "Other field", "app.focus_next"), ("↑↓", "Scroll", "")]
        if len(self._sources) > 1:
            keys.insert(1, ("Ctrl+O", "Other build", "screen.other_build"))
        self.query_one(KeyBar).offer([*keys, ("Esc", "Cancel", "screen.dismiss")])

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._update()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.input is self._keep:
            self.set_focus(self._path)
        elif self._path.value.strip():
            self._update(and_close=True)

    def action_scroll(self, step: int) -> None:
        self._preview.scroll_relative(y=step, animate=False)

    def action_page(self, step: int) -> None:
        self.action_scroll(step * self._preview.size.height)

    def action_other_build(self) -> None:
        self._sources.reverse()
        self._update()

    def _update(self, and_close: bool = False) -> None:
        source = self._sources[0]
        which = f"the {source.side} " if source.side else ""
        title = f"Write an export list from {which}{source.library.name}"
        self.query_one(".dialog").border_title = Text(printable(title))
        self._show_draft(source, and_close)

    @work(exclusive=True)
    async def _show_draft(self, source: ListSource, and_close: bool) -> None:
        keep, path = self._keep.value, self._path.value.strip()
        draft = await in_thread(partial(source.draft, keep, path))
        if and_close and draft.text:
            self.dismiss(ListOrder(source, keep, path))
            return
        self._remarks.show(draft.remarks)
        self._preview.show(plain_lines(draft.text.splitlines()), paired=False)
