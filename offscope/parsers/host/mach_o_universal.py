"""Apple's universal files, which hold a Mach-O file or a static library for each machine."""

from collections.abc import Iterator
from struct import Struct

from offscope.parsers.base import Context, Member
from offscope.parsers.window import Window

_HEADER = Struct(">II")
_ENTRIES = {0xCAFEBABE: Struct(">8xII4x"), 0xCAFEBABF: Struct(">8xQQ8x")}


def is_universal(data: Window) -> bool:
    return data.peek(3) == b"\xca\xfe\xba"


def slices(data: Window) -> list[Window]:
    magic, count = data.unpack(_HEADER, 0, "the universal header")
    rows = data.table(_ENTRIES[magic], _HEADER.size, count, "the table of machines")
    return [data.window(offset, size, "a machine's code") for offset, size in rows]


def read(data: Window, context: Context) -> Iterator[Member]:
    """A universal static library, as an archive of archives."""
    return (Member(f"slice {number}.a", part) for number, part in enumerate(slices(data)))
