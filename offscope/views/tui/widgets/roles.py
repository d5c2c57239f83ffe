"""Spans to styled text. The colours of the roles are in the style sheet."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.widget import Widget

from offscope.names.text import printable
from offscope.views.sheets.sheet import Line

_ALIASES = {
    "gap": "warning",
    "note": "dim",
    "accepted": "added",
    "passed": "added",
    "failed": "breaking",
    "incomplete": "warning",
}
_WITH_BACKGROUND = ("hit", "differs", "cursor", "chosen", "lost")
_ROLES = "dim bold added removed changed breaking warning info heading rule bar hit differs cursor key chosen lost"


class Painted(Widget):
    """A widget that draws spans."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"role--{role}" for role in _ROLES.split()}

    _roles: dict[str, Style] | None = None

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._roles = None

    def role(self, name: str) -> Style:
        if self._roles is None:
            self._roles = {"": Style()}
        if name not in self._roles:
            style = self.get_component_rich_style(f"role--{_ALIASES.get(name, name)}")
            # Without its background, so that the cursor's shows through.
            plain = style.without_color + Style(color=style.color)
            self._roles[name] = style if name in _WITH_BACKGROUND else plain
        return self._roles[name]

    def text(self, line: Line) -> Text:
        return Text.assemble(*((printable(text), self.role(role)) for text, role in line))
