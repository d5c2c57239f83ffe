"""The lines that changed in a header or a kernel's source."""

from offscope.names.text import size_text
from offscope.source_diffs import LARGEST, Obstacle, SourceDiff

_OBSTACLES = {
    Obstacle.SNAPSHOT: "the {} side is a snapshot, which keeps only a hash of this file",
    Obstacle.NOT_THERE: "the {} file has changed since it was read, or cannot be read again",
    Obstacle.TOO_LARGE: f"the {{}} file is larger than {size_text(LARGEST)}",
    Obstacle.NOT_TEXT: "the {} file is not text",
}
_ROLES = {"+": "added", "-": "removed", "@": "dim"}


def diff_lines(found: SourceDiff) -> list[tuple[str, str]]:
    """Each with its role."""
    if found.obstacle:
        side, obstacle = found.obstacle
        return [(f"The lines cannot be shown: {_OBSTACLES[obstacle].format(side)}.", "")]
    if not found.lines:
        return [("Only the line ends or the encoding changed.", "")]
    return [(line.expandtabs(), _ROLES.get(line[:1], "")) for line in found.lines]


def extent(found: SourceDiff) -> str:
    added, removed = (sum(line.startswith(sign) for line in found.lines) for sign in "+-")
    return f"+{added:,} -{removed:,}" if found.lines else ""
