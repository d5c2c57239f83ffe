"""How large the package is."""

import posixpath
from collections.abc import Iterator

from offscope.diff.changes import Changes
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.sizes import Growth


class SizeChanged(Cause, frozen=True):
    old: int
    new: int


class ResizedInSet(Cause, frozen=True):
    """The sizes differ from package to package, and would make a finding of each."""

    grew: bool


@rule(
    "package.size",
    "info",
    "The package grew or shrank by a tenth or more",
    "Indexes limit the size of a package, and users wait for it. The causes are estimates, since a "
    "target or a section is taken to pack as well as the file that holds it. A snapshot has no sizes.",
    "Strip debug information, compress the device code, or drop a target that other code serves.",
)
def size(changes: Changes) -> Iterator[Hit]:
    if not changes.old:
        return
    old, new = changes.old.build, changes.new.build
    if not (old.size and new.size and old.packed and new.packed and old.whole and new.whole):
        return
    change = abs(new.size - old.size)
    if 10 * change < old.size:
        return
    cause: Cause = SizeChanged(old.size, new.size)
    if changes.new.installation.names:
        cause = ResizedInSet(new.size > old.size)
    growth = Growth([changes])
    for share, amount in growth.changes.items():
        # What explains less than a fiftieth of it is left out.
        if 50 * abs(amount) >= change:
            name = posixpath.basename(share.file)
            subject = f"{share.use} in {name}" if share.use else name
            yield Hit(cause, share.file, subject, growth.old[share], growth.new[share])
