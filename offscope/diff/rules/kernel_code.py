"""Kernels: their instructions."""

from collections.abc import Iterator

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.rules.device_hits import per_kernel
from offscope.diff.rules.images import new_dpcpp
from offscope.diff.tables.code import Grade
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, differing
from offscope.grouping import grouped
from offscope.model import Stub
from offscope.names.display import kernel_display
from offscope.names.stable import stable
from offscope.platforms.knowledge.gpus import Gpu

_GRADES = list(Grade)


class StubChanged(Cause, frozen=True):
    stub: Stub | None  # None if it has a body again
    did_work: bool
    targets: tuple[str, ...] = ()
    gpus: tuple[Gpu, ...] = ()  # those that run the stub
    rank = Rank.LEADING

    @property
    def severity(self) -> Severity | None:
        return None if self.stub and self.did_work else "info"


class InstructionsChanged(Cause, frozen=True):
    instruction_class: str
    is_gained: bool
    rank = Rank.LEADING

    @property
    def severity(self) -> Severity | None:
        """A change that should make the kernel faster is only information."""
        welcome = ("tensor", "wide") if self.is_gained else ("fp64", "local")
        return "info" if self.instruction_class in welcome else None


class CodeChanged(Cause, frozen=True):
    grade: Grade


class CodeRecompiled(Cause, frozen=True):
    pass


class CodeNotCompared(Cause, frozen=True):
    why: str  # as the decoder gave it


class Graded(Detail, frozen=True):
    grade: Grade


def _stub_change(found: Difference) -> Cause:
    # A stub did no work either, unless doing nothing was its job.
    did_work = not found.old or (found.old == "empty" and found.new != "print")
    return StubChanged(found.new, did_work and bool(found.new))


@rule(
    "kernel.stub",
    "warning",
    "A kernel's body was compiled out",
    "For this target it is now empty, a trap or an assertion, so a launch does nothing or fails. "
    "It is not breaking, since the host may never launch it there. A stub that gained a body is "
    "information.",
    "Look for a guard on __CUDA_ARCH__ or the like, and check that the host avoids the kernel there.",
)
def stub(changes: Changes) -> Iterator[Hit]:
    for hit in per_kernel(changes, Aspect.STUB, _stub_change):
        key = stable(hit.subject)
        gpus = [
            change.gpu
            for change in changes.gpus_of(changes.by_path[hit.file])
            for chosen, keys in change.new.runs_from.items()
            if hit.new and chosen.target in hit.targets and key in keys
        ]
        cause = replace(hit.cause, targets=hit.targets, gpus=tuple(dict.fromkeys(gpus)))
        yield replace(hit, cause=cause, old=hit.old or "code", new=hit.new or "code")


@rule(
    "kernel.instructions",
    "warning",
    "A kernel gained or lost a class of instruction",
    "The classes are tensor, fp64, local, barrier, atomic and wide. Losing tensor cores or wide "
    "loads, or gaining fp64 or local memory, costs speed; a barrier or an atomic that is gained or lost "
    "changes how threads work together. A change that should make it faster is information.",
    "Compare the two with `offscope code`, and benchmark the kernel.",
    remedy_in_tui="Compare the two with the v key, and benchmark the kernel.",
)
def instructions(changes: Changes) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause:
        return InstructionsChanged(found.key, is_gained=bool(found.new))

    return per_kernel(changes, Aspect.CLASS, judge)


@rule(
    "kernel.code",
    "info",
    "A kernel's code changed",
    "Its instructions differ, or those of a function that it calls, or a table that it reads. Names, "
    "positions and debug data do not count. Code that differs in its bytes and cannot be decoded is "
    "reported here too, as not compared.",
    "`offscope code OLD NEW --kernel NAME` shows how.",
    remedy_in_tui="The v key shows how.",
)
def code(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        recompiled = _recompiled(pair)
        changed = differing(table.kernels, Aspect.CODE)
        for members in grouped(changed, lambda item: stable(item[0].new.kernel.name)).values():
            row, found = max(members, key=lambda item: _GRADES.index(Grade(item[1].key)))
            name, grade, detail = row.new.kernel.name, Grade(found.key), None
            cause: Cause = CodeChanged(grade)
            if grade is Grade.NOT_COMPARED:
                cause = CodeNotCompared(found.section)
            elif all(each.new.image.sha256 in recompiled for each, _ in members):
                cause, detail = CodeRecompiled(), Graded(grade)
            yield Hit(
                cause,
                pair.path,
                name,
                found.old,
                found.new,
                kernel_display(name),
                rows=tuple(each for each, _ in members),
                targets=tuple(dict.fromkeys(each.new.image.target for each, _ in members)),
                detail=detail,
            )


def _recompiled(pair: Pair) -> set[str]:
    """The hashes of the new images that another compiler made."""
    images = pair.device.images
    rows = images if new_dpcpp(pair) else [row for row, _ in differing(images, Aspect.PRODUCER)]
    return {row.new.image.sha256 for row in rows if row.new}
