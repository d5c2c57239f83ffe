"""Mach-O libraries, programs and objects, thin or universal.

Symbols are given without the underscore that Mach-O puts before each, as `dlsym` takes them.
"""

from collections.abc import Iterator
from struct import Struct
from typing import Any, TypeVar

from msgspec.structs import replace

from offscope.model import Export, Facts, File, FileType, Gap, Import, Section
from offscope.names.text import decode
from offscope.names.versions import Version
from offscope.parsers.base import Context, Host, RawSection
from offscope.parsers.host import mach_o_fixups as fixups
from offscope.parsers.host import mach_o_symbols as symbols
from offscope.parsers.host.mach_o_commands import slice_of, text_of
from offscope.parsers.host.mach_o_universal import is_universal, slices
from offscope.parsers.window import Malformed, ReadError, Unsupported, Window

Symbol = TypeVar("Symbol", Export, Import)

_HEADER, _COMMAND = Struct("<IIIIIII"), Struct("<II")
_SEGMENTS = {0x1: Struct("<8x16s8xII4xII4x"), 0x19: Struct("<8x16s16xQQ4xII4x")}
_SECTIONS = {0x1: Struct("<16s16sIII12xI8x"), 0x19: Struct("<16s16sQQI12xI12x")}
_SYMTAB, _ID_DYLIB, _UUID = 0x2, 0xD, 0x1B
_DYLD_INFO, _EXPORTS_TRIE, _CHAINED_FIXUPS = 0x22, 0x33, 0x34
_BINDS_AT, _LAZY_BINDS_AT = 16, 32  # in LC_DYLD_INFO
_TYPES: dict[int, FileType] = {
    1: "object",
    2: "executable",
    6: "shared library",
    8: "shared library",
}
_DSYM, _TWO_LEVEL = 10, 0x80
_MACHINES = {7: "x86", 0x1000007: "x86_64", 12: "arm", 0x100000C: "arm64"}
_ZERO_FILLED, _INSTRUCTIONS = (0x1, 0xC, 0x12), 0x80000400


def read(data: Window, context: Context) -> Host:
    if not is_universal(data):
        return Thin(data).host()
    hosts = [Thin(part, part.start - data.start).host() for part in slices(data)]
    if len(hosts) == 1 or any(not host.file.whole("file") for host in hosts):
        return hosts[0]
    return Host(_united([host.file for host in hosts]), hosts[0].sections)


def _united(files: list[File]) -> File:
    """One table for all machines. A symbol that only some of them have says which."""
    files = sorted(files, key=lambda file: file.facts.machine or "")
    machines = tuple(file.facts.machine or "" for file in files)

    def merged(tables: list[tuple[Symbol, ...]]) -> tuple[Symbol, ...]:
        first: dict[tuple[str, str | None], Symbol] = {}
        present: dict[tuple[str, str | None], list[str]] = {}
        for machine, table in zip(machines, tables, strict=True):
            for item in table:
                # Each machine may take a name from a library of its own.
                key = item.key, item.library if isinstance(item, Import) else None
                first.setdefault(key, item)
                present.setdefault(key, []).append(machine)
        return tuple(
            item
            if len(present[key]) == len(machines)
            else replace(item, machines=tuple(present[key]))
            for key, item in first.items()
        )

    # No ARM Mac is older than macOS 11, so asking for that much is no demand.
    lowest = [
        Version(file.facts.lowest_system)
        for file in files
        if file.facts.lowest_system
        and (file.facts.machine != "arm64" or Version(file.facts.lowest_system) > (11,))
    ]
    facts = replace(
        files[0].facts,
        machine=", ".join(machines),
        lowest_system=str(max(lowest)) if lowest else None,
    )
    return replace(
        files[0],
        facts=facts,
        needed=tuple(dict.fromkeys(name for file in files for name in file.needed)),
        slices=tuple(part for file in files for part in file.slices),
        exports=merged([file.exports for file in files]),
        imports=merged([file.imports for file in files]),
        gaps=tuple(gap for file in files for gap in file.gaps),
    )


