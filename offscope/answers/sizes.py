"""What a package's packed bytes are spent on."""

import posixpath
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from offscope.model import Build, File
from offscope.names.paths import without_version

_DEBUG = (".debug", ".zdebug", "__DWARF,", ".symtab", ".strtab", ".gdb_index")
REST, DEBUG, PACKAGING = "", "debug information", "archive overhead"


class Share(NamedTuple):
    """One use of the bytes of one file: a target's name, `DEBUG` or the `REST`."""

    file: str
    use: str

    @property
    def name(self) -> str:
        """A target or debug information is one thing, in whichever files it is."""
        return self.use or posixpath.basename(self.file)


def shares_of(file: File) -> dict[str, int]:
    """They add up to the file's packed size. Each is taken to pack as well as the whole file does."""
    packed, stored = file.packed_size or 0, Counter[str]()
    for image in file.images:
        stored[image.target or "unknown"] += image.stored_size or image.size
    stored[DEBUG] = sum(s.size for s in file.sections if s.name.startswith(_DEBUG))
    whole = max(file.size or 0, stored.total(), 1)
    shares = {use: packed * size // whole for use, size in stored.items() if size}
    return shares | {REST: packed - sum(shares.values())}


def breakdown(build: Build) -> Counter[Share]:
    """The bytes of each share, which add up to the build's size."""
    found: Counter[Share] = Counter()
    for file in build.files:
        found.update({Share(file.path, use): size for use, size in shares_of(file).items()})
    found[Share(PACKAGING, REST)] = (build.size or 0) - found.total()
    return found


def unversioned(shares: Counter[Share], moved: Mapping[str, str] | None = None) -> Counter[Share]:
    """By the files' paths without version numbers, so that two releases can be compared.

    `moved` gives the files of an old build the paths that they have in the new one.
    """
    found: Counter[Share] = Counter()
    for (path, use), size in shares.items():
        found[Share(without_version((moved or {}).get(path, path)), use)] += size
    return found


def by_use(shares: Mapping[Share, int]) -> list[tuple[str, int]]:
    """The largest first, with a target or debug information counted once over all files."""
    found: Counter[str] = Counter()
    for share, size in shares.items():
        found[share.name] += size
    return sorted(found.items(), key=lambda item: (-abs(item[1]), item[0]))
