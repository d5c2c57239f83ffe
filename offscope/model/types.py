"""The types behind a module's symbols, as its debug information describes them.

Types refer to each other by their index in one table, so that a signature or a struct is stored
once however many exports use it. Only a `Composite` may refer to a later entry, so every cycle
passes through one.
"""

from collections.abc import Iterator
from typing import Literal, TypeAlias

from msgspec import Struct

from offscope.model.base import Record

TypeId: TypeAlias = int

VOID: TypeId = 0
VTABLE_POINTER = "(vptr)"
DEEPEST = 100
"""How many types may lie inside each other. Code that follows them may recurse this far."""

_LINKER_MARKS = ("_init", "_fini", "_edata", "_end", "__bss_start")

Encoding = Literal["signed", "unsigned", "float", "bfloat", "quad", "complex"]
Keyword = Literal["struct", "class", "union"]
Absence = Literal[
    "stripped",  # the module has no debug information, and names no file that has it
    "separate",  # its debug information is in a file that was not found
    "pdb",
    "split",  # -gsplit-dwarf
    "lines only",  # -g1 or -gline-tables-only
    "undescribed",  # other symbols are described: this is assembly, or was built without -g
    "not linked",  # an archive, an import library or a list of names
    "piped",  # a pipe cannot be read a second time
    "damaged",
    "other platform",  # it is compared with a file for another machine or system
    "not recorded",  # by the release that wrote a snapshot
]


class _Row(Struct, frozen=True, gc=False, array_like=True):
    """In JSON it is a list without the names of its fields, since a table has thousands."""


class Void(_Row, frozen=True, tag="void"):
    pass


class Unknown(_Row, frozen=True, tag="unknown"):
    """A type that C and C++ do not have, or that the compiler left out. It is never compared."""


class Scalar(_Row, frozen=True, tag="scalar"):
    name: str
    size: int
    encoding: Encoding


class Pointer(_Row, frozen=True, tag="pointer"):
    target: TypeId
    sign: Literal["*", "&", "&&"] = "*"


class Const(_Row, frozen=True, tag="const"):
    target: TypeId


class Typedef(_Row, frozen=True, tag="typedef"):
    name: str
    target: TypeId
    file: str = ""  # only where it names a struct, or a pointer to one, outside any class


class Array(_Row, frozen=True, tag="array"):
    element: TypeId
    length: int = 0  # 0 if it is not stated


class Function(_Row, frozen=True, tag="function"):
    result: TypeId
    parameters: tuple[TypeId, ...] = ()
    convention: str | None = None  # None if the compiler does not record conventions
    variadic: bool = False
    is_method: bool = False  # its first parameter is `this`

    @property
    def first_number(self) -> int:
        """Parameters are numbered as in the source, from 1. That makes `this` number 0."""
        return 0 if self.is_method else 1

    @property
    def has_prototype(self) -> bool:
        """C's `f()` says nothing of its parameters."""
        return bool(self.parameters) or not self.variadic


class DataMember(_Row, frozen=True):
    name: str  # empty for an anonymous struct or union
    type: TypeId
    offset: int  # in bits
    width: int = 0  # in bits, of a bit field


class Base(_Row, frozen=True):
    type: TypeId
    offset: int | None  # in bits; None for a virtual base


class Virtual(_Row, frozen=True):
    name: str
    symbol: str
    type: TypeId
    slot: int | None  # None for a destructor, on whose slot compilers disagree
    pure: bool = False


class Composite(_Row, frozen=True, tag="composite"):
    """A struct, class or union. Its name is qualified, and is its typedef's if it has no tag."""

    keyword: Keyword
    name: str
    size: int | None = None  # None if the module only declares it
    file: str = ""  # without its folder
    members: tuple[DataMember, ...] = ()
    system: bool = False  # it comes from the headers of the system or the compiler
    opaque: bool = False  # some C unit only declares it
    forward: bool = False  # some C++ unit only declares it, though GCC would have described it
    alignment: int = 0  # only if the source asks for one, for it or a member
    bases: tuple[Base, ...] = ()
    virtuals: tuple[Virtual, ...] = ()
    arguments: tuple[TypeId, ...] = ()  # of a template
    plain: bool = True  # it has no constructor, base or private member of its own
    by_reference: bool = False  # its own destructor or copy constructor keeps it out of registers
    constructible: bool = False  # it has a public constructor

    @property
    def held(self) -> list[TypeId]:
        """The types that lie inside it."""
        return [base.type for base in self.bases] + [member.type for member in self.members]


