"""Images: their options, numerics, imports, metadata, bytes and packaging."""

from collections.abc import Sequence

import msgspec

from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.images import (
    BytesDiffer,
    DeviceSymbolChanged,
    DpcppChanged,
    FloatingPointChanged,
    ImageValueChanged,
    KernelPropertyChanged,
    NewlyUndefined,
    OptionsChanged,
    ProducerChanged,
    Regrouped,
    SymbolFate,
    SymbolPropertyChanged,
)
from offscope.diff.tables.row import TableName
from offscope.names.text import counted, words
from offscope.views.wording import folds, lines
from offscope.views.wording.look import Look, Phrase


def _distinct_values(hits: Sequence[Hit], width: int) -> list[str]:
    return list(dict.fromkeys(map(lines.values, hits)))


_IMAGES = Look(folds.only_detail, lines.usual, TableName.IMAGES)
_VALUES = _IMAGES._replace(about=lines.with_values)
_KERNELS = Look(folds.few(lines.with_values, folds.templates), lines.with_values, TableName.KERNELS)
_SYMBOLS = Look(folds.few(lines.with_values), lines.with_values)
_FATES = {
    SymbolFate.FEATURE_CAME_OR_WENT: ("SPIR-V feature", "added or removed"),
    SymbolFate.BUILTIN_CAME_OR_WENT: ("imported builtin", "added or removed"),
    SymbolFate.NOW_DEFINED: ("device symbol", "now defined (linked in)"),
    SymbolFate.NO_LONGER_DEFINED: ("device symbol", "no longer defined"),
    SymbolFate.NO_LONGER_UNDEFINED: ("device function", "no longer undefined"),
}


def _options(gained: str, lost: str) -> str:
    if gained and lost:
        return f"{lost} -> {gained}"
    if gained:
        return f"gain {gained}"
    return f"lose {lost}" if lost else "are reordered"


def phrase(cause: Cause) -> Phrase:
    match cause:
        case OptionsChanged(field, gained, lost):
            what = _options(" ".join(gained), " ".join(lost))
            return Phrase(_IMAGES, "image", before=f"{field.replace('_', ' ')} {what} in")
        case FloatingPointChanged(gained, lost, in_kernel):
            signed = [f"+{word}" for word in gained] + [f"-{word}" for word in lost]
            look, noun = (_KERNELS, "kernel") if in_kernel else (_VALUES, "image")
            return Phrase(look, noun, before=f"floating-point mode {' '.join(signed)} in")
        case NewlyUndefined():
            return Phrase(Look(folds.few(), lines.usual), "device function", "newly undefined")
        case Regrouped(old, new):
            look = _IMAGES._replace(table=TableName.TARGETS)
            return Phrase(
                look, before=f"the kernels are now in {counted(new, 'image')}, not {old:,}"
            )
        case ImageValueChanged(key, values, is_packaging):
            change = " -> ".join(map(words, msgspec.json.decode(values)))
            return Phrase(
                _IMAGES if is_packaging else _VALUES, "image", before=f"{key} {change} in"
            )
        case KernelPropertyChanged(key):
            return Phrase(_KERNELS, "kernel", before=f"{key} changed in")
        case SymbolPropertyChanged(property_set):
            return Phrase(_SYMBOLS, "entry", f"of {property_set} changed")
        case DeviceSymbolChanged(fate):
            noun, after = _FATES[fate]
            return Phrase(_SYMBOLS, noun, after)
        case ProducerChanged():
            look = _IMAGES._replace(fold=_distinct_values)
            return Phrase(look, "image", before="another compiler made")
        case DpcppChanged(was, now):
            return Phrase(_IMAGES, before=f"the compiler changed from DPC++ {was} to {now}")
        case BytesDiffer():
            look = _IMAGES._replace(about=lines.without_values)
            return Phrase(look, "device image", says_all=False, before="the bytes differ in")
    raise AssertionError(cause)
