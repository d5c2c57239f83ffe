"""Intel's older GPU binaries and its CPU binaries. Their kernels come from the IR inside."""

from offscope.model import Image
from offscope.parsers.base import Code, Member
from offscope.parsers.images.device_elf import open_elf
from offscope.parsers.window import Window

_X86_64 = 62


def read(data: Window) -> Code:
    elf = open_elf(data)
    inside = [Member(section.name, elf.content(section)) for section in elf.sections]
    parts = [part for part in inside if part.name in ("SPIRV Object", ".ocl.ir")]
    target = "spir64_x86_64" if elf.machine == _X86_64 else "spir64_gen"
    return Code(Image(model="opencl", target=target), parts)
