"""CUDA fat binaries. NVIDIA documents only their wrapper, so unknown kinds stay numbers."""

from collections.abc import Iterator
from struct import Struct

from offscope.model import Gap, Image
from offscope.names.text import decode
from offscope.parsers.base import Context, Entry, Host
from offscope.parsers.limits import Compression
from offscope.parsers.window import Malformed, ReadError, Window

_MAGIC = b"\x50\xed\x55\xba"
_START = _MAGIC + b"\x01\0\x10\0"
_HEADER = Struct("<4s2xHQ")
_ENTRY = Struct("<H2xIQII4xI8xQ8xQ")
_OPTIONS = Struct("<II")
_PTX, _CUBIN, _LTO = 1, 2, 8
_PREFIX = {_PTX: "compute", _CUBIN: "sm", _LTO: "lto"}
_DEBUG, _LZ4, _ZSTD, _SUFFIX_A, _SUFFIX_F = 0x2, 0x2000, 0x8000, 0x100000, 0x200000
_SECTIONS = (".nv_fatb", "__nv_rel")


def scan(host: Host, context: Context) -> Iterator[Entry | Gap]:
    elsewhere = [("a segment", data) for data in host.unsectioned()]
    for name, data, loaded, executable in host.sections:
        if name.startswith(_SECTIONS) and data:
            yield from read(data, context, f"{name}, ", relocatable=name.startswith("__nv_rel"))
        elif name.startswith(_SECTIONS):
            yield Gap("images", "external", f"section {name} has no bytes in this file")
        elif data and loaded and not executable and not name.startswith(("__CLANG_", ".llvm.of")):
            elsewhere.append((name, data))
    for name, data in elsewhere:
        at = number = 0
        room = data.size  # false starts must not each walk the rest of the section
        while room > 0 and (at := data.find(_START, at)) >= 0:
            entries: list[Entry] = []
            try:
                body = _body(data, at)
                entries.extend(_entries(body, f"{name}, fatbin {number}", False))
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
        yield from _entries(body, f"{place}fatbin {number}", relocatable)
        at, number = body.end - data.start, number + 1


def _body(data: Window, at: int) -> Window:
    magic, header_size, size = data.unpack(_HEADER, at, "the fatbin header")
    if magic != _MAGIC or header_size < _HEADER.size:
        raise Malformed(f"no fatbin at {at:#x}")
    return data.window(at + header_size, size, "the fatbin")


def _entries(body: Window, where: str, relocatable: bool) -> Iterator[Entry]:
    at = index = 0
    while at < body.size:
        fields = body.unpack(_ENTRY, at, "a fatbin entry")
        kind, header_size, stored, packed, options_at, arch, flags, size = fields
        if header_size < _ENTRY.size:
            raise Malformed(f"a fatbin entry with a header of {header_size} bytes")
        header = body.window(at, header_size, "a fatbin entry")
        payload = body.window(at + header_size, stored, "a fatbin entry's code")
        options = ""
        if options_at and kind in (_PTX, _LTO):  # a cubin's are binary
            start, length = header.unpack(_OPTIONS, options_at, "the options")
            text = header.read(start, length, "the options")
            options = " ".join(decode(text).replace("\0", " ").split())
        suffix = "a" if flags & _SUFFIX_A else "f" if flags & _SUFFIX_F else ""
        opaque = kind not in (_PTX, _CUBIN)
        image = Image(
            location=f"{where}, entry {index}",
            container="cuda-fatbin",
            model="cuda",
            target=f"{_PREFIX.get(kind, f'kind{kind}')}_{arch}{suffix}",
            format="" if not opaque else "lto-ir" if kind == _LTO else "opaque",
            relocatable=relocatable,
            compile_options=options,
            facts={"debug": True} if flags & _DEBUG else {},
        )
        method: Compression | None = "lz4" if flags & _LZ4 else "zstd" if flags & _ZSTD else None
        if method and not opaque:  # LTO-IR is flagged as zstd, but is not
            yield Entry(payload.window(0, packed, "the packed code"), image, method, size)
        else:
            yield Entry(payload, image, opaque=opaque)
        at, index = at + header_size + stored, index + 1
