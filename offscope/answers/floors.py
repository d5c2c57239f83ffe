"""What a build needs of the system: one floor for all its modules."""

from collections.abc import Iterator
from typing import NamedTuple

from offscope.answers.loading.outcome import Loading
from offscope.names.versions import Version
from offscope.platforms.knowledge import windows
from offscope.platforms.knowledge.platforms import Level, Platform, level_of
from offscope.platforms.loaders.dyld import slices_in_use
from offscope.platforms.loaders.layout import Module


class Need(NamedTuple):
    level: Level
    name: str  # such as GLIBC_2.34
    module: Module
    library: str | None = None


def needs_of(loading: Loading, module: Module) -> Iterator[Need]:
    """The lowest system, and the versions that it asks of libraries which the build does not hold."""
    file = module.file
    if file.format == "pe":
        yield from _of_windows(loading, module)
    elif file.format == "mach-o" and (lowest := _lowest_macos(module)):
        yield Need(Level(Platform.MACOS, lowest), f"macOS {lowest}", module)
    asked = {(item.library, item.version) for item in file.imports if item.version}
    asked.update((name, v) for name, versions in file.needed_versions.items() for v in versions)
    libraries = loading.needs(module)
    for library, version in asked:
        held = library in libraries and libraries[library].module
        if not held and (step := level_of(version or "")):
            yield Need(step, version or "", module, library)


def _lowest_macos(module: Module) -> Version | None:
    """A wheel for one processor asks nothing for the other slices of a universal file."""
    used, lowest = slices_in_use(module), module.file.facts.lowest_system
    if len(used) == 1 and used[0].platform == "macOS":
        lowest = used[0].lowest_system
    return Version(lowest) if lowest else None


def _of_windows(loading: Loading, module: Module) -> Iterator[Need]:
    file = module.file
    if lowest := file.facts.lowest_system:
        yield Need(Level(Platform.WINDOWS, Version(lowest)), f"Windows {lowest}", module)
    toolset, delayed = windows.toolset(file), file.delayed_libraries
    for name, found in loading.needs(module).items():
        if found.module or name in delayed or (module.in_wheel and windows.comes_with_python(name)):
            continue
        if version := windows.first_with_api_set(name):
            yield Need(Level(Platform.WINDOWS, version), name, module, name)
        elif toolset and windows.is_runtime(name):
            yield Need(Level(Platform.VISUAL_CPP, toolset), f"Visual C++ {toolset}", module, name)


def floors(loading: Loading) -> dict[str, list[Need]]:
    """For each scale, such as glibc's versions, each module's highest need, the highest first."""
    found: dict[str, dict[Module, Need]] = {}
    for module in loading.layout.modules:
        if not (module.given or module.is_for_other_system):
            for need in sorted(needs_of(loading, module), key=_height):
                found.setdefault(need.level.scale, {})[module] = need
    return {
        scale: sorted(needs.values(), key=_height, reverse=True) for scale, needs in found.items()
    }


def _height(need: Need) -> tuple[Version, bool, Version]:
    return need.level.version, need.name.startswith("GLIBC"), Version(need.name)
