"""What Windows has of its own, and what Visual C++'s runtime must be for the code that uses it."""

import re
from functools import cache

from offscope.model import File
from offscope.names.paths import without_tags
from offscope.names.versions import Version
from offscope.platforms import knowledge


@cache
def _system_dlls() -> frozenset[str]:
    return frozenset(knowledge.text("windows_dlls.txt").partition("\n")[2].split())


def is_system_dll(name: str) -> bool:
    return name.lower() in _system_dlls()


@cache
def _api_sets() -> dict[str, str]:
    rows = knowledge.table("api_sets").items()
    return {name: version for version, names in rows for name in names.split()}


def first_with_api_set(dll: str) -> Version | None:
    """Those of the C runtime say nothing, since an update brings them to every Windows."""
    found = re.fullmatch(r"api-ms-win-(?!crt-|downlevel-)(.+)\.dll", dll.lower())
    return Version(_api_sets().get(found[1], "10.0")) if found else None


def is_runtime(dll: str) -> bool:
    """Whether it is of the Visual C++ runtime that all releases since 2015 share, under any name."""
    return bool(re.match(r"(?:vcruntime|msvcp|vcomp|concrt)140[._-]", dll.lower()))


def comes_with_python(dll: str) -> bool:
    return dll.lower() in knowledge.table("platforms")["visual_cpp"]["with_python"]


def toolset(file: File) -> Version | None:
    """The release of Visual C++ that linked a file. That of a runtime DLL is the runtime's own."""
    version = file.facts.linker_version or ""
    return Version(version) if file.format == "pe" and version.startswith("14.") else None


def is_too_old(runtime: Version, for_toolset: Version) -> bool:
    """As in delvewheel, only the tens count: toolset 14.41 came with runtime 14.40."""
    runtime_minor, toolset_minor = ((*version, 0)[1] for version in (runtime, for_toolset))
    return runtime_minor // 10 < toolset_minor // 10


def first_with_constant_mutexes() -> Version:
    return Version(knowledge.table("platforms")["visual_cpp"]["constant_mutexes"])


def locks_constant_mutexes_with(file: File) -> str | None:
    """The DLL that it asks to lock mutexes which that DLL never set up, as newer headers do."""
    names = {
        item.name: item.library
        for item in file.imports
        if item.name in ("_Mtx_lock", "_Mtx_init_in_situ")
    }
    library, own = names.get("_Mtx_lock"), toolset(file)
    if not library or "_Mtx_init_in_situ" in names or (own and own < first_with_constant_mutexes()):
        return None
    return library if without_tags(library.lower()) == "msvcp140.dll" else None
