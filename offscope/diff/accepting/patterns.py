"""Globs that stand for some names or packages, and for none of the others."""

import glob
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple

from offscope.names.globs import Globs, matches
from offscope.platforms.packages import SYSTEM_AND_FLOOR

_FEWEST = 4  # names that are worth a glob
_WORD_END = re.compile(r"(?<=::)|(?<=[^_][-_/<])|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_LONGEST_PREFIX = 120
_CONDA_BUILD = re.compile(r"h[0-9a-f]{7,}_\d+(?=\.)")


class Name(NamedTuple):
    raw: str
    readable: str


def _prefixes(text: str) -> Iterator[str]:
    """Those that end with a word, the shortest first."""
    return (text[: end.start()] for end in _WORD_END.finditer(text[:_LONGEST_PREFIX], 2))


def _starts_one(prefix: str, ordered: list[str]) -> bool:
    place = bisect_left(ordered, prefix)
    return place < len(ordered) and ordered[place].startswith(prefix)


def by_prefix(names: Iterable[Name], others: Iterable[str]) -> tuple[list[str], list[Name]]:
    """Globs that match none of `others`, and the names that they leave."""
    ordered = sorted(others)
    families: dict[str, list[Name]] = defaultdict(list)
    for name in names:
        free = (each for each in _prefixes(name.readable) if not _starts_one(each, ordered))
        families[next(free, "")].append(name)
    globs, rest = [], families.pop("", [])
    for prefix, family in families.items():
        if len(family) < _FEWEST:
            rest += family
            continue
        # The narrowest glob leaves the least for a later release to hide in.
        shared = commonprefix([name.readable for name in family])
        shared = "".join(shared.partition("<")[:2])  # Half a template's arguments read badly.
        narrowest = max([prefix, *_prefixes(shared)], key=len)
        globs.append(f"{glob.escape(narrowest)}*")
    return globs, rest


def for_any_version(
    names: Iterable[str], versions: Collection[str], others: Iterable[str]
) -> list[str]:
    """Each name as a glob with a `*` for these versions, unless that would match one of `others`."""
    exact = [glob.escape(name) for name in names]
    if not versions:
        return exact
    either = "|".join(map(re.escape, sorted(versions, key=len, reverse=True)))
    version = re.compile(rf"(?<!\d)(?<!\d\.)(?:{either})(?!\.?\d)")
    loose = {name: wild for name in exact if (wild := version.sub("*", name)) != name}
    if not loose:
        return exact
    too_wide = set().union(*map(Globs(loose.values()).matching, others))
    return [name if loose.get(name, name) in too_wide else loose.get(name, name) for name in exact]


def _globs_for(file_name: str) -> list[str]:
    """From the widest to the narrowest. None holds the version, or the floor of a platform tag."""
    parts = file_name.removesuffix(".whl").split("-")
    if not file_name.endswith(".whl") or len(parts) < 5:
        found = re.fullmatch(r"(.+)-\d[^-]*-\d[^-]*(\.\w+\.rpm)", file_name)
        found = found or re.fullmatch(r"(.+)_\d[^_]*(_\w+\.deb)", file_name)
        found = found or re.fullmatch(r"(.+)-\d[^-]*(-[^-]+)", file_name)
        if not found:
            return [glob.escape(file_name)]
        project = f"{glob.escape(file_name[: found.end(1) + 1])}[0-9]*"
        return [project, project + _CONDA_BUILD.sub("*", glob.escape(found[2]))]
    project, *_, python, abi, platforms = map(glob.escape, parts)
    platform = SYSTEM_AND_FLOOR.sub(r"\1*_", platforms.partition(".")[0])
    system = re.split(r"[*_\d]", platform)[0]
    return [
        f"{project}-*-{python}-{abi}-*",
        f"{project}-*-{system}*",
        f"{project}-*-{platform}.whl",
        f"{project}-*-{python}-{abi}-{platform}.whl",
    ]


def lasting_package(file_name: str) -> str:
    """What a package's name has in common with that of its next release."""
    return _globs_for(file_name)[-1]


def package_globs(chosen: Collection[str], others: Collection[str]) -> list[str]:
    """As few as will do. A wider one is taken only where it stands for several packages."""
    candidates = dict.fromkeys(each for name in sorted(chosen) for each in _globs_for(name)[:-1])
    covered = {
        pattern: {name for name in chosen if matches(name, pattern)}
        for pattern in candidates
        if not any(matches(name, pattern) for name in others)
    }
    left = set(chosen)
    found: list[str] = []
    while True:
        # Of two that cover as much, the longer is the narrower.
        best = max(covered, key=lambda each: (len(covered[each] & left), len(each)), default=None)
        if best is None or len(covered[best] & left) < 2:
            return sorted({*found, *map(lasting_package, left)})
        found.append(best)
        left -= covered[best]
