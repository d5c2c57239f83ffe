"""A package's requirements and its plain files."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate

from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.rules.package import (
    MovedTo,
    NewKindOfFile,
    PythonsChanged,
    RequirementChanged,
    Revision,
    SourceGone,
)
from offscope.names.contents import SourceKind
from offscope.names.text import counted
from offscope.views.wording import folds, lines
from offscope.views.wording.groups import fitted
from offscope.views.wording.look import Look, Phrase

_REVISIONS = {
    Revision.ADDED: ("declared dependency", "added"),
    Revision.NARROWED: ("declared dependency", "with a stricter or different requirement"),
    Revision.PIN_FOLLOWS: ("dependency", "now pinned to the package's own new version"),
    Revision.PIN_PATCHED: ("dependency", "now pinned to another patch release"),
    Revision.WIDENED: ("declared dependency", "with a looser requirement"),
    Revision.DROPPED: ("declared dependency", "dropped"),
    Revision.IN_EXTRA: ("optional dependency", "added, dropped or changed"),
    Revision.EXTRA_DROPPED: ("extra", "no longer bringing any dependency"),
}
_SOURCES = {
    SourceKind.HEADER: ("header", "Ship it again, or leave one that includes its successor."),
    SourceKind.KERNEL: ("kernel source", "Ship it again, unless nothing compiles it at run time."),
    SourceKind.PYTHON: (
        "public Python module",
        "Ship it again, or leave one that imports its successor.",
    ),
}


def _in_full(hit: Hit, width: int) -> str:
    if hit.subject.startswith("["):
        return f"{hit.subject}, which brought {hit.old}"
    text = " -> ".join(filter(None, (hit.old, hit.new)))
    if not hit.scope:
        return text
    sign = {(True, False): "-", (False, True): "+"}.get((bool(hit.old), bool(hit.new)), "")
    return f"[{hit.scope}] {sign}{text}"


def _briefly(hit: Hit) -> str:
    """The name is said once, and a marker that both sides have is left out."""
    (old, _, old_marker), (new, _, new_marker) = (
        (text or "").partition("; ") for text in (hit.old, hit.new)
    )
    if not (old and new):
        return _in_full(hit, 0) if hit.scope or hit.subject.startswith("[") else old or new
    if old_marker != new_marker:
        return _in_full(hit, 0)
    was, now = (text.removeprefix(hit.subject).strip() or "any version" for text in (old, new))
    extra = f"[{hit.scope}] " if hit.scope else ""
    return f"{extra}{hit.subject} {was} -> {now}"


def _requirements(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted([_briefly(hit) for hit in hits], width)]


def _modules(hits: Sequence[Hit], width: int) -> list[str]:
    """A package that is gone stands for the modules in it."""
    gone = {hit.name for hit in hits}

    def outermost(name: str) -> str:
        parents = accumulate(name.split("."), lambda parent, part: f"{parent}.{part}")
        return next(parent for parent in parents if parent in gone)

    sizes = Counter(map(outermost, sorted(gone))).most_common()
    texts = [f"{name} and {size - 1:,} in it" if size > 1 else name for name, size in sizes]
    return [fitted(texts, width, counts=[size for _, size in sizes])]


def _kind(hit: Hit, width: int) -> str:
    return f"{counted(hit.new, 'file')} ending in {hit.subject}"


def _kinds(hits: Sequence[Hit], width: int) -> list[str]:
    return [fitted([_kind(hit, width) for hit in hits], width)]


def _pythons(cause: PythonsChanged) -> str:
    text = f"Requires-Python went from {cause.old or 'any'} to {cause.new or 'any'}"
    dropped = cause.dropped
    # Without a lower or an upper bound, the versions that went cannot be listed.
    if not (cause.old and dropped) or len(dropped) > 8:
        return text
    if len(dropped) <= 2:
        return f"{text}, which leaves out {' and '.join(dropped)}"
    return f"{text}, which leaves out {', '.join(dropped[:-1])} and {dropped[-1]}"


def phrase(cause: Cause) -> Phrase:
    match cause:
        case PythonsChanged():
            look = Look(folds.only_detail, lines.usual, names_files=True)
            return Phrase(look, before=_pythons(cause))
        case RequirementChanged(revision):
            look = Look(_requirements, lines.usual, line=_in_full, names_files=True)
            return Phrase(look, *_REVISIONS[revision])
        case SourceGone(source):
            noun, remedy = _SOURCES[source]
            fold = _modules if source is SourceKind.PYTHON else folds.file_names
            look = Look(fold, lines.usual, names_files=True)
            return Phrase(look, noun, "gone", remedy=remedy)
        case NewKindOfFile():
            return Phrase(
                Look(_kinds, lines.usual, line=_kind, names_files=True),
                before="many new files have a suffix that no file of the old package had",
                remedy="Check that they were meant to ship, and are not left over from the build.",
            )
    raise AssertionError(cause)


def detail(found: Detail) -> str:
    match found:
        case MovedTo(path):
            return f"a file of this name is now at {path}"
    raise AssertionError(found)
