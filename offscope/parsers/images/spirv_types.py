"""The parameters of a SPIR-V module's kernels, from the types that it declares."""

import re
from functools import cached_property

from offscope.names.parameters import UNKNOWN, Parameters, pointer, untyped

INT, FLOAT, VECTOR, ARRAY, STRUCT, POINTER, FUNCTION = 21, 22, 23, 28, 30, 32, 33
_OPAQUE = {25: "image", 26: "sampler", 37: "queue", 38: "pipe"}
OPCODES = (INT, FLOAT, VECTOR, ARRAY, STRUCT, POINTER, FUNCTION, *_OPAQUE)
_WORKGROUP, _PRIVATE_TO_FUNCTION = 4, 7  # storage classes
_CONSTANT_STARTS = (b"\x2b\0\x04\0", b"\x2b\0\x05\0")
_UNTYPED_POINTER_START = b"\x41\x11\x03\0"
_PACKED = re.compile(rb"\x47\0\x03\0(....)\x0a\0\0\0", re.DOTALL)
_DEEPEST, _LARGEST = 64, 1 << 32

Declared = dict[bytes, tuple[int, int, bytes]]
"""The position, opcode and operands of each type, by its id."""
Layout = tuple[int, int]  # size and alignment


def _number(word: bytes) -> int:
    return int.from_bytes(word, "little")


def _ids(words: bytes) -> list[bytes]:
    return [words[at : at + 4] for at in range(0, len(words), 4)]


class SpirvTypes:
    """`end` is where the module's functions start."""

    def __init__(self, code: bytes, end: int, declared: Declared, pointer_size: int) -> None:
        self._code, self._end, self._declared = code, end, declared
        self._pointer_size = pointer_size
        self._parameters: dict[bytes, str] = {}
        self._lists: dict[bytes, Parameters] = {}
        self._layouts: dict[bytes, Layout | None] = {}

    def parameters(self, function_type: bytes) -> Parameters | None:
        _, opcode, operands = self._declared.get(function_type, (0, 0, b""))
        if opcode != FUNCTION:
            return None
        if function_type not in self._lists:
            ids = _ids(operands[8:])
            for each in set(ids) - self._parameters.keys():
                self._parameters[each] = self._parameter(each)
            self._lists[function_type] = tuple(map(self._parameters.__getitem__, ids))
        return self._lists[function_type]

    def constant(self, id_: bytes, before: int) -> int | None:
        """It is searched for, since a module has many constants and few are of use here."""
        code, at = self._code, before
        while (at := code.rfind(id_, 8, at)) >= 0:
            if not at % 4 and code[at - 8 : at - 4] in _CONSTANT_STARTS:
                return _number(code[at + 4 : at + 8])
            at += 3
        return None

    def _parameter(self, id_: bytes) -> str:
        if id_ not in self._declared:
            at = self._code.find(_UNTYPED_POINTER_START + id_, 0, self._end)
            return self._pointer(self._code[at + 8 : at + 12], b"") if at >= 0 else UNKNOWN
        _, opcode, operands = self._declared[id_]
        if opcode == POINTER:
            return self._pointer(operands[4:8], operands[8:12])
        if opcode == VECTOR:
            element = self._scalar(operands[4:8])
            return f"{element}x{_number(operands[8:12])}" if element else UNKNOWN
        return self._scalar(id_) or _OPAQUE.get(opcode) or self._bytes(id_)

    def _scalar(self, id_: bytes) -> str | None:
        _, opcode, operands = self._declared.get(id_, (0, 0, b""))
        letter = {INT: "i", FLOAT: "f"}.get(opcode)
        return f"{letter}{_number(operands[4:8])}" if letter else None

    def _pointer(self, storage: bytes, target: bytes) -> str:
        # A struct that the caller passes by value is declared as a pointer to the kernel's copy.
        if _number(storage) == _PRIVATE_TO_FUNCTION:
            return self._bytes(target)
        return "local" if _number(storage) == _WORKGROUP else pointer(self._pointer_size)

    def _bytes(self, id_: bytes) -> str:
        layout = self._layout(id_, 0)
        return untyped(layout[0]) if layout else UNKNOWN

    def _layout(self, id_: bytes, depth: int) -> Layout | None:
        """A module states no offsets, so they follow from OpenCL C's rules of alignment."""
        if id_ not in self._layouts:
            self._layouts[id_] = None  # This is what a type finds that holds itself.
            if id_ in self._declared and depth < _DEEPEST:
                layout = self._measure(id_, depth + 1)
                self._layouts[id_] = layout if layout and layout[0] < _LARGEST else None
        return self._layouts[id_]

    def _measure(self, id_: bytes, depth: int) -> Layout | None:
        at, opcode, operands = self._declared[id_]
        if opcode in (INT, FLOAT):
            size = max(_number(operands[4:8]) // 8, 1)
            return size, size
        if opcode == POINTER:
            return self._pointer_size, self._pointer_size
        if opcode == STRUCT:
            return self._struct(id_, _ids(operands[4:]), depth)
        if opcode not in (VECTOR, ARRAY) or not (element := self._layout(operands[4:8], depth)):
            return None
        if opcode == ARRAY:
            count = self.constant(operands[8:12], at) if len(operands) >= 12 else None
            return None if count is None else (element[0] * count, element[1])
        count = _number(operands[8:12])
        size = element[0] * (4 if count == 3 else count)
        return size, max(size, 1)

    def _struct(self, id_: bytes, members: list[bytes], depth: int) -> Layout | None:
        size, widest = 0, 1
        for member in members:
            if not (layout := self._layout(member, depth)):
                return None
            alignment = 1 if id_ in self._packed else layout[1]
            size += -size % alignment + layout[0]
            widest = max(widest, alignment)
        return size + -size % widest, widest

    @cached_property
    def _packed(self) -> set[bytes]:
        return set(_PACKED.findall(self._code, 0, self._end))
