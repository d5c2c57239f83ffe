"""The bytes of a section, an image or a variable, old beside new: in hex, or as text."""

from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from offscope.kernels.alignment import LinePair, aligned_text, plain_lines
from offscope.names.text import counted, decode, printable, size_text
from offscope.views.sheets.sheet import Line
from offscope.views.tui.background import in_thread
from offscope.views.tui.contents import ShownBytes
from offscope.views.tui.screens.reading import ReadingScreen
from offscope.views.tui.widgets.code_lines import CodeLines
from offscope.views.tui.widgets.hex_lines import HexLines
from offscope.views.tui.widgets.lines import Banner, KeyBar, KeyHint

_LARGEST_TEXT = 16 << 20
_LONGEST_LINE = 4096


def _as_lines(texts: list[bytes]) -> list[LinePair]:
    sides = [
        [decode(line[:_LONGEST_LINE]).expandtabs(4) for line in text.splitlines()] for text in texts
    ]
    return aligned_text(*sides) if len(sides) > 1 else plain_lines(*sides)


class Viewer(ReadingScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("x", "switch_form"),
        Binding("tab,S", "switch_sides", priority=True),
    ]

    def __init__(self, contents: list[ShownBytes]) -> None:
        super().__init__()
        # Both sides, and then each by itself, which has room for longer lines.
        self._choices = [contents, *([each] for each in contents if len(contents) > 1)]
        self._hex, self._text = HexLines(), CodeLines()
        self.view = self._text if all(own.is_text for own in contents) else self._hex

    def compose(self) -> ComposeResult:
        yield from (Banner(), self._hex, self._text, KeyBar())

    def on_mount(self) -> None:
        self._show(to_difference=True)

    def own_keys(self) -> list[KeyHint]:
        keys = [("x", "Text" if self.view is self._hex else "Hex", "screen.switch_form")]
        if len(self._choices) > 1:
            then = self._choices[1]
            label = "Both" if len(then) > 1 else f"Only {then[0].side}"
            keys.append(("Tab", label, "screen.switch_sides"))
        return keys

    def action_switch_form(self) -> None:
        self.view = self._text if self.view is self._hex else self._hex
        self._show(to_difference=True)

    def action_switch_sides(self) -> None:
        self._choices.append(self._choices.pop(0))
        self._show(to_difference=False)

    def _show(self, to_difference: bool) -> None:
        contents = self._choices[0]
        self.query_one(Banner).show(self._about(contents))
        sizes = (f"{own.side or ''} {counted(own.data.size, 'byte')}".strip() for own in contents)
        self.view.border_title = Text(printable(", beside ".join(sizes)))
        for view in (self._hex, self._text):
            view.display = view is self.view
        self.set_focus(self.view)
        self._fill(contents, to_difference)

    @work(group="fill", exclusive=True)
    async def _fill(self, contents: list[ShownBytes], to_difference: bool) -> None:
        if self.view is self._text:
            self._text.show([], paired=False)
            self._text.note("Reading…")
            texts = [own.data.peek(_LARGEST_TEXT) for own in contents]
            self._text.show(await in_thread(partial(_as_lines, texts)), paired=len(texts) > 1)
            self._text.note("")
            self.offer_keys()
            return
        self._hex.note("")
        self._hex.show([own.data for own in contents])
        self.offer_keys()
        if to_difference and len(contents) > 1:
            self.call_after_refresh(self.action_next, 0)

    def _about(self, contents: list[ShownBytes]) -> list[Line]:
        lines: list[Line] = [[(" → ".join(dict.fromkeys(own.name for own in contents)), "bold")]]
        lines += [[(text, "dim")] for text in dict.fromkeys(c.remark for c in contents) if text]
        if self.view is self._text and any(own.data.size > _LARGEST_TEXT for own in contents):
            lines.append(
                [(f"Only the first {size_text(_LARGEST_TEXT)} are shown as text.", "warning")]
            )
        return lines
