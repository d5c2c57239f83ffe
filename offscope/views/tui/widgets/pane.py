"""The table with its details below, or a message in their place, and how they share the height."""

from collections import Counter
from itertools import islice
from typing import Any

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical

from offscope.names.cxx import shortened
from offscope.names.text import counted, printable
from offscope.views.sheets.sheet import MARK_ROLES, Line, SheetRow
from offscope.views.tui import captions
from offscope.views.tui.cells import within
from offscope.views.tui.listing import Group, Listing
from offscope.views.tui.widgets.lines import Banner, Lines, Scroller
from offscope.views.tui.widgets.table import Table

_BARS, _BORDERS = 3, 2  # lines
_DETAIL_LINES = 60


class Pane(Vertical):
    def __init__(self, table: Table) -> None:
        super().__init__(id="column")
        self.table = table
        self._box = Vertical(id="pane")
        self._banner = Banner()
        self._message = Lines(id="message")
        self._details = Scroller(id="details-pane")
        self._detail_lines = Lines(id="details")

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._banner
            yield self.table
            yield self._message
        with self._details:
            yield self._detail_lines

    @property
    def room(self) -> int:
        """The most lines that the list may take. The details get the rest."""
        height = self.screen.size.height - _BARS
        return max(height - (4 if height < 29 else 7) - _BORDERS, 1)

    def say(self, headline: str, *more: str | Line, role: str = "bold") -> None:
        """A message in place of the table."""
        self.table.show(None)
        lines = ([(line, "")] if isinstance(line, str) else line for line in more)
        self._show_message([[(headline, role)], [], *lines])
        self._box.border_title = ""
        self._banner.show([])
        self._show_details([], position="")

    def show_listing(self, listing: Listing) -> None:
        self._banner.show(listing.sheet.banner())
        self._box.border_title = Text(printable(captions.title(listing, self.table.paired)))
        why = [] if listing.entries else captions.why_empty(listing)
        self._show_message([[(line, "dim" if n else "")] for n, line in enumerate(why)])
        self.table.show(listing)
        self.share_height()

    def _show_message(self, lines: list[Line]) -> None:
        self._message.show(lines)
        self._box.set_class(bool(lines), "message")
        self._details.display = not lines
        if lines:
            self._box.styles.height = "1fr"

    def share_height(self) -> None:
        if self.table.listing and self.table.listing.entries:
            wanted = len(self._banner.lines) + self.table.virtual_size.height
            self._box.styles.height = min(wanted, self.room) + _BORDERS

    def on_table_redrawn(self) -> None:
        self.share_height()

    def on_table_moved(self) -> None:
        if not (listing := self.table.listing):
            return
        lines: list[Line] = []
        if isinstance(group := listing.current, Group):
            lines = self._group_details(listing, group)
        elif row := self.table.row:
            lines = self._row_details(listing, row)
        position = ""
        if listing.entries and not listing.sheet.lists_findings:
            position = f"{listing.cursor + 1:,}/{len(listing.entries):,}"
        self._show_details(lines, position)

    def _group_details(self, listing: Listing, group: Group) -> list[Line]:
        count = counted(len(group.rows), listing.sheet.noun)
        lines = [[(group.name, "bold"), (f"  {count}", "dim")]]
        if group.folded:
            # Many files may have the same name, and it is listed once.
            alike = Counter((row.mark, row.text) for row in group.rows)
            for (mark, text), times in islice(alike.items(), _DETAIL_LINES):
                often = f"  {times:,} times" if times > 1 else ""
                name = listing.abbreviator.fit(
                    text, max(self.table.size.width - 4 - len(often), 20)
                )
                lines.append([(f"{mark} ", MARK_ROLES[mark]), (name, ""), (often, "dim")])
        return lines

    def _row_details(self, listing: Listing, row: SheetRow[Any]) -> list[Line]:
        """A name of thousands of characters would push all else out; `i` shows it whole."""
        most = self.table.size.width * (1 if self.screen.size.height < 32 else 3) - 8

        def fit(text: str, role: str) -> str:
            if role == "bold" and "<" in text:
                return within(most, lambda letters: shortened(text, letters))
            return text[:1000]

        lines = islice(listing.sheet.details(row), _DETAIL_LINES)
        return [[(fit(text, role), role) for text, role in line] for line in lines]

    def _show_details(self, lines: list[Line], position: str) -> None:
        self._detail_lines.show(lines)
        self._details.scroll_home(animate=False)
        self._box.border_subtitle = position

    def scroll_details(self, step: int) -> None:
        self._details.scroll_relative(y=step * max(self._details.size.height - 1, 1), animate=False)
