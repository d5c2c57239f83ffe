"""Compiler Explorer lists. A shared link holds a compiler's id, so every old id must still answer."""

from bisect import bisect_left
from collections.abc import Iterator
from operator import attrgetter

from offscope.diff.changes import Changes
from offscope.diff.rule import Cause, Detail, Hit, rule
from offscope.diff.tables.files import Pair
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Aspect, differing
from offscope.grouping import grouped
from offscope.model import Compiler

_NEAR = 100
_id = attrgetter("id")


class IdGone(Cause, frozen=True):
    pass


class IdRenamed(Cause, frozen=True):
    pass


class SettingChanged(Cause, frozen=True):
    setting: str


class CompilerAdded(Cause, frozen=True):
    pass


class MendWith(Detail, frozen=True):
    compiler: str | None  # the one that should answer to the old id, if any suggests itself
    aliases: tuple[str, ...]


def _lists(changes: Changes) -> list[Pair]:
    return [p for p in changes.changed if p.old.format == p.new.format == "compiler-list"]


class _Heirs:
    """Suggestions only: the same program, or else the nearest id."""

    def __init__(self, added: list[Compiler]) -> None:
        self._added = sorted(added, key=_id)
        self._by_program = grouped(self._added, lambda compiler: compiler.settings.get("exe", ""))

    def likely(self, old: Compiler) -> Compiler | None:
        from rapidfuzz import fuzz

        same = self._by_program.get(old.settings["exe"]) if "exe" in old.settings else None
        among = same or self._added
        # In a long list, only the ids that sort near it are tried.
        at = bisect_left(among, old.id, key=_id)
        near = among[max(at - _NEAR, 0) : at + _NEAR]
        best = max(near, key=lambda new: fuzz.ratio(old.id, new.id), default=None)
        return best if best and (same or fuzz.ratio(old.id, best.id) >= 70) else None


@rule(
    "compiler.link-broken",
    "breaking",
    "A compiler id or alias no longer answers",
    "Links that people have shared hold this id. The page then picks the language's first compiler "
    "without saying so.",
    "Add the old id to the `alias` line of the compiler that replaces it.",
    per_scope=True,
)
def link_broken(changes: Changes) -> Iterator[Hit]:
    for pair in _lists(changes):
        table, heirs = pair.compilers, _Heirs(pair.compilers.added)
        for name, owner in table.old_answers.items():
            if name in table.new_answers or not pair.new.whole("compilers"):
                continue
            sure = table.new_answers.get(owner.id)
            hint, detail = None, MendWith(None, (name,))
            if heir := sure or heirs.likely(owner):
                hint = Hint(heir.id, "likely" if sure else "possible")
                detail = MendWith(heir.id, (*heir.aliases, name))
            kind = "id" if name == owner.id else "alias"
            yield Hit(IdGone(), pair.path, name, old=kind, detail=detail, hint=hint)


@rule(
    "compiler.renamed",
    "info",
    "A compiler has a new id, and an alias for the old",
    "Old links keep working.",
    "Keep the alias for good.",
)
def renamed(changes: Changes) -> Iterator[Hit]:
    for pair in _lists(changes):
        for row in pair.compilers.kept:
            if row.old.id != row.new.id:
                yield Hit(IdRenamed(), pair.path, row.old.id, row.old.id, row.new.id)


@rule(
    "compiler.changed",
    "info",
    "A compiler's settings changed",
    "Settings are compared after inheritance, so one edit to a group shows on all its compilers. "
    "An old link now compiles with the new options.",
    "Check that the change was meant for each of them.",
    per_scope=True,
)
def changed(changes: Changes) -> Iterator[Hit]:
    for pair in _lists(changes):
        for row, found in differing(pair.compilers.kept, Aspect.VALUE):
            cause = SettingChanged(found.key)
            yield Hit(cause, pair.path, row.old.id, found.old, found.new, scope=found.key)


@rule(
    "compiler.added",
    "info",
    "A compiler is new",
    "Its id becomes part of shared links from now on.",
    "Choose an id that can stay.",
)
def added(changes: Changes) -> Iterator[Hit]:
    for pair in _lists(changes):
        if pair.old.whole("compilers"):
            for compiler in pair.compilers.added:
                yield Hit(CompilerAdded(), pair.path, compiler.id, new="compiler")
