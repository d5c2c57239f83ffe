"""LLVM offload binaries (`10 FF 10 AD`), versions 1 and 2."""

from collections.abc import Iterator
from struct import Struct

from offscope.model import Gap, Image, Kernel, Value
from offscope.names.targets import target_name
from offscope.names.text import decode
from offscope.parsers.base import Context, Entry, Host
from offscope.parsers.containers import syclbin
from offscope.parsers.containers.sycl_properties import RawSets, parse_text, sycl_image
from offscope.parsers.window import Malformed, OverLimit, Window

_MAGIC = b"\x10\xff\x10\xad"
_HEADER = Struct("<4sIQQQ")
_ENTRY = Struct("<HHIQQQQ")
_STRINGS = {1: Struct("<QQ"), 2: Struct("<QQQ")}
_U32, _NAME = Struct("<I"), Struct("<II")
_MODELS = {1: "openmp", 2: "cuda", 3: "hip", 4: "hip", 8: "sycl", 16: "openacc"}
_SPIRV = b"\x03\x02\x23\x07"


def scan(host: Host, context: Context) -> Iterator[Entry | Gap]:
    for section in host.sections_named(".llvm.of", ".sycl_fa"):
        data = section.data or Window(b"")
        start = data.peek(4, data.skip_zeros(0))
        if start == _MAGIC:
            yield from read(data, context, f"{section.name}, ")
        elif start and start != _SPIRV:  # bare SPIR-V belongs to LLVM 22's SYCL descriptors
            yield Gap("images", "unrecognised", f"section {section.name} holds no offload binary")
    for data in host.unsectioned():
        at = 0
        while (at := data.find(_MAGIC, at)) >= 0:
            size = max(data.unpack(_HEADER, at, "an offload binary")[2], len(_MAGIC))
            yield from read(data.window(at, size, "an offload binary"), context, f"at {at:#x}, ")
            at += size


def read(data: Window, context: Context, place: str = "") -> Iterator[Entry | Gap]:
    at = number = 0
    while (at := data.skip_zeros(at)) < data.size:
        magic, version, size, entries, count = data.unpack(_HEADER, at, "the offload header")
        if magic != _MAGIC or size < _HEADER.size:
            raise Malformed(f"no offload binary at {at:#x}")
        binary = data.window(at, size, f"offload binary {number}")
        where = f"{place}binary {number}"
        if version in _STRINGS:
            yield from _entries(binary, version, entries, count if version == 2 else 1, where)
        else:
            yield Gap("images", "unsupported", f"{where} is of version {version}")
        at, number = at + size, number + 1


def _entries(binary: Window, version: int, at: int, count: int, where: str) -> Iterator[Entry]:
    parts, room = [], 4 * binary.size + (1 << 16)
    for index, row in enumerate(binary.table(_ENTRY, at, count, "the entry table")):
        _, kind, _, strings_at, strings, image_at, image_size = row
        keys = {}
        for key_at, value_at, *size in binary.table(
            _STRINGS[version], strings_at, strings, "strings"
        ):
            key = binary.string(key_at, "a key")
            length = size[0] if size else binary.find(b"\0", min(value_at, binary.size)) - value_at
            keys[key] = binary.read(value_at, length, f"the value of {key}")
            if (room := room - len(key) - length - 16) < 0:
                raise OverLimit("the strings of an offload binary overlap many times over")
        payload = binary.window(image_at, image_size, "the image")
        location = where if version == 1 else f"{where}, entry {index}"
        if "role" in keys:
            parts.append((location, {k: decode(v) for k, v in keys.items()}, payload))
        else:
            yield Entry(payload, _image(keys, kind, version, location))
    yield from syclbin.from_roles(parts)


def _image(keys: dict[str, bytes], kind: int, version: int, location: str) -> Image:
    names = _symbols(keys.pop("symbols", b""))
    sets: RawSets = {}
    # The key of the property sets is not documented, so they are known by their content.
    for key in [key for key, value in keys.items() if value.startswith(b"[SYCL/")]:
        sets |= parse_text(keys.pop(key))
    facts = {key: decode(value) for key, value in keys.items()}
    triple = facts.get("triple", "")
    target = target_name(triple, facts.get("arch", ""))
    if "sycl-image-format" in facts:  # written by --emit-fatbin-only: there is no fallback
        target = target_name(facts.setdefault("sycl-target", ""), facts.get("arch", ""))
    model = _MODELS.get(kind, "")
    # Kind 4 meant SYCL up to DPC++ 2025.2.
    if kind == 4 and version == 1 and "amd" not in triple:
        model = "sycl"
    fields: dict[str, Value] = {
        "location": location,
        "container": "offload-binary",
        "target": target,
        "compile_options": facts.pop("compile-opts", ""),
        "link_options": facts.pop("link-opts", ""),
        "facts": {**facts, "offload kind": kind},
    }
    if model == "sycl" or sets:
        return sycl_image(sets, names, None, **fields)
    return Image(model=model, kernels=tuple(map(Kernel, names)), **fields)


def _symbols(value: bytes) -> list[str]:
    """Lines of text, or LLVM 23's table."""
    data = Window(value)
    count = data.unpack(_U32, 0, "symbols")[0] if data.size >= 4 else None
    if count == 0:
        return []
    if count and data.size >= 8 and data.unpack(_U32, 4, "symbols")[0] == 4 + 8 * count:
        rows = data.table(_NAME, 4, count, "the symbol table")
        return data.strings([at for at, _ in rows], "a kernel name")
    return decode(value).replace("\0", "\n").split()
