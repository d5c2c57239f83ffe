"""What clang-linker-wrapper says when it wraps the images of a link.

Up to oneAPI 2025.3 that takes two lines, `input: ..., output: ...` and `compile-opts: ..., link-opts:
...`. Later releases print one line, with the output first and the options last.
"""

import re
from ntpath import basename
from typing import NamedTuple

# The old driver's `clang-offload-wrapper: error: ...` is another tool's message.
_START = re.compile(r"(?<![\w-])offload-wrapper: (.*)")
_OUTPUT = r"output: ((?:(?!, input: ).)*?)\.sycl\.image\.wrapper[\w.-]*+"
_INPUT = r"input: (?:(?!, [\w-]+:(?: |$)).)*+"
_FILES = re.compile(rf"{_INPUT}, {_OUTPUT}|{_OUTPUT}, {_INPUT}")
_OPTIONS = re.compile(r"compile-opts:(.*?), link-opts:(.*)")


class Message(NamedTuple):
    output: str  # the name of the file that is linked; empty on a line of options alone
    options: tuple[str, str] | None  # those to compile and to link the images with


def text_in(line: str) -> str:
    found = _START.search(line)
    return found[1].strip() if found else ""


def parse(text: str) -> Message | None:
    """None if any part of it is not understood."""
    output = ""
    if files := _FILES.match(text):
        output, text = basename(files[1] or files[2] or ""), text[files.end() :].removeprefix(", ")
    if not text:
        return Message(output, None)
    options = _OPTIONS.fullmatch(text)
    return Message(output, (options[1].strip(), options[2].strip())) if options else None
