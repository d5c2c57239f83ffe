"""What a comparison of types gives. Types are spelled as C spells them; all else is data."""

from enum import StrEnum
from typing import Literal

from offscope.answers.types.exposure import Exposure, Path, Use
from offscope.model.base import Record
from offscope.model.types import TypeId


class Kind(StrEnum):
    """Each comment says what `old` and `new` hold. Offsets are in bits, and sizes in bytes."""

    # Of an export. The subject of a parameter is its number, from 1; 0 for `this`.
    RESULT = "result"  # types
    RESULT_ADDED = "result added"  # types: void, and now a scalar
    PARAMETER = "parameter"  # types
    PARAMETERS_ADDED = "parameters added"  # counts
    PARAMETERS_REMOVED = "parameters removed"  # counts; those that are left are as before
    PARAMETER_MOVED = "parameter moved"  # numbers; the subject is its name, and others are gone
    PARAMETER_SWAPPED = "parameter swapped"  # the same, where the signature is as before
    VARIADIC = "variadic"  # booleans
    STATIC = "static"  # booleans: whether a member function is static
    CONVENTION = "convention"  # names
    VARIABLE = "variable"  # types
    VARIABLE_LONGER = "variable longer"  # types
    VARIABLE_CONST = "variable const"  # types
    # Of an export or a member: the bytes are the same, but mean something else.
    REINTERPRETED = "reinterpreted"  # types
    # Of a composite or an enum as a whole.
    GREW = "grew"  # sizes
    SHRANK = "shrank"  # sizes
    ENUM_RESIZED = "enum resized"  # sizes
    ALIGNMENT = "alignment"  # bytes; 0 is the natural one
    BY_REFERENCE = "by reference"  # booleans: whether it is passed through a hidden pointer
    REGISTERS = "registers"  # the kinds that it is passed in
    # Of the member or base that the subject names.
    MOVED = "moved"  # offsets
    RETYPED = "retyped"  # types
    LONGER = "longer"  # types
    REMOVED = "removed"  # its type
    RENAMED = "renamed"  # names
    ADDED = "added"  # its type
    PADDING_USED = "padding used"  # its type
    TAIL_PADDING_USED = "tail padding used"  # its type; derived classes may keep members there
    RESERVE_USED = "reserve used"  # its type
    BASE_MOVED = "base moved"  # offsets
    VIRTUAL_BASES = "virtual bases"  # their names, in order
    # Of the virtual function that the subject names.
    SLOT_MOVED = "slot moved"  # slots
    VIRTUAL_RETYPED = "virtual retyped"  # types
    VIRTUAL_REMOVED = "virtual removed"  # its slot
    VIRTUAL_RENAMED = "virtual renamed"  # names
    VIRTUAL_ADDED = "virtual added"  # its slot
    PURE_VIRTUAL_ADDED = "pure virtual added"  # its slot
    MADE_PURE = "made pure"  # its slot
    # Of the enumerator that the subject names.
    VALUE = "value"  # values
    # Values of a `_LAST`, `_COUNT`, `_ALL` or alias, which follow from the others.
    SENTINEL = "sentinel"
    ENUMERATOR_REMOVED = "enumerator removed"  # its value
    ENUMERATOR_RENAMED = "enumerator renamed"  # names
    ENUMERATOR_ADDED = "enumerator added"  # its value


class TypeDifference(Record, frozen=True):
    kind: Kind
    subject: str = ""
    old: int | str | None = None
    new: int | str | None = None
    base: str = ""  # the base class with which the member came or went


class Cell(Record, frozen=True):
    """One side of a row of a layout."""

    name: str
    type: str = ""
    # A member's offset in bits, a virtual's slot, an enumerator's value.
    position: int | None = None
    size: int | None = None  # in bits, as is the hole
    hole: int = 0  # the padding after it


class LayoutRow(Record, frozen=True):
    """A part of a type, old beside new."""

    part: Literal["base", "member", "virtual", "enumerator"]
    old: Cell | None
    new: Cell | None
    differences: tuple[TypeDifference, ...] = ()


class Shift(Record, frozen=True):
    """The members that moved, in short."""

    count: int
    first: str
    after: str | None  # the member before the first
    least: int  # bits
    most: int
    all_after: bool  # no member after the first stayed


class Root(Record, frozen=True):
    """The edit from which a change follows. Changes with the same root are one finding.

    It names no type where several can have had the same edit, as through a macro or a typedef.
    """

    difference: TypeDifference
    type: str = ""
    after: str | None = None  # the member before the one that came or went


class Holding(Record, frozen=True):
    """What a consumer does with a composite."""

    holds: bool = False  # it has a variable of it, passes one by value, or calls its constructor
    derives: bool = False


class TypeChange(Record, frozen=True, kw_only=True):
    """A struct, class, union or enum whose two definitions differ."""

    name: str  # `holder.member` if it has none of its own
    keyword: str
    old: TypeId
    new: TypeId
    old_size: int
    new_size: int
    differences: tuple[TypeDifference, ...]  # of the whole, then of its parts in order
    rows: tuple[LayoutRow, ...]
    shift: Shift | None
    root: Root
    has_size_field: bool
    exposure: Exposure
    path: Path | None  # None if no export leads to it
    use: Use
    holding: Holding | None = None  # None unless it is a consumer's view of the change


class SignatureChange(Record, frozen=True, kw_only=True):
    """An exported function or variable whose own type differs."""

    export: str  # its key on the old side
    new_export: str
    old: str
    new: str
    differences: tuple[TypeDifference, ...]
    exposure: Exposure
    is_variable: bool


AnyChange = SignatureChange | TypeChange


class TypeChanges(Record, frozen=True):
    signatures: tuple[SignatureChange, ...] = ()
    types: tuple[TypeChange, ...] = ()
    pairs: dict[TypeId, TypeId] = {}  # every composite and enum that was compared, old to new
    unchecked: tuple[str, ...] = ()  # types that one side defines, and the other only declares

    @property
    def all(self) -> list[AnyChange]:
        return [*self.signatures, *self.types]
