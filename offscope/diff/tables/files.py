"""Which file of the new build stands for which of the old, and the tables of each such pair."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.answers.linking import LinkInputs
from offscope.diff.matching import match
from offscope.diff.tables import host
from offscope.diff.tables.code import Decode
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.row import Row, Setting
from offscope.model import Build, File, Import, Section
from offscope.names.paths import library_stem, without_release, without_tags, without_version
from offscope.names.text import natural

if TYPE_CHECKING:
    from offscope.diff.tables.compilers import CompilerTable
    from offscope.diff.tables.device import DeviceTable

NOTHING = File(path="", format="")


class PairedBy(Enum):
    """The value is the report's `paired_by`."""

    PATH = None
    USER = "given together"
    PATH_IN_WHEEL = "the same path in the wheel"
    UNTAGGED_PATH = "the same path without tags and hashes"
    UNVERSIONED_PATH = "the same path without version numbers"
    OWN_NAME = "the same SONAME or DLL name"
    FILE_NAME = "the same name in another folder"
    STEM = "the same library name on another platform or in another version"


class Pair:
    """Two files that stand for each other. A side that is absent is `NOTHING`."""

    def __init__(
        self,
        old: File | None,
        new: File | None,
        by: PairedBy = PairedBy.PATH,
        link_inputs: LinkInputs | None = None,
        decode: Decode | None = None,
    ) -> None:
        """Without `decode`, the kernels' code is not compared."""
        self.old, self.new, self.by = old or NOTHING, new or NOTHING, by
        self.both = bool(old and new)
        self.path = self.new.path or self.old.path
        self._link_inputs, self._decode = link_inputs or LinkInputs(), decode
        # Whether both have an export table, if only an empty one.
        self.hosts = bool(self.old.facts.type and self.new.facts.type)

    @property
    def are_unrelated(self) -> bool:
        """Whether they are for different systems, or are named otherwise and share next to nothing."""
        old, new = self.old, self.new
        if not (old.is_module and new.is_module):
            return False
        if old.format != new.format:
            return True
        names = [file.facts.soname or file.facts.dll_name or "" for file in (old, new)]
        if not all(names) or library_stem(names[0]) == library_stem(names[1]):
            return False
        return 10 * (len(self.exports[0].kept) + 1) <= min(len(old.exports), len(new.exports))

    @cached_property
    def changed(self) -> bool:
        """Whether both sides were read, and differ in something that the rules look at."""
        old, new = self.old, self.new
        if (
            not self.both
            or old.opaque
            or new.opaque
            or not (old.whole("file") and new.whole("file"))
        ):
            return False
        return old != replace(
            new,
            path=old.path,
            links=old.links,
            digest=old.digest,
            members=old.members,
            unread_vtables=old.unread_vtables,
            copy_of=old.copy_of,
            packed_size=old.packed_size,
        )

    @property
    def log_emptied(self) -> bool:
        """A log with no device link in it is compared by hash, and stands for no links."""
        return {self.old.format, self.new.format} == {"log", "other"}

    @cached_property
    def exports(self) -> list[ExportTable]:
        """One table, and a second for an ARM64X DLL."""
        tables = [ExportTable(self.old, self.new, self._link_inputs)]
        if self.old.ec_exports and self.new.ec_exports:
            tables.append(ExportTable(self.old, self.new, self._link_inputs, ec=True))
        return tables

    @property
    def has_device_code(self) -> bool:
        """Whether there is any to compare. A library without any and a container have nothing in common."""
        old, new = self.old, self.new
        if not self.both or old.opaque or new.opaque or "log" in (old.format, new.format):
            return False
        if bool(old.facts.type) != bool(new.facts.type):
            return bool(old.images and new.images)
        return bool(old.images or new.images or old.kpack or new.kpack)

    @cached_property
    def device(self) -> DeviceTable:
        from offscope.diff.tables.device import DeviceTable

        return DeviceTable(self.old, self.new, self._decode)

    @cached_property
    def compilers(self) -> CompilerTable:
        from offscope.diff.tables.compilers import CompilerTable

        return CompilerTable(self.old, self.new)

    @cached_property
    def facts(self) -> dict[str, Row[Setting]]:
        return host.facts(self.old, self.new)

    @cached_property
    def needed(self) -> list[Row[Setting]]:
        return host.needed(self.old, self.new)

    @cached_property
    def imports(self) -> list[Row[Import]]:
        return host.imports(self.old, self.new)

    @cached_property
    def sections(self) -> list[Row[Section]]:
        return host.sections(self.old, self.new)


def _own_name(file: File) -> Hashable:
    name = file.facts.soname or (file.facts.dll_name or "").lower()
    return (without_tags(name), file.facts.type) if name else None


# From the surest on. Each stage sees only what the earlier ones left.
_STAGES: dict[PairedBy, Callable[[File], Hashable]] = {
    PairedBy.PATH: lambda file: file.path,
    PairedBy.PATH_IN_WHEEL: lambda file: without_release(file.path),
    PairedBy.UNTAGGED_PATH: lambda file: without_tags(without_release(file.path)),
    PairedBy.UNVERSIONED_PATH: lambda file: without_version(without_release(file.path)),
    PairedBy.OWN_NAME: _own_name,
    PairedBy.FILE_NAME: lambda file: without_version(file.name),
    PairedBy.STEM: lambda file: None if file.opaque else library_stem(file.name),
}


def pairs_of(
    old: Build | None, new: Build, link_inputs: LinkInputs, decode: Decode | None
) -> list[Pair]:
    if not old:
        return [Pair(None, file, PairedBy.PATH, link_inputs, decode) for file in new.files]
    pairs = (Pair(was, now, by, link_inputs, decode) for was, now, by in _matches(old, new))
    return sorted(pairs, key=lambda pair: pair.path)


def counterparts(old: Build, new: Build) -> Iterator[tuple[File, File]]:
    """Only the files that both builds have."""
    return ((was, now) for was, now, _ in _matches(old, new) if was and now)


def _matches(old: Build, new: Build) -> Iterator[tuple[File | None, File | None, PairedBy]]:
    if old.single and new.single:
        was, now = old.files[0], new.files[0]
        yield was, now, PairedBy.PATH if was.path == now.path else PairedBy.USER
        return
    gone, fresh = list(old.files), list(new.files)
    for by, key in _STAGES.items():
        if by is PairedBy.STEM:
            # Wheels hold copies where others hold links, so here several may match. The longest
            # name is the real file.
            for files in (gone, fresh):
                files.sort(key=lambda file: (-len(file.path), natural(file.path)))
        matched, gone, fresh = match(gone, fresh, key, unique=by is not PairedBy.STEM)
        yield from ((was, now, by) for was, now in matched)
    yield from ((file, None, PairedBy.PATH) for file in gone)
    yield from ((None, file, PairedBy.PATH) for file in fresh)
