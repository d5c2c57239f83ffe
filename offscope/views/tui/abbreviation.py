"""Long names in a narrow column. What a name shares with its neighbours goes first."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence

from rapidfuzz.distance import Indel

from offscope.names.cxx import parts, shortened, template, unwrapped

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
        if len(name) <= width:
            return name
        if (name, width) not in self._known:
            self._known[name, width] = self._fit(name, width)
        return self._known[name, width]

    def _fit(self, name: str, width: int) -> str:
        at, stem = bisect_left(self._names, name), template(name)
        window = range(max(at - _WINDOW, 0), min(at + _WINDOW + 1, len(self._names)))
        nearest_first = (self._names[index] for index in sorted(window, key=lambda n: abs(n - at)))
        siblings = [other for other in nearest_first if other != name and template(other) == stem]
        if not siblings:
            return shortened(name, width) if "(" in name or "<" in name else middle_cut(name, width)
        own = _tokens(name)
        others = [tokens for other in siblings if (tokens := _tokens(other)) != own]
        if len(others) < len(siblings):  # Some differ only in what was dropped as noise.
            own, others = _all_tokens(name), [_all_tokens(other) for other in siblings]
        if len("".join(own)) <= width:
            return "".join(own)
        head = stem.removesuffix("<>").partition(" ")[0]
        attempts = [_telling(own, rivals, head) for rivals in (others, others[:2])]
        for text in attempts:
            if len(text) <= width:
                return text
        # The template's name is the same on every row, so it gives way to the arguments.
        rest = attempts[-1].removeprefix(head) if head in own[:1] else attempts[-1]
        room = max(width - len(rest), min(width // 3, len(head))) if head in own[:1] else 0
        return middle_cut(head, room) + middle_cut(rest, width - min(room, len(head)))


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


def _is_word(token: str) -> bool:
    return token[0].isalnum() or token[0] in "_*&"


def _telling(own: list[str], rivals: Sequence[list[str]], head: str) -> str:
    """The head, and the words in which it differs from any of its rivals."""
    kept = {own.index(head) if head in own else 0}
    for rival in rivals:
        for step in Indel.opcodes(own, rival):
            if step.tag != "equal":
                words = [at for at in range(step.src_start, step.src_end) if _is_word(own[at])]
                # Where only the rival has something, the word before it is what this one ends with.
                before = [at for at in range(step.src_start) if _is_word(own[at])][-1:]
                kept.update(words[:3] or before)
    text, last = "", -1
    for at in [*sorted(kept), len(own)]:
        between = "".join(own[last + 1 : at])
        text += between if len(between) <= 3 else f"{between[0]}…{between[-1]}".strip()
        text, last = text + "".join(own[at : at + 1]), at
    return text.replace(",…,", "…")


def middle_cut(text: str, width: int) -> str:
    """Names of one family mostly differ at their end."""
    if len(text) <= width:
        return text
    tail = max(width * 3 // 5, 1)
    return f"{text[: max(width - tail - 1, 0)]}…{text[-tail:]}"[:width]


def changed_part(old: str, new: str, width: int) -> tuple[str, str]:
    """An old and a new name that fit side by side. What both share is written once, if at all."""
    if len(old) + len(new) <= width:
        return old, new
    if template(old) != template(new):
        first = shortened(old, max(width - len(new), width // 2))
        return first, shortened(new, width - len(first))
    before, after = _tokens(old), _tokens(new)
    if before == after:
        before, after = _all_tokens(old), _all_tokens(new)
    steps = [step for step in Indel.opcodes(before, after) if step.tag != "equal"]
    gone = (word for s in steps for word in before[s.src_start : s.src_end] if _is_word(word))
    fresh = (word for s in steps for word in after[s.dest_start : s.dest_end] if _is_word(word))
    was, now = (
        middle_cut(" ".join(dict.fromkeys(words)) or "·", width // 4) for words in (gone, fresh)
    )
    return f"{shortened(old, max(width - len(was + now) - 2, 1))}  {was}", now
