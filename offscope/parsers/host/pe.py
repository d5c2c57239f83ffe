"""PE images. pefile reads the headers, the sections and the export table."""

from struct import Struct
from typing import Any

import pefile

from offscope.model import Facts, File, Gap, Section
from offscope.names.text import decode
from offscope.parsers.base import Context, Host, Memory, RawSection
from offscope.parsers.host import coff, pe_tables
from offscope.parsers.host.pe_exports import ExportDirectory
from offscope.parsers.window import Malformed, ReadError, Window

_EXPORT, _IMPORT, _CERTIFICATE, _LOAD_CONFIG, _DELAY_IMPORT = 0, 1, 4, 10, 13
_U32 = Struct("<I")
_COUNTS = Struct("<4s2xH12xH")


def read(data: Window, context: Context) -> Host:
    pe = opened(data)
    header, optional = pe.FILE_HEADER, pe.OPTIONAL_HEADER
    wide = optional.Magic == pefile.OPTIONAL_HEADER_MAGIC_PE_PLUS
    directories = {i: (d.VirtualAddress, d.Size) for i, d in enumerate(optional.DATA_DIRECTORY)}
    gaps: list[Gap] = []
    strings = None
    try:
        # A tool that renames a DLL's imports may leave this pointing into a section.
        end = max((s.PointerToRawData + s.SizeOfRawData for s in pe.sections), default=0)
        if header.PointerToSymbolTable >= max(end, 1):
            strings = coff.string_table(
                data, header.PointerToSymbolTable + 18 * header.NumberOfSymbols
            )
        for section in pe.sections:
            if section.SizeOfRawData:
                what = f"section {decode(section.Name.rstrip(bytes(1)))}"
                data.window(section.PointerToRawData, section.SizeOfRawData, what)
        if (signature := directories.get(_CERTIFICATE)) and all(signature):
            data.window(*signature, "the signature")
    except ReadError as error:
        gaps.append(error.gap("sections"))

    sections, raw, ranges = [], [], []
    for section in pe.sections:
        name = (
            coff.long_name(section.Name, strings) if strings else decode(section.Name.rstrip(b"\0"))
        )
        size = section.Misc_VirtualSize or section.SizeOfRawData
        at = section.get_PointerToRawData_adj()
        stored = min(size, section.SizeOfRawData, data.size - at)
        content = data.window(at, stored, name) if stored > 0 else None
        flags = section.Characteristics
        sections.append(Section(name, size, coff.section_flags(flags), at if content else None))
        raw.append(RawSection(name, content, True, bool(flags & coff.EXECUTE)))
        if content:
            ranges.append((section.get_VirtualAddress_adj(), content))
    if not gaps and any(s.name == ".debug_info" for s in raw) and not raw[0].data:
        why = "a separate debug file: the export table is in the library that it describes"
        return Host(File(path="", format="debug-file", gaps=(Gap("file", "external", why),)))
    code = [
        range(s.VirtualAddress, s.VirtualAddress + max(s.Misc_VirtualSize, s.SizeOfRawData))
        for s in pe.sections
        if s.Characteristics & coff.EXECUTE
    ]
    tables = pe_tables.Tables(Memory(ranges, {}), code, wide, optional.ImageBase)
    linker, linker_version = _linker(pe, data)

    fields: dict[str, Any] = {}
    machine, dll_name = coff.MACHINES.get(header.Machine, f"{header.Machine:#06x}"), None
    try:
        if directories.get(_EXPORT, (0, 0))[0]:
            directory = ExportDirectory(tables, *directories[_EXPORT])
            dll_name, fields["exports"] = directory.dll_name, directory.exports(pe)
        if machine == "arm64" and (config := directories.get(_LOAD_CONFIG, (0, 0))[0]):
            entry = optional.DATA_DIRECTORY[_EXPORT].get_file_offset()
            starts = [section.VirtualAddress for section in pe.sections]
            if view := tables.ec_view(config, starts, entry, directories[_EXPORT]):
                machine = "arm64x"
                fields["ec_exports"] = ExportDirectory(tables, *view).exports(pe) if view[0] else ()
    except ReadError as error:
        gaps.append(error.gap("exports"))
    try:
        imports = tables.imports(directories.get(_IMPORT, (0, 0))[0])
        if delay := directories.get(_DELAY_IMPORT, (0, 0))[0]:
            imports += tables.delay_imports(delay)
        elif linker == "GNU ld":
            imports += tables.unlisted_delay_imports()
        fields["imports"] = tuple(imports)
        fields["needed"] = tuple(dict.fromkeys(item.library for item in imports))
    except ReadError as error:
        gaps.append(error.gap("imports"))

    facts = Facts(
        type="shared library" if header.Characteristics & 0x2000 else "executable",
        machine=machine,
        bits=64 if wide else 32,
        byte_order="little",
        dll_name=dll_name,
        linker=linker,
        linker_version=linker_version,
        lowest_system=_lowest_windows(optional),
    )
    file = File(
        path="", format="pe", facts=facts, sections=tuple(sections), gaps=tuple(gaps), **fields
    )

    def memory() -> Memory:
        return Memory(((optional.ImageBase + at, content) for at, content in ranges), {})

    return Host(file, raw, memory if wide else None)


def _lowest_windows(optional: Any) -> str:
    """Linkers ask for 4.0 to 6.0 by default, which every Windows in use exceeds."""
    version = optional.MajorSubsystemVersion, optional.MinorSubsystemVersion
    return "{}.{}".format(*max(version, (6, 0)))


def opened(data: Window) -> Any:
    # pefile pads headers that are cut short, and collects garbage when it fails: check first.
    (start,) = data.unpack(_U32, 0x3C, "the DOS header")
    signature, sections, optional_size = data.unpack(_COUNTS, start, "the PE header")
    if signature != b"PE\0\0":
        raise Malformed("a DOS header with no PE header after it")
    data.window(start + 24, optional_size + 40 * sections, "the section table")
    whole = data.size == len(data.buffer)
    try:
        pe = pefile.PE(data=data.buffer if whole else data.copy(), fast_load=True)
    except pefile.PEFormatError as error:
        raise Malformed(f"not a valid PE file: {error.value}") from None
    if len(pe.sections) != sections:
        raise Malformed(f"only {len(pe.sections)} of {sections} section headers are valid")
    return pe


def _linker(pe: Any, data: Window) -> tuple[str | None, str | None]:
    major, minor = pe.OPTIONAL_HEADER.MajorLinkerVersion, pe.OPTIONAL_HEADER.MinorLinkerVersion
    if b"Rich" in data.peek(min(pe.DOS_HEADER.e_lfanew, 4096)):
        return "Microsoft", f"{major}.{minor}"
    if (major, minor) == (14, 0):
        return "lld", None  # every release says 14.0
    if major == 14:
        return None, f"{major}.{minor}"  # A tool has removed Microsoft's mark, or none was written.
    return ("GNU ld", f"{major}.{minor}") if major == 2 and minor >= 10 else (None, None)
