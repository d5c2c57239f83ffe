"""A set of packages in words: how each fared, and which of them a finding touches."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from offscope.diff.release import PackageOutcome
from offscope.diff.report import Report
from offscope.diff.rule import Hit
from offscope.grouping import grouped
from offscope.names.text import counted
from offscope.platforms.packages import package_name
from offscope.views.wording import packages
from offscope.views.wording.groups import fitted


@lru_cache(maxsize=2)
def _paths(report: Report) -> dict[str, str]:
    """By file name, the packages of the new release."""
    return {posixpath.basename(pair.new): pair.new for pair in report.packages if pair.new}


def _old_paths(report: Report) -> list[str]:
    return list(dict.fromkeys(pair.old for pair in report.packages if pair.old))


def _described(paths: set[str], report: Report, width: int) -> str:
    """Some of the new release. Those that were compared are told only from each other, which is shorter."""
    every = list(_paths(report).values())
    compared = list(dict.fromkeys(pair.new for pair in report.packages if pair.old and pair.new))
    if len(paths) < 2 or not paths.issubset(compared):
        return packages.described(paths, every, width)
    text = packages.described(paths, compared, width)
    return f"{text} that were compared" if len(paths) == len(compared) < len(every) else text


def touched(hits: Iterable[Hit], report: Report, width: int) -> str:
    """The packages that some changes are in. It is empty where there is nothing to tell apart."""
    among = _paths(report)
    paths = {among[hit.package] for hit in hits if hit.package in among}
    if not paths or len(report.packages) < 2:
        return ""
    return _described(paths, report, width)


def which(hits: Sequence[Hit], report: Report, width: int) -> str:
    """For changes that are whole packages, all of one release."""
    paths = {hit.file for hit in hits}
    among = list(_paths(report).values())
    if paths.isdisjoint(among):
        among = _old_paths(report)
    return fitted(packages.labels(paths, among), width)


def state(outcome: PackageOutcome, report: Report) -> str:
    """Such as `new, 1 breaking` or `no break or warning`."""
    if not outcome.new:
        return "removed, as the policy accepts" if outcome.summary.accepted else "missing"
    summary, words = outcome.summary, []
    if report.old and not outcome.old:
        words.append("new")
    if outcome.has_gaps:
        words.append("not read whole")
    if summary.breaking:
        words.append(f"{summary.breaking} breaking")
    if summary.warning:
        words.append(counted(summary.warning, "warning"))
    if summary.accepted:
        words.append(f"{summary.accepted} accepted")
    if not (outcome.has_gaps or summary.breaking or summary.warning or summary.accepted):
        words.append("no break or warning")
    return ", ".join(words)


def role(outcome: PackageOutcome) -> str:
    """The worst that it has, as a severity's colour. It is empty for mere information."""
    if outcome.summary.breaking:
        return "breaking"
    return "warning" if outcome.summary.warning or outcome.has_gaps else ""


def rows(report: Report, width: int) -> Iterator[tuple[str, str]]:
    """Some packages and their state, folded where they agree, the worst first."""

    def weight(own: PackageOutcome) -> tuple[object, ...]:
        counts = own.summary
        return (
            counts.breaking,
            own.has_gaps,
            counts.warning,
            not own.new,
            not own.old,
            counts.accepted,
        )

    worst_first = sorted(report.package_outcomes, key=weight, reverse=True)
    groups = grouped(worst_first, lambda own: (bool(own.new), state(own, report)))
    for number, ((is_there, said), alike) in enumerate(groups.items(), 1):
        paths, counts = {own.path for own in alike}, alike[0].summary
        if is_there and len(paths) > 1 and (counts.breaking or counts.warning or counts.accepted):
            said += " in each"
        if not is_there:
            yield packages.described(paths, _old_paths(report), width), said
        elif number == len(groups) > 1 and len(paths) > 1:
            yield f"the other {counted(len(paths), packages.noun_for(paths))}", said
        else:
            yield _described(paths, report, width), said


def line(outcome: PackageOutcome, report: Report) -> str:
    """One package in full."""
    text = f"{posixpath.basename(outcome.path)}: {state(outcome, report)}"
    if outcome.new and (others := _unlike_predecessors(outcome)):
        text += f"; compared with {', '.join(others)}"
    return text


def _unlike_predecessors(outcome: PackageOutcome) -> list[str]:
    tags = list(map(packages.tag, outcome.old))
    return [] if tags == [packages.tag(outcome.path)] else tags


def side_names(report: Report) -> list[str] | None:
    """`pillow 12.1.0` and `12.2.0`, if each side is one version of one project, and they differ."""
    sides = [[pair.old for pair in report.packages], [pair.new for pair in report.packages]]
    if not report.packages:
        sides = [[build.path.replace("\\", "/")] for build in report.builds]
    releases = []
    for paths in sides[-len(report.builds) :]:
        names = [package_name(path) for path in paths if path]
        found = {(name.project, name.version) for name in names if name}
        if len(found) != 1:
            return None
        releases.append(found.pop())
    if len(set(releases)) < len(releases):
        return None
    (project, version), *rest = releases
    later = (number if other == project else f"{other} {number}" for other, number in rest)
    return [f"{project} {version}", *later]


def extent(report: Report) -> str:
    """What follows the sides' names in a title: `12 wheels`, or a lone wheel's users."""
    paths = list(_paths(report).values())
    if len(paths) > 1:
        return counted(len(paths), packages.noun_for(paths))
    path = paths[0] if paths else report.new.path.replace("\\", "/")
    name = package_name(path)
    return packages.label(path) if name and name.kind == "wheel" else ""
