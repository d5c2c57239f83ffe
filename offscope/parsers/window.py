"""Bounds-checked reading. Every parser gets its bytes through a `Window`."""

import re
from collections.abc import Iterator, Sequence
from struct import Struct
from typing import Any, ClassVar, Protocol

import webencodings

from offscope.model import Gap, Part, Reason
from offscope.names.text import decode

LONGEST_NAME = 1 << 16
_CHUNK = 1 << 18  # It fits the processor's cache.
_NOT_ZERO = re.compile(rb"[^\0]")


class ReadError(Exception):
    """Input that cannot be read. It becomes a gap; any other exception is a bug."""

    reason: ClassVar[Reason] = "malformed"

    def gap(self, part: Part, where: str = "") -> Gap:
        return Gap(part, self.reason, f"{where}: {self}" if where else str(self))


class Malformed(ReadError):
    pass


class Truncated(ReadError):
    reason = "truncated"


class Unsupported(ReadError):
    reason = "unsupported"


class OverLimit(ReadError):
    reason = "limit"


class Unreadable(ReadError):
    reason = "unreadable"


class Buffer(Protocol):
    """`bytes`, or a file that is read where it is sliced."""

    def __len__(self) -> int: ...
    def __getitem__(self, part: slice, /) -> bytes: ...
    def find(self, needle: bytes, start: int, end: int, /) -> int: ...


