"""A `.sym` file of sycl-post-link, alone.

libtool's lists of exports have that suffix too, so only the names of kernels make it one.
"""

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
    names = text.split()
    if not _has_kernels(names):
        return None
    image = Image(
        container="file",
        model="sycl",
        target="unknown",
        format="symbols",
        size=len(raw),
        sha256=hashlib.sha256(raw).hexdigest(),
        kernels=tuple(map(Kernel, names)),
    )
    return File(path="", format="post-link-symbols", images=(image,))


def _has_kernels(names: list[str]) -> bool:
    """A kernel is called as its type's name is, `_ZTS...`. A library exports that with a `_ZTI...`."""
    if any(name.startswith(("_ZTI", "_ZTV")) for name in names):
        return False
    return any(re.match(r"_ZTS|__omp_offloading_|(_Z\w*)?__sycl_kernel_", name) for name in names)
