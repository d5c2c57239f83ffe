"""Types as C writes them."""

from msgspec.structs import replace

from offscope.model.types import (
    Array,
    Composite,
    Const,
    Enum,
    Function,
    Pointer,
    Scalar,
    Typedef,
    TypeId,
    TypeTable,
    Void,
)

UNNAMED = "{...}"
_MOST_PARTS = 400  # Signatures can share their parts, so that a small table spells a huge text.


def spell(table: TypeTable, index: TypeId, typedefs: bool = True) -> str:
    """`const struct box *`, or `int (*)(void)`."""
    return _Spelling(table, typedefs).declare(index, "")


def prototype(table: TypeTable, index: TypeId, key: str) -> str:
    """The declaration of an export or import. A C++ symbol's own name is left out."""
    name = "" if key.startswith("_Z") else key.partition("@")[0]
    return _Spelling(table, True, table.parameter_names.get(key, ())).declare(index, name)


def spell_method(table: TypeTable, index: TypeId) -> str:
    """As its class declares it, without `this`: `int (void) const`."""
    found = table.types[index]
    if not isinstance(found, Function) or not found.parameters:
        return ""
    this = table.resolved(found.parameters[0])
    is_const = isinstance(this, Pointer) and isinstance(table.types[this.target], Const)
    spelling = _Spelling(table, True)
    listed = spelling.parameters(replace(found, parameters=found.parameters[1:]))
    return spelling.declare(found.result, f"{listed} const" if is_const else listed)


class _Spelling:
    def __init__(self, table: TypeTable, typedefs: bool, names: tuple[str, ...] = ()) -> None:
        self._table, self._typedefs, self._room = table, typedefs, _MOST_PARTS
        self._names = names  # for the parameters of the outermost function

    def declare(self, index: TypeId, inner: str, const: bool = False) -> str:
        """`inner` is the declarator so far, which C builds from the inside out."""
        self._room -= 1
        if self._room < 0:
            return "..."
        found = self._table.types[index]
        if isinstance(found, Const):
            return self.declare(found.target, inner, const=True)
        if isinstance(found, Typedef) and not self._typedefs:
            return self.declare(found.target, inner, const)
        if isinstance(found, Pointer):
            own = f"{found.sign}const {inner}".rstrip() if const else found.sign + inner
            return self.declare(found.target, own)
        if isinstance(found, Array | Function) and inner.startswith(("*", "&")):
            inner = f"({inner})"
        if isinstance(found, Array):
            return self.declare(found.element, f"{inner}[{found.length or ''}]", const)
        if isinstance(found, Function):
            return self.declare(found.result, inner + self.parameters(found))
        gap = "" if inner.startswith("[") else " "
        return f"{'const ' if const else ''}{self._name(index)}{gap}{inner}".rstrip()

    def parameters(self, function: Function) -> str:
        names, self._names = iter(self._names), ()
        listed = [self.declare(parameter, next(names, "")) for parameter in function.parameters]
        if function.variadic and listed:
            listed.append("...")
        text = f"({', '.join(listed) or 'void'})" if function.has_prototype else "()"
        if function.convention not in (None, "default"):
            text += f" __attribute__(({function.convention}))"
        return text

    def _name(self, index: TypeId) -> str:
        found = self._table.types[index]
        if isinstance(found, Void):
            return "void"
        if isinstance(found, Scalar | Typedef):
            return found.name
        if not isinstance(found, Composite | Enum):
            return "?"
        keyword = found.keyword if isinstance(found, Composite) else "enum"
        if "::" in found.name or "<" in found.name or (found.name and keyword == "class"):
            return found.name
        return f"{keyword} {found.name or UNNAMED}"
