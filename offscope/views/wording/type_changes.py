"""A change of types as a C programmer would say it."""

import re
from collections.abc import Callable, Iterator

from offscope.answers.types.exposure import Exposure, Path
from offscope.diff.types.changes import Kind, Root, Shift, TypeChange, TypeDifference
from offscope.diff.types.harm import harm_of
from offscope.names.cxx import arguments, shortened
from offscope.names.demangle import readable
from offscope.names.text import counted

EXPOSURES = {Exposure.OPEN: "open", Exposure.HANDLE: "handle", Exposure.PRIVATE: "private"}

_SIZES = (Kind.GREW, Kind.SHRANK, Kind.ENUM_RESIZED)
_MOVES = (Kind.MOVED, Kind.BASE_MOVED)
_SEVERAL = {
    Kind.VALUE: ("enumerator", "changed value"),
    Kind.SLOT_MOVED: ("virtual function", "changed slot"),
    Kind.ENUMERATOR_ADDED: ("enumerator", "added"),
    Kind.ENUMERATOR_REMOVED: ("enumerator", "removed"),
    Kind.ADDED: ("member", "added"),
    Kind.REMOVED: ("member", "removed"),
}
_RETYPINGS = (Kind.RETYPED, Kind.LONGER, Kind.VIRTUAL_RETYPED, Kind.REINTERPRETED)
_SPELLED = (Kind.RETYPED, Kind.PARAMETER)
_LONGEST_ROOT = 40
_LONGEST_TYPE = 40
_MOST_ALIKE = 3
_CALLBACK = re.compile(r"(?P<result>[^()]*)\(\*\)(?P<parameters>\(.*\))")
# `{subject}`, `{old}` and `{new}` are a difference's fields.
_TEXTS = {
    Kind.RESULT: "result {old} -> {new}",
    Kind.RESULT_ADDED: "now returns {new}",
    Kind.PARAMETER: "parameter {subject}: {old} -> {new}",
    Kind.PARAMETERS_ADDED: "{old} -> {new} parameters",
    Kind.PARAMETERS_REMOVED: "{old} -> {new} parameters",
    Kind.PARAMETER_MOVED: "{subject} was parameter {old} and is now {new}",
    Kind.PARAMETER_SWAPPED: "{subject} was parameter {old} and is now {new}",
    Kind.CONVENTION: "calling convention {old} -> {new}",
    Kind.VARIABLE: "{old} -> {new}",
    Kind.VARIABLE_LONGER: "{old} -> {new}",
    Kind.VARIABLE_CONST: "{old} -> {new}, so it can no longer be written",
    Kind.GREW: "{old:,} -> {new:,} bytes",
    Kind.SHRANK: "{old:,} -> {new:,} bytes",
    Kind.ENUM_RESIZED: "{old:,} -> {new:,} bytes",
    Kind.ALIGNMENT: "now aligned to {new} bytes",
    Kind.REGISTERS: "passed in other registers: {old} -> {new}",
    Kind.RETYPED: "{subject}: {old} -> {new}",
    Kind.LONGER: "{subject}: {old} -> {new}",
    Kind.REMOVED: "{subject} removed",
    Kind.RENAMED: "{old} renamed to {new}",
    Kind.ADDED: "{subject} added",
    Kind.PADDING_USED: "{subject} added in what was padding",
    Kind.TAIL_PADDING_USED: "{subject} added in the padding that derived classes use",
    Kind.RESERVE_USED: "{subject} added in reserved room",
    Kind.SLOT_MOVED: "{subject}() moved from slot {old} to {new}",
    Kind.VIRTUAL_RETYPED: "virtual {subject}: {old} -> {new}",
    Kind.VIRTUAL_REMOVED: "virtual {subject}() removed",
    Kind.VIRTUAL_RENAMED: "virtual {old}() renamed to {new}()",
    Kind.VIRTUAL_ADDED: "virtual {subject}() added",
    Kind.PURE_VIRTUAL_ADDED: "pure virtual {subject}() added",
    Kind.MADE_PURE: "virtual {subject}() is now pure",
    Kind.VALUE: "{subject} {old} -> {new}",
    Kind.SENTINEL: "{subject} {old} -> {new}",
    Kind.ENUMERATOR_REMOVED: "{subject} removed",
    Kind.ENUMERATOR_RENAMED: "{old} renamed to {new}",
    Kind.ENUMERATOR_ADDED: "{subject} added",
}


def amount(bits: int) -> str:
    """An offset or a distance: `8` for so many bytes, or `3 bits`."""
    return counted(bits, "bit") if bits % 8 else f"{bits // 8:,}"


