"""What OpenCL's loader does with each .icd file. It passes over a broken one without a word."""

from __future__ import annotations

import ntpath
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from offscope.answers.loading.failure import Failure
from offscope.answers.loading.outcome import Loading
from offscope.model import File
from offscope.platforms.knowledge.libraries import Origin, origin_of
from offscope.platforms.loaders.layout import Layout, Module

# The loader asks the first for the second, and ocl-icd also takes the second by itself.
_ENTRY_POINTS = ("clGetExtensionFunctionAddress", "clIcdGetPlatformIDsKHR")


class IcdFault(Enum):
    NOT_FOUND = auto()
    DOES_NOT_LOAD = auto()
    NO_ENTRY_POINT = auto()


class BrokenIcd(NamedTuple):
    file: File
    library: str  # as the file names it
    fault: IcdFault
    evidence: str = ""  # where a library of that name is, or the loader's error


def broken_icds(
    icds: Sequence[File], loading: Loading, failures: Sequence[Failure]
) -> Iterator[BrokenIcd]:
    layout = loading.layout
    for file in icds:
        name = file.facts.icd_library or ""
        held = layout.named(ntpath.basename(name))
        library = _named_library(layout, name, held)
        if library:
            yield from _unusable(file, name, library, loading, failures)
        elif layout.whole and (held or _must_be_inside(layout, name)):
            elsewhere = held[0][1].file.path if held else ""
            yield BrokenIcd(file, name, IcdFault.NOT_FOUND, elsewhere)


def _named_library(layout: Layout, name: str, held: list[tuple[str, Module]]) -> Module | None:
    if not name.startswith("/"):
        return held[0][1] if held else None
    folder, file_name = name.lstrip("/").rpartition("/")[::2]
    if exact := layout.at(f"{layout.real_folder(folder)}/{file_name}"):
        return exact
    environment = layout.build.environment
    if environment and environment.location == "/":
        return None
    # The input may be any prefix, so only the end of the path is known.
    root = f"{environment.location.lstrip('/')}/" if environment else ""
    for path, module in held:
        if name.endswith("/" + path.removeprefix(root or module.prefix)):
            return module
    return None


def _must_be_inside(layout: Layout, name: str) -> bool:
    """A GPU's driver is out of sight, unless this machine was looked at."""
    environment = layout.build.environment
    if not environment:
        return False
    sees_drivers = environment.system_folders and environment.location != "/"
    return bool(sees_drivers) or origin_of(name) is not Origin.DRIVER


def _unusable(
    file: File, name: str, library: Module, loading: Loading, failures: Sequence[Failure]
) -> Iterator[BrokenIcd]:
    if not (library.file.is_module and library.file.whole("exports")):
        return  # That is a gap.
    if not any(entry in library.exports for entry in _ENTRY_POINTS):
        yield BrokenIcd(file, name, IcdFault.NO_ENTRY_POINT)
        return
    is_environment = bool(loading.layout.build.environment)
    modules = loading.start(library).order
    for failure in failures:
        # In an environment, even a library that the system lacks is sure to stop a driver.
        is_sure = failure.is_certain or (is_environment and not failure.item)
        if is_sure and failure.module in modules:
            yield BrokenIcd(file, name, IcdFault.DOES_NOT_LOAD, failure.error)
            return
