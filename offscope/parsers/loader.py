"""A path to a `Build`: directories, packages, links and compressed files."""

import hashlib
import os
import posixpath
import re
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from offscope.model import Build, File, Gap, Image, Part, Reason
from offscope.names.paths import looks_binary
from offscope.names.text import path_text
from offscope.parsers import formats
from offscope.parsers.base import Context, Known
from offscope.parsers.limits import DEPTH, ENTRIES, Budget
from offscope.parsers.packages.base import Packed, compression_of, map_file, spool, unpacked
from offscope.parsers.reader import read_file
from offscope.parsers.window import OverLimit, ReadError, Window

Sibling = Callable[[str], Window | None]

# Inside another input, only these are opened. Any other archive is data, and compared by hash.
_PACKAGE = re.compile(r"\.(whl|zip|conda|deb|tar|tgz|txz|tbz2?|tar\.(gz|bz2|xz|zst))$")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst)$")
_VERSION_CONTROL = (".git", ".hg", ".svn")
_LONGEST_CHAIN = 40


class Watcher:
    """Follows a load. The model keeps no bytes, so whoever wants them takes them here."""

    def wants(self, path: str) -> bool:
        """Called before each file; it may raise to stop the load."""
        return True

    def file(self, path: str, data: Window) -> None:
        pass

    def image(self, path: str, image: Image, data: Window) -> None:
        pass


