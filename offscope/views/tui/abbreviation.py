"""Long names in a narrow column. What a name shares with its neighbours goes first."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from os.path import commonprefix
from typing import TYPE_CHECKING

from offscope.names.cxx import outline, parts, shortened, template, unwrapped
from offscope.names.stable import without_symbol_version
from offscope.views.tui.cells import width_of, within

if TYPE_CHECKING:
    from rapidfuzz.distance import Opcode

_TOKEN = re.compile(r"\w+|.")
_NOISE = re.compile(r"\([\w:]+\)(?=-?\d)|(?:\b\w+|\(anonymous namespace\))::(?=[\w(])")
_SPELLINGS = {"unsigned char": "uchar", "unsigned short": "ushort", "unsigned int": "uint"}
_SPELLINGS |= {"unsigned long": "ulong", "signed char": "schar", ", ": ","}
_WINDOW = 12  # names on either side that count as a name's siblings
_LONGEST = 1500  # tokens that are compared


class Abbreviator:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(set(names))
        self._known: dict[tuple[str, int], str] = {}

    def fit(self, name: str, width: int) -> str:
        if width_of(name) <= width:
            return name
        if (name, width) not in self._known:
            self._known[name, width] = within(width, lambda letters: self._fit(name, letters))
        return self._known[name, width]

    def _fit(self, name: str, width: int) -> str:
        if len(name) <= width:
            return name
        at, stem = bisect_left(self._names, name), template(name)
        window = range(max(at - _WINDOW, 0), min(at + _WINDOW + 1, len(self._names)))
        nearest_first = (self._names[index] for index in sorted(window, key=lambda n: abs(n - at)))
        siblings = [other for other in nearest_first if other != name and template(other) == stem]
        if not siblings and ("(" in name or "<" in name):
            return shortened(name, width)
        if not siblings:
            return _cut_apart(name, self._names[max(at - 1, 0) : at + 2], width)
        own = _tokens(name)
        # Parameters mostly repeat the template's arguments, so those alone may do.
        bare = _without_parameters(own)
        if len(bare) <= width < len("".join(own)) and all(
            _without_parameters(_tokens(other)) != bare for other in siblings
        ):
            return bare
        others = [tokens for other in siblings if (tokens := _tokens(other)) != own]
        if len(others) < len(siblings):  # Some differ only in what was dropped as noise.
            own, others = _all_tokens(name), [_all_tokens(other) for other in siblings]
        if len("".join(own)) <= width:
            return "".join(own)
        head = stem.removesuffix("<>").partition(" ")[0]
        attempts = [_telling(own, rivals, head, width) for rivals in (others, others[:2])]
        for text in attempts:
            if len(text) <= width:
                return text
        # The template's name is the same on every row, so it gives way to the arguments.
        rest = attempts[-1].removeprefix(head) if head in own[:1] else attempts[-1]
        room = max(width - len(rest), min(width // 3, len(head))) if head in own[:1] else 0
        return middle_cut(head, room) + middle_cut(rest, width - min(room, len(head)))


def _cut_apart(name: str, neighbours: list[str], width: int) -> str:
    """A plain name loses its middle, unless that is where it differs from a neighbour."""
    text = middle_cut(name, width)
    twins = [other for other in neighbours if other != name and middle_cut(other, width) == text]
    if not twins:
        return text
    start = max(len(commonprefix([name, other])) for other in twins) - width // 4
    return f"{name[: width // 3]}…{name[start:]}"[: width - 1] + "…"


def _without_parameters(tokens: list[str]) -> str:
    text = "".join(tokens)
    opened = outline(text).find("(")
    return text if opened < 0 else f"{text[:opened]}(…)"


def _all_tokens(name: str) -> list[str]:
    return _TOKEN.findall(name)[:_LONGEST]


def _tokens(name: str) -> list[str]:
    """Without scopes and casts, and with short spellings of the types."""
    _, base, parameters, _ = parts(unwrapped(name))
    # A wrapper's own arguments are what tell it from its kernel.
    text = base + parameters if unwrapped(name) == name and base[:1].isalpha() else name
    for long, short in _SPELLINGS.items():
        text = text.replace(long, short)
    return _all_tokens(_NOISE.sub("", text))


def _edits(old: list[str], new: list[str]) -> "list[Opcode]":
    from rapidfuzz.distance import Indel  # The first frame does not wait for it.

    return [step for step in Indel.opcodes(old, new) if step.tag != "equal"]


def _is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] in "_*&"


def _telling(own: list[str], rivals: Sequence[list[str]], head: str, width: int) -> str:
    """The head, the words in which it differs from any of its rivals, and what else has room."""
    kept = {own.index(head) if head in own else 0}
    for rival in rivals:
        for step in _edits(own, rival):
            words = [at for at in range(step.src_start, step.src_end) if _is_word(own[at])]
            # Where only the rival has something, the word before it is what this one ends with.
            before = [at for at in range(step.src_start) if _is_word(own[at])][-1:]
            kept.update(words[:3] or before)
    edges = [-1, *sorted(kept), len(own)]
    gaps = ["".join(own[start + 1 : end]) for start, end in pairwise(edges)]
    telling = [*(own[at] for at in edges[1:-1]), ""]

    def with_room(spare: int) -> str:
        text = ""
        for gap, word in zip(gaps, telling, strict=True):
            more = min(spare, max(len(gap) - 3, 0))
            spare -= more
            text += gap if len(gap) <= more + 3 else f"{gap[: 1 + more]}…{gap[-1]}".strip()
            text += word
        return text

    tightest = with_room(0).replace(",…,", "…")
    spare = width - len(with_room(0)) - len(gaps)
    return with_room(spare) if spare > 0 else tightest


def middle_cut(text: str, width: int) -> str:
    """Names of one family mostly differ at their end."""
    if len(text) <= width:
        return text
    tail = max(width * 3 // 5, 1)
    return f"{text[: max(width - tail - 1, 0)]}…{text[-tail:]}"[:width]


def changed_part(old: str, new: str, width: int) -> tuple[str, str]:
    """An old and a new name that fit side by side. What both share is written once, if at all."""
    for letters in range(width, 1, -1):
        if width_of("".join(found := _changed_part(old, new, letters))) <= width:
            return found
    return _changed_part(old, new, width)


def _changed_part(old: str, new: str, width: int) -> tuple[str, str]:
    if (name := without_symbol_version(old)) == without_symbol_version(new):
        was, now = (text[len(name) :] or "@none" for text in (old, new))
        was = was if len(was + now) < width // 2 else ""
        return shortened(name, max(width - len(was + now), 1)) + was, now
    if len(old) + len(new) <= width:
        return old, new
    if template(old) != template(new):
        first = shortened(old, max(width - len(new), width // 2))
        return first, shortened(new, width - len(first))
    before, after = _tokens(old), _tokens(new)
    if before == after:
        before, after = _all_tokens(old), _all_tokens(new)
    steps = _edits(before, after)
    gone = (word for s in steps for word in before[s.src_start : s.src_end] if _is_word(word))
    fresh = (word for s in steps for word in after[s.dest_start : s.dest_end] if _is_word(word))
    was, now = (
        middle_cut(" ".join(dict.fromkeys(words)) or "·", width // 4) for words in (gone, fresh)
    )
    return f"{shortened(old, max(width - len(was + now) - 2, 1))}  {was}", now
