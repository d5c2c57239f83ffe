"""The text form of a Clang offload bundle."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from offscope.model import Gap
from offscope.names.text import decode
from offscope.parsers.base import Context, Entry
from offscope.parsers.containers.bundle import image_for
from offscope.parsers.window import Truncated, Window

_MARKER = re.compile(rb"^(?:;|#|//) __CLANG_OFFLOAD_BUNDLE____(START|END)__ (\S+)\r?\n?", re.M)


def read(data: Window, context: Context) -> Iterator[Entry | Gap]:
    text = data.copy()
    markers = _MARKER.finditer(text)
    for index, start in enumerate(markers):
        end = next(markers, None)
        if not end or (start[1], end[1], end[2]) != (b"START", b"END", start[2]):
            raise Truncated(f"the entry {decode(start[2])} has no end marker")
        if image := image_for(decode(start[2]), f"entry {index}"):
            content = Window(text, start.end(), end.start() - start.end())
            # Assembly and preprocessed source are compared by hash.
            opaque = b"; ModuleID" not in content.peek(64)
            yield Entry(content, replace(image, format="text") if opaque else image, opaque=opaque)
