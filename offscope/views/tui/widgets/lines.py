"""A few lines of spans: the title, a banner, the details, a message, the tabs, the footer."""

from collections.abc import Iterable
from os.path import commonprefix
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from offscope.views.sheets.sheet import Line
from offscope.views.tui.keys import TABS, tab_of
from offscope.views.tui.widgets.roles import Painted

KeyHint = tuple[str, str, str]  # key, label, and the action for a click


class Lines(Painted):
    ALLOW_SELECT: ClassVar[bool] = False

    def __init__(self, lines: Iterable[Line] = (), id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines = list(lines)
        self.auto_links = False  # Else what can be clicked loses its own colour.

    def show(self, lines: Iterable[Line]) -> None:
        lines = list(lines)
        if lines != self.lines:
            self.lines = lines
            self.refresh(layout=True)

    def render(self) -> Text:
        return Text("\n").join(map(self.text, self.lines))


class Scroller(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_down"), Binding("k", "scroll_up")]


class Banner(Lines):
    """Takes no room when it is empty."""

    def show(self, lines: Iterable[Line]) -> None:
        super().show(lines)
        self.set_class(bool(self.lines), "filled")


def _without_what_both_have(names: list[str]) -> list[str]:
    """`k-1.0` and `1.1` for `k-1.0-linux.whl` and `k-1.1-linux.whl`."""
    words = [name.split("-") for name in names]
    start, end = len(commonprefix(words)), len(commonprefix([own[::-1] for own in words]))
    if len(names) != 2 or start + end >= min(map(len, words)):
        return names
    old, new = (own[: len(own) - end] for own in words)
    return ["-".join(old), "-".join(new[start:])]


class TitleBar(Lines):
    """The inputs on the left and the verdict on the right, which is never cut."""

    def render(self) -> Text:
        (brand, *names), verdict = self.lines[0], self.text(self.lines[1])
        room = max(self.size.width - verdict.cell_len - 1, 0)
        title = self.text([brand, *names])
        if title.cell_len > room and names:
            # Each side gets its share, and keeps its end, where the version is.
            sides = _without_what_both_have(names[0][0].split(" → "))
            most = room - 4
            if len(sides) > 1:
                most -= min(*map(len, sides), most // 2)
            most = max(most, 4)
            cut = (
                s if len(s) <= most else f"{s[: most // 2]}…{s[-((most - 1) // 2) :]}"
                for s in sides
            )
            title = self.text([(f" {' → '.join(cut)}", "bold")])
        title.truncate(room, overflow="ellipsis", pad=True)
        return title + " " + verdict


class TabBar(Lines):
    """The tabs that have rows, each with its key and its count, and the views of the chosen one."""

    def __init__(self) -> None:
        super().__init__()
        self.chosen = "Summary"  # a sheet
        self.present: set[str] = set()
        self.counts: dict[str, int] = {}
        self._work = ""

    def sheets_of(self, tab: str) -> list[str]:
        return [title for title in TABS[tab] if title in self.present]

    def choose(self, title: str) -> None:
        self.chosen = title
        self.refresh()

    def say(self, work: str) -> None:
        if work != self._work:
            self._work = work
            self.refresh()

    def _tabs(self, with_counts: set[str]) -> Text:
        text = Text(no_wrap=True)
        for number, tab in enumerate(TABS, 1):
            if sheets := self.sheets_of(tab):
                is_chosen = tab == tab_of(self.chosen)
                count = self.counts.get(sheets[0]) if tab in with_counts else None
                click = Style(meta={"@click": f"screen.tab({number - 1})"})
                base = self.role("chosen" if is_chosen else "") + click
                text.append(f" {number}", base if is_chosen else self.role("key") + click)
                text.append(f" {tab} ", base)
                if count:
                    text.append(f"({count:,}) ", base if is_chosen else self.role("dim") + click)
        return text

    def _views(self) -> Text:
        text, sheets = Text(no_wrap=True), self.sheets_of(tab_of(self.chosen))
        for title in sheets if len(sheets) > 1 else ():
            style = self.role("dim")
            if title == self.chosen:
                style = self.role("bold") + Style(underline=True)
            text.append(title, style + Style(meta={"@click": f"screen.sheet({title!r})"}))
            text.append(" ")
        return self.text([("m ", "key")]) + text if text else text

    def render(self) -> Text:
        width = self.size.width
        right = self.text([(self._work, "info")]) if self._work else self._views()
        attempts = [self._tabs(tabs) for tabs in (set(TABS), {tab_of(self.chosen)}, set())]
        # The footer also offers the next view, so the views give way to the counts.
        if not self._work and attempts[0].cell_len + right.cell_len > width:
            right = Text()
        left = next((text for text in attempts if text.cell_len <= width), attempts[-1])
        left.truncate(max(width - right.cell_len, 0), pad=True)
        return left + right


class KeyBar(Lines):
    """The keys that matter where the focus is, as many as fit. Help and Quit always do."""

    def __init__(self, *keys: KeyHint) -> None:
        super().__init__()
        self.keys = list(keys)

    def offer(self, keys: list[KeyHint]) -> None:
        self.keys = keys
        self.refresh()

    def render(self) -> Text:
        keys = list(self.keys)
        while (
            len(keys) > 2
            and sum(len(key) + len(label) + 3 for key, label, _ in keys) > self.size.width
        ):
            del keys[-2]
        text = Text(no_wrap=True)
        for key, label, action in keys:
            click = Style(meta={"@click": action} if action else None)
            text.append(f" {key}", self.role("key") + click).append(f" {label} ", click)
        return text
