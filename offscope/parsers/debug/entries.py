"""DWARF's entries, read one at a time. Most are never read: they are skipped by their size."""

import struct
from bisect import bisect_right
from collections.abc import Container, Iterator
from typing import Any, Literal

import msgspec

from offscope.names.text import decode
from offscope.parsers.debug import abbreviations as forms
from offscope.parsers.debug.abbreviations import Abbreviation, FormClass, Unpack, leb128
from offscope.parsers.debug.binary import Binary
from offscope.parsers.debug.units import DwarfFile, Unit, units_in
from offscope.parsers.window import Malformed, OverLimit, ReadError, Truncated

NOWHERE = -1
"""Stands for a reference to a type unit that the file does not have."""

_LONGEST_ORIGINS = 16
_PASSES = 64  # Real files are passed over about three times.
_LENGTH_BYTES = {forms.BLOCK_1: 1, forms.BLOCK_2: 2, forms.BLOCK_4: 4}
# The entries lie in a copy of their own, so Python's checks of its bounds are the section's.
_OUTSIDE = (IndexError, ValueError, OverflowError, struct.error)


class Die(msgspec.Struct, gc=False):
    """A debugging information entry. Its references are offsets, and its strings are decoded."""

    offset: int
    unit: Unit
    tag: int
    has_children: int
    attributes: dict[str, Any]
    end: int  # of its attributes; its first child begins here