class Window:
    """A range of a buffer, with no seek position. `what` names the thing read, for errors.

    Making a window reads nothing. `copy`, `view` and `in_memory` read all of it.
    """

    __slots__ = ("buffer", "end", "size", "start")

    def __init__(self, buffer: Buffer, start: int = 0, size: int | None = None) -> None:
        self.buffer = buffer
        self.start = start
        self.size = len(buffer) - start if size is None else size
        self.end = start + self.size

    def _outside(self, at: int, size: int, what: str) -> ReadError:
        if at < 0 or size < 0:
            return Malformed(f"{what} has a negative position or size")
        return Truncated(f"{what} ends at {at + size:#x}, but the data ends at {self.size:#x}")

    def window(self, at: int, size: int | None, what: str) -> "Window":
        """`size` bytes from `at`, or all the rest."""
        if size is None:
            size = max(self.size - at, 0)
        if at < 0 or size < 0 or at + size > self.size:
            raise self._outside(at, size, what)
        return Window(self.buffer, self.start + at, size)

    def read(self, at: int, size: int, what: str) -> bytes:
        if at < 0 or size < 0 or at + size > self.size:
            raise self._outside(at, size, what)
        return self.buffer[self.start + at : self.start + at + size]

    def peek(self, size: int, at: int = 0) -> bytes:
        """Up to `size` bytes; fewer at the end."""
        return self.buffer[min(self.start + at, self.end) : min(self.start + at + size, self.end)]

    def unpack(self, layout: Struct, at: int, what: str) -> tuple[Any, ...]:
        if at < 0 or at + layout.size > self.size:
            raise self._outside(at, layout.size, what)
        return layout.unpack(self.buffer[self.start + at : self.start + at + layout.size])

    def table(self, layout: Struct, at: int, count: int, what: str) -> Iterator[tuple[Any, ...]]:
        """`count` records, whose extent is checked before the first is read."""
        return layout.iter_unpack(self.read(at, count * layout.size, what))

    def string(self, at: int, what: str) -> str:
        """Text that ends in a NUL."""
        if not 0 <= at < self.size:
            raise self._outside(at, 1, what)
        start = self.start + at
        end = self.buffer.find(b"\0", start, min(self.end, start + LONGEST_NAME))
        if end >= 0:
            return decode(self.buffer[start:end])
        if self.end - start > LONGEST_NAME:
            raise OverLimit(f"{what} is longer than {LONGEST_NAME:,} bytes")
        raise Truncated(f"{what} has no end")

    def strings(self, offsets: Sequence[int], what: str) -> list[str]:
        """`string` for a whole table, in bulk."""
        if not offsets:
            return []
        first, last = min(offsets), max(offsets)
        self.string(first, what)
        self.string(last, what)  # so every name has an end
        end = self.buffer.find(b"\0", self.start + last, self.end) + 1
        if end - self.start - first > 4096 * len(offsets):  # scattered: do not copy what is between
            return [self.string(at, what) for at in offsets]
        # Latin-1 keeps the offsets valid; the rare name that is not ASCII is decoded again.
        text = self.buffer[self.start + first : end].decode("latin-1")
        find, names, room = text.find, [], 16 * len(text) + 256 * len(offsets)
        for batch in range(0, len(offsets), 256):
            found = [text[(i := at - first) : find("\0", i)] for at in offsets[batch : batch + 256]]
            size = sum(map(len, found))
            room -= size
            if room < 0:
                raise OverLimit(f"{what}s overlap far more than a linker would make them")
            if size > LONGEST_NAME and max(map(len, found)) > LONGEST_NAME:
                raise OverLimit(f"{what} is longer than {LONGEST_NAME:,} bytes")
            names += found
        if text.isascii():
            return names
        return [name if name.isascii() else decode(name.encode("latin-1")) for name in names]

    def find(self, needle: bytes, at: int = 0) -> int:
        found = self.buffer.find(needle, self.start + at, self.end)
        return found - self.start if found >= 0 else -1

    def mentions(self, word: str) -> bool:
        """Whether a text file holds `word`, found without decoding the file."""
        _, encoding = webencodings.decode(self.peek(4), "utf-8")
        return self.find(webencodings.encode(word, encoding)) >= 0

    def matches(self, pattern: re.Pattern[bytes], longest: int) -> Iterator[int]:
        """Where each match starts. `longest` is the most bytes that the pattern looks at."""
        end = 0  # of the last match, which may reach into the next chunk
        for base in range(0, self.size, _CHUNK):
            for found in pattern.finditer(self.peek(_CHUNK + longest, base), max(end - base, 0)):
                if found.start() >= _CHUNK:
                    break
                end = base + found.end()
                yield base + found.start()

    def skip_zeros(self, at: int) -> int:
        """Where the padding that starts at `at` ends."""
        step = 64
        while chunk := self.peek(step, at):
            if found := _NOT_ZERO.search(chunk):
                return at + found.start()
            at, step = at + step, min(8 * step, _CHUNK)
        return self.size

    def copy(self) -> bytes:
        return self.buffer[self.start : self.end]

    def view(self) -> memoryview:
        if isinstance(self.buffer, bytes):
            return memoryview(self.buffer)[self.start : self.end]
        return memoryview(self.copy())

    def in_memory(self) -> "Window":
        """For bytes that will be gone through many times, or are needed after their file is closed."""
        return self if isinstance(self.buffer, bytes) else Window(self.copy())

    def sha256(self) -> str:
        import hashlib  # It loads OpenSSL, which a library without device code has no need of.

        if isinstance(self.buffer, bytes):
            return hashlib.sha256(self.view()).hexdigest()
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def chunks(self, size: int = _CHUNK) -> Iterator[bytes]:
        return (self.peek(size, at) for at in range(0, self.size, size))


class Stream:
    """A window as a file, for the readers of other libraries."""

    def __init__(self, data: Window) -> None:
        self._data = data
        self._at = 0

    def read(self, size: int = -1) -> bytes:
        chunk = self._data.peek(self._data.size if size < 0 else size, self._at)
        self._at += len(chunk)
        return chunk

    def seek(self, offset: int, whence: int = 0) -> int:
        at = offset + (0, self._at, self._data.size)[whence]
        if at < 0:
            raise OSError("seek before the start")
        self._at = at
        return at

    def tell(self) -> int:
        return self._at

    def seekable(self) -> bool:
        return True
