"""A path to a `Build`: each member that the walk lists is read, and the links are attached."""

import os
import posixpath
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager

from msgspec.structs import replace

from offscope.grouping import grouped
from offscope.model import Build, Depth, File, Gap, Image, Package, Recorded
from offscope.names.paths import package_root
from offscope.names.text import path_text
from offscope.parsers import formats
from offscope.parsers.base import Context, Known, forget_shared_values
from offscope.parsers.cache import on_disk
from offscope.parsers.device import OnImage
from offscope.parsers.disk import Hashes, check_current, digest_of, is_stamp
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.limits import Budget
from offscope.parsers.links import with_links
from offscope.parsers.packages.base import CONTROL
from offscope.parsers.reader import read_file
from offscope.parsers.walk import Blob, Link, Walk
from offscope.parsers.window import Malformed, Window

_METADATA = re.compile(r"(?:\.dist-info/(?:WHEEL|METADATA)|(?:^|/)info/index\.json)$")
_LISTING_OTHERS = ("ar", "post-link-table")  # these may be read along with the files beside them


class InputReader:
    """One input. `walk` reads its files, but for those that are read elsewhere, which `finish` adds.

    `progress` is told what is being read, and may raise to stop the reading.
    """

    def __init__(
        self,
        path: str,
        known: Known,
        max_size: int | None,
        progress: Callable[[str], None],
        elsewhere: Container[str] = (),
    ) -> None:
        self.done = 0.0  # bytes of the input
        self._path, self._known, self._progress = path, known, progress
        self._budget = Budget(max_size)
        self._walk = Walk(
            path, self._budget, but=elsewhere, opens_sources=known.depth >= Depth.KERNELS
        )
        self._files: dict[str, File] = {}
        self._links: list[Link] = []
        self._metadata: dict[str, Window] = {}
        self._intercepted: Build | None = None

    def walk(self, intercept: Callable[[Window], Build | None]) -> None:
        """`intercept` may claim a file given by name, before any format is tried."""
        forget_shared_values()
        files = self._files
        for item in self._walk:
            if isinstance(item, Link):
                self._links.append(item)
            elif isinstance(item, File):
                files[item.path] = item
                self._intercepted = None  # The snapshot changed while it was read.
            elif item.path in files and not files[item.path].opaque:
                twice = Malformed("the package has two members of this name")
                files[item.path] = unread(item.path, twice)
            else:
                try:
                    self._take(item, intercept)
                except FAULTS as error:
                    files[item.path] = unread(item.path, error)

    def _take(self, blob: Blob, intercept: Callable[[Window], Build | None]) -> None:
        if blob.path.endswith(CONTROL):
            self._metadata[blob.path] = blob.data.in_memory()
        elif blob.named and (build := intercept(blob.data)):
            self._intercepted = build
        else:
            if _METADATA.search(blob.path):
                self._metadata[blob.path] = blob.data.in_memory()
            self._files[blob.path] = self._read(blob)

    def _read(self, blob: Blob) -> File:
        end = self.done + blob.packed_size

        def on_image(image: Image) -> None:
            share = (image.stored_size or image.size) / (blob.data.size or 1)
            self.done = min(self.done + share * blob.packed_size, end)
            self._progress(blob.path)

        self._progress(blob.path)
        file = read_blob(blob, self._budget, self._known, on_image)
        self.done = end
        return replace(file, packed_size=int(blob.packed_size))

    def finish(self, apart: Sequence[File], hash_all: bool) -> Build:
        """`hash_all` is for a build that may be compared with one that is not known yet."""
        if self._intercepted:
            return self._intercepted
        walk, files = self._walk, self._files | {file.path: file for file in apart}
        is_package = not walk.single and not os.path.isdir(on_disk(self._path))
        for part in walk.parts:
            # Their numbers shift between builds; only the file that lists them pairs them right.
            if part in files and files[part].format not in _LISTING_OTHERS:
                del files[part]
        sizes = (
            {file.size for file in files.values()} if hash_all else sizes_in_doubt(files.values())
        )
        files = {path: _hashed(file, sizes, self._known.hashes) for path, file in files.items()}
        if not (files := with_links(files, self._links)):
            gap = Gap("members", "empty", "it holds no files")
            files[walk.name] = File(path=walk.name, format="directory", gaps=(gap,))
        found = [file for _, file in sorted(files.items())]
        if any(file.kpack for file in found):
            from offscope.parsers.containers.kpack import with_packs_found

            found = with_packs_found(found)
        # The walk has counted each package that it opened, with all its members.
        unopened = (file for file in apart if not package_root(file.path))
        return Build(
            path=path_text(self._path),
            files=with_copies(found),
            single=walk.single,
            packages=_packages(self._metadata, walk.name),
            size=walk.size + (0 if is_package else sum(file.packed_size or 0 for file in unopened)),
            packed=is_package,
            package_sizes=walk.package_sizes,
            formats=formats.NAMES,
            records=tuple(fact.value for fact in Recorded),
            depth=self._depth(),
        )

    def _depth(self) -> Depth:
        depth = min(self._known.depth, Depth.KERNELS)
        return Depth.CODE if depth is Depth.KERNELS and self._known.store else depth


