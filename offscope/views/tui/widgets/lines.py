"""A few lines of spans: the title, a banner, the details, a message, the tabs, the footer."""

from collections.abc import Iterable
from typing import ClassVar

from rich.style import Style
from rich.text import Text

from offscope.views.sheets.sheet import Line
from offscope.views.tui.keys import TABS
from offscope.views.tui.widgets.roles import Painted


class Lines(Painted):
    ALLOW_SELECT: ClassVar[bool] = False

    def __init__(self, lines: Iterable[Line] = (), id: str | None = None) -> None:
        super().__init__(id=id)
        self.lines = list(lines)

    def show(self, lines: Iterable[Line], layout: bool = True) -> None:
        lines = list(lines)
        if lines != self.lines:
            self.lines = lines
            self.refresh(layout=layout)

    def render(self) -> Text:
        return Text("\n").join(map(self.text, self.lines))


class Banner(Lines):
    """Takes no room when it is empty."""

    def show(self, lines: Iterable[Line], layout: bool = True) -> None:
        super().show(lines, layout)
        self.set_class(bool(self.lines), "filled")


class TitleBar(Lines):
    """The inputs on the left and the verdict on the right, which is never cut."""

    def render(self) -> Text:
        (brand, *names), verdict = self.lines[0], self.text(self.lines[1])
        room = max(self.size.width - verdict.cell_len - 1, 0)
        title = self.text([brand, *names])
        if title.cell_len > room and names:
            # Each side gets its share, and keeps its end, where the version is.
            sides = names[0][0].split(" → ")
            most = max(room - 4 - min(*map(len, sides), (room - 4) // 2) * (len(sides) > 1), 4)
            cut = (
                s if len(s) <= most else f"{s[: most // 2]}…{s[-((most - 1) // 2) :]}"
                for s in sides
            )
            title = self.text([(f" {' → '.join(cut)}", "bold")])
        title.truncate(room, overflow="ellipsis", pad=True)
        return title + " " + verdict


_SHORT_TITLES = {"Sections": "Sect", "Options": "Opts"}  # so that all fit in 80 columns


class TabBar(Lines):
    chosen = TABS[0]

    def choose(self, tab: str) -> None:
        self.chosen = "Options" if tab.startswith("Option") else tab
        self.refresh()

    def render(self) -> Text:
        roomy = self.size.width >= sum(map(len, TABS)) + 2 * len(TABS)
        text = Text(no_wrap=True)
        for number, tab in enumerate(TABS):
            if roomy or tab == self.chosen:
                label = f" {tab} "
            else:
                spaced = number and self.chosen != TABS[number - 1]
                label = (" " if spaced else "") + _SHORT_TITLES.get(tab, tab)
            style = self.role("chosen" if tab == self.chosen else "dim")
            text.append(label, style + Style(meta={"@click": f"screen.tab({number})"}))
        # In a narrow terminal the chosen tab stays in sight.
        end = text.plain.index(self.chosen) + len(self.chosen) + 1
        return text[max(end - self.size.width, 0) :]


class KeyBar(Lines):
    """The keys that matter where the focus is, as many as fit. Help and Quit always do."""

    keys: list[tuple[str, str, str]]  # key, label, action

    def __init__(self, *keys: tuple[str, str, str]) -> None:
        super().__init__()
        self.keys = list(keys)

    def offer(self, keys: list[tuple[str, str, str]]) -> None:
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
