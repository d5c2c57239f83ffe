"""Every command of the main screen: its keys, and its words for the help and the palette."""

from typing import NamedTuple

from offscope.views.tui import query


class Command(NamedTuple):
    keys: str  # Textual's names, comma-separated
    shown: str
    action: str
    title: str
    help: str


# Each tab answers one question, on one sheet or several. Its key is its number.
TABS = {
    "Summary": ("Summary",),
    "Exports": ("Exports",),
    "Imports": ("Imports",),
    "Kernels": ("Kernels", "Matrix", "Images"),
    "GPUs": ("GPUs", "Targets"),
    "Options": ("Options", "Option matrix"),
    "Files": ("Facts", "Sections", "Size"),
}


def tab_of(sheet: str) -> str:
    return next(tab for tab, sheets in TABS.items() if sheet in sheets)


COMMANDS = {
    "Move": (
        Command("right,l", "→ l", "step_tab(1)", "Next tab", "Also by its number"),
        Command("left,h", "← h", "step_tab(-1)", "Previous tab", "The tab to the left"),
        Command("m", "m", "next_view", "Next view", "Of this tab, such as the kernels' matrix"),
        Command("J", "J", "scroll_details(1)", "Scroll details", "The pane below the list"),
        Command(
            "K", "K", "scroll_details(-1)", "Scroll them back", "Tab moves the focus there too"
        ),
        Command("n", "n", "next_change(1)", "Next change", "Move to the next row that differs"),
        Command("N", "N", "next_change(-1)", "Previous change", "Move to the one before"),
        Command(
            "escape,backspace", "Esc", "back", "Back", "Clear the filter, or return from Enter"
        ),
        Command("t", "t", "tree", "File tree", "Narrow the tabs to a file, target or image"),
    ),
    "View": (
        Command("slash", "/", "filter", "Filter", query.HELP),
        Command(
            "c", "c", "changes_only", "Changes only", "Hide or show the rows that are the same"
        ),
        Command("U", "U", "used_only", "Used only", "Hide the exports that no consumer needs"),
        Command("g", "g", "group", "Group", "By namespace, template, user or file"),
        Command("z", "z", "fold_all", "Fold all", "Fold or unfold every group"),
        Command("s", "s", "sort", "Sort", "By name, size, growth or change"),
        Command("d", "d", "demangle", "Demangle", "Readable or raw names"),
        Command("i", "i", "details", "Details", "The whole name and all metadata"),
        Command("v", "v", "code", "Code", "A kernel's instructions, old beside new"),
        Command("x", "x", "bytes", "Bytes", "A section or image in hex; PTX as text"),
        Command("T", "T", "app.toggle_dark", "Light or dark", "Switch the theme"),
    ),
    "Inputs": (
        Command("o", "o", "open", "Open", "Another input, beside this one"),
        Command("O", "O", "open_alone", "Open alone", "Start again with another input"),
        Command("u", "u", "add_consumer", "Add consumers", "Drivers or programs that must load"),
        Command("p", "p", "pair", "Pair", "Any two open inputs or files side by side"),
        Command("S", "S", "swap", "Swap sides", "Old becomes new"),
        Command("r", "r", "reload", "Reload", "Read the inputs again"),
    ),
    "Act": (
        Command("y", "y", "copy(False)", "Copy name", "As it is in the file"),
        Command("Y", "Y", "copy(True)", "Copy readable name", "Demangled"),
        Command("e", "e", "extract", "Extract image", "Write it, unpacked, to a file"),
        Command(
            "w", "w", "save_report", "Save report", "As .txt, .json, .md, .html, .sarif or .xml"
        ),
        Command("W", "W", "export_list", "Write exports", "The rows shown, as a .def or the like"),
        Command("a", "a", "accept", "Accept", "Into the policy file, with a reason"),
        Command("question_mark,f1", "?", "help", "Help", "This list"),
        Command("q", "q", "app.quit", "Quit", "Also Ctrl+Q"),
    ),
}

ALL = tuple(command for commands in COMMANDS.values() for command in commands)
