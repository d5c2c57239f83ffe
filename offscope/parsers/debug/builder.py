"""Entries to the records of a type table. Only what is asked for is decoded, and each type once."""

from collections import deque
from collections.abc import Hashable, Iterator
from typing import Literal

from offscope.model.types import (
    DEEPEST,
    VOID,
    Array,
    Composite,
    Const,
    Encoding,
    Enum,
    Function,
    Keyword,
    Pointer,
    Scalar,
    Type,
    Typedef,
    TypeId,
    Unknown,
    Void,
    is_source_file,
)
from offscope.parsers.debug import tags
from offscope.parsers.debug.entries import NOWHERE, Die, Dwarf, inherited
from offscope.parsers.debug.index import EntryIndex
from offscope.parsers.debug.source_files import SourceFile, SourceFiles
from offscope.parsers.window import OverLimit

KEYWORDS: dict[int, Keyword] = {tags.STRUCTURE: "struct", tags.CLASS: "class", tags.UNION: "union"}

_SIGNS: dict[int, Literal["*", "&", "&&"]] = {
    tags.POINTER: "*",
    tags.REFERENCE: "&",
    tags.RVALUE_REFERENCE: "&&",
}
_ENCODINGS: dict[int, Encoding] = {3: "complex", 4: "float", 5: "signed", 6: "signed", 15: "float"}
_PARAMETERS = (tags.PARAMETER, tags.UNSPECIFIED_PARAMETERS, tags.PARAMETER_PACK)
_LONGEST_ARRAY = (1 << 32) - 2  # An upper bound of -1 means that the length is not stated.
_FIRST_VENDOR_CONVENTION = 0x40
_CONVENTIONS = {
    0xB1: "stdcall",
    0xB2: "pascal",
    0xB3: "fastcall",
    0xB5: "thiscall",
    0xC0: "vectorcall",
    0xC1: "ms_abi",
    0xC2: "sysv_abi",
    0xC3: "aapcs",
    0xC4: "aapcs-vfp",
    0xC8: "swiftcall",
    0xC9: "preserve_most",
    0xCA: "preserve_all",
    0xCB: "regcall",
}


