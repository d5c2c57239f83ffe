"""Text files that stand where a library is expected."""

import re

from offscope.model import File, Gap
from offscope.names.paths import looks_binary
from offscope.names.text import decode
from offscope.parsers.base import Context
from offscope.parsers.window import Window

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_SCRIPT = re.compile(r"\s*(?:\w+\s*\([^()]*\)\s*;?\s*)*?(?:GROUP|INPUT)\s*\((.*)\)", re.DOTALL)


def read(data: Window, context: Context) -> File | None:
    if not context.named and not looks_binary(context.name):
        return None
    text = decode(data.peek(4096))
    if text.startswith("version https://git-lfs."):
        why = "a Git LFS pointer: the real file was never fetched. Run `git lfs pull`"
        return File(path="", format="lfs-pointer", gaps=(Gap("file", "external", why),))
    if found := _SCRIPT.match(_COMMENT.sub("", text)):
        words = re.findall(r"[^\s(),;]+", found[1])
        names = ", ".join(word for word in words if word not in ("AS_NEEDED", "GROUP", "INPUT"))
        why = f"a GNU linker script, not a library. Give one of the files that it names: {names}"
        return File(path="", format="linker-script", gaps=(Gap("file", "external", why),))
    return None
