"""What the ELF-based device formats share."""

from typing import Annotated

from msgspec import Meta

from offscope.parsers.host.elf_file import SHT_NOBITS, ElfFile
from offscope.parsers.window import OverLimit, Truncated, Window

Count = Annotated[int, Meta(ge=0)]
"""Of registers or bytes, in a kernel's metadata."""


def open_elf(data: Window) -> ElfFile:
    """With its tables checked, since they come last and a cut file loses them."""
    elf = ElfFile(data)
    if not elf.sections:
        raise Truncated("the image has no section headers")
    header = elf.header
    data.window(header.e_phoff, header.e_phnum * header.e_phentsize, "the program header table")
    read = (
        s
        for s in elf.sections
        if s.type != SHT_NOBITS and s.name.startswith((".text", ".nv.info", ".note"))
    )
    if sum(section.size for section in read) > data.size:
        raise OverLimit("its sections overlap")
    return elf


def code_digest(code: Window) -> str:
    return code.sha256()[:16]
