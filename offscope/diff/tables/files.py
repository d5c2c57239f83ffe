"""Which file of the new build stands for which of the old, and the tables of each such pair."""

from collections.abc import Callable, Hashable
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.answers.linking import LinkInputs
from offscope.diff.matching import match
from offscope.diff.tables import host
from offscope.diff.tables.code import Walk
from offscope.diff.tables.compilers import CompilerTable
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.row import Row, Setting
from offscope.model import Build, File, Import, Section
from offscope.names.paths import library_stem, without_tags, without_version
from offscope.names.text import natural

if TYPE_CHECKING:
    from offscope.diff.gpus import GpuChange

NOTHING = File(path="", format="")


class PairedBy(Enum):
    """The value is the report's `paired_by`."""

    PATH = None
    USER = "given together"
    UNTAGGED_PATH = "the same path without tags and hashes"
    UNVERSIONED_PATH = "the same path without version numbers"
    OWN_NAME = "the same SONAME or DLL name"
    FILE_NAME = "the same name in another folder"
    STEM = "the same library name on another platform or in another version"


class Pair:
    """Two files that stand for each other. A side that is absent is `NOTHING`."""

    def __init__(self, old: File | None, new: File | None, by: PairedBy = PairedBy.PATH) -> None:
        self.old, self.new, self.by = old or NOTHING, new or NOTHING, by
        self.both = bool(old and new)
        self.path = self.new.path or self.old.path
        self.link_inputs = LinkInputs()
        self.walk: Walk | None = None  # None where a snapshot knows nothing of kernels' code
        # Whether both have an export table, if only an empty one.
        self.hosts = bool(self.old.facts.type and self.new.facts.type)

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
        tables = [ExportTable(self.old, self.new, self.link_inputs)]
        if self.old.ec_exports and self.new.ec_exports:
            tables.append(ExportTable(self.old, self.new, self.link_inputs, ec=True))
        return tables

    @cached_property
    def device(self) -> DeviceTable:
        return DeviceTable(self.old, self.new, self.walk)

    @cached_property
    def gpus(self) -> list["GpuChange"]:
        from offscope.diff.gpus import gpu_changes

        return gpu_changes(self.old, self.new, self.device)

    @cached_property
    def compilers(self) -> CompilerTable:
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
    PairedBy.UNTAGGED_PATH: lambda file: without_tags(file.path),
    PairedBy.UNVERSIONED_PATH: lambda file: without_version(file.path),
    PairedBy.OWN_NAME: _own_name,
    PairedBy.FILE_NAME: lambda file: without_version(file.name),
    PairedBy.STEM: lambda file: None if file.opaque else library_stem(file.name),
}


def pair_files(old: Build, new: Build) -> list[Pair]:
    if old.single and new.single:
        was, now = old.files[0], new.files[0]
        return [Pair(was, now, PairedBy.PATH if was.path == now.path else PairedBy.USER)]
    gone, fresh, pairs = list(old.files), list(new.files), []
    for by, key in _STAGES.items():
        if by is PairedBy.STEM:
            # Wheels hold copies where others hold links, so here several may match. The longest
            # name is the real file.
            for files in (gone, fresh):
                files.sort(key=lambda file: (-len(file.path), natural(file.path)))
        matched, gone, fresh = match(gone, fresh, key, unique=by is not PairedBy.STEM)
        pairs += [Pair(was, now, by) for was, now in matched]
    pairs += [Pair(file, None) for file in gone] + [Pair(None, file) for file in fresh]
    return sorted(pairs, key=lambda pair: pair.path)
