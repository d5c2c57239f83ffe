"""What happened to its interface?"""

from collections import Counter
from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tallies import Move
from offscope.diff.unchecked import UntypedExports
from offscope.model import File
from offscope.names.text import counted
from offscope.views.wording import unchecked
from offscope.views.wording.summary.room import Room

_MOVES = {
    Move.REMOVED: "removed",
    Move.MOVED_OUT: "moved to another library",
    Move.ADDED: "added",
    Move.RESIZED: "resized",
    Move.SLOTS: "with virtual functions in other slots",
    Move.CHANGED: "changed",
    Move.OTHER_VERSION: "given another symbol version",
}
_BETWEEN_UNRELATED = _MOVES | {Move.REMOVED: "only on the left", Move.ADDED: "only on the right"}


def exports(report: Report, room: Room) -> Iterator[str]:
    tally = report.exports
    if not (tally.old or tally.new):
        return
    if not report.old:
        yield from room.packed([f"{tally.new:,}", *_types(report, room)])
        return
    first, *rest = list(_changes(report)) or [""]
    totals = room.change(tally.old, tally.new)
    if report.are_unrelated:
        totals = f"{tally.old:,} and {tally.new:,}"
    elif report.packages and not tally.adds_up:
        totals = f"{tally.new:,} in the new packages together"
    rest += _types(report, room)
    yield from room.packed([f"{totals}: {first}" if first else totals, *rest])


def _types(report: Report, room: Room) -> Iterator[str]:
    """A check of one build compares only the types of modules that use each other."""
    tally = report.types
    limits = [item for item in report.unchecked if item.part == "types"]
    if tally.compared and not tally.lacking:
        yield f"types were compared for {counted(tally.compared, 'export')}"
    for item in limits:
        if report.old or not isinstance(item, UntypedExports):
            yield unchecked.types(item, room.how_to_add_debug)
    if count := len(tally.agreeing):
        has, library = ("has", "its library") if count == 1 else ("have", "their libraries")
        yield f"{counted(count, 'module')} {has} the same types as {library}"


def _changes(report: Report) -> Iterator[str]:
    tally = report.exports
    if moves := _each_move(tally.moves, report):
        yield moves
    if unchanged := _same_name(report):
        yield unchanged
    if tally.files_gone:
        yield _with_files(tally.files_gone, "were in", "removed")
    if tally.files_new:
        yield _with_files(tally.files_new, "are in", "new")
    if more := tally.more_in_programs:
        yield f"{abs(more):,} {'more' if more > 0 else 'fewer'} in programs, which are not compared"
    if moves or more or tally.files_gone or tally.files_new or report.gaps:
        return
    if tally.same_names and tally.old != tally.new:
        yield "they were not compared, since one side has no host code"
    elif tally.same_names:
        yield "no name was added or removed"
    elif tally.hidden:
        yield "only harmless ones were added or removed"


def _each_move(moves: Counter[Move], report: Report) -> str:
    verbs = _BETWEEN_UNRELATED if report.are_unrelated else _MOVES
    return ", ".join(f"{moves[move]:,} {verb}" for move, verb in verbs.items() if moves[move])


def _with_files(files: list[File], verb: str, adjective: str) -> str:
    count = sum(len(file.exports) for file in files)
    return f"{count:,} {verb} {counted(len(files), f'{adjective} file')}"


def _same_name(report: Report) -> str:
    """A breaking removal is worse where old consumers still find the library."""
    pairs = [report.by_path[path] for path in sorted(report.exports.lost)]
    if not pairs or not all(
        p.old.facts.soname and p.old.facts.soname == p.new.facts.soname for p in pairs
    ):
        return ""
    return "the SONAME is the same" if pairs[0].new.format == "elf" else "the library kept its name"


def hidden(report: Report, room: Room) -> Iterator[str]:
    """With these, the figures of the exports add up from the old total to the new."""
    if not (moves := report.exports.hidden):
        return
    counts = Counter({move: moves[move] for move in (Move.REMOVED, Move.ADDED)})
    counts[Move.REMOVED] += moves[Move.MOVED_OUT]
    counts[Move.CHANGED] = moves.total() - counts.total()
    total = counted(moves.total(), "harmless symbol change")
    yield from room.packed([f"{total}: {_each_move(counts, report)}", f"{room.lister} lists them"])
