"""SPIR-V modules. Everything of interest comes before the first function."""

import json
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from struct import Struct, unpack

from msgspec.structs import replace

from offscope.model import Image, Kernel, Value
from offscope.names.targets import dimensions
from offscope.names.text import decode
from offscope.parsers.base import Code, shared_values
from offscope.parsers.code.graph import digest
from offscope.parsers.code.spirv_quick import Functions
from offscope.parsers.images import spirv_types
from offscope.parsers.window import Malformed, Truncated, Window

_NAMES = json.loads(Path(__file__).with_name("spirv_names.json").read_text("utf-8"))
_HEADER, _WORD = Struct("<4xIHH8x"), Struct("<HH")
SOURCE, NAME, EXTENSION, MEMORY_MODEL, ENTRY_POINT, MODE, CAPABILITY = 3, 5, 10, 14, 15, 16, 17
TYPE_INT, TYPE_FLOAT, SPEC_TRUE, SPEC_FALSE, SPEC_VALUE = 21, 22, 48, 49, 50
IMPORT_SET, FUNCTION, FUNCTION_END, DECORATE = 11, 54, 56, 71
_DECLARATIONS = (SOURCE, ENTRY_POINT, MODE, FUNCTION, DECORATE, *spirv_types.OPCODES)
_DEBUG = frozenset((2, SOURCE, 4, NAME, 6, 7, 330))
_SPEC_ID, _LINKAGE, _IMPORT = b"\x01\0\0\0", b"\x29\0\0\0", 1
_FEWEST_WORDS = {
    SOURCE: 3,
    NAME: 3,
    MEMORY_MODEL: 3,
    ENTRY_POINT: 4,
    MODE: 3,
    DECORATE: 3,
    CAPABILITY: 2,
}
_PRODUCERS = {6: "llvm-spirv", 43: "LLVM SPIR-V back end"}
_ASPECTS = {9: "fp16", 10: "fp64", 12: "atomic64"}
_FP_MODES = (31, 4459, 4460, 4461, 4462, 4463)
_LAUNCH_MODES = {17: "work-group size", 35: "sub-group size"}
_LOCAL_SIZE_BY_ID, _MOST_THREADS = 38, 5893
_OF_ENTRIES = frozenset((ENTRY_POINT, MODE, 331))
_LOCAL_SIZE_ID = re.compile(rb"\x4b\x01\x06\0(....)\x26\0\0\0(....)(....)(....)", re.DOTALL)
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
        if words < _FEWEST_WORDS.get(opcode, 1):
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


@shared_values
def _preamble(code: bytes) -> Image:
    """What comes before the entry points, which thousands of images share."""
    version, tool_version, tool = _HEADER.unpack_from(code)
    capabilities, extensions, bits = set(), set(), None
    for _, opcode, operands in _instructions(
        code, (CAPABILITY, EXTENSION, MEMORY_MODEL), _HEADER.size
    ):
        if opcode == CAPABILITY:
            capabilities.add(_word(operands, 0))
        elif opcode == EXTENSION:
            extensions.add(_text(operands))
        else:
            bits = 32 * _word(operands, 0)
    if bits is None:
        raise Truncated("the module has no memory model")
    facts = {
        "SPIR-V version": f"{version >> 16 & 255}.{version >> 8 & 255}",
        "pointer width": bits in (32, 64) and bits,
        "capabilities": sorted(_name("Capability", number) for number in capabilities),
        "extensions": sorted(extensions),
    }
    return Image(
        model="opencl",
        target={32: "spir", 64: "spir64"}.get(bits, "spirv"),
        producer=f"{_PRODUCERS.get(tool) or _name('Generator', tool)} (generator {tool}.{tool_version})",
        requires=tuple(sorted(name for n, name in _ASPECTS.items() if n in capabilities)),
        facts={key: value for key, value in facts.items() if value},
    )


@lru_cache(maxsize=64)
def _source(operands: bytes) -> str:
    number = _word(operands, 1)
    release = f"{number // 100000}.{number // 1000 % 100}" if number >= 100000 else number
    return f"{_name('SourceLanguage', _word(operands, 0))} {release}"


@lru_cache(maxsize=64)
def _fast_math(masks: frozenset[bytes]) -> tuple[str, ...]:
    return tuple(
        sorted(name for bit, name in _FAST_FLAGS.items() if any(_word(m, 0) & bit for m in masks))
    )


