"""Consumers that were never linked: objects, archives and lists of names.

An object does not say from which library it wants a name. That is worked out here, and the object is
then made into the module that it would have become, so that the loaders can be followed as usual.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Final

from msgspec.structs import replace

from offscope.answers.linking import LinkInputs, is_link_input, spellings
from offscope.model import Export, Facts, File, Import
from offscope.names.cxx import group
from offscope.platforms.knowledge.libraries import system_may_supply

_LIST: Final = "export list"
_NO_FAMILY = {"(other)", "(global C++)"}


def is_unlinked(file: File) -> bool:
    return is_link_input(file) or file.facts.type == _LIST


def is_made_from_list(module: File) -> bool:
    """Such a module asks the library for each of its names, so no host or system can stand in."""
    return module.facts.member_format == _LIST


def as_spelled_in(library: File, file: File) -> File:
    """`file`, and if it is a list for Apple's linker, without the underscore before each name."""
    if file.format != "export-list" or "mach-o" not in (
        library.format,
        library.facts.member_format,
    ):
        return file
    names = {export.bare for export in library.exports}
    stripped = tuple(replace(e, name=e.bare.removeprefix("_")) for e in file.exports)
    # A list that was made for another system has none, though its C++ names seem to.
    found_stripped, found_as_is = (
        sum(export.bare in names for export in exports) for exports in (stripped, file.exports)
    )
    return replace(file, exports=stripped) if found_stripped >= found_as_is else file


class Unlinked:
    """`libraries` are the new build's, each with its old version or with itself."""

    def __init__(
        self, files: Sequence[File], libraries: Sequence[tuple[File, File]], inputs: LinkInputs
    ) -> None:
        self._files, self._libraries, self._inputs = files, libraries, inputs
        objects = filter(is_link_input, files)
        self._own = {name for f in objects for e in f.exports for name in spellings(e.bare, f)}
        self.guessed: set[str] = set()  # names that only look like the library's

    @cached_property
    def _givers(self) -> dict[str, File]:
        largest_last = sorted(self._libraries, key=lambda sides: len(sides[1].exports))
        return {e.bare: new for old, new in largest_last for e in (*old.exports, *new.exports)}

    @cached_property
    def _main(self) -> File | None:
        """The library that supplies the most is the one that the rest is expected of."""
        wanted = {item.key for file in self._files for item in file.imports}
        lists = (file for file in self._files if file.facts.type == _LIST)
        wanted.update(export.bare for file in lists for export in file.exports)

        def share(library: File) -> tuple[int, int]:
            return sum(self._givers.get(name) is library for name in wanted), len(library.exports)

        return max((new for _, new in self._libraries), key=share, default=None)

    @cached_property
    def _families(self) -> set[str]:
        """Where the library's link inputs are known, nothing need be guessed."""
        return (
            set() if self._inputs.files else {*map(group, (*self._own, *self._givers))} - _NO_FAMILY
        )

    def _placed(self, symbol: str, file: File) -> tuple[str, File] | None:
        names = spellings(symbol, file)
        if names[0] in self._own:
            return None
        for name in names:
            if name in self._givers:
                return name, self._givers[name]
        if not self._main:
            return None
        if file.facts.type == _LIST or names[0] in self._inputs.definitions:
            return names[0], self._main
        # `pocl_*` is a family, but `cl*` and a run of underscores are too short to go by.
        family = group(names[0])
        telling = family.endswith(("_*", "::")) and not family.startswith("_")
        if telling and family in self._families and not system_may_supply(names[0]):
            self.guessed.add(names[0])
            return names[0], self._main
        return None

    @cached_property
    def modules(self) -> list[File]:
        return [self._as_module(file, self._main) for file in self._files] if self._main else []

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self._files}

    def _as_module(self, file: File, main: File) -> File:
        is_list = file.facts.type == _LIST
        wanted = [Import(item.key, weak=item.weak) for item in file.imports]
        if is_list:
            wanted = [_asked_for(export) for export in as_spelled_in(main, file).exports]
        imports: dict[str, Import] = {}
        needed: dict[str, None] = {}
        for item in wanted:
            if placed := self._placed(item.name or item.key, file):
                name, library = placed
                called = library.facts.soname or library.name
                needed[called] = None
                # Only ELF has versions, and there only an import with one names its library.
                version = item.version if library.format == "elf" else None
                named = called if version or library.format != "elf" else None
                found = replace(item, name=item.name and name, library=named, version=version)
                imports[found.key] = found
        return replace(
            file,
            format=main.format,
            facts=Facts(
                type="shared library",
                machine=main.facts.machine,
                member_format=_LIST if is_list else None,
            ),
            needed=tuple(needed),
            exports=(),
            imports=tuple(imports.values()),
        )


def _asked_for(export: Export) -> Import:
    if export.name is None:
        return Import(ordinal=export.ordinal)
    return Import(export.name, version=export.version)
