"""A row of a table: one thing in its old and new state, and how the two differ."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from typing import Generic, Literal, NamedTuple, TypeVar, cast

from msgspec import Struct

from offscope.diff.matching import Matched
from offscope.model import Value

T = TypeVar("T")
Mark = Literal[" ", "+", "-", "~"]


class TableName(Enum):
    """The tables whose rows a finding can point to."""

    EXPORTS = auto()
    IMPORTS = auto()
    IMAGES = auto()
    KERNELS = auto()
    TARGETS = auto()
    OPTIONS = auto()
    TYPES = auto()


class Aspect(Enum):
    VALUE = auto()  # of a row that has only one
    SIZE = auto()
    NAME = auto()
    # Exports
    KIND = auto()
    FORWARDER = auto()
    ORDINAL = auto()
    VERSION = auto()
    DEFAULT_VERSION = auto()
    BINDING = auto()
    VISIBILITY = auto()
    MACHINES = auto()
    SLOTS = auto()  # of a vtable
    # Kernels and images
    SIGNATURE = auto()
    LAUNCH = auto()  # the blocks and clusters that a kernel takes
    REQUIREMENT = auto()
    RESOURCES = auto()
    FP_MODE = auto()
    OPTIONS = auto()
    PROPERTY = auto()
    PRODUCER = auto()
    PACKAGING = auto()
    CODE = auto()
    STUB = auto()
    CLASS = auto()  # of instruction
    IMAGE = auto()  # a kernel's image differs in a way that bears on the kernel
    GROUPING = auto()
    # Targets
    DEVICE = auto()
    FEATURE = auto()
    DEFINED = auto()
    UNDEFINED = auto()


class Difference(NamedTuple):
    """None stands for absent. `key` says which one, where an aspect has several."""

    aspect: Aspect
    old: Value
    new: Value
    key: str = ""
    section: str = ""  # the property set that holds the key


class Row(Struct, Generic[T], eq=False, gc=False):
    """Rows are equal only to themselves, so that a finding can point to its own."""

    old: T | None
    new: T | None
    differences: tuple[Difference, ...] = ()

    @property
    def item(self) -> T:
        """The newest state that there is."""
        return self.old if self.new is None else self.new  # type: ignore[return-value]

    @property
    def mark(self) -> Mark:
        if self.old is None:
            return "+"
        if self.new is None:
            return "-"
        return "~" if self.differences else " "


class Kept(Row[T], eq=False, gc=False):
    """A row that has both sides."""

    old: T
    new: T


def differing(rows: Iterable[Row[T]], aspect: Aspect) -> Iterator[tuple[Kept[T], Difference]]:
    """Each difference of that aspect, with its row."""
    for row in rows:
        for difference in row.differences:
            if difference.aspect is aspect:
                yield cast("Kept[T]", row), difference


def unmatched(matched: Matched[T]) -> list[Row[T]]:
    gone = [Row(item, None) for item in matched.gone]
    return gone + [Row(None, item) for item in matched.fresh]


def differences(
    aspect: Aspect, old: Mapping[str, Value], new: Mapping[str, Value], section: str = ""
) -> Iterator[Difference]:
    """One for each key whose value differs, in key order."""
    if old != new:
        for key in sorted(old.keys() | new.keys()):
            if old.get(key) != new.get(key):
                yield Difference(aspect, old.get(key), new.get(key), key, section)


class Setting(NamedTuple):
    """A named value, such as a fact or an option."""

    name: str
    value: Value
    scope: str = ""
    note: str = ""


def setting_row(old: Setting | None, new: Setting | None) -> Row[Setting]:
    if old and new and old.value != new.value:
        return Row(old, new, (Difference(Aspect.VALUE, old.value, new.value),))
    return Row(old, new)


def setting_rows(
    old: Mapping[str, Value], new: Mapping[str, Value], scope: str = ""
) -> dict[str, Row[Setting]]:
    def setting(values: Mapping[str, Value], name: str) -> Setting | None:
        return Setting(name, values[name], scope) if name in values else None

    return {name: setting_row(setting(old, name), setting(new, name)) for name in {**old, **new}}


def values(row: Row[Setting]) -> tuple[Value, Value]:
    """The old and the new value, with None for a side that lacks the setting."""
    return row.old and row.old.value, row.new and row.new.value
