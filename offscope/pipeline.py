"""The one way from a request to a report, for the command line, the TUI and Python."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from offscope import folders, narrowing, snapshot
from offscope.model import Build, Depth, Export, File, Gap, Image
from offscope.names.paths import INDEX_PREFIX, package_root
from offscope.names.text import path_text
from offscope.parsers.base import Known
from offscope.parsers.cache import on_disk
from offscope.parsers.code.kernels import DECODABLE
from offscope.parsers.debug.wanted import wanted_types
from offscope.parsers.environment.recognition import may_be_environment
from offscope.parsers.inputs import InputReader, comparable, reopened
from offscope.parsers.large import LargeFile, large_files
from offscope.parsers.late_vtables import with_all_vtables, with_vtables_to_compare
from offscope.parsers.limits import Budget
from offscope.parsers.packages.base import spool
from offscope.parsers.store import Store
from offscope.parsers.walk import FAULTS
from offscope.parsers.window import Stream, Window
from offscope.parsers.workers import Workers
from offscope.request import Options, Progress, Request, Source

if TYPE_CHECKING:
    from offscope.diff.notes import Note
    from offscope.diff.policy import Policy
    from offscope.diff.report import Report
    from offscope.index.reading import IndexReader
    from offscope.parsers.environment.reader import EnvironmentReader
    from offscope.parsers.variables import Variable

_PAUSE = 0.05  # seconds between two reports of progress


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
        options = options or Options()
        self._options, self._max_size, self._progress = options, options.max_size, progress
        self._builds = {} if builds is None else builds
        self._known = Known(store, min(options.depth or Depth.KERNELS, Depth.KERNELS))
        self._hash_all, self._debug = hash_all, options.debug
        for path, build in list(self._builds.items()):
            # Which wheels of an index were read depends on what they were compared with.
            if build.depth < self._known.depth or path.startswith(INDEX_PREFIX):
                del self._builds[path]
        self.workers = Workers(options.jobs, options.max_size, self._known)
        self._sizes: dict[str, int] = {}
        self._large: dict[str, list[LargeFile]] = {}
        self._left_out: dict[str, set[str]] = {}  # by input, the packages that are not opened
        self._begun: dict[str, InputReader] = {}
        self._told = 0.0
        self._plain = set(options.link_inputs)  # read as folders or archives, whatever they are
        self._environments: EnvironmentReader | None = None

    def __enter__(self) -> Reader:
        return self

    def __exit__(self, *_: object) -> None:
        self.workers.close()
        if self._environments:
            self._environments.close()

    def expect(self, paths: Iterable[str | None]) -> None:
        """So that the progress has a total, and the large files of all are read at the same time."""
        unread = [p for p in dict.fromkeys(paths) if p and p not in (*self._builds, *self._large)]
        unread = [path for path in unread if not path.startswith(INDEX_PREFIX)]
        unread = [path for path in unread if not self._may_be_environment(path)]
        for path in filter(self._is_narrowed, unread):
            self._left_out[path] = narrowing.unwanted(path, narrowing.matching(self._options.only))
        self._announce(unread)

    def _announce(self, paths: list[str]) -> None:
        for path in paths:
            left_out = self._left_out.setdefault(path, set())
            large = large_files(on_disk(path), self._known.depth)
            self._large[path] = [file for file in large if package_root(file.label) not in left_out]
            if self._progress:
                self._sizes[path] = _size_on_disk(on_disk(path), left_out)
        self.workers.expect(file for path in paths for file in self._large[path])

    def _is_narrowed(self, path: str) -> bool:
        """`--only` is about the builds themselves, and not about what is given along with them."""
        options = self._options
        return bool(options.only) and path not in (
            *options.consumers,
            *options.link_inputs,
            *options.beside,
        )

    def tell(self, text: str) -> None:
        if self._progress:
            done = sum(size for path, size in self._sizes.items() if path in self._builds)
            waiting = (files for path, files in self._large.items() if path not in self._builds)
            more = self.workers.progress(file for files in waiting for file in files)
            more += sum(begun.done for begun in self._begun.values())
            total = sum(self._sizes.values())
            self._progress(Progress(text, min(int(done + more), total), total))

    def _tell_now_and_then(self, text: str) -> None:
        if self._progress and (now := time.monotonic()) - self._told > _PAUSE:
            self._told = now
            self.tell(text)

    def _begin(self, path: str) -> None:
        """Reads all of an input but its large files."""

        def as_snapshot(data: Window) -> Build | None:
            return snapshot.parse(path_text(path), data.copy()) if _is_snapshot(data) else None

        if path in self._begun or path in self._builds:
            return
        large = self._large.get(path, [])
        labels = {file.label for file in large} | self._left_out.get(path, set())
        reader = InputReader(path, self._known, self._max_size, self._tell_now_and_then, labels)
        self._begun[path] = reader
        if not any(file.named for file in large):
            reader.walk(as_snapshot)

    def read(self, path: str) -> Build:
        return narrowing.with_some(self._chosen(path), self._options.only)

    def _chosen(self, path: str) -> Build:
        """It has no files if `--only` leaves none of its packages."""
        if path.startswith(INDEX_PREFIX) and path not in self._builds:
            self._builds[path] = self._index().whole(path)
        build = self._read(path)
        return narrowing.only(build, self._options.only) if self._is_narrowed(path) else build

    def beside(self, path: str, build: Build) -> Build:
        """What is installed along with `build`. Of a release on an index, only the wheels that fit."""
        if path.startswith(INDEX_PREFIX):
            return self._index().beside(path, build)
        return self._read(path)

    def resolved(self, old: Source | Build | None, new: Source | Build) -> ResolvedSides:
        """Fetches what `pypi:` names. Which release and which wheels depends on the other side."""
        if _is_on_index(old) and isinstance(old, Source):
            new = self._kept(new, self.read(new.path)) if _is_on_index(new) else new
            found = self._index().predecessor(old.path, self.side(new))
            if not isinstance(found, Build):
                return ResolvedSides(None, new, (found,))
            old = self._kept(old, found)
        elif old and _is_on_index(new):
            new = self._kept(new, self._index().successor(new.path, self.side(old, is_old=True)))
        return ResolvedSides(old, new)

    def _kept(self, source: Source | Build, build: Build) -> Source:
        """Under the path that names its version, since `pypi:NAME` may stand for both sides."""
        assert isinstance(source, Source)
        self._builds[build.path] = build
        return source._replace(path=build.path)

    def _index(self) -> IndexReader:
        from offscope.index.reading import IndexReader

        return IndexReader(self._options, self._read_cached, self._progress or (lambda _: None))

    def _read_cached(self, path: str, wheels: list[str]) -> Build:
        """The cache may hold more wheels of that release, from other runs."""
        earlier = self._builds.pop(path, None)
        self._left_out[path] = narrowing.unwanted(on_disk(path), wheels.__contains__)
        self._announce([path])
        build = narrowing.only_these(self._read(path), wheels)
        self._builds[path] = earlier or build
        return build

    def _is_held_here(self, path: str) -> bool:
        options = self._options
        return options.here and path not in (*options.consumers, *options.beside)

    def _may_be_environment(self, path: str) -> bool:
        return path not in self._plain and (self._is_held_here(path) or may_be_environment(path))

    def _environment_reader(self) -> EnvironmentReader:
        from offscope.parsers.environment.reader import EnvironmentReader

        self._environments = self._environments or EnvironmentReader(
            self._known, self.workers, self._max_size, self._tell_now_and_then
        )
        return self._environments

    def _read(self, path: str) -> Build:
        if path not in self._builds and self._may_be_environment(path):
            in_full, here = not self._options.surveys, self._is_held_here(path)
            if environment := self._environment_reader().read(path, in_full, here):
                self._builds[path] = environment
            else:
                self._plain.add(path)
        if path not in self._builds:
            self.expect([path])
            self._begin(path)
            # Rather than wait for the workers, this process goes on with the other inputs.
            if self.workers.are_reading:
                for other in self._large:
                    self._begin(other)
            large = self._large.get(path, [])
            apart = [self.workers.read(f, partial(self._tell_now_and_then, f.label)) for f in large]
            build = self._begun.pop(path).finish(apart, self._hash_all)
            if self._hash_all:
                build = with_all_vtables(build)
            self._builds[path] = narrowing.with_listed(build, self._left_out.get(path, ()))
        return self._builds[path]

    def read_types(self, paths: Sequence[str], consumers: Sequence[str] = ()) -> None:
        """Gives these inputs their types. A shallow read takes only what modules share."""
        # Which wheel of an index is a consumer is not known yet.
        consumers = [path for path in consumers if not path.startswith(INDEX_PREFIX)]
        builds = {path: self._chosen(path) for path in (*paths, *consumers)}
        # Of an environment that was only surveyed, no more than what changed will be looked into.
        builds = {path: build for path, build in builds.items() if not _is_surveyed(build)}
        self._builds |= self._with_types(builds, set(consumers) - set(paths))

    def _with_types(self, builds: dict[str, Build], given: set[str]) -> dict[str, Build]:
        interfaces = self._known.depth >= Depth.KERNELS
        if wanted := wanted_types(builds, given, bool(self._debug), interfaces):
            from offscope.parsers.debug.inputs import TypeReader

            return TypeReader(self._max_size, self.tell).read(builds, wanted, self._debug)
        return {}

    def side(self, source: Source | Build, is_old: bool = False) -> Build:
        if isinstance(source, Build):
            return source
        if source.others:
            from offscope.parsers.together import together

            return together([self.read(path) for path in (source.path, *source.others)])
        # An old release may well have had no package for a platform.
        build = self._chosen(source.path) if is_old else self.read(source.path)
        if files := tuple(file for file in build.files if file.path == source.member):
            build = replace(build, path=f"{build.path}/{source.member}", files=files, single=True)
        return replace(build, logs=_logs_in(self._read(source.log))) if source.log else build

    def comparable(self, old: Build, new: Build) -> tuple[Build, Build]:
        if old.environment and new.environment:
            old, new = self._environment_reader().levelled(old, new, self._with_types)
        elif (old.environment or new.environment) and old.readable and new.readable:
            old, new = self._as_plain(old), self._as_plain(new)
        old, new = comparable(old, new, self._known.hashes)
        return with_vtables_to_compare(old, new), with_vtables_to_compare(new, old)

    def _as_plain(self, build: Build) -> Build:
        """For beside what is no environment, such as a snapshot from before those were recognised."""
        if not build.environment or not _can_be_read_again(build.path):
            return replace(build, environment=None)
        self._plain.add(build.path)
        self._builds.pop(build.path, None)
        return replace(self._read(build.path), logs=build.logs)


def _is_surveyed(build: Build) -> bool:
    return bool(build.environment) and build.depth < Depth.KERNELS


def _is_on_index(side: Source | Build | None) -> bool:
    return isinstance(side, Source) and side.path.startswith(INDEX_PREFIX)


def _size_on_disk(path: str, left_out: set[str]) -> int:
    inside = (
        os.path.join(folder, name) for folder, _, names in folders.walk(path) for name in names
    )
    skipped, total = {os.path.join(path, *label.split("/")) for label in left_out}, 0
    for each in inside if os.path.isdir(path) else [os.path.realpath(path)]:
        with suppress(OSError):  # The read will say what is wrong with it.
            total += 0 if each in skipped else os.lstat(each).st_size
    return total


def _is_snapshot(data: Window) -> bool:
    # An even offset keeps the units of UTF-16 whole.
    tail = data.peek(4096, max(data.size - 4096, 4096) // 2 * 2)
    return snapshot.is_snapshot(data.peek(4096) + tail)


def _logs_in(build: Build) -> tuple[File, ...]:
    files = *build.files, *build.logs
    if logs := tuple(file for file in files if file.format == "log" or not file.whole("file")):
        return logs
    gap = Gap("options", "unrecognised", "it was given as a build log, but is none")
    return (File(path=files[0].path if build.single else build.path, format="log", gaps=(gap,)),)


def policy_of(options: Options) -> Policy:
    """Raises `PolicyError`."""
    from offscope.diff.policy import Policy
    from offscope.diff.policy_file import find_policy

    policy = find_policy(options.policy) if options.policy or options.find_policy else Policy()
    return replace(policy, fail_on=options.fail_on or policy.fail_on)


def _depth_for(request: Request, policy: Policy) -> Depth | None:
    return None if request.old or _asks_for_kernels(policy) else request.options.depth


def _asks_for_kernels(policy: Policy) -> bool:
    return any(entry.gpus or entry.targets for entry in policy.require)


def run(
    request: Request,
    progress: Callable[[Progress], None] | None = None,
    builds: dict[str, Build] | None = None,
    store: Store | None = None,
) -> Report:
    """Bad input becomes gaps. Only a bad policy file raises, with `PolicyError`."""
    from offscope.diff.engine import analyse
    from offscope.diff.tables.code import no_decoder

    policy = policy_of(request.options)
    store = store or (Store() if request.old else None)
    options = request.options._replace(
        depth=_depth_for(request, policy), surveys=not _asks_for_kernels(policy)
    )
    sides = request.old, request.new
    sources = (path for s in sides if isinstance(s, Source) for path in (s.path, s.log, *s.others))
    # Builds that are kept will be compared again, with files that do not exist yet.
    with Reader(options, progress, builds, store, hash_all=builds is not None) as reader:
        reader.expect((*sources, *options.consumers, *options.link_inputs))
        before, after, notes = reader.resolved(request.old, request.new)
        reader.read_types(
            [p for s in (before, after) if isinstance(s, Source) for p in (s.path, *s.others)],
            options.consumers,
        )
        old = reader.side(before, is_old=True) if before else None
        new = reader.side(after)
        if old:
            old, new = reader.comparable(old, new)
        if options.beside:
            new = replace(new, beside=tuple(reader.beside(path, new) for path in options.beside))
        consumers = [reader.beside(path, new) for path in dict.fromkeys(options.consumers)]
        inputs = [reader.read(path) for path in dict.fromkeys(options.link_inputs)]
        for given in sides:
            if store and isinstance(given, Build) and _needs_bytes(given, store):
                with Reader(store=store) as again:
                    again.read(given.path)
        reader.tell("comparing")
        report = analyse(old, new, consumers, policy, store.decode if store else no_decoder, inputs)
        return replace(report, notes=(*notes, *report.notes)) if notes else report


def _can_be_read_again(path: str) -> bool:
    return os.path.isfile(on_disk(path)) or os.path.isdir(on_disk(path))


def _images(build: Build) -> Iterator[Image]:
    return (image for file in build.files for image in file.images)


def _needs_bytes(build: Build, store: Store) -> bool:
    """A build that was loaded earlier has no bytes with it. They go by hash, so none can be stale."""
    images = (image for image in _images(build) if image.format in DECODABLE)
    lacking = any(i not in store and not all(k.body for k in i.kernels) for i in images)
    return lacking and _can_be_read_again(build.path)


def with_bodies(build: Build, store: Store) -> Build:
    """For a snapshot, which cannot tell what it will be compared with."""
    wanted = [(i, kernel.name) for i in _images(build) for kernel in i.kernels if not kernel.body]
    bodies = iter(store.decode(wanted))

    def decoded(image: Image) -> Image:
        pairs = ((kernel, kernel.body or next(bodies)) for kernel in image.kernels)
        kernels = (k if isinstance(body, str) else replace(k, body=body) for k, body in pairs)
        return replace(image, kernels=tuple(kernels))

    files = (replace(file, images=tuple(map(decoded, file.images))) for file in build.files)
    return replace(build, files=tuple(files))


def fetch_variable(data: Window, file: File, export: Export) -> Variable | None:
    """`data` is what `fetch` gave for the file."""
    from offscope.parsers.variables import variable_in

    return variable_in(data, file, export)


def fetch(path: str, file: File, max_size: int | None = None) -> Window | None:
    """A private copy of a binary's bytes. None for a snapshot, or if the input has changed."""
    if not _can_be_read_again(path):
        return None
    with suppress(*FAULTS), reopened(path, file, max_size) as data:
        return data and spool(Stream(data).read, Budget(max(data.size, 1)), "the file")
    return None
