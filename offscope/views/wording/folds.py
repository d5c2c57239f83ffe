"""Ways to fold a finding's changes into a few lines, for a rule's `Look`. The most telling is first."""

from collections import Counter
from collections.abc import Sequence

from offscope.diff.rule import Hit
from offscope.views.wording import hints, lines
from offscope.views.wording.files import short_names
from offscope.views.wording.groups import MOST, export_groups, fitted, kernel_groups
from offscope.views.wording.lines import hinted_name, short_name
from offscope.views.wording.look import Fold, Line

FEW = 4  # changes that are listed one by one


def names(hits: Sequence[Hit], width: int) -> list[str]:
    shown = [short_name(hit, width // min(len(hits), 2)) for hit in hits[:MOST]]
    return [fitted(shown, width, len(hits))]


def file_names(hits: Sequence[Hit], width: int) -> list[str]:
    short = short_names(hit.subject for hit in hits[:MOST])
    return [fitted([short[hit.subject] for hit in hits[:MOST]], width, len(hits))]


def only_detail(hits: Sequence[Hit], width: int) -> list[str]:
    """For a finding whose message says what changed."""
    return [text] if (text := lines.details(hits[0])) else []


def few(about: Line = lines.usual, many: Fold = names) -> Fold:
    """A line each if they are few, else as `many` folds them."""

    def fold(hits: Sequence[Hit], width: int) -> list[str]:
        if len(hits) > FEW:
            return many(hits, width)
        return [lines.named(hit, width // 2, about) for hit in hits]

    return fold


def symbols(hits: Sequence[Hit], width: int) -> list[str]:
    if len(hits) <= 12:
        return names(hits, width) + _hints(hits, width)
    return [export_groups([hit.subject for hit in hits], width), *_hints(hits, width)]


def templates(hits: Sequence[Hit], width: int) -> list[str]:
    if len(hits) <= 2:
        return names(hits, width) + _hints(hits, width)
    return [kernel_groups((hit.name for hit in hits), width), *_hints(hits, width)]


def _hints(hits: Sequence[Hit], width: int) -> list[str]:
    hinted = [(hit, hit.hint) for hit in hits if hit.hint]
    hinted.sort(key=lambda item: item[1].confidence != "likely")
    if len(hinted) > FEW:
        kinds = Counter(hints.kind(hint.likeness) for _, hint in hinted).most_common()
        texts = [f"{kind} ({count:,})" for kind, count in kinds]
        return [f"likely cause: {fitted(texts, width - 14, counts=[count for _, count in kinds])}"]
    found = []
    for hit, hint in hinted:
        room = (width - 16) // 2
        old, new = short_name(hit, room), hinted_name(hit, room)
        # Where only the parameters changed, the reason says how.
        if (hint.likeness and hint.likeness.parameters) or old == new:
            reason = hints.reason(hint.likeness)
            name = short_name(hit, max(width - len(reason) - 12, 24))
            found.append(f"{name}: {reason} ({hint.confidence})")
        else:
            found.append(f"{old} -> {new} ({hint.confidence})")
    return list(dict.fromkeys(found))
