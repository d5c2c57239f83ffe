"""The descriptors that a SYCL program registers with its runtime.

They are found by their shape, so neither symbols nor section headers are needed.
"""

import re
from collections.abc import Iterator
from struct import Struct

from offscope.model import Gap
from offscope.names.targets import target_name
from offscope.parsers.base import Context, Entry, Host, Memory
from offscope.parsers.containers.sycl_aspects import Numbering
from offscope.parsers.containers.sycl_properties import RawSets, byte_array, sycl_image
from offscope.parsers.window import Malformed, OverLimit, ReadError, Unsupported, Window

# Version 1, a count, padding, a pointer to the records, two null pointers.
_DESCRIPTOR = re.compile(rb"\x01\0(?!\0\0)(?=..\0{4}.{8}\0{16})", re.DOTALL)
_RECORD_START = Struct("<HBBI")
_RECORDS = {1: Struct("<12Q"), 2: Struct("<12Q"), 3: Struct("<10Q")}
_SET, _PROPERTY = Struct("<3Q"), Struct("<QQI4xQ")
_WORDS = Struct("<QQ")
_NEW_ENTRY = 0x0008_0001  # version 1, kind 8, where the old layout has its name pointer
_INTEL, _UPSTREAM = 4, 8
_TARGET_ROW = 16


def scan(host: Host, context: Context) -> Iterator[Entry | Gap]:
    listed = sum(s.data.size // _TARGET_ROW for s in host.sections_named(".tgtimg") if s.data)
    if host.memory is None:
        if listed or host.sections_named("__CLANG_"):
            if host.file.facts.type != "object" or listed:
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
                yield reader.image(records + index * _RECORDS[version].size, version, location)
            except OverLimit:
                raise
            except ReadError as error:
                yield error.gap("images", location)
    # Intel's OpenMP lists its images there too.
    if found < listed and not host.sections_named("__CLANG_OFFLOAD_BUNDLE__openmp"):
        why = f".tgtimg lists {listed:,} images, but SYCL descriptors for {found:,} were found"
        yield Gap("images", "malformed", why)
    elif not found and any(item.name == "__sycl_register_lib" for item in host.file.imports):
        if not host.sections_named(".llvm.of", ".sycl_fa"):
            yield Gap(
                "images", "malformed", "it registers SYCL images, but has no valid descriptor"
            )


class _Reader:
    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self._strings: dict[int, str] = {0: ""}
        # Records may share tables, but a small file must not make a long walk of that.
        self._room = 4 * sum(data.size for _, data in memory.ranges) + (1 << 20)

    def descriptors(self) -> Iterator[tuple[int, int]]:
        """(address of the records, their number)."""
        for base, data in self.memory.ranges:
            for match in _DESCRIPTOR.finditer(data.buffer, data.start, data.end):
                at = match.start() - data.start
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

    def _pointers(self, layout: Struct, address: int, what: str) -> list[int]:
        words, get = self.memory.unpack(layout, address, what), self.memory.relocated.get
        return [get(address + 8 * i, word) for i, word in enumerate(words)]

    def _string(self, address: int) -> str:
        if (text := self._strings.get(address)) is None:
            text = self._strings[address] = self.memory.string(address, "a name")
            self._spend(len(text))
        return text

    def _rows(self, begin: int, end: int, size: int, what: str) -> range:
        if end < begin or (end - begin) % size:
            raise Malformed(f"{what} is not a whole number of rows")
        if end > begin:
            self.memory.window(begin, end - begin, what)
            self._spend(end - begin)
        return range(begin, end, size)

    def image(self, address: int, version: int, location: str) -> Entry:
        words = self._pointers(_RECORDS[version], address, "an image record")
        target, compile_options, link_options = map(self._string, words[1:4])
        begin, end, entries, entries_end, sets, sets_end = words[-6:]
        numbering: Numbering | None = "2025"
        if version == 3:
            numbering = "2026" if words[0] >> 16 & 0xFF == _INTEL else None
        facts = {"record version": version}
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
            facts=facts
            | ({"triple": target} if "-" in target else {} if target else {"sycl-target": ""}),
        )
        if host_code or begin == end:
            return Entry(Window(b""), image, opaque=host_code)
        return Entry(self.memory.window(begin, end - begin, "the image"), image)

    def _entries(self, begin: int, end: int) -> list[str]:
        if begin == end:
            return []
        new = self._pointers(_WORDS, begin, "an entry")[1] == _NEW_ENTRY
        size, name_at = (56, 24) if new else (32, 8)
        rows = self._rows(begin, end, size, "the entry table")
        return [self._string(self.memory.pointer(at + name_at, "an entry")) for at in rows]

    def _sets(self, begin: int, end: int) -> RawSets:
        sets: RawSets = {}
        get = self.memory.relocated.get
        for at in self._rows(begin, end, _SET.size, "the property set table"):
            name, first, last = self._pointers(_SET, at, "a property set")
            items = sets.setdefault(self._string(name), {})
            for row in self._rows(first, last, _PROPERTY.size, "a property set"):
                key, value, kind, size = self.memory.unpack(_PROPERTY, row, "a property")
                key, value = self._string(get(row, key)), get(row + 8, value)
                if kind == 1:
                    items[key] = size
                elif kind == 2:
                    self._spend(size)
                    items[key] = byte_array(self.memory.window(value, size, "a property").copy())
                elif kind == 3:
                    items[key] = self._string(value)
                else:
                    raise Unsupported(f"property {key} is of type {kind}")
        return sets
