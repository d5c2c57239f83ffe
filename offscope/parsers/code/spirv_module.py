"""A SPIR-V module cut into its declarations and functions, without names and debug data."""

import re
from array import array
from collections import defaultdict
from collections.abc import Sequence

from offscope.names.text import decode
from offscope.parsers.code.spirv_grammar import EXTENDED, result_at
from offscope.parsers.window import Malformed

NAME, IMPORT_SET, ENTRY_POINT, VARIABLE = 5, 11, 15, 59
FUNCTION, FUNCTION_END, DECORATE, GROUP_DECORATE = 54, 56, 71, 74
LINES = (8, 317)
_LINKAGE, _IMPORT = 41, 1
# Execution modes and decorations. The first operand of each is what it is about.
_ANNOTATIONS = frozenset((16, 331, 71, 72, 332, 5632, 5633))
_IGNORED = frozenset((0, 2, 3, 4, 6, 7, 10, 14, 17, 330, *LINES))
_NOT_ORDINARY = _IGNORED | {EXTENDED, FUNCTION, FUNCTION_END}
_DEBUG_SET = re.compile(r"NonSemantic\.|OpenCL\.DebugInfo|DebugInfo|SPIRV\.debug")

Words = Sequence[int]


def text_of(words: Words) -> str:
    return decode(array("I", words).tobytes().partition(b"\0")[0])


def words_of(code: bytes) -> "array[int]":
    words = array("I", code)
    if code[0] == 7:
        words.byteswap()
    return words


class SpirvModule:
    def __init__(self, code: bytes) -> None:
        self.entries: dict[str, int] = {}
        self.declared: dict[int, Words] = {}  # types, constants, variables and imported sets
        self.annotations: dict[int, list[Words]] = defaultdict(list)
        self.functions: dict[int, list[Words]] = {}
        self.imports: dict[int, str] = {}
        self.names: dict[int, Words] = {}
        self._debug_sets: set[int] = set()
        words, at = tuple(words_of(code)), 5
        size = len(words)
        function: list[Words] | None = None
        while at < size and (first := words[at]):
            opcode, end = first & 0xFFFF, at + (first >> 16)
            if not at < end <= size:
                raise Malformed(f"the instruction at {4 * at:#x} has a wrong length")
            own, at = words[at:end], end
            if function and opcode not in _NOT_ORDINARY:
                function.append(own)
                continue
            if opcode in _IGNORED or (opcode == EXTENDED and own[3] in self._debug_sets):
                continue
            if opcode == FUNCTION:
                function = self.functions[own[2]] = []
            if function is None:
                self._declare(opcode, own)
            elif opcode != FUNCTION_END:
                function.append(own)
            else:
                function = None

    def _declare(self, opcode: int, own: Words) -> None:
        if opcode == NAME:
            self.names[own[1]] = own[2:]
        elif opcode == DECORATE and own[2] == _LINKAGE:
            self.names[own[1]] = own[3:]
            if own[-1] == _IMPORT:
                self.imports[own[1]] = text_of(own[3:])
        elif opcode in _ANNOTATIONS:
            self.annotations[own[1]].append(own)
        elif opcode == GROUP_DECORATE:
            for target in own[2:]:
                self.annotations[target] += self.annotations.get(own[1], [])
        elif opcode == ENTRY_POINT:
            self.entries[text_of(own[3:])] = own[2]
            self.names[own[2]] = own[3:]
        elif opcode == IMPORT_SET and _DEBUG_SET.match(text_of(own[2:])):
            self._debug_sets.add(own[1])
        elif at := result_at(opcode):
            self.declared[own[at]] = own

    def switches_on_64_bits(self, function: list[Words], switch: Words) -> bool:
        """The numbers of a switch are as wide as its selector, whose type says how wide that is."""
        for own in (self.declared.get(switch[1]), *function):
            if own and len(own) > 2 and own[2] == switch[1] and result_at(own[0] & 0xFFFF) == 2:
                return self.declared[own[1]][2] > 32
        raise Malformed("a switch has no selector")
