"""Spans to styled text. The colours of the roles are in the style sheet."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from offscope.names.text import printable
from offscope.views.tui.sheets.sheet import Line

_ALIASES = {
    "gap": "warning",
    "note": "dim",
    "accepted": "added",
    "passed": "added",
    "failed": "breaking",
    "incomplete": "warning",
}
_ROLES = "dim bold added removed changed breaking warning info heading rule bar hit differs cursor key chosen"


class Painted(Widget):
    """A widget that draws spans."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"role--{role}" for role in _ROLES.split()}

    def role(self, name: str) -> Style:
        if not name:
            return Style()
        style = self.get_component_rich_style(f"role--{_ALIASES.get(name, name)}")
        if name in ("hit", "differs", "cursor", "chosen"):
            return style
        # Without its background, so that the cursor's shows through.
        return style.without_color + Style(color=style.color)

    def text(self, line: Line) -> Text:
        return Text.assemble(*((printable(text), self.role(role)) for text, role in line))
