"""A kernel's code as text, for people to read."""

from typing import NamedTuple


class Part(NamedTuple):
    """The kernel, a function that it calls, or a table."""

    name: str
    lines: list[str]


class Assembly(NamedTuple):
    parts: list[Part]
    # A pattern for words that a compiler may choose freely: labels and virtual registers.
    names: str = ""
    # A pattern for what differs easily but still matters: real registers, and offsets.
    registers: str = ""


class NoListing(Exception):
    """The message says why not, and what would help."""
