"""Globs against files and symbols, and many against many without trying each on each."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase

from offscope.names.demangle import readable
from offscope.names.paths import without_version

_WILD = re.compile(r"[*?]+|\[!?+\]?+[^\]]*\]")
_ESCAPED = re.compile(r"\[([*?[])\]")
_FEW = 32  # Up to so many, looking for each piece is quicker than cutting the name up.


def matches(text: str, pattern: str) -> bool:
    """A glob, or the text itself: names hold `?`, `*` and brackets of their own."""
    return text == pattern or fnmatchcase(text, pattern)


def matches_file(path: str, pattern: str) -> bool:
    name = posixpath.basename(path)
    return any(
        matches(text, pattern)
        for text in (path, name, without_version(path), without_version(name))
    )


def matches_name(name: str, pattern: str) -> bool:
    return matches(name, pattern) or matches(readable(name), pattern)


class Globs:
    """Each is filed under the longest piece of plain text that a match must hold."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._whole: dict[str, set[str]] = defaultdict(set)
        self._by_piece: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for pattern in dict.fromkeys(patterns):
            self._whole[pattern].add(pattern)
            if all(map(_ESCAPED.fullmatch, _WILD.findall(pattern))):
                self._whole[_ESCAPED.sub(r"\1", pattern)].add(pattern)
            else:
                piece = max(_WILD.split(pattern), key=len)
                self._by_piece[len(piece)][piece].append(pattern)

    def matching(self, name: str) -> set[str]:
        found = set(self._whole.get(name, ()))
        for size, filed in self._by_piece.items():
            if len(filed) <= _FEW:
                pieces = {piece for piece in filed if piece in name}
            else:
                pieces = {name[at : at + size] for at in range(len(name) - size + 1)} & filed.keys()
            found.update(p for piece in pieces for p in filed[piece] if fnmatchcase(name, p))
        return found
