"""Debug sections in ELF: compressed or not, and in objects with their relocations applied."""

from functools import cached_property

from offscope.parsers.debug.binary import Binary
from offscope.parsers.host import elf_file as ef
from offscope.parsers.host.elf_dynamic import Dynamic
from offscope.parsers.host.elf_file import ElfFile, ElfSection
from offscope.parsers.limits import Budget, Compression
from offscope.parsers.window import Malformed, Unsupported, Window

_SHF_GROUP, _SHF_COMPRESSED = 0x200, 0x800
_COMPRESSIONS: dict[int, Compression] = {1: "zlib", 2: "zstd"}
_STT_OBJECT = 1
_EM_PPC64, _EM_ARM = 21, 40
# By machine, the types of relocation that store a symbol's value, and the `struct` letter for it.
_ABSOLUTE = {
    20: {1: "I"},
    21: {1: "I", 38: "Q"},
    22: {4: "I", 22: "Q"},
    62: {10: "I", 1: "Q"},
    183: {258: "I", 257: "Q"},
}


class ElfBinary(Binary):
    def __init__(self, data: Window, budget: Budget) -> None:
        super().__init__(data, budget)
        self._elf = elf = ElfFile(data)
        self.order = "<" if elf.little else ">"
        self.pointer_size = elf.bits // 8
        # An object keeps each type unit in a group of its own, under the same section name.
        self._numbers = {
            section.name: number
            for number, section in enumerate(elf.sections)
            if section.type != ef.SHT_NOBITS and not section.flags & _SHF_GROUP
        }

    def stored(self, name: str) -> Window | None:
        if name not in self._numbers:
            return None
        return self._elf.content(self._elf.sections[self._numbers[name]])

    def _unpacked(self, name: str) -> Window:
        data = super()._unpacked(name)
        if (number := self._numbers.get(f".debug_{name}")) is None:
            return data
        if self._elf.sections[number].flags & _SHF_COMPRESSED:
            data = self._inflated(data, f"section .debug_{name}")
        if self._elf.type == ef.ET_REL:
            for section in self._elf.sections:
                if section.type == ef.SHT_RELA and section.info == number:
                    return self._relocated(data, section)
        return data

    def _inflated(self, data: Window, what: str) -> Window:
        header = self._elf.layout("I4xQ8x" if self._elf.bits == 64 else "II4x")
        method, size = data.unpack(header, 0, what)
        if method not in _COMPRESSIONS:
            raise Unsupported(f"{what} is compressed by method {method}, which is not known")
        stream = data.window(header.size, None, what)
        if _COMPRESSIONS[method] == "zlib":
            return self._budget.inflate("zlib", stream, size, what).data
        # lld compresses a large section in parallel, as several zstd frames.
        self._budget.check(size, self._budget.payload, what)
        frames, total = [], 0
        while total < size:
            frame = self._budget.inflate("zstd", stream, None, what)
            frames.append(frame.data.copy())
            total += frame.data.size
            stream = stream.window(frame.consumed, None, what)
        return Window(b"".join(frames))

    def _relocated(self, data: Window, relocations: ElfSection) -> Window:
        elf = self._elf
        if elf.machine not in _ABSOLUTE:
            raise Unsupported("an object's debug information can be read only after linking")
        layouts = {kind: elf.layout(letter) for kind, letter in _ABSOLUTE[elf.machine].items()}
        row, shift = (elf.layout("QQq"), 32) if elf.bits == 64 else (elf.layout("IIi"), 8)
        rows = elf.content(relocations).table(row, 0, relocations.size // row.size, "relocations")
        patched, values = bytearray(data.view()), elf.symtab.value
        for at, info, addend in rows:
            symbol, kind = divmod(info, 1 << shift)
            if layout := layouts.get(kind):
                if symbol >= len(values) or at + layout.size > len(patched):
                    raise Malformed(f"a relocation in {relocations.name} points outside the file")
                layout.pack_into(patched, at, (values[symbol] + addend) % (1 << 8 * layout.size))
        return Window(bytes(patched))

    @cached_property
    def build_id(self) -> str | None:
        note = self._elf.section(".note.gnu.build-id")
        if not note or note.type != ef.SHT_NOTE:
            return None
        return next((found.data.peek(64).hex() for found in self._elf.notes(note)), None)

    @property
    def is_supplement(self) -> bool:
        return self._elf.type == ef.ET_REL and not self._elf.section(".text")

    def addresses(self) -> dict[str, int]:
        elf = self._elf
        # On big-endian POWER a function's symbol is the address of a descriptor.
        if elf.type == ef.ET_REL or (elf.machine == _EM_PPC64 and not elf.little):
            return {}
        dynamic = Dynamic(elf)
        table, found = dynamic.symbols, {}
        rows = zip(table.names, table.info, table.value, dynamic.version_indexes, strict=True)
        for name, info, value, index in rows:
            # An ifunc's address is its resolver's, and a thread's variable has none.
            if value and info & 15 in (_STT_OBJECT, ef.STT_FUNC):
                is_thumb = elf.machine == _EM_ARM and info & 15 == ef.STT_FUNC
                version = dynamic.defined_versions.get(index & 0x7FFF)
                found[f"{name}@{version}" if version else name] = value & ~1 if is_thumb else value
        return found

    def symbol_names(self) -> Window:
        return self.stored(".strtab") or Window(b"")