class Builder:
    """A composite or enum gets its place in the table at once, and its content from `pending`."""

    def __init__(self, dwarf: Dwarf, index: EntryIndex, pointer_size: int) -> None:
        self.dwarf, self.index = dwarf, index
        self.types: list[Type] = [Void()]
        self.pending: deque[tuple[TypeId, Die, str]] = deque()
        self._pointer_size = pointer_size
        self._files = SourceFiles()
        self._by_offset: dict[int, TypeId] = {}
        self._by_identity: dict[Hashable, TypeId] = {}
        self._depth = 0

    def intern(self, found: Type) -> TypeId:
        index = self._by_identity.setdefault(found, len(self.types))
        if index == len(self.types):
            self.types.append(found)
        return index

    def type_at(self, at: int | None) -> TypeId:
        if at is None:
            return VOID
        if at == NOWHERE:
            return self.intern(Unknown())
        if at not in self._by_offset:
            self._depth += 1
            if self._depth > DEEPEST:
                raise OverLimit(
                    f"a type refers to itself, or types lie more than {DEEPEST} deep in each other"
                )
            self._by_offset[at] = self._decode(self.dwarf.entry(at))
            self._depth -= 1
        return self._by_offset[at]

    def type_of(self, entry: Die) -> TypeId:
        """That of a variable, member or parameter, or the one that a type is made from."""
        if "origin" in entry.attributes:
            return self.type_at(inherited(self.dwarf.origins(entry), "type"))
        return self.type_at(entry.attributes.get("type"))

    def file_of(self, entry: Die) -> SourceFile:
        for each in self.dwarf.origins(entry):
            if "decl_file" in each.attributes:
                return self._files.of(each)
        return SourceFile()

    def _decode(self, entry: Die) -> TypeId:
        tag = entry.tag
        if tag in tags.DEFINABLE:
            return self._definable(entry)
        if tag in _SIGNS:
            return self.intern(Pointer(self.type_of(entry), _SIGNS[tag]))
        if tag == tags.TYPEDEF:
            return self._typedef(entry)
        if tag == tags.CONST:
            return self.intern(Const(self.type_of(entry)))
        if tag in tags.QUALIFIERS:
            return self.type_of(entry)
        if tag == tags.ARRAY:
            return self._array(entry)
        if tag == tags.SUBROUTINE:
            return self.function([entry])
        return self.intern(self._scalar(entry))

    def _scalar(self, entry: Die) -> Scalar | Unknown:
        name = entry.attributes.get("name", "")
        if entry.tag == tags.POINTER_TO_MEMBER:
            is_method = isinstance(self.types[self.type_of(entry)], Function)
            return Scalar("pointer to member", self._pointer_size * (1 + is_method), "unsigned")
        if entry.tag == tags.UNSPECIFIED and "nullptr" in name:
            return Scalar("nullptr_t", self._pointer_size, "unsigned")
        if entry.tag != tags.BASE:
            return Unknown()
        encoding = _ENCODINGS.get(entry.attributes.get("encoding", 0), "unsigned")
        # These have the size of another floating type, and DWARF tells them apart only by name.
        if encoding == "float" and "bf16" in name:
            encoding = "bfloat"
        elif encoding == "float" and "128" in name:
            encoding = "quad"
        return Scalar(name, entry.attributes.get("byte_size", 0), encoding)

    def _typedef(self, entry: Die) -> TypeId:
        target = self.type_of(entry)
        named = self.types[target]
        while isinstance(named, Pointer | Const):
            named = self.types[named.target]
        names_composite = isinstance(named, Composite) and self.index.outer(entry.offset) is None
        file = self.file_of(entry).name if names_composite else ""
        return self.intern(Typedef(entry.attributes.get("name", ""), target, file))

    def _array(self, entry: Die) -> TypeId:
        lengths = [
            found.attributes.get("count", found.attributes.get("upper_bound", -1) + 1)
            for found in self.dwarf.children(entry, (tags.SUBRANGE,))
        ]
        array = self.type_of(entry)
        for length in reversed(lengths or [0]):
            array = self.intern(Array(array, length if 0 < length <= _LONGEST_ARRAY else 0))
        return array

    def function(self, chain: list[Die]) -> TypeId:
        """`chain` is a function's entry with its origins."""
        parameters: list[TypeId] = []
        variadic = is_method = False
        for parameter in self._parameters(chain):
            if parameter.tag == tags.UNSPECIFIED_PARAMETERS:
                variadic = True
                continue
            if inherited(self.dwarf.origins(parameter), "artificial"):
                if parameters:
                    continue  # Compilers disagree on the hidden parameters that follow `this`.
                is_method = True
            parameters.append(self._unqualified(self.type_of(parameter)))
        result = self.type_at(inherited(chain, "type"))
        return self.intern(
            Function(result, tuple(parameters), _convention(chain), variadic, is_method)
        )

    def parameter_names(self, chain: list[Die]) -> tuple[str, ...]:
        return tuple(
            inherited(self.dwarf.origins(parameter), "name") or ""
            for parameter in self._parameters(chain)
            if parameter.tag == tags.PARAMETER
        )

    def _parameters(self, chain: list[Die]) -> Iterator[Die]:
        # An optimised copy may have lost parameters, and GCC's declarations have hidden ones.
        defined = [entry for entry in chain if "declaration" not in entry.attributes]
        function = defined[-1] if defined and defined[-1].has_children else chain[-1]
        for child in self.dwarf.children(function, _PARAMETERS):
            if child.tag == tags.PARAMETER_PACK:
                yield from self.dwarf.children(child, (tags.PARAMETER,))
            else:
                yield child

    def _unqualified(self, index: TypeId) -> TypeId:
        """That a parameter itself is const is no part of a function's type."""
        found = self.types[index]
        return found.target if isinstance(found, Const) else index

    def _definable(self, entry: Die) -> TypeId:
        attributes = entry.attributes
        if "signature" in attributes:
            return self.type_at(attributes["signature"])
        name = self.index.name_of(entry)
        keyword = KEYWORDS.get(entry.tag)
        if "declaration" in attributes or "byte_size" not in attributes:
            if (definition := self.definition_of(name)) not in (None, entry.offset):
                return self.type_at(definition)
            if keyword:
                return self.intern(Composite(keyword, name))
            return self.intern(Enum(name, attributes.get("byte_size")))
        identity: Hashable = entry.offset
        if name:
            place = self.file_of(entry).name, attributes.get("decl_line")
            identity = name, attributes["byte_size"], place
        if identity not in self._by_identity:
            self._by_identity[identity] = len(self.types)
            self.pending.append((len(self.types), entry, name))
            self.types.append(Composite(keyword, name) if keyword else Enum(name))
        return self._by_identity[identity]

    def definition_of(self, name: str) -> int | None:
        """What a declaration stands for. Of several, one in a header is the likeliest."""
        found = self.index.definitions_of(name)
        if len(found) > 1:
            files = {at: self.file_of(self.dwarf.entry(at)).name for at in found}
            return min(found, key=lambda at: (is_source_file(files[at]), files[at]))
        return found[0] if found else None


def _convention(chain: list[Die]) -> str | None:
    number = inherited(chain, "calling_convention") or 0
    if number >= _FIRST_VENDOR_CONVENTION:
        return _CONVENTIONS.get(number, f"{number:#x}")
    return "default" if chain[0].unit.by_clang else None
