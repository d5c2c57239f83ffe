"""Which modules' types a request needs. It costs next to nothing where none has debug information."""

import os
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from offscope.answers.types.coverage import has_interface
from offscope.model import Build, File

_SUFFIXES = (".debug", ".dbg", ".dSYM")


class Wanted(NamedTuple):
    """Of one input."""

    files: Sequence[File] = ()
    consumers: Container[str] = ()  # the paths of those whose use of a library is wanted too
    beside: Sequence[str] = ()  # where the debug file of a lone file may be


def debug_files_in(build: Build) -> list[File]:
    """dwz's supplement is an object without symbols."""
    return [
        file
        for file in build.files
        if file.format == "debug-file"
        or (file.facts.type == "object" and not file.exports and not file.imports)
    ]


def _beside(path: str, build: Build) -> list[str]:
    if not build.single or not build.files[0].is_module or build.files[0].has_dwarf:
        return []
    path = os.path.realpath(path)
    stems = dict.fromkeys((path, os.path.splitext(path)[0]))
    places = [stem + suffix for stem in stems for suffix in _SUFFIXES]
    places.append(os.path.join(os.path.dirname(path), ".debug"))
    return [place for place in places if os.path.exists(place)]


def _may_have_types(build: Build, has_more: bool) -> list[File]:
    """`has_more` says that debug files lie outside the input."""
    has_more = has_more or any(file.format == "debug-file" for file in build.files)
    return [
        file
        for file in build.files
        if (file.is_module or (build.single and file.facts.type == "object"))
        and (file.types or (file.digest and (has_more or file.has_dwarf)))
        and file.format in ("elf", "pe", "mach-o")
        and file.whole("sections")
        and file.whole("exports")
    ]


def wanted_types(
    builds: Mapping[str, Build], consumers: Container[str], debug_given: bool, interfaces: bool
) -> dict[str, Wanted]:
    """By the path of each input, of which some are `consumers`. Empty if there is nothing to read.

    Without `interfaces`, only the modules that take something from each other are read.
    """
    beside = {path: _beside(path, build) for path, build in builds.items()}
    able = {
        path: _may_have_types(build, debug_given or bool(beside[path]))
        for path, build in builds.items()
    }
    if not debug_given and not any(able.values()):
        return {}
    given = [file for path in builds if path in consumers for file in able[path]]
    found = {}
    for path, build in builds.items():
        files = able[path]
        if path in consumers:
            has_library = any(able[side] for side in builds if side not in consumers)
            chosen = files if has_library else []
            users = {file.path for file in chosen}
        else:
            users, libraries = _related(files)
            chosen = [
                file
                for file in files
                if given
                or file.path in users | libraries
                or (interfaces and has_interface(file, build))
            ]
        # A snapshot has its types already, as has a build that is kept open.
        unread = [
            file
            for file in chosen
            if file.digest and (not file.types or (file.path in users and _lacks_uses(file)))
        ]
        found[path] = Wanted(unread, users, beside[path])
    return found if debug_given or any(each.files for each in found.values()) else {}


def _lacks_uses(file: File) -> bool:
    return file.types is not None and not file.types.absent and not file.types.uses


def _related(files: list[File]) -> tuple[set[str], set[str]]:
    """The paths of the modules that import a name of another, and of those others."""
    if len(files) < 2:
        return set(), set()
    importers: dict[str | None, set[str]] = {}
    for file in files:
        for item in file.imports:
            importers.setdefault(item.name, set()).add(file.path)
    users: set[str] = set()
    libraries: set[str] = set()
    for file in files:
        for name in importers.keys() & {export.bare for export in file.exports}:
            if others := importers[name] - {file.path}:
                users |= others
                libraries.add(file.path)
    return users, libraries
