"""The bytes of what a row stands for."""

from typing import NamedTuple

from offscope import pipeline
from offscope.model import Image, Section
from offscope.names.demangle import readable
from offscope.parsers.window import Window
from offscope.views.sheets.sheet import Payload
from offscope.views.tui.session import Session

_TEXT_FORMATS = ("ptx", "llvm-ir", "text", "properties")
_NOT_AT_HAND = "its input is a snapshot, or has changed since it was read (r reads it again)"


class NoBytes(Exception):
    """The message is for the user."""


class ShownBytes(NamedTuple):
    side: str | None  # what its side is called; None where nothing is compared
    name: str
    data: Window
    is_text: bool = False
    remark: str = ""


def content_of(payload: Payload, session: Session) -> ShownBytes:
    """Slow, since a file may have to be unpacked from its package."""
    part, file = payload.part, payload.file
    side = payload.side.of(*session.side_words) if len(session.sides) > 1 else None
    which = f"the {side} {file.name}" if side else file.name
    if isinstance(part, Image):
        data = session.store.data(part)
    else:
        source = payload.side.of(session.sides[0], session.sides[-1])
        data = pipeline.fetch(source.path, file, session.options.max_size)
    if data is None:
        raise NoBytes(f"The bytes of {which} cannot be shown: {_NOT_AT_HAND}.")
    if isinstance(part, Image):
        name = f"{part.target or part.format} image of {file.name}"
        return ShownBytes(side, name, data, is_text=part.format in _TEXT_FORMATS)
    if isinstance(part, Section):
        start = min(part.offset or 0, data.size)
        section = data.window(start, min(part.size, data.size - start), "the section")
        return ShownBytes(side, f"{part.name} of {file.name}", section)
    name = readable(part.bare)
    if not (variable := pipeline.fetch_variable(data, file, part)):
        raise NoBytes(f"{name} has no bytes in {which}: it starts as zeros.")
    remark = "The loader fills in any pointers later."
    if not variable.is_sized:
        remark = (
            "Its size is not recorded, so this goes on to the next export or the section's end."
        )
    return ShownBytes(side, f"{name} in {file.name}", variable.data, remark=remark)
