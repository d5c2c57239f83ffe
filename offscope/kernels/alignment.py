"""Two listings, aligned line by line, with the operands that differ picked out."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from offscope.diff.matching import match
from offscope.diff.tables.row import Mark
from offscope.model.assembly import Assembly, Part
from offscope.names.stable import stable

_TOKEN = re.compile(r"`\([^)]*\)|@[\w$.]{3,}|[\w.$%:]+|\s+|.")
_OPCODE = re.compile(r"(?:\S+ = |@\S+ )?([\w:]*)")


class Token(NamedTuple):
    text: str
    differs: bool = False


class LinePair(NamedTuple):
    mark: Mark
    old: list[Token] | None
    new: list[Token] | None
    is_heading: bool = False  # it holds the name of a function or a table


def lines_of(assembly: Assembly) -> list[LinePair]:
    """One listing by itself."""
    found = []
    for part in assembly.parts:
        found.append(LinePair(" ", None, [Token(part.name)], is_heading=True))
        found += plain_lines(part.lines)
    return found


def aligned(old: Assembly, new: Assembly) -> list[LinePair]:
    aligner = _Aligner(old, new)
    # The first part is the kernel. The others pair by name, and else in their order.
    olds, news = (enumerate(side.parts[1:], 1) for side in (old, new))
    pairs, gone, _ = match(olds, news, lambda item: stable(item[1].name), lambda _: "any")
    partners = {0: old.parts[0]} | {number: was for (_, was), (number, _) in pairs}
    found = [
        line for n, now in enumerate(new.parts) for line in aligner.parts(partners.get(n), now)
    ]
    return found + [line for _, was in gone for line in aligner.parts(was, None)]


def plain_lines(lines: Sequence[str]) -> list[LinePair]:
    return [LinePair(" ", None, [Token(line)]) for line in lines]


def aligned_text(old: Sequence[str], new: Sequence[str]) -> list[LinePair]:
    """Two whole texts. Unlike `Indel`, this algorithm needs little memory however long they are."""
    numbers: dict[str, int] = {}
    sides = [[numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new)]
    found = []
    for step in Levenshtein.opcodes(*sides, score_hint=64):
        differs = step.tag != "equal"
        left, right = old[step.src_start : step.src_end], new[step.dest_start : step.dest_end]
        for pair in zip_longest(left, right):
            was, now = (None if line is None else [Token(line, differs)] for line in pair)
            found.append(LinePair(_mark(bool(was), bool(now), "~" if differs else " "), was, now))
    return found


def _blocks(
    old: Sequence[str], new: Sequence[str], key: Callable[[str], Hashable]
) -> Iterator[tuple[bool, slice, slice]]:
    """Runs that agree in `key`, and what lies between them."""
    numbers: dict[Hashable, int] = {}
    sides = ([numbers.setdefault(key(line), len(numbers)) for line in side] for side in (old, new))
    left = right = 0
    for a, b, size in Indel.opcodes(next(sides), next(sides)).as_matching_blocks():
        yield False, slice(left, a), slice(right, b)
        left, right = a + size, b + size
        yield True, slice(a, left), slice(b, right)


class _Aligner:
    def __init__(self, old: Assembly, new: Assembly) -> None:
        names = "|".join(dict.fromkeys((old.names, new.names)))
        self._name = re.compile(names)
        self._masked = re.compile("|".join(filter(None, (names, new.registers))))
        self._new_names: dict[str, str] = {}
        self._old_names: dict[str, str] = {}

    def parts(self, old: Part | None, new: Part | None) -> Iterator[LinePair]:
        titles = [[Token(part.name)] if part else None for part in (old, new)]
        yield LinePair(_mark(bool(old), bool(new), both=" "), titles[0], titles[1], True)
        # Each function numbers its own registers.
        self._new_names, self._old_names = {}, {}
        before, after = (part.lines if part else [] for part in (old, new))
        for same, left, right in _blocks(before, after, lambda line: self._masked.sub("#", line)):
            if same:
                yield from map(self._pair, before[left], after[right])
            else:
                yield from self._by_opcode(before[left], after[right])

    def _by_opcode(self, old: list[str], new: list[str]) -> Iterator[LinePair]:
        for same, left, right in _blocks(old, new, lambda line: _OPCODE.findall(line)[0]):
            if same or len(old[left]) == len(new[right]) == 1:
                yield from map(self._pair, old[left], new[right])
                continue
            for was, now in zip_longest(old[left], new[right]):
                sides = [None if line is None else [Token(line, True)] for line in (was, now)]
                yield LinePair(_mark(bool(was), bool(now), both="~"), sides[0], sides[1])

    def _pair(self, old: str, new: str) -> LinePair:
        before, after = _TOKEN.findall(old), _TOKEN.findall(new)
        was, now = [Token(t, True) for t in before], [Token(t, True) for t in after]
        for same, left, right in _blocks(before, after, lambda text: self._name.sub("#", text)):
            for a, b in zip(
                range(left.start, left.stop), range(right.start, right.stop), strict=False
            ):
                if same and self._stands_for(before[a], after[b]):
                    was[a], now[b] = Token(before[a]), Token(after[b])
        return LinePair("~" if any(token.differs for token in was + now) else " ", was, now)

    def _stands_for(self, old: str, new: str) -> bool:
        """A label or a virtual register may be renamed, as long as that is done throughout."""
        if not self._name.search(old):
            return True
        old, new = old.strip("`():"), new.strip("`():")
        return (
            self._new_names.setdefault(old, new) == new
            and self._old_names.setdefault(new, old) == old
        )


def _mark(in_old: bool, in_new: bool, both: Mark) -> Mark:
    if in_old and in_new:
        return both
    return "-" if in_old else "+"
