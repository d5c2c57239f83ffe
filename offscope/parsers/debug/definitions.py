"""The content of structs, classes, unions and enums."""

from collections.abc import Callable

from offscope.model.types import (
    VOID,
    VTABLE_POINTER,
    Base,
    Composite,
    Const,
    DataMember,
    Enum,
    Pointer,
    Typedef,
    TypeId,
    Virtual,
)
from offscope.parsers.debug import tags
from offscope.parsers.debug.abbreviations import leb128
from offscope.parsers.debug.builder import KEYWORDS, Builder
from offscope.parsers.debug.entries import NOWHERE, Die, inherited

_PARTS = (tags.MEMBER, tags.INHERITANCE, tags.SUBPROGRAM, tags.TEMPLATE_TYPE)
_OP_CONSTU, _OP_PLUS_UCONST, _OP_LITERALS = 0x10, 0x23, range(0x30, 0x50)
_PUBLIC, _PRIVATE = 1, 3
_MOST_TYPEDEFS = 8
_PURE_VIRTUAL = 2
_PASS_BY_REFERENCE = 4
_DEFAULTED_IN_CLASS = 1


def _constant(value: int | bytes) -> int | None:
    """A number, or an expression that only gives or adds one."""
    if isinstance(value, int):
        return value
    if len(value) > 1 and value[0] in (_OP_CONSTU, _OP_PLUS_UCONST):
        return leb128(value + b"\0", 1)[0]
    if len(value) == 1 and value[0] in _OP_LITERALS:
        return value[0] - _OP_LITERALS.start
    return None


