"""ELF libraries, executables and objects."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from offscope.model import Depth, Export, Facts, File, FileType, Gap, Import, Section
from offscope.names.text import decode
from offscope.parsers.base import Context, Host, Memory, RawSection
from offscope.parsers.file_bytes import FileBytes
from offscope.parsers.host import elf_dynamic as dt
from offscope.parsers.host import elf_file as ef
from offscope.parsers.host import elf_processor
from offscope.parsers.host.elf_dynamic import Dynamic
from offscope.parsers.host.elf_file import ElfFile, ElfSection, Symbols
from offscope.parsers.window import Malformed, ReadError, Unsupported, Window

_MACHINES = {3: "x86", 8: "mips", 20: "ppc", 21: "ppc64", 22: "s390", 40: "arm", 62: "x86_64"}
_MACHINES |= {183: "arm64", 243: "riscv", 258: "loongarch"}
_BINDINGS = {1: "global", 2: "weak", 10: "unique"}
_KINDS = {1: "data", 2: "function", 5: "data", 6: "tls", 10: "ifunc"}
# By st_info and st_other, so that the loop over the symbols only indexes.
_BINDING = [_BINDINGS.get(info >> 4) for info in range(256)]
_KIND = [_KINDS.get(info & 15, "other") for info in range(256)]
_VISIBILITY = [(None, "hidden", "hidden", "protected")[other & 3] for other in range(256)]
_ABSOLUTE_64 = {21: 38, 62: 1, 183: 257, 243: 2, 258: 2}
_DF_1_NOOPEN, _DF_1_PIE, _DF_STATIC_TLS = 0x40, 0x08000000, 0x10
_EM_386, _EM_PPC64, _EM_X86_64, _EM_AARCH64 = 3, 21, 62, 183
_LINKER = re.compile(r"(?:Linker: .*?(LLD)|^(mold)) ?([\d.]*)")


def read(data: Window, context: Context) -> Host:
    elf = ElfFile(data, numerous=context.in_archive)
    gaps: list[Gap] = []
    facts: dict[str, Any] = {
        "machine": _machine(elf),
        "bits": elf.bits,
        "byte_order": "little" if elf.little else "big",
    }
    sections: list[ElfSection] = []
    raw: list[RawSection] = []
    try:
        sections = [section for section in elf.sections[1:] if section.type != ef.SHT_NULL]
        for section in sections:
            content = None if section.type == ef.SHT_NOBITS else elf.content(section)
            flags = section.flags
            raw.append(RawSection(section.name, content, bool(flags & 2), bool(flags & 4)))
        facts |= _tools(elf)
    except ReadError as error:
        gaps.append(error.gap("sections"))

    if any(s.name == ".dynamic" and s.type == ef.SHT_NOBITS for s in sections):
        why = "a separate debug file: the export table is in the library that it describes"
        gap = Gap("file", "external", why)
        return Host(File(path="", format="debug-file", facts=Facts(**facts), gaps=(gap,)))

    fields: dict[str, Any] = {}
    memory: Callable[[], Memory] | None = None
    if elf.type == ef.ET_REL:
        facts["type"] = "object"
        memory = partial(_object_memory, elf)
        try:
            fields = _object_symbols(elf)
        except ReadError as error:
            gaps += [error.gap("exports"), error.gap("imports")]
    elif elf.type in (ef.ET_EXEC, ef.ET_DYN):
        dynamic = Dynamic(elf)
        memory = dynamic.relocated_memory
        try:
            for segment in elf.segments:
                if segment.type == "PT_LOAD" and segment.size and not gaps:
                    data.window(segment.offset, segment.size, "a loadable segment")
        except ReadError as error:
            gaps.append(error.gap("sections"))
        facts |= _dynamic_facts(dynamic)
        fields["needed"] = tuple(dynamic.texts(dt.NEEDED))
        try:
            fields["exports"] = _exports(dynamic)
            fields["imports"] = _imports(dynamic, facts["type"])
            fields["needed_versions"] = _bare_versions(dynamic, fields["imports"])
        except ReadError as error:
            gaps += [error.gap("exports"), error.gap("imports")]
        if facts["type"] == "shared library" and context.depth >= Depth.KERNELS and not gaps:
            try:
                fields |= _vtables(dynamic)
            except ReadError as error:
                gaps.append(error.gap("types", "its vtables"))
    else:
        raise Unsupported(f"an ELF file of type {elf.type:#x}, not a library, program or object")

    file = File(
        path="",
        format="elf",
        facts=Facts(**facts),
        sections=tuple(map(_section, sections)),
        gaps=tuple(gaps),
        **fields,
    )
    return Host(file, raw, memory if elf.bits == 64 and elf.little else None)


def _vtables(dynamic: Dynamic) -> dict[str, Any]:
    """A file on disk can be opened again if a comparison needs them. A package's member cannot."""
    buffer = dynamic.elf.data.buffer
    if isinstance(buffer, FileBytes) and buffer.stamp:
        return {"unread_vtables": buffer.stamp}
    if not any(name.startswith("_ZTV") for name in dynamic.symbols.names):
        return {}
    from offscope.parsers.host import elf_vtables

    return {"vtables": elf_vtables.read(dynamic)}


