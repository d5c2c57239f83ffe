"""What a module has, besides its libraries and imports, that stops it or harms its process."""

from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from offscope.answers.loading.outcome import Loading
from offscope.model import Slice
from offscope.names.versions import Version
from offscope.platforms.knowledge import macos, windows
from offscope.platforms.loaders.dyld import slices_in_use
from offscope.platforms.loaders.layout import Module


class Trait(Enum):
    """The value is the finding's subject. Those of dyld are keys of `macos.toml` too."""

    REPEATED_RPATH = "repeated LC_RPATH"
    REPEATED_LIBRARY = "repeated library"
    NO_UUID = "no LC_UUID"
    NO_LIBRARY = "no library"
    UNSIGNED = "no signature"
    STALE_SIGNATURE = "stale signature"
    CPU_LEVEL = "CPU level"
    FAST_MATH = "fast-math"
    OLD_RUNTIME = "old Visual C++ runtime"
    MUTEX_CRASH = "std::mutex with an old Visual C++ runtime"


class Hazard(NamedTuple):
    trait: Trait
    module: Module
    certain: bool = False  # a loader that is in wide use refuses it
    name: str = ""  # the path or library that is repeated, the CPU level, or the runtime's DLL
    has: Version | None = None  # the SDK, or the runtime that the build ships
    limit: Version | None = None  # the first SDK with which it is refused, or the runtime it needs


def hazards(loading: Loading) -> Iterator[Hazard]:
    for module in loading.layout.modules:
        if module.given or module.is_for_other_system:
            continue
        if module.file.format == "elf":
            yield from _processor(module)
        elif module.file.format == "pe":
            yield from _shipped_runtime(loading, module)
        for part in slices_in_use(module):
            # Code for a phone is signed, and checked, when an app is made of it.
            if part.platform == "macOS":
                yield from _load_commands(module, part)
                yield from _signature(module, part)


def _processor(module: Module) -> Iterator[Hazard]:
    facts = module.file.facts
    # glibc looks in such a folder only on a CPU that has the level.
    if facts.cpu_level and "glibc-hwcaps/" not in module.path:
        yield Hazard(Trait.CPU_LEVEL, module, name=facts.cpu_level)
    # A program may choose the mode of its own process.
    if facts.flushes_subnormals and not module.is_program:
        yield Hazard(Trait.FAST_MATH, module)


def _load_commands(module: Module, part: Slice) -> Iterator[Hazard]:
    faults = [(Trait.REPEATED_RPATH, path) for path in _repeated(part.search_paths)]
    faults += [(Trait.REPEATED_LIBRARY, name) for name in _repeated(part.needed)]
    if not part.has_uuid:
        faults.append((Trait.NO_UUID, ""))
    if not part.needed:
        faults.append((Trait.NO_LIBRARY, ""))
    sdk = Version(part.sdk) if part.sdk else None
    for trait, name in faults:
        first = macos.refusing_sdk(trait.value, module.is_program)
        certain = bool(sdk and first and sdk >= first)
        # Linkers add libSystem by themselves, so a newer SDK would mend that fault, not show it.
        if certain or trait is not Trait.NO_LIBRARY:
            yield Hazard(trait, module, certain, name, has=sdk, limit=first)


def _repeated(names: tuple[str, ...]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _signature(module: Module, part: Slice) -> Iterator[Hazard]:
    if part.signature == "stale":
        yield Hazard(Trait.STALE_SIGNATURE, module, certain=True)
    elif part.signature == "none":
        # Anything but a wheel may still be signed on its way to its users.
        yield Hazard(Trait.UNSIGNED, module, certain=module.in_wheel)


def _shipped_runtime(loading: Loading, module: Module) -> Iterator[Hazard]:
    """A runtime that the build does not ship is a floor instead."""
    for name, found in loading.needs(module).items():
        if not (found.module and windows.is_runtime(name)):
            continue
        if not (shipped := windows.toolset(found.module.file)):
            continue
        own, first = windows.toolset(module.file), windows.first_with_constant_mutexes()
        if shipped < first and windows.locks_constant_mutexes_with(module.file) == name:
            yield Hazard(Trait.MUTEX_CRASH, module, name=name, has=shipped, limit=first)
        elif own and windows.is_too_old(shipped, for_toolset=own):
            yield Hazard(Trait.OLD_RUNTIME, module, name=name, has=shipped, limit=own)
