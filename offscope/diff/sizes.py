"""How the use of a package's bytes changed."""

from collections import Counter
from collections.abc import Iterable

from offscope.answers.sizes import Share, unversioned
from offscope.diff.changes import Changes


class Growth:
    """Files go by their paths in the new build, without version numbers."""

    def __init__(self, installations: Iterable[Changes]) -> None:
        self.old: Counter[Share] = Counter()
        self.new: Counter[Share] = Counter()
        for changes in installations:
            self.new.update(unversioned(changes.new.size))
            if changes.old:
                self.old.update(unversioned(changes.old.size, changes.new_paths))

    @property
    def changes(self) -> dict[Share, int]:
        """The largest first."""
        change = self.new.copy()
        change.subtract(self.old)
        ranked = sorted(change.items(), key=lambda item: (-abs(item[1]), item[0]))
        return {share: size for share, size in ranked if size}
