"""Several releases in words: their names, the rows of their table, and what each dropped or added."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix
from pathlib import PureWindowsPath
from typing import NamedTuple

from offscope.answers.history import ReleaseFacts
from offscope.diff.packages import went_and_came
from offscope.grouping import grouped
from offscope.names.text import listed, natural, size_text
from offscope.names.versions import Version
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge.gpus import Vendor, all_gpus
from offscope.platforms.knowledge.platforms import Level
from offscope.platforms.packages import package_name
from offscope.views.wording import floors, packages
from offscope.views.wording.gpus import WORDS, named_within

_NONE = "-"
_LONGEST_LABEL = 44


class Trend(NamedTuple):
    """A row of the table."""

    label: str
    values: list[str]
    is_of_gpus: bool = False  # its values say whether some GPUs run the release

    @property
    def changed(self) -> list[bool]:
        return [False, *(was != now for was, now in pairwise(self.values))]


def product(releases: Sequence[ReleaseFacts]) -> str:
    """What they are releases of: the project that their packages name, or what their paths share."""
    paths = [PureWindowsPath(release.path) for release in releases]
    files = [own for release in releases for own in release.packages]
    named_packages = map(package_name, [*files, *(path.as_posix() for path in paths)])
    if projects := dict.fromkeys(package.project for package in named_packages if package):
        return listed(list(projects), 2)
    names = [path.name for path in paths]
    if len(set(names)) == 1:
        return names[0]
    # `tinycl-1.0` and `tinycl-2.0`, or else folders such as `pocl/7.0` and `pocl/7.1`.
    for candidates in (names, [path.parent.name for path in paths]):
        stems = {re.sub(r"(^|[-_.=]+)v?\d.*", "", name) for name in candidates}
        if len(stems) == 1 and (stem := stems.pop()):
            return stem
    return ""


def titles(releases: Sequence[ReleaseFacts]) -> list[str]:
    """What tells the paths apart, which is mostly a version."""
    paths = [PureWindowsPath(release.path).as_posix() for release in releases]
    words = [
        re.split(r"([/_=-])", re.sub(r"\.(whl|conda|deb|json|json\.gz|zip)$", "", p)) for p in paths
    ]
    start = len(commonprefix(words))
    end = len(commonprefix([own[start:][::-1] for own in words]))
    short = ["".join(own[start : len(own) - end]) for own in words]
    # A wheel's tags change now and then, and say less than the version before them.
    first = [re.split(r"[/-]", text)[0] for text in short]
    for names in (first, short):
        are_versions = names is short or all(re.search(r"\d", name) for name in names)
        if all(names) and are_versions and len(set(names)) == len(set(paths)) > 1:
            return names
    return [path.rpartition("/")[2] or path for path in paths]


def trends(releases: Sequence[ReleaseFacts]) -> Iterator[Trend]:
    def verdicts(target: str) -> tuple[str, ...]:
        found = (release.gpus.get(target) for release in releases)
        return tuple(WORDS[Verdict(verdict)][0] if verdict else _NONE for verdict in found)

    known = [
        gpu for gpu in all_gpus() if gpu.products and any(gpu.target in r.gpus for r in releases)
    ]
    for (_, values), gpus in grouped(known, lambda g: (g.family, verdicts(g.target))).items():
        if set(values) - {"no", _NONE}:
            yield Trend(named_within(gpus, _LONGEST_LABEL), list(values), is_of_gpus=True)
    for vendor in Vendor:
        if any(vendor in release.lowest_driver for release in releases):
            label = "Lowest ROCm" if vendor is Vendor.AMD else f"Lowest {vendor} driver"
            yield Trend(label, [release.lowest_driver.get(vendor, _NONE) for release in releases])
    for scale in dict.fromkeys(scale for release in releases for scale in release.floors):
        versions = (release.floors.get(scale) for release in releases)
        levels = [Level(scale, Version(version)) if version else None for version in versions]
        if not all(floors.is_a_default(level) for level in levels if level):
            said = [floors.release(level) if level else _NONE for level in levels]
            yield Trend(f"Lowest {scale}", [text.removeprefix("Windows ") for text in said])
    if paths := [path for release in releases for path in release.packages]:
        label = f"{packages.noun_for(paths).capitalize()}s"
        yield Trend(label, [f"{len(release.packages) or _NONE}" for release in releases])
    exports, kernels = [r.exports for r in releases], [r.kernels for r in releases]
    for label, numbers in (("Exports", exports), ("Kernels", kernels)):
        if any(numbers):
            yield Trend(label, [f"{number:,}" for number in numbers])
    if any(release.size for release in releases):
        packed = all(release.packed for release in releases if release.size)
        sizes = [size_text(release.size) if release.size else _NONE for release in releases]
        yield Trend("Size, packed" if packed else "Size", sizes)
    if not all(release.complete for release in releases):
        yield Trend("Read whole", ["yes" if release.complete else "no" for release in releases])


def legend(rows: Sequence[Trend], mark: str) -> str:
    """It explains only what the table has."""
    said = []
    if any(any(row.changed) for row in rows):
        said.append(f"{mark} differs from the release before.")
    if any(row.is_of_gpus for row in rows):
        said.append("The GPUs leave out vendored libraries.")
    return " ".join(said)


def events(releases: Sequence[ReleaseFacts]) -> Iterator[tuple[str, str]]:
    """The targets and the packages that each release dropped or added."""
    for title, (old, new) in zip(titles(releases)[1:], pairwise(releases), strict=True):
        # What was not read may well be there.
        dropped = set(old.targets) - set(new.targets) if new.complete else ()
        added = set(new.targets) - set(old.targets) if old.complete else ()
        moves = (("dropped", dropped), ("added", added))
        said = [f"{verb} {listed(sorted(own, key=natural), 24)}" for verb, own in moves if own]
        said += _package_moves(old, new)
        if said:
            yield title, "; ".join(said)


def _package_moves(old: ReleaseFacts, new: ReleaseFacts) -> Iterator[str]:
    if not (old.packages and new.packages and old.complete and new.complete):
        return
    dropped, added = went_and_came(old.packages, new.packages)
    for verb, paths, among in (("dropped", dropped, old.packages), ("added", added, new.packages)):
        if paths:
            noun = packages.noun_for(paths) + ("s" if len(paths) > 1 else "")
            yield f"{verb} the {noun} for {listed(packages.labels(paths, among), 6)}"
