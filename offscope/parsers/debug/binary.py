"""What the DWARF reader needs of an ELF, PE or Mach-O file, in one form for all three."""

from abc import ABC, abstractmethod
from struct import Struct
from typing import NamedTuple

from offscope.parsers.limits import Budget
from offscope.parsers.window import Window

_GNU_COMPRESSED = Struct(">4xQ")


class DebugLink(NamedTuple):
    """How one file names another that holds debug information."""

    name: str = ""
    build_id: str | None = None
    checksum: int | None = None  # the CRC-32 of the whole file


class Binary(ABC):
    """Nothing is read or unpacked until it is asked for."""

    order = "<"
    pointer_size = 8

    def __init__(self, data: Window, budget: Budget) -> None:
        self.data, self._budget = data, budget
        self._sections: dict[str, Window] = {}

    @abstractmethod
    def stored(self, name: str) -> Window | None:
        """The bytes of a section, by the name that it has in ELF."""

    @abstractmethod
    def addresses(self) -> dict[str, int]:
        """Where the exports are, by `Export.key`, as far as DWARF would give the same address."""

    @abstractmethod
    def symbol_names(self) -> Window:
        """The string table of all its symbols, the hidden ones too."""

    @property
    @abstractmethod
    def build_id(self) -> str | None: ...

    @property
    def has_dwarf(self) -> bool:
        found = self.stored(".debug_info") or self.stored(".zdebug_info")
        return found is not None and found.size > 0

    def section(self, name: str) -> Window:
        """`.debug_NAME`, unpacked. It is empty if the file has none."""
        if name not in self._sections:
            data = self._unpacked(name)
            # Of the line tables, only the headers are looked at.
            self._sections[name] = data if name == "line" else data.in_memory()
        return self._sections[name]

    def _unpacked(self, name: str) -> Window:
        if old_style := self.stored(f".zdebug_{name}"):
            what = f"section .zdebug_{name}"
            (size,) = old_style.unpack(_GNU_COMPRESSED, 0, what)
            stream = old_style.window(_GNU_COMPRESSED.size, None, what)
            return self._budget.inflate("zlib", stream, size, what).data
        return self.stored(f".debug_{name}") or Window(b"")

    def debug_link(self) -> DebugLink:
        """What identifies its separate debug file."""
        if not (section := self.stored(".gnu_debuglink")):
            return DebugLink(build_id=self.build_id)
        what = "the debug link"
        (checksum,) = section.unpack(Struct(self.order + "I"), section.size - 4, what)
        return DebugLink(section.string(0, what), self.build_id, checksum)

    def supplement_link(self) -> DebugLink | None:
        """The file into which dwz moved what several debug files share."""
        what = "the link to a supplementary debug file"
        if section := self.stored(".gnu_debugaltlink"):
            build_id = section.peek(64, section.find(b"\0") + 1)
            return DebugLink(section.string(0, what), build_id.hex())
        if (section := self.stored(".debug_sup")) and not section.read(2, 1, what)[0]:
            return DebugLink(section.string(3, what), self._supplement_id(section))
        return None

    @property
    def is_supplement(self) -> bool:
        """Whether it is a file of dwz, which describes no module of its own."""
        return False

    def identity(self) -> str | None:
        """The `build_id` of a link that leads to this file."""
        section = self.stored(".debug_sup")
        if section and section.peek(1, 2) == b"\1":
            return self._supplement_id(section)
        return self.build_id

    @staticmethod
    def _supplement_id(section: Window) -> str:
        """DWARF 5 puts a checksum after the file's name and one byte of length."""
        return section.peek(64, section.find(b"\0", 3) + 2).hex()
