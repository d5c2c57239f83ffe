"""A `.sym` file of sycl-post-link, alone. Only its name tells it from other text."""

import hashlib
import re

from offscope.model import File, Image, Kernel
from offscope.names.text import file_text
from offscope.parsers.base import Context
from offscope.parsers.window import Window


def read(data: Window, context: Context) -> File | None:
    if not context.named or not context.name.endswith(".sym"):
        return None
    raw = data.copy()
    text = file_text(raw)
    if not re.fullmatch(r"(?:[\w.$]++(?:\r?\n)*+)++", text):
        return None
    image = Image(
        container="file",
        model="sycl",
        target="unknown",
        format="symbols",
        size=len(raw),
        sha256=hashlib.sha256(raw).hexdigest(),
        kernels=tuple(map(Kernel, text.split())),
    )
    return File(path="", format="post-link-symbols", images=(image,))