class Thin:
    """The code for one machine, which starts `at` bytes into its file."""

    def __init__(self, data: Window, at: int = 0) -> None:
        self._data, self._at = data, at
        magic, cpu, _, self._type, count, size, self._flags = data.unpack(_HEADER, 0, "the header")
        if magic not in (0xFEEDFACE, 0xFEEDFACF):
            raise Unsupported("a Mach-O file that is big-endian, or a slice that is not Mach-O")
        self.wide = magic == 0xFEEDFACF
        self._machine = _MACHINES.get(cpu, f"{cpu:#x}")
        table = data.window(32 if self.wide else 28, size, "the load commands")
        self._commands = list(_commands(table, count))

    def _of_kind(self, *kinds: int) -> list[Window]:
        return [command for kind, command in self._commands if kind in kinds]

    @property
    def uuid(self) -> str | None:
        return next((command.peek(16, 8).hex() for command in self._of_kind(_UUID)), None)

    def listed(self) -> list[symbols.ListedSymbol]:
        table = next(iter(self._of_kind(_SYMTAB)), None)
        return symbols.symbol_table(self._data, table, self.wide) if table else []

    def host(self) -> Host:
        if self._type == _DSYM:
            why = "a separate debug file: the export table is in the library that it describes"
            return Host(File(path="", format="debug-file", gaps=(Gap("file", "external", why),)))
        if self._type not in _TYPES:
            raise Unsupported(
                f"a Mach-O file of type {self._type}, not a library, program or object"
            )
        own = slice_of(self._data, self._commands, self._machine)
        facts = Facts(
            type=_TYPES[self._type],
            machine=self._machine,
            bits=64 if self.wide else 32,
            byte_order="little",
            soname=next(map(text_of, self._of_kind(_ID_DYLIB)), None),
            runpath=":".join(own.search_paths) or None,
            runpath_inherited=bool(own.search_paths),
            build_id=self.uuid,
            lowest_system=own.lowest_system if own.platform == "macOS" else None,
            weak_libraries=own.weak_libraries,
            reexports=own.reexports,
        )
        sections, raw, places = [], [], []
        fields: dict[str, Any] = {}
        try:
            for section, content, address in self.sections():
                sections.append(section)
                raw.append(RawSection(section.name, content, True, "x" in section.flags))
                places.append((range(address, address + section.size), "x" in section.flags))
            fields = self._symbols(own.needed, places)
        except ReadError as error:
            fields["gaps"] = tuple(error.gap(part) for part in ("sections", "exports", "imports"))
        return Host(
            File(
                path="",
                format="mach-o",
                facts=facts,
                needed=tuple(dict.fromkeys(own.needed)),
                slices=() if facts.type == "object" else (own,),
                sections=tuple(sections),
                **fields,
            ),
            raw,
        )

    def sections(self) -> Iterator[tuple[Section, Window | None, int]]:
        """Each with its bytes and its address."""
        for kind, command in self._commands:
            if kind not in _SEGMENTS:
                continue
            name, offset, size, protection, count = command.unpack(_SEGMENTS[kind], 0, "a segment")
            self._data.window(offset, size, f"segment {_text(name)}")
            rows = command.table(
                _SECTIONS[kind], _SEGMENTS[kind].size, count, "a segment's sections"
            )
            for own, segment, address, length, at, flags in rows:
                label = f"{_text(segment)},{_text(own)}"
                stored = flags & 255 not in _ZERO_FILLED and at
                letters = "rw" if protection & 2 else "r"
                if flags & _INSTRUCTIONS:
                    letters = "rx"
                section = Section(label, length, letters, self._at + at if stored else None)
                yield section, self._data.window(at, length, label) if stored else None, address

    def _symbols(
        self, libraries: tuple[str, ...], places: list[tuple[range, bool]]
    ) -> dict[str, Any]:
        listed = self.listed()
        linked = self._type != 1
        named = libraries if linked and self._flags & _TWO_LEVEL else ()
        exports = self._exports(listed, libraries, places)
        imports = symbols.imports(listed, named)
        if self._of_kind(_DYLD_INFO, _CHAINED_FIXUPS):
            own = {export.bare for export in exports if not export.forwarder}
            imports = fixups.imports(list(self._fixups()), libraries, imports, own)
        return {"exports": exports, "imports": imports}

    def _pointed_to(self, command: Window, at: int, what: str) -> Window:
        offset, size = command.unpack(_COMMAND, at, what)
        return self._data.window(offset, size, what)

    def _fixups(self) -> Iterator[fixups.Fixup]:
        what = "the table of imports"
        for command in self._of_kind(_CHAINED_FIXUPS)[:1]:
            if (table := self._pointed_to(command, 8, what)).size:
                yield from fixups.chained(table)
        for command in self._of_kind(_DYLD_INFO)[:1]:
            for at in (_BINDS_AT, _LAZY_BINDS_AT):
                yield from fixups.from_opcodes(self._pointed_to(command, at, what))

    def _exports(
        self,
        listed: list[symbols.ListedSymbol],
        libraries: tuple[str, ...],
        places: list[tuple[range, bool]],
    ) -> tuple[Export, ...]:
        tries = [(command, 40) for command in self._of_kind(_DYLD_INFO)]
        tries += [(command, 8) for command in self._of_kind(_EXPORTS_TRIE)]
        if not tries:
            return symbols.listed_exports(listed, [code for _, code in places], self._type != 1)
        trie = self._pointed_to(*tries[-1], "the export trie")
        # The trie's addresses count from the header, which the first segment that has bytes maps.
        base = next((s for s in map(self._start_address, self._commands) if s is not None), 0)
        code = [range(part.start - base, part.stop - base) for part, is_code in places if is_code]
        return symbols.trie_exports(trie, libraries, code)

    def _start_address(self, item: tuple[int, Window]) -> int | None:
        kind, command = item
        if kind not in _SEGMENTS or _text(command.peek(16, 8)) != "__TEXT":
            return None
        return int.from_bytes(command.read(24, 8 if self.wide else 4, "a segment"), "little")


def _commands(table: Window, count: int) -> Iterator[tuple[int, Window]]:
    at = 0
    for _ in range(count):
        kind, size = table.unpack(_COMMAND, at, "a load command")
        if size < _COMMAND.size:
            raise Malformed(f"a load command of {size} bytes")
        # The top bit only says that dyld must understand the command.
        yield kind & 0x7FFFFFFF, table.window(at, size, "a load command")
        at += size


def _text(raw: bytes) -> str:
    return decode(raw.partition(b"\0")[0])
