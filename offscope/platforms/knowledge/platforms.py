"""Floors: the oldest glibc, C++ runtime, Windows or macOS that a build runs on."""

import re
from enum import StrEnum
from typing import NamedTuple

from offscope.names.versions import Version
from offscope.platforms import knowledge

_NUMBERED = re.compile(r"(.+?)_(\d+(?:\.\d+)*)")


class Platform(StrEnum):
    GLIBC = "glibc"
    GCC = "libstdc++"  # along with libgcc, counted in GCC releases
    WINDOWS = "Windows"
    MACOS = "macOS"
    VISUAL_CPP = "Visual C++ runtime"


class Level(NamedTuple):
    """One symbol version, as a step on its scale: a `Platform`, or its own family such as `ZLIB`."""

    scale: str
    version: Version


# Stands for the release of a version that is no number and that the tables lack. It is above all.
UNDATED = Version("9999")
UNDATED.text = "of an unknown release"


def level_of(symbol_version: str) -> Level | None:
    data = knowledge.table("platforms")
    if symbol_version in data["glibc"]:
        return Level(Platform.GLIBC, Version(data["glibc"][symbol_version]))
    if symbol_version.startswith("GLIBC_ABI_"):
        return Level(Platform.GLIBC, UNDATED)
    if not (found := _NUMBERED.fullmatch(symbol_version)):
        return None
    family, number = found[1], Version(found[2])
    if family == "GLIBC":
        return Level(Platform.GLIBC, number)
    if family == "GCC":
        return Level(Platform.GCC, Version(str(number[0])) if number[0] > 4 else Version("4.8"))
    if family not in ("GLIBCXX", "CXXABI"):
        return Level(family, number)
    rows = [(name.partition("_"), Version(release)) for name, release in data["gcc"].items()]
    releases = [
        release for (own, _, last), release in rows if own == family and number <= Version(last)
    ]
    # A version that the table lacks is from a later release than all that it has.
    return Level(Platform.GCC, min(releases, default=Version(str(max(r for _, r in rows)[0] + 1))))


def gcc_with(glibc: Version) -> Version:
    """The oldest C++ runtime of the systems that have this glibc."""
    rows = knowledge.table("platforms")["distributions"]
    able = [Version(row["gcc"]) for row in rows if Version(row["glibc"]) >= glibc]
    return min(able, default=Version(rows[-1]["gcc"]))


def windows_with(python: Version) -> Version | None:
    """The oldest Windows that this Python runs on."""
    rows = knowledge.table("platforms")["python"]["windows"].items()
    return max(
        (Version(lowest) for first, lowest in rows if python >= Version(first)), default=None
    )


def systems_with(level: Level) -> list[str]:
    """The distributions that meet a floor of glibc or libstdc++, the oldest first."""
    key = {Platform.GLIBC.value: "glibc", Platform.GCC.value: "gcc"}.get(level.scale)
    if not key:
        return []
    rows = knowledge.table("platforms")["distributions"]
    return [row["name"] for row in rows if Version(row[key]) >= level.version]


def left_behind(old: Level, new: Level) -> list[str]:
    """The systems that met the old floor, and do not meet the new."""
    able = systems_with(new)
    return [name for name in systems_with(old) if name not in able]
