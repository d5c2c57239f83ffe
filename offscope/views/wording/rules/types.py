"""Signatures and layouts."""

from collections.abc import Sequence

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.types import (
    BuiltWithOtherTypes,
    Changed,
    ChangedHarmlessly,
    LayoutChanged,
    SignatureChanged,
)
from offscope.diff.tables.row import TableName
from offscope.diff.types.changes import SignatureChange, TypeChange
from offscope.diff.types.harm import Harm, harm
from offscope.names.cxx import shortened
from offscope.names.text import joined, listed
from offscope.views.wording import folds, type_changes
from offscope.views.wording.lines import short_name
from offscope.views.wording.look import UNLIMITED, Look, Phrase, clauses

_LONGEST_NAME = 48
_FOR_HANDLES = (
    "These types seem to be handles, which users hold only by pointer. If drivers or plug-ins "
    "see inside them, add those as consumers, or name the types under `public` in the policy file."
)


def _detail(hit: Hit) -> Changed:
    assert isinstance(hit.detail, Changed)
    return hit.detail


def _what(found: Changed) -> str:
    change = found.change
    if isinstance(change, TypeChange):
        return clauses(*type_changes.clauses(change))
    text = clauses(*map(type_changes.difference, change.differences))
    # A parameter that came or went is seen only in the declarations.
    is_told = len(change.differences) == 1 and isinstance(change.differences[0].old, str)
    return text if is_told else f"{text}; now {change.new}"


def _route(found: Changed, width: int) -> str:
    change = found.change
    if isinstance(change, SignatureChange):
        return ""
    if not change.path:
        return "no export leads to it"
    return f"reached through {type_changes.path(change.path, width)}"


def _hurt(consumers: Sequence[str], old_modules: Sequence[str]) -> str:
    if consumers:
        return f"seen by {listed(tuple(consumers))}"
    return f"seen by the old {listed(tuple(old_modules))}" if old_modules else ""


def detail(found: Detail) -> str:
    match found:
        case Changed(_, consumers, old_modules):
            return clauses(_what(found), _route(found, UNLIMITED), _hurt(consumers, old_modules))
    raise AssertionError(found)


def _about(hit: Hit, width: int) -> str:
    return detail(_detail(hit))


def _line(hit: Hit, width: int) -> str:
    return f"{short_name(hit, width)}: {_about(hit, width)}"


def _weight(hit: Hit) -> tuple[int, int, str]:
    change = _detail(hit).change
    return -harm(change), -len(change.differences), hit.subject


def _fold(hits: Sequence[Hit], width: int) -> list[str]:
    """The change that tells most and the way to it, and then the others."""
    first, *rest = sorted({hit.subject: hit for hit in reversed(hits)}.values(), key=_weight)
    lines = [_short_line(first, width), _route(_detail(first), width // 2)]
    if len(rest) == 1:
        lines.append(_short_line(rest[0], width))
    elif rest:
        lines.append(f"also {folds.names(rest, width - 5)[0]}")
    return [line for line in lines if line]


def _signatures(hits: Sequence[Hit], width: int) -> list[str]:
    lines = [_short_line(hit, width) for hit in hits[: folds.FEW]]
    if len(hits) > folds.FEW:
        lines[1:] = [f"also {folds.names(hits[1:], width - 5)[0]}"]
    return [line for line in (*lines, _all_hurt(hits)) if line]


def _all_hurt(hits: Sequence[Hit]) -> str:
    details = [_detail(hit) for hit in hits]
    consumers = sorted({name for found in details for name in found.consumers})
    return _hurt(consumers, sorted({name for found in details for name in found.old_modules}))


def _short_line(hit: Hit, width: int) -> str:
    return f"{short_name(hit, width // 2)}: {_what(_detail(hit))}"


def _harmless(hits: Sequence[Hit], width: int) -> list[str]:
    if len(hits) > folds.FEW:
        return folds.names(hits, width)
    return [_short_line(hit, width) for hit in hits]


def _names_once(hits: Sequence[Hit], width: int) -> list[str]:
    return folds.names(list({hit.subject: hit for hit in hits}.values()), width)


TYPES = Look(_fold, _about, TableName.TYPES, line=_line, line_each=True)
_SIGNATURES = TYPES._replace(fold=_signatures, line_each=False)
_HARMLESS = TYPES._replace(fold=_harmless, line_each=False)


def _layout_phrase(cause: LayoutChanged) -> Phrase:
    hurt = _hurt(cause.consumers, cause.old_modules)
    look = TYPES._replace(fold=lambda hits, width: [*_fold(hits, width), *filter(None, [hurt])])
    after = f"changed: {type_changes.root(cause.root)}"
    remedy = None
    if cause.unseen:
        after = f"that no consumer sees {after}"
    elif cause.only_handles:
        after, remedy = f"behind a handle {after}", _FOR_HANDLES
    if cause.name:
        name = shortened(cause.name, _LONGEST_NAME)
        return Phrase(look, before=f"{cause.keyword} {name} {after}".strip(), remedy=remedy)
    return Phrase(look, cause.keyword or "type", after, remedy=remedy)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case SignatureChanged(level, is_variable, is_private, unseen):
            noun = "variable" if is_variable else "function"
            after = "with another type" if is_variable else "with another signature"
            if is_private:
                noun = f"internal {noun}"
            elif unseen:
                after += ", used by none of the consumers"
            elif level is Harm.NONE:
                after += " that old callers still fit"
            return Phrase(_SIGNATURES if level else _HARMLESS, noun, after)
        case LayoutChanged():
            return _layout_phrase(cause)
        case ChangedHarmlessly(hidden):
            after = "changed that users do not see" if hidden else "changed compatibly"
            return Phrase(_HARMLESS, "type", after)
        case BuiltWithOtherTypes(_, library, modules, explained):
            verb = "was" if len(modules) == 1 else "were"
            look = TYPES._replace(fold=_names_once if explained else _fold, names_files=True)
            return Phrase(
                look, before=f"{joined(modules, 1)} {verb} built with other types than {library}"
            )
    raise AssertionError(cause)
