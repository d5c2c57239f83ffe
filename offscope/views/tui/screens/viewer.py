"""The bytes of a section or an image: in hex, or as text where they are text."""

from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.scroll_view import ScrollView
from textual.strip import Strip

from offscope.names.text import decode, printable
from offscope.parsers.window import Window
from offscope.views.sheets.sheet import Line
from offscope.views.tui.widgets.lines import KeyBar
from offscope.views.tui.widgets.roles import Painted

_ASCII = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
_LARGEST_TEXT = 64 << 20


class _Bytes(ScrollView, Painted, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = Painted.COMPONENT_CLASSES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("G", "scroll_end"),
    ]
    data = Window(b"")
    lines: list[bytes] | None = None

    def show(self, data: Window, as_text: bool) -> None:
        self.data, self.lines = data, data.peek(_LARGEST_TEXT).splitlines() if as_text else None
        widest = min(max(map(len, self.lines or ()), default=0) + 16, 4096)
        self.virtual_size = Size(
            widest, len(self.lines) if self.lines is not None else -(-data.size // 16)
        )
        self.refresh()

    def _line(self, index: int) -> Line:
        if self.lines is not None:
            text = printable(decode(self.lines[index][:4096]).expandtabs(4))
            return [(f"{index + 1:6} ", "dim"), (text, "bold" if ".entry" in text else "")]
        row = self.data.peek(16, 16 * index)
        halves = f"{row[:8].hex(' ')}  {row[8:].hex(' ')}"
        return [
            (f"{16 * index:08x}  ", "dim"),
            (f"{halves:48}  ", ""),
            (row.translate(_ASCII).decode(), "info"),
        ]

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        line = self._line(top + y) if top + y < self.virtual_size.height else []
        strip = Strip([Segment(text, self.rich_style + self.role(role)) for text, role in line])
        return strip.crop_extend(left, left + self.size.width, self.rich_style)


class Viewer(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("x", "switch(0)"),
        Binding("tab,S", "switch(1)", priority=True),
    ]

    def __init__(self, sides: list[tuple[str, Window]], as_text: bool) -> None:
        super().__init__()
        self._sides, self._as_text = sides, as_text

    def compose(self) -> ComposeResult:
        yield _Bytes()
        other = [("Tab", "Other side", "screen.switch(1)")] if len(self._sides) > 1 else []
        yield KeyBar(
            ("↑↓", "Scroll", ""),
            ("x", "Hex or text", "screen.switch(0)"),
            *other,
            ("Esc", "Back", "screen.dismiss"),
        )

    def on_mount(self) -> None:
        self._show()

    def action_switch(self, side: int) -> None:
        if side:
            self._sides.reverse()
        else:
            self._as_text = not self._as_text
        self._show()

    def _show(self) -> None:
        (title, data), view = self._sides[-1], self.query_one(_Bytes)
        view.border_title = Text(f"{printable(title)}  {data.size:,} bytes")
        view.show(data, self._as_text)
