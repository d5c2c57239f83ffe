"""Libraries from outside a build, and what they can supply."""

import fnmatch
import posixpath
import re
from enum import StrEnum
from functools import cache

from offscope.names.cxx import namespace, only_standard
from offscope.platforms import knowledge
from offscope.platforms.knowledge import windows

_OPERATORS = ("_Znw", "_Zna", "_Zdl", "_Zda", "__cxa_", "__gxx_", "__dynamic_cast", "__once_proxy")


class Origin(StrEnum):
    """The values are the keys of `libraries.toml`."""

    MACOS = "macos"
    GLIBC = "glibc"
    MUSL = "musl"
    CXX = "cxx"
    PYTHON = "python"
    MANYLINUX = "manylinux"
    DRIVER = "driver"
    MINGW = "mingw"
    MSVC = "msvc"
    WINDOWS = "windows"
    UNKNOWN = "unknown"

    @property
    def in_every_system(self) -> bool:
        return self in (Origin.GLIBC, Origin.MUSL, Origin.CXX, Origin.WINDOWS, Origin.MACOS)

    @property
    def exports_known(self) -> bool:
        """Any other library may supply anything."""
        return self in (Origin.GLIBC, Origin.CXX, Origin.PYTHON, Origin.MACOS)


@cache
def _patterns() -> dict[Origin, list[str]]:
    return {Origin(key): globs for key, globs in knowledge.table("libraries").items()}


@cache
def origin_of(library: str) -> Origin:
    name = library.lower()
    if not name.startswith(("/usr/lib/", "/system/")):
        name = posixpath.basename(name)
    # Compiling every pattern would cost more than all the rest of a small comparison.
    for origin, globs in _patterns().items():
        if any(glob[:2] == name[:2] and fnmatch.fnmatchcase(name, glob) for glob in globs):
            return origin
    if name.endswith((".dll", ".drv")) and windows.is_system_dll(name):
        return Origin.WINDOWS
    return Origin.UNKNOWN


@cache
def _glibc_symbols() -> frozenset[str]:
    return frozenset(knowledge.text("glibc_symbols.txt").partition("\n")[2].split())


def is_python_api(name: str) -> bool:
    return bool(re.match(r"_?(?:Py[A-Z_]|PY_)", name))


def system_may_supply(name: str) -> bool:
    """Whether glibc, libstdc++ or the Python interpreter can supply an import with no version."""
    if is_python_api(name) or name.startswith(_OPERATORS):
        return True
    if namespace(name) is None:
        return name in _glibc_symbols()
    return only_standard(name)
