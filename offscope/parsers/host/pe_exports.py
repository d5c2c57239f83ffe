"""A DLL's export table, by pefile where that gives all of it at little cost, and else in bulk.

pefile drops names without an error: from the first with a space or a byte that is not ASCII, and
where many exports share an address. So what it returns is checked against the directory.
"""

from collections import defaultdict
from struct import Struct
from typing import Any, NamedTuple

import pefile

from offscope.model import Export
from offscope.names.text import decode
from offscope.parsers.host.pe_tables import Tables
from offscope.parsers.window import LONGEST_NAME, Malformed

pefile.MAX_SYMBOL_NAME_LENGTH = LONGEST_NAME  # By default it cuts names at 512 bytes.

_DIRECTORY = Struct("<12xIIIIIII")
# pefile takes 25 microseconds for an export, and copies the whole section that holds the table.
_MOST_EXPORTS = 4096
_LARGEST_SECTION = 16 << 20


class Slot(NamedTuple):
    """One export. A slot of the address table with several names gives several."""

    ordinal: int
    address: int
    name: str | None
    forwarder: str | None


class ExportDirectory:
    def __init__(self, tables: Tables, start: int, size: int) -> None:
        self._tables, self._start, self._size = tables, start, size
        fields = tables.memory.unpack(_DIRECTORY, start, "the export directory")
        own_name, self._base, slots, named, addresses_at, self._names_at, indexes_at = fields
        self.dll_name = tables.memory.string(own_name, "the DLL name") if own_name else None
        self._addresses = tables.array("I", addresses_at, slots, "the export address table")
        self._indexes = tables.array("H", indexes_at, named, "the export ordinal table")
        if self._indexes and max(self._indexes) >= slots:
            raise Malformed(f"an export name belongs to slot {max(self._indexes)} of {slots}")

    def exports(self, pe: Any) -> tuple[Export, ...]:
        """In the order of their ordinals."""
        slots = self.by_pefile(pe) or self.in_bulk()
        addresses = self._addresses
        code = {address for part in self._tables.code for address in addresses if address in part}
        exports = []
        for ordinal, address, name, forwarder in slots:
            kind = "function" if address in code else "data"
            exports.append(
                Export(name, kind=None if forwarder else kind, ordinal=ordinal, forwarder=forwarder)
            )
        return tuple(exports)

    def by_pefile(self, pe: Any) -> list[Slot] | None:
        section, _ = self._tables.memory.locate(self._start, "the export directory")
        if max(len(self._addresses), len(self._indexes)) > _MOST_EXPORTS:
            return None
        if section.size > _LARGEST_SECTION:
            return None
        try:
            table = pe.parse_export_directory(self._start, self._size)
        except pefile.PEFormatError:
            return None
        symbols = table.symbols if table else []
        filled = {self._base + index for index, address in enumerate(self._addresses) if address}
        names = [symbol.name for symbol in symbols if symbol.name is not None]
        if len(names) != len(self._indexes) or {symbol.ordinal for symbol in symbols} != filled:
            return None
        if not all(0 < len(name) < LONGEST_NAME for name in names):
            return None
        slots = (Slot(s.ordinal, s.address, _text(s.name), _text(s.forwarder)) for s in symbols)
        return sorted(slots, key=lambda slot: slot.ordinal)

    def in_bulk(self) -> list[Slot]:
        tables = self._tables
        pointers = tables.array("I", self._names_at, len(self._indexes), "the export name table")
        names: dict[int, list[str | None]] = defaultdict(list)
        for index, name in zip(
            self._indexes, tables.strings(pointers, "an export name"), strict=True
        ):
            names[index].append(name)
        forwarded = [at for at in self._addresses if self._start <= at < self._start + self._size]
        forwarders = dict(zip(forwarded, tables.strings(forwarded, "a forwarder"), strict=True))
        return [
            Slot(self._base + index, address, name, forwarders.get(address))
            for index, address in enumerate(self._addresses)
            # A slot without a name is an export unless it is empty.
            if address or index in names
            for name in names.get(index) or [None]
        ]


def _text(raw: bytes | None) -> str | None:
    return None if raw is None else decode(raw)