class Definitions:
    """Fills in what a builder has left pending.

    `has_body` tells whether the module has code for a method that its class declares.
    """

    def __init__(self, builder: Builder, has_body: Callable[[Die], bool]) -> None:
        self._builder, self._dwarf, self._has_body = builder, builder.dwarf, has_body

    def finish(self) -> None:
        builder = self._builder
        while builder.pending:
            index, entry, name = builder.pending.popleft()
            if entry.tag == tags.ENUMERATION:
                builder.types[index] = self._enum(entry, name)
            else:
                builder.types[index] = self._composite(entry, name, index)

    def _enum(self, entry: Die, name: str) -> Enum:
        values = tuple(
            (child.attributes.get("name", ""), child.attributes["const_value"])
            for child in self._dwarf.children(entry, (tags.ENUMERATOR,))
            if "const_value" in child.attributes
        )
        file = self._builder.file_of(entry)
        return Enum(name, entry.attributes["byte_size"], file.name, values, file.system)

    def _composite(self, entry: Die, name: str, index: TypeId) -> Composite:
        builder = self._builder
        parts: dict[int, list[Die]] = {tag: [] for tag in _PARTS}
        for child in self._dwarf.children(entry, _PARTS):
            parts[child.tag].append(child)
        fields = [part for part in parts[tags.MEMBER] if "declaration" not in part.attributes]
        bases = tuple(map(self._base, parts[tags.INHERITANCE]))
        methods = parts[tags.SUBPROGRAM]
        virtuals = tuple(self._virtual(m) for m in methods if m.attributes.get("virtuality"))

        own_name = (inherited(self._dwarf.origins(entry), "name") or "").partition("<")[0]
        special = [
            method
            for method in methods
            if method.attributes.get("name") in (own_name, f"~{own_name}")
            and not method.attributes.get("artificial")
        ]
        access = _PRIVATE if entry.tag == tags.CLASS and entry.unit.dialect.version > 2 else _PUBLIC

        def is_public(part: Die) -> bool:
            return bool(part.attributes.get("accessibility", access) == _PUBLIC)

        constructors = [
            method
            for method in special
            if method.attributes["name"] == own_name and not method.attributes.get("deleted")
        ]
        if "calling_convention" in entry.attributes:
            # clang says it outright, and before release 16 does not mark `= default`.
            by_reference = entry.attributes["calling_convention"] == _PASS_BY_REFERENCE
        else:
            is_dynamic = bool(virtuals) or any(base.offset is None for base in bases)
            by_reference = is_dynamic or self._copies_itself(special, index)

        file = builder.file_of(entry)
        return Composite(
            keyword=KEYWORDS[entry.tag],
            name=name,
            size=entry.attributes["byte_size"],
            file=file.name,
            members=tuple(map(self._member, fields)),
            system=file.system,
            opaque=name in builder.index.opaque,
            # GCC describes a class with a vtable only in the unit that has the vtable.
            forward=not (bases or virtuals or "<" in name) and name in builder.index.forward,
            alignment=max(map(self._alignment, (entry, *fields))),
            bases=bases,
            virtuals=virtuals,
            arguments=tuple(map(builder.type_of, parts[tags.TEMPLATE_TYPE])),
            plain=all(map(is_public, fields)) and not (bases or virtuals or special),
            by_reference=by_reference,
            constructible=any(map(is_public, constructors)),
        )

    def _alignment(self, entry: Die) -> int:
        """GCC repeats on a member what its typedef asks for, and clang does not."""
        if not entry.unit.by_clang:
            return int(entry.attributes.get("alignment", 0))
        for _ in range(_MOST_TYPEDEFS):
            if "alignment" in entry.attributes or entry.attributes.get("type", NOWHERE) == NOWHERE:
                break
            entry = self._dwarf.entry(entry.attributes["type"])
            if entry.tag not in tags.WRAPPERS:
                return 0
        return int(entry.attributes.get("alignment", 0))

    def _member(self, entry: Die) -> DataMember:
        attributes = entry.attributes
        name, width = attributes.get("name", ""), attributes.get("bit_size", 0)
        offset = 8 * (_constant(attributes.get("data_member_location", 0)) or 0)
        if name.startswith(("_vptr.", "_vptr$")):  # GCC and clang name and type it differently.
            return DataMember(VTABLE_POINTER, self._builder.intern(Pointer(VOID)), offset)
        if "data_bit_offset" in attributes:
            offset = attributes["data_bit_offset"]
        elif "bit_offset" in attributes:
            # The older form counts from the highest bit of a storage unit, and may be negative.
            from_top = (attributes["bit_offset"] + (1 << 63)) % (1 << 64) - (1 << 63)
            if self._dwarf.byte_order == "big":
                offset += from_top
            else:
                offset += 8 * attributes.get("byte_size", 0) - from_top - width
        return DataMember(name, self._builder.type_of(entry), offset, width)

    def _base(self, entry: Die) -> Base:
        offset = _constant(entry.attributes.get("data_member_location", 0))
        if offset is None or entry.attributes.get("virtuality"):
            return Base(self._builder.type_of(entry), None)
        return Base(self._builder.type_of(entry), 8 * offset)

    def _virtual(self, entry: Die) -> Virtual:
        attributes = entry.attributes
        name = attributes.get("name", "")
        if name.startswith("~"):
            return Virtual(name, "", VOID, None)
        if entry.unit.by_clang or attributes["virtuality"] == _PURE_VIRTUAL:
            pure = attributes["virtuality"] == _PURE_VIRTUAL
        else:
            pure = not self._has_body(entry)
        return Virtual(
            name=name,
            symbol=attributes.get("linkage_name", ""),
            type=self._builder.function([entry]),
            slot=_constant(attributes.get("vtable_elem_location", b"")),
            pure=pure,
        )

    def _copies_itself(self, special: list[Die], index: TypeId) -> bool:
        """Whether a class has a destructor or a copy or move constructor that is not trivial."""
        deleted = []
        for method in special:
            attributes = method.attributes
            is_destructor = attributes["name"].startswith("~")
            if not is_destructor and not self._takes_own_class(method, index):
                continue
            if not attributes.get("deleted") and attributes.get("defaulted") != _DEFAULTED_IN_CLASS:
                return True
            if not is_destructor:
                deleted.append(bool(attributes.get("deleted")))
        # A class that cannot be copied or moved at all is not passed in registers either.
        return bool(deleted) and all(deleted)

    def _takes_own_class(self, constructor: Die, index: TypeId) -> bool:
        parameters = list(self._dwarf.children(constructor, (tags.PARAMETER,)))
        given = [found for found in parameters if not found.attributes.get("artificial")]
        if len(given) != 1 or (at := given[0].attributes.get("type", -1)) < 0:
            return False
        if self._dwarf.entry(at).tag not in (tags.REFERENCE, tags.RVALUE_REFERENCE):
            return False
        types, target = self._builder.types, self._builder.type_at(at)
        if isinstance(reference := types[target], Pointer):
            target = reference.target
        while isinstance(found := types[target], Const | Typedef):
            target = found.target
        return target == index
