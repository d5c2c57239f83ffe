"""The filter: a substring, a glob, `/regex` or `~fuzzy`, all without regard to case."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

HELP = "Part of a name, a glob with *, /regex, or ~name to forgive typos"
_FUZZY_CUTOFF = 75


class Query:
    def __init__(self, text: str) -> None:
        self.text = text
        self.error = ""
        self.fuzzy = text[1:].lower() if text.startswith("~") else ""
        self._pieces: list[str] = []
        self._pattern: re.Pattern[str] | None = None
        if text.startswith("/"):
            try:
                # The names are in lower case already, and IGNORECASE is several times slower.
                self._pattern = re.compile(re.sub(r"\\.|\(\?P|[A-Z]", _lowered, text[1:]), re.M)
            except (re.error, OverflowError) as error:
                self.error = f"The regular expression is not finished: {error}."
        elif text and not text.startswith("~"):
            self._pieces = [piece for piece in text.lower().split("*") if piece]

    def select(self, names: Sequence[str], stems: Sequence[str]) -> Sequence[int]:
        """The matching indexes. `names` hold a row's raw and readable names, a line each."""
        if self.fuzzy:
            from rapidfuzz import fuzz, process

            # A stem shorter than the query would match on its few letters alone.
            found = process.extract(
                self.fuzzy, stems, scorer=fuzz.partial_ratio, score_cutoff=_FUZZY_CUTOFF, limit=None
            )
            return [index for stem, _, index in found if 4 * len(stem) >= 3 * len(self.fuzzy)]
        if self._pattern:
            search = self._pattern.search
            return [index for index, name in enumerate(names) if search(name)]
        if self.error or not self._pieces:
            return () if self.error else range(len(names))
        longest = max(self._pieces, key=len)
        found_in = [index for index, name in enumerate(names) if longest in name]
        if "*" not in self.text:
            return found_in
        # A glob covers a whole name. `char*` may also be meant as it stands.
        # `fnmatch` would take the two spellings of a name one by one, at three times the cost.
        literal, pieces = self.text.lower(), [re.escape(piece) for piece in self._pieces]
        start = "" if self.text[0] == "*" else pieces.pop(0)
        end = "" if self.text[-1] == "*" else rf".*{pieces.pop()}(?:@\S*)?$"
        if len(self._pieces) == 1 and not start and not end:
            return found_in
        middle = "".join(f"(?>.*?{piece})" for piece in pieces)
        glob = re.compile(rf"(?:.*+\n)*?{start}{middle}{end}", re.M).match
        return [index for index in found_in if glob(names[index]) or literal in names[index]]

    def hits(self, text: str) -> list[tuple[int, int]]:
        """What to mark in a name on screen."""
        lower = text.lower()
        if len(lower) != len(text):
            return []
        if self.fuzzy:
            from rapidfuzz import fuzz

            place = fuzz.partial_ratio_alignment(self.fuzzy, lower, score_cutoff=_FUZZY_CUTOFF)
            return [(place.dest_start, place.dest_end)] if place else []
        if self._pattern:
            return [found.span() for found in self._pattern.finditer(lower)]
        spans, at = [], 0
        for piece in self._pieces:
            if (start := lower.find(piece, at)) >= 0:
                spans.append((start, at := start + len(piece)))
        return spans


class Names:
    """Texts to look through. Each holds the spellings of one name, a line each."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = [text.lower() for text in texts]

    @cached_property
    def stems(self) -> list[str]:
        """The last component of each name, without its parameters, for a fuzzy query."""
        starts = (text.partition("(")[0].partition("<")[0] for text in self._texts)
        return [start.partition("\n")[0].rpartition("::")[2][:48] for start in starts]

    def matching(self, query: Query) -> Sequence[int]:
        return query.select(self._texts, self.stems if query.fuzzy else ())


def _lowered(found: re.Match[str]) -> str:
    return found[0].lower() if len(found[0]) == 1 else found[0]
