"""What a package's tags and file names promise, against what it holds."""

import posixpath
import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

from offscope.answers import floors
from offscope.answers.loading import clues
from offscope.answers.loading.outcome import Loading
from offscope.grouping import grouped
from offscope.model import File, Package
from offscope.names.paths import has_repair_hash, python_tag
from offscope.names.versions import Version
from offscope.platforms.knowledge import platforms
from offscope.platforms.knowledge.libraries import Origin, is_python_api, origin_of
from offscope.platforms.knowledge.platforms import Level, Platform
from offscope.platforms.loaders.layout import Module

_OLD_MANYLINUX = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}
_MACHINES = {
    "x86_64": "x86_64",
    "amd64": "x86_64",
    "i686": "x86",
    "win32": "x86",
    "aarch64": "arm64",
}
_MACHINES |= {"arm64": "arm64", "ppc64le": "ppc64le", "s390x": "s390x", "armv7l": "arm"}
INIT_PREFIXES = ("PyInit_", "PyInitU_", "PyModExport_", "PyModExportU_")


class Promise(Enum):
    FLOOR = auto()
    C_LIBRARY = auto()
    MACHINE = auto()
    PYTHON = auto()
    STABLE_ABI = auto()
    INIT = auto()
    LEFT_OUT = auto()


class Breach(NamedTuple):
    promise: Promise
    module: Module
    subject: str
    promised: str
    certain: bool  # else the loader may still succeed
    needed: Level | None = None  # the floor that it has, or the Python whose stable ABI it leaves
    names: tuple[str, ...] = ()  # the imports that the stable ABI lacks
    error: str = ""  # in the words of the loader or of Python


def promised_floors(package: Package | None) -> dict[str, tuple[Version, str]]:
    """By platform, the oldest that the package claims to run on, and the words that claim it."""
    claims: list[tuple[Version, Platform, str]] = []
    if not package:
        return {}
    for tag in package.platform_tags:
        if found := re.match(r"(manylinux|macosx)_(\d+)_(\d+)_", tag):
            platform = Platform.GLIBC if found[1] == "manylinux" else Platform.MACOS
            version = Version(f"{found[2]}.{found[3]}")
            # No ARM Mac is older than macOS 11.
            if tag.endswith("_arm64"):
                version = max(version, Version("11.0"))
            claims.append((version, platform, tag))
        elif legacy := _OLD_MANYLINUX.get(tag.partition("_")[0]):
            claims.append((Version(legacy), Platform.GLIBC, tag))
    claims += [
        (platforms.gcc_with(v), Platform.GCC, tag)
        for v, kind, tag in claims
        if kind is Platform.GLIBC
    ]
    if package.glibc:
        claims.append((Version(package.glibc), Platform.GLIBC, f"glibc >= {package.glibc}"))
    return {platform: (version, claim) for version, platform, claim in sorted(claims, reverse=True)}


def is_extension(file: File) -> bool:
    """Whether Python can import it."""
    names = filter(None, map(attrgetter("name"), file.exports))
    return file.is_module and any(map(str.startswith, names, repeat(INIT_PREFIXES)))


def breaches(loading: Loading) -> Iterator[Breach]:
    own = [module for module in loading.layout.modules if not module.given]
    for module in own:
        yield from _init_function(loading, module)
    for package, modules in grouped(own, lambda module: module.package).items():
        if package:
            # What an import or a command loads must work. The rest may be loaded only on request.
            entries = [m for m in modules if m.is_program or is_extension(m.file)]
            essential = {
                other
                for m in entries
                for other in (loading.processes.get(m) or loading.start(m)).order
            }
            yield from _floor(loading, package, modules, essential)
            if package.tags:
                yield from _machine(package, modules)
                yield from _python(package, [m for m in entries if not m.is_program])
            if package.tags and loading.layout.whole:
                yield from _libraries(loading, package, modules)


def _init_function(loading: Loading, module: Module) -> Iterator[Breach]:
    file = module.file
    uses_python = any(is_python_api(item.name or "") for item in file.imports)
    named_so = python_tag(file.name) or file.name.endswith(".pyd")
    # Libraries that are only opened with ctypes are often named like extensions.
    if not (named_so and uses_python and file.whole("exports")) or module in loading.linked:
        return
    name = file.name.partition(".")[0]
    name = posixpath.basename(file.folder) if name == "__init__" else name
    wanted = [prefix + name for prefix in INIT_PREFIXES]
    # A lone file may be called anything.
    renamed = loading.layout.build.single and is_extension(file)
    if (
        name.isascii()
        and name.isidentifier()
        and not renamed
        and module.exports.keys().isdisjoint(wanted)
    ):
        error = f"dynamic module does not define module export function ({wanted[0]})"
        yield Breach(Promise.INIT, module, wanted[0], "exported", certain=True, error=error)


