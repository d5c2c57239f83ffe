"""The parameters of a PTX kernel."""

import re
from functools import lru_cache

from offscope.names.parameters import UNKNOWN, Parameters, pointer, size_of, untyped

_PARAMETER = re.compile(rb"\.param\b([^,()\[]*+)(?:\[\s*(\d{1,9})\s*\])?")
_TYPE = re.compile(rb"\.([usfb])(8|16|32|64|128)\b")
_REFERENCES = {b".texref": "image", b".surfref": "image", b".samplerref": "sampler"}
_LOAD = re.compile(rb"ld\.param(?:::entry)?\.[ub](?:64|32)\s+(%\w+),\s*\[([\w$%]+)\]")
_AS_ADDRESS = re.compile(rb"cvta\.to\.global\.u(?:64|32)\s+%\w+,\s*(%\w+)")


def parameters(head: bytes, text: bytes, start: int, end: int) -> Parameters:
    """`head` follows the kernel's name, and its body lies between those positions of `text`."""
    # Before sm_100, nvcc declares a pointer as an integer, and only its use shows what it is.
    addresses = set(_AS_ADDRESS.findall(text, start, end))
    pointers = {name for register, name in _LOAD.findall(text, start, end) if register in addresses}
    found = []
    for declaration, count in _PARAMETER.findall(head):
        *words, name = declaration.split() or [b""]
        found.append(_parameter(b" ".join(words), count, name in pointers))
    return _shared(tuple(found))


@lru_cache(maxsize=4096)
def _shared(found: Parameters) -> Parameters:
    """Thousands of kernels have the same list, and one copy of it is enough."""
    return found


@lru_cache(maxsize=1024)
def _parameter(words: bytes, count: bytes, is_address: bool) -> str:
    for word, name in _REFERENCES.items():
        if word in words:
            return name
    if not (found := _TYPE.search(words)):
        return UNKNOWN
    # Signedness is left out, since compilers declare every integer as unsigned.
    letter = "i" if found[1] in b"us" else found[1].decode()
    scalar = letter + found[2].decode()
    size = size_of(scalar) or 0
    if count:
        return untyped(size * int(count))
    if b".shared" in words:
        return "local"
    return pointer(size) if is_address or b".ptr" in words else scalar
