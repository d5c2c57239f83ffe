"""Debug sections in Mach-O. Apple's linker leaves them out, and dsymutil collects them in a dSYM."""

from offscope.parsers.debug.binary import Binary
from offscope.parsers.host.mach_o import Thin
from offscope.parsers.limits import Budget
from offscope.parsers.window import Window

_LONGEST_NAME = 16


class MachOBinary(Binary):
    """The code for one machine."""

    def __init__(self, data: Window, budget: Budget) -> None:
        super().__init__(data, budget)
        self._thin = Thin(data)
        self.pointer_size = 8 if self._thin.wide else 4
        self._by_name = {section.name: content for section, content, _ in self._thin.sections()}

    def stored(self, name: str) -> Window | None:
        return self._by_name.get("__DWARF," + f"__{name[1:]}"[:_LONGEST_NAME])

    @property
    def build_id(self) -> str | None:
        return self._thin.uuid

    def addresses(self) -> dict[str, int]:
        return {symbol.name: symbol.value for symbol in self._thin.listed() if symbol.section}

    def symbol_names(self) -> Window:
        """Only clang builds for Apple's systems, and it marks pure virtual functions itself."""
        return Window(b"")
