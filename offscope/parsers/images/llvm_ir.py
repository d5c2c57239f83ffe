"""LLVM IR as text, as a text bundle holds it."""

import re

from offscope.names.text import file_text
from offscope.parsers.base import Code
from offscope.parsers.images.llvm_module import Symbol, describe
from offscope.parsers.window import Truncated, Window

_TRIPLE = re.compile(r'^target triple = "([^"\n]*)"', re.M)
_FUNCTION = re.compile(r'^(define|declare) ([^@\n]*)@(?:"([^"\n]*)"|([\w.$-]+))(.*)', re.M)
_GROUP = re.compile(r"^attributes (#\d+) = (.*)", re.M)
_ATTRIBUTE = re.compile(r' "([^"]*)"="([^"]*)"')


def read(data: Window) -> Code:
    text = file_text(data.copy())
    groups = {name: dict(_ATTRIBUTE.findall(body)) for name, body in _GROUP.findall(text)}
    symbols = []
    for verb, before, quoted, plain, after in _FUNCTION.findall(text):
        group = re.search(r" (#\d+)", after)
        if group and group[1] not in groups:
            raise Truncated(f"the module ends before its attributes {group[1]}")
        external = not before.startswith(("internal", "private"))
        attributes = groups[group[1]] if group else {}
        symbols.append(
            Symbol(quoted or plain, verb == "define", external, "_kernel " in before, attributes)
        )
    triple = _TRIPLE.search(text)
    return Code(describe(triple[1] if triple else "", symbols, None, {}))
