"""SYCL property sets, from descriptors or `.prop` text, decoded to words."""

import base64
import re
from collections.abc import Callable, Iterable
from struct import unpack
from typing import NamedTuple

from offscope.model import Image, Kernel, Value
from offscope.names.targets import dimensions
from offscope.names.text import decode, file_text
from offscope.parsers.base import shared_values
from offscope.parsers.containers.sycl_aspects import Numbering, aspect_name
from offscope.parsers.window import Malformed, Truncated


class Bits(NamedTuple):
    length: int
    data: bytes


RawSets = dict[str, dict[str, int | str | Bits]]

REQUIREMENTS = "SYCL/device requirements"
_CONSTANTS = "SYCL/specialization constants"
_DEFAULTS = "SYCL/specialization constants default values"
_ASPECT_LISTS = ("aspects", "fixed_target")
_LIBRARIES = "assert math math_fp64 complex complex_fp64 cstring imf imf_fp64 imf_bf16 bfloat16"
_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
_PROPERTY = re.compile(r"(.*)=([123])\|(.*)")


def byte_array(stored: bytes) -> Bits:
    """A property of type 2: its length in bits, then the data."""
    length = int.from_bytes(stored[:8], "little")
    if len(stored) < 8 + (length + 7) // 8:
        raise Truncated("a property is shorter than its stated length")
    return Bits(length, stored[8 : 8 + (length + 7) // 8])


def _from_base64(text: str) -> bytes:
    """The usual alphabet, but least significant bit first: so decode it backwards."""
    if text.encode().translate(None, _ALPHABET):
        raise Malformed("a property's value is not base64")
    return base64.b64decode("A" * (-len(text) % 4) + text[::-1])[::-1][: len(text) * 6 // 8]


def parse_text(raw: bytes) -> RawSets:
    sets: RawSets = {}
    current = None
    for number, line in enumerate(file_text(raw).rstrip("\0").split("\n"), 1):
        line = line.rstrip("\r")
        found = _PROPERTY.fullmatch(line)
        if line.startswith("[") and line.endswith("]"):
            current = sets.setdefault(line[1:-1], {})
        elif found and current is not None and found[2] != "1":
            key, kind, value = found.groups()
            current[key] = byte_array(_from_base64(value)) if kind == "2" else value
        elif found and current is not None and re.fullmatch(r"[0-9]{1,10}", found[3]):
            current[found[1]] = int(found[3])
        elif line.strip():
            raise Malformed(
                f"line {number} of the property sets is neither `[set]` nor `key=type|value`"
            )
    return sets


def _numbers(letter: str, width: int) -> Callable[[Bits], Value]:
    def convert(bits: Bits) -> Value:
        count, rest = divmod(len(bits.data), width)
        return bits.data.hex() if rest else list(unpack(f"<{count}{letter}", bits.data))

    return convert


_u32s, _u64s = _numbers("I", 4), _numbers("Q", 8)


def _text(bits: Bits) -> Value:
    return decode(bits.data.rstrip(b"\0"))


@shared_values
def _arguments(bits: Bits) -> Value:
    removed = [i for i in range(min(bits.length, 1 << 16)) if bits.data[i >> 3] >> (i & 7) & 1]
    return {"arguments": bits.length, "removed": removed}


def _constant(bits: Bits) -> Value:
    if len(bits.data) % 12:
        return bits.data.hex()
    words = _u32s(bits)
    rows = zip(words[::3], words[1::3], words[2::3], strict=True)
    return {"members": [{"id": i, "offset": offset, "size": size} for i, offset, size in rows]}


def _global(bits: Bits) -> Value:
    if len(bits.data) != 8:
        return bits.data.hex()
    size, image_scope = _u32s(bits)
    return {"size": size, "image scope": bool(image_scope)}


# By the key (or what follows its `@`), else by the set. Anything else is shown in hex.
_DECODERS: dict[str, Callable[[Bits], Value]] = {
    "aspects": _u32s,
    "fixed_target": _u32s,
    "reqd_work_group_size": _u32s,
    "max_work_group_size": _u32s,
    "reqd_sub_group_size": _u32s,
    "work_group_num_dim": _u32s,
    "reqd_work_group_size_uint64_t": _u64s,
    "max_linear_work_group_size": _u64s,
    "compile_target": _text,
    "joint_matrix": _text,
    "joint_matrix_mad": _text,
    "sanUsed": _text,
    "global_id_mapping": _text,
    "target": _text,
    "arch": _text,
    "SYCL/kernel param opt": _arguments,
    _CONSTANTS: _constant,
    "SYCL/device globals": _global,
    "SYCL/host pipes": _u32s,
    "SYCL/virtual functions": _text,
    "SYCL/registered kernels": _text,
}


def _value(set_name: str, key: str, value: int | str | Bits) -> Value:
    if isinstance(value, Bits):
        decoder = _DECODERS.get(set_name) or _DECODERS.get(key.rpartition("@")[2])
        return decoder(value) if decoder else value.data.hex()
    if key == "DeviceLibReqMask" and isinstance(value, int) and value:
        names = _LIBRARIES.split()
        bits = (i for i in range(32) if value >> i & 1)
        return [names[i] if i < len(names) else f"bit {i}" for i in bits]
    return value


def _with_defaults(constants: dict[str, Value], blob: Value) -> dict[str, Value]:
    """Each constant gets its default, if they fill the blob with no padding between them."""
    if not isinstance(blob, str) or not all(isinstance(c, dict) for c in constants.values()):
        return constants
    found, at = {}, 0
    for name, constant in constants.items():
        size = 2 * max((m["offset"] + m["size"] for m in constant["members"]), default=0)
        found[name], at = constant | {"default": blob[at : at + size]}, at + size
    return found if at == len(blob) else constants


def _launch_requirements(needs: dict[str, Value]) -> tuple[str, ...]:
    found = []
    if len(needs) == 1 and "aspects" in needs:
        return ()
    size = needs.get("reqd_work_group_size_uint64_t") or needs.get("reqd_work_group_size")
    if isinstance(size, list):
        found.append(f"work-group size {dimensions(size[::-1])}")  # stored in reverse
    if size := needs.get("reqd_sub_group_size"):
        found.append(f"sub-group size {dimensions(size) if isinstance(size, list) else size}")
    found += [f"{key} {needs[key]}" for key in ("joint_matrix", "joint_matrix_mad") if key in needs]
    return tuple(sorted(found))


@shared_values
def _decoded(
    name: str, items: tuple[tuple[str, int | str | Bits], ...], numbering: Numbering | None
) -> dict[str, Value]:
    """Most kinds of set have only a few distinct values among thousands of images."""
    found = {key: _value(name, key, value) for key, value in items}
    for key in _ASPECT_LISTS:
        if name == REQUIREMENTS and isinstance(found.get(key), list):
            found[key] = [aspect_name(number, numbering) for number in found[key]]
    return found


def sycl_image(
    raw: RawSets, names: Iterable[str], numbering: Numbering | None = None, **fields: Value
) -> Image:
    """An image with these property sets and entries. `fields` are its other fields."""
    if numbering is None and "SYCL/devicelib req mask" in raw:
        numbering = "2025"  # the set was dropped when the aspects were renumbered
    sets = {name: _decoded(name, tuple(items.items()), numbering) for name, items in raw.items()}
    if _CONSTANTS in sets:
        sets[_CONSTANTS] = _with_defaults(sets[_CONSTANTS], sets.get(_DEFAULTS, {}).get("all"))
    needs, aspects = sets.get(REQUIREMENTS, {}), []
    for key in _ASPECT_LISTS:
        if isinstance(needs.get(key), list):
            aspects += needs[key]
    launch = _launch_requirements(needs)
    names = list(names) or list(sets.get("SYCL/kernel names", ()))
    return Image(
        model="sycl",
        requires=tuple(sorted(set(aspects))),
        kernels=tuple(Kernel(name, requires=launch) for name in names),
        properties=sets,
        **fields,
    )
