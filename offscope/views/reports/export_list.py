"""Exports as a linker takes them."""

import os
import re
from collections.abc import Sequence

from offscope.diff.export_list import Needs
from offscope.grouping import grouped
from offscope.model import Export, File
from offscope.names.text import counted, listed, natural, printable

_BY_SUFFIX = {".def": "def", ".map": "version-script", ".ver": "version-script"}
_KEYWORDS = re.compile(
    r"BASE|CODE|CONSTANT|DATA|DESCRIPTION|DIRECTIVE|EXCLUDE_SYMBOLS|EXECUTE|EXPORTAS|EXPORTS|HEAPSIZE"
    r"|IMPORTS|LIBRARY|NAME|NONAME|PRIVATE|READ|SECTIONS|SEGMENTS|SHARED|STACKSIZE|VERSION|WRITE"
    r"|EXETYPE|RESIDENTNAME|STUB"
    r"|constant|data|noname|private|global|local|extern"
)


def format_for(path: str, library: File) -> str:
    """By the suffix of the file that is to be written, or else as the library's linker takes it."""
    if by_suffix := _BY_SUFFIX.get(os.path.splitext(path)[1].lower()):
        return by_suffix
    return {"pe": "def", "elf": "version-script"}.get(library.format, "list")


def render(exports: Sequence[Export], name: str, library: File) -> str:
    if name == "def":
        lines = ["EXPORTS", *dict.fromkeys(map(_def_line, exports))]
    elif name == "version-script":
        lines = _version_script(exports)
    else:
        lines = list(dict.fromkeys(_list_line(export.bare, library) for export in exports))
    return "".join(f"{line}\n" for line in lines)


def doubts(needs: Needs) -> list[str]:
    """Why the list may not do."""
    found, library = [], needs.library.name
    if needs.unknown:
        found.append(
            f"{library} lacks {counted(len(needs.unknown), 'name')} ({listed(needs.unknown)}), so a "
            "variable among them has no DATA. Give a build that exports them, or its link inputs."
        )
    if needs.nameless:
        found.append(
            f"{library} has no name for the imports {listed(needs.nameless)}. "
            "Add each as `name @N NONAME`."
        )
    if unwritable := [
        e.bare for e in needs.exports if '"' in e.bare or printable(e.bare) != e.bare
    ]:
        found.append(
            f"No linker's list can hold a quotation mark or a control character, as in "
            f"{listed(unwritable)}. Mark these for export in the source."
        )
    return found


def _quoted(name: str, plain: str = r"[A-Za-z_]\w*") -> str:
    is_plain = re.fullmatch(plain, name, re.ASCII) and not _KEYWORDS.fullmatch(name)
    return name if is_plain else _in_quotes(name)


def _in_quotes(name: str) -> str:
    return '"' + printable(name).replace('"', r"\x22") + '"'


def _list_line(name: str, library: File) -> str:
    # Apple's linker goes by the symbol, which has an underscore that the source's name lacks.
    if library.format == "mach-o" and not name.startswith("$ld$"):
        name = f"_{name}"
    is_plain = re.fullmatch(r"(?!\d)[\w?@$.][\w?@$.<>-]*", name) and name != "EXPORTS"
    return name if is_plain else _in_quotes(name)


def _def_line(export: Export) -> str:
    words = [_quoted(export.bare, r"[A-Za-z_?][\w?@$]*")]
    if export.forwarder:
        words += ["=", _quoted(export.forwarder, r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+")]
    if export.ordinal is not None:
        words.append(f"@{export.ordinal}")
    # Without DATA the import library has a jump under the variable's name, which reads as garbage.
    if export.kind in ("data", "tls"):
        words.append("DATA")
    return " ".join(words)


def _version_script(exports: Sequence[Export]) -> list[str]:
    by_version = grouped(exports, lambda export: export.version or "")
    # A script cannot mix a nameless node with others. An import without a version binds to any.
    versions = sorted(filter(None, by_version), key=natural) or [""]
    lines = []
    for version in versions:
        is_first = version == versions[0]
        own = [*by_version.get(version, ()), *(by_version.get("", ()) if is_first else ())]
        lines.append(f"{printable(version)} {{".lstrip())
        if own:
            lines.append("  global:")
        lines += [f"    {_quoted(name)};" for name in sorted({export.bare for export in own})]
        lines += ["  local: *;", "};"] if is_first else ["};"]
    return lines
