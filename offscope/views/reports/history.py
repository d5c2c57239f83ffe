"""The report of `offscope history`: releases as columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from os.path import commonprefix
from pathlib import PureWindowsPath
from typing import NamedTuple

from offscope.answers.history import ReleaseFacts
from offscope.diff.packages import went_and_came
from offscope.grouping import grouped
from offscope.names.cells import cell_width, padded
from offscope.names.text import listed, natural, printable, size_text
from offscope.platforms.gpus.launch import Verdict
from offscope.platforms.knowledge.gpus import Vendor, all_gpus
from offscope.views.reports import json
from offscope.views.reports.style import Style
from offscope.views.wording import packages
from offscope.views.wording.gpus import WORDS, named

SCHEMA = "offscope.history/1"
_NONE, _MARK = "-", "*"
_LEGEND = f"{_MARK} differs from the release before. Vendored libraries do not count."


class Trend(NamedTuple):
    """A row of the table."""

    label: str
    values: list[str]

    @property
    def changed(self) -> list[bool]:
        return [False, *(was != now for was, now in pairwise(self.values))]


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
            yield Trend(named(gpus, 3), list(values))
    for vendor in Vendor:
        if any(vendor in release.lowest_driver for release in releases):
            label = "Lowest ROCm" if vendor is Vendor.AMD else f"Lowest {vendor} driver"
            yield Trend(label, [release.lowest_driver.get(vendor, _NONE) for release in releases])
    for scale in dict.fromkeys(scale for release in releases for scale in release.floors):
        yield Trend(f"Lowest {scale}", [release.floors.get(scale, _NONE) for release in releases])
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


def render(releases: Sequence[ReleaseFacts], name: str, style: Style) -> str | bytes:
    if name == "json":
        return json.render({"schema": SCHEMA, "releases": releases})
    if name == "html":
        return _html(releases).encode()
    return _markdown(releases) if name == "markdown" else _text(releases, style)


def _text(releases: Sequence[ReleaseFacts], style: Style) -> str:
    rows = [Trend("", list(map(printable, titles(releases)))), *trends(releases)]
    widths = [max(cell_width(row.values[n]) for row in rows) for n in range(len(releases))]
    room = max(style.width - sum(widths) - 3 * len(widths), 22)
    first = min(max(cell_width(row.label) for row in rows), room)
    lines = []
    for row in rows:
        line = padded(Style(first).cut(row.label), first)
        for value, changed, width in zip(row.values, row.changed, widths, strict=True):
            cell = padded(value, width, right=True)
            if row is rows[0]:
                line += style.paint(f"  {cell} ", "bold")
            elif changed:
                line += style.paint(f"  {cell}{_MARK}", "warning")
            else:
                line += f"  {cell} "
        lines.append(line.rstrip())
    said = [line for title, text in events(releases) for line in style.wrapped(f"{title} {text}.")]
    return "\n".join([*lines, "", *said, style.paint(_LEGEND, "dim")]) + "\n"


def _markdown(releases: Sequence[ReleaseFacts]) -> str:
    from offscope.views.reports.markdown import code, prose

    def cell(text: str) -> str:
        return code(text).replace("|", r"\|")

    lines = [f"| | {' | '.join(map(cell, titles(releases)))} |", "|---|" + "--:|" * len(releases)]
    for row in trends(releases):
        marked = zip(row.values, row.changed, strict=True)
        values = (f"**{value}**" if changed else value for value, changed in marked)
        lines.append(f"| {row.label} | {' | '.join(values)} |")
    lines += [
        "",
        "What is bold differs from the release before. Vendored libraries do not count.",
        "",
    ]
    lines += [f"- {code(title)} {prose(text)}" for title, text in events(releases)]
    return "\n".join(lines) + "\n"


def _html(releases: Sequence[ReleaseFacts]) -> str:
    from offscope.views.reports.html.page import page, table, tag

    names, rows = titles(releases), []
    for row in trends(releases):
        marked = zip(row.values, row.changed, strict=True)
        cells = (
            tag("td", f"{v} {_MARK}", "changed") if changed else tag("td", v)
            for v, changed in marked
        )
        rows.append(tag("th", row.label) + "".join(cells))
    said = "".join(tag("li", f"{title} {text}.") for title, text in events(releases))
    title = f"{names[0]} to {names[-1]}"
    body = f"{tag('h1', title)}{table(['', *names], rows, 'Releases')}{tag('p', _LEGEND, 'dim')}<ul>{said}</ul>"
    return page(title, body)
