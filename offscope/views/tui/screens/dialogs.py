"""Small dialogs: a page of text, a question, a menu, and the choice of two sides."""

from collections.abc import Iterable, Iterator
from typing import ClassVar, Literal

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from offscope.names.text import path_text, printable
from offscope.request import Source
from offscope.views.sheets.sheet import Line
from offscope.views.tui import keys
from offscope.views.tui.widgets.lines import KeyBar, Lines, Scroller

_CONFIRM = "Enter confirm · Esc cancel"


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
        ("does not load", ""),
    ]
    yield [("A tab's number in brackets counts its rows that have one of these marks.", "dim")]
    yield [("A * stands for that number where there is no room for it.", "dim")]
    fixed = {
        "Move": [
            ("↑↓ j k", "Move", "PgUp, PgDn, Home and End work too"),
            ("Enter", "Go in", "To a finding's rows, a kernel's code and so on"),
        ],
        "Act": [("Ctrl+P", "Commands", "Find any command by its name")],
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
            dialog.border_title, dialog.border_subtitle = self._title, _CONFIRM
            yield Lines([[(self._question, "")]])
            yield Input(self._value, compact=True)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        if event.value.strip():
            self.dismiss(event.value.strip())


class Confirmation(ModalScreen[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,n", "dismiss(False)"),
        Binding("enter,y", "dismiss(True)"),
    ]

    def __init__(self, title: str, lines: list[str]) -> None:
        super().__init__()
        self._title, self._lines = title, lines

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as dialog:
            dialog.border_title, dialog.border_subtitle = self._title, _CONFIRM
            yield Lines([(line, "")] for line in self._lines)


class Menu(ModalScreen[int | None]):
    """Each entry has a name and an explanation. The result is the place of the chosen one."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "dismiss")]

    def __init__(self, title: str, entries: list[tuple[str, str]]) -> None:
        super().__init__()
        self._title, self._entries = title, entries

    def compose(self) -> ComposeResult:
        width = max(len(name) for name, _ in self._entries) + 2
        with Vertical(classes="dialog") as dialog:
            dialog.border_title = self._title
            dialog.border_subtitle = "↑↓ choose · Enter confirm · Esc cancel"
            labels = (
                Text.assemble((f"{name:{width}}", "bold"), printable(path_text(text)))
                for name, text in self._entries
            )
            yield Choices(*labels, compact=True)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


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
            dialog.border_title = "Choose any two to compare"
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
