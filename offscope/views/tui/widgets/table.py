"""A table that draws only the lines on screen, so that its length costs nothing."""

from dataclasses import dataclass
from typing import Any, ClassVar

from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from offscope.views.sheets.sheet import Line, SheetRow
from offscope.views.tui import keys
from offscope.views.tui.column_order import Heading
from offscope.views.tui.listing import Listing
from offscope.views.tui.painter import Painter
from offscope.views.tui.widgets.roles import Painted


class Table(ScrollView, Painted, can_focus=True):
    ALLOW_SELECT: ClassVar[bool] = False
    COMPONENT_CLASSES: ClassVar[set[str]] = Painted.COMPONENT_CLASSES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown,ctrl+d,ctrl+f", "page(1)"),
        Binding("pageup,ctrl+u,ctrl+b", "page(-1)"),
        Binding("home", "page(-1000000)"),
        Binding("end,G", "page(1000000)"),
        Binding("enter,space", "choose"),
        Binding("left", f"screen.{keys.BY_KEY['← h'].action}"),
        Binding("right", f"screen.{keys.BY_KEY['→ l'].action}"),
        Binding("less_than_sign", "shift(-1)"),
        Binding("greater_than_sign", "shift(1)"),
    ]

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    class Redrawn(Message):
        pass

    @dataclass
    class HeadingClicked(Message):
        heading: Heading

    def __init__(self) -> None:
        super().__init__()
        self.listing: Listing | None = None
        self.paired = False
        self.demangle = True
        self._painter: Painter | None = None
        self._heading: list[Line] = []

    @property
    def row(self) -> SheetRow[Any] | None:
        """The row under the cursor, unless that is on a group."""
        current = self.listing.current if self.listing else None
        return current if isinstance(current, SheetRow) else None

    def show(self, listing: Listing | None) -> None:
        if self.listing and self.listing is not listing:
            self.listing.top = self.scroll_y
        changed, self.listing = self.listing is not listing, listing
        self.redraw(listing.top if listing and changed else None)

    def redraw(self, top: float | None = None) -> None:
        self._painter, self._heading, listing = None, [], self.listing
        # The scroll bar's column is always kept, so that nothing shifts when it appears.
        width = self.size.width - 1
        if listing and width > 0:
            listing.fit(width - 14)
            self._painter = Painter(listing, width, self.paired, self.demangle)
            self._heading = self._painter.heading()
        self.virtual_size = Size(
            max(width, 0), len(self._heading) + (len(listing.entries) if listing else 0)
        )
        if listing:
            self.place(listing.cursor, top)
            self.post_message(self.Redrawn())
        self.refresh()

    def on_resize(self) -> None:
        # The table was lower a moment ago, and may have scrolled further than it now needs to.
        is_near_top = self.listing and self.listing.cursor < 2 * self._rows_in_view
        self.redraw(0 if is_near_top else None)

    @property
    def _rows_in_view(self) -> int:
        return max(self.size.height - len(self._heading), 1)

    def place(self, index: int, top: float | None = None, step: int = 1) -> None:
        if not (listing := self.listing):
            return
        entries = listing.entries
        index = max(min(index, len(entries) - 1), 0)
        for direction in (step, -1):
            while (
                entries
                and isinstance(entries[index], str)
                and 0 <= index + direction < len(entries)
            ):
                index += direction
        listing.cursor = last = index
        while last + 1 < len(entries) and isinstance(entries[last + 1], str):
            last += 1
        top = self.scroll_y if top is None else top
        top = min(max(top, last - self._rows_in_view + 1), index)
        top = max(min(top, len(entries) - self._rows_in_view), 0)
        self.scroll_to(y=top, animate=False, immediate=True, force=True)
        self.refresh()
        self.post_message(self.Moved())

    def next_change(self, step: int) -> None:
        if self.listing and (index := self.listing.next_change(step)) is not None:
            self.place(index)

    def toggle_demangling(self) -> None:
        self.demangle = not self.demangle
        self.redraw()

    def action_move(self, step: int) -> None:
        if self.listing:
            self.place(self.listing.cursor + step, step=1 if step > 0 else -1)

    def action_page(self, pages: int) -> None:
        if self.listing:
            distance = pages * self._rows_in_view
            self.place(self.listing.cursor + distance, max(self.scroll_y + distance, 0), -1)

    def action_shift(self, step: int) -> None:
        if self.listing:
            self.listing.first_column += step
            self.redraw()

    def action_choose(self) -> None:
        self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if not (self.listing and self._painter and offset):
            return
        index = int(self.scroll_y) + offset.y - len(self._heading)
        if offset.y < len(self._heading):
            if heading := self._painter.heading_at(offset.x):
                self.post_message(self.HeadingClicked(heading))
        elif index < len(self.listing.entries):
            self.place(index, step=-1)
            if event.chain > 1:
                self.action_choose()

    def render_line(self, y: int) -> Strip:
        base, line = self.rich_style, []
        index = int(self.scroll_y) + y - len(self._heading)
        if y < len(self._heading):
            line = self._heading[y]
        elif self._painter and self.listing and index < len(self.listing.entries):
            line = self._painter.line(self.listing.entries[index])
            if index == self.listing.cursor:
                base += self.role("cursor")
                # A pointer as well, for a terminal without colour.
                line = [("▌", "key"), (line[0][0][1:], line[0][1]), *line[1:]]
                # Faint text would be lost on the cursor's colour.
                line = [(text, "" if role == "dim" else role) for text, role in line]
        segments = [Segment(text, base + self.role(role)) for text, role in line]
        return Strip(segments).adjust_cell_length(self.size.width, base)
