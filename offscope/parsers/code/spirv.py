"""SPIR-V. Ids are numbered by first use, and types and constants stand for their contents."""

import re
from array import array
from functools import cache, cached_property, lru_cache
from itertools import chain, compress

from offscope.model import Body
from offscope.model.assembly import Assembly
from offscope.names.stable import stable
from offscope.parsers.code.graph import Bodies, CodePiece, digest, reached
from offscope.parsers.code.spirv_grammar import EXTENDED, FIXED_LAYOUTS, SWITCH, layout, name_of
from offscope.parsers.code.spirv_module import DECORATE, VARIABLE, SpirvModule, Words, text_of
from offscope.parsers.window import Malformed, Window

_TYPE_FLOAT, _TYPE_VECTOR, _TYPE_ARRAY, _LOAD, _VECTOR_LOAD = 22, 23, 28, 61, 171
_WORKGROUP = 4
# These decorations only name things for the host: UserSemantic, and HostAccessINTEL twice.
_NAMING = (5635, 6147, 6188)
_FLIP = bytes([1, 0, *range(2, 256)])
_BY_OPCODE = {
    "tensor": r".*Matrix(Mad|MulAdd|MultiplyAccumulate)",
    "barrier": r"ControlBarrier",
    "atomic": r"Atomic",
    "fp64": r"F(Add|Sub|Mul|Div|Rem|Mod|Negate)$|Dot$|VectorTimesScalar|ExtInst$",
}
_BY_IMPORT = {
    "tensor": r"(?i).*matrix_?(mad|mul_?add|multiplyaccumulate)|.*\bdpas",
    "barrier": r"(_Z\d+)?(__spirv_ControlBarrier|(work_group_)?barrier)",
    "atomic": r"(_Z\d+)?(__spirv_Atomic|atom(ic)?_)",
}

Value = tuple[bytes, tuple[int, ...]]
"""A digest, and the variables and functions that it refers to."""


def _class_in(patterns: dict[str, str], name: str) -> str | None:
    return next((key for key, start in patterns.items() if re.match(start, name)), None)


@cache
def _class_of(opcode: int) -> str | None:
    return _class_in(_BY_OPCODE, name_of(opcode))


