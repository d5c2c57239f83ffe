"""What a package's packed bytes are spent on."""

import posixpath
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from offscope.model import Build, File
from offscope.names.paths import without_version

_DEBUG = (".debug", ".zdebug", "__DWARF,", ".symtab", ".strtab", ".gdb_index")
REST, DEBUG, PACKAGING = "", "debug information", "the package itself"


class Share(NamedTuple):
    """One use of the bytes of one file: a target's name, `DEBUG` or the `REST`."""

    file: str
    use: str


def shares_of(file: File) -> dict[str, int]:
    """They add up to the file's packed size. Each is taken to pack as well as the whole file does."""
    packed, stored = file.packed_size or 0, Counter[str]()
    for image in file.images:
        stored[image.target or "unknown"] += image.stored_size or image.size
    stored[DEBUG] = sum(s.size for s in file.sections if s.name.startswith(_DEBUG))
    whole = max(file.size or 0, stored.total(), 1)
    shares = {use: packed * size // whole for use, size in stored.items() if size}
    return shares | {REST: packed - sum(shares.values())}


def breakdown(build: Build, moved: Mapping[str, str] | None = None) -> Counter[Share]:
    """They add up to the build's size. Files go by their paths without version numbers.

    `moved` gives the files of an old build the paths that they have in the new one.
    """
    found: Counter[Share] = Counter()
    for file in build.files:
        path = without_version((moved or {}).get(file.path, file.path))
        found.update({Share(path, use): size for use, size in shares_of(file).items()})
    found[Share(PACKAGING, REST)] = (build.size or 0) - found.total()
    return found


def growth(old: Build, new: Build, moved: Mapping[str, str]) -> list[tuple[Share, int]]:
    """The largest change first."""
    change = breakdown(new)
    change.subtract(breakdown(old, moved))
    return sorted(
        ((share, size) for share, size in change.items() if size),
        key=lambda item: (-abs(item[1]), item[0]),
    )


def causes(changes: list[tuple[Share, int]]) -> list[tuple[str, int]]:
    """The same, with a target or debug information counted once over all files."""
    found: Counter[str] = Counter()
    for share, size in changes:
        found[share.use or posixpath.basename(share.file)] += size
    return sorted(found.items(), key=lambda item: (-abs(item[1]), item[0]))
