"""LLVM's bitstream: blocks, abbreviations and records, with unwanted blocks skipped for free."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from offscope.parsers.window import Malformed, OverLimit, Truncated, Window

_LITERAL, _FIXED, _VBR, _ARRAY, _CHAR6, _BLOB = range(6)
_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._"
_BLOCK_INFO = 0
_DEEPEST = 8

Abbreviation = list[tuple[int, int]]


class BitRecord(NamedTuple):
    block: int
    code: int
    values: list[int]
    blob: Window | None


class Bitstream:
    def __init__(self, data: Window) -> None:
        self._data = data
        self._next = 4  # the first byte that is not yet in `_bits`
        self._bits = self._have = 0
        self._shared: dict[int, list[Abbreviation]] = {}
        self._room = 8 * data.size  # operands of no width cost no bits

    def _fill(self, width: int) -> None:
        chunk = self._data.peek(32, self._next)
        self._bits |= int.from_bytes(chunk, "little") << self._have
        self._have += 8 * len(chunk)
        self._next += len(chunk)
        if self._have < width:
            raise Truncated("the bitcode ends inside a record")

    def _fixed(self, width: int) -> int:
        if self._have < width:
            self._fill(width)
        value = self._bits & ((1 << width) - 1)
        self._bits >>= width
        self._have -= width
        return value

    def _vbrs(self, width: int, count: int) -> list[int]:
        values: list[int] = []
        more = 1 << width - 1
        mask, bits, have, value, shift = more - 1, self._bits, self._have, 0, 0
        while count:
            if have < width:
                self._bits, self._have = bits, have
                self._fill(width)
                bits, have = self._bits, self._have
            value |= (bits & mask) << shift
            if bits & more:
                if (shift := shift + width - 1) > 128:
                    raise Malformed("a number in the bitcode has no end")
            else:
                values.append(value)
                value, shift, count = 0, 0, count - 1
            bits >>= width
            have -= width
        self._bits, self._have = bits, have
        return values

    def _vbr(self, width: int) -> int:
        return self._vbrs(width, 1)[0]

    def _take(self, size: int) -> Window:
        """`size` bytes from the next word boundary; reading goes on after them."""
        at = (self._next * 8 - self._have + 31) // 32 * 4
        self._next, self._bits, self._have = at + size + -size % 4, 0, 0
        return self._data.window(at, size, "a block of the bitcode")

    def _abbreviation(self) -> Abbreviation:
        operands = []
        for _ in range(self._vbr(5)):
            if self._fixed(1):
                operands.append((_LITERAL, self._vbr(8)))
                continue
            kind = self._fixed(3)
            width = self._vbr(5) if kind in (_FIXED, _VBR) else 0
            if not _FIXED <= kind <= _BLOB or width > 64 or (kind, width) == (_VBR, 1):
                raise Malformed("an abbreviation in the bitcode is not valid")
            operands.append(
                (_LITERAL, 0) if kind in (_FIXED, _VBR) and not width else (kind, width)
            )
        return operands

    def _scalars(self, kind: int, width: int, count: int) -> list[int]:
        if (room := self._room - count) < 0:
            raise OverLimit("the bitcode has more operands than bits")
        self._room = room
        if kind == _VBR:
            return self._vbrs(width, count)
        if kind == _FIXED:
            return [self._fixed(width) for _ in range(count)]
        if kind == _CHAR6:
            return [_CHARACTERS[self._fixed(6)] for _ in range(count)]
        if kind == _LITERAL and count == 1:
            return [width]
        raise Malformed("an array in the bitcode has no valid element type")

    def _abbreviated(self, block: int, abbreviation: Abbreviation) -> BitRecord:
        values: list[int] = []
        blob, operands = None, iter(abbreviation)
        for kind, width in operands:
            if kind == _ARRAY:
                values += self._scalars(*next(operands, (_ARRAY, 0)), self._vbr(6))
            elif kind == _BLOB:
                blob = self._take(self._vbr(6))
            else:
                values += self._scalars(kind, width, 1)
        if not values:
            raise Malformed("a record in the bitcode has no code")
        return BitRecord(block, values[0], values[1:], blob)

    def records(self, wanted: Container[int]) -> Iterator[BitRecord]:
        """The records of the wanted blocks. A block inside an unwanted one is skipped with it."""
        while self._data.size - self._next + self._have // 8 >= 8:
            if self._fixed(2) != 1:
                return  # padding
            yield from self._block(wanted, 0)

    def _block(self, wanted: Container[int], depth: int) -> Iterator[BitRecord]:
        block, width = self._vbr(8), self._vbr(4)
        size = 4 * int.from_bytes(self._take(4).copy(), "little")
        if block not in wanted and block != _BLOCK_INFO:
            self._take(size)
            return
        self._data.window(self._next, size, "a block of the bitcode")
        if depth > _DEEPEST or not 2 <= width <= 32:
            raise Malformed("a block of the bitcode is not valid")
        shared = self._shared.get(block, [])
        own: list[Abbreviation] = []
        inherited, defining = len(shared), own
        while item := self._fixed(width):
            if item == 1:
                yield from self._block(wanted, depth + 1)
            elif item == 2:
                defining.append(self._abbreviation())
            elif item == 3:
                code, count = self._vbrs(6, 2)
                record = BitRecord(block, code, self._vbrs(6, count), None)
                if block != _BLOCK_INFO:
                    yield record
                elif code == 1 and record.values:
                    defining = self._shared.setdefault(record.values[0], [])
            elif item - 4 < inherited:
                yield self._abbreviated(block, shared[item - 4])
            elif item - 4 - inherited < len(own):
                yield self._abbreviated(block, own[item - 4 - inherited])
            else:
                raise Malformed("a record uses an abbreviation that was not defined")
        self._take(0)
