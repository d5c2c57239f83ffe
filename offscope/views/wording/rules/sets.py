"""Packages that came or went."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.sets import (
    LacksWhatSiblingsShip,
    PackageAdded,
    PackageRemoved,
    ShippedBy,
    Unserved,
)
from offscope.views.wording import folds, lines, packages
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase


def _who_loses(hits: Sequence[Hit], width: int) -> list[str]:
    """It follows the packages' names, and is needed where a package was replaced in part."""
    said = [lines.details(hit) for hit in hits if hit.detail]
    return [fitted(list(dict.fromkeys(said)), width)] if said else []


def _file_name(hit: Hit, width: int) -> str:
    return "   ".join(filter(None, (hit.package, lines.details(hit))))


_PACKAGES = Look(
    _who_loses, lines.without_values, line=_file_name, names_files=True, is_of_set=True
)
_LIBRARIES = Look(folds.few(lines.without_values), lines.without_values, names_files=True)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case PackageRemoved(kind):
            return Phrase(_PACKAGES, packages.noun(kind), "removed")
        case PackageAdded(kind):
            return Phrase(_PACKAGES, packages.noun(kind), "added")
        case LacksWhatSiblingsShip():
            remedy = "Ship it as the other wheels do. Was this one left out of the repair step?"
            after = "that the other wheels ship, needed and left out"
            return Phrase(_LIBRARIES, "library", after, remedy=remedy)
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case Unserved(users):
            return f"nothing is left for {packages.audiences(users)}"
        case ShippedBy(sibling, module):
            return f"{module} needs it, and {packages.label(sibling)} ships it"
    raise AssertionError(found)