class Enum(_Row, frozen=True, tag="enum"):
    name: str
    size: int | None = None
    file: str = ""
    values: tuple[tuple[str, int], ...] = ()
    system: bool = False


Type: TypeAlias = (
    Void | Unknown | Scalar | Pointer | Const | Typedef | Array | Function | Composite | Enum
)


class Uses(Record, frozen=True):
    """How a module uses the libraries that it needs."""

    imports: dict[str, TypeId] = {}  # those that it declares, by `Import.key`
    held: tuple[TypeId, ...] = ()  # the composites of which it has a variable


class TypeTable(Record, frozen=True):
    """What the exports reach, and the other named types of the module's own headers."""

    absent: Absence | None = None  # why it has no types at all
    pointer_size: int = 8
    cxx: bool = False  # C++ compilers leave out definitions that the code does use
    types: tuple[Type, ...] = ()
    exports: dict[str, TypeId] = {}  # by `Export.key`
    parameter_names: dict[str, tuple[str, ...]] = {}  # of the exports whose names are C's
    untyped: dict[str, Absence] = {}  # the other exports, but for those that a compiler makes
    uses: Uses | None = None  # None unless it was read as a consumer

    def resolve(self, index: TypeId) -> TypeId:
        """The type behind any typedefs and qualifiers."""
        while isinstance(found := self.types[index], Typedef | Const):
            index = found.target
        return index

    def resolved(self, index: TypeId) -> Type:
        return self.types[self.resolve(index)]

    def size_of(self, index: TypeId) -> int | None:
        """In bytes. None for a type that has no size, or whose size is not known."""
        match self.resolved(index):
            case Scalar(size=size) | Composite(size=size) | Enum(size=size):
                return size
            case Pointer():
                return self.pointer_size
            case Array(element, length):
                each = self.size_of(element)
                return None if each is None else each * length
        return None

    def fault(self) -> str | None:
        """What is wrong with a table from a damaged file. Only a sound one may be followed."""
        known = range(len(self.types))
        roots = [*self.exports.values()]
        if self.uses:
            roots += [*self.uses.imports.values(), *self.uses.held]
        if not all(index in known for index in roots):
            return "a symbol has a type that is not in the table"
        for index, found in enumerate(self.types):
            allowed = known if isinstance(found, Composite) else range(index)
            if not all(part in allowed for part in parts_of(found)):
                return "a type refers to itself, or to one that is not in the table"
        depths: dict[tuple[TypeId, bool], int] = {}
        if any(self._depth(index, True, 0, depths) > DEEPEST for index in known):
            return f"a type holds itself, or types lie more than {DEEPEST} deep in each other"
        return None

    def _depth(
        self, index: TypeId, by_value: bool, above: int, depths: dict[tuple[TypeId, bool], int]
    ) -> int:
        """A composite behind a pointer or in a signature counts as one level."""
        if above > DEEPEST:
            return above
        if (index, by_value) not in depths:
            found = self.types[index]
            parts = found.held if isinstance(found, Composite) else list(parts_of(found))
            if isinstance(found, Composite) and not by_value:
                parts = []
            inside = by_value and not isinstance(found, Pointer | Function)
            below = (self._depth(part, inside, above + 1, depths) for part in parts)
            depths[index, by_value] = 1 + max(below, default=0)
        return depths[index, by_value]


def parts_of(found: Type) -> Iterator[TypeId]:
    """The types to which one refers directly."""
    if isinstance(found, Pointer | Const | Typedef):
        yield found.target
    elif isinstance(found, Array):
        yield found.element
    elif isinstance(found, Function):
        yield found.result
        yield from found.parameters
    elif isinstance(found, Composite):
        yield from found.held
        yield from (virtual.type for virtual in found.virtuals)
        yield from found.arguments


def is_compiler_made(symbol: str) -> bool:
    """Vtables, type information, thunks, guards and a linker's marks have no type in any source."""
    return symbol.startswith(("_ZT", "_ZG")) or symbol in _LINKER_MARKS


def is_source_file(name: str) -> bool:
    """As against a header."""
    return name.endswith((".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".hip", ".m", ".mm"))
