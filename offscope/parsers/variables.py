"""The bytes that an exported variable has in its file, before the loader relocates any."""

from typing import NamedTuple

from offscope.model import Export, File
from offscope.parsers.base import Memory
from offscope.parsers.host import mach_o_universal, pe
from offscope.parsers.host.elf_dynamic import Dynamic
from offscope.parsers.host.elf_file import ElfFile
from offscope.parsers.host.mach_o import Thin
from offscope.parsers.host.pe_exports import ExportDirectory
from offscope.parsers.host.pe_tables import Tables
from offscope.parsers.window import ReadError, Window


class Variable(NamedTuple):
    data: Window
    is_sized: bool  # if not, it is taken to reach up to the next symbol


def variable_in(data: Window, file: File, export: Export) -> Variable | None:
    """None if it has no bytes in the file, as one that starts as zeros."""
    try:
        if file.format == "elf":
            return _of_elf(data, export)
        memory, addresses = _of_pe(data) if file.format == "pe" else _of_mach_o(data)
        if (start := addresses.get(export.bare)) is None:
            return None
        rest = memory.window(start, None, "the variable")
    except ReadError:
        return None
    size = min((at - start for at in addresses.values() if at > start), default=rest.size)
    return Variable(rest.window(0, min(size, rest.size), "the variable"), is_sized=False)


def _of_elf(data: Window, export: Export) -> Variable | None:
    dynamic = Dynamic(ElfFile(data))
    symbols = dynamic.symbols
    for index, name in enumerate(symbols.names):
        if name == export.name and symbols.section[index]:
            version = dynamic.defined_versions.get(dynamic.version_indexes[index] & 0x7FFF)
            if not export.version or version == export.version:
                found = dynamic.memory.window(symbols.value[index], symbols.size[index], name)
                return Variable(found, is_sized=True)
    return None


def _of_pe(data: Window) -> tuple[Memory, dict[str, int]]:
    headers, ranges = pe.opened(data), []
    for section in headers.sections:
        size = min(section.Misc_VirtualSize or section.SizeOfRawData, section.SizeOfRawData)
        content = data.window(section.get_PointerToRawData_adj(), size, "a section")
        ranges.append((section.get_VirtualAddress_adj(), content))
    memory, entry = Memory(ranges, {}), headers.OPTIONAL_HEADER.DATA_DIRECTORY[0]
    tables = Tables(memory, code=[], wide=False, base=0)  # The last three are for imports.
    slots = ExportDirectory(tables, entry.VirtualAddress, entry.Size).in_bulk()
    return memory, {slot.name or f"#{slot.ordinal}": slot.address for slot in slots}


def _of_mach_o(data: Window) -> tuple[Memory, dict[str, int]]:
    """Of a universal file, for its first machine."""
    thin = Thin(mach_o_universal.slices(data)[0] if mach_o_universal.is_universal(data) else data)
    ranges = [(address, content) for _, content, address in thin.sections() if content]
    return Memory(ranges, {}), {s.name: s.value for s in thin.listed() if s.section}
