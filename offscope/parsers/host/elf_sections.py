"""A host file's section headers, from pyelftools."""

from typing import Any

from elftools.elf import enums

from offscope.parsers.window import Window

_FIELDS = "sh_flags sh_addr sh_offset sh_size sh_link sh_info sh_addralign sh_entsize".split()
_TYPE_NUMBERS = {
    name: number
    for table, numbers in vars(enums).items()
    if table.startswith("ENUM_SH_TYPE")
    for name, number in numbers.items()
}


def section_headers(table: Window, structs: Any) -> list[tuple[Any, ...]]:
    """The fields of each header as numbers, in the specification's order.

    This asks pyelftools' parser of headers, and not its `ELFFile`. That imports all of its DWARF
    reader, and parses the content of some sections at once: 80 ms for libLLVM's hash table.
    """
    header = structs.Elf_Shdr
    sections = map(header.parse, table.chunks(header.sizeof()))
    return [
        (s["sh_name"], _TYPE_NUMBERS.get(s["sh_type"], s["sh_type"]), *(s[key] for key in _FIELDS))
        for s in sections
    ]
