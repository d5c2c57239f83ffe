"""Virtual functions that changed their slots."""

from collections.abc import Sequence

from msgspec.structs import replace

from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.export_slots import SlotsMoved
from offscope.names.cxx import parts, shortened
from offscope.names.demangle import readable
from offscope.views.wording import folds, lines
from offscope.views.wording.look import UNLIMITED, Phrase
from offscope.views.wording.rules.exports import SYMBOLS

_CLASSES = {"breaking": "class", "warning": "inline or leaked class", "info": "internal class"}
_REMEDY = (
    "An old program calls whatever is in the old slot. Restore the order and add new virtual "
    "functions last, or raise the SONAME. If no user can see the class, name its vtable under "
    "`private` in the policy file."
)


def _moves(hit: Hit, width: int) -> str:
    """In the order of the old slots."""
    names = sorted(hit.old, key=hit.old.__getitem__)
    shown = names if width >= UNLIMITED else names[:1]
    text = "; ".join(
        f"{shortened(parts(readable(name))[1], width)}() moved from slot {hit.old[name]} to {hit.new[name]}"
        for name in shown
    )
    return text if shown == names else f"{text}, and {len(names) - 1:,} more"


def _by_class(hits: Sequence[Hit], width: int) -> list[str]:
    classes = [replace(hit, display=hit.name.removeprefix("vtable for ")) for hit in hits]
    if len(classes) <= folds.FEW:
        return [lines.named(hit, width // 3, _moves) for hit in classes]
    first, *rest = classes
    return [lines.named(first, width // 3, _moves), f"also {folds.names(rest, width - 5)[0]}"]


_SLOTS = SYMBOLS._replace(fold=_by_class, about=_moves)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case SlotsMoved(loss):
            after = "whose virtual functions changed slots"
            return Phrase(_SLOTS, _CLASSES[loss], after, remedy=_REMEDY)
    raise AssertionError(cause)
