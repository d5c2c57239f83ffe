"""`--only`: the packages of a build whose file names match."""

import os
import posixpath
from collections.abc import Callable, Collection, Sequence

from msgspec.structs import replace

from offscope import folders
from offscope.answers.installation import lone_package, narrowed, packages_in
from offscope.model import Build, File, Gap
from offscope.names.globs import matches
from offscope.names.paths import package_root
from offscope.names.text import path_text
from offscope.request import Options


def applies_to(path: str, options: Options) -> bool:
    """`--only` is about the builds themselves, and not about what is given along with them."""
    given_along = *options.consumers, *options.link_inputs, *options.beside
    return bool(options.only) and path not in given_along


def matching(globs: Sequence[str]) -> Callable[[str], bool]:
    return lambda path: any(matches(posixpath.basename(path), glob) for glob in globs)


def unwanted(folder: str, is_wanted: Callable[[str], bool]) -> set[str]:
    """The package files in a folder that need not be opened, by their paths in it."""
    paths = folders.files_under(folder)
    labels = (path_text(os.path.relpath(path, folder).replace(os.sep, "/")) for path in paths)
    return {label for label in labels if package_root(label) == label and not is_wanted(label)}


def with_listed(build: Build, paths: Collection[str]) -> Build:
    """The packages that were not opened are there by name, so its folder does not count as empty."""
    if not paths:
        return build
    files = [file for file in build.files if not _says_empty(file)]
    files += [File(path=path, format="other", sha256="") for path in paths]
    return replace(build, files=tuple(sorted(files, key=lambda file: file.path)))


def _says_empty(file: File) -> bool:
    return file.format == "directory" and all(gap.reason == "empty" for gap in file.gaps)


def only_these(build: Build, paths: Collection[str]) -> Build:
    """Of a folder in the cache, which need not exist if nothing was wanted of it."""
    files = tuple(file for file in build.files if paths and not _says_empty(file))
    return replace(narrowed(replace(build, files=files, single=False), paths), partial=False)


def only(build: Build, globs: Sequence[str]) -> Build:
    """It may be left with no files. One that never had a package gets a gap instead."""
    if not (build.readable and build.files):
        return replace(build, partial=True)
    if lone := lone_package(build):
        return replace(build, partial=True) if matching(globs)(lone[0]) else narrowed(build, ())
    names = packages_in(build)
    chosen = narrowed(build, set(filter(matching(globs), names)))
    return chosen if names else with_some(chosen, globs)


def with_some(build: Build, globs: Sequence[str]) -> Build:
    """Where `only` left nothing, a gap says so."""
    if build.files or not globs:
        return build
    gap = Gap("members", "missing", f"no package in it matches --only {' or '.join(globs)}")
    name = posixpath.basename(build.path.rstrip("/"))
    files = (File(path=name, format="directory", gaps=(gap,)),)
    return replace(build, files=files, single=False)
