"""The enumerators of two definitions of an enum."""

import re
from functools import reduce
from operator import or_

from offscope.diff.matching import match
from offscope.diff.types.alignment import align
from offscope.diff.types.changes import Cell, Kind, LayoutRow, TypeDifference
from offscope.model.types import Enum

Values = dict[str, int]

_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SENTINELS = {"max", "last", "count", "end", "num", "number", "nb", "total", "sentinel", "size"}
_MASKS = {"all", "any", "mask"}
_FORCED_SIZE = 0x7FFF  # Such values only keep an enum wide, and are not its last.


def enumerator_rows(before: Enum, after: Enum) -> list[LayoutRow]:
    # Compilers differ on whether a large value is negative.
    modulus = 1 << 8 * min(max(before.size or 0, after.size or 0, 1), 16)
    both, count = [*before.values, *after.values], len(before.values)
    found = match(range(count), range(count, len(both)), lambda index: both[index][0])
    moved = {both[old][0] for old, new in found.pairs if (both[old][1] - both[new][1]) % modulus}
    sentinels = {name for name in moved if _is_derived(name, before, after)}
    if moved == sentinels:
        found.pairs.extend(match(found.gone, found.fresh, lambda i: both[i][1] % modulus).pairs)
    rows = []
    partners = {old: new - count for old, new in found.pairs}
    still_named = {value % modulus for name, value in after.values if name not in moved}
    for old_index, new_index, _ in align(count, len(after.values), partners):
        old = None if old_index is None else _cell(before.values[old_index])
        new = None if new_index is None else _cell(after.values[new_index])
        difference = None
        if old and new and old.name != new.name:
            difference = TypeDifference(Kind.ENUMERATOR_RENAMED, old.name, old.name, new.name)
        elif old and new and old.name in moved:
            kind = Kind.SENTINEL if old.name in sentinels else Kind.VALUE
            difference = TypeDifference(kind, old.name, old.position, new.position)
        elif new and not old:
            difference = TypeDifference(Kind.ENUMERATOR_ADDED, new.name, new=new.position)
        elif old and not new and (old.position or 0) % modulus not in still_named:
            difference = TypeDifference(Kind.ENUMERATOR_REMOVED, old.name, old=old.position)
        rows.append(LayoutRow("enumerator", old, new, (difference,) if difference else ()))
    return rows


def _cell(enumerator: tuple[str, int]) -> Cell:
    return Cell(enumerator[0], position=enumerator[1])


def _is_derived(name: str, before: Enum, after: Enum) -> bool:
    """Whether an enumerator's value only follows from the others, so that the old one still serves."""
    words = {word.lower() for word in _WORDS.findall(name)}
    old, new = dict(before.values), dict(after.values)
    if words & _SENTINELS and _is_sentinel(name, old, new):
        return True
    if words & _MASKS and _is_mask(name, old, new):
        return True
    return _is_alias(name, old, new)


def _is_alias(name: str, old: Values, new: Values) -> bool:
    """Whether it is like `LATEST = V2`, which became `V3` while `V2` kept its value."""
    had_twin = any(value == old[name] == new.get(key) for key, value in old.items())
    return had_twin and any(value == new[name] for key, value in new.items() if key != name)


def _is_mask(name: str, old: Values, new: Values) -> bool:
    """As `ALL`, which keeps its bits and gains those of the flags that are new."""
    added = reduce(or_, (value for key, value in new.items() if key not in old), 0)
    return old[name].bit_count() > 1 and new[name] == old[name] | (added & new[name])


def _is_sentinel(name: str, old: Values, new: Values) -> bool:
    """Whether it is like `COUNT`, which marks the end of the others, or of a range of them."""
    # Beside a `MIN` that is not the lowest value, `MAX` is an operation.
    twin = name.replace("MAX", "MIN").replace("Max", "Min").replace("max", "min")
    if twin != name and old.get(twin, min(old.values())) != min(old.values()):
        return False
    ordinary = [value for value in old.values() if value < _FORCED_SIZE or value == old[name]]
    if old[name] == max(ordinary):
        return True
    added = {value for key, value in new.items() if key not in old}
    return bool({old[name], old[name] + 1} & added and {new[name], new[name] - 1} & added)
