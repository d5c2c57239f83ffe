"""Lines of code or text: one listing, or two side by side."""

from collections.abc import Callable
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from offscope.kernels.alignment import LinePair, Token
from offscope.names.cxx import shortened
from offscope.names.demangle import readable_kernel
from offscope.names.text import counted
from offscope.views.sheets.sheet import MARK_ROLES
from offscope.views.tui.widgets.reading_lines import ReadingLines
from offscope.views.wording.code_words import plain

_STEP = 8  # columns


class CodeLines(ReadingLines):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "shift(1)"),
        Binding("left,h", "shift(-1)"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[LinePair] = []
        self._shift = self._changed = 0

    def show(self, lines: list[LinePair], paired: bool) -> None:
        self.lines, self.paired, self._shift = lines, paired, 0
        self._changed = sum(line.mark != " " for line in lines)
        self.set_count(len(lines))
        self.place(0)
        if paired:
            self._seek(self._starts_change, 0)

    def position(self) -> str:
        if not self.can_focus:
            return counted(self.count, "line")
        place = f"line {self.cursor + 1:,} of {self.count:,}"
        return f"{self._changed:,} differ · {place}" if self.paired else place

    def action_shift(self, step: int) -> None:
        self._shift = max(self._shift + step * _STEP, 0)
        self.refresh()

    async def seek_difference(self, step: int) -> bool:
        return self._seek(self._starts_change, step)

    async def seek_match(self, step: int) -> bool:
        return self._seek(self._holds_sought, step)

    def _seek(self, wanted: Callable[[int], bool], step: int) -> bool:
        start = self.cursor + step
        order = ((start + (step or 1) * n) % self.count for n in range(self.count))
        if (found := next(filter(wanted, order), None)) is not None:
            self.place(found, centre=True)
        return found is not None

    def _starts_change(self, index: int) -> bool:
        return self.lines[index].mark != " " and (not index or self.lines[index - 1].mark == " ")

    def _holds_sought(self, index: int) -> bool:
        line = self.lines[index]
        return any(self.sought.lower() in plain(side).lower() for side in (line.old, line.new))

    def _half(self, line: LinePair, tokens: list[Token] | None, role: str, width: int) -> Text:
        if line.is_heading:
            text = self.text([(shortened(readable_kernel(plain(tokens)), width), "bold")])
        else:
            # A line that is all new needs no marks inside.
            marked = role if len(tokens or ()) == 1 else "differs"
            text = self.text([(t.text, marked if t.differs else "") for t in tokens or ()])
            text = Text(" ") + text[self._shift :]
        if self.sought:
            text.highlight_words([self.sought], self.role("hit"), case_sensitive=False)
        text.truncate(width, overflow="ellipsis", pad=True)
        return text

    def draw(self, index: int, width: int) -> Text:
        line = self.lines[index]
        text = self.text([(line.mark, MARK_ROLES[line.mark])])
        half = max((width - 2) // 2, 1) if self.paired else width - 1
        if self.paired:
            text += self._half(line, line.old, "removed", half) + self.text([("│", "rule")])
        return text + self._half(line, line.new, "added", half)
