"""How old things find their new counterparts by key."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from itertools import repeat
from typing import Generic, NamedTuple, TypeVar

from offscope.grouping import grouped

T = TypeVar("T")


class Matched(NamedTuple, Generic[T]):
    pairs: list[tuple[T, T]]
    gone: list[T]
    fresh: list[T]


def match(
    old: Iterable[T], new: Iterable[T], *keys: Callable[[T], Hashable], unique: bool = False
) -> Matched[T]:
    """Pair by the first key, what is left by the second, and so on.

    An item whose key is None takes no part. Items that share a key pair in their order, or, with
    `unique`, not at all.
    """
    pairs: list[tuple[T, T]] = []
    gone, fresh = list(old), list(new)
    for key in keys:
        if not gone or not fresh:
            break
        waiting = dict(zip(map(key, fresh), fresh, strict=True))
        wanted: Iterable[Hashable] = map(key, gone)
        if unique or len(waiting) < len(fresh) or None in waiting:
            waiting = dict(zip(_distinct(fresh, key, unique), fresh, strict=True))
            wanted = _distinct(gone, key, unique)
        partners = list(map(waiting.pop, wanted, repeat(None)))
        pairs += [(a, b) for a, b in zip(gone, partners, strict=True) if b is not None]
        gone = [a for a, b in zip(gone, partners, strict=True) if b is None]
        fresh = list(waiting.values())
    return Matched(pairs, gone, fresh)


def _distinct(items: list[T], key: Callable[[T], Hashable], unique: bool) -> list[Hashable]:
    """The items' keys, with repeats numbered, and a key that equals no other for those left out."""
    keys = list(map(key, items))
    if len(different := set(keys)) == len(keys) and None not in different:
        return keys
    counts = Counter(keys)
    seen: Counter[Hashable] = Counter()
    for index, found in enumerate(keys):
        if found is None or (unique and counts[found] > 1):
            keys[index] = object()
        elif seen[found]:
            keys[index] = found, seen[found]
        seen[found] += 1
    return keys


def match_groups(
    old: Iterable[T], new: Iterable[T], key: Callable[[T], Hashable]
) -> list[tuple[list[T], list[T]]]:
    """The items of each key that both sides have, for a caller that chooses among them itself."""
    olds = grouped(old, key)
    return [(olds[found], news) for found, news in grouped(new, key).items() if found in olds]
