"""What do the logs hold, and what is the size spent on?"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from offscope.answers import sizes
from offscope.diff.report import Report
from offscope.names.text import counted, signed_size, size_text
from offscope.views.wording.groups import fitted
from offscope.views.wording.summary.room import Room

if TYPE_CHECKING:
    from offscope.diff.tables.options import LinkTable


def logs(report: Report, room: Room) -> Iterator[str]:
    if links := [link for changes in report.installations for link in changes.logged_links]:
        yield from room.packed(_links(report, links))
    counts = [sum(len(file.compilers) for file in build.files) for build in report.builds]
    if any(counts):
        yield f"{room.change(*counts)} compilers are listed"


def _links(report: Report, links: list[LinkTable]) -> Iterator[str]:
    if not report.old:
        yield counted(len(links), "device link")
        return
    both = [link for link in links if link.old and link.new]
    yield f"{counted(len(both), 'device link')} compared"
    if removed := sum(not link.new for link in links):
        yield f"{removed:,} only in the old log"
    if added := sum(not link.old for link in links):
        yield f"{added:,} only in the new log"
    if both:
        changed = {name for link in both for name, row in link.options.items() if row.mark != " "}
        yield f"{counted(len(changed), 'option') if changed else 'no option'} changed"


def _of_one_file(report: Report, room: Room) -> Iterator[str]:
    """How much a binary grew or shrank, and in which sections."""
    for pair in report.pairs:
        was, now = pair.old.size, pair.new.size
        is_binary = all(file.facts.type or file.images for file in (pair.old, pair.new))
        if not (is_binary and was and now) or was == now:
            continue
        if report.are_unrelated:
            yield f"{size_text(was)} and {size_text(now)}"
            continue
        text = f"{room.change(size_text(was), size_text(now))} ({signed_size(now - was)})"
        growth = Counter[str]()
        for file, sign in ((pair.old, -1), (pair.new, 1)):
            for section in file.sections:
                if section.offset is not None:
                    growth[section.name] += sign * section.size
        # A section is named if it went the same way as the file, by a fifth as much or more.
        causes = [name for name, change in growth.items() if change / (now - was) >= 0.2]
        causes.sort(key=lambda name: -abs(growth[name]))
        named = f": {', '.join(f'{name} {signed_size(growth[name])}' for name in causes[:2])}"
        is_named = causes and pair.old.format == pair.new.format and len(text + named) <= room.width
        yield text + named if is_named else text


def size(report: Report, room: Room) -> Iterator[str]:
    old, new = report.old, report.new
    if old and report.single and not (old.packed or new.packed):
        yield from _of_one_file(report, room)
    if not new.packed or not new.size or not new.whole:
        return
    if not old or not old.packed or not old.size or not old.whole:
        head, uses = f"{size_text(new.size)} packed: ", sizes.by_use(report.growth.new)
        largest = [f"{name} {size_text(size)}" for name, size in uses[:8]]
        yield head + fitted(largest, room.width - len(head), len(uses))
        return
    head = f"{room.change(size_text(old.size), size_text(new.size))} packed"
    found = sizes.by_use(report.growth.changes)
    # What went against the change does not explain it, so it must not come first.
    lead = next((use for use in found if (use[1] > 0) == (new.size > old.size)), None)
    # A change of under a hundredth has no cause worth naming.
    if not lead or 100 * abs(new.size - old.size) < old.size:
        yield head
        return
    found.sort(key=lambda use: use is not lead)
    large = [
        f"{name} {signed_size(size)}" for name, size in found[:4] if 20 * abs(size) >= abs(lead[1])
    ]
    while len(large) > 1 and len(f"{head}: {', '.join(large)}") > room.width:
        large.pop()
    yield f"{head}: {', '.join(large)}"
