"""How text is laid out for the terminal that it goes to."""

from typing import NamedTuple

from offscope.names import cells
from offscope.names.text import printable

_LONGEST_WORD = 16
_COLOURS = {
    "breaking": "1;31",
    "failed": "1;31",
    "warning": "33",
    "incomplete": "1;33",
    "gap": "1;33",
    "passed": "1;32",
    "info": "36",
    "accepted": "32",
    "dim": "2",
    "bold": "1",
}


class Style(NamedTuple):
    width: int = 100
    colour: bool = False
    everything: bool = False

    def paint(self, text: str, kind: str) -> str:
        return f"\x1b[{_COLOURS[kind]}m{text}\x1b[0m" if self.colour and text else text

    def cut(self, text: str, used: int = 0) -> str:
        """Printable, and short enough to follow `used` columns."""
        text, room = printable(text).replace("…", ".."), self.width - used
        if self.everything or cells.cell_width(text) <= room:
            return text
        kept = cells.clipped(text, room - 3)
        whole_words = kept.rpartition(" ")[0].rstrip()
        # Half of a word or a figure reads as another one, so only a long name is cut inside.
        if whole_words and len(kept) - len(whole_words) <= _LONGEST_WORD:
            return f"{whole_words} ..."
        return f"{kept}..."

    def wrapped(self, text: str, indent: str = "") -> list[str]:
        return [indent + line for line in cells.wrapped(printable(text), self.width - len(indent))]
