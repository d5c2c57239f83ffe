"""A version script, as GNU ld or lld takes it.

script  = node... | "VERSION" "{" node... "}"
node    = [version] "{" entry... "}" [earlier version...] ";"
entry   = "global" ":" | "local" ":" | name ";" | "extern" language "{" entry... "}" ";"
"""

import re

from offscope.model import Export
from offscope.parsers.text.export_list.tokens import Tokens, quoted
from offscope.parsers.window import Malformed, Unsupported

_TOKEN = re.compile(
    r"(?:\s|#[^\n]*+|/\*(?:[^*]|\*(?!/))*+\*/)*+"
    r'("[^"\n]*+"|/\*|(?:[^\s{};:"#/]|::|/(?!\*))++|.|\Z)'
)
_VERSION = re.compile(r'[\w.$][\w.$-]*|"[^"]+"')
_NAME = re.compile(r'"[^"]+"|(?!\d)[\w.$*?\[\]!^\\:-]+(?<!:)')
_LANGUAGE = re.compile(r'(?i)"(c|c\+\+|java)"')
_WILDCARD = re.compile(r"[*?[\\]")


class Script:
    def __init__(self, text: str) -> None:
        self.exports: list[Export] = []
        self.hides_the_rest = False
        self._tokens = tokens = Tokens(text, _TOKEN)
        # The same nodes may stand in a linker script, though a version may be called VERSION too.
        if is_wrapped := self._has_wrapper(text):
            tokens.take()
            tokens.take()
        versions = [self._node()]
        while tokens.word not in ("", "}"):
            if tokens.word == "{" or not versions[0]:
                why = "a node without a version must be the only one"
                raise Malformed(f"line {tokens.line} starts another node, but {why}")
            versions.append(self._node())
        if is_wrapped:
            tokens.expect("}", "`}`")
            tokens.skip(";")
        tokens.expect("", "the end of the file")

    @staticmethod
    def _has_wrapper(text: str) -> bool:
        ahead = Tokens(text, _TOKEN)
        return ahead.skip("VERSION") and ahead.skip("{") and "{" in (ahead.word, ahead.word_after)

    def _node(self) -> str | None:
        tokens = self._tokens
        version = None if tokens.word == "{" else tokens.expect(_VERSION, "a version").strip('"')
        tokens.expect("{", "`{`")
        is_global = True
        while not tokens.skip("}"):
            if tokens.word in ("global", "local") and tokens.word_after == ":":
                is_global = tokens.take() == "global"
                tokens.take()
                continue
            if tokens.word == "extern" and tokens.word_after != ";":
                self._extern(version, is_global)
            else:
                self._name(version, is_global)
            tokens.expect(";", "`;`")
        while not tokens.skip(";"):
            tokens.expect(_VERSION, "`;`")
        return version

    def _extern(self, version: str | None, is_global: bool) -> None:
        """Blocks may be nested, and the last entry of each needs no semicolon."""
        tokens = self._tokens
        languages: list[str] = []
        while True:
            if tokens.word == "extern" and tokens.word_after not in (";", "}"):
                tokens.take()
                languages.append(tokens.expect(_LANGUAGE, '"C" or "C++"').strip('"').upper())
                tokens.expect("{", "`{`")
                continue
            if tokens.skip("}"):
                languages.pop()
                if not languages:
                    return
            else:
                self._name(version, is_global, languages[-1])
            if tokens.word != "}":
                tokens.expect(";", "`;`")

    def _name(self, version: str | None, is_global: bool, language: str = "C") -> None:
        tokens, word = self._tokens, self._tokens.word
        if not _NAME.fullmatch(word):
            raise tokens.unexpected("a name")
        if not is_global:
            self.hides_the_rest |= word == "*"
        elif language != "C":
            raise self._no_list(f"the {language} name {quoted(word)}")
        elif not word.startswith('"') and _WILDCARD.search(word):
            raise self._no_list(f"the pattern {quoted(word)}")
        else:
            self.exports.append(Export(word.strip('"'), version))
        tokens.take()

    def _no_list(self, what: str) -> Unsupported:
        return Unsupported(
            f"line {self._tokens.line} has {what}, and only a link can tell which symbols that "
            "stands for. Give the library instead"
        )
