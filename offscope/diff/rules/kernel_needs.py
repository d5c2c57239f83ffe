"""Kernels: what they require of a device, and the resources that they take."""

from collections.abc import Iterator
from enum import Enum, auto

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.notes import Note, Remark, Topic
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Rank, rule
from offscope.diff.rules.device_hits import per_kernel
from offscope.diff.tables.device_differences import is_numbered_aspect
from offscope.diff.tables.row import Aspect, Difference, differing
from offscope.platforms.gpus import intel
from offscope.platforms.gpus.device_code import vendor_of
from offscope.platforms.knowledge.gpus import Gpu, Vendor


class RequirementAdded(Cause, frozen=True):
    old: str | None  # what it required in its place
    new: str
    lacking: tuple[Gpu, ...] = ()
    rank = Rank.LEADING


class RequirementRemoved(Cause, frozen=True):
    requirement: str
    rank = Rank.LEADING


class Appetite(Enum):
    MORE_SPILLS = auto()
    MANY_MORE_REGISTERS = auto()  # or much more shared memory
    HALF_THE_REGISTERS = auto()
    MUCH_THE_SAME = auto()


class ResourcesChanged(Cause, frozen=True):
    appetite: Appetite
    rank = Rank.LEADING

    @property
    def severity(self) -> Severity | None:
        """It is a warning where the kernel is likely to be slower."""
        is_slower = self.appetite in (Appetite.MORE_SPILLS, Appetite.MANY_MORE_REGISTERS)
        return None if is_slower else "info"


@rule(
    "kernel.requirement-added",
    "warning",
    "A kernel needs more of the device",
    "A device without the feature, fp64 for one, refuses the kernel. Sizes of blocks are "
    "the business of `kernel.launch`.",
    "Look for a stray double literal or a new attribute, or document the requirement.",
)
def requirement_added(changes: Changes) -> Iterator[Hit | Note]:
    def judge(found: Difference) -> Cause | None:
        return RequirementAdded(found.old, found.new) if found.new else None

    for hit in per_kernel(changes, Aspect.REQUIREMENT, judge):
        lacking = []
        if Vendor.INTEL in map(vendor_of, hit.targets):
            served = (c.gpu for c in changes.gpus_of(changes.by_path[hit.file]) if c.old.with_code)
            lacking = [g for g in served if g.vendor is Vendor.INTEL and not intel.has(g, hit.new)]
        yield replace(hit, cause=RequirementAdded(hit.old, hit.new, tuple(lacking)))
    for pair, table in changes.device_tables():
        if any(is_numbered_aspect(d.key) for _, d in differing(table.kernels, Aspect.REQUIREMENT)):
            yield Remark(Topic.ASPECT_NUMBERS, pair.path)


def _appetite(found: Difference) -> Appetite:
    def jumped(figure: str, least: int) -> bool:
        if figure not in found.new:
            return False
        return bool(found.new[figure] - found.old[figure] >= max(least, found.old[figure] / 2))

    if jumped("spills", 1) or jumped("scratch", 1):
        return Appetite.MORE_SPILLS
    if jumped("registers", 16) or jumped("shared", 4096):
        return Appetite.MANY_MORE_REGISTERS
    if found.old.get("registers", 0) >= max(2 * found.new.get("registers", 0), 32):
        return Appetite.HALF_THE_REGISTERS
    return Appetite.MUCH_THE_SAME


@rule(
    "kernel.resources",
    "warning",
    "A kernel's registers or memory changed",
    "Spills and scratch go through slow memory, and more registers or shared memory let fewer "
    "threads run at once. It is a warning when spills or scratch appear or grow by half, or when "
    "registers (by 16 or more) or shared memory (by 4 KiB or more) do. Otherwise it is information.",
    "Benchmark the kernel. Launch bounds or less unrolling may bring it back.",
)
def resources(changes: Changes) -> Iterator[Hit]:
    for hit in per_kernel(
        changes, Aspect.RESOURCES, lambda found: ResourcesChanged(_appetite(found))
    ):
        # That a stub takes next to nothing is no news.
        if not all(any(differing([row], Aspect.STUB)) for row in hit.rows):
            yield hit


@rule(
    "kernel.requirement-removed",
    "info",
    "A kernel needs less of the device",
    "It runs on more devices than before. If fp64 went, its results may be less precise.",
    "Nothing needs doing, if it was meant.",
)
def requirement_removed(changes: Changes) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause | None:
        return None if found.new else RequirementRemoved(found.old)

    return per_kernel(changes, Aspect.REQUIREMENT, judge)
