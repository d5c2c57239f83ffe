"""What a line of the summary has to fit."""

from collections.abc import Iterable
from typing import NamedTuple

from offscope.names.cells import cell_width


class Room(NamedTuple):
    """The width for a line's text, and the words that differ from view to view."""

    width: int = 90
    arrow: str = "->"
    lister: str = "--all"  # what lists the changes that are only counted
    how_to_add_debug: str = "see --debug"

    def change(self, *values: object) -> str:
        """From the old value to the new, or one value if it stayed the same."""
        texts = (f"{value:,}" if isinstance(value, int) else str(value) for value in values)
        return f" {self.arrow} ".join(dict.fromkeys(texts))

    def packed(self, clauses: Iterable[str]) -> list[str]:
        """As many clauses in a line as fit."""
        lines: list[str] = []
        for clause in clauses:
            if lines and cell_width(f"{lines[-1]}; {clause}") <= self.width:
                lines[-1] += f"; {clause}"
            else:
                lines.append(clause)
        return lines
