"""How large the package is."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.size import ResizedInSet, SizeChanged
from offscope.names.text import signed_size, size_text
from offscope.views.wording import lines
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase


def _line(hit: Hit, width: int) -> str:
    return f"{hit.subject} {signed_size(hit.new - hit.old)}"


def _largest(hits: Sequence[Hit], width: int) -> list[str]:
    ranked = sorted(hits, key=lambda hit: -abs(hit.new - hit.old))
    return [fitted([_line(hit, width) for hit in ranked], width)]


_SIZES = Look(_largest, lines.usual, line=_line, names_files=True)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case SizeChanged(old, new):
            verb = "grew" if new > old else "shrank"
            return Phrase(
                _SIZES, before=f"the package {verb} from {size_text(old)} to {size_text(new)}"
            )
        case ResizedInSet(grew):
            return Phrase(
                _SIZES, before=f"the size {'rose' if grew else 'fell'} by a tenth or more"
            )
    raise AssertionError(cause)
