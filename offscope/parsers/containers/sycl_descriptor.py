"""The descriptors that a SYCL program registers with its runtime.

They are found by their shape, so neither symbols nor section headers are needed.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from struct import Struct

from offscope.model import Gap
from offscope.names.targets import target_name
from offscope.parsers.base import Context, Entry, Host, Memory
from offscope.parsers.containers.sycl_aspects import Numbering
from offscope.parsers.containers.sycl_properties import RawSets, byte_array, sycl_image
from offscope.parsers.window import Malformed, OverLimit, ReadError, Unsupported, Window

# Version 1, a count, padding, a pointer to the records, two null pointers.
_DESCRIPTOR = re.compile(rb"\x01\0(?!\0\0)(?=..\0{4}.{8}\0{16})", re.DOTALL)
_DESCRIPTOR_SIZE = 32
_RECORD_START = Struct("<HBBI")
_RECORDS = {1: 96, 2: 96, 3: 80}  # bytes, by version
_NEW_ENTRY = 0x0008_0001  # version 1, kind 8, where the old layout has its name pointer
_INTEL, _UPSTREAM = 4, 8
_TARGET_ROW = 16


def scan(host: Host, context: Context) -> Iterator[Entry | Gap]:
    listed = sum(s.data.size // _TARGET_ROW for s in host.sections_named(".tgtimg") if s.data)
    if host.memory is None:
        linked = host.file.facts.type != "object"
        if listed or (linked and host.sections_named("__CLANG_")):
            raise Unsupported("SYCL images in a file that is not 64-bit little-endian")
        return
    reader, found = _Reader(host.memory()), 0
    for number, (records, count) in enumerate(reader.descriptors()):
        version = reader.memory.unpack(_RECORD_START, records, "an image record")[0]
        found += count
        if version not in _RECORDS:
            yield Gap("images", "unsupported", f"SYCL image records of version {version}")
            continue
        for index in range(count):
            location = f"descriptor {number}, image {index}"
            try:
                yield reader.image(records + index * _RECORDS[version], version, location)
            except OverLimit:
                raise
            except ReadError as error:
                yield error.gap("images", location)
    # Intel's OpenMP lists its images there too.
    if found < listed and not host.sections_named("__CLANG_OFFLOAD_BUNDLE__openmp"):
        why = f".tgtimg lists {listed:,} images, but SYCL descriptors for {found:,} were found"
        yield Gap("images", "malformed", why)
    elif not found and _registers_descriptors(host):
        yield Gap("images", "malformed", "it registers SYCL images, but has no valid descriptor")


def _registers_descriptors(host: Host) -> bool:
    """Since LLVM 23 the same call is given an offload binary instead."""
    called = any(item.name == "__sycl_register_lib" for item in host.file.imports)
    return called and not host.sections_named(".llvm.of", ".sycl_fa")


@lru_cache(maxsize=64)
def _row(size: int) -> Struct:
    return Struct(f"<{size // 8}Q")


class _Reader:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._strings: dict[int, str] = {0: ""}
        self._last = 0, Window(b"")  # the range that held the last table
        # Records may share tables, but a small file must not make long work of that.
        self._room = 4 * sum(data.size for _, data in memory.ranges) + (1 << 20)

    def descriptors(self) -> Iterator[tuple[int, int]]:
        """(address of the records, their number)."""
        # A descriptor holds a pointer, so the segments before the first one need no search.
        first = min(self.memory.relocated, default=0) if self.memory.all_relocated else 0
        for base, data in self.memory.ranges:
            if base + data.size <= first:
                continue
            for at in data.matches(_DESCRIPTOR, _DESCRIPTOR_SIZE):
                if (base + at) % 8:
                    continue
                try:
                    records = self.memory.pointer(base + at + 8, "a descriptor")
                    start = self.memory.unpack(_RECORD_START, records, "an image record")
                except ReadError:
                    continue  # other data of the same shape
                version, kind, form, padding = start
                if 0 < version < 16 and kind in (_INTEL, _UPSTREAM) and form < 16 and not padding:
                    yield records, int.from_bytes(data.peek(2, at + 2), "little")

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise OverLimit("the SYCL descriptors overlap many times over")

    def _string(self, address: int) -> str:
        if (text := self._strings.get(address)) is None:
            text = self._strings[address] = self.memory.string(address, "a name")
            self._spend(len(text))
        return text

    def _bytes(self, address: int, size: int, what: str) -> bytes:
        self._spend(size)
        data, at = self.memory.locate(address, what)
        return data.read(at, size, what)

    def _words(self, begin: int, end: int, row: int, what: str) -> tuple[int, ...]:
        """A table as 64-bit words, with its pointers relocated."""
        if end < begin or (end - begin) % row:
            raise Malformed(f"{what} is not a whole number of rows")
        if begin == end:
            return ()
        self._spend(end - begin)
        # This runs seven times for each image, and tables lie together.
        base, data = self._last
        if not base <= begin < end <= base + data.size:
            self._last = base, data = self.memory.loaded(begin, what)
            data.window(begin - base, end - begin, what)
        return data.unpack(_row(end - begin), begin - base, what)

    def image(self, address: int, version: int, location: str) -> Entry:
        words = self._words(address, address + _RECORDS[version], 8, "an image record")
        target, compile_options, link_options = map(self._string, words[1:4])
        begin, end, entries, entries_end, sets, sets_end = words[-6:]
        numbering: Numbering | None = "2025"
        if version == 3:
            numbering = "2026" if words[0] >> 16 & 0xFF == _INTEL else None
        facts: dict[str, int | str] = {"record version": version}
        if "-" in target:
            facts["triple"] = target
        elif not target:
            facts["sycl-target"] = ""
        # A native_cpu "image" is a table of host pointers.
        host_code = target == "native_cpu"
        image = sycl_image(
            self._sets(sets, sets_end),
            self._entries(entries, entries_end),
            numbering,
            location=location,
            container="sycl-descriptor",
            target=target_name(target),
            format="host-code" if host_code else "",
            compile_options=compile_options,
            link_options=link_options,
            facts=facts,
        )
        if host_code or begin == end:
            return Entry(Window(b""), image, opaque=host_code)
        return Entry(self.memory.window(begin, end - begin, "the image"), image)

    def _entries(self, begin: int, end: int) -> list[str]:
        words = self._words(begin, end, 8, "the entry table")
        row, name = (7, 3) if words[1:2] == (_NEW_ENTRY,) else (4, 1)
        if len(words) % row:
            raise Malformed("the entry table is not a whole number of rows")
        return [self._string(address) for address in words[name::row]]

    def _sets(self, begin: int, end: int) -> RawSets:
        sets: RawSets = {}
        known = self._strings.get
        table = iter(self._words(begin, end, 24, "the property set table"))
        for name, first, last in zip(table, table, table, strict=True):
            items = sets.setdefault(known(name) or self._string(name), {})
            rows = iter(self._words(first, last, 32, "a property set"))
            for label, value, kind, size in zip(rows, rows, rows, rows, strict=True):
                key, kind = known(label) or self._string(label), kind & 0xFFFFFFFF
                if kind == 1:
                    items[key] = size
                elif kind == 2:
                    items[key] = byte_array(self._bytes(value, size, "a property"))
                elif kind == 3:
                    items[key] = self._string(value)
                else:
                    raise Unsupported(f"property {key} is of type {kind}")
        return sets
