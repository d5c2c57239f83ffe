"""What a wheel's file name says of the machines and Pythons that can install it."""

import posixpath
import re
from functools import cache
from typing import NamedTuple

from offscope.names.versions import Version

# The version in a platform tag is a floor. Raising it does not make a wheel another wheel.
_PLATFORM = re.compile(r"(manylinux|musllinux|macosx|ios|android)(?:1|201\d|(?:_\d+){1,2})_(.+)")
_PYTHON = re.compile(r"([a-z]+)(\d)_?(\d*)")


class Audience(NamedTuple):
    """One kind of machine with one kind of Python."""

    interpreter: str  # cp311, py3
    abi: str  # cp311, abi3, none
    system: str  # manylinux, musllinux, macosx, win; or any
    processor: str

    def includes(self, other: "Audience") -> bool:
        """Whether all the users of `other` can install a wheel that is made for this."""
        on_machine = self.system in ("any", other.system) and self.processor in (
            "",
            other.processor,
        )
        return on_machine and self.includes_python(other)

    def includes_python(self, other: "Audience") -> bool:
        if (self.interpreter, self.abi) == (other.interpreter, other.abi):
            return True
        (kind, lowest), (other_kind, version) = (
            _python(self.interpreter),
            _python(other.interpreter),
        )
        if self.abi == "abi3":
            # A free-threaded Python does not have the stable ABI.
            return other_kind == "cp" and lowest <= version and not other.abi.endswith("t")
        if self.abi != "none":
            return False
        if kind == "py":
            return lowest[0] == version[0] and lowest <= version
        return self.interpreter == other.interpreter


class WheelName(NamedTuple):
    project: str
    audiences: frozenset[Audience]

    def serves_users_of(self, other: "WheelName") -> bool:
        return self.project == other.project and all(
            any(own.includes(wanted) for own in self.audiences) for wanted in other.audiences
        )

    def fits(self, other: "WheelName") -> bool:
        """Whether somebody can install both."""
        return any(_overlap(own, theirs) for own in self.audiences for theirs in other.audiences)


def _overlap(one: Audience, other: Audience) -> bool:
    """One may be for more Pythons and the other for more machines, so each is tried by itself."""
    machines = {(one.system, one.processor), (other.system, other.processor)} - {("any", "")}
    # A Linux wheel that names no C library was built for the machine at hand.
    if {system for system, _ in machines} in ({"linux", "manylinux"}, {"linux", "musllinux"}):
        machines = {("linux", processor) for _, processor in machines}
    return len(machines) < 2 and (one.includes_python(other) or other.includes_python(one))


@cache
def _python(interpreter: str) -> tuple[str, Version]:
    found = _PYTHON.fullmatch(interpreter)
    return (found[1], Version(f"{found[2]}.{found[3]}")) if found else (interpreter, Version(""))


def _machines(platform: str) -> list[tuple[str, str]]:
    if found := _PLATFORM.fullmatch(platform):
        system, processor = found[1], found[2]
    elif platform == "win32":
        system, processor = "win", "x86"
    else:
        system, _, processor = platform.partition("_")
    processors = ["arm64", "x86_64"] if processor == "universal2" else [processor]
    return [(system, each) for each in processors]


@cache
def wheel_name(path: str) -> WheelName | None:
    """None if an installer would not take the file's name for that of a wheel."""
    from packaging.utils import parse_wheel_filename

    try:
        project, _, _, tags = parse_wheel_filename(posixpath.basename(path))
    except ValueError:
        return None
    audiences = (
        Audience(tag.interpreter, tag.abi, system, processor)
        for tag in tags
        for system, processor in _machines(tag.platform)
    )
    return WheelName(project, frozenset(audiences))
