"""What a linked ELF file asks of the processor, and what it does to it when it is loaded."""

import re
from collections.abc import Iterator
from struct import Struct

from offscope.parsers.host import elf_dynamic as dt
from offscope.parsers.host.elf_dynamic import Dynamic
from offscope.parsers.host.elf_file import ElfFile
from offscope.parsers.window import ReadError

_EM_386, _EM_X86_64, _EM_AARCH64 = 3, 62, 183
_PROPERTY, _POINTER, _RELOCATION = Struct("<II"), Struct("<Q"), Struct("<QQ")
_FIRST_PROPERTY_AT, _X86_ISA_1_NEEDED = 16, 0xC0008002
_INIT_ARRAY, _INIT_ARRAYSZ = 25, 27
# How `set_fast_math` of GCC's crtfastmath.o starts, which clang links too. On x86-64 it stores
# MXCSR, sets the bits 0x8040 and loads it again. On ARM it writes the bit 1 << 24 to FPCR.
_SET_FAST_MATH = {
    _EM_X86_64: rb"(?s).{0,8}\x0f\xae.{2,12}\x40\x80\x00\x00.{0,4}\x0f\xae",
    _EM_AARCH64: rb"(?s)(?:.{4})?\x00\x20\xa0[\x52\xd2]\x00\x44\x1b\xd5",
}
# Compilers put that object after the user's own, so only the runtime's few constructors follow it.
_LAST_CONSTRUCTORS = 8


def cpu_level(elf: ElfFile) -> str | None:
    """The x86-64 level that it declares, if that is above the baseline."""
    notes = [segment for segment in elf.segments if segment.type == "PT_GNU_PROPERTY"]
    if elf.machine not in (_EM_386, _EM_X86_64) or not notes:
        return None
    # The loader reads no more of a damaged note than this does, and goes on.
    raw, at = elf.data.peek(min(notes[0].size, 4096), notes[0].offset), _FIRST_PROPERTY_AT
    while at + _PROPERTY.size <= len(raw):
        kind, size = _PROPERTY.unpack_from(raw, at)
        at += _PROPERTY.size
        if kind == _X86_ISA_1_NEEDED:
            level = int.from_bytes(raw[at : at + 4], "little").bit_length()
            return f"x86-64-v{level}" if level > 1 else None
        at += size + -size % (elf.bits // 8)
    return None


def flushes_subnormals(dynamic: Dynamic) -> bool:
    """Whether it has the constructor that linking with -ffast-math adds."""
    elf = dynamic.elf
    if elf.machine not in _SET_FAST_MATH or elf.bits != 64 or not elf.little:
        return False
    try:
        starts = [
            dynamic.memory.window(address, None, "a constructor").peek(40)
            for address in _last_constructors(dynamic)
        ]
    except ReadError:
        return False  # A file that is cut short has a gap for that already.
    return any(re.match(_SET_FAST_MATH[elf.machine], code) for code in starts)


def _last_constructors(dynamic: Dynamic) -> Iterator[int]:
    tags, memory, what = dynamic.tags, dynamic.memory, "the table of constructors"
    if _INIT_ARRAY not in tags:
        return
    start = tags[_INIT_ARRAY]
    places = range(start, start + tags.get(_INIT_ARRAYSZ, 0), _POINTER.size)
    at = 0
    for place in places[-_LAST_CONSTRUCTORS:]:
        if address := memory.pointer(place, what):
            yield address
        elif dt.RELA in tags:
            # lld leaves the pointer zero, and its value is in a relocation. Those are in order.
            table = memory.window(tags[dt.RELA], tags.get(dt.RELASZ, 0), what)
            found = table.find(_RELOCATION.pack(place, dt.RELATIVE[dynamic.elf.machine]), at)
            if found >= 0:
                at = found + _RELOCATION.size
                yield table.unpack(_POINTER, at, what)[0]
