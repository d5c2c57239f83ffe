"""Leaks, the export model, and the ordinal limit."""

from offscope.answers.export_model import ORDINAL_LIMIT
from offscope.answers.roles import FileRole
from offscope.diff.rule import Cause, Detail
from offscope.diff.rules.export_health import (
    ForecastNearLimit,
    Leaked,
    LeakedFrom,
    LinkedFrom,
    LinkerChanged,
    ModelChanged,
    ModelSign,
    NearOrdinalLimit,
)
from offscope.names.text import joined, listed
from offscope.views.wording import export_model, folds, lines, notes
from offscope.views.wording.look import Phrase
from offscope.views.wording.rules.exports import FILE_ROLES, SYMBOLS

_IN_MESSAGE = SYMBOLS._replace(fold=folds.only_detail, table=None)


def phrase(cause: Cause) -> Phrase:
    match cause:
        case Leaked(dependencies, is_exact, role):
            after = f"leaked from {joined(dependencies, len(dependencies))}"
            if role is not FileRole.PUBLIC:
                after += f", in a {FILE_ROLES[role]}"
            return Phrase(SYMBOLS, "symbol", after, before="" if is_exact else "at least")
        case NearOrdinalLimit(used):
            share, left = 100 * used // ORDINAL_LIMIT, ORDINAL_LIMIT - used
            text = f"{used:,} of {ORDINAL_LIMIT:,} ordinals used ({share}%), {left:,} left"
            return Phrase(_IN_MESSAGE, before=text)
        case ForecastNearLimit(forecast):
            return Phrase(_IN_MESSAGE, before=notes.forecast(forecast))
        case LinkerChanged(old, new):
            return Phrase(_IN_MESSAGE, before=f"the linker changed from {old} to {new}")
        case ModelChanged(old, new):
            was, now = export_model.EXPORTED[old], export_model.EXPORTED[new]
            look = _IN_MESSAGE._replace(line=lambda hit, width: lines.details(hit) or f"now {now}")
            return Phrase(look, before=f"it exported {was}, and now {now}")
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case LeakedFrom(source):
            return f"of {source}"
        case LinkedFrom(inputs):
            return f"from {listed(inputs)}"
        case ModelSign(model):
            return export_model.evidence(model)
    raise AssertionError(found)
