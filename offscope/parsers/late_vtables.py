"""Reads the vtables of large files on disk, which is put off until something needs them."""

from collections.abc import Callable

from msgspec.structs import replace

from offscope.model import Build, File
from offscope.parsers.inputs import reopened
from offscope.parsers.walk import FAULTS, unread
from offscope.parsers.window import Unreadable


def with_all_vtables(build: Build) -> Build:
    """For a snapshot, which cannot tell what it will be compared with."""
    return _completed(build, lambda file: True)


def with_vtables_to_compare(build: Build, other: Build) -> Build:
    """Only for files that changed, and whose symbol versions the other side may have too."""
    digests = {file.digest for file in other.files}
    others = [set(file.facts.versions) for file in other.files if file.vtables != ()]

    def is_wanted(file: File) -> bool:
        own = set(file.facts.versions)
        return file.digest not in digests and any(own & v or not (own and v) for v in others)

    return _completed(build, is_wanted)


def _completed(build: Build, is_wanted: Callable[[File], bool]) -> Build:
    files = (
        _read(build.path, file)
        if file.vtables is None and file.digest and is_wanted(file)
        else file
        for file in build.files
    )
    return replace(build, files=tuple(files))


def _read(path: str, file: File) -> File:
    if not any(export.bare.startswith("_ZTV") for export in file.exports):
        return replace(file, vtables=())
    from offscope.parsers.file_bytes import CHANGED
    from offscope.parsers.host import elf_vtables
    from offscope.parsers.host.elf_dynamic import Dynamic
    from offscope.parsers.host.elf_file import ElfFile

    try:
        with reopened(path, file) as data:
            if data is None:
                raise Unreadable(CHANGED)
            return replace(file, vtables=elf_vtables.read(Dynamic(ElfFile(data))))
    except FAULTS as error:
        [gap] = unread(file.path, error).gaps
        gap = replace(gap, part="types", detail=f"its vtables: {gap.detail}")
        return replace(file, vtables=(), gaps=(*file.gaps, gap))