class Loader:
    """Reads one input. Loaders that share `known` read what is equal only once."""

    def __init__(
        self,
        max_size: int | None = None,
        watcher: Watcher | None = None,
        known: Known | None = None,
    ) -> None:
        self._budget = Budget(max_size)
        self._watcher = watcher or Watcher()
        self._shared = known is not None
        self._known = known or Known()
        # A later input need only hash the members that an earlier one may have had.
        self._earlier = {(name, file.size) for (name, _), file in self._known.members.items()}
        self._files: dict[str, File] = {}
        self._links: dict[str, str] = {}
        self._parts: set[str] = set()  # read as part of a table or thin archive
        self._single = True

    def load(self, path: str, intercept: Callable[[Window], Build | None]) -> Build:
        """`intercept` may claim a file given by name, before any format is tried."""
        name = "<stdin>" if path == "-" else path_text(os.path.basename(os.path.abspath(path)))
        if path != "-" and os.path.isdir(path):
            self._single = False
            self._directory(path)
        else:
            with self._guard(name):
                data = self._open(path, named=True)
                if not self._package(name, "", data, 0):
                    if compression_of(data):
                        data = spool(unpacked(data), self._budget, "the file")
                    if build := intercept(data):
                        return build
                    sibling = partial(self._beside, os.path.dirname(path), None)
                    self._file(name, data, sibling, named=True)
        for part in self._parts:
            # Their numbers shift between builds; only the file that lists them pairs them right.
            if part in self._files and self._files[part].format not in ("ar", "post-link-table"):
                del self._files[part]
        self._attach_links()
        if not self._files:
            self._gap(name, "directory", "empty", "it holds no files")
        files = tuple(file for _, file in sorted(self._files.items()))
        return Build(path=path_text(path), files=files, single=self._single, formats=formats.NAMES)

    def _gap(self, path: str, kind: str, reason: Reason, detail: str) -> None:
        part: Part = "file" if kind == "unknown" else "members"
        self._files[path] = File(path=path, format=kind, gaps=(Gap(part, reason, detail),))

    @contextmanager
    def _guard(self, path: str, kind: str = "unknown") -> Iterator[None]:
        """What the input or the machine did wrong becomes a gap. A parser's bug passes through."""
        try:
            yield
        except ReadError as error:
            self._gap(path, kind, error.reason, str(error))
        except FileNotFoundError:
            self._gap(path, kind, "missing", "no such file or directory")
        except OSError as error:
            self._gap(path, kind, "unreadable", f"cannot be read: {error.strerror or error}")
        except MemoryError:
            self._gap(path, kind, "limit", "there is not enough memory to read it")

    def _open(self, path: str, named: bool = False) -> Window:
        if path == "-" and named:
            return spool(self._admitting(sys.stdin.buffer.read), self._budget, "the input")
        mode = os.stat(path).st_mode
        # A pipe given by name is `<(command)`; opening any other special file could block.
        if not stat.S_ISREG(mode) and not (named and stat.S_ISFIFO(mode)):
            raise OSError(0, "not a regular file")
        with open(path, "rb") as file:
            if stat.S_ISFIFO(mode):
                return spool(self._admitting(file.read), self._budget, "the input")
            data = map_file(file)
        self._budget.admit(data.size)
        return data

    def _admitting(self, read: Callable[[int], bytes]) -> Callable[[int], bytes]:
        def admitted(size: int) -> bytes:
            chunk = read(size)
            self._budget.admit(len(chunk))
            return chunk

        return admitted

    def _beside(self, folder: str, root: str | None, name: str) -> Window | None:
        try:
            path = os.path.realpath(os.path.join(folder, name))
            if root and not _inside(path, root):
                return None
            data = self._open(path)
        except (OSError, ValueError):
            return None
        if root:
            self._parts.add(path_text(os.path.relpath(path, root).replace(os.sep, "/")))
        return data

    def _directory(self, top: str) -> None:
        root, pending = os.path.realpath(top), [""]
        while pending:
            folder = pending.pop()
            with self._guard(path_text(folder) or ".", "directory"):
                for entry in sorted(os.scandir(os.path.join(root, folder)), key=lambda e: e.name):
                    self._count()
                    path = posixpath.join(folder, entry.name)
                    if entry.is_dir(follow_symlinks=False):
                        if entry.name not in _VERSION_CONTROL and not entry.name.startswith(
                            ".offscope-"
                        ):
                            pending.append(path)
                        continue
                    with self._guard(label := path_text(path)):
                        self._entry(label, entry, root)

    def _entry(self, path: str, entry: os.DirEntry[str], root: str) -> None:
        if entry.is_symlink():
            target, real = os.readlink(entry.path), os.path.realpath(entry.path)
            if _inside(real, root) and not os.path.islink(real):
                target = os.path.relpath(real, os.path.dirname(entry.path))
            self._links[path] = path_text(target.replace(os.sep, "/"))
        elif not entry.is_file():
            note = "a pipe, socket or device, which was not opened"
            self._files[path] = File(path=path, format="special", sha256="", notes=(note,))
        else:
            sibling = partial(self._beside, os.path.dirname(entry.path), root)
            self._member(path, self._open(entry.path), sibling, 0)

    def _member(self, path: str, data: Window, sibling: Sibling | None, depth: int) -> None:
        if _PACKAGE.search(path) and self._package(path, f"{path}/", data, depth + 1):
            return
        inner = _COMPRESSED.sub("", path)
        if (
            compression_of(data)
            and inner != path
            and (looks_binary(inner) or inner.endswith(".log"))
        ):
            data = spool(unpacked(data), self._budget, "the file")
        self._file(path, data, sibling, named=False)

    def _package(self, path: str, prefix: str, data: Window, depth: int) -> bool:
        """Read `data` as a package, if it is one."""
        found = next(formats.candidates(data), None)
        if compression_of(data):
            try:
                head = unpacked(data)(512)
            except ReadError:
                return False
            found = next(
                (row for row in formats.candidates(Window(head)) if row.name == "tar"), None
            )
        if not found or found.role != "package":
            return False
        self._single = False
        with self._guard(path, "package"):
            if depth > DEPTH:
                raise OverLimit(f"packages are nested more than {DEPTH} deep")
            members: Iterator[Packed] = found.read(data, self._budget)
            for name, content in members:
                self._count()
                self._packed(prefix, posixpath.normpath(name), content, depth)
        return True

    def _packed(
        self, prefix: str, name: str, content: Window | str | ReadError, depth: int
    ) -> None:
        path = prefix + name
        with self._guard(path):
            if name.startswith(("/", "../")) or name == "..":
                self._gap(
                    path, "unknown", "malformed", "the member's name leads out of the package"
                )
            elif path in self._files and not self._files[path].opaque:
                self._gap(path, "unknown", "malformed", "the package has two members of this name")
            elif isinstance(content, ReadError):
                raise content
            elif isinstance(content, str):
                self._links[path] = content
            else:
                self._member(path, content, None, depth)

    def _count(self) -> None:
        if len(self._files) + len(self._links) > ENTRIES:
            raise OverLimit(f"more than {ENTRIES:,} files")

    def _file(self, path: str, data: Window, sibling: Sibling | None, named: bool) -> None:
        if not self._watcher.wants(path):
            self._files[path] = File(path=path, format="other", sha256="")
            return
        self._watcher.file(path, data)
        name = posixpath.basename(path)
        # Files on disk are not hashed: that would cost more than reading their tables.
        key = None
        if (
            self._shared
            and not sibling
            and (not self._earlier or (name, data.size) in self._earlier)
        ):
            key = (name, hashlib.sha256(data.view()).digest())
        if key and key in self._known.members:
            self._files[path] = replace(self._known.members[key], path=path)
            return
        context = Context(name, named, self._budget, self._known, sibling or (lambda _: None))
        self._files[path] = read_file(path, data, context, partial(self._watcher.image, path))
        if key:
            self._known.members[key] = self._files[path]

    def _attach_links(self) -> None:
        """A chain of links is other names for one file. Any other link is compared as text."""
        folders = {posixpath.dirname(path) for path in self._files}
        loose = {}
        for link, written in sorted(self._links.items()):
            path = link
            for _ in range(_LONGEST_CHAIN):
                if path not in self._links:
                    break
                path = posixpath.normpath(
                    posixpath.join(posixpath.dirname(path), self._links[path])
                )
            if file := self._files.get(path):
                self._files[path] = replace(file, links=(*file.links, link))
            else:
                why = "a folder" if path in folders else "no file of this input"
                digest = hashlib.sha256(written.encode()).hexdigest()
                note = f"a link to {written}, which is {why} and was not followed"
                loose[link] = File(path=link, format="link", sha256=digest, notes=(note,))
        self._files |= loose


def _inside(path: str, root: str) -> bool:
    return path == root or path.startswith(os.path.join(root, ""))
