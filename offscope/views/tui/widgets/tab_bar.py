"""The tabs that have rows, each with its key and its count, and the views of the chosen one."""

from collections.abc import Collection, Sequence

from rich.style import Style
from rich.text import Text

from offscope.grouping import grouped
from offscope.views.sheets.sheet import SheetType, Tab
from offscope.views.tui.widgets.lines import Lines


class TabBar(Lines):
    def __init__(self) -> None:
        super().__init__()
        self.sheets: dict[Tab, list[SheetType]] = {}  # those that are present
        self.chosen: SheetType | None = None
        self.counts: dict[Tab, int] = {}
        self._work = ""

    def offer(self, present: Sequence[SheetType]) -> None:
        self.sheets = grouped(sorted(present, key=lambda kind: kind.tab), lambda kind: kind.tab)
        self.counts = {}
        self.refresh()

    @property
    def open_tab(self) -> Tab | None:
        return self.chosen.tab if self.chosen else None

    @property
    def views(self) -> list[SheetType]:
        """The sheets of the tab that is open."""
        return self.sheets.get(self.chosen.tab, []) if self.chosen else []

    def choose(self, kind: SheetType) -> None:
        self.chosen = kind
        self.refresh()

    def say(self, work: str) -> None:
        if work != self._work:
            self._work = work
            self.refresh()

    def _tabs(self, with_counts: Collection[Tab | None]) -> Text:
        text = Text(no_wrap=True)
        for tab in self.sheets:
            click = Style(meta={"@click": f"screen.tab({tab.number})"})
            roles = ("chosen",) * 3 if tab == self.open_tab else ("key", "", "dim")
            key, title, count = (self.role(role) + click for role in roles)
            text.append(f" {tab.number}", key).append(f" {tab.title}", title)
            if not self.counts.get(tab):
                text.append(" ", title)
            else:  # Where its count has no room, a tab still shows that it has one.
                text.append(f" ({self.counts[tab]:,}) " if tab in with_counts else "*", count)
        return text

    def _views(self) -> Text:
        text = Text(no_wrap=True)
        if len(self.views) < 2:
            return text
        for index, kind in enumerate(self.views):
            style = self.role("dim")
            if kind is self.chosen:
                style = self.role("bold") + Style(underline=True)
            text.append(kind.title, style + Style(meta={"@click": f"screen.view({index})"}))
            text.append(" ")
        return self.text([("m ", "key")]) + text

    def render(self) -> Text:
        width = self.size.width
        right = self.text([(self._work, "info")]) if self._work else self._views()
        attempts = [self._tabs(self.sheets), self._tabs([self.open_tab]), self._tabs([])]
        # The footer also offers the next view, so the views give way to the counts.
        if not self._work and attempts[0].cell_len + right.cell_len > width:
            right = Text()
        left = next((text for text in attempts if text.cell_len <= width), attempts[-1])
        left.truncate(max(width - right.cell_len, 0), pad=True)
        return left + right
