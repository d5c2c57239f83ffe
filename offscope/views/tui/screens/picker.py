"""A file picker: type a path, or walk to it."""

import os
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from offscope.names.text import path_text, printable
from offscope.views.tui.screens.dialogs import Choices
from offscope.views.tui.widgets.lines import KeyBar

_LISTED = 500


def _entries(folder: str, part: str) -> list[tuple[str, bool]]:
    """The names that hold `part`, the likeliest first, and whether each is a folder."""
    try:
        with os.scandir(folder or ".") as found:
            # `DirEntry.is_dir` raises for a link that cannot be followed, which would hide them all.
            entries = [(e.name, os.path.isdir(e)) for e in found if part.lower() in e.name.lower()]
    except (OSError, ValueError):
        return []
    shown = (entry for entry in entries if part.startswith(".") or not entry[0].startswith("."))
    return sorted(
        shown, key=lambda e: (e[0] != part, not e[0].startswith(part), not e[1], e[0].lower())
    )


class Picker(ModalScreen[str | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("down", "list('cursor_down')"),
        Binding("up", "list('cursor_up')"),
        Binding("pagedown", "list('page_down')"),
        Binding("pageup", "list('page_up')"),
        Binding("tab", "complete", priority=True),
    ]

    def __init__(self, title: str, folder: str = "") -> None:
        super().__init__()
        self._title = title
        self._start = os.path.join(folder, "") if folder else ""
        self._paths: list[tuple[str, bool]] = []  # and whether Enter opens it, or walks into it

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog wide") as dialog:
            dialog.border_title = self._title
            yield Input(
                printable(self._start),
                placeholder="Type a path, or choose below",
                compact=True,
                select_on_focus=False,
            )
            choices = Choices(compact=True)
            choices.can_focus = False
            yield choices
            yield KeyBar(
                ("↑↓", "Choose", ""),
                ("Enter", "Open", ""),
                ("Tab", "Complete", ""),
                ("Esc", "Cancel", "screen.dismiss"),
            )

    def on_mount(self) -> None:
        self._list(self._start)

    def on_input_changed(self, event: Input.Changed) -> None:
        event.stop()
        self._list(event.value)

    def _list(self, typed: str) -> None:
        # A whole path typed after the folder that was offered replaces it.
        typed = os.path.expanduser(typed[typed.rfind("//") + 1 :] if "//" in typed[1:] else typed)
        folder, part = os.path.split(typed)
        rows = [
            (
                name + os.sep if is_folder else name,
                os.path.join(folder, name),
                not is_folder or name == part,
            )
            for name, is_folder in _entries(folder, part)
        ]
        if not part and os.path.isdir(folder or "."):
            rows[:0] = [
                ("(open this whole folder)", folder or ".", True),
                (f"..{os.sep}", os.path.normpath(os.path.join(folder, "..")), False),
            ]
        self._paths = [(path, opens) for _, path, opens in rows[:_LISTED]]
        labels = [label for label, _, _ in rows[:_LISTED]]
        if not rows:
            labels.append("Nothing there. Backspace goes back.")
        elif len(rows) > _LISTED:
            labels.append(f"{len(rows) - _LISTED:,} more: type to narrow the list")
        choices = self.query_one(OptionList)
        choices.set_options(Text(printable(path_text(label))) for label in labels)
        choices.highlighted = 0

    async def action_list(self, action: str) -> None:
        await self.query_one(OptionList).run_action(action)

    def action_complete(self) -> None:
        self._choose(may_open=False)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._choose()

    def on_option_list_option_selected(self) -> None:
        self._choose()

    def _choose(self, may_open: bool = True) -> None:
        index, field = self.query_one(OptionList).highlighted or 0, self.query_one(Input)
        if index < len(self._paths):
            path, opens = self._paths[index]
            # A path that is not printable cannot be put into the field, so it opens at once.
            if (opens and may_open) or path != printable(path):
                self.dismiss(path)
            else:
                field.value = os.path.join(path, "") if os.path.isdir(path) else path
                field.cursor_position = len(field.value)
