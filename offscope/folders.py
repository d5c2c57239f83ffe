"""Lists the folders of a tree of any depth."""

import os
from collections.abc import Callable, Iterator


def walk(
    top: str, onerror: Callable[[OSError], object] | None = None, followlinks: bool = False
) -> Iterator[tuple[str, list[str], list[str]]]:
    """As `os.walk`, which before Python 3.12 calls itself, and so fails about 1,000 folders down."""
    waiting = [top]
    while waiting:
        if level := next(os.walk(waiting.pop(), onerror=onerror), None):
            yield level
            folder, subfolders, _ = level
            paths = (os.path.join(folder, name) for name in reversed(subfolders))
            waiting += [path for path in paths if followlinks or not os.path.islink(path)]


def files_under(top: str) -> Iterator[str]:
    """The path of each file in a tree. Links to folders are not followed."""
    return (os.path.join(folder, name) for folder, _, names in walk(top) for name in names)
