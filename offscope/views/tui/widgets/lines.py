"""A few lines of spans: the title, a banner, the details, a message, the tabs, the footer."""

from collections.abc import Iterable
from functools import partial
from os.path import commonprefix
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from offscope.views.sheets.sheet import Line
from offscope.views.tui.abbreviation import middle_cut
from offscope.views.tui.cells import width_of, within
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

    def show_inputs(self, names: str, verdict: Line) -> None:
        self.show([[(" offscope  ", "key"), (names, "bold")], verdict])

    def render(self) -> Text:
        (brand, *names), verdict = self.lines[0], self.text(self.lines[1])
        room = max(self.size.width - verdict.cell_len - 1, 0)
        title = self.text([brand, *names])
        if title.cell_len > room and names:
            # Each side gets its share, and keeps its end, where the version is.
            sides = _without_what_both_have(names[0][0].split(" → "))
            most = room - 4
            if len(sides) > 1:
                most -= min(*map(width_of, sides), most // 2)
            cut = (within(max(most, 4), partial(middle_cut, side)) for side in sides)
            title = self.text([(f" {' → '.join(cut)}", "bold")])
        title.truncate(room, overflow="ellipsis", pad=True)
        return title + " " + verdict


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
