"""Clang offload bundles: binary, compressed (CCOB), and as sections of an object."""

import re
from collections.abc import Iterator
from struct import Struct

from msgspec.structs import replace

from offscope.model import Depth, Gap, Image
from offscope.names.targets import target_name
from offscope.names.text import decode
from offscope.parsers.base import Context, Entry, Host
from offscope.parsers.containers.kpack import OUTSIDE
from offscope.parsers.limits import Compression, unpacked_start
from offscope.parsers.window import Malformed, ReadError, Unsupported, Window

MAGIC = "__CLANG_OFFLOAD_BUNDLE__"
_COUNT, _ROW = Struct("<24xQ"), Struct("<QQQ")
_COMPRESSED = Struct("<4xHH")
# Total size and unpacked size; the stream follows. Version 1 states no total.
_SIZES = {1: Struct("<8xI8x"), 2: Struct("<8xII8x"), 3: Struct("<8xQQ8x")}
_METHODS: dict[int, Compression] = {0: "zlib", 1: "zstd"}
_LONGEST_TABLE = 16 << 10  # enough for 200 targets
_START = re.compile(MAGIC.encode() + rb"[^\0]\0{7}|CCOB[\x01-\x03]\0[\0\x01]\0")


def image_for(entry_id: str, location: str) -> Image | None:
    """What an id such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack+` says. None for the host."""
    kind, _, triple = entry_id.partition("-")
    if kind == "host":
        return None
    # From the left: a processor's name and its features can hold dashes.
    *fields, rest = [*triple.split("-", 3), ""][:4]
    if not rest.startswith(("gfx", "sm_")):
        rest = rest.partition("-")[2]
    return Image(
        location=location,
        container="offload-bundle",
        model="hip" if kind == "hipv4" else kind,
        target=target_name(triple, rest),
        facts={"triple": "-".join(filter(None, fields))},
    )


def scan(host: Host, context: Context) -> Iterator[Entry | Gap]:
    fat = host.sections_named(".hip_fat")
    hollow = [s for s in fat if not s.data or s.data.skip_zeros(0) == s.data.size]
    split = any(
        s.data and s.data.peek(4) in (b"KPIH", b"HIPK") for s in host.sections_named(".hipFatB")
    )
    if hollow or split or host.sections_named(".rocm_kpack", ".kpackrf"):
        yield OUTSIDE
    for section in fat:
        if section.data:
            yield from read(section.data, context, f"{section.name}, ")
    wrapped = bool(host.sections_named(".tgtimg"))
    for section in host.sections_named(MAGIC):
        image = image_for(section.name.removeprefix(MAGIC), f"section {section.name}")
        # Once wrapped, SYCL images lie there with no index but their descriptors.
        if image and section.data and not (image.model == "sycl" and section.loaded and wrapped):
            yield Entry(section.data, image)
    for data in host.unsectioned():
        end = 0
        for number, at in enumerate(data.matches(_START, _COUNT.size)):
            if at >= end:
                entries, size = _bundle(
                    data.window(at, None, "a bundle"), context, f"bundle {number}"
                )
                end = at + size
                yield from entries


def read(data: Window, context: Context, place: str = "") -> Iterator[Entry | Gap]:
    at = number = 0
    while (at := data.skip_zeros(at)) < data.size:
        entries, size = _bundle(
            data.window(at, None, "a bundle"), context, f"{place}bundle {number}"
        )
        yield from entries
        at, number = at + size, number + 1


def _bundle(data: Window, context: Context, where: str) -> tuple[list[Entry], int]:
    """Its entries, and where it ends."""
    if data.peek(4) == b"CCOB":
        return _compressed(data, context, where)
    rows, end = _table(data, where)
    entries = [
        Entry(data.window(offset, size, f"the image for {image.target}"), image, unit=where)
        for offset, size, image in rows
    ]
    return entries, end


def _table(data: Window, where: str) -> tuple[list[tuple[int, int, Image]], int]:
    """The offset, size and description of each device image, and where the bundle ends."""
    (count,) = data.unpack(_COUNT, 0, "the bundle header")
    if data.peek(len(MAGIC)) != MAGIC.encode():
        raise Malformed(f"{where} does not start like an offload bundle")
    data.window(_COUNT.size, count * _ROW.size, "the bundle's entry table")
    rows, at, end = [], _COUNT.size, 0
    for index in range(count):
        offset, size, length = data.unpack(_ROW, at, "a bundle entry")
        entry_id = decode(data.read(at + _ROW.size, length, "a bundle entry's id"))
        at += _ROW.size + length
        if image := image_for(entry_id, f"{where}, entry {index}"):
            rows.append((offset, size, image))
        end = max(end, offset + size)
    return rows, max(at, end)


def _compressed(data: Window, context: Context, where: str) -> tuple[list[Entry], int]:
    version, method = data.unpack(_COMPRESSED, 0, "the compressed bundle's header")
    if version not in _SIZES or method not in _METHODS:
        raise Unsupported(f"a compressed bundle of version {version}, method {method}")
    header = _SIZES[version]
    *total, size = data.unpack(header, 0, "the compressed bundle's header")
    stream = data.window(header.size, total[0] - header.size if total else None, where)
    if not total:  # only the decompressor knows where it ends
        stream = stream.window(
            0, context.budget.inflate(_METHODS[method], stream, size, where).consumed, where
        )
    image = Image(location=f"compressed {where}", wrapping=f"CCOB {version}")
    entries = [Entry(stream, image, _METHODS[method], size)]
    if context.depth < Depth.KERNELS:
        entries = _listed_in(entries[0], _METHODS[method]) or entries
    return entries, header.size + stream.size


def _listed_in(packed: Entry, method: Compression) -> list[Entry]:
    """The images of a compressed bundle without their bytes, from the table at its start.

    It is empty where the whole bundle must be unpacked to tell.
    """
    try:
        rows, _ = _table(unpacked_start(method, packed.data, _LONGEST_TABLE), "bundle 0")
    except ReadError:
        return []
    if not all(image.target.startswith(("gfx", "sm_")) for _, _, image in rows):
        return []
    outer, total = packed.image, sum(size for _, size, _ in rows) or 1
    entries = []
    for _, size, image in rows:
        described = replace(
            image,
            location=f"{outer.location}, {image.location}",
            wrapping=outer.wrapping,
            compression=method,
            stored_size=packed.data.size * size // total,
        )
        entries.append(Entry(Window(b""), described, size=size, unit=outer.location))
    return entries
