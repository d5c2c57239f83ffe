"""The words of a linker's input, with errors that give the line."""

import re

from offscope.parsers.window import Malformed, ReadError, Truncated

_SHOWN = 40  # characters of a word that an error quotes


def quoted(word: str) -> str:
    return f"`{word[:_SHOWN]}...`" if len(word) > _SHOWN else f"`{word}`"


class Tokens:
    """`pattern` skips blanks and comments, and captures the next word, which is empty at the end."""

    def __init__(self, text: str, pattern: re.Pattern[str]) -> None:
        self._text, self._pattern = text, pattern
        self._found = self._match(0)

    def _match(self, at: int) -> re.Match[str]:
        found = self._pattern.match(self._text, at)
        assert found, "the pattern takes any character for a word"
        return found

    @property
    def word(self) -> str:
        """The next one, which has not been taken yet."""
        return self._found[1]

    @property
    def word_after(self) -> str:
        return self._match(self._found.end())[1]

    @property
    def starts_line(self) -> bool:
        return self._text.find("\n", self._found.start(), self._found.start(1)) >= 0

    @property
    def line(self) -> int:
        at = self._found.start(1) if self.word else self._found.start()
        return self._text.count("\n", 0, at) + 1

    def take(self) -> str:
        word, self._found = self.word, self._match(self._found.end())
        return word

    def skip(self, *words: str) -> bool:
        """Takes the next word if it is one of these."""
        return self.word in words and bool(self.take())

    def expect(self, pattern: re.Pattern[str] | str, what: str) -> str:
        if not re.fullmatch(pattern, self.word):
            raise self.unexpected(what)
        return self.take()

    def unexpected(self, what: str) -> ReadError:
        if not self.word:
            return Truncated(f"the file ends at line {self.line}, where {what} should follow")
        if self.word.startswith(("<<<<<<<", ">>>>>>>")):
            return Malformed(f"line {self.line} has a merge conflict")
        if self.word == "/*":
            return Truncated(f"the comment that starts at line {self.line} has no end")
        return Malformed(f"line {self.line} has {quoted(self.word)} where {what} should be")
