"""The .icd files through which OpenCL gets no driver."""

from collections.abc import Iterator

from offscope.answers.opencl import BrokenIcd, IcdFault
from offscope.diff.changes import Changes
from offscope.diff.rule import Cause, Detail, Hit, Rank


class NoDriver(Cause, frozen=True):
    fault: IcdFault

    rank = Rank.LEADING


class NamesLibrary(Detail, frozen=True):
    fault: IcdFault
    evidence: str


def broken_icds(changes: Changes) -> Iterator[Hit]:
    """The .icd files that newly lead to no driver, which the rule `consumer.broken` reports."""
    for icd in changes.new.broken_icds:
        if not _was_broken(icd, changes):
            cause, detail = NoDriver(icd.fault), NamesLibrary(icd.fault, icd.evidence)
            old = "resolved" if changes.old else "needed"
            yield Hit(cause, icd.file.path, icd.library, old, detail=detail)


def _was_broken(icd: BrokenIcd, changes: Changes) -> bool:
    pair = changes.by_path.get(icd.file.path)
    if not (changes.old and pair and pair.both):
        return False
    if pair.old.facts.icd_library is None and pair.old.sha256 == pair.new.sha256:
        # An older snapshot has only the file's hash, which shows that it named the same library.
        return bool(changes.old.broken_among([pair.new]))
    return any(old.file is pair.old for old in changes.old.broken_icds)
