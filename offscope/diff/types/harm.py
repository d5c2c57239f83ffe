"""How much a change of types hurts. It follows from the change's own data."""

from collections.abc import Sequence
from enum import IntEnum

from offscope.answers.types.exposure import Exposure
from offscope.diff.types.changes import AnyChange, Kind, SignatureChange, TypeChange
from offscope.diff.types.consumers import Consumer


class Harm(IntEnum):
    NONE = 0
    POSSIBLE = 1
    BREAKS = 2


_MOST = {Exposure.PRIVATE: Harm.NONE, Exposure.HANDLE: Harm.POSSIBLE, Exposure.OPEN: Harm.BREAKS}
_BREAKING = {
    Kind.RESULT,
    Kind.PARAMETER,
    Kind.PARAMETERS_ADDED,
    Kind.PARAMETER_MOVED,
    Kind.STATIC,
    Kind.CONVENTION,
    Kind.VARIABLE,
    Kind.SHRANK,
    Kind.ENUM_RESIZED,
    Kind.BY_REFERENCE,
    Kind.REGISTERS,
    Kind.MOVED,
    Kind.RETYPED,
    Kind.REMOVED,
    Kind.BASE_MOVED,
    Kind.VIRTUAL_BASES,
    Kind.SLOT_MOVED,
    Kind.VIRTUAL_RETYPED,
    Kind.VIRTUAL_REMOVED,
    Kind.PURE_VIRTUAL_ADDED,
    Kind.VALUE,
}
_POSSIBLE = {
    Kind.PARAMETER_SWAPPED,
    Kind.PARAMETERS_REMOVED,
    Kind.VARIADIC,
    Kind.VARIABLE_LONGER,
    Kind.VARIABLE_CONST,
    Kind.MADE_PURE,
    Kind.ALIGNMENT,
    Kind.ENUMERATOR_REMOVED,
}


def harm(change: AnyChange) -> Harm:
    worst = max(harm_of(found.kind, change) for found in change.differences)
    return min(worst, _MOST[change.exposure])


def harm_of(kind: Kind, change: AnyChange) -> Harm:
    """What one difference of a change does to someone who sees the type."""
    if isinstance(change, TypeChange):
        derives = bool(change.holding and change.holding.derives)
        if kind is Kind.GREW:
            return _harm_of_growth(change)
        if kind is Kind.VIRTUAL_ADDED:
            return Harm.BREAKS if derives else Harm.POSSIBLE
        if kind is Kind.TAIL_PADDING_USED:
            is_base = derives if change.holding else change.use.is_base
            return Harm.BREAKS if is_base else Harm.POSSIBLE
    if kind in _BREAKING:
        return Harm.BREAKS
    return Harm.POSSIBLE if kind in _POSSIBLE else Harm.NONE


def _harm_of_growth(change: TypeChange) -> Harm:
    """Growth hurts whoever allocates the struct by its old size."""
    use, holding = change.use, change.holding
    if not holding and use.by_value:
        return Harm.BREAKS
    if change.has_size_field and not use.by_value:
        return Harm.POSSIBLE
    if holding:
        if holding.holds:
            return Harm.BREAKS
        return Harm.NONE if use.handed_out else Harm.POSSIBLE
    # One that is only ever a member hurts through its holders, which are judged themselves.
    return Harm.POSSIBLE if use.handed_out or use.only_inside else Harm.BREAKS


def view(change: AnyChange, consumer: Consumer) -> AnyChange | None:
    """A change between two builds of a library as one of its consumers meets it, if it does."""
    if isinstance(change, SignatureChange):
        return consumer.view_of_signature(change)
    return consumer.view_of_type(change)


def harm_with(change: AnyChange, consumers: Sequence[Consumer]) -> Harm:
    """Where the user names consumers, they decide."""
    if not consumers:
        return harm(change)
    if views := [found for consumer in consumers if (found := view(change, consumer))]:
        return max(map(harm, views))
    if isinstance(change, TypeChange) and all(each.only_declares(change) for each in consumers):
        return Harm.NONE
    return min(harm(change), Harm.POSSIBLE)
