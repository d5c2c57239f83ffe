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


class Level(NamedTuple):
    """One symbol version, as a step on its scale: a `Platform`, or its own family such as `ZLIB`."""

    scale: str
    version: Version


def level_of(symbol_version: str) -> Level | None:
    data = knowledge.table("platforms")
    if symbol_version in data["glibc"]:
        return Level(Platform.GLIBC, Version(data["glibc"][symbol_version]))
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


def described(level: Level) -> str:
    """`glibc 2.28 (RHEL 8, Debian 10)`: the floor, and the first systems that meet it."""
    data = knowledge.table("platforms")
    if level.scale == Platform.WINDOWS:
        return str(data["windows"].get(str(level.version), f"Windows {level.version}"))
    if level.scale not in (Platform.GLIBC, Platform.GCC):
        return f"{level.scale} {level.version}"
    key, label = ("glibc", "glibc") if level.scale == Platform.GLIBC else ("gcc", "libstdc++")
    able = [row["name"] for row in data["distributions"] if Version(row[key]) >= level.version]
    return f"{label} {level.version} ({', '.join(able[:2]) or 'newer than ' + data['distributions'][-1]['name']})"


def left_behind(old: Level, new: Level) -> list[str]:
    """The systems that met the old floor, and do not meet the new."""
    key = {Platform.GLIBC.value: "glibc", Platform.GCC.value: "gcc"}.get(new.scale)
    rows = knowledge.table("platforms")["distributions"] if key else ()
    return [row["name"] for row in rows if old.version <= Version(row[key]) < new.version]
