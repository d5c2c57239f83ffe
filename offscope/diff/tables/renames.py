"""Likely renames of exports and kernels. A hint never clears a removal.

Whole-name similarity is useless: three in four unrelated C++ names find a partner at a score of 70.
So exact evidence goes first, and similarity is only asked inside small buckets.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from enum import Enum, auto
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from offscope.diff.matching import match_groups
from offscope.diff.result import Confidence
from offscope.grouping import grouped
from offscope.names.cxx import Parts, arguments, parts
from offscope.names.demangle import readable, readable_kernel

MANY = 3  # names that one substitution must explain
_LARGEST_BUCKET = 200
_CALLING_CONVENTION = re.compile(r"^[_@](?=\w+@\d+$)|@@?\d+$")
_ABI_TAG = re.compile(r"\[abi:\w+\]")
_INLINE_NAMESPACE = re.compile(r"::(?:__cxx11|__1|__ndk1|_V\d|v\d+(?:_\d+)*)(?=::)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


class Basis(Enum):
    """Why a new name is taken for the successor of an old one."""

    OTHER_VERSION = auto()
    DECORATED_OTHERWISE = auto()
    MANGLED_OTHERWISE = auto()
    NOW_C = auto()
    NOW_CXX = auto()
    MORE_PARAMETERS = auto()
    FEWER_PARAMETERS = auto()
    OTHER_SIGNATURE = auto()
    MOVED = auto()  # from one scope to another, along with other names
    SUBSTITUTION = auto()
    SIMILAR = auto()
    EQUAL_CODE = auto()


class Likeness(Struct, frozen=True):
    basis: Basis
    old: str = ""  # the scope or the word that was replaced
    new: str = ""
    count: int = 0  # of the names that moved
    parameters: tuple[str, ...] = ()  # those that came or went


class Hint(NamedTuple):
    name: str
    confidence: Confidence
    likeness: Likeness | None = None


class _Name(NamedTuple):
    raw: str
    parts: Parts


Bucket = tuple[list[_Name], list[_Name]]


def export_hints(removed: list[str], added: list[str]) -> dict[str, Hint]:
    return _hints(removed, added, readable)


def kernel_hints(removed: list[str], added: list[str]) -> dict[str, Hint]:
    return _hints(removed, added, readable_kernel)


def _hints(removed: list[str], added: list[str], read: Callable[[str], str]) -> dict[str, Hint]:
    if not removed or not added:
        return {}
    versioned = Likeness(Basis.OTHER_VERSION)
    hints = {name: Hint(name, "likely", versioned) for name in set(removed) & set(added)}
    old, new = (
        [_Name(raw, _parts(raw, read)) for raw in sorted(set(names) - hints.keys())]
        for names in (removed, added)
    )
    for stage in (_redecorated, _new_signature, _moved, _similar):
        found = {name.raw: hint for name, hint in stage(old, new)}
        taken = {hint.name for hint in found.values()}
        old = [name for name in old if name.raw not in found]
        new = [name for name in new if name.raw not in taken]
        hints |= found
    return hints


def _parts(raw: str, read: Callable[[str], str]) -> Parts:
    text = read(raw)
    if text == raw:
        return Parts("", _CALLING_CONVENTION.sub("", raw), "")
    return parts(_INLINE_NAMESPACE.sub("", _ABI_TAG.sub("", text) if "[" in text else text))


def _buckets(old: list[_Name], new: list[_Name], key: Callable[[Parts], Hashable]) -> list[Bucket]:
    buckets = match_groups(old, new, lambda name: key(name.parts))
    return [bucket for bucket in buckets if max(map(len, bucket)) <= _LARGEST_BUCKET]


Found = Iterator[tuple[_Name, Hint]]


def _paired(olds: list[_Name], news: list[_Name], like: Hint) -> Found:
    """Constructors come in variants that read the same, and those pair in their order."""
    return ((a, like._replace(name=b.raw)) for a, b in zip(olds, news, strict=False))


def _redecorated(old: list[_Name], new: list[_Name]) -> Found:
    for olds, news in _buckets(old, new, tuple):
        yield from _paired(olds, news, Hint("", "likely", Likeness(Basis.DECORATED_OTHERWISE)))


def _mutual_best(olds: list[str], news: list[str], cutoff: int) -> Iterator[tuple[str, str, float]]:
    from rapidfuzz import fuzz, process

    for text in olds:
        best = process.extract(text, news, scorer=fuzz.ratio, score_cutoff=cutoff, limit=2)
        if best and (len(best) == 1 or best[0][1] > best[1][1]):
            back = process.extract(best[0][0], olds, scorer=fuzz.ratio, limit=2)
            if back[0][0] == text and (len(back) == 1 or back[0][1] > back[1][1]):
                yield text, best[0][0], best[0][1]


def _new_signature(old: list[_Name], new: list[_Name]) -> Found:
    for olds, news in _buckets(old, new, attrgetter("special", "scope", "base")):
        before, after = (grouped(side, lambda name: name.parts.parameters) for side in (olds, news))
        only = len(before) == len(after) == 1
        chosen = [(*before, *after, 100)] if only else _mutual_best([*before], [*after], 60)
        for was, now, _ in chosen:
            like = Hint("", "likely" if only else "possible", _signature_change(str(was), str(now)))
            yield from _paired(before[str(was)], after[str(now)], like)


def _signature_change(was: str, now: str) -> Likeness:
    if not was or not now:
        return Likeness(Basis.NOW_C if was else Basis.NOW_CXX)
    short, long = sorted((was, now), key=len)
    head, _, tail = short.rpartition(")")
    if long.startswith(head + (", " if head != "(" else "")) and long.endswith(")" + tail):
        extra = arguments("(" + long[len(head) :].removeprefix(", "))
        if extra:
            basis = Basis.MORE_PARAMETERS if long is now else Basis.FEWER_PARAMETERS
            return Likeness(basis, parameters=tuple(extra))
    return Likeness(Basis.OTHER_SIGNATURE)


def _split(name: Parts) -> tuple[str, Hashable]:
    """(what may move, what stays). A C name's first word stands for its scope."""
    if name.scope or name.parameters:
        return name.scope, (name.special, name.base, name.parameters)
    prefix, _, rest = name.base.partition("_")
    return prefix + "_", rest or name.base


