"""Changes that the first release reported, and that are now harmless or part of another finding.

A policy's entry for one of them accepts nothing. But its change is still there, so it is not stale.
"""

from collections.abc import Iterator, Sequence

from offscope.diff.changes import Changes
from offscope.diff.policy import Accept, Acceptor, patterns_of
from offscope.diff.rule import Cause, Hit
from offscope.diff.rules import export_removals, requirements
from offscope.model import File

_REMOVALS = export_removals.removed.id, export_removals.removed_weak.id


def still_happening(entries: Sequence[Accept], installations: Sequence[Changes]) -> set[Accept]:
    """Only an entry that spells its subject out counts, since a glob could hide a later change."""
    exact = tuple(
        entry
        for entry in entries
        if entry.rule in (*_REMOVALS, requirements.dependency.id)
        and entry.package == "*"  # The first release had no such key.
        and not any("*" in pattern for pattern in patterns_of(entry.subject))
    )
    if not exact:
        return set()
    acceptor = Acceptor(exact)
    changed = (change for changes in installations for change in _as_first_reported(changes))
    return {entry for rule_id, hit in changed for entry in acceptor.entries_for(rule_id, hit)}


def _as_first_reported(changes: Changes) -> Iterator[tuple[str, Hit]]:
    for pair, table in changes.export_tables():
        for name in _needs(pair.new) - _needs(pair.old):
            yield requirements.dependency.id, Hit(Cause(), pair.path, name)
        # It took an export for removed if its version, or a hash of nvcc's in its name, changed.
        renamed = [row for row in table.kept if row.old.key != row.new.key]
        for row in (*table.removed, *renamed):
            hit = Hit(Cause(), pair.path, table.subject(row.old or row.item), scope=table.scope)
            yield from ((rule_id, hit) for rule_id in _REMOVALS)


def _needs(file: File) -> set[str]:
    """Each library and each symbol version. Now only a floor that rises for the build is reported."""
    return {*file.needed, *(item.version for item in file.imports if item.version)}