def read(data: Window) -> Code:
    code = data.copy()
    if len(code) % 4 or len(code) < _HEADER.size:
        raise Truncated("the module is not a whole number of words")
    if code[0] == 7:
        words = array("I", code)
        words.byteswap()
        code = words.tobytes()
    start = next(_instructions(code, (MEMORY_MODEL,), _HEADER.size), (len(code),))[0] + 12
    image = _preamble(code[:12] + bytes(8) + code[_HEADER.size : start])
    facts = image.facts.copy()
    entries, spec_ids, body = {}, {}, None
    modes: dict[int, list[tuple[int, ...]]] = defaultdict(list)
    linked: dict[bytes, str] = {}
    defined: set[str] = set()
    undefined: set[str] = set()
    declared: spirv_types.Declared = {}
    for instruction in _instructions(code, _DECLARATIONS, start):
        at, opcode, operands = instruction
        if opcode in spirv_types.OPCODES:
            declared[operands[:4]] = instruction
        elif opcode == DECORATE:
            if operands[4:8] == _LINKAGE:
                name = linked[operands[:4]] = _text(operands[8:])
                (undefined if operands[-4] == _IMPORT else defined).add(name)
            elif operands[4:8] == _SPEC_ID:
                spec_ids[_word(operands, 0)] = _word(operands, 2)
        elif opcode == MODE:
            function, *mode = unpack(f"<{len(operands) // 4}I", operands)
            modes[function].append(tuple(mode))
        elif opcode == ENTRY_POINT:
            entries[_text(operands[8:])] = _word(operands, 1)
        elif opcode == SOURCE:
            facts["source"] = _source(operands[:8])
        else:
            body = at
            break
    # Even a module with nothing in it goes on past its memory model, with a source or a type.
    if len(code) <= start:
        raise Truncated("the module ends after its memory model")
    _check_end(code, body, max(entries.values(), default=None))
    if spec_ids:
        facts["specialization constants"] = _constants(code, spec_ids)
    functions = Functions(code, body or len(code), linked)
    types = spirv_types.SpirvTypes(
        code, body or len(code), declared, 4 if image.target == "spir" else 8
    )
    # A size that is given by constants means the same as one that is given by numbers.
    for found in _LOCAL_SIZE_ID.finditer(code, start, _end_of(code, start, _OF_ENTRIES)):
        sizes = [types.constant(id_, body or len(code)) or 0 for id_ in found.groups()[1:]]
        if all(sizes):
            modes[_word(found[1], 0)].append((_LOCAL_SIZE_BY_ID, *sizes))
    kernels = [
        Kernel(
            name,
            None,
            *_modes(tuple(modes.pop(id_, ()))),
            stub=functions.stub(id_),
            parameters=types.parameters(functions.type_of(id_)),
        )
        for name, id_ in entries.items()
    ]
    return Code(
        replace(
            image,
            code=_quick_digest(code, start),
            fp_mode=_fast_math(frozenset(_FAST_MATH.findall(code, 0, body or len(code)))),
            defined=tuple(sorted(defined - entries.keys())),
            undefined=tuple(sorted(undefined)),
            kernels=tuple(kernels),
            facts=facts,
        )
    )


@lru_cache(maxsize=256)
def _imported_sets(preamble: bytes) -> tuple[bytes, ...]:
    return tuple(own for _, _, own in _instructions(preamble, (IMPORT_SET,), 0))


def _quick_digest(code: bytes, start: int) -> str:
    """Where it is equal, so is the code. It skips the extensions, and the names and source text."""
    sets = _imported_sets(code[_HEADER.size : start])
    first = _end_of(code, start, frozenset((ENTRY_POINT, MODE)))
    view = memoryview(code)
    return digest(*sets, view[start:first], view[_end_of(code, first, _DEBUG) :]).hex()


def _end_of(code: bytes, at: int, opcodes: frozenset[int]) -> int:
    """Where a run of such instructions ends."""
    while at < len(code):
        opcode, words = _WORD.unpack_from(code, at)
        if opcode not in opcodes or not words:
            break
        at += 4 * words
    return at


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


@lru_cache(maxsize=256)
def _modes(
    modes: tuple[tuple[int, ...], ...],
) -> tuple[tuple[str, ...], tuple[str, ...], None, Value]:
    """The fields of a `Kernel` from `requires` on."""
    requires: list[str] = []
    fp_mode: list[str] = []
    others: list[str] = []
    for mode, *operands in modes:
        if mode in _LAUNCH_MODES:
            requires.append(f"{_LAUNCH_MODES[mode]} {dimensions(operands)}")
        else:
            if mode == _LOCAL_SIZE_BY_ID:
                requires.append(f"work-group size {dimensions(operands)}")
            elif mode == _MOST_THREADS:
                requires.append(f"launch bound {dimensions(operands)}")
            words = " ".join([_name("ExecutionMode", mode), *map(str, operands)])
            (fp_mode if mode in _FP_MODES else others).append(words)
    facts = {"execution modes": sorted(others)} if others else {}
    return tuple(sorted(requires)), tuple(sorted(fp_mode)), None, facts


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
