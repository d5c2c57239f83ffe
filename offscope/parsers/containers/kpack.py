"""ROCm's kpack: the code objects of several libraries, kept in one file beside them."""

import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase
from struct import Struct
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from offscope.model import File, Gap, Image, Kpack
from offscope.names.targets import target_name
from offscope.parsers.base import Context, Entry, Host
from offscope.parsers.window import Malformed, Unsupported, Window

T = TypeVar("T")
OUTSIDE = Gap("images", "external", "its device code is stored outside this file (ROCm kpack)")
_HEADER, _NUMBER = Struct("<4xIQ"), Struct("<I")


class _Place(msgspec.Struct):
    ordinal: int


class _Blob(msgspec.Struct):
    offset: int
    size: int


class _Index(msgspec.Struct):
    toc: dict[str, dict[str, _Place]]  # by library and target
    compression_scheme: str = "none"
    blobs: list[_Blob] = []
    zstd_offset: int = 0


class _Marker(msgspec.Struct):
    kernel_name: str
    kpack_search_paths: tuple[str, ...]


def _decoded(data: Window, kind: type[T], what: str) -> T:
    import msgpack

    try:
        # A section may be padded, so only the first value is taken.
        unpacker = msgpack.Unpacker(max_buffer_size=max(data.size, 1))
        unpacker.feed(data.view())
        return msgspec.convert(unpacker.unpack(), kind)
    except (ValueError, TypeError, msgpack.UnpackException, msgspec.ValidationError) as error:
        raise Malformed(f"{what} is not valid ({error})") from None


def read(data: Window, context: Context) -> Iterator[Entry | Gap]:
    version, index_at = data.unpack(_HEADER, 0, "the kpack header")
    if version != 1:
        raise Unsupported(f"a kpack file of version {version}")
    index = _decoded(data.window(index_at, None, "the kpack index"), _Index, "the kpack index")
    payloads = list(_payloads(data, index))
    for key, places in index.toc.items():
        for target, place in places.items():
            if not 0 <= place.ordinal < len(payloads):
                raise Malformed(f"the kpack file lacks the code of {key} for {target}")
            image = Image(
                location=f"{key}, {target}",
                container="kpack",
                model="hip",
                target=target_name("amdgcn", target),
                owner=key,
            )
            yield Entry(payloads[place.ordinal], image)


def _payloads(data: Window, index: _Index) -> Iterator[Window]:
    if index.compression_scheme == "none":
        yield from (data.window(blob.offset, blob.size, "a code object") for blob in index.blobs)
    elif index.compression_scheme == "zstd-per-kernel":
        (count,), at = data.unpack(_NUMBER, index.zstd_offset, "the count"), index.zstd_offset + 4
        for _ in range(count):
            (size,) = data.unpack(_NUMBER, at, "a code object's size")
            yield data.window(at + 4, size, "a code object")
            at += 4 + size
    else:
        raise Unsupported(f"a kpack file packed by {index.compression_scheme}")


def reference(host: Host) -> Kpack | None:
    """Where a split library says that its code is. Without this it keeps its gap."""
    for section in host.sections_named(".rocm_kpack", ".kpackrf"):
        try:
            marker = _decoded(section.data or Window(b""), _Marker, section.name)
        except Malformed:
            return None
        return Kpack(marker.kernel_name, marker.kpack_search_paths)
    return None


def with_packs_found(files: list[File]) -> list[File]:
    """A split library's code is no gap where the build holds it, in a place that the library searches."""
    packs = [file for file in files if file.format == "kpack"]
    found = []
    for file in files:
        if file.kpack and (paths := tuple(p.path for p in packs if _serves(p, file, file.kpack))):
            gaps = tuple(gap for gap in file.gaps if not gap.detail.endswith(OUTSIDE.detail))
            file = replace(file, kpack=replace(file.kpack, found=paths), gaps=gaps)
        found.append(file)
    return found


def _serves(pack: File, library: File, wanted: Kpack) -> bool:
    for path in wanted.search_paths:
        pattern = posixpath.normpath(posixpath.join(library.folder, path)).replace("@GFXARCH@", "*")
        # A manifest lists the kpack files beside it.
        if pattern.endswith(".kpm"):
            pattern = posixpath.join(posixpath.dirname(pattern), "*.kpack")
        if fnmatchcase(pack.path, pattern) and any(map(wanted.owns, pack.images)):
            return True
    return False
