"""CUDA fat binaries. NVIDIA documents only their wrapper, so unknown kinds stay numbers."""

from collections.abc import Iterator
from struct import Struct
from typing import NamedTuple

from msgspec.structs import replace

from offscope.model import Depth, Gap, Image
from offscope.names.text import decode
from offscope.parsers.base import Context, Entry, Host
from offscope.parsers.limits import Compression
from offscope.parsers.window import Malformed, ReadError, Window

_MAGIC = b"\x50\xed\x55\xba"
_START = _MAGIC + b"\x01\0\x10\0"
_HEADER = Struct("<4s2xHQ")
_ENTRY = Struct("<H2xIQII4xI8xQ8xQ")
_OPTIONS = Struct("<II")
_VERSION, _VERSION_AT = Struct("<HH"), 24  # minor, then major
_PTX, _CUBIN, _LTO, _TILE, _CONCAT = 1, 2, 8, 0x80, 0x100
_PREFIX = {_PTX: "compute", _CUBIN: "sm", _LTO: "lto"}
_FORMATS = {_PTX: "ptx", _CUBIN: "cubin", _LTO: "lto-ir"}
_DEBUG, _LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2, 0x2000, 0x8000, 0x100000, 0x200000
_SECTIONS = (".nv_fatb", "__nv_rel")
_OTHERS = ("__CLANG_", ".llvm.of")  # sections of other containers


def scan(host: Host, context: Context) -> Iterator[Entry | Gap]:
    elsewhere = [("a segment", data) for data in host.unsectioned()]
    searches_data = context.depth >= Depth.KERNELS
    for name, data, loaded, executable in host.sections:
        if name.startswith(_SECTIONS) and data:
            yield from read(data, context, f"{name}, ", relocatable=name.startswith("__nv_rel"))
        elif name.startswith(_SECTIONS):
            yield Gap("images", "external", f"section {name} has no bytes in this file")
        elif searches_data and data and loaded and not executable and not name.startswith(_OTHERS):
            elsewhere.append((name, data))
    for name, data in elsewhere:
        at = number = 0
        room = data.size  # false starts must not each go through the rest of the section
        while room > 0 and (at := data.find(_START, at)) >= 0:
            entries: list[Entry | Gap] = []
            try:
                body = _body(data, at)
                entries.extend(_entries(body, context, f"{name}, fatbin {number}", False))
            except ReadError:  # only a hit whose entries add up exactly is a fatbin
                at, room = at + len(_START), room - _ENTRY.size * len(entries)
                continue
            yield from entries
            at, number = body.end - data.start, number + 1


def read(
    data: Window, context: Context, place: str = "", relocatable: bool = False
) -> Iterator[Entry | Gap]:
    at = number = 0
    while (at := data.skip_zeros(at)) < data.size:
        body = _body(data, at)
        yield from _entries(body, context, f"{place}fatbin {number}", relocatable)
        at, number = body.end - data.start, number + 1


def _body(data: Window, at: int) -> Window:
    magic, header_size, size = data.unpack(_HEADER, at, "the fatbin header")
    if magic != _MAGIC or header_size < _HEADER.size:
        raise Malformed(f"no fatbin at {at:#x}")
    return data.window(at + header_size, size, "the fatbin")


def adds_up(data: Window) -> bool:
    """Whether bytes that start like a fatbin are one. Raises `ReadError` if they are not."""
    return bool(list(_records(_body(data, 0))))


class _Record(NamedTuple):
    """An entry's header."""

    kind: int
    header_size: int  # inside a concat entry, where its image starts
    stored: int
    packed: int
    options_at: int
    arch: int
    flags: int
    size: int


def _records(body: Window) -> Iterator[tuple[_Record, Window, Window]]:
    """Each with its header's bytes and its payload."""
    at = 0
    while at < body.size:
        record = _Record(*body.unpack(_ENTRY, at, "a fatbin entry"))
        if record.header_size < _ENTRY.size:
            raise Malformed(f"a fatbin entry with a header of {record.header_size} bytes")
        header = body.window(at, record.header_size, "a fatbin entry")
        at += record.header_size
        yield record, header, body.window(at, record.stored, "a fatbin entry's code")
        at += record.stored


