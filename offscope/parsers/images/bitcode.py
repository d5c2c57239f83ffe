"""LLVM bitcode, old SPIR included. Function bodies are never entered."""

from collections.abc import Iterator
from struct import Struct

from offscope.model import Gap, Value
from offscope.names.text import decode
from offscope.parsers.base import Code
from offscope.parsers.images.bitstream import BitRecord, Bitstream
from offscope.parsers.images.llvm_module import Symbol, describe
from offscope.parsers.window import Malformed, OverLimit, Truncated, Window

_WRAPPER = Struct("<8xII")
MODULE, ATTRIBUTE_LISTS, ATTRIBUTE_GROUPS, IDENTIFICATION, NAMES, TYPES, STRINGS = (
    8,
    9,
    10,
    13,
    14,
    17,
    23,
)
_VERSION, _TRIPLE, _VARIABLE, _FUNCTION, _OLD_ALIAS, _ALIAS = 1, 2, 7, 8, 9, 14
_KERNEL_CONVENTIONS = (71, 76, 91)  # PTX, SPIR, AMDGPU
_LOCAL_LINKAGES = (2, 3, 9, 13, 14)
_AVAILABLE_EXTERNALLY = 12
_FUNCTION_SLOT = 0xFFFFFFFF
_NO_ATTRIBUTES: dict[str, str] = {}


def _text(values: list[int]) -> str:
    return decode(bytes(value & 0xFF for value in values))


def read(data: Window) -> Code:
    if data.peek(2) != b"BC":
        start, size = data.unpack(_WRAPPER, 0, "the bitcode wrapper")
        data = data.window(start, size, "the wrapped bitcode")
    producer, triple, version, strings = None, "", None, None
    facts: dict[str, Value] = {}
    groups: dict[int, dict[str, str]] = {}
    lists: list[list[int]] = [[]]  # counted from 1
    declared: list[BitRecord] = []
    old_names: dict[int, str] = {}
    wanted = {MODULE, ATTRIBUTE_LISTS, ATTRIBUTE_GROUPS, IDENTIFICATION, NAMES, TYPES, STRINGS}
    for record in Bitstream(data).records(wanted):
        block, code, values, blob = record
        if block == MODULE:
            if code in (_VARIABLE, _FUNCTION, _OLD_ALIAS, _ALIAS):
                declared.append(record)
            elif code == _TRIPLE:
                triple = _text(values)
            elif code == _VERSION and values and (version := values[0]) >= 2:
                wanted.discard(NAMES)  # then it holds only the offsets of bodies
        elif block == TYPES and code in (8, 25):
            facts["pointers"] = "typed" if code == 8 else "opaque"
        elif block == ATTRIBUTE_GROUPS and values[1:2] == [_FUNCTION_SLOT]:
            groups[values[0]] = dict(_attributes(values[2:]))
        elif block == ATTRIBUTE_LISTS:
            lists.append(values if code == 2 else [])
        elif block == NAMES and code in (1, 3) and values:
            old_names[values[0]] = _text(values[1 if code == 1 else 2 :])
        elif block == IDENTIFICATION and code == 1:
            producer = _text(values)
        elif block == STRINGS:
            strings = blob
    if version is None and not triple:
        raise Truncated("the bitcode holds no module")

    if (version or 0) < 2:
        names = [old_names.get(index, "") for index in range(len(declared))]
    elif strings is None:
        raise Truncated("the bitcode ends before its string table")
    else:
        if any(len(record.values) < 2 for record in declared):
            raise Malformed("a symbol's record is too short")
        if sum(record.values[1] for record in declared) > 2 * strings.size:
            raise OverLimit("the names of its symbols overlap")
        names = [decode(strings.read(r.values[0], r.values[1], "a symbol name")) for r in declared]
        declared = [record._replace(values=record.values[2:]) for record in declared]
    attributes = [next((groups[g] for g in ids if g in groups), _NO_ATTRIBUTES) for ids in lists]
    symbols = [_symbol(n, record, attributes) for n, record in zip(names, declared, strict=True)]
    gaps = []
    if any(
        name.startswith(("llvm.embedded.object", "__hip_fatbin", "__cuda_fatbin_wrapper"))
        for name in names
    ):
        why = (
            "host bitcode (-flto) with device code packed into it; compare the linked file instead"
        )
        gaps.append(Gap("images", "unsupported", why))
    return Code(describe(triple, symbols, producer, facts), gaps=gaps)


def _attributes(values: list[int]) -> Iterator[tuple[str, str]]:
    """The string attributes of a function."""
    rest = iter(values)
    for kind in rest:
        if kind in (3, 4):
            key = _text(list(iter(lambda: next(rest, 0), 0)))
            yield key, _text(list(iter(lambda: next(rest, 0), 0))) if kind == 4 else ""
        elif kind in (0, 1, 5, 6):
            next(rest, 0)
            if kind in (1, 6):
                next(rest, 0)
        else:
            return


def _symbol(name: str, record: BitRecord, attributes: list[dict[str, str]]) -> Symbol:
    values = record.values + [0] * 5
    linkage = values[2 if record.code == _OLD_ALIAS else 3]
    external = linkage not in _LOCAL_LINKAGES
    if record.code == _FUNCTION:
        defined = not values[2] and linkage != _AVAILABLE_EXTERNALLY
        own = attributes[values[4]] if values[4] < len(attributes) else _NO_ATTRIBUTES
        return Symbol(name, defined, external, values[1] in _KERNEL_CONVENTIONS, own)
    return Symbol(
        name, record.code != _VARIABLE or bool(values[2]), external, False, _NO_ATTRIBUTES
    )
