"""DWARF's abbreviations, each compiled once to `struct` layouts that read or skip its entries."""

import re
from collections.abc import Callable
from enum import Enum, auto
from functools import cached_property, lru_cache
from struct import Struct, calcsize
from typing import Any, NamedTuple

from offscope.parsers.window import Malformed, OverLimit, Unsupported

Unpack = Callable[[bytes, int], tuple[Any, ...]]


class FormClass(Enum):
    """What a form's raw value stands for."""

    NUMBER = auto()
    BLOCK = auto()
    ADDRESS = auto()
    ADDRESS_INDEX = auto()
    TEXT = auto()
    STRING = auto()
    LINE_STRING = auto()
    STRING_INDEX = auto()
    SUPPLEMENT_STRING = auto()
    UNIT_REFERENCE = auto()
    FILE_REFERENCE = auto()
    SUPPLEMENT_REFERENCE = auto()
    SIGNATURE = auto()
    LIST_INDEX = auto()
    UNUSED = auto()


# A form's width is a letter of `struct`, `offset`, `address`, or one of these.
ULEB, SLEB, TEXT, BLOCK, BLOCK_1, BLOCK_2, BLOCK_4, THREE_BYTES = range(1, 9)
_FLAG_PRESENT, _IMPLICIT_CONST, _REF_ADDR = 0x19, 0x21, 0x10

_WIDTHS: dict[FormClass, dict[int, str | int]] = {
    FormClass.NUMBER: {0x0B: "B", 0x05: "H", 0x06: "I", 0x07: "Q", 0x0C: "B", 0x17: "offset"}
    | {0x0F: ULEB, 0x0D: SLEB},
    FormClass.BLOCK: {0x09: BLOCK, 0x18: BLOCK, 0x0A: BLOCK_1, 0x03: BLOCK_2, 0x04: BLOCK_4},
    FormClass.ADDRESS: {0x01: "address"},
    FormClass.ADDRESS_INDEX: {0x1B: ULEB, 0x29: "B", 0x2A: "H", 0x2B: THREE_BYTES, 0x2C: "I"},
    FormClass.TEXT: {0x08: TEXT},
    FormClass.STRING: {0x0E: "offset"},
    FormClass.LINE_STRING: {0x1F: "offset"},
    FormClass.STRING_INDEX: {0x1A: ULEB, 0x25: "B", 0x26: "H", 0x27: THREE_BYTES, 0x28: "I"},
    FormClass.SUPPLEMENT_STRING: {0x1D: "offset", 0x1F21: "offset"},
    FormClass.UNIT_REFERENCE: {0x11: "B", 0x12: "H", 0x13: "I", 0x14: "Q", 0x15: ULEB},
    FormClass.FILE_REFERENCE: {_REF_ADDR: "offset"},
    FormClass.SUPPLEMENT_REFERENCE: {0x1C: "I", 0x24: "Q", 0x1F20: "offset"},
    FormClass.SIGNATURE: {0x20: "Q"},
    FormClass.LIST_INDEX: {0x23: ULEB},
    FormClass.UNUSED: {0x1E: "16s", 0x22: ULEB, 0x1F01: ULEB, 0x1F02: ULEB},
}
_FORMS = {
    form: (meaning, width) for meaning, forms in _WIDTHS.items() for form, width in forms.items()
}

_NUMBER = {FormClass.NUMBER}
_EXPRESSION = {FormClass.NUMBER, FormClass.BLOCK}
_STRING = {
    FormClass.TEXT,
    FormClass.STRING,
    FormClass.LINE_STRING,
    FormClass.STRING_INDEX,
    FormClass.SUPPLEMENT_STRING,
}
_REFERENCE = {
    FormClass.UNIT_REFERENCE,
    FormClass.FILE_REFERENCE,
    FormClass.SUPPLEMENT_REFERENCE,
    FormClass.SIGNATURE,
}
_AS_READ = {FormClass.NUMBER, FormClass.BLOCK, FormClass.ADDRESS, FormClass.TEXT}