def _machine(elf: ElfFile) -> str:
    name = _MACHINES.get(elf.machine) or str(elf.header.e_machine).removeprefix("EM_").lower()
    if name in ("mips", "riscv", "loongarch"):
        name += str(elf.bits)
    if name == "s390" and elf.bits == 64:
        return "s390x"
    if name == "x86_64" and elf.bits == 32:
        return "x32"
    return f"{name}le" if elf.little and name.startswith(("ppc", "mips")) else name


def _section(section: ElfSection) -> Section:
    bits = ((ef.SHF_ALLOC, "r"), (ef.SHF_WRITE, "w"), (ef.SHF_EXECINSTR, "x"))
    flags = "".join(letter for bit, letter in bits if section.flags & bit)
    offset = None if section.type == ef.SHT_NOBITS else section.offset
    return Section(section.name, section.size, flags, offset)


def _tools(elf: ElfFile) -> dict[str, Any]:
    facts: dict[str, Any] = {}
    if (note := elf.section(".note.gnu.build-id")) and note.type == ef.SHT_NOTE:
        facts["build_id"] = next((n.data.peek(64).hex() for n in elf.notes(note)), None)
    if comment := elf.section(".comment"):
        lines = sorted(set(decode(elf.content(comment).peek(1 << 16)).split("\0")) - {""})
        facts["compilers"] = tuple(line for line in lines if not _LINKER.search(line))
        if found := next(filter(None, map(_LINKER.search, lines)), None):
            facts |= {"linker": (found[1] or found[2]).lower(), "linker_version": found[3] or None}
        elif elf.type != ef.ET_REL:
            # The others all sign their work.
            facts["linker"] = "gold" if elf.section(".note.gnu.gold-version") else "GNU ld"
    return facts


def _dynamic_facts(dynamic: Dynamic) -> dict[str, Any]:
    elf = dynamic.elf
    soname = next(iter(dynamic.texts(dt.SONAME)), None)
    interpreted = any(segment.type == "PT_INTERP" for segment in elf.segments)
    program = dynamic.tags.get(dt.FLAGS_1, 0) & _DF_1_PIE or (interpreted and not soname)
    if elf.type == ef.ET_DYN and not dynamic.tags:
        raise Malformed("a shared library without a dynamic table")
    return {
        "type": "executable" if program or elf.type == ef.ET_EXEC else "shared library",
        "soname": soname,
        "runpath": ":".join(dynamic.texts(dt.RUNPATH) or dynamic.texts(dt.RPATH)) or None,
        "versions": tuple(name for _, name in sorted(dynamic.defined_versions.items())),
        "version_table": dt.VERSYM in dynamic.tags,
        "runpath_inherited": dt.RPATH in dynamic.tags and dt.RUNPATH not in dynamic.tags,
        **_load_conditions(dynamic),
    }


def _load_conditions(dynamic: Dynamic) -> dict[str, Any]:
    elf = dynamic.elf
    segments = {segment.type: segment for segment in elf.segments}
    # With no word on it, x86 takes the stack to be executable.
    stack = segments.get("PT_GNU_STACK")
    facts: dict[str, Any] = {
        "executable_stack": bool(stack.flags & 1)
        if stack
        else elf.machine in (_EM_386, _EM_X86_64),
        "no_dlopen": bool(dynamic.tags.get(dt.FLAGS_1, 0) & _DF_1_NOOPEN),
        "cpu_level": elf_processor.cpu_level(elf),
        "flushes_subnormals": elf_processor.flushes_subnormals(dynamic),
    }
    if elf.machine in (_EM_AARCH64, _EM_PPC64):
        facts["page_size"] = min(
            (s.alignment for s in elf.segments if s.type == "PT_LOAD"), default=None
        )
    if "PT_TLS" in segments and dynamic.tags.get(dt.FLAGS, 0) & _DF_STATIC_TLS:
        facts["static_tls"] = segments["PT_TLS"].memory_size
    return facts


