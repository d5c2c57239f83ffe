"""The part of `export.changed` that is about virtual functions which changed their slots."""

from collections.abc import Iterator

from offscope.answers.roles import Interface
from offscope.diff.changes import Changes
from offscope.diff.result import SEVERITIES, Severity
from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.export_hits import export_hit, standing_of
from offscope.diff.tables.exports import ExportTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, differing
from offscope.model import Export, File
from offscope.model.types import Composite
from offscope.sides import Side


class SlotsMoved(Cause, frozen=True):
    loss: Severity  # that of losing the class's functions

    @property
    def severity(self) -> Severity:
        return self.loss


def moved_slots(changes: Changes, pair: Pair, table: ExportTable) -> Iterator[Hit]:
    interface = changes.interface(pair, Side.OLD)
    exports = {export.name: export for export in table.old}
    slots = {vtable.name: vtable.slots for vtable in pair.old.vtables}
    # Debug information tells more, such as whether users can see the class, so it has the word.
    described = _described(pair.old) & _described(pair.new)
    for row, found in differing(table.changed, Aspect.SLOTS):
        if described.isdisjoint(found.old):
            functions = [exports[name] for name in slots[row.old.bare] if name in exports]
            loss = _loss(interface, row.old, functions)
            yield export_hit(SlotsMoved(loss), pair, table, row, found)


def _loss(interface: Interface, vtable: Export, functions: list[Export]) -> Severity:
    """A vtable is always weak, so its functions tell whether the class is part of an interface."""
    losses = (
        standing_of(interface.of(export), interface, weak=False).loss
        for export in (vtable, *functions)
    )
    return (
        "info" if interface.is_declared_private(vtable.bare) else min(losses, key=SEVERITIES.index)
    )


def _described(file: File) -> set[str]:
    """The virtual functions whose slots the debug information has."""
    if not file.types:
        return set()
    classes = (found for found in file.types.types if isinstance(found, Composite))
    return {virtual.symbol for found in classes for virtual in found.virtuals}
