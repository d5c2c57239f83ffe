"""SYCLBIN: version 1 has a header of its own; version 2 is offload entries with roles."""

from collections.abc import Iterator
from struct import Struct

from offscope.model import Gap
from offscope.names.targets import target_name
from offscope.names.text import decode
from offscope.parsers.base import Context, Entry
from offscope.parsers.containers.sycl_properties import Bits, RawSets, parse_text, sycl_image
from offscope.parsers.window import Malformed, OverLimit, Unsupported, Window

_HEADER = Struct("<4xIIII4xQQQQ")
_MODULE = Struct("<QQIIII")
_CODE = Struct("<QQQQ")
_U64 = Struct("<Q")


def read(data: Window, context: Context) -> Iterator[Entry | Gap]:
    version, modules, irs, natives, text_size, code_size, *common = data.unpack(
        _HEADER, 0, "the SYCLBIN header"
    )
    if version != 1:
        raise Unsupported(f"SYCLBIN version {version}")
    at = _HEADER.size + modules * _MODULE.size
    codes = list(data.table(_CODE, at, irs + natives, "the SYCLBIN image headers"))
    at += len(codes) * _CODE.size
    text = data.window(at, text_size, "the SYCLBIN metadata")
    binaries = data.window(at + text_size + -(at + text_size) % 8, code_size, "the SYCLBIN images")
    room = 16 * data.size + (1 << 20)

    def sets(offset: int, size: int) -> RawSets:
        nonlocal room
        if (room := room - size - 32) < 0:
            raise OverLimit("the SYCLBIN metadata overlaps many times over")
        return parse_text(text.read(offset, size, "SYCLBIN metadata"))

    shared = sets(*common)
    for number, row in enumerate(data.table(_MODULE, _HEADER.size, modules, "the SYCLBIN modules")):
        offset, size, ir_count, ir_first, native_count, native_first = row
        if ir_first + ir_count > irs or native_first + native_count > natives:
            raise Malformed(f"SYCLBIN module {number} lists images that do not exist")
        own = codes[ir_first : ir_first + ir_count]
        own += codes[irs + native_first : irs + native_first + native_count]
        for index, (own_at, own_size, code_at, length) in enumerate(own):
            merged = shared | sets(offset, size) | sets(own_at, own_size)
            code = binaries.window(code_at, length, "a SYCLBIN image")
            yield _entry(f"module {number}, image {index}", merged, {}, code)


def from_roles(parts: list[tuple[str, dict[str, str], Window]]) -> Iterator[Entry]:
    """Version 2: (location, strings, bytes) of each offload entry that has a `role`."""
    metadata = {
        keys.get("am_index"): parse_text(data.copy())
        for _, keys, data in parts
        if keys["role"] in ("global_metadata", "am_metadata")
    }
    for location, keys, data in parts:
        if keys["role"] in ("ir", "native"):
            (size,) = data.unpack(_U64, 0, "a SYCLBIN image")
            own = parse_text(data.read(8, size, "SYCLBIN metadata"))
            merged = metadata.get(None, {}) | metadata.get(keys.get("am_index"), {}) | own
            yield _entry(location, merged, keys, data.window(8 + size, None, "a SYCLBIN image"))
        elif not keys["role"].endswith("_metadata"):
            raise Unsupported(f"a SYCLBIN entry with the role {keys['role']}")


def _entry(location: str, sets: RawSets, keys: dict[str, str], code: Window) -> Entry:
    facts: dict[str, int | str] = {key: keys[key] for key in ("triple", "arch") if key in keys}
    for name in [name for name in sets if name.startswith("SYCLBIN/")]:
        for key, value in sets.pop(name).items():
            facts[key] = decode(value.data) if isinstance(value, Bits) else value
    triple = facts.get("target") or facts.get("triple", "")
    target = target_name(str(triple), str(facts.get("arch", "")))
    image = sycl_image(sets, (), location=location, container="syclbin", target=target, facts=facts)
    return Entry(code, image)
