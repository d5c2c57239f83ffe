"""COFF objects, which pefile does not open, and what they share with PE images."""

import re
from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

from offscope.model import Export, Facts, File, Import, Section
from offscope.names.text import decode
from offscope.parsers.base import Context, Host, Memory, RawSection
from offscope.parsers.window import Malformed, Unsupported, Window

MACHINES = {0x14C: "x86", 0x8664: "x86_64", 0xAA64: "arm64", 0x1C4: "arm"}
MACHINES |= {0xA641: "arm64ec", 0xA64E: "arm64x"}
EXECUTE = 0x20000000

_HEADER = Struct("<HH4xII4x")
_BIG_HEADER = Struct("<6xH4x16s16xIII")
_BIG_CLASS = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_SECTION = Struct("<8s8xIII4xH2xI")
_SYMBOL, _BIG_SYMBOL = Struct("<8sIHHBB"), Struct("<8sIIHBB")
_RELOCATION = Struct("<IIH")
_U32, _U64 = Struct("<I"), Struct("<Q")
_EXTERNAL, _STATIC, _WEAK_EXTERNAL = 2, 3, 105
_ANY_COPY = (b"\x02", b"\x03", b"\x04", b"\x06")  # COMDAT selections that allow duplicates
_REMOVE, _MANY_RELOCATIONS = 0x800, 0x01000000
_ADDR64 = {0x8664: 1, 0xAA64: 14}
_DIRECTIVE = re.compile(r'[-/](export|exclude-symbols):((?:"[^"]*"|[^\s"\0])+)', re.IGNORECASE)
_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"


class _Section(NamedTuple):
    name: str
    size: int
    offset: int
    relocations: int
    relocation_count: int
    flags: int


class _Symbol(NamedTuple):
    name: str
    value: int
    section: int  # from 1; 0 is undefined or common, below that absolute or debug
    storage: int


def section_flags(flags: int) -> str:
    bits = ((0x40000000, "r"), (0x80000000, "w"), (EXECUTE, "x"))
    return "".join(letter for bit, letter in bits if flags & bit)


def long_name(raw: bytes, strings: Window) -> str:
    """A section name, which `/4` or `//AAAAAE` places in the string table."""
    name = decode(raw.rstrip(b"\0"))
    if re.fullmatch(r"/[0-9]+", name):
        return strings.string(int(name[1:]), "a section name")
    if re.fullmatch(r"//[\w+/]+", name, re.ASCII):
        digits = enumerate(reversed(name[2:]))
        return strings.string(sum(_BASE64.find(c) << 6 * i for i, c in digits), "a section name")
    return name


def string_table(data: Window, at: int) -> Window:
    (size,) = data.unpack(_U32, at, "the string table")
    return data.window(at, size, "the string table")


class _Object:
    def __init__(self, data: Window) -> None:
        self.data = data
        if data.peek(4) == b"\0\0\xff\xff":
            self.machine, kind, sections, table, count = data.unpack(_BIG_HEADER, 0, "the header")
            if kind != _BIG_CLASS:
                raise Unsupported("an MSVC link-time object (/GL), whose format is private")
            layout, start, special = _BIG_SYMBOL, _BIG_HEADER.size, 0xFFFFFF00
        else:
            self.machine, sections, table, count = data.unpack(_HEADER, 0, "the COFF header")
            layout, start, special = _SYMBOL, _HEADER.size, 0xFF00
        strings = string_table(data, table + count * layout.size) if table else Window(b"")
        rows = data.table(_SECTION, start, sections, "the section table")
        self.sections = [_Section(long_name(row[0], strings), *row[1:]) for row in rows]
        records, skip = {}, 0
        for index, row in enumerate(data.table(layout, table, count, "the symbol table")):
            if skip:
                skip -= 1
            else:
                records[index], skip = row, row[5]
        # The record after a section's own symbol says whether any copy of it will do.
        self.inline = {
            row[2]
            for index, row in records.items()
            if row[4] == _STATIC
            and row[5]
            and data.peek(1, table + (index + 1) * layout.size + 14) in _ANY_COPY
        }
        far = [_U32.unpack(row[0][4:])[0] for row in records.values() if row[0][:4] == bytes(4)]
        names = iter(strings.strings(far, "a symbol name"))
        self.symbols = {
            index: _Symbol(
                next(names) if name[:4] == bytes(4) else decode(name.rstrip(b"\0")),
                value,
                -1 if section >= special else section,
                storage,
            )
            for index, (name, value, section, _, storage, _) in records.items()
        }
        if any(symbol.section > sections for symbol in self.symbols.values()):
            raise Malformed("a symbol is in a section that does not exist")

    def content(self, section: _Section) -> Window | None:
        if not section.offset:
            return None
        return self.data.window(section.offset, section.size, f"section {section.name}")

    def directives(self) -> Iterator[tuple[str, str]]:
        section = next((s for s in self.sections if s.name == ".drectve"), None)
        if section and (content := self.content(section)):
            for verb, value in _DIRECTIVE.findall(decode(content.copy())):
                names = re.findall(r'"([^"]*)"|([^,"]+)', value)
                for quoted, plain in names[:1] if verb.lower() == "export" else names:
                    yield verb.lower(), quoted or plain.partition("=")[0]

    def memory(self) -> Memory:
        """An object has no addresses, so each section is given one."""
        ranges, relocated, room = [], {}, self.data.size
        for number, section in enumerate(self.sections, 1):
            if section.flags & _REMOVE or not (content := self.content(section)):
                continue
            ranges.append((number << 40, content))
            at, count = section.relocations, section.relocation_count
            if section.flags & _MANY_RELOCATIONS:
                count = self.data.unpack(_U32, at, "the relocation count")[0] - 1
                at += _RELOCATION.size
            if (room := room - count * _RELOCATION.size) < 0:
                raise Malformed("relocation tables overlap")
            for offset, index, kind in self.data.table(_RELOCATION, at, count, "relocations"):
                symbol = self.symbols.get(index)
                if kind == _ADDR64[self.machine] and symbol and symbol.section > 0:
                    (addend,) = content.unpack(_U64, offset, "a relocated pointer")
                    target = (symbol.section << 40) + symbol.value + addend
                    relocated[(number << 40) + offset] = target
        return Memory(ranges, relocated)


