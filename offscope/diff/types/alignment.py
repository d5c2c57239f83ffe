"""The parts of two definitions in one order, for a sheet that shows them side by side."""

from collections.abc import Mapping
from typing import NamedTuple

from offscope.diff.types.changes import TypeDifference


class Aligned(NamedTuple):
    """An old part and a new one, each by its index, and what differs."""

    old: int | None
    new: int | None
    differences: list[TypeDifference]


def align(old_count: int, new_count: int, partners: Mapping[int, int]) -> list[Aligned]:
    """In the old order, with each new part after the one that it follows on its own side."""
    taken = set(partners.values())

    def fresh_from(start: int) -> list[Aligned]:
        end = start
        while end < new_count and end not in taken:
            end += 1
        return [Aligned(None, index, []) for index in range(start, end)]

    rows, waiting = [], fresh_from(0)
    for old in range(old_count):
        if old in partners:
            rows += waiting
            waiting = fresh_from(partners[old] + 1)
        rows.append(Aligned(old, partners.get(old), []))
    return rows + waiting
