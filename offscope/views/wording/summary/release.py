"""How did each package of the release fare?"""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.views.wording.summary.room import Room

_LINES = 3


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

    # The packages are named as fully as the lines allow, and in the end only counted.
    for width in (70, 45, 30, 20, 0):
        texts = [f"{which}: {state}" for which, state in rows(report, width)]
        lines = room.packed(texts)
        if len(lines) <= _LINES and max(map(len, lines)) <= room.width:
            break
    if len(lines) > _LINES:
        lines[_LINES - 1 :] = [f"and more ({room.lister} lists each package)"]
    yield from lines
