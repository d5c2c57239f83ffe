"""Small dialogs: a page of text, a question, and the choice of two sides."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from offscope.names.text import printable
from offscope.request import Source
from offscope.views.sheets.sheet import Line
from offscope.views.tui import keys
from offscope.views.tui.widgets.lines import KeyBar, Lines, Scroller


class Choices(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]

    def _move_page(self, direction: Literal[-1, 1]) -> None:
        # Textual cannot page through a list that has no room to show a line.
        if self.scrollable_content_region.area:
            super()._move_page(direction)


class Page(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,i,question_mark,enter", "dismiss")]

    def __init__(self, title: str, lines: Iterable[Line]) -> None:
        super().__init__()
        self._title, self._lines = title, lines

    def compose(self) -> ComposeResult:
        with Scroller(classes="dialog page") as page:
            page.border_title = Text(printable(self._title))
            page.border_subtitle = "↑↓ scroll · Esc close"
            yield Lines(self._lines)


def help_lines() -> Iterator[Line]:
    yield [
        ("- ", "removed"),
        ("removed   ", ""),
        ("+ ", "added"),
        ("added   ", ""),
        ("~ ", "changed"),
        ("changed   ", ""),
        ("± ", "changed"),
        ("likely renamed   ", ""),
        ("! ", "breaking"),
        ("missing import", ""),
    ]
    fixed = {
        "Move": [
            ("↑↓ j k", "Rows", "Also PgUp, PgDn, Home and End"),
            ("Enter", "Go in", "Finding → rows, import → provider, kernel → code"),
        ],
        "Act": [("Ctrl+P", "Palette", "Every command, by name")],
    }
    for section, shortcuts in keys.SHORTCUTS.items():
        yield from ([], [(section, "bold")])
        for key, title, text in (
            *fixed.get(section, ()),
            *((each.shown, each.title, each.help) for each in shortcuts),
        ):
            yield [(f"{key:7}", "key"), (f"{title:19}", ""), (text, "dim")]


class Prompt(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "dismiss")]

    def __init__(self, title: str, question: str, value: str = "") -> None:
        super().__init__()
        self._title, self._question, self._value = title, question, value

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self._title, "Enter confirm · Esc cancel"
            yield Lines([[(self._question, "")]])
            yield Input(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip():
            self.dismiss(event.value.strip())


class Sides(ModalScreen[tuple[Source, ...] | None]):
    """Any open input, or any binary in one, on either side."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q", "dismiss"),
        Binding("left,right,h,l", "app.focus_next", priority=True),
    ]

    def __init__(self, sources: list[tuple[Source, str]], current: tuple[Source, ...]) -> None:
        super().__init__()
        self._sources, self._current = sources, current

    def compose(self) -> ComposeResult:
        known = [source for source, _ in self._sources]
        labels = [printable(label) for _, label in self._sources]
        with Vertical(classes="dialog wide") as dialog:
            dialog.border_title = "Put two side by side"
            with Horizontal():
                for title, source in (("old", self._current[0]), ("new", self._current[-1])):
                    choices = Choices(
                        *(Text(label, no_wrap=True, overflow="ellipsis") for label in labels)
                    )
                    choices.border_title = title
                    choices.highlighted = known.index(source) if source in known else 0
                    yield choices
            yield KeyBar(
                ("↑↓", "Choose", ""),
                ("Enter", "Next, then compare", ""),
                ("Esc", "Cancel", "screen.dismiss"),
            )

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        old, new = self.query(Choices)
        if event.option_list is old:
            new.focus()
        else:
            sides = (self._sources[choices.highlighted or 0][0] for choices in (old, new))
            self.dismiss(tuple(dict.fromkeys(sides)))
