"""`ar` archives: GNU, BSD, Microsoft and thin."""

import re
from collections.abc import Iterator
from struct import Struct

from offscope.model import Gap
from offscope.names.text import decode
from offscope.parsers.base import Context, Member
from offscope.parsers.window import Malformed, Truncated, Window

_HEADER = Struct("16s32x10s2s")
_INDEXES = ("/", "/SYM64/", "/<ECSYMBOLS>/", "/<HYBRIDMAP>/", "/<XFGHASHMAP>/")
_NAME_END = re.compile(rb"/?\n|\0")


def members(data: Window) -> Iterator[tuple[str, Window | None]]:
    """Every member but the indexes. Those of a thin archive have no bytes here."""
    thin = data.peek(8) == b"!<thin>\n"
    at, long_names, last_indexed = 8, Window(b""), None
    while at < data.size:
        raw_name, raw_size, end = data.unpack(_HEADER, at, "a member's header")
        if end != b"`\n" or not raw_size.strip().isdigit():
            raise Malformed(f"no valid member header at {at:#x}")
        name, size = decode(raw_name).rstrip(" "), int(raw_size)
        at += _HEADER.size
        stored = not thin or name in _INDEXES or name == "//"
        content = data.window(at, size, f"member {name}") if stored else None
        if stored:
            at += size + size % 2
        if content and name == "//":
            long_names = content
        elif content and name in _INDEXES:
            if name == "/" and last_indexed is None:
                last_indexed = _last_indexed(content)
        else:
            if re.fullmatch(r"/[0-9]+", name):
                text = long_names.window(int(name[1:]), None, "a member's name").peek(4096)
                name = decode(_NAME_END.split(text, 1)[0])
            elif content and re.fullmatch(r"#1/[0-9]+", name):
                length = int(name[3:])
                name = decode(content.read(0, length, "a member's name").rstrip(b"\0"))
                content = content.window(length, None, name)
            if not name.startswith("__.SYMDEF"):
                yield name.removesuffix("/"), content
    # Nothing else shows that an archive was cut between two members.
    if last_indexed and last_indexed >= data.size:
        raise Truncated(f"the index lists a member at {last_indexed:#x}, past the end")


def _last_indexed(index: Window) -> int:
    layout = Struct(">I")
    (count,) = index.unpack(layout, 0, "the symbol index") if index.size else (0,)
    return int(max(index.table(layout, 4, count, "the symbol index"))[0]) if count else 0


def read(data: Window, context: Context) -> Iterator[Member | Gap]:
    for name, content in members(data):
        if found := content or context.sibling(name):
            yield Member(name, found)
        else:
            yield Gap("members", "external", f"a thin archive, whose member {name} is not there")
