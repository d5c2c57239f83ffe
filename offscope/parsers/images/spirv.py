"""SPIR-V modules. Everything of interest comes before the first function."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from struct import Struct, unpack

from offscope.model import Image, Kernel, Value
from offscope.names.targets import dimensions
from offscope.names.text import decode
from offscope.parsers.base import Code
from offscope.parsers.window import Malformed, Truncated, Window

_NAMES = json.loads(Path(__file__).with_name("spirv_names.json").read_text("utf-8"))
_HEADER, _WORD = Struct("<4xIHH8x"), Struct("<HH")
SOURCE, NAME, EXTENSION, MEMORY_MODEL, ENTRY_POINT, MODE, CAPABILITY = 3, 5, 10, 14, 15, 16, 17
TYPE_INT, TYPE_FLOAT, SPEC_TRUE, SPEC_FALSE, SPEC_VALUE = 21, 22, 48, 49, 50
FUNCTION, FUNCTION_END, DECORATE = 54, 56, 71
_SPEC_ID, _LINKAGE, _IMPORT = 1, 41, 1
_FEWEST_WORDS = {SOURCE: 2, NAME: 2, MEMORY_MODEL: 2, ENTRY_POINT: 3, MODE: 2, DECORATE: 3}
_FEWEST_WORDS |= {TYPE_INT: 3, TYPE_FLOAT: 2, SPEC_TRUE: 2, SPEC_FALSE: 2, SPEC_VALUE: 3}
_FEWEST_WORDS |= {CAPABILITY: 1}
_PRODUCERS = {6: "llvm-spirv", 43: "LLVM SPIR-V back end"}
_ASPECTS = {9: "fp16", 10: "fp64", 12: "atomic64"}
_FP_MODES = (31, 4459, 4460, 4461, 4462, 4463)
_LAUNCH_MODES = {17: "work-group size", 35: "sub-group size"}
_FAST_MATH = re.compile(rb"\x47\0\x04\0....\x28\0\0\0(....)", re.DOTALL)
_FAST_FLAGS = {1: "NotNaN", 2: "NotInf", 4: "NSZ", 8: "AllowRecip", 16: "Fast"}
_FAST_FLAGS |= {1 << 16: "AllowContract", 1 << 17: "AllowReassoc", 1 << 18: "AllowTransform"}
_FUNCTION_START, _LAST_WORD = _WORD.pack(FUNCTION, 5), _WORD.pack(FUNCTION_END, 1)


@cache
def _skipper(wanted: tuple[int, ...]) -> re.Pattern[bytes]:
    """Steps over instructions until one is wanted or long: ten times faster than Python."""
    stops = b"".join(b"\\x%02x" % opcode for opcode in wanted if opcode != DECORATE)
    rest = b"|".join(
        b"\\x%02x\\0.{%d}" % (n, 4 * n - 4) for n in (4, 3, 5, 6, 2, 7, *range(8, 48), 1)
    )
    other = rb"(?:[^%s\x47].|.[^\0]|\x47\0(?!......[\x01\x29]\0\0\0))" % stops
    return re.compile(rb"(?:%s(?:%s))*+" % (other, rest), re.DOTALL)


def _instructions(
    code: bytes, wanted: tuple[int, ...], at: int
) -> Iterator[tuple[int, int, bytes]]:
    """(position, opcode, operands). Of the decorations, only SpecId and LinkageAttributes."""
    skip, size = _skipper(wanted).match, len(code)
    while (found := skip(code, at)) and (at := found.end()) < size:
        opcode, words = _WORD.unpack_from(code, at)
        if not words or words <= _FEWEST_WORDS.get(opcode, 0) - (opcode == DECORATE):
            if not code[at:].strip(b"\0"):
                return  # padding
            raise Malformed(f"the instruction at {at:#x} is too short")
        if at + 4 * words > size:
            raise Truncated(f"the instruction at {at:#x} runs past the end")
        if opcode in wanted:
            yield at, opcode, code[at + 4 : at + 4 * words]
        at += 4 * words


def _text(operands: bytes) -> str:
    return decode(operands.partition(b"\0")[0])


def _word(operands: bytes, index: int) -> int:
    return int.from_bytes(operands[4 * index : 4 * index + 4], "little")


def _name(table: str, number: int) -> str:
    return str(_NAMES[table].get(str(number), number))


def read(data: Window) -> Code:
    code = data.copy()
    if len(code) % 4 or len(code) < _HEADER.size:
        raise Truncated("the module is not a whole number of words")
    if code[0] == 7:
        words = array("I", code)
        words.byteswap()
        code = words.tobytes()
    version, tool_version, tool = _HEADER.unpack_from(code)
    facts: dict[str, Value] = {"SPIR-V version": f"{version >> 16 & 255}.{version >> 8 & 255}"}
    capabilities, extensions, entries, spec_ids = set(), set(), {}, {}
    modes: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    defined: set[str] = set()
    undefined: set[str] = set()
    bits = body = None
    wanted = (SOURCE, EXTENSION, MEMORY_MODEL, ENTRY_POINT, MODE, CAPABILITY, FUNCTION, DECORATE)
    for at, opcode, operands in _instructions(code, wanted, _HEADER.size):
        if opcode == DECORATE:
            if (decoration := _word(operands, 1)) == _LINKAGE:
                imported = operands[-4] == _IMPORT
                (undefined if imported else defined).add(_text(operands[8:]))
            elif decoration == _SPEC_ID:
                spec_ids[_word(operands, 0)] = _word(operands, 2)
        elif opcode == CAPABILITY:
            capabilities.add(_word(operands, 0))
        elif opcode == MODE:
            function, *mode = unpack(f"<{len(operands) // 4}I", operands)
            modes[function].append(tuple(mode))
        elif opcode == ENTRY_POINT:
            entries[_text(operands[8:])] = _word(operands, 1)
        elif opcode == EXTENSION:
            extensions.add(_text(operands))
        elif opcode == MEMORY_MODEL:
            bits = 32 * _word(operands, 0)
        elif opcode == SOURCE:
            number = _word(operands, 1)
            release = f"{number // 100000}.{number // 1000 % 100}" if number >= 100000 else number
            facts["source"] = f"{_name('SourceLanguage', _word(operands, 0))} {release}"
        else:
            body = at
            break
    if bits is None:
        raise Truncated("the module has no memory model")
    _check_end(code, body, max(entries.values(), default=None))

    if bits in (32, 64):
        facts["pointer width"] = bits
    facts["capabilities"] = sorted(_name("Capability", number) for number in capabilities)
    if extensions:
        facts["extensions"] = sorted(extensions)
    if spec_ids:
        facts["specialization constants"] = _constants(code, spec_ids)
    fast = 0
    for mask in set(_FAST_MATH.findall(code, 0, body or len(code))):
        fast |= _word(mask, 0)
    image = Image(
        model="opencl",
        target={32: "spir", 64: "spir64"}.get(bits, "spirv"),
        producer=f"{_PRODUCERS.get(tool) or _name('Generator', tool)} (generator {tool}.{tool_version})",
        requires=tuple(sorted(name for n, name in _ASPECTS.items() if n in capabilities)),
        fp_mode=tuple(sorted(name for bit, name in _FAST_FLAGS.items() if fast & bit)),
        defined=tuple(sorted(defined - entries.keys())),
        undefined=tuple(sorted(undefined)),
        kernels=tuple(_kernel(name, modes.pop(id_, [])) for name, id_ in entries.items()),
        facts=facts,
    )
    return Code(image)


def _check_end(code: bytes, body: int | None, last_entry: int | None) -> None:
    """A module states no length, but a cut one ends inside a function or lacks one."""
    if body is not None and not code.endswith(_LAST_WORD):
        *_, (_, opcode, _) = _instructions(code, (FUNCTION, FUNCTION_END), body)
        if opcode != FUNCTION_END:
            raise Truncated("the module ends inside a function")
    if last_entry is not None:
        at = len(code)
        while (at := code.rfind(last_entry.to_bytes(4, "little"), body or len(code), at + 3)) >= 0:
            if code[at - 8 : at - 4] == _FUNCTION_START:
                return
        raise Truncated("the module ends before the code of its last kernel")


def _kernel(name: str, modes: list[tuple[int, ...]]) -> Kernel:
    requires, fp_mode, others = [], [], []
    for mode, *operands in modes:
        if mode in _LAUNCH_MODES:
            requires.append(f"{_LAUNCH_MODES[mode]} {dimensions(operands)}")
        else:
            words = " ".join([_name("ExecutionMode", mode), *map(str, operands)])
            (fp_mode if mode in _FP_MODES else others).append(words)
    facts = {"execution modes": sorted(others)} if others else {}
    return Kernel(name, None, tuple(sorted(requires)), tuple(sorted(fp_mode)), None, facts)


def _constants(code: bytes, spec_ids: dict[int, int]) -> dict[str, Value]:
    """Defaults by SpecId, with the name if the module kept it."""
    names, layouts, found = {}, {}, {}
    wanted = (NAME, TYPE_INT, TYPE_FLOAT, SPEC_TRUE, SPEC_FALSE, SPEC_VALUE, FUNCTION)
    for _, opcode, operands in _instructions(code, wanted, _HEADER.size):
        first, second = _word(operands, 0), _word(operands, 1)
        if opcode == FUNCTION:
            break
        if opcode == NAME:
            names[first] = _text(operands[4:])
        elif opcode in (TYPE_INT, TYPE_FLOAT):
            layouts[first] = (opcode, second, _word(operands, 2))
        elif second in spec_ids:
            value: Value = opcode == SPEC_TRUE
            if opcode == SPEC_VALUE:
                kind, width, signed = layouts.get(first, (TYPE_INT, 32, 0))
                raw = operands[8 : 8 + min(width // 8, 8)]
                value = int.from_bytes(raw, "little", signed=bool(signed))
                if kind == TYPE_FLOAT and (letter := {2: "e", 4: "f", 8: "d"}.get(len(raw))):
                    value = repr(unpack(f"<{letter}", raw)[0])  # as text: JSON has no NaN
            label = {"name": names[second]} if second in names else {}
            found[spec_ids[second]] = label | {"default": value}
    return {str(number): constant for number, constant in sorted(found.items())}
