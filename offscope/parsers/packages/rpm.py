"""RPM packages: two headers, and then a compressed cpio archive that holds the files."""

import re
import stat
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator

from offscope.names.text import decode
from offscope.parsers.limits import Budget
from offscope.parsers.packages.base import CONTROL, HardLink, Packed, Wanted, spool, unpacked
from offscope.parsers.packages.tar import CompressedStream
from offscope.parsers.window import Malformed, Truncated, Unsupported, Window

_LEAD = 96  # bytes
_HEADER, _ENTRY = struct.Struct(">4s4xII"), struct.Struct(">IIII")
_HEADER_MAGIC = b"\x8e\xad\xe8\x01"
_NAME, _VERSION, _RELEASE, _REQUIRE_NAME = 1000, 1001, 1002, 1049  # tags
_CPIO = re.compile(rb"07070[12]" + rb"([0-9a-fA-F]{8})" * 13)
_CPIO_SIZE = 110
_LONGEST_NAME = 1 << 16


def read(data: Window, budget: Budget, wanted: Wanted) -> Iterator[Packed]:
    _, end = _header(data, _LEAD)  # the signature, which is padded to eight bytes
    tags, end = _header(data, end + -end % 8)
    yield Packed(CONTROL, Window(_control(tags).encode()))
    payload = data.window(end, data.size - end, what="the RPM's payload")
    yield from _cpio(payload, budget, wanted)


def _header(data: Window, at: int) -> tuple[dict[int, list[str]], int]:
    """The texts of the tags that are needed, and where the header ends."""
    magic, count, size = data.unpack(_HEADER, at=at, what="an RPM header")
    if magic != _HEADER_MAGIC:
        raise Malformed("an RPM header is damaged")
    at += _HEADER.size
    index = data.window(at, count * _ENTRY.size, what="an RPM header's index").copy()
    store = data.window(at + len(index), size, what="an RPM header's data").copy()
    entries = {tag: (offset, number) for tag, _, offset, number in _ENTRY.iter_unpack(index)}
    tags = {
        tag: [decode(text) for text in store[offset:].split(b"\0", min(number, size))[:number]]
        for tag, (offset, number) in entries.items()
        if tag in (_NAME, _VERSION, _RELEASE, _REQUIRE_NAME)
    }
    return tags, at + len(index) + size


def _control(tags: dict[int, list[str]]) -> str:
    """What it says of itself, in the words of a Debian package, which say the same."""
    name, version, release = ("".join(tags.get(tag, ())) for tag in (_NAME, _VERSION, _RELEASE))
    needs = tags.get(_REQUIRE_NAME, [])
    # A library is required by its SONAME, followed by a symbol version or a word size in brackets.
    names = {need.partition("(")[0] for need in needs if not need.startswith(("rpmlib(", "/", "("))}
    fields = {"Format": "rpm", "Package": name, "Version": f"{version}-{release}"}
    fields["Depends"] = ", ".join(sorted(names - {"", "rtld", "config"}))
    return "".join(f"{key}: {' '.join(value.split())}\n" for key, value in fields.items())


class _Payload:
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read, self._at = read, 0

    def take(self, size: int) -> bytes:
        chunk = self._read(size)
        if len(chunk) < size:
            raise Truncated("the RPM's payload is cut short")
        self._at += size
        return chunk

    def align(self) -> None:
        self.take(-self._at % 4)

    def reader_of(self, size: int) -> Callable[[int], bytes]:
        end = self._at + size
        return lambda most: self.take(min(most, end - self._at))


def _cpio(data: Window, budget: Budget, wanted: Wanted) -> Iterator[Packed]:
    stream = CompressedStream(data)
    inflate = unpacked(data, stream)
    payload = _Payload(inflate)
    # Of the names of one file, only the last has its bytes.
    waiting: dict[int, list[str]] = defaultdict(list)
    while member := _member(payload):
        name, inode, mode, links, size = member
        budget.check(size, budget.member, name)
        budget.spend(_CPIO_SIZE + len(name))
        content, start = payload.reader_of(size), stream.tell()
        if stat.S_ISLNK(mode):
            yield Packed(name, decode(content(_LONGEST_NAME)))
        elif stat.S_ISREG(mode) and links > len(waiting[inode]) + 1 and not size:
            waiting[inode].append(name)
        elif stat.S_ISREG(mode):
            if wanted(name):
                yield Packed(name, spool(content, budget, name), stream.tell() - start)
            yield from (Packed(other, HardLink(name)) for other in waiting.pop(inode, ()))
        while skipped := content(1 << 20):
            budget.spend(len(skipped))
        payload.align()
    # What is still waiting is empty, and its other names are in another package.
    yield from (Packed(name, Window(b"")) for names in waiting.values() for name in names)
    # A compressed stream's checksum is at its very end.
    while rest := inflate(1 << 20):
        budget.spend(len(rest))


def _member(payload: _Payload) -> tuple[str, int, int, int, int] | None:
    """Its name, inode, mode, number of names and size. None at the end of the archive."""
    head = payload.take(_CPIO_SIZE)
    if head.startswith(b"07070X"):
        raise Unsupported("the RPM has the payload of format 6, or of a file of over 4 GiB")
    if not (found := _CPIO.fullmatch(head)):
        raise Malformed("the RPM's payload is damaged, or is no cpio archive")
    inode, mode, _, _, links, _, size, *_, name_size, _ = (int(own, 16) for own in found.groups())
    if name_size > _LONGEST_NAME:
        raise Malformed("a name in the RPM's payload is absurdly long")
    name = decode(payload.take(name_size).rstrip(b"\0"))
    payload.align()
    return None if name == "TRAILER!!!" else (name.lstrip("/"), inode, mode, links, size)