# The attributes that are read, by their `DW_AT` names. One in a form that is not listed for it is
# skipped, so that a value always has the Python type that its reader expects.
_ATTRIBUTES: dict[int, tuple[str, set[FormClass]]] = {
    0x01: ("sibling", {FormClass.UNIT_REFERENCE}),
    0x02: ("location", {FormClass.BLOCK}),
    0x03: ("name", _STRING),
    0x0B: ("byte_size", _NUMBER),
    0x0C: ("bit_offset", _NUMBER),
    0x0D: ("bit_size", _NUMBER),
    0x10: ("stmt_list", _NUMBER),
    0x11: ("low_pc", {FormClass.ADDRESS, FormClass.ADDRESS_INDEX}),
    0x13: ("language", _NUMBER),
    0x1B: ("comp_dir", _STRING),
    0x1C: ("const_value", _NUMBER),
    0x25: ("producer", _STRING),
    0x27: ("prototyped", _NUMBER),
    0x2F: ("upper_bound", _NUMBER),
    0x31: ("origin", _REFERENCE),  # DW_AT_abstract_origin
    0x32: ("accessibility", _NUMBER),
    0x34: ("artificial", _NUMBER),
    0x36: ("calling_convention", _NUMBER),
    0x37: ("count", _NUMBER),
    0x38: ("data_member_location", _EXPRESSION),
    0x3A: ("decl_file", _NUMBER),
    0x3B: ("decl_line", _NUMBER),
    0x3C: ("declaration", _NUMBER),
    0x3E: ("encoding", _NUMBER),
    0x3F: ("external", _NUMBER),
    0x47: ("origin", _REFERENCE),  # DW_AT_specification
    0x49: ("type", _REFERENCE),
    0x4C: ("virtuality", _NUMBER),
    0x4D: ("vtable_elem_location", _EXPRESSION),
    0x55: ("ranges", {FormClass.NUMBER, FormClass.LIST_INDEX}),
    0x69: ("signature", _REFERENCE),
    0x6B: ("data_bit_offset", _NUMBER),
    0x6E: ("linkage_name", _STRING),
    0x72: ("str_offsets_base", _NUMBER),
    0x73: ("addr_base", _NUMBER),
    0x74: ("rnglists_base", _NUMBER),
    0x76: ("dwo_name", _STRING),
    0x88: ("alignment", _NUMBER),
    0x8A: ("deleted", _NUMBER),
    0x8B: ("defaulted", _NUMBER),
    0x2007: ("linkage_name", _STRING),
    0x2130: ("dwo_name", _STRING),
}

_LEB = rb"[\x80-\xff]{0,9}+[\x00-\x7f]"
_NOT_ZERO = rb"(?!\0)" + _LEB
# An implicit constant's value follows its form, whose number may be padded like any other.
_IMPLICIT = rb"(?:\x21|\xa1\x80{0,8}+\0)"
_FORM = rb"(?:%b%b|(?!%b)%b)" % (_IMPLICIT, _LEB, _IMPLICIT, _LEB)
# A code, then what it stands for: a tag, a flag, and pairs of attribute and form up to two zeros.
_DECLARATION = re.compile(rb"(%b)(%b[\0\1](?:%b%b)*+\0\0)" % (_NOT_ZERO, _LEB, _NOT_ZERO, _FORM))


class Dialect(NamedTuple):
    """What decides the widths of a unit's forms."""

    order: str  # `<` or `>`
    version: int
    offset: str  # letters of `struct`
    address: str

    def form(self, form: int) -> tuple[FormClass, str | int]:
        if form not in _FORMS:
            raise Unsupported(f"DWARF form {form:#x} is not one that offscope knows")
        meaning, width = _FORMS[form]
        if width == "address" or (form == _REF_ADDR and self.version == 2):
            return meaning, self.address
        return meaning, self.offset if width == "offset" else width


class AttributeRun(NamedTuple):
    """Attributes of fixed width, and then at most one whose width varies."""

    unpack: Unpack
    size: int
    names: tuple[str, ...]
    last_width: int  # 0 if there is none
    last_name: str | None


def leb128(data: bytes, at: int, signed: bool = False) -> tuple[int, int]:
    """A number, and where it ends. Raises `IndexError` at the end of the data."""
    value = 0
    for shift in range(0, 133, 7):
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return (value - (0x80 << shift) if signed and byte & 0x40 else value), at
    raise Malformed("a DWARF number has more than 128 bits")


