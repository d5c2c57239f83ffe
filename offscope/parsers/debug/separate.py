"""Opening a file for its debug sections, and finding the separate file that has a module's."""

import posixpath
import zlib
from collections.abc import Container
from contextlib import suppress

from offscope.parsers.debug.binary import Binary, DebugLink
from offscope.parsers.limits import Budget
from offscope.parsers.packages.base import spool
from offscope.parsers.window import ReadError, Stream, Window


def open_binaries(data: Window, budget: Budget) -> list[Binary]:
    """One for each machine of a universal file, and none for a file of another format."""
    magic = data.peek(4)
    if magic == b"\x7fELF":
        from offscope.parsers.debug.elf import ElfBinary

        return [ElfBinary(data, budget)]
    if magic.startswith(b"MZ"):
        from offscope.parsers.debug.pe import PeBinary

        return [PeBinary(data, budget)]
    if magic[1:] == b"\xfa\xed\xfe" or magic in (b"\xca\xfe\xba\xbe", b"\xca\xfe\xba\xbf"):
        from offscope.parsers.debug.mach_o import MachOBinary
        from offscope.parsers.host.mach_o_universal import is_universal, slices

        parts = slices(data) if is_universal(data) else [data]
        return [MachOBinary(part, budget) for part in parts]
    return []


class DebugFiles:
    """Files that may hold other files' debug information.

    A name alone never counts, since the debug file of another build would give false answers.
    """

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._by_id: dict[str, Window] = {}
        self._by_name: dict[str, list[Window]] = {}
        self.count = 0  # of the files with debug information that were offered
        self.were_used = False

    def add(self, path: str, data: Window, build_ids: Container[str | None] | None = None) -> None:
        """Keeps a copy, unless it is no debug file, or its build id shows that it is not wanted."""
        with suppress(ReadError):
            found = [
                binary
                for binary in open_binaries(data, self._budget)
                if binary.has_dwarf or binary.stored(".debug_str")
            ]
            self.count += bool(found)
            if any(_may_be_wanted(binary, build_ids) for binary in found):
                for binary in found:
                    copy = spool(Stream(binary.data).read, self._budget, "a debug file")
                    if identity := binary.identity():
                        self._by_id[identity] = copy
                    self._by_name.setdefault(posixpath.basename(path), []).append(copy)

    def find(self, link: DebugLink) -> Binary | None:
        found = self._by_id.get(link.build_id or "")
        if not found and link.checksum is not None:
            named = self._by_name.get(posixpath.basename(link.name), [])
            found = next((data for data in named if _checksum(data) == link.checksum), None)
        if not found:
            return None
        self.were_used = True
        return open_binaries(found, self._budget)[0]


def _may_be_wanted(binary: Binary, build_ids: Container[str | None] | None) -> bool:
    """`build_ids` has None for a module of which only its debug link can tell."""
    if build_ids is None or None in build_ids:
        return True
    return binary.is_supplement or binary.build_id in build_ids


def _checksum(data: Window) -> int:
    checksum = 0
    for chunk in data.chunks():
        checksum = zlib.crc32(chunk, checksum)
    return checksum