class Dwarf:
    """`.debug_info`, `.debug_types` and the supplement's entries, in one range of offsets."""

    def __init__(self, binary: Binary, supplement: Binary | None) -> None:
        info, types = binary.section("info"), binary.section("types")
        self.byte_order: Literal["little", "big"] = "little" if binary.order == "<" else "big"
        own = DwarfFile(binary, 0)
        parts = [(own, info, 0, False), (own, types, info.size, True)]
        self._supplement: DwarfFile | None = None
        if supplement:
            self._supplement = DwarfFile(supplement, info.size + types.size)
            shared = supplement.section("info")
            parts.append((self._supplement, shared, self._supplement.start, False))
        self.data = b"".join(part[1].copy() for part in parts if part[1].size)
        self.units = [unit for part in parts for unit in units_in(*part)]
        self._starts = [unit.start for unit in self.units]
        self._signatures = dict(unit.signature for unit in self.units if unit.signature)
        self._room = _PASSES * len(self.data)
        for unit in self.units:
            if unit.root < unit.end and self.data[unit.root]:
                # The first entry says where the tables are that its own values point into.
                unit.attributes = self._raw(unit.root, unit)[1]
                root = self.entry(unit.root, unit)
                unit.attributes = root.attributes
                unit.first_child = root.end if root.has_children else unit.end
        # Type units and dwz's partial units do not name their compiler.
        producers = {u.attributes["producer"] for u in self.units if "producer" in u.attributes}
        all_by_clang = bool(producers) and all("clang" in producer for producer in producers)
        for unit in self.units:
            unit.by_clang = all_by_clang or "clang" in unit.attributes.get("producer", "")

    def entry(self, at: int, unit: Unit | None = None) -> Die:
        if unit is None:
            unit = self.units[bisect_right(self._starts, at) - 1]
        if not unit.root <= at < unit.end:
            raise Malformed(f"a DWARF entry refers to {at:#x}, which is in no unit")
        abbreviation, values, end = self._raw(at, unit)
        for name, meaning in abbreviation.indirect:
            if meaning is FormClass.UNIT_REFERENCE:
                values[name] += unit.start
            elif meaning is FormClass.STRING:
                values[name] = unit.sections.string(values[name])
            else:
                values[name] = self._look_up(values[name], meaning, unit)
        return Die(at, unit, abbreviation.tag, abbreviation.has_children, values, end)

    def _look_up(self, value: int, meaning: FormClass, unit: Unit) -> int | str:
        if meaning is FormClass.STRING_INDEX:
            return unit.indexed_string(value)
        if meaning is FormClass.FILE_REFERENCE:
            return unit.sections.start + value
        if meaning is FormClass.ADDRESS_INDEX:
            return unit.indexed_address(value)
        if meaning is FormClass.LINE_STRING:
            return unit.sections.line_string(value)
        if meaning is FormClass.SIGNATURE:
            return self._signatures.get(value, NOWHERE)
        if meaning is FormClass.LIST_INDEX:
            return unit.indexed_ranges(value)
        if not self._supplement:
            raise Malformed("a DWARF entry refers to a supplementary file, but none is named")
        if meaning is FormClass.SUPPLEMENT_STRING:
            return self._supplement.string(value)
        return self._supplement.start + value

    def abbreviation(self, at: int, unit: Unit) -> tuple[Abbreviation, int]:
        """That of the entry at `at`, which is inside the unit, and where its attributes begin."""
        code, after = self.data[at], at + 1
        try:
            if code > 0x7F:
                code, after = leb128(self.data, at)
            return unit.abbreviations[code], after
        except (KeyError, IndexError):
            raise _no_abbreviation(at) from None

    def glance(self, unpack: Unpack, offsets: list[int], code_size: int) -> list[tuple[int, ...]]:
        """Raw values of entries that share an abbreviation, by one of its shortcuts."""
        data = self.data
        try:
            return [unpack(data, at + code_size) for at in offsets]
        except struct.error:
            raise _cut_short(offsets[-1]) from None

    def _raw(self, start: int, unit: Unit) -> tuple[Abbreviation, dict[str, Any], int]:
        abbreviation, at = self.abbreviation(start, unit)
        data, values = self.data, abbreviation.constants.copy()
        try:
            for unpack, size, names, last_width, last_name in abbreviation.runs:
                if names:
                    values.update(zip(names, unpack(data, at), strict=False))
                at += size
                if last_width:
                    value, at = self._varying(last_width, at)
                    if last_name:
                        values[last_name] = value
        except _OUTSIDE:
            raise _cut_short(start) from None
        if at > unit.end:
            raise _cut_short(start)
        return abbreviation, values, at

    def _varying(self, width: int, at: int) -> tuple[int | str | bytes, int]:
        data = self.data
        if width <= forms.SLEB:
            return leb128(data, at, signed=width == forms.SLEB)
        if width == forms.TEXT:
            end = data.index(0, at)
            return decode(data[at:end]), end + 1
        if width == forms.THREE_BYTES:
            return int.from_bytes(data[at : at + 3], self.byte_order), at + 3
        if width == forms.BLOCK:
            length, at = leb128(data, at)
        else:
            start, at = at, at + _LENGTH_BYTES[width]
            length = int.from_bytes(data[start:at], self.byte_order)
        # Only the start of an expression is ever looked at.
        return data[at : at + min(length, 32)], at + length

    def skip(self, start: int, unit: Unit, descend: bool = True) -> int:
        """Where the entry at `start` ends, with its children if `descend`.

        This is the reader's hottest loop.
        """
        data, table, end, at = self.data, unit.abbreviations, unit.end, start
        depth = 0
        try:
            while at < end:
                entry, code = at, data[at]
                at += 1
                if code > 0x7F:
                    code, at = leb128(data, entry)
                if not code:
                    depth -= 1
                elif (found := table[code]).sibling and descend:
                    at = unit.start + found.sibling(data, at)[0]
                    if at <= entry:
                        raise Malformed(f"the DWARF entry at {entry:#x} has a sibling before it")
                else:
                    at = at + found.size if found.size >= 0 else self._past(found, at)
                    if descend:
                        depth += found.has_children
                if depth <= 0:
                    break
        except KeyError:
            raise _no_abbreviation(entry) from None
        except _OUTSIDE:
            raise _cut_short(entry) from None
        if at > end:
            raise _cut_short(start)
        self._room -= at - start
        if self._room < 0:
            raise _overlapping()
        return at

    def _past(self, abbreviation: Abbreviation, at: int) -> int:
        data = self.data
        for _, size, _, last_width, _ in abbreviation.runs:
            at += size
            if not last_width:
                break
            if last_width <= forms.SLEB and data[at] < 0x80:
                at += 1
            elif last_width == forms.BLOCK and data[at] < 0x80:
                at += 1 + data[at]
            elif last_width == forms.TEXT:
                at = data.index(0, at) + 1
            else:
                at = self._varying(last_width, at)[1]
        return at

    def after(self, entry: Die) -> int:
        """Where an entry's children end."""
        return self.skip(entry.offset, entry.unit) if entry.has_children else entry.end

    def children(self, parent: Die, tags: Container[int]) -> Iterator[Die]:
        if not parent.has_children:
            return
        at, unit = parent.end, parent.unit
        while at < unit.end and self.data[at]:
            if self.abbreviation(at, unit)[0].tag in tags:
                child = self.entry(at, unit)
                yield child
                at = self.after(child)
            else:
                at = self.skip(at, unit)
        self._room -= at - parent.end
        if self._room < 0:
            raise _overlapping()

    def origins(self, entry: Die) -> list[Die]:
        """An entry, then the abstract instance and the declaration that it completes."""
        chain = [entry]
        while (origin := chain[-1].attributes.get("origin", NOWHERE)) != NOWHERE:
            if len(chain) > _LONGEST_ORIGINS:
                raise Malformed(f"the DWARF entry at {entry.offset:#x} is its own origin")
            chain.append(self.entry(origin))
        return chain


def inherited(chain: list[Die], name: str) -> Any:
    """An attribute from the first of the entries that has it, or None."""
    for entry in chain:
        if name in entry.attributes:
            return entry.attributes[name]
    return None


def _no_abbreviation(at: int) -> ReadError:
    return Malformed(f"the DWARF entry at {at:#x} has no abbreviation")


def _overlapping() -> ReadError:
    return OverLimit("DWARF entries overlap far more than a compiler would make them")


def _cut_short(at: int) -> ReadError:
    return Truncated(f"the DWARF entry at {at:#x} runs past the end of its unit")
