"""PTX, NVIDIA's virtual instruction set. Its register counts mean nothing, so none are given."""

import re

from offscope.model import Image, Kernel, Value
from offscope.names.targets import dimensions
from offscope.names.text import decode, file_text
from offscope.parsers.base import Code
from offscope.parsers.code.ptx import stub
from offscope.parsers.window import Truncated, Window

_ASIDE = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|"[^"\n]*"|\.loc\s[^\n]*', re.DOTALL)
_ENTRY = re.compile(rb"\.entry\s+([\w$%]+)([^{;]*)([{;]?)")
_FUNCTION = re.compile(rb"\.(extern|visible|weak)\s+\.func\s*(?:\([^(){};]*\)\s*)?([\w$%]+)")
_BOUND = re.compile(rb"\.(maxntid|reqntid)\s+([\d, ]+)")
_BOUNDS = {b"maxntid": "launch bound", b"reqntid": "work-group size"}


def read(data: Window) -> Code:
    raw = file_text(data.copy()).encode()
    text = _ASIDE.sub(b"", raw)
    target = re.search(rb"\.target\s+\w+?_(\w+)\s*[,\n]", text)
    if not target or text.count(b"{") > text.count(b"}"):
        raise Truncated("the PTX ends early")
    kernels = {}
    letters = text.decode("latin-1")  # so that positions stay as they are
    for entry in _ENTRY.finditer(text):
        name, head, end = entry.groups()
        if not end:
            raise Truncated("the PTX ends inside a kernel's parameters")
        requires = [
            f"{_BOUNDS[kind]} {dimensions([*map(int, re.findall(rb'[0-9]{1,9}', sizes)), 1, 1][:3])}"
            for kind, sizes in _BOUND.findall(head)
        ]
        if end == b"{":
            shape = stub(letters, entry.end() - 1)
            kernels[name] = Kernel(name.decode(), requires=tuple(requires), stub=shape)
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