def _bare_versions(dynamic: Dynamic, imports: tuple[Import, ...]) -> dict[str, tuple[str, ...]]:
    """Such as GLIBC_ABI_DT_RELR, which keeps an older loader from misreading the relocations."""
    imported = {(item.version, item.library) for item in imports}
    found: dict[str, tuple[str, ...]] = {}
    for version, library in sorted(set(dynamic.needed_versions.values()) - imported):
        found[library] = (*found.get(library, ()), version)
    return found


def _exports(dynamic: Dynamic) -> tuple[Export, ...]:
    table, indexes = dynamic.symbols, dynamic.version_indexes
    versions: dict[int, str | None] = {0: None, 1: None}
    versions |= {index: name for index, (name, _) in dynamic.needed_versions.items()}
    versions |= dynamic.defined_versions
    versions |= {index | 0x8000: name for index, name in versions.items()}
    if unknown := set(indexes) - versions.keys():
        raise Malformed(f"a symbol has version index {min(unknown)}, which is not defined")
    # Built by columns: a loop in Python over 57,000 symbols would be much slower.
    rows = map(
        Export,
        table.names,
        map(versions.__getitem__, indexes),
        map(_KIND.__getitem__, table.info),
        map(_BINDING.__getitem__, table.info),
        table.size,
        map((0x8002).__gt__, indexes),
        map(_VISIBILITY.__getitem__, table.other),
    )
    markers = set(dynamic.defined_versions.values())  # GNU ld adds a symbol for each version
    return tuple(
        [
            export if section != ef.SHN_ABS else replace(export, kind="absolute")
            for export, section in zip(rows, table.section, strict=True)
            if section
            and export.binding
            and export.visibility != "hidden"
            and (section != ef.SHN_ABS or export.name not in markers)
        ]
    )


def _imports(dynamic: Dynamic, file_type: FileType) -> tuple[Import, ...]:
    table = dynamic.symbols
    copied = dynamic.copied_symbols() if file_type == "executable" else set()
    undefined = {i for i, section in enumerate(table.section) if not section}
    found = []
    for i in sorted(undefined | copied):
        if i < len(table.names) and table.names[i] and (binding := _BINDING[table.info[i]]):
            index = dynamic.version_indexes[i] & 0x7FFF
            version, library = dynamic.needed_versions.get(index, (None, None))
            size = table.size[i] if i in copied else None
            weak = binding == "weak" and i not in copied
            found.append(Import(table.names[i], library, version, weak=weak, copy_size=size))
    return tuple(found)


def _object_symbols(elf: ElfFile) -> dict[str, Any]:
    table: Symbols = elf.symtab
    if "__gnu_lto_slim" in table.names:
        raise Unsupported("a GCC link-time object, whose symbols only GCC can list")
    exports, imports = [], []
    for name, info, other, section, _, size in zip(*table, strict=True):
        if not (binding := _BINDING[info]):
            continue
        if section:
            kind = "absolute" if section == ef.SHN_ABS else _KIND[info]
            exports.append(Export(name, None, kind, binding, size, True, _VISIBILITY[other]))
        else:
            imports.append(Import(name, weak=binding == "weak"))
    return {"exports": tuple(exports), "imports": tuple(imports)}


def _object_memory(elf: ElfFile) -> Memory:
    """An object has no addresses, so each section is given one."""
    base = {i: (i + 1) << 40 for i, s in enumerate(elf.sections) if s.flags & ef.SHF_ALLOC}
    symbols, absolute, relocated = elf.symtab, _ABSOLUTE_64.get(elf.machine), {}
    layout, room = elf.layout("QIIq"), elf.data.size
    for section in elf.sections:
        if section.type != ef.SHT_RELA or section.info not in base:
            continue
        if (room := room - section.size) < 0:
            raise Malformed("relocation sections overlap")
        rows = elf.content(section).table(layout, 0, section.size // layout.size, "relocations")
        for at, kind, index, addend in rows:
            if kind == absolute and index < len(symbols.names) and symbols.section[index] in base:
                target = base[symbols.section[index]] + symbols.value[index] + addend
                relocated[base[section.info] + at] = target
    return Memory(((at, elf.content(elf.sections[i])) for i, at in base.items()), relocated)
