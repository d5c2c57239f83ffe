"""Cuts AMDGPU code, gfx8 to gfx12, into instructions. Their lengths vary, and depend on the generation."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from offscope.parsers.window import Malformed, Unsupported

# The first pattern that matches a processor names its table of opcodes.
TABLES = {
    r"gfx8": "gfx803",
    r"gfx90a": "gfx90a",
    r"gfx9(4|5|-4)": "gfx950",
    r"gfx9": "gfx908",
    r"gfx10": "gfx1030",
    r"gfx11[05-]": "gfx1100",
    r"gfx12[0-]": "gfx1201",
}
LITERAL = 255
_LONGER = (LITERAL, 233, 234, 249, 250)  # as a vector source: a literal, DPP or SDWA follows
_SOP1, _SOPC, _SOPP, _VOPC, _VOP1 = 0x17D, 0x17E, 0x17F, 0x3E, 0x3F
_ALWAYS_LITERAL = {9: (0x17, 0x18, 0x24, 0x25), 10: (0x20, 0x21, 0x2C, 0x2D, 0x37, 0x38)}
_ALWAYS_LITERAL |= dict.fromkeys((11, 12), (0x2C, 0x2D, 0x37, 0x38))
_SET_REGISTER = {9: 0x14, 10: 0x15, 11: 0x13, 12: 0x13}

# By a word's top six bits: the words of an instruction, and the bits that hold its opcode.
_GFX9 = {0x30: (2, 0xFFFC0000), 0x31: (2, 0xFC000000), 0x34: (2, 0xFFFF0000), 0x35: (1, 0xFC030000)}
_GFX9 |= {0x36: (2, 0xFDFE0000), 0x37: (2, 0xFDFCC000), 0x38: (2, 0xFDFC0000)}
_GFX9 |= {0x3A: (2, 0xFC078000), 0x3C: (2, 0xFDFC0000)}
_GFX10 = {
    0x32: (1, 0xFC030000),
    0x33: (2, 0xFF7F0000),
    0x35: (2, 0xFFFF0000),
    0x36: (2, 0xFFFC0000),
}
_GFX10 |= {0x37: (2, 0xFDFCC000), 0x38: (2, 0xFFFC0000), 0x3A: (2, 0xFC078000)}
_GFX10 |= {0x3C: (2, 0xFFFC0000), 0x3D: (2, 0xFFFC0000), 0x3E: (2, 0xFC000000)}
_GFX11 = _GFX10 | {0x32: (2, 0xFFFE0000), 0x37: (2, 0xFDFF0000)}
_GFX12 = {top: _GFX11[top] for top in (0x32, 0x33, 0x35, 0x36, 0x3E)} | {0x3D: (2, 0xFC07E000)}
_GFX12 |= dict.fromkeys((0x31, 0x34, 0x39), (3, 0xFC3FC000)) | {0x3B: (3, 0xFF3FC000)}
LONG_FORMS = {9: _GFX9, 10: _GFX10, 11: _GFX11, 12: _GFX12}


class Encoding(NamedTuple):
    """What an instruction's first word tells."""

    opcode: int  # the word without its operands
    words: int
    longer: Callable[[int], bool] | None = None  # whether its second word calls for one more


def _three_sources(word: int) -> bool:
    return word & 511 in _LONGER or LITERAL in (word >> 9 & 511, word >> 18 & 511)


def _second_of_a_pair(word: int) -> bool:
    return word & 511 == LITERAL


@lru_cache(maxsize=1 << 16)
def form_of(word: int, generation: int) -> Encoding:
    if not word >> 31:
        kind = word >> 25
        mask = {_VOPC: 0xFFFE0000, _VOP1: 0xFE01FE00}.get(kind, 0xFE000000)
        return Encoding(
            word & mask, 1 + (word & 511 in _LONGER or kind in _ALWAYS_LITERAL[generation])
        )
    if word >> 30 == 2:
        return _scalar_form(word, generation)
    top = word >> 26
    if top not in LONG_FORMS[generation]:
        raise Malformed(f"the instruction {word:08x} is of no known encoding")
    words, mask = LONG_FORMS[generation][top]
    if generation == 9:
        return Encoding(word & mask, words)
    if top == 0x35 or word >> 24 == 0xCC:
        return Encoding(word & mask, words, _three_sources)
    if word >> 24 == 0xCE:
        return Encoding(word & 0xFF300000, 1)
    if top == 0x32 and generation > 10:  # two operations in one instruction
        if word & 511 == LITERAL or {word >> 22 & 15, word >> 17 & 31} & {1, 2}:
            return Encoding(word & mask, 3)
        return Encoding(word & mask, 2, _second_of_a_pair)
    if top == 0x3C:  # an image instruction may list its addresses
        words += word >> 1 & 3 if generation == 10 else word & 1
    return Encoding(word & mask, words)


def _scalar_form(word: int, generation: int) -> Encoding:
    kind, first, second = word >> 23, word & 255 == LITERAL, word >> 8 & 255 == LITERAL
    if kind == _SOPP:
        return Encoding(word & 0xFFFF0000, 1)
    if kind == _SOP1:
        return Encoding(word & 0xFF80FF00, 1 + first)
    if kind == _SOPC:
        return Encoding(word & 0xFFFF0000, 1 + (first or second))
    if word >> 28 == 0xB:
        return Encoding(word & 0xFF800000, 1 + (kind & 31 == _SET_REGISTER[generation]))
    fused = generation > 10 and kind & 127 in (0x45, 0x46)
    return Encoding(word & 0xFF800000, 1 + (first or second or fused))


def generation_of(table: str) -> int:
    return max(int(table[3:-2]), 9)  # gfx8 is encoded as gfx9 is


@cache
def _roles(table: str) -> dict[int, str]:
    tables = json.loads(Path(__file__).with_name("amdgpu_opcodes.json").read_text("utf-8"))
    return {int(word, 16): role for role, words in tables[table].items() for word in words.split()}


class Decoder:
    def __init__(self, target: str) -> None:
        table = next((name for start, name in TABLES.items() if re.match(start, target)), None)
        if not table:
            raise Unsupported(f"the encoding of {target} is not known")
        self._generation = generation_of(table)
        self.roles = _roles(table)  # by opcode: its class, or what it means for a stub

    def instructions(self, words: Sequence[int]) -> Iterator[tuple[int, int]]:
        """The position of each, in words, and its opcode."""
        at, end, generation = 0, len(words), self._generation
        while at < end:
            opcode, size, longer = form_of(words[at], generation)
            if longer and at + 1 < end and longer(words[at + 1]):
                size += 1
            if at + size > end:
                raise Malformed("the last instruction runs past the end of its function")
            yield at, opcode
            at += size
