"""Ways to word one change, for a rule's `Look`. `width` is the most that a name may take."""

from offscope.diff.rule import Hit
from offscope.names.cells import cell_width
from offscope.names.cxx import shortened
from offscope.names.demangle import readable, readable_kernel
from offscope.names.stable import without_symbol_version
from offscope.names.text import listed, words
from offscope.views.wording import hints
from offscope.views.wording.look import UNLIMITED, Line, clauses, detail_of


def short_name(hit: Hit, width: int) -> str:
    """Where names are shortened, a symbol version that most of them share is only noise."""
    if width >= UNLIMITED:
        return hit.name
    if cell_width(hit.name) > width or hit.display:
        return shortened(without_symbol_version(hit.name), width)
    return hit.name


def hinted_name(hit: Hit, width: int) -> str:
    # Only kernels have targets.
    read = readable_kernel if hit.targets else readable
    return shortened(read(hit.hint.name), width) if hit.hint else ""


def values(hit: Hit) -> str:
    old, new = hit.old, hit.new
    if isinstance(old, dict) and isinstance(new, dict):
        keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
        return ", ".join(
            f"{key.replace('_', ' ')} {_value(old.get(key))} -> {_value(new.get(key))}"
            for key in keys
        )
    return f"{_value(old)} -> {_value(new)}"


def _value(value: object) -> str:
    return f"{value:,}" if type(value) is int else words(value)


def details(hit: Hit) -> str:
    if not (hit.detail or hit.hint):
        return ""
    return clauses(detail_of(hit), hit.hint and hints.reason(hit.hint.likeness))


def without_values(hit: Hit, width: int, said: str = "") -> str:
    """`said`, and then whatever else is known of the change."""
    parts = [said]
    if hit.scopes and hit.scopes != (hit.subject,):
        parts.append(f"[{listed(hit.scopes, 4 if width < UNLIMITED else len(hit.scopes))}]")
    if (hit.count or 0) > 1:
        parts.append(f"{hit.count:,} in all")
    parts.append(details(hit))
    if hit.hint:
        parts.append(f"({hit.hint.confidence}: {hinted_name(hit, width)})")
    return "   ".join(filter(None, parts))


def with_values(hit: Hit, width: int) -> str:
    return without_values(hit, width, values(hit))


def usual(hit: Hit, width: int) -> str:
    """Values are left out for what came or went, since the finding says which."""
    return without_values(hit, width, "" if None in (hit.old, hit.new) else values(hit))


def named(hit: Hit, width: int, about: Line = usual) -> str:
    return "   ".join(filter(None, (short_name(hit, width), about(hit, width))))
