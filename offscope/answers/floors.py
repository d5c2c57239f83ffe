"""What a build needs of the system: one floor for all its modules."""

from collections.abc import Iterator
from typing import NamedTuple

from offscope.answers.loading.outcome import Loading
from offscope.names.versions import Version
from offscope.platforms.knowledge.platforms import Level, Platform, level_of
from offscope.platforms.loaders.layout import Module


class Need(NamedTuple):
    level: Level
    name: str  # such as GLIBC_2.34
    module: Module
    library: str | None = None


def needs_of(loading: Loading, module: Module) -> Iterator[Need]:
    """The versions that it asks of libraries which the build does not hold."""
    file = module.file
    if file.facts.lowest_system:
        system = Platform.WINDOWS if file.format == "pe" else Platform.MACOS
        level = Level(system, Version(file.facts.lowest_system))
        yield Need(level, f"{system} {level.version}", module)
    asked = {(item.library, item.version) for item in file.imports if item.version}
    asked.update((name, v) for name, versions in file.needed_versions.items() for v in versions)
    libraries = loading.needs(module)
    for library, version in asked:
        held = library in libraries and libraries[library].module
        if not held and (step := level_of(version or "")):
            yield Need(step, version or "", module, library)


def floors(loading: Loading) -> dict[str, list[Need]]:
    """By scale, each module's highest need, the highest first."""
    found: dict[str, dict[Module, Need]] = {}
    for module in loading.layout.modules:
        if not module.given:
            for need in sorted(needs_of(loading, module), key=_height):
                found.setdefault(need.level.scale, {})[module] = need
    return {
        scale: sorted(needs.values(), key=_height, reverse=True) for scale, needs in found.items()
    }


def _height(need: Need) -> tuple[Version, bool, Version]:
    return need.level.version, need.name.startswith("GLIBC"), Version(need.name)
