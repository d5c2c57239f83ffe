"""Compiler Explorer lists. A shared link holds a compiler's id, so every old id must still answer."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from operator import attrgetter

from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit, Look, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.files import Pair
from offscope.diff.tables.renames import Hint
from offscope.diff.tables.row import Aspect, differing
from offscope.grouping import grouped
from offscope.model import Compiler


def _every_line(hits: Sequence[Hit], width: int) -> list[str]:
    return [lines.usual(hit, width // 2) for hit in hits]


def _setting(hit: Hit, width: int) -> str:
    return f"{hit.name}   {lines.values(hit)}"


_LOOK = Look(folds.few(), lines.usual)
_NEAR = 100
_id = attrgetter("id")


def _lists(analysis: Analysis) -> list[Pair]:
    return [p for p in analysis.changed if p.old.format == p.new.format == "compiler-list"]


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
    "Add the alias line that the report gives.",
    Look(_every_line, lines.usual, line_each=True),
    per_scope=True,
)
def link_broken(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("compiler id", "gone, with no alias")
    for pair in _lists(analysis):
        table, heirs = pair.compilers, _Heirs(pair.compilers.added)
        for name, owner in table.old_answers.items():
            if name in table.new_answers or not pair.new.whole("compilers"):
                continue
            sure = table.new_answers.get(owner.id)
            hint, line = None, f"compiler.NEW_ID.alias={name}"
            if heir := sure or heirs.likely(owner):
                hint = Hint(heir.id, "likely" if sure else "possible")
                line = f"compiler.{heir.id}.alias={':'.join([*heir.aliases, name])}"
            kind = "id" if name == owner.id else "alias"
            yield Hit(cause, pair.path, name, kind, None, notes=(f"mend with {line}",), hint=hint)


@rule(
    "compiler.renamed",
    "info",
    "A compiler has a new id, and an alias for the old",
    "Old links keep working.",
    "Keep the alias for good.",
    _LOOK,
)
def renamed(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("compiler", "renamed, with an alias")
    for pair in _lists(analysis):
        for row in pair.compilers.kept:
            if row.old.id != row.new.id:
                yield Hit(cause, pair.path, row.old.id, row.old.id, row.new.id)


@rule(
    "compiler.changed",
    "info",
    "A compiler's settings changed",
    "Settings are compared after inheritance, so one edit to a group shows on all its compilers. "
    "An old link now compiles with the new options.",
    "Check that the change was meant for each of them.",
    Look(folds.few(_setting), _setting),
    per_scope=True,
)
def changed(analysis: Analysis) -> Iterator[Hit]:
    for pair in _lists(analysis):
        for row, found in differing(pair.compilers.kept, Aspect.VALUE):
            cause = Cause("compiler", before=f"{found.key} changed for")
            yield Hit(cause, pair.path, row.old.id, found.old, found.new, scope=found.key)


@rule(
    "compiler.added",
    "info",
    "A compiler is new",
    "Its id becomes part of shared links from now on.",
    "Choose an id that can stay.",
    _LOOK,
)
def added(analysis: Analysis) -> Iterator[Hit]:
    for pair in _lists(analysis):
        if pair.old.whole("compilers"):
            for compiler in pair.compilers.added:
                yield Hit(Cause("compiler", "added"), pair.path, compiler.id, None, "compiler")
