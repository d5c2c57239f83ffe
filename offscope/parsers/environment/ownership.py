"""Who owns each file now, and which recorded libraries are not as they were installed."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from offscope.model import Damage, File
from offscope.names.paths import is_library_name
from offscope.parsers.disk import opened
from offscope.parsers.environment.records import InstallRecord, RecordedFile, hexadecimal
from offscope.parsers.environment.tree import Tree
from offscope.parsers.faults import FAULTS


class Ownership:
    """A package is known by its place in `records`."""

    def __init__(self, tree: Tree, records: list[InstallRecord]) -> None:
        self._tree, self._records = tree, records
        self._claims: dict[str, list[int]] = defaultdict(list)
        for number, record in enumerate(records):
            for path in record.files:
                self._claims[path].append(number)
        self._owners: dict[str, int] = {}

    def owner(self, path: str) -> int | None:
        """Of two packages that recorded one path, the one whose bytes are there."""
        claims = self._claims.get(path, [])
        if len(claims) < 2:
            return next(iter(claims), None)
        if path not in self._owners:
            self._owners[path] = next(iter(self._matching(path, claims)), claims[-1])
        return self._owners[path]

    def recorded(self, path: str) -> RecordedFile:
        number = self.owner(path)
        return RecordedFile() if number is None else self._records[number].files[path]

    def _matching(self, path: str, claims: list[int]) -> list[int]:
        """The file is hashed only if its size does not tell."""
        contents = {number: self._records[number].files[path] for number in claims}
        hashes = {number: hexadecimal(content.sha256) for number, content in contents.items()}
        place = self._tree.files.get(path)
        if not place or len(set(hashes.values())) < 2:
            return claims
        with suppress(*FAULTS):
            size = os.path.getsize(place)
            claims = [number for number in claims if contents[number].size in (size, None)]
            if len(claims) > 1:
                with opened(place) as data:
                    digest = data.sha256()
                return [number for number in claims if hashes[number] == digest]
        return claims

    def damage(self, files: dict[str, File]) -> Iterator[Damage]:
        """`files` are those that were read. A library that was only stripped or patched is whole."""
        for path, claims in self._claims.items():
            if not is_library_name(posixpath.basename(path)):
                continue
            owner = self.owner(path)
            assert owner is not None
            if self._is_gone(path):
                yield from (Damage(path, "gone", number) for number in claims)
            elif path in files and self._is_cut_short(files[path]):
                yield Damage(path, "cut short", owner)
            elif path in files and (kept := hexadecimal(self.recorded(path).sha256)):
                for number in claims:
                    if hexadecimal(self._records[number].files[path].sha256) not in ("", kept):
                        yield Damage(path, "overwritten", number)

    def _is_gone(self, path: str) -> bool:
        tree = self._tree
        real = tree.real(path)
        # A bare site-packages does not show what its packages put into the prefix around it.
        if real in tree.files or real in tree.hashed or real.startswith("/"):
            return False
        # Some packages ship a link that leads nowhere, or a folder that is named like a library.
        is_folder = any(other.startswith(f"{path}/") for other in self._claims)
        return not (path in tree.links or is_folder or any(f.is_listing for f in tree.unread))

    def _is_cut_short(self, file: File) -> bool:
        size = self.recorded(file.path).size
        return bool(file.gaps and size and file.size is not None and file.size < size)
