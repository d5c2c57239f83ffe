"""What a link makes of objects and archives: where each export comes from, and what is pulled in."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from offscope.answers import export_model
from offscope.grouping import grouped
from offscope.model import Export, File
from offscope.names.cxx import group
from offscope.names.paths import library_stem

_SHARED_FAMILIES = {"(other)", "(global C++)", "std::", "__gnu_cxx::"}
_CALLING_CONVENTION = re.compile(r"(?<=\w)@\d+$")


def is_link_input(file: File) -> bool:
    return file.facts.type in ("static library", "object")


def spellings(symbol: str, file: File) -> list[str]:
    """The names under which an object's symbol may stand in an export table."""
    name = symbol.removeprefix("__imp_")
    if file.facts.machine != "x86" or not name.startswith("_"):
        return [name]
    # On 32-bit Windows C names begin with an underscore, and may end in the size of their arguments.
    return list(dict.fromkeys((name[1:], _CALLING_CONVENTION.sub("", name[1:]), name)))


class Definition(NamedTuple):
    export: Export
    file: File
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.file.name}({self.member})" if self.member else self.file.name


class LinkInputs:
    """With no files, it knows nothing, and leaks are guessed from their names."""

    def __init__(self, files: Iterable[File] = ()) -> None:
        self.files = [file for file in files if is_link_input(file)]
        self.objects = [file for file in self.files if file.facts.type == "object"]
        self.archives = [file for file in self.files if file.facts.type != "object"]

    @cached_property
    def definitions(self) -> dict[str, Definition]:
        """By exported name. As in a link, an object wins over an archive, and then the first."""
        found: dict[str, Definition] = {}
        for file in (*self.objects, *self.archives):
            members = {name: m.name for m in reversed(file.members) for name in m.defines}
            for export in file.exports:
                for name in spellings(export.bare, file):
                    if name not in found:
                        found[name] = Definition(export, file, members.get(export.bare))
        return found

    def origin(self, export: Export) -> Definition | None:
        return self.definitions.get(export.bare)

    def source_of(self, export: Export) -> str:
        """The object or the archive, for grouping."""
        origin = self.origin(export)
        return origin.file.name if origin else "no link input"

    def leaks(self, library: File, exports: Iterable[Export]) -> dict[Export, str]:
        """Those of `exports` that belong to a dependency, each with the dependency's name."""
        exports = list(exports)
        unplaced = [export for export in exports if export.bare not in self.definitions]
        guessed = export_model.leaks(library, unplaced).items()
        found = {export: name for name, own in guessed for export in own}
        if len(unplaced) == len(exports):
            return found
        foreign = self._foreign(library)
        for export in exports:
            origin = self.origin(export)
            if origin and origin.file.path in foreign and export.bare not in self._marked:
                found[export] = foreign[origin.file.path]
        return found

    @cached_property
    def _marked(self) -> set[str]:
        """What the library's own objects ask to have exported is meant, wherever it is defined."""
        return {name for file in self.objects for name in file.export_requests}

    def _foreign(self, library: File) -> dict[str, str]:
        """By path, the archives that are not the library's own code, each with what to call it."""
        placed = [(e, origin) for e in library.exports if (origin := self.origin(e))]
        by_file = grouped(placed, lambda item: item[1].file.path)
        mine = [
            file for file in self.files if file.facts.type == "object" or _is_own(file, library)
        ]
        families = {group(e.bare) for file in mine for e, _ in by_file.get(file.path, ())}
        found = {}
        for archive in self.archives:
            exports = [export for export, _ in by_file.get(archive.path, ())]
            if not exports or _is_own(archive, library):
                continue
            counts = Counter(group(export.bare) for export in exports)
            related = sum(counts[family] for family in families - _SHARED_FAMILIES)
            if 2 * related > len(exports):
                continue  # A project often splits its own code into archives.
            known = export_model.leaks(library, exports)
            if name := max(known, key=lambda name: len(known[name]), default=""):
                found[archive.path] = name
            elif mine:
                found[archive.path] = archive.name
        return found


def _is_own(archive: File, library: File) -> bool:
    """CMake gathers a MinGW library's objects in `objects.a`."""
    stem = library_stem(archive.name).removesuffix(".a")
    return stem in ("objects", library_stem(library.name))


class Forecast(NamedTuple):
    """How many names a MinGW link would export if nothing were marked."""

    every_member: int
    ordinary: int | None  # None if there is no object to pull members in, or they are not known

    @property
    def likely(self) -> int:
        return self.every_member if self.ordinary is None else self.ordinary


def forecast(files: Sequence[File]) -> Forecast:
    inputs = LinkInputs(files)
    every = export_model.automatic_exports(files)
    if not inputs.objects or not all(file.members for file in inputs.archives if file.exports):
        return Forecast(len(every), None)
    members = [member for file in inputs.archives for member in file.members]
    giver = {name: member for member in reversed(members) for name in member.defines}
    defined = {export.bare for file in inputs.objects for export in file.exports}
    wanted = [item.key for file in inputs.objects for item in file.imports]
    for name in wanted:  # It grows as members are pulled in.
        if name not in defined and name in giver:
            defined.update(giver[name].defines)
            wanted += giver[name].needs
    return Forecast(len(every), len(every & defined))