def _floor(
    loading: Loading, package: Package, modules: list[Module], essential: set[Module]
) -> Iterator[Breach]:
    promised = promised_floors(package)
    above: dict[str, dict[Module, floors.Need]] = {}
    for module in modules:
        for need in sorted(
            floors.needs_of(loading, module), key=lambda need: (need.level, need.name)
        ):
            if need.level.scale in promised and need.level.version > promised[need.level.scale][0]:
                above.setdefault(need.level.scale, {})[module] = need
    for scale, needs in above.items():
        for module, need in needs.items():
            # A newer libstdc++ is often at hand, as in a conda environment. macOS goes on to load
            # a library that was built for a later release, which works unless it uses what is new.
            certain = scale == Platform.GLIBC and (
                module in essential or len(needs) == len(modules)
            )
            claim = promised[scale][1]
            yield Breach(Promise.FLOOR, module, need.name, claim, certain, needed=need.level)


def _machine(package: Package, modules: list[Module]) -> Iterator[Breach]:
    tags = package.platform_tags
    promised = {machine for tag in tags for end, machine in _MACHINES.items() if tag.endswith(end)}
    if any(tag.endswith("universal2") for tag in tags):
        promised |= {"arm64", "x86_64"}

    def fits(file: File) -> bool:
        return promised <= {"arm64" if m.startswith("arm64") else m for m in file.machines}

    wrong = [module for module in modules if not fits(module.file)]
    for module in wrong:
        # Wheels often carry helper programs for several machines.
        if is_extension(module.file) or (len(wrong) == len(modules) and not module.is_program):
            machine = module.file.facts.machine or ""
            yield Breach(Promise.MACHINE, module, machine, tags[0], certain=True)


def _python(package: Package, extensions: list[Module]) -> Iterator[Breach]:
    interpreters = sorted(
        {Version(f"{m[1]}.{m[2]}") for tag in package.tags if (m := re.match(r"cp(\d)(\d+)-", tag))}
    )
    if not interpreters:
        return
    tag, lowest = package.tags[0], Level("Python", interpreters[0])
    stable = any("-abi3-" in tag for tag in package.tags)
    by_name = grouped(
        extensions, lambda module: (module.file.folder, module.file.name.partition(".")[0])
    )
    for variants in by_name.values():
        tied = {module: version for module in variants if (version := _tied_to(module.file))}
        if len(tied) == len(variants) and (stable or set(tied.values()).isdisjoint(interpreters)):
            for module, version in tied.items():
                yield Breach(Promise.PYTHON, module, f"Python {version}", tag, certain=True)
    if not stable:
        return
    for module in extensions:
        if names := tuple(_outside_stable_abi(module.file, lowest.version)):
            yield Breach(
                Promise.STABLE_ABI, module, "abi3", tag, certain=False, needed=lowest, names=names
            )


def _tied_to(file: File) -> Version | None:
    """The one Python release that a file's name or its link to the interpreter binds it to."""
    names = python_tag(file.name), *(name.lower() for name in file.needed)
    found = (re.match(r"(?:cpython-|cp|(?:lib)?python)(3)\.?(\d+)", name) for name in names)
    return next((Version(f"{match[1]}.{match[2]}") for match in found if match), None)


def _outside_stable_abi(file: File, python: Version) -> list[str]:
    import abi3info

    entries = *abi3info.FUNCTIONS.values(), *abi3info.DATAS.values()
    stable = {e.symbol.name for e in entries if (e.added.major, e.added.minor) <= python}
    imported = (item.name or "" for item in file.imports if not item.weak)
    return sorted(name for name in imported if is_python_api(name) and name not in stable)


def _libraries(loading: Loading, package: Package, modules: list[Module]) -> Iterator[Breach]:
    """A wheel holds the libraries that it needs, but for those that its tag lets it leave out."""
    tag = package.platform_tags[0]
    other_libc = {"manyl": Origin.MUSL, "musll": Origin.GLIBC}.get(tag[:5])
    for module in modules:
        process = loading.home[module]
        absent = [name for name, found in loading.needs(module).items() if not found.module]
        for name in absent:
            if origin_of(name) is other_libc and name.startswith("libc."):
                yield Breach(Promise.C_LIBRARY, module, name, tag, certain=True)
        delayed = {i.library for i in module.file.imports if i.delay} - {
            i.library for i in module.file.imports if not i.delay
        }
        unknown = [
            name
            for name in absent
            if not process.from_system(name)
            and origin_of(name) is not Origin.MSVC
            and name not in delayed
            and not process.is_optional(module, name)
        ]
        # A dependency's other libraries are seldom named like it.
        borrows = any(clues.comes_from_a_dependency(process, module, name) for name in unknown)
        for name in unknown:
            error = process.not_found(name, loading.needs(module)[name])
            if has_repair_hash(name):
                # Only the wheel that gave it this name can have it.
                others = any(not has_repair_hash(other) for other in unknown)
                yield Breach(
                    Promise.LEFT_OUT, module, name, tag, not (borrows and others), error=error
                )
            elif not borrows and not tag.startswith("linux_"):
                yield Breach(Promise.LEFT_OUT, module, name, tag, certain=False, error=error)
