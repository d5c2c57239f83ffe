"""What a report calls the packages of a set: by their users, as in `cp311 on Linux x86-64`."""

import posixpath
import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

from offscope.grouping import grouped
from offscope.names.text import counted, listed, natural
from offscope.platforms.packages import ANY, Audience, PackageName, package_name

_SYSTEMS = {"manylinux": "Linux", "linux": "Linux", "musllinux": "musl Linux", "win": "Windows"}
_SYSTEMS |= {"macosx": "macOS", "osx": "macOS", "ios": "iOS", "android": "Android", ANY: ""}
_PROCESSORS = {"x86_64": "x86-64", "amd64": "x86-64", "64": "x86-64"}
_GLIBC = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}


def noun(kind: str) -> str:
    return "wheel" if kind == "wheel" else "package"


def _name(path: str) -> PackageName:
    name = package_name(path)
    assert name, "only packages with a proper name are in a set"
    return name


def noun_for(paths: Iterable[str]) -> str:
    return "wheel" if all(path.endswith(".whl") for path in paths) else "package"


def _python(users: Audience) -> str:
    if users.abi.startswith("abi3"):
        return f"{users.interpreter}-{users.abi}"
    if users.abi.startswith("cp"):
        return users.abi.rstrip("mu")  # The ABI tells a free-threaded Python from the usual one.
    if users.abi == "none" or users.abi.startswith(("pypy", "graalpy")):
        return users.interpreter
    return " ".join(filter(None, (users.interpreter, users.abi)))


def _machine(users: Audience) -> str:
    system = _SYSTEMS.get(users.system, users.system)
    processor = _PROCESSORS.get(users.processor, users.processor.replace("_iphone", " iphone"))
    return f"{system} {processor}".strip()


def _parts(among: Iterable[Audience]) -> tuple[str, str]:
    every = list(among)
    pythons = sorted(set(map(_python, every)), key=natural)
    machines = sorted(set(map(_machine, every)))
    if machines == ["macOS arm64", "macOS x86-64"]:
        machines = ["macOS universal2"]
    return "/".join(pythons), "/".join(machines)


def _on(python: str, machine: str) -> str:
    return " on ".join(filter(None, (python, machine)))


def audiences(users: Iterable[Audience]) -> str:
    return _on(*_parts(users)) or "any machine"


def label(path: str) -> str:
    name = _name(path)
    return _on(*_parts(name.audiences)) or name.project


def _floor(name: PackageName) -> str:
    """What tells two packages for the same users apart."""
    versions = [f"{a}.{b}" for a, b in re.findall(r"manylinux_(\d+)_(\d+)", name.variant)]
    versions += [_GLIBC[tag] for tag in re.findall(r"manylinux\d+", name.variant) if tag in _GLIBC]
    if versions:
        return f"glibc {min(versions, key=natural)}"
    return name.variant.rpartition("-")[2] if name.kind == "wheel" else name.variant


@lru_cache(maxsize=8)
def _axes(among: tuple[str, ...]) -> dict[str, tuple[str, str, str]]:
    """By path: its project, if there are several, its Python and its machine."""
    names = {path: _name(path) for path in among}
    several = len({name.project for name in names.values()}) > 1
    found = {}
    for (project, python, machine), alike in grouped(
        among, lambda path: (names[path].project, *_parts(names[path].audiences))
    ).items():
        floors = {path: _floor(names[path]) for path in alike}
        for path, floor in floors.items():
            own = f"{machine} ({floor})".strip() if len(set(floors.values())) > 1 else machine
            found[path] = project if several or not (python or own) else "", python, own
    return found


def labels(paths: Collection[str], among: Sequence[str] = ()) -> list[str]:
    """Few words for many packages. A project, Python or machine that is there whole is named once."""
    axes = _axes(tuple(among or paths))
    left = {path: axes[path] for path in axes if path in paths}
    found = []
    # Without the rest of the set, nothing is known to be there whole.
    if among:
        for axis in (0, 2, 1):
            for value, own in grouped(axes, lambda path: axes[path][axis]).items():  # noqa: B023
                is_whole = all(path in paths for path in own)
                if value and is_whole and sum(path in left for path in own) > 1:
                    found.append(value)
                    left = {path: parts for path, parts in left.items() if path not in own}
    by_machine = grouped(left.values(), lambda parts: (parts[0], parts[2]))
    for (project, machine), alike in by_machine.items():
        pythons = "/".join(sorted({parts[1] for parts in alike}, key=natural))
        found.append(f"{project} {_on(pythons, machine)}".strip())
    return found


def described(paths: Collection[str], among: Sequence[str], most: int = 2) -> str:
    """`all 12 wheels`, `cp311 on Linux x86-64`, or `6 wheels (Windows x86-64, macOS arm64)`."""
    total = counted(len(paths), noun_for(paths))
    if len(paths) == len(among) > 1:
        return f"both {noun_for(paths)}s" if len(paths) == 2 else f"all {total}"
    words = labels(paths, among)
    if len(paths) == 1:
        return words[0]
    return f"{total} ({listed(words, most)})" if most else total


def tag(path: str) -> str:
    """The shortest that stands for a package in a path: `cp311-cp311-win_amd64`."""
    name = package_name(path)
    if not name:
        return posixpath.basename(path)
    return name.variant if name.kind == "wheel" else f"{name.project}-{name.variant}".rstrip("-")


def each_tagged(paths: Sequence[str]) -> dict[str, str]:
    """By path, its `tag`, or its whole name where that does not tell it from the others."""
    by_tag = grouped(paths, tag)
    return {
        path: own if len(alike) == 1 else posixpath.basename(path)
        for own, alike in by_tag.items()
        for path in alike
    }


def each_labelled(paths: Sequence[str]) -> dict[str, str]:
    """By path, with as much as tells it from the others."""
    axes = _axes(tuple(paths)).items()
    return {path: f"{project} {_on(*users)}".strip() for path, (project, *users) in axes}
