"""Where the user of a wheel gets a library that the wheel leaves out."""

import fnmatch
import posixpath
from functools import cache

from offscope.platforms import knowledge


@cache
def _is_listed(kind: str, library: str) -> bool:
    name = posixpath.basename(library).lower()
    return any(fnmatch.fnmatchcase(name, glob) for glob in knowledge.table("suppliers")[kind])


def is_from_a_distribution(library: str) -> bool:
    return _is_listed("distribution", library)


def is_gpu_runtime(library: str) -> bool:
    return _is_listed("gpu", library)