def _entries(
    body: Window, context: Context, where: str, relocatable: bool
) -> Iterator[Entry | Gap]:
    for index, (record, header, payload) in enumerate(_records(body)):
        blank = Image(
            location=f"{where}, entry {index}",
            container="cuda-fatbin",
            model="cuda",
            relocatable=relocatable,
        )
        if record.kind == _PTX and context.depth < Depth.KERNELS:
            # The text is not read at this depth, and its version decides which drivers take it.
            minor, major = header.unpack(_VERSION, _VERSION_AT, "the PTX version")
            blank = replace(blank, facts={"PTX version": f"{major}.{minor}"})
        if record.kind == _CONCAT:
            parts = _concatenated(record, header, payload, blank, context)
        else:
            parts = _entry(record, header, payload, blank)
        yield from (p._replace(unit=where) if isinstance(p, Entry) else p for p in parts)


def _method(record: _Record) -> Compression | None:
    if record.flags & _LZ4:
        return "lz4"
    return "zstd" if record.flags & _ZSTD else None


def _suffix(flags: int) -> str:
    if flags & _SUFFIX_A:
        return "a"
    return "f" if flags & _SUFFIX_F else ""


def _entry(record: _Record, header: Window, payload: Window, blank: Image) -> Iterator[Entry | Gap]:
    kind, flags, options = record.kind, record.flags, ""
    if record.options_at and kind in (_PTX, _LTO):  # a cubin's are binary
        start, length = header.unpack(_OPTIONS, record.options_at, "the options")
        text = header.read(start, length, "the options")
        options = " ".join(decode(text).replace("\0", " ").split())
    opaque = kind not in (_PTX, _CUBIN)
    image = replace(
        blank,
        target=f"{_PREFIX.get(kind, f'kind{kind}')}_{record.arch}{_suffix(flags)}",
        format=_FORMATS.get(kind, "opaque"),
        compile_options=options,
        facts={**blank.facts, "debug": True} if flags & _DEBUG else blank.facts,
    )
    if kind not in (*_PREFIX, _TILE):
        yield Gap("images", "unsupported", f"{image.location} is of an unknown kind ({kind:#x})")
    # LTO-IR is flagged as zstd, but is not.
    if (method := _method(record)) and not opaque and not blank.wrapping:
        yield Entry(payload.window(0, record.packed, "the packed code"), image, method, record.size)
    else:
        yield Entry(payload, image, opaque=opaque)


def _concatenated(
    outer: _Record, header: Window, payload: Window, blank: Image, context: Context
) -> Iterator[Entry | Gap]:
    """nvcc's `--concat` packs several images as one stream, and lists them in the entry's header."""
    stored, method = payload.size, _method(outer)
    size_only = bool(method) and context.depth < Depth.KERNELS
    if method and not size_only:
        packed = payload.window(0, outer.packed, "the packed code")
        payload = context.budget.inflate(method, packed, outer.size, blank.location).data
    total = outer.size if method else payload.size
    count, _ = header.unpack(_OPTIONS, outer.options_at, "the list of images")
    table = header.window(outer.options_at + _OPTIONS.size, None, "the list of images")
    at = 0
    for number in range(count):
        own = table.window(at, None, "an image's header")
        record = _Record(*own.unpack(_ENTRY, 0, "an image's header"))
        image = replace(
            blank,
            location=f"{blank.location}, part {number}",
            wrapping="concat",
            compression=method,
            stored_size=stored * record.stored // (total or 1) if method else None,
        )
        if size_only:
            for part in _entry(record, own, Window(b""), image):
                yield part._replace(size=record.stored) if isinstance(part, Entry) else part
        else:
            code = payload.window(record.header_size, record.stored, "an image")
            yield from _entry(record, own, code, image)
        size = _ENTRY.size
        if record.options_at:
            start, length = own.unpack(_OPTIONS, record.options_at, "the options")
            size = max(size, (start + length + 1 + 7) & ~7)
        at += size
