"""A host file's section headers, from pyelftools."""

from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf import enums
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import Section

from offscope.parsers.window import Malformed, Stream, Window

_FIELDS = "sh_flags sh_addr sh_offset sh_size sh_link sh_info sh_addralign sh_entsize".split()
_TYPE_NUMBERS = {
    name: number
    for table, numbers in vars(enums).items()
    if table.startswith("ENUM_SH_TYPE")
    for name, number in numbers.items()
}


class _HeadersOnly(ELFFile):
    def _make_section(self, section_header: Any) -> Section:
        """Its own kinds of section parse their content at once: 80 ms for libLLVM's hash table."""
        return Section(section_header, "", self)


def section_headers(data: Window) -> list[tuple[Any, ...]]:
    """The fields of each header as numbers, in the specification's order."""
    stream: Any = Stream(data)
    try:
        sections = list(_HeadersOnly(stream).iter_sections())
    except ELFError as error:
        raise Malformed(f"the section headers are not valid ({error})") from None
    return [
        (s["sh_name"], _TYPE_NUMBERS.get(s["sh_type"], s["sh_type"]), *(s[key] for key in _FIELDS))
        for s in sections
    ]