def sizes_in_doubt(files: Iterable[File]) -> set[int | None]:
    """Those that several binaries have, of which it is not known yet whether they are equal."""
    by_size = grouped((file for file in files if file.digest), lambda file: file.size)
    return {size for size, alike in by_size.items() if len({file.digest for file in alike}) > 1}


def _hashed(file: File, sizes: Container[int | None], hashes: Hashes) -> File:
    if not (file.digest and is_stamp(file.digest) and file.size in sizes):
        return file
    try:
        return replace(file, digest=hashes.of(file.digest))
    except FAULTS as error:
        return replace(unread(file.path, error), links=file.links)


def comparable(old: Build, new: Build, hashes: Hashes) -> tuple[Build, Build]:
    """The two builds with digests that are equal exactly where the bytes are."""
    sizes = sizes_in_doubt((*old.files, *new.files))
    old, new = (
        replace(build, files=tuple(_hashed(file, sizes, hashes) for file in build.files))
        for build in (old, new)
    )
    return old, new


def _packages(metadata: dict[str, Window], name: str) -> tuple[Package, ...]:
    if not metadata:
        return ()
    from offscope.parsers.packages.metadata import packages_of

    return packages_of(metadata, name)


def read_blob(blob: Blob, budget: Budget, known: Known, on_image: OnImage) -> File:
    """A name and bytes that were read before give the same file."""
    name = posixpath.basename(blob.path)
    try:
        digest = digest_of(blob.data)
        if is_stamp(digest):
            first = known.stamps.setdefault((name, blob.data.size), digest)
            digest = first if known.hashes.same(first, digest) else digest
        key = name, blob.named, digest
        if key in known.members:
            return replace(known.members[key], path=blob.path)
        context = Context(name, blob.named, budget, known, blob.sibling or (lambda _: None))
        file = read_file(blob.path, blob.data, context, on_image)
    except FAULTS as error:
        return unread(blob.path, error)
    if file.facts.type or file.images:
        file = replace(file, digest=digest)
    if not (blob.sibling and file.format in _LISTING_OTHERS):
        known.members[key] = file
    return file


def with_copies(files: list[File]) -> tuple[File, ...]:
    first = {file.digest: file.path for file in reversed(files) if file.digest}
    originals = (first.get(file.digest or "", file.path) for file in files)
    return tuple(
        file if original == file.path else replace(file, copy_of=original)
        for file, original in zip(files, originals, strict=True)
    )


@contextmanager
def reopened(path: str, file: File, max_size: int | None = None) -> Iterator[Window | None]:
    """One binary of the input at `path` again, or None if that no longer holds the same bytes.

    A plain file is read only where it is looked at, and of a package no other member is kept. The
    window is good inside the `with`. Leaving that raises `Unreadable` if the file changed meanwhile.
    """
    # A hard link in a tar has no bytes of its own.
    for wanted in dict.fromkeys((file.path, file.copy_of or file.path)):
        for blob in Walk(path, Budget(max_size), only=wanted):
            if file.digest and isinstance(blob, Blob) and blob.path == wanted:
                digest = digest_of(blob.data)
                if Hashes().same(digest, file.digest):
                    yield blob.data
                    check_current(digest)
                    return
    yield None
