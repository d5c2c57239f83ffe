"""The plain files that a package's users rely on, and what became of them."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from offscope.answers.answers import Answers
from offscope.diff.tables.files import Pair
from offscope.model import File
from offscope.names.contents import (
    SourceKind,
    is_aside,
    is_header,
    is_kernel_source,
    is_public_module,
    python_module,
)
from offscope.names.paths import without_version


class _Contents:
    """Of one side. Only the files of a package count, since a plain folder may be a build tree."""

    def __init__(self, answers: Answers) -> None:
        self._answers = answers

    def inner_path(self, file: File) -> str | None:
        package = self._answers.owner(file)
        return file.path[len(package.root) :] if package else None

    def module_of(self, file: File) -> str | None:
        """The name under which Python imports it."""
        if not (package := self._answers.owner(file)):
            return None
        return python_module(file.path[len(package.root) :], package.kind == "wheel")

    @cached_property
    def module_files(self) -> set[str]:
        return set(filter(None, map(self.module_of, self._answers.build.files)))

    @cached_property
    def modules(self) -> set[str]:
        """A folder can be imported even without an `__init__.py`."""
        found = set()
        for name in self.module_files:
            while name and name not in found:
                found.add(name)
                name = name.rpartition(".")[0]
        return found

    @cached_property
    def folders(self) -> set[str]:
        paths = filter(None, map(self.inner_path, self._answers.build.files))
        return {str(folder) for path in paths for folder in PurePosixPath(path).parents}

    @cached_property
    def include_names(self) -> set[str]:
        files = self._answers.build.files
        return {_include_name(path) for file in files for path in (file.path, *file.links)}

    def kinds(self) -> Counter[str]:
        """How many files have each suffix."""
        return Counter(self._suffixes())

    def _suffixes(self) -> Iterator[str]:
        for file in self._answers.build.files:
            path = self.inner_path(file)
            # Licences and the like lie with the metadata, and libraries are reported one by one.
            if path and not file.is_module and ".dist-info/" not in path and path[:5] != "info/":
                yield posixpath.splitext(without_version(file.name))[1].lower()


class ContentChanges:
    def __init__(self, old: Answers, new: Answers, pairs: Sequence[Pair]) -> None:
        self._old, self._new = _Contents(old), _Contents(new)
        self._knows_old = old.build.whole
        # What each file was that its users no longer find under its name.
        self.lost: dict[Pair, SourceKind] = {}
        if new.build.whole:
            self.lost = {pair: source for pair in pairs if (source := self._loss(pair))}

    def _loss(self, pair: Pair) -> SourceKind | None:
        file = pair.old
        if not file.opaque or not (path := self._old.inner_path(file)):
            return None
        if is_aside(path) or (pair.both and self._new.inner_path(pair.new) == path):
            return None
        if is_header(path):
            return (
                None if _include_name(file.path) in self._new.include_names else SourceKind.HEADER
            )
        # Only the package itself opens a kernel's source, so that may move.
        if is_kernel_source(path):
            return None if pair.both else SourceKind.KERNEL
        # Without its empty `__init__.py`, a folder is imported as a namespace package.
        is_marker = file.name == "__init__.py" and file.size == 0
        if is_marker and posixpath.dirname(path) in self._new.folders:
            return None
        module = self._old.module_of(file)
        if module and is_public_module(module) and module not in self._new.modules:
            return SourceKind.PYTHON
        return None

    def module_of(self, old_file: File) -> str | None:
        return self._old.module_of(old_file)

    def can_still_be_imported(self, old_file: File) -> bool:
        """A folder of that name is not enough, since it need not offer what the file did."""
        return self._old.module_of(old_file) in self._new.module_files

    def new_kinds(self) -> dict[str, int]:
        """By suffix, how many files there are of each kind that the old side has none of."""
        if not self._knows_old:
            return {}
        known = self._old.kinds()
        return {suffix: count for suffix, count in self._new.kinds().items() if suffix not in known}


def _include_name(path: str) -> str:
    """What follows `#include`. The version in a folder's name is the build system's business."""
    folder, name = posixpath.split(path)
    below = f"/{folder}/".rpartition("/include/")[2].rpartition(".whl/")[2]
    return posixpath.join(without_version(below).strip("/"), name)
