"""From a log's bytes to the command lines in it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import webencodings

from offscope.parsers.window import OverLimit, Window

HEX = "[0-9a-f]" * 6  # spelled out, it matches faster than with a count
# Lines without one of these are skipped by the regular expression engine, not by Python.
_WORTH_READING = re.compile(
    rf"-(?:{HEX}\.[a-z]|fsycl|post-link|linker-wrapper|wrapper: |fopenmp-targets)"
)
_BANNER = "DPC++/C++ Compiler "
# What a CI service writes where it dropped part of a log.
_CLIPPED = (
    "[output clipped, log limit",  # BuildKit
    "log exceeded limit of",  # GitLab
    "has been truncated due to its large size",  # GitHub
    "exceeded the maximum log length",  # Travis
    "output is too large to display",  # CircleCI
    "KB.. Full Log",  # Jenkins
    "...[truncated ",  # Jenkins' test reports
    "exceeds maximum size of --experimental_ui_max_stdouterr_bytes",  # Bazel
)
_ESCAPE = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_WORD = re.compile(r'(?:"(?:[^"\\]|\\.)*+"|[^\s"])++')
_SHELL_WORD = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'[^']*+'|[^\s"'])++""")
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*+)"|'([^']*+)'""")
_BACKSLASHED = re.compile(r'\\([\\"$])')
_LONGEST_LINE = 32 << 20


class Release(NamedTuple):
    version: str


class Clipped(NamedTuple):
    notice: str


def lines(data: Window) -> Iterator[str | Release | Clipped]:
    """The lines that bear on a device link."""
    chunks, _ = webencodings.iter_decode(data.chunks(1 << 20), "utf-8", "backslashreplace")
    rest = ""
    for chunk in chunks:
        text, _, rest = (rest + chunk).replace("\r", "\n").rpartition("\n")
        if len(rest) > _LONGEST_LINE:
            raise OverLimit("a line is longer than 32 MiB")
        yield from _worth_reading(text)
    yield from _worth_reading(rest)


def _worth_reading(text: str) -> Iterator[str | Release | Clipped]:
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    yield from (Clipped(notice) for notice in _CLIPPED if notice in text)
    for number, part in enumerate(text.split(_BANNER)):
        if number and (version := re.match(r"(?:\D{0,60}Version )?(20\d\d[\d.]*)", part)):
            yield Release(version[1])
        end = 0
        while found := _WORTH_READING.search(part, end):
            start = part.rfind("\n", 0, found.start()) + 1
            end = part.find("\n", found.end()) % (len(part) + 1)
            yield part[start:end]


def words(text: str, shell: bool = False) -> list[str]:
    """Split as the driver quotes. `shell` is for what a person or a build tool wrote."""
    if '"' not in text and not (shell and "'" in text):
        return text.split()
    found = (_SHELL_WORD if shell else _WORD).findall(text)
    return [
        word[1:-1]
        if word[0] == '"' and word.find('"', 1) == len(word) - 1 and "\\" not in word
        else _QUOTED.sub(_unquote, word)
        for word in found
    ]


def _unquote(found: re.Match[str]) -> str:
    return found[2] if found[1] is None else _BACKSLASHED.sub(r"\1", found[1])
