"""Debug sections in a PE image, where MinGW's linkers put DWARF."""

from struct import Struct

from offscope.parsers.base import Memory
from offscope.parsers.debug.binary import Binary
from offscope.parsers.host import coff
from offscope.parsers.host.pe_exports import ExportDirectory
from offscope.parsers.host.pe_tables import Tables
from offscope.parsers.limits import Budget
from offscope.parsers.window import Window

_U16, _U32 = Struct("<H"), Struct("<I")
_HEADER = Struct("<6xH4xIIH2x")
_SECTION = Struct("<8sIIII16x")
# The image base, and the place and size of the export directory.
_OPTIONAL = {4: Struct("<28xI64xII"), 8: Struct("<24xQ80xII")}
_PE32_PLUS, _SYMBOL_SIZE = 0x20B, 18


class PeBinary(Binary):
    """It reads the few headers that it needs itself: pefile would copy a file out of a package."""

    def __init__(self, data: Window, budget: Budget) -> None:
        super().__init__(data, budget)
        what = "the PE header"
        (at,) = data.unpack(_U32, 0x3C, what)
        count, symbols_at, symbols, optional_size = data.unpack(_HEADER, at, what)
        self._optional = data.window(at + _HEADER.size, optional_size, what)
        self.pointer_size = 8 if self._optional.unpack(_U16, 0, what)[0] == _PE32_PLUS else 4
        self._names = Window(b"")
        if symbols_at:
            self._names = coff.string_table(data, symbols_at + _SYMBOL_SIZE * symbols)
        self._by_name: dict[str, Window] = {}
        self._ranges: list[tuple[int, Window]] = []
        rows = data.table(_SECTION, at + _HEADER.size + optional_size, count, "the section table")
        for raw_name, size, address, stored_size, offset in rows:
            name = coff.long_name(raw_name, self._names)
            content = data.window(offset, min(size or stored_size, stored_size), f"section {name}")
            self._by_name[name] = content
            self._ranges.append((address, content))

    def stored(self, name: str) -> Window | None:
        return self._by_name.get(name)

    @property
    def build_id(self) -> str | None:
        """GNU ld writes a debug directory of 28 bytes, then `RSDS` and the id."""
        section = self.stored(".buildid")
        if section and section.peek(4, 28) == b"RSDS":
            return section.peek(16, 32).hex()
        return None

    def addresses(self) -> dict[str, int]:
        base, start, size = self._optional.unpack(_OPTIONAL[self.pointer_size], 0, "the PE header")
        if not start:
            return {}
        tables = Tables(Memory(self._ranges, {}), [], self.pointer_size == 8, base)
        slots = ExportDirectory(tables, start, size).in_bulk()
        return {slot.name or f"#{slot.ordinal}": base + slot.address for slot in slots}

    def symbol_names(self) -> Window:
        return self._names
