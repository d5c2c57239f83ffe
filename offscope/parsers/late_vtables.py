"""Reads the vtables of files on disk, which is put off until something needs them."""

from collections.abc import Callable

from msgspec.structs import replace

from offscope.model import Build, File, Vtable
from offscope.parsers.disk import opened_again
from offscope.parsers.window import ReadError


def with_all_vtables(build: Build) -> Build:
    """For a build that is kept, and cannot tell what it will be compared with."""
    return _completed(build, lambda file: True)


def with_vtables_to_compare(build: Build, other: Build) -> Build:
    """Only for files that changed, and whose symbol versions the other side may have too."""
    digests = {file.digest for file in other.files}
    others = [set(f.facts.versions) for f in other.files if f.vtables or f.unread_vtables]

    def is_wanted(file: File) -> bool:
        own = set(file.facts.versions)
        return file.digest not in digests and any(own & v or not (own and v) for v in others)

    return _completed(build, is_wanted)


def _completed(build: Build, is_wanted: Callable[[File], bool]) -> Build:
    files = (_with_vtables(f) if f.unread_vtables and is_wanted(f) else f for f in build.files)
    return replace(build, files=tuple(files))


def _with_vtables(file: File) -> File:
    stamp, file = file.unread_vtables, replace(file, unread_vtables=None)
    if not stamp or not any(export.bare.startswith("_ZTV") for export in file.exports):
        return file
    try:
        return replace(file, vtables=_read(stamp))
    except ReadError as error:
        return replace(file, gaps=(*file.gaps, error.gap("types", "its vtables")))


def _read(stamp: str) -> tuple[Vtable, ...]:
    from offscope.parsers.host import elf_vtables
    from offscope.parsers.host.elf_dynamic import Dynamic
    from offscope.parsers.host.elf_file import ElfFile

    with opened_again(stamp) as data:
        return elf_vtables.read(Dynamic(ElfFile(data)))
