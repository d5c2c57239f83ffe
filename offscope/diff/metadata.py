"""Whether a change to a package's requirements asks more of its users, or less.

Ranges and markers are compared by what they admit, so that another spelling is no change.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import product

from packaging.markers import Marker
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version

from offscope.model import Package, Requirement

_PYTHONS = ("2.7", *(f"3.{minor}" for minor in range(30)))
_SYSTEMS = (
    ("linux", "Linux", "posix", ("x86_64", "aarch64", "ppc64le", "s390x", "i686")),
    ("darwin", "Darwin", "posix", ("x86_64", "arm64")),
    ("win32", "Windows", "nt", ("AMD64", "ARM64", "x86")),
)
_NUMBER = re.compile(r"\d{1,9}(?:\.\d{1,9})*")
_DEBIAN_SIGNS = {"<<": "<", ">>": ">", "=": "=="}


class Demand(Enum):
    """What the new package asks for, beside the old."""

    MORE = auto()  # something that was good enough no longer is, or that cannot be ruled out
    LESS = auto()
    SAME = auto()


@cache
def _range(text: str) -> SpecifierSet | None:
    """None for what is no range of Python's kind, such as a URL or a conda build string."""
    sign, _, rest = text.partition(" ")
    if sign in _DEBIAN_SIGNS:
        text = _DEBIAN_SIGNS[sign] + rest
    elif text[:1].isdigit():
        text = f"=={text}"
    try:
        return SpecifierSet(text, prereleases=True)
    except InvalidSpecifier:
        return None


def _samples(texts: Sequence[str]) -> Iterator[Version]:
    """A version at each bound of these ranges, and one in each stretch between two bounds."""
    yield Version("0")
    for text in texts:
        for bound in _NUMBER.findall(text):
            numbers = [int(number) for number in bound.split(".")]
            # `~=1.2` and `==1.*` have an upper bound that is not written.
            raised = ([*numbers[:at], numbers[at] + 1] for at in range(len(numbers)))
            for sample in (numbers, [*numbers, 0, 0, 0, 1], *raised):
                yield Version(".".join(map(str, sample)))
        for specifier in _range(text) or ():
            if specifier.operator != "===":
                yield Version(specifier.version.removesuffix(".*"))


def range_change(old: Sequence[str], new: Sequence[str]) -> Demand:
    """On each side, a version must be in all the ranges."""
    if set(old) == set(new):
        return Demand.SAME
    if not any(new):
        return Demand.LESS if any(old) else Demand.SAME
    ranges = {text: found for text in (*old, *new) if (found := _range(text)) is not None}
    if not ranges.keys() >= {*old, *new}:
        return Demand.MORE
    samples = set(_samples([*old, *new]))
    before, after = (
        {sample for sample in samples if all(sample in ranges[text] for text in side)}
        for side in (old, new)
    )
    if before == after:
        return Demand.SAME
    return Demand.LESS if before < after else Demand.MORE


def pythons(requires_python: str) -> list[str]:
    """The minor versions of which some release is admitted."""
    admitted = _range(requires_python)
    if admitted is None:
        return list(_PYTHONS)
    return [minor for minor in _PYTHONS if any(f"{minor}.{n}" in admitted for n in (0, 99))]


def _machines(old: Package, new: Package) -> Iterator[dict[str, str]]:
    """Those that may install both packages, in the terms of markers."""
    shared = set(pythons(old.requires_python)) & set(pythons(new.requires_python))
    for python, (platform, system, os_name, processors) in product(shared or _PYTHONS, _SYSTEMS):
        for processor, maker in product(processors, ("CPython", "PyPy")):
            yield {
                "python_version": python,
                "python_full_version": f"{python}.0",
                "implementation_version": f"{python}.0",
                "implementation_name": maker.lower(),
                "platform_python_implementation": maker,
                "sys_platform": platform,
                "platform_system": system,
                "os_name": os_name,
                "platform_machine": processor,
                "platform_release": "0",
                "platform_version": "0",
            }


_marker = cache(Marker)


def _applies(requirement: Requirement, machine: dict[str, str]) -> bool:
    """One whose marker makes no sense is taken to apply."""
    try:
        environment = machine | {"extra": requirement.extra}
        return not requirement.marker or _marker(requirement.marker).evaluate(environment)
    except (ValueError, KeyError, RecursionError):
        return True


def dependency_change(
    old: Package, new: Package, was: Sequence[Requirement], now: Sequence[Requirement]
) -> Demand:
    """`was` and `now` are what the two packages ask of the same dependency."""
    situations = {(tuple(was), tuple(now))}
    markers = {requirement.marker for requirement in (*was, *now)}
    if len(markers) > 1:
        situations = {
            (
                tuple(each for each in was if _applies(each, machine)),
                tuple(each for each in now if _applies(each, machine)),
            )
            for machine in _machines(old, new)
        }
    found = {_change_on_one_machine(before, after) for before, after in situations}
    return next(demand for demand in Demand if demand in found)


def _change_on_one_machine(was: Sequence[Requirement], now: Sequence[Requirement]) -> Demand:
    if not (was and now):
        if was:
            return Demand.LESS
        return Demand.MORE if now else Demand.SAME
    found = {range_change([each.specifier for each in was], [each.specifier for each in now])}
    extras = [{name for each in side for name in each.with_extras} for side in (was, now)]
    if extras[0] != extras[1]:
        found.add(Demand.LESS if extras[0] > extras[1] else Demand.MORE)
    others = [{name for each in side for name in each.alternatives} for side in (was, now)]
    if others[0] != others[1]:
        found.add(Demand.LESS if others[0] < others[1] else Demand.MORE)
    return next(demand for demand in Demand if demand in found)
