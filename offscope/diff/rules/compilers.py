"""Compiler Explorer lists. A shared link holds a compiler's id, so every old id must still answer."""

from collections.abc import Iterator
from typing import NamedTuple

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import differing
from offscope.model import Compiler, File


class Lists(NamedTuple):
    pair: Pair
    answers: dict[str, Compiler]  # of the new list, by id and alias
    kept: list[tuple[Compiler, Compiler]]
    added: list[Compiler]


def _answers(file: File) -> dict[str, Compiler]:
    """An id wins over another compiler's alias."""
    by_alias = {alias: compiler for compiler in file.compilers for alias in compiler.aliases}
    return by_alias | {compiler.id: compiler for compiler in file.compilers}


def aligned(pair: Pair) -> Lists:
    answers = _answers(pair.new)
    kept = [(old, answers[old.id]) for old in pair.old.compilers if old.id in answers]
    known = {new.id for _, new in kept}
    return Lists(pair, answers, kept, [c for c in pair.new.compilers if c.id not in known])


def _lists(analysis: Analysis) -> Iterator[Lists]:
    return (aligned(p) for p in analysis.changed if p.old.format == p.new.format == "compiler-list")


def settings_of(compiler: Compiler) -> dict[str, str]:
    extra = {"alias": ":".join(compiler.aliases), "defaultCompiler": "true" * compiler.default}
    return compiler.settings | {key: value for key, value in extra.items() if value}


def _likely(old: Compiler, lists: Lists) -> Compiler | None:
    """A suggestion only: the same program, or else the nearest id."""
    from rapidfuzz import fuzz

    def likeness(new: Compiler) -> float:
        same = new.settings.get("exe", "") == old.settings.get("exe")
        return 100 * same + fuzz.ratio(old.id, new.id)

    best = max(lists.added[:2000], key=likeness, default=None)
    return best if best and likeness(best) >= 70 else None


@rule(
    "compiler.link-broken",
    "breaking",
    "A compiler id or alias no longer answers",
    "Links that people have shared hold this id. The page then picks the language's first compiler "
    "without saying so.",
    "Add the alias line that the report gives.",
)
def link_broken(analysis: Analysis) -> Iterator[Hit]:
    for lists in _lists(analysis):
        if not lists.pair.new.whole("compilers"):
            continue
        for name, owner in _answers(lists.pair.old).items():
            if name in lists.answers:
                continue
            sure = lists.answers.get(owner.id)
            heir = sure or _likely(owner, lists)
            line = (
                f"compiler.{heir.id}.alias={':'.join([*heir.aliases, name])}"
                if heir
                else f"compiler.NEW_ID.alias={name}"
            )
            change = Change(
                lists.pair.path,
                name,
                "id" if name == owner.id else "alias",
                None,
                hint=heir.id if heir else None,
                confidence=("likely" if sure else "possible") if heir else None,
                detail=f"mend with {line}",
            )
            yield Hit(Cause("compiler id", "gone, with no alias"), change)


@rule(
    "compiler.renamed",
    "info",
    "A compiler has a new id, and an alias for the old",
    "Old links keep working.",
    "Keep the alias for good.",
)
def renamed(analysis: Analysis) -> Iterator[Hit]:
    for lists in _lists(analysis):
        for old, new in lists.kept:
            if old.id != new.id:
                yield Hit(
                    Cause("compiler", "renamed, with an alias"),
                    Change(lists.pair.path, old.id, old.id, new.id),
                )


@rule(
    "compiler.changed",
    "info",
    "A compiler's settings changed",
    "Settings are compared after inheritance, so one edit to a group shows on all its compilers. "
    "An old link now compiles with the new options.",
    "Check that the change was meant for each of them.",
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    for lists in _lists(analysis):
        for old, new in lists.kept:
            for key, was, now in differing(settings_of(old), settings_of(new)):
                change = Change(lists.pair.path, old.id, was, now, key)
                yield Hit(Cause("compiler", before=f"{key} changed for"), change)


@rule(
    "compiler.added",
    "info",
    "A compiler is new",
    "Its id becomes part of shared links from now on.",
    "Choose an id that can stay.",
)
def added(analysis: Analysis) -> Iterator[Hit]:
    for lists in _lists(analysis):
        for compiler in lists.added if lists.pair.old.whole("compilers") else ():
            yield Hit(
                Cause("compiler", "added"), Change(lists.pair.path, compiler.id, None, "compiler")
            )
