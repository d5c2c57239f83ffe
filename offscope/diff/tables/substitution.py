"""Kernel renames that one substitution explains exactly, such as a namespace that moved."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from offscope.diff.tables.renames import MANY, Basis, Likeness
from offscope.names.demangle import readable_kernel

_PART = r"(?:\(anonymous namespace\)|\w+)"
_QUALIFIED = re.compile(rf"({_PART}(?:::{_PART})*)")
_QUALIFIER = re.compile(rf"(?<!\w){_PART}::")
_LONG = re.compile(r"(?<=\blong) long\b|(?<=\dl)l\b|(?<=\dul)l\b")
# A kernel for `double` is no new name for the kernel for `float`.
_TYPE = re.compile(
    r"\d\w*|true|false|bool|char|short|int|long|float|double|_*half|_*\w*(?:float|int|fp|bf)\d+\w*"
)
_ATTEMPTS = 24
_NEIGHBOURS = 300

Rename = tuple[str, str, Likeness]  # the old and the new name


def substitutions(
    removed: Iterable[str], added: Iterable[str], kept: Iterable[str]
) -> Iterator[Rename]:
    """Names are raw, and `kept` is in both builds."""
    removed, added = sorted(removed), sorted(added)
    if not removed or not added:
        return
    old = {readable_kernel(name): name for name in removed}
    new = {readable_kernel(name): name for name in added}
    for text in old.keys() & new.keys():
        yield old.pop(text), new.pop(text), Likeness(Basis.MANGLED_OTHERWISE)
    yield from _data_model(old, new)
    tried: set[str] = set()
    survivors = "\n".join(kept)
    shapes = defaultdict(list)
    for text in new:
        shapes[_QUALIFIER.sub("", text)].append(text)
    failures = 0
    for text in sorted(old, key=lambda text: (len(text), text)):
        if text not in old or (family := text.partition("<")[0]) in tried:
            continue
        if min(len(old), len(new)) < MANY or failures > _ATTEMPTS:
            return
        alike = [other for other in shapes.get(_QUALIFIER.sub("", text), ()) if other in new]
        for other in alike[:4] or _nearest(text, new):
            edit = _edit(text, other)
            if (
                edit
                and (alike or _is_rename(*edit, survivors))
                and (found := _apply(*edit, old, new))
            ):
                yield from found
                break
        else:
            tried.add(family)
            failures += 1


def _data_model(old: dict[str, str], new: dict[str, str]) -> Iterator[Rename]:
    """`int64_t` is `long` on Linux and `long long` on Windows."""
    after = {_LONG.sub("", text): text for text in new}
    for text in list(old):
        if other := after.pop(_LONG.sub("", text), None):
            was, now = ("long", "long long") if len(other) >= len(text) else ("long long", "long")
            yield old.pop(text), new.pop(other), Likeness(Basis.SUBSTITUTION, was, now)


def _nearest(text: str, new: dict[str, str]) -> list[str]:
    from rapidfuzz import fuzz, process

    # With one word replaced, the template arguments are mostly the same.
    tail = text.partition("<")[2][-40:]
    choices = [other for other in new if other.endswith(tail)][:_NEIGHBOURS] or list(new)[
        :_NEIGHBOURS
    ]
    return [row[0] for row in process.extract(text, choices, scorer=fuzz.ratio, limit=3)]


def _edit(text: str, other: str) -> tuple[str, str] | None:
    """The one replacement that turns `text` into `other`."""
    before, after = _QUALIFIED.split(text), _QUALIFIED.split(other)
    if len(before) != len(after) or before[::2] != after[::2]:
        return None
    edits = set()
    for was, now in zip(before[1::2], after[1::2], strict=True):
        if was != now:
            a, b = was.split("::"), now.split("::")
            for end in (-1, 0):
                while min(len(a), len(b)) > 1 and a[end] == b[end]:
                    del a[end], b[end]
            edits.add(("::".join(a), "::".join(b)))
    return edits.pop() if len(edits) == 1 else None


def _is_rename(was: str, now: str, survivors: str) -> bool:
    """A word was renamed only if it is gone, and its successor is new."""
    words = [text.rpartition("::")[2] for text in (was, now)]
    return not any(_TYPE.fullmatch(word) or f"{len(word)}{word}" in survivors for word in words)


def _apply(was: str, now: str, old: dict[str, str], new: dict[str, str]) -> list[Rename]:
    pattern = re.compile(rf"(?<!\w){re.escape(was)}(?!\w)")
    results = {pattern.sub(lambda _: now, text): text for text in old if was in text}
    hits = [(text, result) for result, text in results.items() if result in new]
    if len(hits) < MANY:
        return []
    likeness = Likeness(Basis.SUBSTITUTION, was, now)
    return [(old.pop(text), new.pop(result), likeness) for text, result in hits]
