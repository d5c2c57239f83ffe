"""Bytes in hex: those of one side, or of two at the same offsets."""

import asyncio
import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from rich.text import Text

from offscope.parsers.window import Window
from offscope.views.sheets.sheet import Line
from offscope.views.tui.widgets.reading_lines import ReadingLines

_ASCII = bytes(byte if 32 <= byte < 127 else ord(".") for byte in range(256))
_CHUNK = 1 << 18  # Keys get their turn after each, so a search through gigabytes holds nothing up.
_HEX = re.compile(r"0x(?:[0-9a-f]{2})+|[0-9a-f]{2}(?: [0-9a-f]{2})+ ?", re.IGNORECASE)

Test = Callable[[int, int], Iterator[int]]
"""Gives the lines that are sought among those that a range of bytes starts, in their order."""


class HexLines(ReadingLines):
    SEARCH_HELP = "Text, or bytes such as 7f 45 or 0x7f45"

    def __init__(self) -> None:
        super().__init__()
        self._sides: list[Window] = []
        self._per_line = 16

    def show(self, sides: list[Window]) -> None:
        self._sides, self.paired = sides, len(sides) > 1
        self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    @property
    def _bytes(self) -> int:
        return max((side.size for side in self._sides), default=0)

    @property
    def _digits(self) -> int:
        return max(len(f"{self._bytes:x}"), 4)

    def _lay_out(self) -> None:
        """As many bytes to a line as fit, with the cursor on the offset where it was."""
        offset = self.cursor * self._per_line
        room = (self.size.width - self._digits - 2) // max(len(self._sides), 1)
        self._per_line = next((count for count in (16, 8) if 4 * count + 2 <= room), 4)
        self.set_count(-(-self._bytes // self._per_line))
        self.place(offset // self._per_line, centre=True)

    def position(self) -> str:
        return f"at {self.cursor * self._per_line:#x} of {self._bytes:#x}"

    @property
    def _needle(self) -> bytes:
        if _HEX.fullmatch(self.sought):
            with suppress(ValueError):
                return bytes.fromhex(self.sought.lower().removeprefix("0x"))
        return self.sought.encode(errors="replace")

    def _differs(self, start: int, size: int) -> bool:
        old, new = (side.peek(size, start) for side in self._sides)
        return old != new

    def _difference_starts(self, start: int, end: int) -> Iterator[int]:
        """A run of lines that differ counts once."""
        size = self._per_line
        if self._differs(start, end - start):
            first = max(start - size, 0)
            old, new = (side.peek(end - first, first) for side in self._sides)
            in_run = False
            for at in range(0, end - first, size):
                differs = old[at : at + size] != new[at : at + size]
                if differs and not in_run and first + at >= start:
                    yield (first + at) // size
                in_run = differs

    def _matches(self, start: int, end: int) -> Iterator[int]:
        needle, lines = self._needle, set[int]()
        for side in self._sides:
            data = side.peek(end - start + len(needle) - 1, start)
            found = re.finditer(re.escape(needle), data)
            lines.update((start + each.start()) // self._per_line for each in found)
        return iter(sorted(lines))

    async def seek_difference(self, step: int) -> bool:
        return self.paired and await self._seek(self._difference_starts, step)

    async def seek_match(self, step: int) -> bool:
        return await self._seek(self._matches, step)

    async def _seek(self, test: Test, step: int) -> bool:
        end = self.count * self._per_line
        split = (self.cursor + (step > 0)) * self._per_line
        chunks = [
            (at, min(at + _CHUNK, stop))
            for start, stop in ((split, end), (0, split))
            for at in range(start, stop, _CHUNK)
        ]
        for start, stop in reversed(chunks) if step < 0 else chunks:
            lines = test(start, stop)
            if (found := max(lines, default=None) if step < 0 else next(lines, None)) is not None:
                self.place(found, centre=True)
                return True
            await asyncio.sleep(0)
        return False

    def _sought_in(self, side: Window, start: int) -> set[int]:
        """The offsets of the bytes that are part of a match, which may start on an earlier line."""
        if not (needle := self._needle):
            return set()
        first = max(start - len(needle) + 1, 0)
        data = side.peek(start - first + self._per_line + len(needle) - 1, first)
        found = re.finditer(re.escape(needle), data)
        return {first + at for each in found for at in range(*each.span())}

    def draw(self, index: int, width: int) -> Text:
        start = index * self._per_line
        rows = [side.peek(self._per_line, start) for side in self._sides]
        mark = "~" if rows[0] != rows[-1] else " "
        line: Line = [(mark, "changed"), (f"{start:0{self._digits}x}", "dim")]
        for side, own, other in zip(self._sides, rows, reversed(rows), strict=True):
            sought, digits, letters = self._sought_in(side, start), [], []
            for at, byte in enumerate(own):
                role = "differs" if other[at : at + 1] != own[at : at + 1] else ""
                role = "hit" if start + at in sought else role
                digits += [(" ", ""), (f"{byte:02x}", role or ("" if byte else "dim"))]
                letters.append((chr(_ASCII[byte]), role or "info"))
            lacking = self._per_line - len(own)
            line += [("│", "rule"), *digits, (" " * (3 * lacking + 1), "")]
            line += [*letters, (" " * lacking, "")]
        return self.text(line)
