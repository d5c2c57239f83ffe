"""What a package's tags claim of the systems, processors and Pythons that it runs on."""

import re
from typing import NamedTuple

from offscope.model import File, Package
from offscope.names.versions import Version
from offscope.platforms.knowledge import platforms
from offscope.platforms.knowledge.platforms import Platform

OLD_MANYLINUX = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}
# By how a platform tag ends.
_MACHINES = {
    "x86_64": ("x86_64",),
    "amd64": ("x86_64",),
    "i686": ("x86",),
    "win32": ("x86",),
    "aarch64": ("arm64",),
    "arm64": ("arm64",),
    "universal2": ("arm64", "x86_64"),
    "ppc64le": ("ppc64le",),
    "ppc64": ("ppc64",),
    "s390x": ("s390x",),
    "armv7l": ("arm",),
    "riscv64": ("riscv64",),
    "loongarch64": ("loongarch64",),
}
# By how it starts.
_SYSTEMS = {
    "manylinux": "Linux",
    "musllinux": "Linux",
    "linux": "Linux",
    "macosx": "macOS",
    "win": "Windows",
}
_SYSTEM_OF_FORMAT = {"elf": "Linux", "pe": "Windows", "mach-o": "macOS"}


class Python(NamedTuple):
    """The interpreters that one tag is for."""

    implementation: str  # CPython or PyPy
    version: Version  # with the stable ABI, the lowest
    is_free_threaded: bool
    is_stable: bool = False


def machines_of(tag: str) -> tuple[str, ...]:
    """Empty for a tag whose processors are not known."""
    return next((machines for end, machines in _MACHINES.items() if tag.endswith(end)), ())


def promised_machines(package: Package | None) -> set[str]:
    tags = package.platform_tags if package else []
    return {machine for tag in tags for machine in machines_of(tag)}


def system_of(platform_tag: str) -> str | None:
    return next((name for start, name in _SYSTEMS.items() if platform_tag.startswith(start)), None)


def system_needed(file: File) -> str:
    platforms = [part.platform for part in file.slices]
    if platforms and "macOS" not in platforms:
        return platforms[0]
    return _SYSTEM_OF_FORMAT[file.format]


def machines_served(file: File) -> set[str]:
    """An ARM64X DLL serves ARM processes too."""
    return {"arm64" if name.startswith("arm64") else name for name in file.machines}


def fits_system(package: Package, file: File) -> bool:
    promised = set(map(system_of, package.platform_tags))
    return not promised or None in promised or system_needed(file) in promised


def is_native(package: Package, file: File) -> bool:
    """Whether it can be loaded on any of the machines that the package is for."""
    promised = promised_machines(package)
    return fits_system(package, file) and (not promised or bool(promised & machines_served(file)))


def python_of(tag: str) -> Python | None:
    """None for a tag such as py3-none-win_amd64, which names no interpreter."""
    if not (found := re.match(r"(cp|pp)(\d)(\d+)-([^-]*)", tag)):
        return None
    kind, major, minor, abi = found.groups()
    return Python(
        implementation="CPython" if kind == "cp" else "PyPy",
        version=Version(f"{major}.{minor}"),
        is_free_threaded=bool(re.fullmatch(r"abi3t|cp\d+td?", abi)),
        is_stable=abi.startswith("abi3"),
    )


def promised_floors(package: Package | None, machine: str = "") -> dict[str, tuple[Version, str]]:
    """By platform, the oldest that the package claims to run on, and the words that claim it.

    With a `machine`, only the claims for that one count.
    """
    claims: list[tuple[Version, Platform, str]] = []
    if not package:
        return {}
    for tag in package.platform_tags:
        if machine and machines_of(tag) and machine not in machines_of(tag):
            continue
        if found := re.match(r"(manylinux|macosx)_(\d+)_(\d+)_", tag):
            platform = Platform.GLIBC if found[1] == "manylinux" else Platform.MACOS
            version = Version(f"{found[2]}.{found[3]}")
            # No ARM Mac is older than macOS 11.
            if platform is Platform.MACOS and (machine == "arm64" or tag.endswith("_arm64")):
                version = max(version, Version("11.0"))
            claims.append((version, platform, tag))
        elif legacy := OLD_MANYLINUX.get(tag.partition("_")[0]):
            claims.append((Version(legacy), Platform.GLIBC, tag))
    if package.glibc:
        claims.append((Version(package.glibc), Platform.GLIBC, f"glibc >= {package.glibc}"))
    return {platform: (version, claim) for version, platform, claim in sorted(claims, reverse=True)}


def users_floor(package: Package | None, scale: str) -> Version | None:
    """What all who can install the package have at least, though it may not say so itself."""
    promised = promised_floors(package)
    if scale in promised:
        return promised[scale][0]
    if not package or not package.tags:
        return None
    if scale == Platform.GCC and Platform.GLIBC in promised:
        return platforms.gcc_with(promised[Platform.GLIBC][0])
    pythons = [python.version for tag in package.tags if (python := python_of(tag))]
    if scale == Platform.WINDOWS and pythons:
        return platforms.windows_with(min(pythons))
    return None
