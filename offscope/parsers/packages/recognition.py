"""Whether a file is a package, or a compressed file that is worth unpacking."""

import re

from offscope.model import File, Gap
from offscope.names.paths import looks_binary
from offscope.names.text import first_bytes
from offscope.parsers import formats
from offscope.parsers.packages.base import compression_of, unpacked
from offscope.parsers.text.stand_ins import lfs_gap
from offscope.parsers.window import ReadError, Window

PACKAGE_NAME = re.compile(
    r"\.(whl|zip|conda|deb|rpm|nupkg|tar|t[gx]z|tbz2?|tzst|tar\.(gz|bz2|xz|zst))$", re.IGNORECASE
)
_COMPRESSED_NAME = re.compile(r"\.(gz|bz2|xz|zst)$", re.IGNORECASE)


def _unpacked_head(data: Window) -> Window:
    try:
        return Window(unpacked(data)(512))
    except ReadError:
        return Window(b"")


def package_format(data: Window) -> formats.Format | None:
    if compression_of(data):
        found = formats.binary_format(_unpacked_head(data))
        return found if found and found.name == "tar" else None
    found = formats.binary_format(data)
    return found if found and found.role == "package" else None


def no_package(path: str, data: Window) -> File:
    """For a file that is only named like a package. What it should hold is in doubt."""
    start = first_bytes(data.peek(8))
    why = f"it is named like a package, but is damaged or none (it starts with {start})"
    gap = (
        Gap("members", "malformed", why)
        if data.size
        else Gap("members", "empty", "the file is empty")
    )
    return File(path=path, format="package", gaps=(lfs_gap(data, "members") or gap,))


def holds_input(path: str, data: Window) -> bool:
    """Whether a compressed member is worth unpacking. Any other is compared by its hash."""
    inner = _COMPRESSED_NAME.sub("", path)
    if inner != path and (looks_binary(inner) or inner.endswith(".log")):
        return True
    found = formats.binary_format(_unpacked_head(data))
    return bool(found and found.role != "package")