class Spirv:
    def __init__(self, data: Window) -> None:
        self._module = SpirvModule(data.copy())
        self._values: dict[int, Value] = {}
        self._pieces: dict[int, CodePiece[int]] = {}
        self._bodies = Bodies[int]()

    def _root(self, kernel: str) -> int:
        if self._module.entries.get(kernel) not in self._module.functions:
            raise Malformed("the kernel is no entry point of the module")
        return self._module.entries[kernel]

    def body(self, kernel: str) -> Body:
        return self._bodies.of(self._root(kernel), self.piece)

    def listing(self, kernel: str) -> Assembly:
        from offscope.parsers.code.spirv_text import listing

        return listing(self._module, chain(*reached(self._root(kernel), self.piece)))

    def piece(self, key: int) -> CodePiece[int]:
        if key not in self._pieces:
            self._pieces[key] = self._piece(key)
        return self._pieces[key]

    def _piece(self, key: int) -> CodePiece[int]:
        module = self._module
        imported = module.imports.get(key)
        if key not in module.functions:
            own = module.declared[key]
            name = imported or ""
            if len(own) < 5 and own[3] != _WORKGROUP and key in module.names:
                name = text_of(module.names[key])  # It has no contents to be known by.
            content, refers = self._digest([own])
            return CodePiece(digest(content, stable(name).encode()), refers, is_data=len(own) > 4)
        function = module.functions[key]
        content, refers = self._digest(function)
        if imported:
            uses = frozenset(filter(None, [_class_in(_BY_IMPORT, imported)]))
            return CodePiece(digest(content, stable(imported).encode()), refers, uses=uses)
        opcodes = array("H", [own[0] & 0xFFFF for own in function])
        return CodePiece(
            content,
            refers,
            opcodes=digest(opcodes.tobytes()),
            length=len(function),
            uses=self._uses(function, set(opcodes)),
        )

    def _digest(self, instructions: list[Words]) -> Value:
        fixed = FIXED_LAYOUTS.get
        is_id = b"".join([fixed(own[0]) or self._layout(own, instructions) for own in instructions])
        words = list(chain.from_iterable(instructions))
        ids = list(compress(words, is_id))
        numbers = {key: number for number, key in enumerate(dict.fromkeys(ids))}
        parts = [
            array("I", compress(words, is_id.translate(_FLIP))).tobytes(),
            array("I", map(numbers.__getitem__, ids)).tobytes(),
        ]
        module, own_id, known = self._module, instructions[0][2], self._values
        declared, functions, annotations = module.declared, module.functions, module.annotations
        refers: list[int] = []
        for key in numbers:
            if key != own_id and (key in declared or key in functions):
                content, others = known.get(key) or self._value(key)
            elif key in annotations:
                content, others = self._annotations(key)
            else:
                parts.append(b".")
                continue
            parts.append(content)
            refers += others
        return digest(*parts), tuple(refers)

    def _layout(self, own: Words, function: list[Words]) -> bytes:
        wide = own[0] & 0xFFFF == SWITCH and self._module.switches_on_64_bits(function, own)
        return layout(own, wide)

    def _value(self, key: int) -> Value:
        """Variables and functions have an identity, so the graph follows those."""
        if key not in self._values:
            own = self._module.declared.get(key)
            if key in self._module.functions or (own and own[0] & 0xFFFF == VARIABLE):
                self._values[key] = b"@", (key,)
            else:
                self._values[key] = b"itself", ()  # A type may point to itself.
                value = self._spelled_out(own or (1 << 16,), key)
                if key in self._module.annotations:
                    value = _joined([value, self._annotations(key)])
                self._values[key] = value
        return self._values[key]

    def _spelled_out(self, own: Words, key: int) -> Value:
        parts: list[bytes] = []
        refers: tuple[int, ...] = ()
        for word, is_id in zip(own, FIXED_LAYOUTS.get(own[0]) or layout(own), strict=True):
            if not is_id:
                parts.append(word.to_bytes(4))
            elif word != key:
                content, others = self._values.get(word) or self._value(word)
                parts.append(content)
                refers += others
        return digest(*parts), refers and tuple(dict.fromkeys(refers))

    def _annotations(self, key: int) -> Value:
        annotations = self._module.annotations[key]
        if len(annotations) == 1 and _is_plain(annotations[0]):
            return _plain_decoration(annotations[0][2:])
        found: list[Value] = []
        for own in annotations:
            if _is_plain(own):
                found.append(_plain_decoration(own[2:]))
            elif own[2] not in _NAMING:
                found.append(self._spelled_out((own[0], key, *own[2:]), key))
        return _joined(sorted(found))

    @cached_property
    def _doubles(self) -> set[int]:
        found: set[int] = set()
        for key, own in self._module.declared.items():
            kind = own[0] & 0xFFFF
            if (kind == _TYPE_FLOAT and own[2] == 64) or (kind == _TYPE_VECTOR and own[2] in found):
                found.add(key)
        return found

    @cached_property
    def _wide_types(self) -> set[int]:
        declared = self._module.declared
        vectors = (own for own in declared.values() if own[0] & 0xFFFF == _TYPE_VECTOR)
        return {own[1] for own in vectors if own[3] * sum(declared[own[2]][2:3]) >= 128}

    def _uses(self, function: list[Words], opcodes: set[int]) -> frozenset[str]:
        declared, uses = self._module.declared, set(map(_class_of, opcodes)) - {"fp64"}
        doubles, wide = self._doubles, self._wide_types
        telling = {VARIABLE, _LOAD, EXTENDED} if wide or doubles else {VARIABLE}
        telling.update(opcode for opcode in opcodes if doubles and _class_of(opcode) == "fp64")
        for own in [own for own in function if own[0] & 0xFFFF in telling]:
            opcode = own[0] & 0xFFFF
            if opcode == VARIABLE:
                pointee = declared.get(declared[own[1]][-1])
                if pointee and pointee[0] & 0xFFFF == _TYPE_ARRAY:
                    uses.add("local")
            elif opcode == _LOAD or (opcode == EXTENDED and own[4] == _VECTOR_LOAD):
                # A builtin, such as the work-item's id, is a vector in a variable.
                if own[1] in wide and (opcode == EXTENDED or own[3] not in declared):
                    uses.add("wide")
            elif doubles and _class_of(opcode) == "fp64" and own[1] in doubles:
                uses.add("fp64")
        return frozenset(filter(None, uses))


def _is_plain(annotation: Words) -> bool:
    """Whether it is a decoration with no id in it, as nearly all are."""
    return annotation[0] & 0xFFFF == DECORATE and len(annotation) <= 4


@lru_cache(maxsize=1024)
def _plain_decoration(operands: Words) -> Value:
    return digest(repr(operands).encode()), ()


def _joined(values: list[Value]) -> Value:
    refers = tuple(dict.fromkeys(key for _, others in values for key in others))
    return digest(*[content for content, _ in values]), refers
