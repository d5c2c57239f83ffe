"""PTX, NVIDIA's virtual instruction set. Its register counts mean nothing, so none are given."""

import re
from itertools import zip_longest

from offscope.model import Image, Kernel, Value
from offscope.names.targets import dimensions
from offscope.names.text import decode, file_text
from offscope.parsers.base import Code
from offscope.parsers.code.ptx import stub
from offscope.parsers.images.ptx_parameters import parameters
from offscope.parsers.window import Truncated, Window

_ASIDE = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"|\.loc\s[^\n]*', re.DOTALL)
_ENTRY = re.compile(rb"\.entry\s+([\w$%]+)([^{;]*)([{;]?)")
_FUNCTION = re.compile(rb"\.(extern|visible|weak)\s+\.func\s*(?:\([^(){};]*\)\s*)?([\w$%]+)")
_LIMIT = re.compile(rb"\.(maxntid|reqntid|reqnctapercluster|maxclusterrank)\s+([\d, ]+)")
# Each with its number of dimensions.
_LIMITS = {
    b"maxntid": ("launch bound", 3),
    b"reqntid": ("work-group size", 3),
    b"reqnctapercluster": ("cluster size", 3),
    b"maxclusterrank": ("cluster bound", 1),
}


def _limits(head: bytes) -> tuple[str, ...]:
    found = []
    for directive, text in _LIMIT.findall(head):
        limit, count = _LIMITS[directive]
        sizes = [*map(int, re.findall(rb"[0-9]{1,9}", text)), 1, 1]
        found.append(f"{limit} {dimensions(sizes[:count])}")
    if b".explicitcluster" in head and b".reqnctapercluster" not in head:
        found.append("cluster launch")
    return tuple(sorted(found))


def read(data: Window) -> Code:
    raw = file_text(data.copy()).encode()
    text = _ASIDE.sub(b"", raw)
    target = re.search(rb"\.target\s+\w+?_(\w+)\s*[,\n]", text)
    if not target or text.count(b"{") > text.count(b"}"):
        raise Truncated("the PTX ends early")
    kernels = {}
    letters = text.decode("latin-1")  # so that positions stay as they are
    entries = list(_ENTRY.finditer(text))
    for entry, following in zip_longest(entries, entries[1:]):
        name, head, end = entry.groups()
        if not end:
            raise Truncated("the PTX ends inside a kernel's parameters")
        if end == b"{":
            limit = following.start() if following else len(text)
            # Functions may lie between two kernels, and use the same registers.
            function = text.find(b".func", entry.end(), limit)
            kernels[name] = Kernel(
                name.decode(),
                requires=_limits(head),
                stub=stub(letters, entry.end() - 1),
                parameters=parameters(head, text, entry.end(), limit if function < 0 else function),
            )
    facts: dict[str, Value] = {}
    if found := re.search(rb"\.version\s+([\d.]+)", text):
        facts["PTX version"] = found[1].decode()
    if found := re.search(rb"\.address_size\s+(32|64)", text):
        facts["pointer width"] = int(found[1])
    functions = _FUNCTION.findall(text)
    banner = re.search(rb"Cuda compilation tools, [^\r\n]*", raw[:1024])
    return Code(
        Image(
            model="cuda",
            target=f"compute_{target[1].decode()}",
            producer=decode(banner[0]) if banner else None,
            defined=tuple(sorted({name.decode() for how, name in functions if how != b"extern"})),
            undefined=tuple(sorted({name.decode() for how, name in functions if how == b"extern"})),
            kernels=tuple(kernels.values()),
            facts=facts,
        )
    )
