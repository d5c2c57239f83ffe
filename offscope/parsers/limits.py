"""How much work one input may cause, and decompression within those limits."""

import sys
import zlib
from typing import Any, Literal, NamedTuple

from offscope.names.text import size_text
from offscope.parsers.window import Malformed, OverLimit, Truncated, Window

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = [
    "DEPTH",
    "ENTRIES",
    "Budget",
    "Compression",
    "Inflated",
    "stated_size",
    "unpacked_start",
    "zstd",
]

Compression = Literal["zstd", "zlib", "lz4"]

DEPTH = 8  # containers or packages inside each other
ENTRIES = 1_000_000  # files in an input, or images in a file
_PAYLOAD = 512 << 20  # held in memory
_MEMBER = 4 << 30  # spooled to a temporary file
_RATIO = 200  # real packages inflate 3 to 20 times
_STEP = 1 << 20
_FIRST_BLOCK = 129 << 10  # zstd gives nothing until it has a whole block


class Inflated(NamedTuple):
    data: Window
    consumed: int  # bytes of input that the stream took


class Budget:
    """What is left for one input. The total grows with the bytes that are really on disk."""

    def __init__(self, max_size: int | None = None) -> None:
        self.payload = max_size or _PAYLOAD
        self.member = max_size or _MEMBER
        self._total = 8 * max_size if max_size else _PAYLOAD
        self._spent = 0

    def admit(self, size_on_disk: int) -> None:
        self._total += _RATIO * size_on_disk

    @staticmethod
    def fits(size: int, most: int, what: str) -> None:
        if size > most:
            raise OverLimit(
                f"{what} unpacks to more than {size_text(most)}; --max-size raises that"
            )

    def check(self, size: int, most: int, what: str) -> None:
        """Refuse a stated size ahead of the work, if it passes `most` or the total."""
        self.fits(size, most, what)
        if self._spent + size > self._total:
            raise OverLimit(
                f"the input unpacks to more than {size_text(self._total)}; --max-size raises that"
            )

    def spend(self, size: int) -> None:
        self.check(size, size, "")
        self._spent += size

    def inflate(self, method: Compression, data: Window, size: int | None, what: str) -> Inflated:
        """Unpack one stream, which padding may follow. `size` is what the container declares."""
        if size is not None:
            self.check(size, self.payload, what)
        if method == "lz4":
            assert size is not None, "an LZ4 block does not state its size"
            self.spend(size)
            result = Inflated(Window(_lz4_block(data, size, what)), data.size)
        else:
            result = self._stream(method, data, size, what)
        if size not in (None, result.data.size):
            raise Malformed(f"{what} unpacks to {result.data.size:,} bytes, not {size:,}")
        return result

    def _stream(self, method: str, data: Window, size: int | None, what: str) -> Inflated:
        parts: list[bytes] = []
        at = total = 0
        try:
            if method == "zstd":
                stated = zstd.get_frame_info(data.peek(18)).decompressed_size
                self.check(stated or 0, self.payload, what)
            stream = _decompressor(method)
            starved = True
            while not stream.eof:
                chunk = getattr(stream, "unconsumed_tail", b"")
                if starved and not chunk:
                    if not (chunk := data.peek(_STEP, at)):
                        raise Truncated(f"the {method} stream of {what} is cut short")
                    at += len(chunk)
                parts.append(part := stream.decompress(chunk, 16 * _STEP))
                starved = len(part) < 16 * _STEP
                total += len(part)
                self.fits(total, self.payload, what)
                self.spend(len(part))
                if size is not None and total > size:
                    raise Malformed(f"{what} unpacks to more than its stated {size:,} bytes")
        except (zstd.ZstdError, zlib.error) as error:
            raise Malformed(f"{what} is not a valid {method} stream ({error})") from None
        return Inflated(Window(b"".join(parts)), at - len(stream.unused_data))


def _decompressor(method: str) -> Any:
    if method != "zstd":
        return zlib.decompressobj()
    # Bundles use one window for the whole stream, above the decoder's default limit.
    return zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 30})


def stated_size(frame: Window) -> int | None:
    """What a zstd frame says that it unpacks to, if it is valid and does say."""
    try:
        size: int | None = zstd.get_frame_info(frame.peek(18)).decompressed_size
    except zstd.ZstdError:
        return None
    return size


def unpacked_start(method: Compression, data: Window, size: int) -> Window:
    """Up to `size` bytes of a zstd or zlib stream. It is empty if the stream is not valid."""
    try:
        return Window(_decompressor(method).decompress(data.peek(_FIRST_BLOCK), size))
    except (zstd.ZstdError, zlib.error):
        return Window(b"")


def _lz4_block(data: Window, size: int, what: str) -> bytes:
    import lz4.block

    try:
        return bytes(lz4.block.decompress(data.view(), uncompressed_size=size))
    except (lz4.block.LZ4BlockError, ValueError, OverflowError):
        raise Malformed(f"{what} is not a valid LZ4 block") from None
