"""How large the package is."""

import posixpath
from collections.abc import Iterator, Sequence

from offscope.answers import sizes
from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit, Look, rule
from offscope.names.groups import fitted
from offscope.names.text import signed_size, size_text


def _line(hit: Hit, width: int) -> str:
    return f"{hit.subject} {signed_size(hit.new - hit.old)}"


def _largest(hits: Sequence[Hit], width: int) -> list[str]:
    ranked = sorted(hits, key=lambda hit: -abs(hit.new - hit.old))
    return [fitted([_line(hit, width) for hit in ranked], width)]


@rule(
    "package.size",
    "info",
    "The package grew or shrank by a tenth or more",
    "Indexes limit the size of a package, and users wait for it. The causes are estimates, since a "
    "target or a section is taken to pack as well as the file that holds it. A snapshot has no sizes.",
    "Strip debug information, compress the device code, or drop a target that other code serves.",
    Look(_largest, _line, names_files=True),
)
def size(analysis: Analysis) -> Iterator[Hit]:
    old, new = analysis.old, analysis.new
    if (
        not old
        or not old.size
        or not new.size
        or not (old.packed and new.packed and old.whole and new.whole)
    ):
        return
    change = new.size - old.size
    if 10 * abs(change) < old.size:
        return
    verb = "grew" if change > 0 else "shrank"
    cause = Cause(before=f"the package {verb} from {size_text(old.size)} to {size_text(new.size)}")
    before = sizes.breakdown(old, analysis.new_paths)
    for share, amount in sizes.growth(old, new, analysis.new_paths):
        # What explains less than a fiftieth of it is left out.
        if 50 * abs(amount) >= abs(change):
            name = posixpath.basename(share.file)
            subject = f"{share.use} in {name}" if share.use else name
            yield Hit(cause, share.file, subject, before[share], before[share] + amount)
