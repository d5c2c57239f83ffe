"""From an image's bytes to its kernels' bodies and listings, whatever its format."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from offscope.assembly import Assembly, NoListing
from offscope.model import Body, Image
from offscope.parsers.window import Malformed, ReadError, Window

WALKED_LATER = ("spirv", "ptx", "amdgpu")
"""These take too long to walk while they are read, since most are equal on both sides."""


class Walker(Protocol):
    def body(self, kernel: str) -> Body: ...


@contextmanager
def _decoding() -> Iterator[None]:
    """The walkers trust operand counts and ids, since checking each would double their time."""
    try:
        yield
    except (LookupError, RecursionError, OverflowError, ValueError):
        raise Malformed("its instructions are not well formed") from None


def _open(image: Image, data: Window) -> Walker:
    if image.format == "spirv":
        from offscope.parsers.code.spirv import Spirv

        return Spirv(data)
    if image.format == "ptx":
        from offscope.parsers.code.ptx import Ptx

        return Ptx(data)
    from offscope.parsers.code.amdgpu import Amdgpu
    from offscope.parsers.host.elf_file import ElfFile

    return Amdgpu(ElfFile(data), image.target)


def bodies(image: Image, data: Window) -> dict[str, Body | str]:
    """By kernel, its body or why it has none. For the formats that are `WALKED_LATER`."""
    try:
        with _decoding():
            code = _open(image, data)
    except ReadError as error:
        return {kernel.name: str(error) for kernel in image.kernels}
    found: dict[str, Body | str] = {}
    for kernel in image.kernels:
        try:
            with _decoding():
                found[kernel.name] = code.body(kernel.name)
        except ReadError as error:
            found[kernel.name] = str(error)
    return found


def listing(image: Image, data: Window, kernel: str) -> Assembly:
    """With its callees and tables. Raises `NoListing`."""
    from offscope.parsers.code import disassemblers
    from offscope.parsers.code.ptx import Ptx
    from offscope.parsers.code.spirv import Spirv

    try:
        with _decoding():
            match image.format:
                case "spirv":
                    return Spirv(data).listing(kernel)
                case "ptx":
                    return Ptx(data).listing(kernel)
                case "cubin":
                    return disassemblers.sass(data, image.target, kernel)
                case "amdgpu":
                    return disassemblers.amdgpu(data, image.target, kernel)
    except ReadError as error:
        raise NoListing(f"It cannot be listed: {error}.") from None
    raise NoListing(f"offscope cannot list {image.format} code. `offscope extract` writes it out.")
