"""SPIR-V as text. Types and constants are written where they are used, so that lines align."""

from array import array
from collections.abc import Iterable
from struct import unpack

from offscope.model.assembly import Assembly, Part
from offscope.parsers.code import spirv_grammar as grammar
from offscope.parsers.code.spirv_module import FUNCTION, VARIABLE, SpirvModule, Words, text_of

_ROW = 8  # values of a table on one line
_DEEPEST = 4
_SPACES = {"CrossWorkgroup": "global", "Workgroup": "local", "Function": "private"}
_SPACES |= {"UniformConstant": "constant", "Generic": ""}


def listing(module: SpirvModule, keys: Iterable[int]) -> Assembly:
    writer = _Writer(module)
    kernel, *others = (writer.part(key) for key in keys if key not in module.imports)
    # The translator makes the entry point a wrapper that calls a function of the same name.
    # To a reader the two are one kernel.
    inner = [line for part in others if part.name == kernel.name for line in part.lines]
    parts = [part for part in others if part.name != kernel.name]
    return Assembly([Part(kernel.name, kernel.lines + inner), *parts], names=r"%\d+|@\S+")


class _Writer:
    def __init__(self, module: SpirvModule) -> None:
        self._module = module
        self._numbers: dict[int, int] = {}

    def part(self, key: int) -> Part:
        module = self._module
        name = text_of(module.names[key]) if key in module.names else self._id(key)
        if key in module.functions:
            function = module.functions[key]
            return Part(name, [self._line(own, function) for own in function])
        variable = module.declared[key]
        contents = module.declared.get(variable[-1]) if len(variable) > 4 else None
        if not contents or grammar.name_of(contents[0] & 0xFFFF) != "ConstantComposite":
            return Part(name, [self._line(variable, [])])
        values = [self._id(each) for each in contents[3:]]
        rows = [" ".join(values[at : at + _ROW]) for at in range(0, len(values), _ROW)]
        return Part(name, [self._line((variable[0] - (1 << 16), *variable[1:4]), []), *rows])

    def _line(self, own: Words, function: list[Words]) -> str:
        opcode = own[0] & 0xFFFF
        wide = opcode == grammar.SWITCH and self._module.switches_on_64_bits(function, own)
        operands = [each for each in grammar.operands(own, wide) if each.kind != "result"]
        words = [grammar.name_of(opcode), *map(self._operand, operands)]
        if opcode == grammar.EXTENDED:
            words[2:4] = [grammar.tables()["OpenCL.std"].get(str(own[4]), words[3])]
        elif opcode == FUNCTION:
            del words[-1]  # Its type is that of the parameters that follow.
        if not (at := grammar.result_at(opcode)):
            return " ".join(words)
        notes = (
            list(grammar.operands(note))[1:] for note in self._module.annotations.get(own[at], ())
        )
        texts = (
            " ".join(map(self._operand, note)).removeprefix("FuncParamAttr ") for note in notes
        )
        if listed := ", ".join(sorted(texts)):
            words.append(f"[{listed}]")
        return f"{self._id(own[at])} = {' '.join(words)}"

    def _operand(self, operand: grammar.Operand, depth: int = 0) -> str:
        kind, words = operand
        if kind in grammar.ID_KINDS:
            return self._id(words[0], depth)
        if kind == "string":
            return f'"{text_of(words)}"'
        if kind == "number" or not (
            str(words[0]) in grammar.tables().get(kind, ()) or _is_mask(kind)
        ):
            return str(words[0])
        return "|".join(row[0] for row in grammar.enumerants(kind, words[0])) or "None"

    def _id(self, key: int, depth: int = 0) -> str:
        module = self._module
        own = module.declared.get(key)
        if key in module.imports:
            return module.imports[key]
        if own and own[0] & 0xFFFF != VARIABLE:
            return self._value(own, depth + 1) if depth < _DEEPEST else "…"
        if key in module.names and (own or key in module.functions):
            return f"@{text_of(module.names[key])}"
        return f"%{self._numbers.setdefault(key, len(self._numbers) + 1)}"

    def _value(self, own: Words, depth: int) -> str:
        name = grammar.name_of(own[0] & 0xFFFF)
        if name in ("TypeInt", "TypeFloat"):
            return f"{name[4].lower()}{own[2]}"
        if name == "TypePointer":
            space = self._operand(grammar.Operand("StorageClass", own[2:3]))
            return f"{self._id(own[3], depth)}*{_SPACES.get(space, space.lower())}"
        if name == "TypeVector":
            return f"{self._id(own[2], depth)}x{own[3]}"
        if name == "Constant":
            return _number(self._module.declared[own[1]], array("I", own[3:]).tobytes())
        operands = [each for each in grammar.operands(own) if each.kind not in ("result", "type")]
        words = [self._operand(each, depth) for each in operands[: 2 * _ROW]]
        short = name.removeprefix("Type").removeprefix("Constant").lower()
        return f"{short}({','.join(words)})" if words else short


def _is_mask(kind: str) -> bool:
    return "bits" in grammar.tables().get(kind, ())


def _number(of_type: Words, raw: bytes) -> str:
    size = max(of_type[2] // 8, 1)
    if grammar.name_of(of_type[0] & 0xFFFF) == "TypeFloat" and size in (2, 4, 8):
        letter = {2: "e", 4: "f", 8: "d"}[size]
        return repr(unpack(f"<{letter}", raw[:size])[0])
    return str(int.from_bytes(raw[:size], "little", signed=size > 1))
