"""Floors in words, with the systems that meet them."""

from offscope.names.versions import Version
from offscope.platforms import knowledge
from offscope.platforms.knowledge.platforms import Level, Platform, systems_with


def bare(level: Level) -> str:
    """`glibc 2.28`."""
    if level.scale == Platform.WINDOWS:
        names = knowledge.table("platforms")["windows"]
        return str(names.get(str(level.version), f"Windows {level.version}"))
    return f"{level.scale} {level.version}"


def release(level: Level) -> str:
    """`2.28`, after a floor that has named the scale. Nobody knows a Windows by its number."""
    return bare(level) if level.scale == Platform.WINDOWS else str(level.version)


def is_a_default(level: Level) -> bool:
    """Every linker asks for Vista or less unless it is told otherwise, which says nothing."""
    return level.scale == Platform.WINDOWS and level.version <= Version("6.0")


def described(level: Level) -> str:
    """`glibc 2.28 (RHEL 8, Debian 10)`: the floor, and the first systems that meet it."""
    if not (every := systems_with(level._replace(version=Version("0")))):
        return bare(level)
    first = ", ".join(systems_with(level)[:2])
    return f"{bare(level)} ({first or f'newer than {every[-1]}'})"


def moved(was: Level, now: Level) -> str:
    """`now needs libstdc++ 14 (Ubuntu 24.04, RHEL 10), not 11`."""
    return f"now needs {'only ' if now < was else ''}{described(now)}, not {release(was)}"
