"""Widths in terminal cells as Rich counts them, since it draws the TUI. A Chinese letter takes two."""

from collections.abc import Callable

from rich.cells import cell_len

from offscope.names.text import printable


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(printable(text))


def within(width: int, shorten: Callable[[int], str]) -> str:
    """For a way of shortening that counts letters: the most of them that fit into `width` cells."""
    letters, text = width, shorten(width)
    while letters > 1 and (excess := width_of(text) - width) > 0:
        letters = max(letters - (excess + 1) // 2, 1)
        text = shorten(letters)
    return text
