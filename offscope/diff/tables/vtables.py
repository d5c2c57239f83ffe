"""The virtual functions that changed their slots, as the relocations of two libraries show it."""

from offscope.diff.tables.row import Aspect, Difference, Kept
from offscope.model import Export, File


def with_moved_slots(rows: list[Kept[Export]], old: File, new: File) -> list[Kept[Export]]:
    """The same rows, where that of each such vtable has the old and the new slots as a difference."""
    after = {vtable.name: vtable.slots for vtable in new.vtables}
    moves = {}
    for vtable in old.vtables:
        slots = after.get(vtable.name, {})
        if was := {name: at for name, at in vtable.slots.items() if slots.get(name, at) != at}:
            moves[vtable.name] = Difference(Aspect.SLOTS, was, {name: slots[name] for name in was})
    if not moves:
        return rows
    return [
        Kept(row.old, row.new, (*row.differences, moves[row.old.name]))
        if row.old.name in moves and _is_still_bound(row)
        else row
        for row in rows
    ]


def _is_still_bound(row: Kept[Export]) -> bool:
    """A library that changes a vtable under a new symbol version hurts no old program by that."""
    old, new = row.old, row.new
    is_same_version = old.version == new.version or not (old.version and new.version)
    return old.default and new.default and is_same_version
