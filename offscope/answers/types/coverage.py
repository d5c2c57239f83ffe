"""For how many exports there are types, and why not for the rest."""

from collections import Counter
from collections.abc import Iterable

from offscope.model.base import Record
from offscope.model.types import Absence, TypeTable, is_compiler_made


class Coverage(Record, frozen=True):
    """Vtables, thunks and other symbols that a compiler makes are not counted."""

    typed: int = 0
    lacking: dict[Absence, int] = {}

    @property
    def total(self) -> int:
        return self.typed + sum(self.lacking.values())

    def __add__(self, other: "Coverage") -> "Coverage":
        lacking = Counter(self.lacking) + Counter(other.lacking)
        return Coverage(self.typed + other.typed, dict(lacking.most_common()))


def absence(table: TypeTable, key: str) -> Absence | None:
    """Why an export has no type, if it has none."""
    if key in table.exports:
        return None
    return table.absent or table.untyped.get(key, "undescribed")


def coverage(old: TypeTable, new: TypeTable, pairs: Iterable[tuple[str, str]]) -> Coverage:
    """Of the exports that two builds share, by their keys. One build stands on both sides."""
    reasons = Counter(
        absence(new, new_key) or absence(old, old_key)
        for old_key, new_key in pairs
        if not is_compiler_made(new_key)
    )
    return Coverage(reasons[None], {why: n for why, n in reasons.most_common() if why})
