"""What a report calls a file."""

import ntpath
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import TypeVar

from offscope.grouping import grouped
from offscope.model import Build
from offscope.names.paths import local_path, package_root, short_file

T = TypeVar("T", bound=Hashable)


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """By path: the file's name, with the nearest folder that tells it from others of that name.

    Among the files of several packages, it starts with its package's tags.
    """
    by_package = grouped(dict.fromkeys(paths), package_root)
    if not any(by_package):
        return _short_names(by_package.get("", ()))
    from offscope.views.wording.packages import each_tagged

    tags = each_tagged([root for root in by_package if root])
    found = {}
    for root, own in by_package.items():
        for path, name in _short_names(own).items():
            is_told = root and len(by_package) > 1 and path != root
            found[path] = f"{tags[root]}/{name}" if is_told else name
    return found


def _short_names(paths: Iterable[str]) -> dict[str, str]:
    found = {}
    for name, alike in grouped(paths, short_file).items():
        folders = {path: path.split("/")[:-1] for path in alike}
        for path, own in folders.items():
            shared = set(own).intersection(*folders.values())
            telling = [at for at, folder in enumerate(own) if folder not in shared]
            if not telling:
                # Files of one folder, such as extensions for several Pythons, differ in their tags.
                is_tagged = sum(other == own for other in folders.values()) > 1
                found[path] = path.rpartition("/")[2] if is_tagged else name
                continue
            skipped = "/..." if telling[-1] < len(own) - 1 else ""
            found[path] = f"{own[telling[-1]]}{skipped}/{name}"
    return found


def inner_path(path: str) -> str:
    """Of a file of a set, its path in its package, without tags."""
    if not package_root(path):
        return path
    return local_path(path).partition("/")[2] or "."


def said_once(by_path: Mapping[str, T], build: Build) -> Iterator[tuple[str, T]]:
    """What is said of each file, under its name. The packages of a set that agree share one entry."""
    among = list(dict.fromkeys(package_root(package.root) for package in build.packages))
    if len(among) < 2 or not all(among):
        yield from by_path.items()
        return
    from offscope.views.wording.packages import described

    for (_, said), paths in grouped(by_path, lambda own: (local_path(own), by_path[own])).items():
        roots = set(map(package_root, paths)).intersection(among)
        if len(roots) == len(paths):
            yield f"{inner_path(paths[0])}, in {described(roots, among, 90)}", said
        else:
            yield from ((path, said) for path in paths)


def where(build: Build, path: str) -> str:
    """A file of a build, as the user would look for it."""
    if any(log.path == path for log in build.logs):
        return path
    name = ntpath.basename(build.path.rstrip("/\\")) or build.path
    if path in (name, build.path) or (build.single and path == "<stdin>"):
        return build.path if build.path != "-" else path
    return f"{build.path}: {path}"
