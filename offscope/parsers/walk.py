"""Lists what is in an input: the files of a directory, the members of a package, and their links."""

import gc
import os
import posixpath
import re
import stat
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

from offscope import folders
from offscope.model import File
from offscope.names.text import path_text
from offscope.parsers import formats
from offscope.parsers.base import Sibling
from offscope.parsers.cache import on_disk
from offscope.parsers.disk import opened
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.limits import DEPTH, ENTRIES, Budget
from offscope.parsers.packages.base import (
    HardLink,
    Packed,
    Wanted,
    compression_of,
    is_zip_file,
    spool,
    unpacked,
)
from offscope.parsers.packages.recognition import (
    PACKAGE_NAME,
    holds_input,
    no_package,
    package_format,
)
from offscope.parsers.text.stand_ins import lfs_gap
from offscope.parsers.window import Malformed, OverLimit, ReadError, Unreadable, Window

SKIPPED_FOLDERS = re.compile(r"\.(git|hg|svn|offscope-.*)")
# Nine in ten files of an environment are these.
_SOURCES = (".h", ".hpp", ".cuh", ".inl", ".py", ".pyi", ".pyc")
_LINKING_OUT = ("deb", "rpm")  # Their links may lead to the files of other packages.
_UNCOLLECTED = 1 << 20  # bytes


class Blob(NamedTuple):
    """A file whose `data` can be read until the walk goes on."""

    path: str
    data: Window
    sibling: Sibling | None = None
    named: bool = False  # the user gave it by name
    packed_size: float = 0


class Link(NamedTuple):
    path: str
    written: str
    target: str  # as a path of the input; it starts with ../ if it leads out
    hard: bool = False
    # Whether the target would have to be in this input. A Debian package may link to another's file.
    own: bool = False


Listed = Blob | Link | File
"""A `File` stands for something with no bytes to read, and mostly has a gap that says why."""


