"""What code and bytes share: a cursor over many lines, of which only those on screen are drawn."""

from typing import ClassVar

from rich.segment import Segment
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from offscope.views.tui.widgets.roles import Painted


class ReadingLines(ScrollView, Painted, can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = Painted.COMPONENT_CLASSES
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown,space", "page(1)"),
        Binding("pageup", "page(-1)"),
        Binding("home,g", "page(-1_000_000_000)"),
        Binding("end,G", "page(1_000_000_000)"),
    ]
    SEARCH_HELP = "Search"

    def __init__(self) -> None:
        super().__init__()
        self.paired, self.sought = False, ""
        self.cursor = self.count = 0
        self._note = ""

    def draw(self, index: int, width: int) -> Text:
        raise NotImplementedError

    def position(self) -> str:
        """Where the cursor is, for the border."""
        raise NotImplementedError

    async def seek_difference(self, step: int) -> bool:
        """To the start of the next or the previous one, going round the end."""
        raise NotImplementedError

    async def seek_match(self, step: int) -> bool:
        """The same for `sought`. With a step of 0, a match under the cursor will do."""
        raise NotImplementedError

    def set_count(self, count: int) -> None:
        self.count, self.virtual_size = count, Size(0, count)

    def place(self, index: int, centre: bool = False) -> None:
        self.cursor = max(min(index, self.count - 1), 0)
        height, top = self.size.height, int(self.scroll_y)
        if not top <= self.cursor < top + height:
            above = 0 if self.cursor < top else height - 1
            if centre:
                above = height // 3
            self.scroll_to(y=self.cursor - above, animate=False, immediate=True, force=True)
        self.note(self._note)

    def note(self, text: str) -> None:
        """Says it in the border, beside the position, until another note takes its place."""
        self._note = text
        self.border_subtitle = " · ".join(
            filter(None, (text, self.position() if self.count else ""))
        )
        self.refresh()

    def action_move(self, step: int) -> None:
        self.place(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.place(self.cursor + step * self.size.height)

    def render_line(self, y: int) -> Strip:
        index, width = int(self.scroll_y) + y, self.scrollable_content_region.width
        if index >= self.count:
            return Strip.blank(width, self.rich_style)
        has_cursor = index == self.cursor and self.can_focus
        base = self.rich_style + self.role("cursor" if has_cursor else "")
        segments = Segment.apply_style(self.draw(index, width).render(self.app.console), base)
        return Strip(segments).adjust_cell_length(width, base)