class Abbreviation:
    """The tag and the attributes that a group of entries share."""

    def __init__(self, raw: bytes, dialect: Dialect) -> None:
        self.tag, at = leb128(raw, 0)
        self.has_children = raw[at]
        self.constants: dict[str, Any] = {}  # values that the abbreviation itself holds
        self.indirect: list[tuple[str, FormClass]] = []  # values that stand for something elsewhere
        self.names: set[str] = set()
        self.runs: list[AttributeRun] = []
        self._places: dict[str, tuple[int, str]] = {}  # of the attributes before any that varies
        self._compile(raw, at + 1, dialect)
        self._order = dialect.order
        self.sibling = self._glance("sibling")
        varies = any(run.last_width for run in self.runs)
        self.size = -1 if varies else sum(run.size for run in self.runs)

    # Most entries are looked at for no more than one of these, which is far faster than reading them.

    @cached_property
    def extent(self) -> Unpack | None:
        return self._glance("byte_size", "decl_line")

    @cached_property
    def target(self) -> Unpack | None:
        return self._glance("type") if ("type", FormClass.UNIT_REFERENCE) in self.indirect else None

    @cached_property
    def name(self) -> Unpack | None:
        return self._glance("name") if ("name", FormClass.STRING) in self.indirect else None

    def _compile(self, raw: bytes, at: int, dialect: Dialect) -> None:
        layout = dialect.order
        names: list[str] = []
        while True:
            attribute, at = leb128(raw, at)
            form, at = leb128(raw, at)
            if not attribute:
                break
            if form in (_FLAG_PRESENT, _IMPLICIT_CONST):
                value = 1
                if form == _IMPLICIT_CONST:
                    value, at = leb128(raw, at, signed=True)
                if name := self._wanted(attribute, FormClass.NUMBER):
                    self.constants[name] = value
                continue
            meaning, width = dialect.form(form)
            name = self._wanted(attribute, meaning)
            if name and meaning not in _AS_READ:
                self.indirect.append((name, meaning))
            if isinstance(width, int):
                self._add_run(layout, names, width, name)
                layout, names = dialect.order, []
            elif name:
                if not self.runs:
                    self._places[name] = calcsize(layout), width
                layout += width
                names.append(name)
            else:
                layout += f"{calcsize(dialect.order + width)}x"
        if layout != dialect.order:
            self._add_run(layout, names, 0, None)

    def _glance(self, *names: str) -> Unpack | None:
        """What reads the raw values of those of these that it has, if they are at fixed places."""
        stored = [name for name in names if name in self.names and name not in self.constants]
        if not stored or not all(name in self._places for name in stored):
            return None
        layout = self._order
        for offset, width in sorted(self._places[name] for name in stored):
            layout += f"{offset - calcsize(layout)}x{width}"
        return Struct(layout).unpack_from

    def _wanted(self, attribute: int, meaning: FormClass) -> str | None:
        name, meanings = _ATTRIBUTES.get(attribute, ("", set()))
        if meaning not in meanings or name in self.names:
            return None
        self.names.add(name)
        return name

    def _add_run(self, layout: str, names: list[str], width: int, name: str | None) -> None:
        fixed = Struct(layout)
        self.runs.append(AttributeRun(fixed.unpack_from, fixed.size, tuple(names), width, name))


# Units repeat each other's abbreviations, and so do two builds of one library.
_compiled = lru_cache(maxsize=8192)(Abbreviation)


class Abbreviations:
    """The tables of one file."""

    def __init__(self, section: bytes) -> None:
        self._section = section
        self._tables: dict[tuple[int, Dialect], dict[int, Abbreviation]] = {}
        self._room = 8 * len(section)

    def table(self, at: int, dialect: Dialect) -> dict[int, Abbreviation]:
        """By code."""
        if (at, dialect) not in self._tables:
            self._tables[at, dialect] = self._read(at, dialect)
        return self._tables[at, dialect]

    def _read(self, start: int, dialect: Dialect) -> dict[int, Abbreviation]:
        table, at = {}, min(start, len(self._section))
        while found := _DECLARATION.match(self._section, at):
            code, raw = found.groups()
            table[code[0] if len(code) == 1 else leb128(code, 0)[0]] = _compiled(raw, dialect)
            at = found.end()
        if self._section[at : at + 1].strip(b"\0"):  # Intel's compiler leaves out the last zero.
            raise Malformed(f"the table of DWARF abbreviations at {start:#x} has no end")
        self._room -= at - start
        if self._room < 0:
            raise OverLimit(
                "tables of abbreviations overlap far more than a linker would make them"
            )
        return table
