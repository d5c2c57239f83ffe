"""Which words of a SPIR-V instruction are ids, from the grammar that Khronos publishes."""

import json
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from offscope.parsers.window import Malformed, Unsupported

ID_KINDS = ("id", "type", "result")
EXTENDED, SPEC_OPERATION, SWITCH = 12, 52, 251
# Of OpenCL's extended instructions, these end with a number: vloadn, and the rounding stores.
_ENDS_WITH_NUMBER = (171, 174, 176, 178, 179, 181)


class Operand(NamedTuple):
    kind: str  # one of the `ID_KINDS`, number, string, or the name of an enumeration
    words: Sequence[int]


@cache
def tables() -> dict[str, dict[str, str]]:
    """By enumeration and value: its name, and the kinds of the operands that follow it."""
    text = Path(__file__).with_name("spirv_grammar.json").read_text("utf-8")
    found: dict[str, dict[str, str]] = json.loads(text)
    return found


def _row(table: str, value: int) -> list[str]:
    if (row := tables()[table].get(str(value))) is None:
        raise Unsupported(f"SPIR-V's grammar has no {'opcode' if table == 'Op' else table} {value}")
    return row.split()


@cache
def name_of(opcode: int) -> str:
    return _row("Op", opcode)[0]


def enumerants(kind: str, value: int) -> list[list[str]]:
    """One row for a value, and one for each bit of a mask."""
    if "bits" not in tables().get(kind, ()):
        return [_row(kind, value)] if kind in tables() else []
    return [_row(kind, 1 << bit) for bit in range(value.bit_length()) if value >> bit & 1]


@cache
def _has_parameters(kind: str) -> bool:
    return any(" " in row for row in tables().get(kind, {}).values())


def operands(words: Sequence[int], wide_cases: bool = False) -> Iterator[Operand]:
    """Of one instruction. A switch on 64 bits has `wide_cases`."""
    opcode, at = words[0] & 0xFFFF, 1
    waiting = _row("Op", opcode)[1:]
    if opcode == SWITCH and wide_cases:
        waiting[-1] = "number,number,id*"
    elif opcode == SPEC_OPERATION and len(words) > 3:
        waiting += _row("Op", words[3])[3:]
    elif opcode == EXTENDED and len(words) > 5 and words[4] in _ENDS_WITH_NUMBER:
        waiting[-1:] = [*["id"] * (len(words) - 6), "number"]
    while at < len(words):
        if not waiting:
            raise Malformed(f"Op{name_of(opcode)} has too many operands")
        kind, size = waiting.pop(0), 1
        if kind.endswith("*"):
            waiting[:0] = [*kind.rstrip("*").split(","), kind]
            continue
        if kind == "string":
            size = next((n for n, w in enumerate(words[at:], 1) if w < 1 << 24), len(words) - at)
        elif _has_parameters(kind):
            waiting[:0] = [each for row in enumerants(kind, words[at]) for each in row[1:]]
        yield Operand(kind, words[at : at + size])
        at += size


@cache
def _deciding_word(opcode: int) -> int | None:
    """The one operand on whose value the layout depends. 0: there is none. None: there are more."""
    if opcode == EXTENDED:
        return 4
    kinds = _row("Op", opcode)[1:]
    deciding = [at for at, kind in enumerate(kinds, 1) if _has_parameters(kind)]
    if "string" in kinds or len(deciding) > 1 or opcode in (SPEC_OPERATION, SWITCH):
        return None
    # A decoration's parameter may be a string.
    return None if "Decoration" in kinds else sum(deciding)


FIXED_LAYOUTS: dict[int, bytes] = {}
"""By first word, the layouts that were met and depend on nothing else. Hot loops look here first."""

_other_layouts: dict[tuple[int, int], bytes] = {}


def layout(words: Sequence[int], wide_cases: bool = False) -> bytes:
    """For each word of an instruction, 1 if it is an id."""
    first = words[0]
    deciding = _deciding_word(first & 0xFFFF)
    key = (first, words[deciding] if deciding and deciding < len(words) else 0)
    if key in _other_layouts:
        return _other_layouts[key]
    parts = operands(words, wide_cases)
    found = b"\0" + b"".join(bytes([kind in ID_KINDS]) * len(own) for kind, own in parts)
    if deciding == 0:
        FIXED_LAYOUTS[first] = found
    if deciding is not None:
        _other_layouts[key] = found
    return found


@cache
def result_at(opcode: int) -> int:
    """The word that holds the id that an instruction defines, or 0."""
    kinds = _row("Op", opcode)[1:3]
    return kinds.index("result") + 1 if "result" in kinds else 0
