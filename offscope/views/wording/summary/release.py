"""How did each package of the release fare?"""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.views.wording.summary.room import Room

_ROWS = 5


def wheels(report: Report, room: Room) -> list[str]:
    return list(_rows(report, room)) if _are_wheels(report) else []


def other_packages(report: Report, room: Room) -> list[str]:
    return [] if _are_wheels(report) else list(_rows(report, room))


def _are_wheels(report: Report) -> bool:
    return all((pair.new or pair.old or "").endswith(".whl") for pair in report.packages)


def _rows(report: Report, room: Room) -> Iterator[str]:
    if not report.packages:
        return
    from offscope.views.wording.release import rows

    versions = zip(*(rows(report, most) for most in (6, 3, 1, 0)), strict=True)
    lines = []
    for longest_first in versions:
        texts = [f"{which}: {state}" for which, state in longest_first]
        lines.append(next((text for text in texts if len(text) <= room.width), texts[-1]))
    if len(lines) > _ROWS:
        lines[_ROWS - 1 :] = [
            f"and {len(lines) - _ROWS + 1} more groups ({room.lister} lists them)"
        ]
    yield from lines
