"""The names in an environment. Listing them opens no file."""

import os
import posixpath
import re
from collections.abc import Iterable

from offscope.model import File
from offscope.names.paths import followed, site_of
from offscope.names.text import file_text, path_text
from offscope.parsers.disk import opened
from offscope.parsers.faults import FAULTS, unread
from offscope.parsers.limits import ENTRIES
from offscope.parsers.walk import SKIPPED_FOLDERS
from offscope.parsers.window import OverLimit

# The first three are a running system's own. Nothing is loaded from a cache, nor from the ~umpy that
# pip leaves behind when it cannot remove numpy.
_SKIPPED = re.compile(
    r"(?:proc|sys|dev|var/cache|(?:.*/)?(?:__pycache__|\.cache)|.*-packages/~[^/]*)(?:/|$)"
)
_INTERPRETER = re.compile(r"(?:python|pypy)[\d.]*t?(?:\.exe)?")


class Tree:
    """Paths are relative to `location`. One that lies elsewhere on the machine is absolute."""

    def __init__(self, location: str) -> None:
        self.location = location
        self.files: dict[str, str] = {}  # where each file's bytes are on this machine
        self.hashed: dict[str, File] = {}  # an image's files of which only the hash was kept
        self.links: dict[str, str] = {}  # the path that each symbolic link leads to
        self.programs: set[str] = set()  # the files that may be programs
        self.unread: list[File] = []  # what could not be listed
        self.library_path = ""  # as an image's configuration sets it
        self.editables: dict[str, list[str]] = {}  # by the .pth file or finder that leads to them
        self.has_unseen_packages = False  # Python also imports from a folder that was not listed

    def real(self, path: str) -> str:
        return path if path in self.files else followed(path, self.links)

    def label(self, absolute: str) -> str:
        return absolute.removeprefix(posixpath.join(self.location, ""))

    def add_link(self, path: str, written: str) -> None:
        folder = posixpath.join(self.location, posixpath.dirname(path))
        self.links[path] = self.label(posixpath.normpath(posixpath.join(folder, written)))

    def content(self, path: str) -> bytes:
        """Empty if there is no such file. One that cannot be read becomes a gap."""
        if place := self.files.get(self.real(path)):
            try:
                with opened(place) as data:
                    return data.copy()
            except FAULTS as error:
                self.unread.append(unread(path, error))
        return b""

    def text(self, path: str) -> str:
        return file_text(self.content(path))


def is_skipped(path: str) -> bool:
    return bool(_SKIPPED.match(path))


def is_interpreter(name: str) -> bool:
    return bool(_INTERPRETER.fullmatch(name))


def may_be_program(path: str) -> bool:
    """By its name alone. A program in site-packages is no part of any import."""
    folder, _, name = path.rpartition("/")
    return ("." not in name or folder.endswith("bin")) and site_of(path) is None


def slashed(path: str) -> str:
    return path_text(path.replace(os.sep, "/"))


def folder_tree(root: str, is_system: bool, tops: Iterable[str] = ()) -> Tree:
    """All that is under `root`, or only what is under `tops`, which may lie elsewhere."""
    root = os.path.realpath(root)
    tree = Tree("/" if is_system else slashed(root))
    for top in dict.fromkeys(map(os.path.realpath, tops or [root])):
        add_folder(tree, top, "" if top == root else f"{tree.label(slashed(top))}/")
    return tree


def add_folder(tree: Tree, folder: str, prefix: str) -> None:
    """Lists what is under a folder of this machine, with paths that start with `prefix`."""
    try:
        _Lister(tree).add(folder, prefix)
    except OverLimit as error:
        tree.unread.append(unread(".", error, "directory"))


class _Lister:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._waiting: list[tuple[str, str]] = []
        self._followed: set[str] = set()  # the folders outside to which a link has led

    def add(self, top: str, prefix: str) -> None:
        self._waiting.append((top, prefix))
        while self._waiting:
            folder, prefix = self._waiting.pop()
            try:
                self._list(folder, prefix)
            except OSError as error:
                self._tree.unread.append(unread(prefix.rstrip("/") or ".", error, "directory"))
            if len(self._tree.files) > ENTRIES:
                raise OverLimit(f"more than {ENTRIES:,} files")

    def _list(self, folder: str, prefix: str) -> None:
        with os.scandir(folder) as listing:
            entries = {entry.name: entry for entry in listing}
        if "conda-meta" in entries:
            entries.pop("pkgs", None)  # conda's cache of unpacked packages
            if not prefix:
                entries.pop("envs", None)  # These are environments of their own.
        for name, entry in entries.items():
            path = prefix + (name if name.isascii() else path_text(name))
            if entry.is_symlink():
                self._link(path, entry.path)
            elif entry.is_dir():
                if not (is_skipped(path) or SKIPPED_FOLDERS.fullmatch(name)):
                    self._waiting.append((entry.path, f"{path}/"))
            elif entry.is_file():
                self._tree.files[path] = entry.path
                if may_be_program(path) and os.access(entry.path, os.X_OK):
                    self._tree.programs.add(path)

    def _link(self, path: str, place: str) -> None:
        """uv, Nix and Bazel install links to a store, and what those lead to is the environment's."""
        tree = self._tree
        if tree.location == "/":
            tree.add_link(path, slashed(os.readlink(place)))
            return
        real = os.path.realpath(place)
        tree.add_link(path, slashed(real))
        leaves = tree.links[path] == slashed(real)
        if not leaves or is_interpreter(posixpath.basename(path)):
            return
        if os.path.isfile(real):
            del tree.links[path]
            tree.files[path] = real
        elif os.path.isdir(real) and site_of(path) and real not in self._followed:
            del tree.links[path]
            self._followed.add(real)
            self._waiting.append((real, f"{path}/"))
