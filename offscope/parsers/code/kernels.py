"""From an image's bytes to its kernels' bodies and listings, whatever its format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Protocol

from offscope.model import Body, Image
from offscope.model.assembly import Assembly, NoListing
from offscope.parsers.window import Malformed, ReadError, Window

DECODABLE = ("spirv", "ptx", "amdgpu", "cubin")
"""They are not decoded while they are read, since most kernels are equal on both sides."""


class KernelDecoder(Protocol):
    def body(self, kernel: str) -> Body: ...


@contextmanager
def _decoding() -> Iterator[None]:
    """The decoders trust operand counts and ids, since checking each would double their time."""
    try:
        yield
    except (LookupError, RecursionError, OverflowError, ValueError):
        raise Malformed("its instructions are not well formed") from None


def _open(image: Image, data: Window) -> KernelDecoder:
    if image.format == "spirv":
        from offscope.parsers.code.spirv import Spirv

        return Spirv(data)
    if image.format == "ptx":
        from offscope.parsers.code.ptx import Ptx

        return Ptx(data)
    from offscope.parsers.host.elf_file import ElfFile

    if image.format == "cubin":
        from offscope.parsers.code.sass import Sass

        return Sass(ElfFile(data), image.target)
    from offscope.parsers.code.amdgpu import Amdgpu

    return Amdgpu(ElfFile(data), image.target)


def effort(image: Image) -> int:
    """Of decoding all of it, in bytes of SPIR-V that would take as long."""
    return image.size // 32 if image.format == "cubin" else image.size


def bodies(image: Image, data: Window, names: Iterable[str]) -> dict[str, Body | str]:
    """For each of these kernels of a `DECODABLE` image, its body or why it has none."""
    try:
        with _decoding():
            code = _open(image, data)
    except ReadError as error:
        return dict.fromkeys(names, str(error))
    found: dict[str, Body | str] = {}
    for name in names:
        try:
            with _decoding():
                found[name] = code.body(name)
        except ReadError as error:
            found[name] = str(error)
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
    raise NoListing(f"offscope cannot list {image.format} code, but it can extract the image.")