class Walk:
    """One pass over one input. With `only`, what cannot lead to that path is not opened.

    Nor are the files in `but`, which are read elsewhere. Without `opens_sources`, the headers and
    Python files of a folder are only listed.
    """

    def __init__(
        self,
        path: str,
        budget: Budget,
        only: str | None = None,
        but: Container[str] = (),
        opens_sources: bool = True,
    ) -> None:
        path = on_disk(path)
        self._but, self._opens_sources = but, opens_sources
        self._path, self._budget, self._only = path, budget, only
        self.name = "<stdin>" if path == "-" else path_text(os.path.basename(os.path.abspath(path)))
        self.single = path == "-" or not os.path.isdir(path)
        self.size = 0  # on disk, of all that was opened so far
        self.package_sizes: dict[str, int] = {}  # of those inside the input, by path
        self.parts: set[str] = set()  # files that a table or a thin archive asked for
        self._outside: dict[str, str] = {}  # what links led to, and the path that it was given
        self._count = 0

    def __iter__(self) -> Iterator[Listed]:
        held = 0
        for item in self._listed():
            # The collector is off while inputs are read, and some parsers (pefile is one) leave cycles that
            # hold a file's bytes. Only the new objects are scanned, so each is scanned once.
            if held > _UNCOLLECTED:
                gc.collect(0)
                held = 0
            yield item
            held += item.data.size if isinstance(item, Blob) else 0

    def _listed(self) -> Iterator[Listed]:
        if not self.single:
            yield from self._directory(os.path.realpath(self._path))
            return
        try:
            if is_zip_file(self._path):
                yield from self._zip_file()
                return
            with self._opened(self._path, named=True) as data:
                yield from self._named_file(data)
        except FAULTS as error:
            yield unread(self.name, error, "unknown" if self.single else "package")

    def _named_file(self, data: Window) -> Iterator[Listed]:
        self.size = data.size
        if package := package_format(data):
            self.single = False
            yield from self._package(Blob(self.name, data, packed_size=data.size), "", package, 0)
            return
        if compression_of(data):
            data = spool(unpacked(data), self._budget, "the file")
        sibling = partial(self._beside, os.path.dirname(self._path), None)
        yield Blob(self.name, data, sibling, named=True, packed_size=self.size)

    def _zip_file(self) -> Iterator[Listed]:
        """It may change meanwhile, since each member has a checksum."""
        from offscope.parsers.packages.zip import members

        with open(self._path, "rb") as file:
            self.single, self.size = False, os.fstat(file.fileno()).st_size
            self._budget.admit(self.size)
            yield from self._members(self.name, "", partial(members, file), 0)

    def _leads_to_wanted(self, path: str) -> bool:
        return self._only is None or f"{self._only}/".startswith(f"{path}/")

    def _wanted(self, path: str) -> bool:
        return self._leads_to_wanted(path) and path not in self._but

    def _counted(self) -> None:
        self._count += 1
        if self._count > ENTRIES:
            raise OverLimit(f"more than {ENTRIES:,} files")

    @contextmanager
    def _opened(self, path: str, named: bool = False) -> Iterator[Window]:
        if named and path == "-":
            yield self._drained(sys.stdin.buffer.read)
        elif named and stat.S_ISFIFO(os.stat(path).st_mode):  # This is `<(command)`.
            with open(path, "rb") as pipe:
                yield self._drained(pipe.read)
        else:
            with opened(path) as data:
                self._budget.admit(data.size)
                yield data

    def _drained(self, read: Callable[[int], bytes]) -> Window:
        def admitted(size: int) -> bytes:
            chunk = read(size)
            self._budget.admit(len(chunk))
            return chunk

        return spool(admitted, self._budget, "the input")

    def _beside(self, folder: str, root: str | None, name: str) -> Window | None:
        try:
            path = os.path.realpath(os.path.join(folder, name))
            if root and not _inside(path, root):
                return None
            with self._opened(path) as whole:
                data = whole.in_memory()
        except (OSError, ValueError):
            return None
        except Unreadable as error:
            raise Unreadable(f"{name}: {error}") from None
        if root:
            self.parts.add(_label(path, root))
        return data

    def _directory(self, root: str) -> Iterator[Listed]:
        errors: list[OSError] = []
        try:
            for folder, subfolders, names in folders.walk(
                root, onerror=errors.append, followlinks=True
            ):
                subfolders[:] = sorted(n for n in subfolders if not SKIPPED_FOLDERS.fullmatch(n))
                # Resolving is slow in a deep tree. Only a link that led outside, or a junction, needs it.
                may_be_linked = self._outside or sys.platform == "win32"
                real_folder = os.path.realpath(folder) if may_be_linked else folder
                prefix = _label(folder, root)
                folder_names = set(subfolders)
                for name in [*sorted(names), *subfolders]:
                    self._counted()
                    label = posixpath.normpath(posixpath.join(prefix, path_text(name)))
                    try:
                        place = os.path.join(real_folder, name)
                        link = self._link(label, place, root)
                        if link:
                            yield link
                        if name in folder_names and (link or not self._leads_to_wanted(label)):
                            subfolders.remove(name)
                        elif name not in folder_names and not link and self._wanted(label):
                            yield from self._on_disk(label, place, root)
                    except FAULTS as error:
                        yield unread(label, error)
        except OverLimit as error:
            yield unread(".", error, "directory")
        yield from (unread(_label(error.filename, root), error, "directory") for error in errors)

    def _link(self, label: str, place: str, root: str) -> Link | None:
        """None for what is to be read. Bazel and Nix make folders of links that lead outside."""
        written, real = "", place
        if os.path.islink(place):
            written, real = os.readlink(place), os.path.realpath(place)
            # An unpacked Debian package has absolute links to its own files.
            rooted = os.path.join(root, written.lstrip("/"))
            if written.startswith("/") and os.path.lexists(rooted) and rooted != place:
                real = rooted
        written = path_text(written.replace(os.sep, "/"))
        if _inside(real, root):
            return Link(label, written, _label(real, root)) if written else None
        if not os.path.exists(real) or _inside(root, real):
            return Link(label, written, "../", own=True)
        first = self._outside.setdefault(real, label)
        return Link(label, written or first, first) if first != label else None

    def _on_disk(self, label: str, place: str, root: str) -> Iterator[Listed]:
        if not os.path.isfile(place):
            note = "a pipe, socket or device, which was not opened"
            yield File(path=label, format="special", sha256="", notes=(note,))
            return
        if not self._opens_sources and label.endswith(_SOURCES) and os.access(place, os.R_OK):
            size = os.path.getsize(place)
            self.size += size
            self._budget.admit(size)
            yield File(path=label, format="other", size=size, packed_size=size, sha256="")
            return
        sibling, kind = partial(self._beside, os.path.dirname(place), root), "unknown"
        try:
            with self._opened(place) as data:
                self.size += data.size
                for item in self._member(Blob(label, data, sibling, packed_size=data.size), 0):
                    if item.path != label:
                        # Should it turn out to have changed, members may be missing.
                        kind = "package"
                    yield item
        except FAULTS as error:
            yield unread(label, error, kind)

    def _member(self, blob: Blob, depth: int) -> Iterator[Listed]:
        path, data = blob.path, blob.data
        if package := package_format(data):
            self.package_sizes[path] = int(blob.packed_size)
            yield from self._package(blob, f"{path}/", package, depth + 1)
        # A package vouches for its members, and some ship empty or broken archives on purpose.
        elif PACKAGE_NAME.search(path) and (blob.sibling or lfs_gap(data, "file")):
            yield no_package(path, data)
        elif compression_of(data) and holds_input(path, data):
            yield blob._replace(data=spool(unpacked(data), self._budget, "the file"))
        else:
            yield blob

    def _package(
        self, blob: Blob, prefix: str, found: formats.Format, depth: int
    ) -> Iterator[Listed]:
        # A package inside another was packed once more.
        share = blob.packed_size / blob.data.size
        read = partial(found.read, blob.data)
        return self._members(
            blob.path, prefix, read, depth, share, own=found.name not in _LINKING_OUT
        )

    def _members(
        self,
        path: str,
        prefix: str,
        read: Callable[[Budget, Wanted], Iterator[Packed]],
        depth: int,
        share: float = 1,
        own: bool = True,
    ) -> Iterator[Listed]:
        def wanted(name: str) -> bool:
            return self._wanted(prefix + posixpath.normpath(name))

        try:
            if depth > DEPTH:
                raise OverLimit(f"packages are nested more than {DEPTH} deep")
            for name, content, packed_size in read(self._budget, wanted):
                self._counted()
                name = posixpath.normpath(name)
                try:
                    if name.startswith(("/", "../")) or name == "..":
                        raise Malformed("the member's name leads out of the package")
                    if isinstance(content, ReadError):
                        raise content
                    if isinstance(content, Window):
                        blob = Blob(prefix + name, content, packed_size=packed_size * share)
                        yield from self._member(blob, depth)
                    else:
                        yield _packed_link(prefix, name, content, own)
                except FAULTS as error:
                    yield unread(prefix + name, error)
        except FAULTS as error:
            yield unread(path, error, "package")


def _packed_link(prefix: str, name: str, link: str | HardLink, own: bool) -> Link:
    if isinstance(link, HardLink):
        return Link(prefix + name, link.target, prefix + posixpath.normpath(link.target), hard=True)
    # An absolute link starts at the package's root.
    target = posixpath.normpath(posixpath.join(posixpath.dirname(name), link).lstrip("/"))
    leaves = link.startswith("/") or target.startswith("../")
    return Link(prefix + name, link, posixpath.normpath(prefix + target), own=own and leaves)


def _label(path: str, root: str) -> str:
    return path_text(os.path.relpath(path, root).replace(os.sep, "/"))


def _inside(path: str, root: str) -> bool:
    return path == root or path.startswith(os.path.join(root, ""))
