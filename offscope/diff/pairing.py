"""Which file of the new build stands for which of the old."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from offscope.model import Build, File
from offscope.names.paths import library_stem, without_tags, without_version
from offscope.names.text import natural

Paired = tuple[File | None, File | None, str | None]


def _own_name(file: File) -> object:
    name = file.facts.soname or (file.facts.dll_name or "").lower()
    return name and (without_tags(name), file.facts.type)


# From the surest on. Each stage sees only what the earlier ones left, and needs one match a side.
_STAGES: tuple[tuple[str | None, Callable[[File], object]], ...] = (
    (None, lambda file: file.path),
    ("the same path without tags and hashes", lambda file: without_tags(file.path)),
    ("the same path without version numbers", lambda file: without_version(file.path)),
    ("the same SONAME or DLL name", _own_name),
    ("the same name in another folder", lambda file: without_version(file.name)),
)


def pair_files(old: Build, new: Build) -> list[Paired]:
    if old.single and new.single:
        a, b = old.files[0], new.files[0]
        return [(a, b, None if a.path == b.path else "given together")]
    left = {file.path: file for file in old.files}
    right = {file.path: file for file in new.files}
    pairs: list[Paired] = []
    for why, key in _STAGES:
        for olds, news in _buckets(left, right, key):
            if len(olds) == len(news) == 1:
                pairs.append((left.pop(olds[0]), right.pop(news[0]), why))
    # Wheels hold copies where others hold links, so here several may match: the longest name is
    # the real file.
    why = "the same library name on another platform or in another version"
    for olds, news in _buckets(left, right, lambda f: not f.opaque and library_stem(f.name)):
        ranked = (sorted(paths, key=lambda p: (-len(p), natural(p))) for paths in (olds, news))
        pairs += [(left.pop(a), right.pop(b), why) for a, b in zip(*ranked, strict=False)]
    pairs += [(file, None, None) for file in left.values()]
    pairs += [(None, file, None) for file in right.values()]
    return sorted(pairs, key=lambda pair: next(f.path for f in (pair[1], pair[0]) if f))


def _buckets(
    left: dict[str, File], right: dict[str, File], key: Callable[[File], object]
) -> Iterator[tuple[list[str], list[str]]]:
    buckets: dict[object, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, files in enumerate((left, right) if left and right else ()):
        for path, file in files.items():
            if found := key(file):
                buckets[found][side].append(path)
    return iter(list(buckets.values()))
