"""The two sides of a comparison."""

from enum import StrEnum
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Side(StrEnum):
    OLD = "old"
    NEW = "new"

    @property
    def other(self) -> "Side":
        return Side.NEW if self is Side.OLD else Side.OLD

    def of(self, old: T, new: T) -> T:
        """Whichever of the two belongs to this side."""
        return old if self is Side.OLD else new


class Both(NamedTuple, Generic[T]):
    old: T
    new: T