def _moved(old: list[_Name], new: list[_Name]) -> Found:
    moves = defaultdict(list)
    for olds, news in _buckets(old, new, lambda parts: _split(parts)[1]):
        before, after = ({_split(name.parts)[0] for name in side} for side in (olds, news))
        if len(before) == len(after) == 1:
            moves[_trimmed(before.pop(), after.pop())].append((olds, news))
    for (was, now), members in moves.items():
        if len(members) >= MANY:
            like = Hint("", "likely", Likeness(Basis.MOVED, was, now, len(members)))
            for olds, news in members:
                yield from _paired(olds, news, like)


def _trimmed(was: str, now: str) -> tuple[str, str]:
    """Without the classes that moved along with their namespace."""
    while "::" in was and "::" in now and was.rpartition("::")[2] == now.rpartition("::")[2]:
        was, now = was.rpartition("::")[0], now.rpartition("::")[0]
    return was, now


def _similar(old: list[_Name], new: list[_Name]) -> Found:
    def key(name: Parts) -> Hashable:
        if name.scope or name.parameters:
            return name.special, name.scope, name.parameters, name.base.partition("<")[2]
        return name.base[:2], name.base.partition("<")[2]

    for olds, news in _buckets(old, new, key):
        before, after = (
            grouped(side, lambda name: name.parts.base.partition("<")[0]) for side in (olds, news)
        )
        plain = not (olds[0].parts.scope or olds[0].parts.parameters)
        # C names share a long prefix, which alone scores over 70.
        for was, now, score in _mutual_best([*before], [*after], 85 if plain else 70):
            fewer, more = sorted(
                (Counter(_WORD.findall(text)) for text in (was, now)), key=Counter.total
            )
            if re.sub(r"\d+", "", was) == re.sub(r"\d+", "", now) and not fewer <= more:
                continue  # `add_i32` is not `add_i64`
            likely = fewer <= more or (score >= 90 and not plain)
            if likely or score >= 80:
                like = Hint("", "likely" if likely else "possible", Likeness(Basis.SIMILAR))
                yield from _paired(before[was], after[now], like)