def read(data: Window, context: Context) -> Host:
    coff = _Object(data)
    raw = [
        RawSection(s.name, coff.content(s), not s.flags & _REMOVE, bool(s.flags & EXECUTE))
        for s in coff.sections
    ]
    machine = MACHINES[coff.machine]
    if any(section.name.startswith(".idata$") for section in raw):
        return Host(_long_import(coff, raw, machine))

    directives = list(coff.directives())
    hidden = {name for verb, name in directives if verb == "exclude-symbols"}
    if machine == "x86":  # directives name a symbol without its underscore
        hidden |= {f"_{name}" for name in hidden}
    exports, imports = [], []
    for symbol in coff.symbols.values():
        if symbol.storage not in (_EXTERNAL, _WEAK_EXTERNAL):
            continue
        if symbol.storage == _EXTERNAL and not symbol.section and not symbol.value:
            imports.append(Import(symbol.name))
            continue
        flags = coff.sections[symbol.section - 1].flags if symbol.section > 0 else 0
        kind = "absolute" if symbol.section < 0 else "data"
        if flags & EXECUTE:
            kind = "function"
        exports.append(
            Export(
                symbol.name,
                kind="other" if symbol.storage == _WEAK_EXTERNAL else kind,
                binding="weak"
                if symbol.storage == _WEAK_EXTERNAL or symbol.section in coff.inline
                else "global",
                visibility="hidden" if symbol.name in hidden else None,
            )
        )
    file = File(
        path="",
        format="coff",
        facts=Facts(type="object", machine=machine),
        sections=tuple(
            Section(s.name, s.size, section_flags(s.flags), s.offset or None) for s in coff.sections
        ),
        exports=tuple(exports),
        export_requests=tuple(sorted({name for verb, name in directives if verb == "export"})),
        imports=tuple(imports),
    )
    return Host(file, raw, coff.memory if coff.machine in _ADDR64 else None)


def _long_import(coff: _Object, sections: list[RawSection], machine: str) -> File:
    """A member of an import library: GNU ld's form of one import, or the glue around them."""
    content = {section.name: section.data for section in sections if section.data}
    defined = [s.name for s in coff.symbols.values() if s.storage == _EXTERNAL and s.section > 0]
    slot = next((name[6:] for name in defined if name.startswith("__imp_")), None)
    exports, dll = [], None
    if slot is not None:
        kind = "function" if slot in defined else "data"
        if (hint := content.get(".idata$6")) and hint.size > 2:
            exports.append(Export(hint.string(2, "an import name"), kind=kind))
        elif thunk := content.get(".idata$5"):
            exports.append(Export(slot, kind=kind, ordinal=int.from_bytes(thunk.peek(2), "little")))
    elif any(name.endswith("_iname") for name in defined) and ".idata$7" in content:
        dll = content[".idata$7"].string(0, "the DLL name")
    facts = Facts(type="import library", machine=machine, dll_name=dll)
    return File(path="", format="coff", facts=facts, exports=tuple(exports))
