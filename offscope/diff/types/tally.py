"""For how many exports types were compared, and why not for the rest."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from offscope.answers.types.coverage import has_interface, types_of, why_untyped
from offscope.diff.changes import Changes
from offscope.diff.tables.files import Pair
from offscope.model.types import Absence, is_compiler_made
from offscope.names.paths import local_path


class TypeTally:
    """It counts the exports that both builds have, in libraries that others call."""

    def __init__(self, installations: Sequence[Changes]) -> None:
        self.compared = 0
        self.lacking: Counter[Absence] = Counter()
        self.undefined: set[str] = set()  # classes that the debug information only declares
        self.modules: set[str] = set()  # those that were held against their libraries
        self.untyped_consumers: set[str] = set()  # given ones, of a library that has types
        pairs = {pair.path: (pair, changes) for changes in installations for pair in changes.pairs}
        # A library that is in several packages of a set counts once.
        by_library: dict[str, Counter[Absence | None]] = defaultdict(Counter)
        for pair, changes in pairs.values():
            if pair.hosts and has_interface(pair.new, changes.new.build):
                by_library[local_path(pair.path)] |= _reasons(pair)
        for reasons in by_library.values():
            self.compared += reasons[None]
            self.lacking.update({why: count for why, count in reasons.items() if why})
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


def _reasons(pair: Pair) -> Counter[Absence | None]:
    """How many exports were not compared for each reason. None counts those that were."""
    old, new = types_of(pair.old), types_of(pair.new)
    if not old.exports and not new.exports and (why := new.absent or old.absent):
        return Counter({why: len(pair.exports[0].kept if pair.changed else pair.new.exports)})
    kept = (row for row in pair.exports[0].kept if not is_compiler_made(row.new.bare))
    return Counter(why_untyped(new, row.new.key) or why_untyped(old, row.old.key) for row in kept)
