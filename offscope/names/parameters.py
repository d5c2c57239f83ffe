"""The notation for a kernel's parameters, which is the same for every format.

A number is a width in bits: `i32`, `f64`, the vector `f32x4`, and `b192` for bytes of which only
the size is known. `ptr` is a pointer of 64 bits, and `ptr32` one of 32. `local`, `image`, `sampler`,
`pipe` and `queue` are OpenCL's, and have no size. `?` is a parameter of which nothing is known.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

Parameters = tuple[str, ...]

UNKNOWN = "?"
_SIZED = re.compile(r"(?:[ifb]|ptr)(\d{1,20})(?:x(\d{1,10}))?")
_OPENCL_TYPE = re.compile(r"(?:u|unsigned )?(char|short|int|long|half|float|double)(\d{1,2})?")
_OPENCL_SCALARS = {"char": "i8", "short": "i16", "int": "i32", "long": "i64"}
_OPENCL_SCALARS |= {"half": "f16", "float": "f32", "double": "f64"}


def untyped(size: int) -> str:
    return f"b{8 * size}"


def is_untyped(parameter: str) -> bool:
    return parameter.startswith("b")


def pointer(size: int) -> str:
    return "ptr" if size == 8 else f"ptr{8 * size}"


@lru_cache(maxsize=1024)
def size_of(parameter: str) -> int | None:
    """In bytes. A vector of three takes the room of four."""
    if parameter == "ptr":
        return 8
    if not (found := _SIZED.fullmatch(parameter)):
        return None
    count = int(found[2] or 1)
    return int(found[1]) // 8 * (4 if count == 3 else count)


def by_value(type_name: str, size: int) -> str:
    """Of a struct or a typedef, only the size is known."""
    if found := _OPENCL_TYPE.fullmatch(type_name):
        parameter = _OPENCL_SCALARS[found[1]] + (f"x{found[2]}" if found[2] else "")
        if size_of(parameter) == size:
            return parameter
    return untyped(size)


def differing_places(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """The positions at which two lists are known to disagree, with those that only one has."""
    found = [at for at, pair in enumerate(zip(old, new, strict=False)) if not _agree(*pair)]
    return found + list(range(min(len(old), len(new)), max(len(old), len(new))))


def _agree(old: str, new: str) -> bool:
    if old == new or UNKNOWN in (old, new):
        return True
    return (is_untyped(old) or is_untyped(new)) and size_of(old) == size_of(new)


def detail_in(parameters: Sequence[str]) -> int:
    """How many of them have a known class."""
    return sum(not is_untyped(each) and each != UNKNOWN for each in parameters)
