"""Which modules have types to compare, and why the others have none."""

from offscope.answers.promises import is_extension
from offscope.model import Build, File
from offscope.model.types import Absence, TypeTable


def has_interface(file: File, build: Build) -> bool:
    """Whether others call what it exports. A program or a Python extension only uses libraries."""
    if build.single:
        return bool(file.facts.type)
    return file.facts.type == "shared library" and not is_extension(file)


def types_of(file: File) -> TypeTable:
    """Its table, or an empty one that says why it has none, as far as its headers tell."""
    return file.types or TypeTable(absent=_absence(file))


def _absence(file: File) -> Absence:
    if file.facts.type not in ("shared library", "executable", "object"):
        return "not linked"
    if not file.whole("sections") or not file.whole("exports"):
        return "damaged"
    if file.has_dwarf:
        return "not recorded" if file.format != "coff" else "not linked"
    if any(section.name == ".gnu_debuglink" for section in file.sections):
        return "separate"
    return "pdb" if file.facts.linker == "Microsoft" else "stripped"


def why_untyped(table: TypeTable, key: str) -> Absence | None:
    """None for an export that has a type."""
    if key in table.exports:
        return None
    return table.absent or table.untyped.get(key, "undescribed")
