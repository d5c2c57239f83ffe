"""What happened to its interface?"""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.rule import once_each
from offscope.diff.tallies import Move
from offscope.diff.unchecked import UntypedExports
from offscope.model import File
from offscope.names.text import counted
from offscope.views.wording import unchecked
from offscope.views.wording.groups import export_groups
from offscope.views.wording.summary.room import Room

_MOVES = {
    Move.REMOVED: "removed",
    Move.ADDED: "added",
    Move.RESIZED: "resized",
    Move.CHANGED: "changed",
    Move.OTHER_VERSION: "in another version",
}


def exports(report: Report, room: Room) -> Iterator[str]:
    tally = report.exports
    if not (tally.old or tally.new):
        return
    if not report.old:
        yield from room.packed([f"{tally.new:,}", *_types(report)])
        return
    first, *rest = list(_changes(report)) or [""]
    totals = room.change(tally.old, tally.new)
    rest += _types(report)
    yield from room.packed([f"{totals}: {first}" if first else totals, *rest])
    if len(tally.lost) > 1:
        names = sorted(set().union(*tally.lost.values()))
        head = f"{counted(len(names), 'name')} left {len(tally.lost)} public libraries: "
        yield head + export_groups(names, room.width - len(head))


def _types(report: Report) -> Iterator[str]:
    """A check of one build compares only the types of modules that use each other."""
    tally = report.types
    limits = [item for item in report.unchecked if item.part == "types"]
    if tally.compared and not tally.lacking:
        yield f"types were compared for {counted(tally.compared, 'export')}"
    for item in limits:
        if report.old or not isinstance(item, UntypedExports):
            yield unchecked.types(item)
    if count := len(tally.agreeing):
        agree = "agrees with its library" if count == 1 else "agree with their libraries"
        yield f"{counted(count, 'module')} {agree} on types"


def _changes(report: Report) -> Iterator[str]:
    tally = report.exports
    moves = ", ".join(f"{tally.moves[m]:,} {what}" for m, what in _MOVES.items() if tally.moves[m])
    if moves:
        yield moves + _under_the_same_name(report)
    if tally.files_gone:
        yield _with_files(tally.files_gone, "went", "removed")
    if tally.files_new:
        yield _with_files(tally.files_new, "came", "new")
    if moves or tally.files_gone or tally.files_new or report.gaps:
        return
    if tally.same_names:
        yield "no name was added or removed"
    elif tally.hidden:
        yield "only names that nobody relies on came or went"


def _with_files(files: list[File], verb: str, adjective: str) -> str:
    count = sum(len(file.exports) for file in files)
    return f"{count:,} {verb} with {counted(len(files), f'{adjective} file')}"


def _under_the_same_name(report: Report) -> str:
    """A breaking removal is worse where old consumers still find the library."""
    pairs = [report.by_path[path] for path in sorted(report.exports.lost)]
    if not pairs or not all(
        p.old.facts.soname and p.old.facts.soname == p.new.facts.soname for p in pairs
    ):
        return ""
    return f", under the same {'SONAME' if pairs[0].new.format == 'elf' else 'name'}"


def hidden(report: Report, room: Room) -> Iterator[str]:
    hits = (hit for ruling in report.rulings if ruling.is_quiet for hit in once_each(ruling.hits))
    if count := sum(hit.count or 1 for hit in hits):
        yield f"{counted(count, 'harmless symbol change')} ({room.lister} lists them)"
