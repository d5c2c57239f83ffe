"""Every shortcut of the main screen: its keys, its words for the help, and what it does."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from offscope.views.reports.formats import suffixes_text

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
            "Or press the tab's number",
            lambda main: main.browser.step_tab(1),
        ),
        Shortcut(
            "left,h",
            "← h",
            "Previous tab",
            "The tab to the left of this one",
            lambda main: main.browser.step_tab(-1),
        ),
        Shortcut(
            "m",
            "m",
            "Next view",
            "Some tabs show their rows in several ways",
            lambda main: main.browser.show_next_view(),
        ),
        Shortcut(
            "J",
            "J",
            "Details down",
            "Scroll the text below the list",
            lambda main: main.pane.scroll_details(1),
        ),
        Shortcut(
            "K",
            "K",
            "Details up",
            "Scroll it back; Tab moves the focus there",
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
            "Move to the previous row that differs",
            lambda main: main.table.next_change(-1),
        ),
        Shortcut(
            "escape,backspace",
            "Esc",
            "Back",
            "Clear the filter, or come back from Enter",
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
        Shortcut(
            "f",
            "f",
            "Search",
            "Find a name in all tabs and files, changed or not",
            lambda main: main.browser.search(),
        ),
        Shortcut(
            "slash",
            "/",
            "Filter",
            "By text, a glob with *, /regex or ~fuzzy",
            lambda main: main.arranger.open_filter(),
        ),
        Shortcut(
            "c",
            "c",
            "Changes only",
            "Hide or show the rows that did not change",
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
            "By size, growth and so on; or click a heading",
            lambda main: main.arranger.next_sorting(),
        ),
        Shortcut(
            "d",
            "d",
            "Demangle",
            "Show names readable, or as they are in the file",
            lambda main: main.table.toggle_demangling(),
        ),
        Shortcut(
            "i",
            "i",
            "Details",
            "The whole name, and all that is known of the row",
            lambda main: main.inspector.show_details(),
        ),
        Shortcut(
            "v",
            "v",
            "Code",
            "A kernel's instructions, side by side",
            lambda main: main.inspector.show_code(),
        ),
        Shortcut(
            "L",
            "L",
            "Types",
            "The structs and enums behind an export",
            lambda main: main.inspector.show_types(),
        ),
        Shortcut(
            "x",
            "x",
            "Bytes",
            "A variable, section or image, side by side",
            lambda main: main.ask(main.inspector.show_bytes()),
        ),
        Shortcut(
            "T",
            "T",
            "Light or dark",
            "Switch the theme, which is remembered",
            lambda main: main.app.action_toggle_dark(),
        ),
    ),
    "Inputs": (
        Shortcut(
            "o",
            "o",
            "Open",
            "Another build, to compare with this one",
            lambda main: main.ask(main.chooser.open_beside()),
        ),
        Shortcut(
            "O",
            "O",
            "Open alone",
            "Start again with another build",
            lambda main: main.ask(main.chooser.open_alone()),
        ),
        Shortcut(
            "u",
            "u",
            "Add consumers",
            "Drivers or programs that must keep loading",
            lambda main: main.ask(main.chooser.add_consumer()),
        ),
        Shortcut(
            "A",
            "A",
            "Attach",
            "Build logs, link inputs or debug files",
            lambda main: main.ask(main.chooser.attach()),
        ),
        Shortcut(
            "p",
            "p",
            "Pair",
            "Compare any two open inputs, or files in them",
            lambda main: main.ask(main.chooser.pair()),
        ),
        Shortcut(
            "S",
            "S",
            "Swap sides",
            "The two inputs change places",
            lambda main: main.chooser.swap(),
        ),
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
            "As it is shown, demangled",
            lambda main: main.inspector.copy_name(readable=True),
        ),
        Shortcut(
            "e",
            "e",
            "Extract image",
            "Write a device image to a file, unpacked",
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
            "Write export list",
            "What consumers need, as a .def or version script",
            lambda main: main.ask(main.writer.write_exports()),
        ),
        Shortcut(
            "a",
            "a",
            "Accept",
            "Record in the policy file that a finding is fine",
            lambda main: main.ask(main.acceptor.accept()),
        ),
        Shortcut(
            "Z,ctrl+z",
            "Z",
            "Undo",
            "Take back the last change to the policy file",
            lambda main: main.ask(main.acceptor.undo()),
        ),
        Shortcut(
            "question_mark,f1",
            "?",
            "Help",
            "Show this list",
            lambda main: main.inspector.show_help(),
        ),
        Shortcut(
            "q", "q", "Quit", "Ctrl+C and Ctrl+Q work too", lambda main: main.app.action_quit()
        ),
    ),
}

ALL = tuple(shortcut for section in SHORTCUTS.values() for shortcut in section)
BY_KEY = {shortcut.shown: shortcut for shortcut in ALL}
