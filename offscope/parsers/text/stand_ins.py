"""Text files that stand where a library is expected."""

import re

from offscope.model import File, Gap, Part
from offscope.names.paths import looks_binary
from offscope.names.text import file_text
from offscope.parsers.base import Context
from offscope.parsers.window import Window

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SCRIPT = re.compile(r"\s*(?:\w+\s*\([^()]*\)\s*;?\s*)*?(?:GROUP|INPUT)\s*\((.*)\)", re.DOTALL)


def lfs_gap(data: Window, part: Part) -> Gap | None:
    if not file_text(data.peek(64)).startswith("version https://git-lfs."):
        return None
    return Gap(
        part, "external", "a Git LFS pointer: the real file was never fetched. Run `git lfs pull`"
    )


def read(data: Window, context: Context) -> File | None:
    if not context.named and not looks_binary(context.name):
        return None
    if gap := lfs_gap(data, "file"):
        return File(path="", format="lfs-pointer", gaps=(gap,))
    if found := _SCRIPT.match(_COMMENT.sub("", file_text(data.peek(4096)))):
        words = re.findall(r"[^\s(),;]+", found[1])
        names = ", ".join(word for word in words if word not in ("AS_NEEDED", "GROUP", "INPUT"))
        why = f"a GNU linker script, not a library. Give one of the files that it names: {names}"
        return File(path="", format="linker-script", gaps=(Gap("file", "external", why),))
    return None
