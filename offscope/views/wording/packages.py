"""What a report calls the packages of a set: by their users, as in `cp311 on Linux x86-64`."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from offscope.grouping import grouped
from offscope.names.text import counted, natural
from offscope.platforms.packages import ANY, Audience, PackageName, package_name
from offscope.platforms.tags import OLD_MANYLINUX

_SYSTEMS = {"manylinux": "Linux", "linux": "Linux", "musllinux": "musl Linux", "win": "Windows"}
_SYSTEMS |= {"macosx": "macOS", "osx": "macOS", "ios": "iOS", "android": "Android", ANY: ""}
_PROCESSORS = {"x86_64": "x86-64", "amd64": "x86-64", "64": "x86-64"}


def noun(kind: str) -> str:
    return "wheel" if kind == "wheel" else "package"


def _name(path: str) -> PackageName:
    """A file that is only named much like a package is called by its whole name."""
    unknown = PackageName("", posixpath.basename(path), "", "", frozenset())
    return package_name(path) or unknown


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
    versions += [glibc for tag, glibc in OLD_MANYLINUX.items() if f"{tag}_" in name.variant]
    if versions:
        return f"with glibc {min(versions, key=natural)}"
    return name.variant.rpartition("-")[2] if name.kind == "wheel" else name.variant


class _Place(NamedTuple):
    """Where a package stands in its set. What does not tell it from the others is empty."""

    project: str
    system: str
    machine: str
    python: str

    @property
    def label(self) -> str:
        return f"{self.project} {_on(self.python, self.machine)}".strip()


@lru_cache(maxsize=8)
def _places(among: tuple[str, ...]) -> dict[str, _Place]:
    names = {path: _name(path) for path in among}
    several = len({name.project for name in names.values()}) > 1
    by_users = grouped(names, lambda path: (names[path].project, *_parts(names[path].audiences)))
    # Where the parts of a product are all for one machine, their own names tell them apart.
    by_name_alone = several and len({machine for _, _, machine in by_users} - {""}) == 1
    found = {}
    for (project, python, machine), alike in by_users.items():
        machine = "" if by_name_alone else machine
        floors = {path: _floor(names[path]) for path in alike}
        for path, floor in floors.items():
            own = f"{machine} {floor}".strip() if len(set(floors.values())) > 1 else machine
            systems = {_SYSTEMS.get(users.system, users.system) for users in names[path].audiences}
            found[path] = _Place(
                project=project if several or not (python or own) else "",
                system="" if by_name_alone else "/".join(sorted(systems)),
                machine=own,
                python=python,
            )
    return found


def labels(paths: Collection[str], among: Sequence[str] = ()) -> list[str]:
    """Few words for many packages. A system or a Python that is there whole is named once.

    Without `among`, which is the whole set, nothing is known to be there whole.
    """
    places = _places(tuple(among or paths))
    left = {path: place for path, place in places.items() if path in paths}
    found = []
    for value, own in _alike_in_one_way(tuple(among)):
        if all(path in paths for path in own) and sum(path in left for path in own) > 1:
            found.append(value)
            left = {path: place for path, place in left.items() if path not in own}
    for alike in grouped(left.values(), lambda place: (place.project, place.machine)).values():
        pythons = "/".join(sorted({place.python for place in alike}, key=natural))
        found.append(alike[0]._replace(python=pythons).label)
    return found


def _alike_in_one_way(among: tuple[str, ...]) -> Iterator[tuple[str, set[str]]]:
    """The packages of each project, system, machine and Python."""
    places = _places(among)
    for field in _Place._fields:
        by_value: dict[str, set[str]] = {}
        for path, place in places.items():
            by_value.setdefault(getattr(place, field), set()).add(path)
        for value, own in by_value.items():
            # A system with only one kind of machine is better called by that.
            if value and (field != "system" or len({places[path].machine for path in own}) > 1):
                yield value, own


def described(paths: Collection[str], among: Sequence[str], width: int) -> str:
    """`all 12 wheels`, `cp311 on Linux x86-64`, or `6 wheels (Windows x86-64, macOS arm64)`.

    If their names take more than `width`, only their systems are named, or else only their number.
    """
    total = counted(len(paths), noun_for(paths))
    if len(paths) == len(among) > 1:
        return f"both {noun_for(paths)}s" if len(paths) == 2 else f"all {total}"
    names = ", ".join(labels(paths, among))
    if len(paths) == 1:
        return names
    if len(names) <= width:
        return f"{total} ({names})"
    places = _places(tuple(among))
    systems = {places[path].system for path in paths}
    names = ", ".join(sorted(systems, key=str.lower))
    is_telling = all(systems) and systems < {place.system for place in places.values()}
    return f"{total} for {names}" if is_telling and len(names) <= width else total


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
    return {path: place.label for path, place in _places(tuple(paths)).items()}