def difference(found: TypeDifference) -> str:
    kind, subject, old, new = found.kind, found.subject, found.old, found.new
    if kind in _MOVES:
        what = f"base {subject}" if kind is Kind.BASE_MOVED else subject
        return f"{what} moved from offset {amount(int(old or 0))} to {amount(int(new or 0))}"
    if kind is Kind.VARIADIC:
        return "now variadic" if new else "no longer variadic"
    if kind is Kind.STATIC:
        return "now static, so it takes no this" if new else "no longer static, so it takes a this"
    if kind is Kind.BY_REFERENCE:
        if new:
            return "now passed through a pointer, as it has a destructor or copy constructor"
        return "no longer passed through a pointer, as it has no destructor or copy constructor"
    if kind is Kind.VIRTUAL_BASES:
        return f"virtual bases {old or 'none'} -> {new or 'none'}"
    if kind is Kind.REINTERPRETED:
        place = f"parameter {subject}" if subject.isdigit() else subject
        return ": ".join(filter(None, (place, f"{old} -> {new}")))
    if kind in _SPELLED and min(len(str(old)), len(str(new))) > _LONGEST_TYPE:
        old, new = _where_they_differ(str(old), str(new))
    return _TEXTS[kind].format(subject=subject, old=old, new=new)


def _where_they_differ(old: str, new: str) -> tuple[str, str]:
    """Of two callbacks that differ in one parameter, only that parameter is spelled out."""
    was, now = _CALLBACK.fullmatch(old), _CALLBACK.fullmatch(new)
    if not was or not now or was["result"] != now["result"]:
        return old, new
    before, after = arguments(was["parameters"]), arguments(now["parameters"])
    if len(before) != len(after):
        return old, new
    changed = [index for index in range(len(before)) if before[index] != after[index]]
    if len(changed) != 1:
        return old, new
    [index] = changed
    inner_old, inner_new = _where_they_differ(before[index], after[index])
    return f"callback parameter {index + 1}: {inner_old}", inner_new


def brief(found: TypeDifference) -> str:
    """Without two long types, for where there is no room for them or they are shown anyway."""
    text = difference(found)
    if len(text) > _LONGEST_ROOT and found.kind in _RETYPINGS:
        return f"{found.subject} has another type"
    return text


def _as_its_base(found: TypeDifference) -> TypeDifference:
    """The members that came or went with a base class are one edit."""
    return TypeDifference(found.kind, f"base class {found.base}") if found.base else found


def root(found: Root) -> str:
    """The edit, for a finding's message."""
    text = brief(_as_its_base(found.difference))
    return (
        f"{text} after {found.after}"
        if found.after and found.difference.kind is Kind.ADDED
        else text
    )


def _shift(shift: Shift) -> str:
    if shift.all_after and shift.after:
        who = f"everything after {shift.after}"
    elif shift.all_after:
        who = "every member"
    else:
        who = f"{shift.first} and {counted(shift.count - 1, 'later member')}"
    if shift.least < 0 < shift.most:
        return f"{who} moved"
    low, high = sorted((abs(shift.least), abs(shift.most)))
    distance = amount(low) if low == high else f"{amount(low)} or more"
    return f"{who} moved {'back ' if shift.most < 0 else ''}by {distance}"


def clauses(
    change: TypeChange, tell: Callable[[TypeDifference], str] = difference
) -> Iterator[str]:
    """Its size, what moved, and then the other differences, the most harmful first."""
    yield from (difference(found) for found in change.differences if found.kind in _SIZES)
    rest = [found for found in change.differences if found.kind not in _SIZES]
    rest = list(dict.fromkeys(map(_as_its_base, rest)))
    moved = [found for found in rest if found.kind is Kind.MOVED]
    shift = change.shift
    is_swap = len(moved) == 2 and shift is not None and shift.least < 0 < shift.most
    if shift and len(moved) > 1 and not is_swap:
        yield _shift(shift)
        rest = [found for found in rest if found.kind not in _MOVES]
    rest.sort(key=lambda found: -harm_of(found.kind, change))
    for kind in dict.fromkeys(found.kind for found in rest):
        alike = [found for found in rest if found.kind is kind]
        if len(alike) > _MOST_ALIKE and kind in _SEVERAL:
            noun, verb = _SEVERAL[kind]
            yield f"{difference(alike[0])}, and {counted(len(alike) - 1, f'more {noun}')} {verb}"
        else:
            yield from map(tell, alike)


def path(found: Path, width: int) -> str:
    """`parameter 1 of clFinish -> context -> devices`."""
    first, *rest = found.steps
    name = shortened(readable(found.export.partition("@")[0]), width)
    places = {"parameter": f"parameter {first.number} of ", "result": "the result of "}
    is_this = first.kind == "parameter" and first.number == 0
    parts = [name if is_this else places.get(first.kind, "") + name]
    for step in rest:
        if step.kind == "virtual":
            parts.append(f"{step.name}()")
        elif step.kind != "member":
            parts.append(f"{step.kind} {shortened(step.type, width)}")
        elif step.name:
            parts.append(step.name)
    return " -> ".join(parts)
