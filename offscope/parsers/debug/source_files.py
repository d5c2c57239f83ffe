"""The names of a unit's source files, from the header of its line table."""

import posixpath
import re
from struct import Struct
from typing import NamedTuple

from offscope.parsers.debug import abbreviations as forms
from offscope.parsers.debug.abbreviations import FormClass, leb128
from offscope.parsers.debug.entries import Die
from offscope.parsers.debug.units import DwarfFile, Unit, initial_length
from offscope.parsers.window import Malformed, Unsupported, Window

_WHAT = "a line table's header"
_PATH, _DIRECTORY_INDEX = 1, 2
_SYSTEM = re.compile(
    r"/usr/include/|/include/c\+\+/|/lib(64)?/(gcc|gcc-cross|clang)/"
    r"|/(mingw-w64|\w+-w64-mingw32|mingw32|mingw64|ucrt64|clang64)/include/"
)


class SourceFile(NamedTuple):
    name: str = ""  # without its folder, which differs from one build to the next
    system: bool = False


class SourceFiles:
    def __init__(self) -> None:
        self._paths: dict[tuple[DwarfFile, int], list[str]] = {}
        self._files: dict[str, SourceFile] = {}

    def of(self, entry: Die) -> SourceFile:
        """Where an entry was declared."""
        unit, index = entry.unit, entry.attributes.get("decl_file", -1)
        if index < 0 or "stmt_list" not in unit.attributes:
            return SourceFile()
        key = unit.sections, unit.attributes["stmt_list"]
        if key not in self._paths:
            self._paths[key] = _Header(unit).paths()
        if index >= len(self._paths[key]):
            return SourceFile()
        path = self._paths[key][index]
        if path not in self._files:
            plain = posixpath.normpath(path.replace("\\", "/"))
            self._files[path] = SourceFile(posixpath.basename(plain), bool(_SYSTEM.search(plain)))
        return self._files[path]


class _Header:
    def __init__(self, unit: Unit) -> None:
        self._unit, order = unit, unit.dialect.order
        section = unit.sections.binary.section("line")
        _, offset, at = initial_length(section, unit.attributes["stmt_list"], order, _WHAT)
        (self._version,) = section.unpack(Struct(order + "H"), at, _WHAT)
        self._dialect = unit.dialect._replace(offset=offset)
        at += 4 if self._version >= 5 else 2
        length = Struct(order + offset)
        self._data: Window = section.window(
            at + length.size, section.unpack(length, at, _WHAT)[0], _WHAT
        ).in_memory()
        self._at = 5 if self._version >= 4 else 4
        opcodes = self._fixed("B")
        self._at += max(opcodes - 1, 0)

    def paths(self) -> list[str]:
        """By the number that entries give."""
        if self._version >= 5:
            folders = [path for path, _ in self._table()]
            files = self._table()
        else:
            folders = ["", *iter(self._text, "")]
            files = [("", 0)]
            for name in iter(self._text, ""):
                folder, _time, _size = self._number(), self._number(), self._number()
                files.append((name, folder))
        if any(folder >= len(folders) for _, folder in files):
            raise Malformed("a source file is in a folder that its line table does not list")
        return [posixpath.join(folders[folder], name) for name, folder in files]

    def _table(self) -> list[tuple[str, int]]:
        """Each path with the number of its folder."""
        columns = [
            (self._number(), *self._dialect.form(self._number())) for _ in range(self._fixed("B"))
        ]
        count = self._number()
        if count > self._data.size:
            raise Malformed(f"a line table claims {count:,} files")
        rows = []
        for _ in range(count):
            row = {content: self._value(meaning, width) for content, meaning, width in columns}
            path, folder = row.get(_PATH), row.get(_DIRECTORY_INDEX, 0)
            if not isinstance(path, str) or not isinstance(folder, int):
                raise Malformed("a line table lists a file without a name")
            rows.append((path, folder))
        return rows

    def _value(self, meaning: FormClass, width: str | int) -> str | int:
        if width == forms.TEXT:
            return self._text()
        if isinstance(width, int) and width != forms.ULEB:
            raise Unsupported("a line table describes its files in a form that is not known")
        value = self._fixed(width) if isinstance(width, str) else self._number()
        if meaning is FormClass.LINE_STRING:
            return self._unit.sections.line_string(value)
        if meaning is FormClass.STRING:
            return self._unit.sections.string(value)
        return value

    def _fixed(self, letter: str) -> int:
        layout = Struct(self._dialect.order + letter)
        value: int = self._data.unpack(layout, self._at, _WHAT)[0]
        self._at += layout.size
        return value

    def _number(self) -> int:
        value, size = leb128(self._data.peek(19, self._at) + b"\0", 0)
        self._data.window(self._at, size, _WHAT)
        self._at += size
        return value

    def _text(self) -> str:
        text = self._data.string(self._at, _WHAT)
        self._at = self._data.find(b"\0", self._at) + 1
        return text
