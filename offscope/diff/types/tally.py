"""For how many exports types were compared, and why not for the rest."""

from collections import Counter
from collections.abc import Mapping, Sequence

from offscope.answers.types.coverage import has_interface, on_one_platform, types_of, why_untyped
from offscope.diff.changes import Changes
from offscope.diff.tables.files import Pair
from offscope.grouping import grouped
from offscope.model import Export
from offscope.model.types import Absence, is_compiler_made
from offscope.names.paths import local_path

ByReason = Mapping[Absence | None, Sequence[Export]]
"""A library's exports, by why their types were not compared. None has those that were."""


class TypeTally:
    """It counts the exports that both builds have, in libraries that others call."""

    def __init__(self, installations: Sequence[Changes]) -> None:
        self.compared = 0
        self.lacking: Counter[Absence] = Counter()
        self.undefined: set[str] = set()  # classes that the debug information only declares
        self.modules: set[str] = set()  # those that were held against their libraries
        self.untyped_consumers: set[str] = set()  # given ones, of a library that has types
        pairs = {pair.path: (pair, changes) for changes in installations for pair in changes.pairs}
        libraries = (
            pair
            for pair, changes in pairs.values()
            if pair.hosts and has_interface(pair.new, changes.new.build)
        )
        for alike in grouped(libraries, lambda pair: local_path(pair.path)).values():
            counts = _counted_once([_by_reason(pair) for pair in alike])
            self.compared += counts[None]
            self.lacking.update({why: count for why, count in counts.items() if why and count})
        differing = set()
        for types in filter(None, (changes.types for changes in installations)):
            for library in types.libraries.values():
                self.undefined.update(library.changes.unchecked)
            for link in types.links:
                path = link.module.file.path
                if link.has_types:
                    self.undefined.update(link.consumer.mismatches.unchecked)
                    self.modules.add(path)
                elif link.module.given:
                    self.untyped_consumers.add(path)
                if link.differences:
                    differing.add(path)
        self.agreeing = self.modules - differing


def _by_reason(pair: Pair) -> ByReason:
    old, new = types_of(pair.old), types_of(pair.new)
    why = new.absent or old.absent
    if not why and not on_one_platform(pair.old, pair.new):
        why = "other platform"
    if why:
        return {
            why: [row.new for row in pair.exports[0].kept] if pair.changed else pair.new.exports
        }
    kept = (row for row in pair.exports[0].kept if not is_compiler_made(row.new.bare))
    rows = grouped(kept, lambda row: why_untyped(new, row.new.key) or why_untyped(old, row.old.key))
    return {why: [row.new for row in alike] for why, alike in rows.items()}


def _counted_once(copies: list[ByReason]) -> Counter[Absence | None]:
    """Of one library in the packages of a set. Where their reasons differ, an export has the first."""
    if len(copies) == 1:
        return Counter({why: len(exports) for why, exports in copies[0].items()})
    compared: set[str] = set()
    lacking: dict[str, Absence] = {}
    for copy in copies:
        for why, exports in copy.items():
            for export in exports:
                if why:
                    lacking.setdefault(export.key, why)
                else:
                    compared.add(export.key)
    counts: Counter[Absence | None] = Counter(lacking.values())
    counts[None] = len(compared)
    return counts
