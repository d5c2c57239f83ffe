"""How types lie in memory and in registers, whatever their parts are called."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import NamedTuple

from offscope.model.types import (
    Array,
    Composite,
    Const,
    Enum,
    Pointer,
    Scalar,
    Typedef,
    TypeId,
    TypeTable,
)

_MOST_LEAVES = 4096
_MOST_FIELDS = 65536
_LARGEST_IN_REGISTERS = 16


class Leaf(NamedTuple):
    """One number or pointer inside a type."""

    offset: int  # in bits, as is the size
    size: int
    encoding: str  # `integer`, which includes pointers and enums, or that of a floating type


class Field(NamedTuple):
    """A member or a base, with its offset in the outermost composite."""

    name: str
    type: TypeId
    offset: int  # in bits
    width: int = 0  # of a bit field
    is_base: bool = False
    from_base: str = ""  # the direct base that it is a part of, where that is not listed whole


class Layouts:
    """Answers about one table, each worked out once."""

    def __init__(self, table: TypeTable) -> None:
        self.table = table
        self._leaves: dict[TypeId, frozenset[Leaf] | None] = {}
        self._by_reference: dict[TypeId, bool | None] = {}
        self._alignments: dict[TypeId, int] = {}
        self._plain: dict[TypeId, bool] = {}

    @cached_property
    def by_name(self) -> dict[str, list[TypeId]]:
        """The composites and enums that the module defines."""
        found: dict[str, list[TypeId]] = {}
        for index, each in enumerate(self.table.types):
            if isinstance(each, Composite | Enum) and each.name and each.size is not None:
                found.setdefault(each.name, []).append(index)
        return found

    def name(self, index: TypeId) -> str:
        found = self.table.resolved(index)
        return found.name if isinstance(found, Composite | Enum) else ""

    def composite(self, index: TypeId) -> Composite | None:
        """None unless the type is a struct, class or union that the module defines."""
        found = self.table.resolved(index)
        return found if isinstance(found, Composite) and found.size is not None else None

    def bits(self, field: Field) -> int:
        return field.width or 8 * (self.table.size_of(field.type) or 0)

    def fields(
        self, composite: Composite, whole_bases: Container[str] | None = None
    ) -> list[Field]:
        """In the order of their offsets, but for virtual bases, which have none.

        Anonymous members are replaced by their own members. So are the bases, if `whole_bases`
        is given and does not name them.
        """
        found: list[Field] = []
        pending, room = [(composite, 0, "")], _MOST_FIELDS
        while pending and room > 0:
            holder, start, from_base = pending.pop()
            room -= 1 + len(holder.members) + len(holder.bases)
            for base in holder.bases:
                if base.offset is None:
                    continue
                name, inner = self.name(base.type), self.composite(base.type)
                if inner and whole_bases is not None and name not in whole_bases:
                    pending.append((inner, start + base.offset, from_base or name))
                else:
                    offset = start + base.offset
                    found.append(Field(name, base.type, offset, is_base=True, from_base=from_base))
            for member in holder.members:
                if member.name:
                    field = Field(member.name, member.type, start + member.offset, member.width)
                    found.append(field._replace(from_base=from_base) if from_base else field)
                elif inner := self.composite(member.type):
                    pending.append((inner, start + member.offset, from_base))
        return sorted(found, key=lambda field: field.offset)

    def leaves(self, index: TypeId) -> frozenset[Leaf] | None:
        """None if a part is not known, or there are too many."""
        index = self.table.resolve(index)
        if index not in self._leaves:
            self._leaves[index] = self._find_leaves(index)
        return self._leaves[index]

    def leaves_of(self, field: Field) -> frozenset[Leaf] | None:
        if field.width:
            return frozenset([Leaf(field.offset, field.width, "integer")])
        if (inner := self.leaves(field.type)) is None:
            return None
        return frozenset(Leaf(field.offset + at, size, encoding) for at, size, encoding in inner)

    def _find_leaves(self, index: TypeId) -> frozenset[Leaf] | None:
        found, size = self.table.types[index], self.table.size_of(index)
        if size is None:
            return None
        if isinstance(found, Scalar) and found.encoding not in ("signed", "unsigned"):
            return frozenset([Leaf(0, 8 * size, found.encoding)])
        if isinstance(found, Composite):
            parts = self.fields(found)
        elif isinstance(found, Array):
            if found.length > _MOST_LEAVES:
                return None
            step = 8 * (self.table.size_of(found.element) or 0)
            parts = [Field("", found.element, step * number) for number in range(found.length)]
        else:
            return frozenset([Leaf(0, 8 * size, "integer")])
        leaves: set[Leaf] = set()
        for part in parts:
            if (inner := self.leaves_of(part)) is None or len(leaves) > _MOST_LEAVES:
                return None
            leaves |= inner
        return frozenset(leaves)

    def is_const(self, index: TypeId) -> bool:
        """An array is const if its elements are."""
        while isinstance(found := self.table.types[index], Typedef | Array):
            index = found.target if isinstance(found, Typedef) else found.element
        return isinstance(found, Const)

    def fits_registers(self, index: TypeId) -> bool:
        return (self.table.size_of(index) or 0) <= _LARGEST_IN_REGISTERS

    def registers(self, index: TypeId) -> tuple[str, ...] | None:
        """The kind of register for each eight bytes of a struct that is small enough for them."""
        if not self.fits_registers(index) or (leaves := self.leaves(index)) is None:
            return None
        size = self.table.size_of(index) or 0
        integers = {leaf.offset // 64 for leaf in leaves if leaf.encoding == "integer"}
        return tuple("integer" if word in integers else "float" for word in range(-(-size // 8)))

    def _held(self, composite: Composite) -> Iterator[TypeId]:
        """The composites that are its bases or members, or the elements of those."""
        for index in composite.held:
            while isinstance(found := self.table.resolved(index), Array):
                index = found.element
            if isinstance(found, Composite):
                yield self.table.resolve(index)

    def by_reference(self, index: TypeId) -> bool | None:
        """Whether C++ passes it through a hidden pointer. None if a part is not known."""
        if not (composite := self.composite(index)):
            return None
        if index not in self._by_reference:
            answers = {composite.by_reference, *map(self.by_reference, self._held(composite))}
            unknown = None in answers and True not in answers
            self._by_reference[index] = None if unknown else True in answers
        return self._by_reference[index]

    def is_plain(self, index: TypeId) -> bool:
        """A class that is not lends the padding at its end to the classes that derive from it."""
        if not (composite := self.composite(index)):
            return True
        if index not in self._plain:
            self._plain[index] = composite.plain and all(map(self.is_plain, self._held(composite)))
        return self._plain[index]

    def alignment(self, index: TypeId) -> int:
        """The largest that the source asks for, of a composite or of anything inside it."""
        if not (composite := self.composite(index)):
            return 0
        if index not in self._alignments:
            inner = map(self.alignment, self._held(composite))
            self._alignments[index] = max(composite.alignment, *inner, 0)
        return self._alignments[index]

    def ancestors(self, composite: Composite) -> list[TypeId]:
        """Its bases, and theirs."""
        found = list(dict.fromkeys(self.table.resolve(base.type) for base in composite.bases))
        for index in found:
            if inner := self.composite(index):
                bases = (self.table.resolve(base.type) for base in inner.bases)
                found += [base for base in bases if base not in found]
        return found

    def with_parts(self, roots: list[TypeId], sealed: Container[str] = ()) -> set[TypeId]:
        """These composites, and all that lie inside them but not inside those named in `sealed`."""
        found, pending = set(), [self.table.resolve(root) for root in roots]
        while pending:
            if (index := pending.pop()) not in found:
                found.add(index)
                if (composite := self.composite(index)) and composite.name not in sealed:
                    pending += self._held(composite)
        return found

    def pointee(self, index: TypeId) -> TypeId | None:
        found = self.table.resolved(index)
        return self.table.resolve(found.target) if isinstance(found, Pointer) else None
