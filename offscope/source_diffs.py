"""The lines that changed in headers and kernel sources. A build keeps only their hashes."""

import hashlib
import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from difflib import unified_diff
from enum import Enum, auto
from typing import NamedTuple

from offscope.diff.report import Report
from offscope.diff.tables.files import Pair
from offscope.model import Build, File
from offscope.names.contents import is_source
from offscope.names.text import file_text
from offscope.parsers.cache import on_disk
from offscope.parsers.faults import FAULTS
from offscope.parsers.limits import Budget
from offscope.parsers.walk import Blob, Walk
from offscope.sides import Side

LARGEST = 2 << 20  # bytes


class Obstacle(Enum):
    SNAPSHOT = auto()
    NOT_THERE = auto()  # it changed since it was read, or came through a pipe
    TOO_LARGE = auto()
    NOT_TEXT = auto()


class SourceDiff(NamedTuple):
    path: str
    lines: tuple[str, ...] = ()  # of a unified diff; none if only the ends of lines differ
    obstacle: tuple[Side, Obstacle] | None = None


def changed_sources(report: Report) -> list[Pair]:
    """A change that several packages of a set have is listed once."""
    pairs = (pair for pair in report.pairs if is_changed_source(pair))
    found: dict[tuple[object, ...], Pair] = {}
    for pair in pairs:
        found.setdefault((pair.new.name, pair.old.sha256, pair.new.sha256), pair)
    return list(found.values())


def is_changed_source(pair: Pair) -> bool:
    old, new = pair.old, pair.new
    return bool(old.sha256 and new.sha256 and old.sha256 != new.sha256 and is_source(new.path))


def source_diffs(report: Report, pairs: Sequence[Pair]) -> list[SourceDiff]:
    """Each input is gone through once, for all the pairs."""
    if not (report.old and pairs):
        return []
    before = _contents(report.old, [pair.old for pair in pairs])
    after = _contents(report.new, [pair.new for pair in pairs])
    return [_diff(pair.path, before[pair.old.path], after[pair.new.path]) for pair in pairs]


def _diff(path: str, old: bytes | Obstacle, new: bytes | Obstacle) -> SourceDiff:
    if isinstance(old, Obstacle):
        return SourceDiff(path, obstacle=(Side.OLD, old))
    if isinstance(new, Obstacle):
        return SourceDiff(path, obstacle=(Side.NEW, new))
    sides = (file_text(data).replace("\r\n", "\n").removesuffix("\n") for data in (old, new))
    before, after = (text.split("\n") for text in sides)
    # The first two lines would only name the file.
    return SourceDiff(path, tuple(unified_diff(before, after, lineterm=""))[2:])


class _AllBut:
    """The paths that are none of these, and no package that holds one."""

    def __init__(self, paths: Collection[str]) -> None:
        parts = [path.split("/") for path in paths]
        self._kept = {"/".join(own[: count + 1]) for own in parts for count in range(len(own))}

    def __contains__(self, path: object) -> bool:
        return path not in self._kept


def _contents(build: Build, files: Sequence[File]) -> dict[str, bytes | Obstacle]:
    # A snapshot does not record sizes.
    if any(file.size is None for file in files):
        return {file.path: Obstacle.SNAPSHOT for file in files}
    found: dict[str, bytes | Obstacle] = {file.path: Obstacle.NOT_THERE for file in files}
    found |= {file.path: Obstacle.TOO_LARGE for file in files if (file.size or 0) > LARGEST}
    wanted = {file.path: file.sha256 for file in files if found[file.path] is Obstacle.NOT_THERE}
    path = on_disk(build.path)
    if not wanted or not (os.path.isfile(path) or os.path.isdir(path)):
        return found
    with suppress(*FAULTS):
        for item in Walk(path, Budget(None), but=_AllBut(wanted)):
            if isinstance(item, Blob) and item.path in wanted:
                data = item.data.peek(LARGEST)
                if hashlib.sha256(data).hexdigest() == wanted[item.path]:
                    is_text = "\0" not in file_text(data)
                    found[item.path] = data if is_text else Obstacle.NOT_TEXT
    return found
