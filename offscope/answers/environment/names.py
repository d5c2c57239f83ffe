"""What names suggest: which package a library comes in, and which library a symbol was meant for."""

import os
import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from offscope.names.cxx import group, parts
from offscope.names.demangle import readable
from offscope.names.paths import library_stem
from offscope.platforms.loaders.layout import Module

# The libraries that are not named like their packages, with the words in those packages' names.
_PACKAGE_WORDS = {
    "cudart": "cudaruntime",
    "nvtoolsext": "nvtx",
    "nvrtc-builtins": "nvrtc",
    "iomp": "intelopenmp",
    "omp": "openmp",
    "nvinfer": "tensorrt",
    "sycl": "syclrt",
    "ssl": "openssl",
    "crypto": "openssl",
    "bz": "bzip",
    "sz": "aec",
    "tinfo": "ncurses",
    "tinfow": "ncurses",
}
# Only the torch that is installed can supply these. Its builds for the CPU have fewer of them.
_OF_TORCH = re.compile(r"(?:lib)?(?:c10|torch)(?:_(?:cpu|cuda|hip|xpu|python))?\.(?:so|dll|dylib)")
_GENERAL_WORDS = {"lib", "python", "py", "nvidia", "intel", "cuda", "cu", "core", "runtime"}
_NO_FAMILY = ("(other)", "(global C++)", "std::", "(ordinal only)")
_NEIGHBOURS = 4


class Tie(IntEnum):
    """How surely a library is a package's, by their names."""

    NONE = 0
    PREFIX = 1  # as libcublasLt is nvidia-cublas-cu12's
    NAME = 2  # as libcufile is nvidia-cufile-cu12's
    ONLY_SOURCE = 3  # and no system has the library


def tie(library: str, package: str) -> Tie:
    if _OF_TORCH.fullmatch(posixpath.basename(library)):
        return Tie.ONLY_SOURCE if package in ("torch", "pytorch", "libtorch") else Tie.NONE
    stem = library_stem(library)
    words = [word.removeprefix("lib") for word in re.findall(r"[a-z]+", package.lower())]
    runs = {"".join(words[a:b]) for b in range(len(words) + 1) for a in range(b)} - _GENERAL_WORDS
    plain = re.sub(r"[^a-z]", "", stem)
    if plain in runs or _PACKAGE_WORDS.get(stem) in runs:
        return Tie.NAME
    is_prefix = any(len(run) > 2 and plain.startswith(run) for run in runs)
    return Tie.PREFIX if is_prefix else Tie.NONE


class Suspect(NamedTuple):
    library: Module
    near_miss: str | None = None  # its export of the same name with other parameters


@lru_cache(maxsize=256)
def _sorted_exports(module: Module) -> list[str]:
    return sorted(module.exports)


def _neighbours(module: Module, name: str) -> list[str]:
    """Mangled names of one scope sort together, so none of the others need be demangled."""
    names = _sorted_exports(module)
    at = bisect_left(names, name)
    nearby = names[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
    return sorted(nearby, key=lambda other: -len(os.path.commonprefix([name, other])))


def _qualified(name: str) -> str:
    scope, base, _, special = parts(readable(name).replace("[abi:cxx11]", ""))
    return f"{special}{scope}::{base}"


def near_miss(library: Module, name: str) -> str | None:
    if not name.startswith(("_Z", "?")):
        return None
    wanted = _qualified(name)
    # A member function that became const, or ceased to be, sorts elsewhere.
    twin = name.replace("_ZNK", "_ZN", 1) if "_ZNK" in name else name.replace("_ZN", "_ZNK", 1)
    nearby = (*_neighbours(library, name), *_neighbours(library, twin))
    return next((other for other in nearby if other != name and _qualified(other) == wanted), None)


def with_near_miss(name: str, libraries: Iterable[Module]) -> Suspect | None:
    found = (Suspect(library, near_miss(library, name)) for library in libraries)
    return next((suspect for suspect in found if suspect.near_miss), None)


def with_family(name: str, libraries: Iterable[Module], unseen: set[str]) -> Suspect | None:
    """The library whose own names are most like it. `unseen` are those that might have it too."""
    family = group(name)
    word = family.strip("_*:").lower()
    if family in _NO_FAMILY or any(library_stem(other).startswith(word) for other in unseen):
        return None

    def likeness(library: Module) -> int:
        relatives = [other for other in _neighbours(library, name) if group(other) == family]
        if unseen:
            # Any library has inline copies of what it uses, and a short C prefix says little.
            is_named = family.endswith("::") or library_stem(library.file.name).startswith(word)
            relatives = [
                r for r in relatives if is_named and library.exports[r][0].binding != "weak"
            ]
        return len(os.path.commonprefix([name, relatives[0]])) if relatives else 0

    best = max(libraries, key=likeness, default=None)
    return Suspect(best) if best and likeness(best) else None


def import_name(path: str) -> str:
    """What a user imports to load the module at this path of site-packages."""
    *folders, name = path.split("/")
    public: list[str] = []
    for folder in folders:
        if public and (folder.startswith(("_", ".")) or folder in ("lib", "libs", "bin")):
            break
        public.append(folder)
    return ".".join(public) or name.partition(".")[0]


def is_main_extension(file_name: str, package: str) -> bool:
    """Whether it is named like the one without which a package cannot be imported."""
    name = file_name.partition(".")[0].strip("_")
    return name in (package.rpartition(".")[2], "C", "core", "lib", "multiarray_umath")
