"""Every shortcut of the main screen: its keys, its words for the help, and what it does."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from offscope.views.reports.formats import suffixes_text
from offscope.views.tui import query

if TYPE_CHECKING:
    from offscope.views.tui.screens.main import MainScreen


class Shortcut(NamedTuple):
    keys: str  # Textual's names, comma-separated
    shown: str
    title: str
    help: str
    run: Callable[[MainScreen], object]  # What it returns is awaited, if it can be.

    @property
    def action(self) -> str:
        """For a binding or a click, which Textual takes as text."""
        return f"shortcut({self.shown!r})"


SHORTCUTS = {
    "Move": (
        Shortcut(
            "right,l",
            "→ l",
            "Next tab",
            "Also by its number",
            lambda main: main.browser.step_tab(1),
        ),
        Shortcut(
            "left,h",
            "← h",
            "Previous tab",
            "The tab to the left",
            lambda main: main.browser.step_tab(-1),
        ),
        Shortcut(
            "m",
            "m",
            "Next view",
            "Of this tab, such as the kernels' matrix",
            lambda main: main.browser.show_next_view(),
        ),
        Shortcut(
            "J",
            "J",
            "Scroll details",
            "The pane below the list",
            lambda main: main.pane.scroll_details(1),
        ),
        Shortcut(
            "K",
            "K",
            "Scroll them back",
            "Tab moves the focus there too",
            lambda main: main.pane.scroll_details(-1),
        ),
        Shortcut(
            "n",
            "n",
            "Next change",
            "Move to the next row that differs",
            lambda main: main.table.next_change(1),
        ),
        Shortcut(
            "N",
            "N",
            "Previous change",
            "Move to the one before",
            lambda main: main.table.next_change(-1),
        ),
        Shortcut(
            "escape,backspace",
            "Esc",
            "Back",
            "Clear the filter, or return from Enter",
            lambda main: main.go_back(),
        ),
        Shortcut(
            "t",
            "t",
            "File tree",
            "Narrow the tabs to a file, target or image",
            lambda main: main.sidebar.toggle(),
        ),
    ),
    "View": (
        Shortcut("slash", "/", "Filter", query.HELP, lambda main: main.arranger.open_filter()),
        Shortcut(
            "c",
            "c",
            "Changes only",
            "Hide or show the rows that are the same",
            lambda main: main.arranger.toggle_changes_only(),
        ),
        Shortcut(
            "U",
            "U",
            "Used only",
            "Hide the exports that no consumer needs",
            lambda main: main.arranger.toggle_used_only(),
        ),
        Shortcut(
            "g",
            "g",
            "Group",
            "By namespace, template, user or file",
            lambda main: main.arranger.next_grouping(),
        ),
        Shortcut(
            "z",
            "z",
            "Fold all",
            "Fold or unfold every group",
            lambda main: main.arranger.fold_all(),
        ),
        Shortcut(
            "s",
            "s",
            "Sort",
            "By name, size, growth or change",
            lambda main: main.arranger.next_sorting(),
        ),
        Shortcut(
            "d",
            "d",
            "Demangle",
            "Readable or raw names",
            lambda main: main.table.toggle_demangling(),
        ),
        Shortcut(
            "i",
            "i",
            "Details",
            "The whole name and all metadata",
            lambda main: main.inspector.show_details(),
        ),
        Shortcut(
            "v",
            "v",
            "Code",
            "A kernel's instructions, old beside new",
            lambda main: main.inspector.show_code(),
        ),
        Shortcut(
            "L",
            "L",
            "Types",
            "Those behind an export, and their layouts",
            lambda main: main.inspector.show_types(),
        ),
        Shortcut(
            "x",
            "x",
            "Bytes",
            "A section or image in hex; PTX as text",
            lambda main: main.ask(main.inspector.show_bytes()),
        ),
        Shortcut(
            "T",
            "T",
            "Light or dark",
            "Switch the theme",
            lambda main: main.app.action_toggle_dark(),
        ),
    ),
    "Inputs": (
        Shortcut(
            "o",
            "o",
            "Open",
            "Another input, beside this one",
            lambda main: main.ask(main.chooser.open_beside()),
        ),
        Shortcut(
            "O",
            "O",
            "Open alone",
            "Start again with another input",
            lambda main: main.ask(main.chooser.open_alone()),
        ),
        Shortcut(
            "u",
            "u",
            "Add consumers",
            "Drivers or programs that must load",
            lambda main: main.ask(main.chooser.add_consumer()),
        ),
        Shortcut(
            "p",
            "p",
            "Pair",
            "Any two open inputs or files side by side",
            lambda main: main.ask(main.chooser.pair()),
        ),
        Shortcut("S", "S", "Swap sides", "Old becomes new", lambda main: main.chooser.swap()),
        Shortcut("r", "r", "Reload", "Read the inputs again", lambda main: main.chooser.reload()),
    ),
    "Act": (
        Shortcut(
            "y",
            "y",
            "Copy name",
            "As it is in the file",
            lambda main: main.inspector.copy_name(readable=False),
        ),
        Shortcut(
            "Y",
            "Y",
            "Copy readable name",
            "Demangled",
            lambda main: main.inspector.copy_name(readable=True),
        ),
        Shortcut(
            "e",
            "e",
            "Extract image",
            "Write it, unpacked, to a file",
            lambda main: main.ask(main.writer.extract()),
        ),
        Shortcut(
            "w",
            "w",
            "Save report",
            f"As {suffixes_text()}",
            lambda main: main.ask(main.writer.save_report()),
        ),
        Shortcut(
            "W",
            "W",
            "Write exports",
            "The rows shown, as a .def or the like",
            lambda main: main.ask(main.writer.write_exports()),
        ),
        Shortcut(
            "a",
            "a",
            "Accept",
            "Into the policy file, with a reason",
            lambda main: main.ask(main.writer.accept()),
        ),
        Shortcut(
            "question_mark,f1", "?", "Help", "This list", lambda main: main.inspector.show_help()
        ),
        Shortcut("q", "q", "Quit", "Also Ctrl+Q", lambda main: main.app.action_quit()),
    ),
}

ALL = tuple(shortcut for section in SHORTCUTS.values() for shortcut in section)
BY_KEY = {shortcut.shown: shortcut for shortcut in ALL}
