"""Gives the build for each path of a request, from whichever reader that path needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from msgspec.structs import replace

from offscope.model import Build, Depth, File, Gap
from offscope.names.paths import INDEX_PREFIX
from offscope.parsers.base import Known
from offscope.parsers.debug.wanted import wanted_types
from offscope.parsers.inputs import comparable
from offscope.parsers.late_vtables import with_vtables_to_compare
from offscope.parsers.store import Store
from offscope.parsers.workers import Workers
from offscope.pipeline import narrowing
from offscope.pipeline.contents import can_be_read_again
from offscope.pipeline.environments import Environments
from offscope.pipeline.files import FileReader
from offscope.request import Options, Progress, Source

if TYPE_CHECKING:
    from offscope.diff.notes import Note
    from offscope.index.reading import IndexReader


class ResolvedSides(NamedTuple):
    old: Source | Build | None
    new: Source | Build
    notes: tuple[Note, ...] = ()  # why there is no old side after all


class Reader:
    """Reads the inputs of one request. What two of them share is decoded once.

    `builds` holds those that are open already, by path, and receives the others. `store` has the
    bytes of their images. With more than one job, use it in a `with` statement.

    Builds are read to `options.depth`. Without `hash_all`, a large file on disk is hashed only where
    another has its size, so two builds must pass through `comparable` before they are compared.
    """

    def __init__(
        self,
        options: Options | None = None,
        progress: Callable[[Progress], None] | None = None,
        builds: dict[str, Build] | None = None,
        store: Store | None = None,
        hash_all: bool = True,
    ) -> None:
        self._options = options = options or Options()
        self._progress = progress
        self._known = known = Known(store, min(options.depth or Depth.KERNELS, Depth.KERNELS))
        self._builds = builds = {} if builds is None else builds
        for path, build in list(builds.items()):
            # Which wheels of an index were read depends on what they were compared with.
            if build.depth < known.depth or path.startswith(INDEX_PREFIX):
                del builds[path]
        self._workers = workers = Workers(options.jobs, options.max_size, known)
        self._files = FileReader(builds, known, workers, options.max_size, progress, hash_all)
        self._environments = Environments(options, known, workers, self._files.meter)

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()
        self._environments.close()

    def tell(self, text: str) -> None:
        self._files.meter.tell(text)

    def expect(self, paths: Iterable[str | None]) -> None:
        """So that the progress has a total, and the large files of all are read at the same time."""
        plain = [
            path
            for path in dict.fromkeys(paths)
            if path
            and not self._files.knows(path)
            and not path.startswith(INDEX_PREFIX)
            and not self._environments.may_be_one(path)
        ]
        for path in plain:
            if narrowing.applies_to(path, self._options):
                self._files.leave_out(path, narrowing.matching(self._options.only))
        self._files.expect(plain)

    def read(self, path: str) -> Build:
        """The build at a path. If `--only` leaves none of its packages, that is a gap."""
        return narrowing.with_some(self._narrowed(path), self._options.only)

    def _narrowed(self, path: str) -> Build:
        """It has no files if `--only` leaves none of its packages."""
        if path.startswith(INDEX_PREFIX) and path not in self._builds:
            self._builds[path] = self._index().whole(path)
        build = self._read_once(path)
        if narrowing.applies_to(path, self._options):
            return narrowing.only(build, self._options.only)
        return build

    def _read_once(self, path: str) -> Build:
        if path not in self._builds:
            if environment := self._environments.read(path):
                self._builds[path] = environment
            else:
                self.expect([path])
                self._files.read(path)
        return self._builds[path]

    def side(self, source: Source | Build, is_old: bool = False) -> Build:
        """The build for one side of a comparison, with its log."""
        if isinstance(source, Build):
            return source
        if source.others:
            from offscope.parsers.together import together

            return together([self.read(path) for path in source.paths])
        # An old release may well have had no package for a platform.
        build = self._narrowed(source.path) if is_old else self.read(source.path)
        if files := tuple(file for file in build.files if file.path == source.member):
            build = replace(build, path=f"{build.path}/{source.member}", files=files, single=True)
        return replace(build, logs=_logs_in(self._read_once(source.log))) if source.log else build

    def beside(self, path: str, build: Build) -> Build:
        """What is installed along with `build`. Of a release on an index, only the wheels that fit."""
        if path.startswith(INDEX_PREFIX):
            return self._index().beside(path, build)
        return self._read_once(path)

    def comparable(self, old: Build, new: Build) -> tuple[Build, Build]:
        """Both, read to the same depth, and with the hashes and vtables that a comparison needs."""
        if old.environment and new.environment:
            old, new = self._environments.reader.levelled(old, new, self._with_types)
        elif (old.environment or new.environment) and old.readable and new.readable:
            old, new = self._as_plain(old), self._as_plain(new)
        old, new = comparable(old, new, self._known.hashes)
        return with_vtables_to_compare(old, new), with_vtables_to_compare(new, old)

    def _as_plain(self, build: Build) -> Build:
        """An environment is read as a folder if the other side is one, as an older snapshot is."""
        if not build.environment or not can_be_read_again(build.path):
            return replace(build, environment=None)
        self._environments.take_as_plain(build.path)
        self._builds.pop(build.path, None)
        return replace(self._read_once(build.path), logs=build.logs)

    # Types

    def read_types(self, paths: Sequence[str], consumers: Sequence[str] = ()) -> None:
        """Gives these inputs their types. A shallow read takes only what modules share."""
        # Which wheel of an index is a consumer is not known yet.
        consumers = [path for path in consumers if not path.startswith(INDEX_PREFIX)]
        builds = {path: self._narrowed(path) for path in (*paths, *consumers)}
        # Of an environment that was only surveyed, no more than what changed will be looked into.
        builds = {path: build for path, build in builds.items() if not _is_only_surveyed(build)}
        self._builds |= self._with_types(builds, set(consumers) - set(paths))

    def _with_types(self, builds: dict[str, Build], consumers: set[str]) -> dict[str, Build]:
        debug, interfaces = self._options.debug, self._known.depth >= Depth.KERNELS
        if wanted := wanted_types(builds, consumers, bool(debug), interfaces):
            from offscope.parsers.debug.inputs import TypeReader

            return TypeReader(self._options.max_size, self.tell).read(builds, wanted, debug)
        return {}

    # Releases on an index

    def resolved(self, old: Source | Build | None, new: Source | Build) -> ResolvedSides:
        """Fetches what `pypi:` names. Which release and which wheels depends on the other side."""
        if _is_on_index(old):
            if _is_on_index(new):
                new = self._kept(new, self.read(new.path))
            found = self._index().predecessor(old.path, self.side(new))
            if not isinstance(found, Build):
                return ResolvedSides(None, new, (found,))
            old = self._kept(old, found)
        elif old and _is_on_index(new):
            new = self._kept(new, self._index().successor(new.path, self.side(old, is_old=True)))
        return ResolvedSides(old, new)

    def _kept(self, source: Source, build: Build) -> Source:
        """Under the path that names its version, since `pypi:NAME` may stand for both sides."""
        self._builds[build.path] = build
        return source._replace(path=build.path)

    def _index(self) -> IndexReader:
        from offscope.index.reading import IndexReader

        return IndexReader(self._options, self._read_cached, self._progress or (lambda _: None))

    def _read_cached(self, path: str, wheels: list[str]) -> Build:
        """The cache may hold more wheels of that release, from other runs."""
        earlier = self._builds.pop(path, None)
        self._files.leave_out(path, wheels.__contains__)
        self._files.expect([path])
        build = narrowing.only_these(self._read_once(path), wheels)
        self._builds[path] = earlier or build
        return build


def _is_only_surveyed(build: Build) -> bool:
    return bool(build.environment) and build.depth < Depth.KERNELS


def _is_on_index(side: Source | Build | None) -> TypeGuard[Source]:
    return isinstance(side, Source) and side.path.startswith(INDEX_PREFIX)


def _logs_in(build: Build) -> tuple[File, ...]:
    files = *build.files, *build.logs
    if logs := tuple(file for file in files if file.format == "log" or not file.whole("file")):
        return logs
    gap = Gap("options", "unrecognised", "it was given as a build log, but is none")
    return (File(path=files[0].path if build.single else build.path, format="log", gaps=(gap,)),)
