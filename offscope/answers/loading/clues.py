"""What names suggest, where the tables alone cannot tell whether something will load."""

import re
from functools import lru_cache

from offscope.answers.loading.failure import Certainty, Clue, Judgement
from offscope.model import Package
from offscope.names.cxx import group, parts
from offscope.names.demangle import readable
from offscope.names.paths import library_stem
from offscope.platforms.loaders.elf import is_relative, search_entries
from offscope.platforms.loaders.layout import Module
from offscope.platforms.loaders.process import Process, Reach

_NO_FAMILY = ("(other)", "(global C++)", "std::")
_STRING = "std::basic_string<char, std::char_traits<char>, std::allocator<char>>"


def needs_device_link(name: str) -> bool:
    """nvcc's `-rdc` code calls this function, which only the device link defines."""
    return name.startswith("__cudaRegisterLinkedBinary_")


def has_new_string_abi(name: str) -> bool:
    return "7__cxx11" in name or "B5cxx11" in name


def string_abi_neutral(name: str) -> str:
    """The same text for a name under either setting of `_GLIBCXX_USE_CXX11_ABI`."""
    text = readable(name).replace("__cxx11::", "").replace("[abi:cxx11]", "")
    return text.replace("> >", ">>").replace("> >", ">>").replace(_STRING, "std::string")


@lru_cache(maxsize=64)
def _by_neutral_name(module: Module) -> dict[str, str]:
    return {string_abi_neutral(name): name for name in module.exports if name.startswith("_Z")}


def other_string_abi(process: Process, module: Module, name: str) -> Module | None:
    """The library that has this name under the other setting of `_GLIBCXX_USE_CXX11_ABI`."""
    if not name.startswith("_Z"):
        return None
    for library in _asked_for(process, module):
        other = _by_neutral_name(library).get(string_abi_neutral(name))
        if other and has_new_string_abi(other) != has_new_string_abi(name):
            return library
    return None


def _asked_for(process: Process, module: Module) -> list[Module]:
    found = (need.module for need in process.needs[module].values())
    return [library for library in found if library and library in process.order]


def _qualified(name: str) -> str:
    scope, base, _, special = parts(readable(name))
    return f"{special}{scope}::{base}"


@lru_cache(maxsize=64)
def _families(module: Module) -> frozenset[str]:
    """Inline copies are left out, since a library has those of everything that it uses."""
    own = (export.bare for export in module.file.exports if export.binding == "global")
    return frozenset(map(group, own)) - frozenset(_NO_FAMILY)


@lru_cache(maxsize=64)
def _functions(module: Module) -> frozenset[str]:
    own = (export.bare for export in module.file.exports if export.binding == "global")
    return frozenset(_qualified(name) for name in own if name.startswith("_Z"))


def probably_meant(process: Process, module: Module, name: str) -> Judgement | None:
    """Whether an import that nothing supplies seems to have been meant for a library of the build."""
    libraries = _asked_for(process, module)
    stems = tuple(
        library_stem(library.file.facts.soname or library.file.name) for library in libraries
    )
    # A relative of those libraries, such as another driver, may be what supplies it.
    if any(library_stem(other).startswith(stems) for other in process.unknown_libraries):
        return None
    family = group(name)
    for library, stem in zip(libraries, stems, strict=True):
        if family.strip("_*:").lower() == stem and not process.layout.definers.get(name):
            return Judgement(Certainty.PROBABLE, Clue.NAMED_LIKE, (library.file.name,))
        alike = name.startswith("_Z") and (family in _families(library) or family == "(global C++)")
        if alike and _qualified(name) in _functions(library):
            return Judgement(Certainty.PROBABLE, Clue.OTHER_PARAMETERS, (library.file.name,))
    return None


def named_like_the_build(process: Process, module: Module, name: str) -> bool:
    if process.layout.definers.get(name):
        return not process.unknown_libraries
    outside = (library_stem(other) for other in process.unknown_libraries)
    family = group(name)
    if any(stem.startswith(family.strip("_*:").lower()) for stem in outside):
        return False
    return any(family in _families(library) for library in _asked_for(process, module))


def declared_by(package: Package | None, library: str) -> str | None:
    """The declared dependency that a library is named like. No metadata lists files."""
    stem = re.sub(r"[^a-z0-9]", "", library_stem(library))
    if not package or not stem:
        return None
    for name in package.requires:
        words = [word.removeprefix("lib") for word in re.findall(r"[a-z][a-z+]*", name.lower())]
        words = [word.rstrip("+") for word in words if word not in ("", "lib", "python", "py")]
        whole = "".join(words)
        if stem in (*words, whole) or (len(stem) > 2 and stem in whole):
            return name
        if any(len(word) > 2 and stem.startswith(word) for word in words):
            return name
    return None


def comes_from_a_dependency(process: Process, module: Module, library: str) -> bool:
    """Whether the package declares it, or a wheel's search path leads into another package."""
    if declared_by(module.package, library):
        return True
    needs = process.needs[module].values()
    leaves = any(
        is_relative(entry) and re.search(r"\.\./\w[\w-]*/", entry)
        for entry in search_entries(module)
    )
    return module.in_wheel and leaves and any(found.reach is Reach.OUTSIDE for found in needs)
