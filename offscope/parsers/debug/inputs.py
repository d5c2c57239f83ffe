"""A second pass over inputs that have been read, for the types of their modules."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from offscope.model import Build, File, Gap
from offscope.model.types import TypeTable
from offscope.names.text import path_text
from offscope.parsers.cache import on_disk
from offscope.parsers.debug.read import read_types
from offscope.parsers.debug.separate import DebugFiles
from offscope.parsers.debug.wanted import Wanted, debug_files_in
from offscope.parsers.disk import Hashes, check_current, digest_of
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.file_bytes import CHANGED
from offscope.parsers.limits import Budget
from offscope.parsers.walk import Blob, Walk
from offscope.parsers.window import Unreadable, Window


class _AllBut:
    """Every path but these and the packages that they lie in, for a walk to leave unopened."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = {path[:end] for path in paths for end in _ends_of_parts(path)}

    def __contains__(self, path: object) -> bool:
        return path not in self._paths


def _ends_of_parts(path: str) -> Iterator[int]:
    return (index for index, letter in enumerate(f"{path}/") if letter == "/")


def _place(path: str, build: Build) -> str:
    """A release on an index was given by name, and lies in the cache."""
    return on_disk(build.path) if build.from_index else path


class TypeReader:
    """What it has decoded serves every file that has the same bytes."""

    def __init__(self, max_size: int | None, tell: Callable[[str], None]) -> None:
        self._budget, self._tell = Budget(max_size), tell
        self._debug_files = DebugFiles(self._budget)
        self._tables: dict[tuple[str | None, bool], TypeTable | Gap] = {}
        self._hashes = Hashes()

    def read(
        self, builds: Mapping[str, Build], wanted: Mapping[str, Wanted], given: Sequence[str]
    ) -> dict[str, Build]:
        """The builds, by path, with types on the wanted files. `given` are the paths of `--debug`."""
        files = [file for each in wanted.values() for file in each.files]
        stripped = [file for file in files if not file.has_dwarf]
        build_ids = {file.facts.build_id for file in stripped}
        for path, build in builds.items():
            if own := [file.path for file in debug_files_in(build)]:
                self._collect(Walk(_place(path, build), self._budget, but=_AllBut(own)), build_ids)
            for beside in wanted[path].beside:
                self._collect(Walk(beside, self._budget), build_ids)
        gaps = [gap for path in given for gap in self._collect_given(path, build_ids)]

        found = {path: self._with_types(path, builds[path], wanted[path]) for path in builds}
        # A build that is kept open got its types from them in an earlier run.
        every = (file for build in builds.values() for file in build.files)
        served = any(file.types and file.digest and not file.has_dwarf for file in every)
        if given and stripped and not (gaps or served or self._debug_files.were_used):
            names = ", ".join(map(path_text, given))
            why = f"--debug {names}: no debug file there belongs to a module of the inputs"
            gaps = [Gap("types", "unrecognised", why)]
        if gaps:
            path, build = next(iter(found.items()))
            first = next((file for file in build.files if file.is_module), build.files[0])
            marked = replace(first, gaps=tuple(dict.fromkeys((*first.gaps, *gaps))))
            files = [marked if file is first else file for file in build.files]
            found[path] = replace(build, files=tuple(files))
        return found

    def _collect(self, walk: Walk, build_ids: set[str | None]) -> list[Gap]:
        """Takes the debug files that a walk lists, and returns what it could not list."""
        gaps: list[Gap] = []
        for item in walk:
            if isinstance(item, Blob):
                self._tell(item.path)
                self._debug_files.add(item.path, item.data, build_ids)
            elif isinstance(item, File):
                gaps += item.gaps
        return gaps

    def _collect_given(self, path: str, build_ids: set[str | None]) -> list[Gap]:
        before = self._debug_files.count
        gaps = self._collect(Walk(path, self._budget), build_ids)
        if not gaps and self._debug_files.count == before:
            gaps = [Gap("types", "unrecognised", "it holds no file with debug information")]
        return [Gap("types", g.reason, f"--debug {path_text(path)}: {g.detail}") for g in gaps]

    def _with_types(self, path: str, build: Build, wanted: Wanted) -> Build:
        def key(file: File) -> tuple[str | None, bool]:
            return file.digest, file.path in wanted.consumers

        path = _place(path, build)
        if not (os.path.isfile(path) or os.path.isdir(path)):
            piped = [file for file in wanted.files if file.has_dwarf]
            tables = {file.path: TypeTable(absent="piped") for file in piped}
            files = (replace(file, types=tables.get(file.path, file.types)) for file in build.files)
            return replace(build, files=tuple(files))

        # A hard link in a tar has no bytes of its own.
        unknown = {
            name: file
            for file in wanted.files
            if key(file) not in self._tables
            for name in (file.path, file.copy_of or file.path)
        }
        if unknown:
            for item in Walk(path, self._budget, but=_AllBut(list(unknown))):
                if isinstance(item, Blob) and (file := unknown.get(item.path)):
                    for each in wanted.files:
                        if each.digest == file.digest and key(each) not in self._tables:
                            self._tables[key(each)] = self._table(each, item.data, key(each)[1])

        changed = Unreadable(CHANGED).gap("types")
        results = {file.path: self._tables.get(key(file), changed) for file in wanted.files}
        return replace(
            build, files=tuple(_with(file, results.get(file.path)) for file in build.files)
        )

    def _table(self, file: File, data: Window, as_consumer: bool) -> TypeTable | Gap:
        self._tell(f"types of {file.path}")
        try:
            digest = digest_of(data)
            if not self._hashes.same(digest, file.digest or ""):
                raise Unreadable(CHANGED)
            table = read_types(file, data, self._budget, self._debug_files.find, as_consumer)
            check_current(digest)
        except FAULTS as error:
            [gap] = unread(file.path, error).gaps
            return Gap("types", gap.reason, f"its debug information: {gap.detail}")
        return table


def _with(file: File, result: TypeTable | Gap | None) -> File:
    if isinstance(result, Gap):
        return replace(file, types=TypeTable(absent="damaged"), gaps=(*file.gaps, result))
    # Its sections say as much, and so a stripped file's record is the same with or without `--debug`.
    if result is None or (result.absent in ("stripped", "separate") and not file.has_dwarf):
        return file
    return replace(file, types=result)
