"""Device code that a host file keeps as plain data, in no container that points to it.

Nothing marks such code but its own first bytes, so a find counts only if its structure holds.
"""

import re
from collections.abc import Callable, Iterator
from struct import Struct

from msgspec.structs import replace

from offscope.model import AS_DATA, Gap, Image
from offscope.parsers.base import Entry, Host, RawSection
from offscope.parsers.limits import zstd
from offscope.parsers.window import Malformed, OverLimit, ReadError, Window

_DEVICE_ELF = rb"\x7fELF\x02\x01\x01.{11}[\xbe\xe0\xcd]\0"  # a cubin, a code object or a zebin
_SPIRV = rb"\x03\x02#\x07\0[\0-\x09]\x01\0"
_ZSTD, _FATBIN = b"\x28\xb5\x2f\xfd", b"\x50\xed\x55\xba\x01\0\x10\0"
_DEVICE_CODE = re.compile(b"|".join((_DEVICE_ELF, _SPIRV, re.escape(_FATBIN))), re.DOTALL)
# A search goes by its first byte, and this one is the rarest of SPIR-V's magic number.
_SPIRV_FROM_THIRD_BYTE = re.compile(_SPIRV.removeprefix(rb"\x03\x02"))
_WORD, _FATBIN_SIZE = Struct("<HH"), Struct("<8xQ")
_MEMORY_MODEL, _FUNCTION_END = 14, 56
_PREAMBLE = (10, 11, 17)  # OpExtension, OpExtInstImport and OpCapability
_BETWEEN_FUNCTIONS = (8, 54, 317)  # OpLine, OpFunction and OpNoLine
_CHUNK, _LONGEST_MAGIC = 1 << 18, 8
_SMALLEST, _LARGE = 40, 32 << 20
_FALSE_STARTS = 1000

Measure = Callable[[Window], Entry | None]
"""Is given the bytes from a find on, and says how many of them are an image, if any are."""


def scan(pieces: list[tuple[str, Window]], file_start: int) -> Iterator[Entry | Gap]:
    false_starts = 0
    for name, data in pieces:
        end = 0
        for at, measure in sorted(_starts(data), key=lambda start: start[0]):
            if at < end:
                continue
            try:
                entry = measure(data.window(at, None, name))
            except (ReadError, zstd.ZstdError):
                entry = None
                # Each may go through the rest of the section.
                if (false_starts := false_starts + 1) > _FALSE_STARTS:
                    raise OverLimit(f"{name} starts like device code too many times") from None
            if entry:
                end = at + entry.data.size
                place = f"{name}, as data at {entry.data.start - file_start:#x}"
                yield entry._replace(image=replace(entry.image, location=place, container=AS_DATA))


def _starts(data: Window) -> Iterator[tuple[int, Measure]]:
    """Finding one byte is eight times faster than finding several, so each magic goes by its rarest."""
    magics = [(b"\x7fELF", 0, _elf), (_ZSTD, 1, _frame)]
    if data.size < _LARGE:
        # In large data this pass is spared. The other two still find a fatbin's plain and zstd cubins.
        magics.append((_FATBIN, 3, _fatbin))
    for base in range(0, data.size, _CHUNK):
        # The chunks overlap, so that each holds the whole of a magic that starts in it.
        chunk = data.peek(_CHUNK + _LONGEST_MAGIC, base)
        find, starts_with = chunk.find, chunk.startswith
        for magic, rare, measure in magics:
            byte, following, at, end = magic[rare], magic[rare + 1], rare - 1, len(chunk) - 1
            while (at := find(byte, at + 1, end)) >= 0:
                if (
                    chunk[at + 1] == following
                    and starts_with(magic, at - rare)
                    and at - rare < _CHUNK
                ):
                    yield base + at - rare, measure
        if (first := find(b"#", 2)) >= 0:
            for found in _SPIRV_FROM_THIRD_BYTE.finditer(chunk, first):
                if found.start() - 2 < _CHUNK:
                    yield base + found.start() - 2, _spirv


def free_pieces(host: Host, taken: list[tuple[int, int]]) -> list[tuple[str, Window]]:
    """The host's data, without the ranges of its buffer that containers have accounted for."""
    sections = [(s.name, s.data) for s in host.sections if s.data and s.loaded and _is_data(s)]
    ranges, pieces = sorted(taken), []
    for name, data in sections or (("a segment", data) for data in host.unsectioned()):
        at = data.start
        for start, end in (*ranges, (data.end, data.end)):
            if end > at and start <= data.end:
                if start - at >= _SMALLEST:
                    pieces.append((name, Window(data.buffer, at, start - at)))
                at = end
    return pieces


def _is_data(section: RawSection) -> bool:
    tables = (".dyn", ".rel", ".gnu", ".hash", ".eh_frame", ".gcc_except", ".pdata", ".debug")
    containers = (".nv_fatb", "__nv_rel", ".hip_fat", "__CLANG_", ".llvm.of")
    return not section.executable and not section.name.startswith((*tables, *containers))


def _elf(data: Window) -> Entry | None:
    from offscope.parsers.host.elf_file import SHT_NOBITS
    from offscope.parsers.images.device_elf import open_elf

    if not _DEVICE_CODE.match(data.peek(20)):
        return None
    elf = open_elf(data)
    header = elf.header
    size = max(
        header.e_shoff + len(elf.sections) * header.e_shentsize,
        header.e_phoff + header.e_phnum * header.e_phentsize,
        # In a cubin, a section of a type above these may have a size but no bytes.
        *(s.offset + s.size for s in elf.sections if s.type < SHT_NOBITS),
    )
    return Entry(data.window(0, size, "the image"), Image())


def _fatbin(data: Window) -> Entry | None:
    from offscope.parsers.containers import fatbin

    size = _FATBIN_SIZE.size + data.unpack(_FATBIN_SIZE, 0, "a fatbin")[0]
    if size > data.size:
        return None  # This is the header of one whose images are accounted for.
    found = data.window(0, size, "a fatbin")
    return Entry(found, Image()) if fatbin.adds_up(found) else None


def _frame(data: Window) -> Entry | None:
    if not _DEVICE_CODE.match(zstd.ZstdDecompressor().decompress(data.peek(_CHUNK), 64)):
        return None
    # Only a whole frame tells its size, and the rest of the section may be far longer.
    enough = _CHUNK
    while True:
        try:
            size = zstd.get_frame_size(data.peek(enough))
        except zstd.ZstdError:
            if enough >= data.size:
                raise
            enough *= 8
        else:
            return Entry(data.window(0, size, "a zstd frame"), Image())


def _spirv(data: Window) -> Entry | None:
    """A module states no length. It ends with the last of its functions."""
    if not _DEVICE_CODE.match(data.peek(8)):
        return None
    at, end, addressing = 20, 0, None
    while at + _WORD.size <= data.size:
        opcode, words = data.unpack(_WORD, at, "an instruction")
        if not words or (at == end and opcode not in _BETWEEN_FUNCTIONS):
            break
        if opcode == _MEMORY_MODEL:
            addressing = data.peek(1, at + 4)
        elif addressing is None and opcode not in _PREAMBLE:
            return None
        at += 4 * words
        if opcode == _FUNCTION_END:
            end = at
    if not end:
        raise Malformed("the module has no function")
    module = data.window(0, end, "the module")
    if addressing in (b"\1", b"\2"):
        return Entry(module, Image())
    # Vulkan's shaders are all called `main`, so there is nothing to pair their kernels by.
    return Entry(module, Image(target="spirv", format="spirv-shader"), opaque=True)
