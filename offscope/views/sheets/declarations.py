"""An old and a new declaration, with the words marked in which they differ."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from offscope.views.sheets.sheet import Line


def declarations(old: str | None, new: str | None) -> Iterator[Line]:
    """One above the other, so that the parameter which differs is easy to find."""
    if old and new and old != new:
        before, after = with_differences(old, new)
        yield [("old ", "dim"), *before]
        yield [("new ", "dim"), *after]
    elif text := new or old:
        yield [(text, "")]


def with_differences(old: str, new: str) -> tuple[Line, Line]:
    was, now = (re.findall(r"\w+|\W", text) for text in (old, new))
    before: Line = []
    after: Line = []
    for edit, start, end, new_start, new_end in SequenceMatcher(None, was, now).get_opcodes():
        if start < end:
            before.append(("".join(was[start:end]), "" if edit == "equal" else "removed"))
        if new_start < new_end:
            after.append(("".join(now[new_start:new_end]), "" if edit == "equal" else "added"))
    return before, after
