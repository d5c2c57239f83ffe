"""What a package's file name says of its project, and of the machines and Pythons that install it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from offscope.names.paths import PACKAGE_FILES
from offscope.names.versions import Version

ANY = "any"
# The version in a platform tag is a floor. Raising it does not make a wheel another wheel.
SYSTEM_AND_FLOOR = re.compile(r"(manylinux|musllinux|macosx|ios|android)(?:1|201\d|(?:_\d+){1,2})_")
_LINUXES = ("manylinux", "musllinux")
_PYTHON = re.compile(r"([a-z]+)(\d)_?(\d*)")
_CONDA_SUBDIR = re.compile(r"(linux|osx|win|freebsd|emscripten|wasi|zos)-(\w+)")
_CONDA_NOISE = re.compile(r"(?:pyh|h|g)[0-9a-f]{7,}|(?:^|_)\d+$")  # hashes and the build number
_RPM_DISTRIBUTION = re.compile(r"\.((?:el|fc|amzn|azl|lp|sle[sd]?|mga)\d+)")


class Audience(NamedTuple):
    """One kind of machine with one kind of Python."""

    interpreter: str  # cp311, py3; empty where Python does not matter
    abi: str  # cp311, abi3, none; of a conda package its flavour, such as cuda
    system: str  # manylinux, musllinux, macosx, win, el9; or any
    processor: str  # empty for any

    def includes(self, other: "Audience") -> bool:
        """Whether all the users of `other` can install a package that is made for this."""
        return self.includes_machine(other) and self.includes_python(other)

    def includes_machine(self, other: "Audience") -> bool:
        systems = {self.system, other.system}
        # A Linux wheel that names no C library was built for the machine at hand.
        is_same = len(systems) == 1 or systems in ({"linux", name} for name in _LINUXES)
        return (is_same or self.system == ANY) and self.processor in ("", other.processor)

    def includes_python(self, other: "Audience") -> bool:
        if (self.interpreter, self.abi) == (other.interpreter, other.abi):
            return True
        if not self.interpreter:
            return self.abi in ("", other.abi)
        kind, lowest = python_of(self.interpreter)
        other_kind, version = python_of(other.interpreter)
        if self.abi in ("abi3", "abi3t"):
            # A free-threaded Python has a stable ABI of its own.
            is_same_build = self.abi.endswith("t") == other.abi.endswith("t")
            return other_kind == "cp" and lowest <= version and is_same_build
        if self.abi != "none":
            return False
        if kind == "py":
            return lowest[:1] == version[:1] and lowest <= version
        return self.interpreter == other.interpreter

    def overlaps(self, other: "Audience") -> bool:
        """One may be for more Pythons and the other for more machines, so each is tried by itself."""
        on_machine = self.includes_machine(other) or other.includes_machine(self)
        return on_machine and (self.includes_python(other) or other.includes_python(self))


class PackageName(NamedTuple):
    kind: str  # wheel, conda, deb or rpm
    project: str
    version: str
    # What tells it from its siblings and lasts from release to release, such as a wheel's tags.
    variant: str
    audiences: frozenset[Audience]

    def serves_users_of(self, other: "PackageName") -> bool:
        return all(map(self.serves, other.audiences))

    def serves(self, users: Audience) -> bool:
        return any(own.includes(users) for own in self.audiences)

    def fits(self, other: "PackageName") -> bool:
        """Whether somebody can install both."""
        pairs = ((own, theirs) for own in self.audiences for theirs in other.audiences)
        return self.kind == other.kind and any(own.overlaps(theirs) for own, theirs in pairs)


def users_of(name: PackageName, release: Iterable[PackageName]) -> list[Audience]:
    """A wheel for many Pythons is taken to be for each of those that some wheel of `release` names."""
    versions = (python_of(own.interpreter) for other in release for own in other.audiences)
    minors = [version[1] for kind, version in versions if kind == "cp" and version[:-1] == (3,)]
    pythons = [
        f"cp3{minor}" for minor in range(min(minors, default=0), max(minors, default=-1) + 1)
    ]

    def one_by_one(audience: Audience) -> Iterator[Audience]:
        if audience.abi in ("abi3", "none"):
            each = (audience._replace(interpreter=python, abi=python) for python in pythons)
            yield from filter(audience.includes, each)

    found = {each for own in name.audiences for each in list(one_by_one(own)) or [own]}
    return sorted(found)


@cache
def python_of(interpreter: str) -> tuple[str, Version]:
    """`cp` and 3.11 for `cp311`."""
    found = _PYTHON.fullmatch(interpreter)
    return (found[1], Version(f"{found[2]}.{found[3]}")) if found else (interpreter, Version(""))


@cache
def package_name(path: str) -> PackageName | None:
    """None if an installer would not take the file's name for that of a package."""
    folder, name = posixpath.split(path)
    for kind, pattern in PACKAGE_FILES.items():
        if not (found := re.fullmatch(pattern, name)):
            continue
        if kind == "wheel":
            return _wheel(name)
        project, version, variant = found.groups()
        if kind == "conda":
            return _conda(project, version, variant, posixpath.basename(folder))
        return _system_package(kind, project, version, variant)
    return None


def _wheel(name: str) -> PackageName | None:
    from packaging.utils import parse_wheel_filename

    try:
        project, version, _, tags = parse_wheel_filename(name)
    except ValueError:
        return None
    audiences = {
        Audience(tag.interpreter, tag.abi, system, processor)
        for tag in tags
        for system, processor in _machines(tag.platform)
    }
    # Many a wheel is tagged py2.py3 out of habit, long after its project left Python 2.
    audiences = {each for each in audiences if each.interpreter != "py2"} or audiences
    variant = "-".join(name.removesuffix(".whl").split("-")[-3:])
    return PackageName("wheel", project, str(version), variant, frozenset(audiences))


def _machines(platform: str) -> list[tuple[str, str]]:
    if found := SYSTEM_AND_FLOOR.match(platform):
        system, processor = found[1], platform[found.end() :]
    elif platform == "win32":
        system, processor = "win", "x86"
    else:
        system, _, processor = platform.partition("_")
    processors = ["arm64", "x86_64"] if processor == "universal2" else [processor]
    return [(system, each) for each in processors]


def _conda(project: str, version: str, build: str, folder: str) -> PackageName:
    """Only the folder of a channel says which machine a conda package is for."""
    variant = _CONDA_NOISE.sub("", build).strip("_")
    python = re.search(r"py(\d{2,3})", variant)
    flavour = "".join(re.findall(r"[a-z]+", re.sub(r"(?:np|py)\d+", "", variant)))
    system, processor = ANY, ""
    if found := _CONDA_SUBDIR.fullmatch(folder):
        system, processor = found.groups()
        variant = f"{variant}-{folder}".lstrip("-")
    audience = Audience(f"cp{python[1]}" if python else "", flavour, system, processor)
    return PackageName("conda", project, version, variant, frozenset([audience]))


def _system_package(kind: str, project: str, version: str, machine: str) -> PackageName:
    distribution = _RPM_DISTRIBUTION.search(version) if kind == "rpm" else None
    system = distribution[1] if distribution else ANY
    processor = "" if machine in ("all", "noarch") else machine
    variant = f"{system}.{machine}" if distribution else machine
    if distribution:
        version = version[: distribution.start()]
    audience = Audience("", "", system, processor)
    return PackageName(kind, project, version, variant, frozenset([audience]))
