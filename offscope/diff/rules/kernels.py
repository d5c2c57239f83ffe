"""Kernels: those that came, went or were renamed, and the GPUs that lose them."""

from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum, auto

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.gpus import GpuChange
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.files import Pair
from offscope.diff.tables.instances import replaced_instances
from offscope.diff.tables.renames import Likeness
from offscope.diff.tables.row import Aspect, differing
from offscope.names.display import kernel_display
from offscope.names.text import natural
from offscope.platforms.gpus.device_code import vendor_of
from offscope.platforms.knowledge.gpus import Gpu
from offscope.sides import Side


class _Leading(Cause, frozen=True):
    rank = Rank.LEADING


class KernelRemoved(_Leading, frozen=True):
    pass


class InstanceReplaced(Cause, frozen=True):
    severity = "info"


class Loss(IntEnum):
    """What the GPUs that ran a kernel from some target are left with. The worst comes first."""

    NO_CODE = auto()
    UNKNOWN = auto()
    ONE_COPY = auto()  # one of the fatbins that have the kernel lacks the target
    FALLBACK = auto()
    NO_GPU_KNOWN = auto()  # the target is for no GPU that is modelled
    NONE = auto()


class KernelLost(_Leading, frozen=True):
    loss: Loss
    targets: tuple[str, ...]
    gpus: tuple[Gpu, ...] = ()

    @property
    def severity(self) -> Severity:
        if self.loss is Loss.NO_CODE:
            return "breaking"
        return "info" if self.loss is Loss.NONE else "warning"


class KernelAdded(_Leading, frozen=True):
    lacking: tuple[Gpu, ...]  # they run most of the file's kernels, and not this one

    @property
    def severity(self) -> Severity | None:
        return "warning" if self.lacking else None


class KernelAlsoBuilt(_Leading, frozen=True):
    targets: tuple[str, ...]


class KernelRenamed(_Leading, frozen=True):
    likeness: Likeness


class OnlyFor(Detail, frozen=True):
    targets: tuple[str, ...]


class RenamedBy(Detail, frozen=True):
    likeness: Likeness


def _presence(cause: Cause, pair: Pair, key: str, targets: tuple[str, ...], side: Side) -> Hit:
    """A kernel that only `side` has for these targets."""
    table = pair.device
    name = (table.old if key in table.old.names else table.new).names[key]
    old, new = side.of(("kernel", None), (None, "kernel"))
    rows = tuple(row for row in table.rows_of(key, targets) if row.mark != " ")
    return Hit(cause, pair.path, name, old, new, kernel_display(name), rows, targets=targets)


@rule(
    "kernel.removed",
    "warning",
    "A kernel is gone",
    "Code that looks it up by name fails. A kernel that only the library itself launches goes "
    "harmlessly along with its caller. It is information where many instances of templates, or "
    "kernels of a library such as CUB, made way for others of their kind.",
    "Check that nothing launches it, then accept the removal.",
)
def removed(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        # With no kernel left at all, the targets that went are the cause.
        if not table.removed or not (table.new.names or table.shared):
            continue
        # One that another file of its library still has is lost only for some GPUs.
        lost = set().union(*(change.lost for change in changes.gpus_of(pair)))
        replaced = replaced_instances(table, pair.hosts)
        for key in table.removed:
            if key not in lost:
                cause = InstanceReplaced() if key in replaced else KernelRemoved()
                hit = _presence(cause, pair, key, table.old.targets_of(key), Side.OLD)
                yield replace(hit, hint=table.hints.get(hit.subject))


def _only_on(side: Side, table: DeviceTable) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Kernels of both builds, with the shared targets for which only `side` has them."""
    found: dict[str, list[str]] = {}
    for target in filter(None, table.shared):
        before = table.old.targets[target].kernels.keys()
        after = {table.predecessors.get(key, key) for key in table.new.targets[target].kernels}
        for key in side.of(before - after, after - before):
            if key in table.old.names and table.successor(key) in table.new.names:
                found.setdefault(key, []).append(target)
    return ((key, tuple(targets)) for key, targets in sorted(found.items()))


def _losses(table: DeviceTable, gpus: list[GpuChange]) -> dict[str, list[tuple[Loss, Gpu, str]]]:
    """By kernel: what happened to it, on which GPU, and which target it ran from there.

    What went along with a whole target or a side file is another rule's business.
    """
    found = defaultdict(list)
    for change in gpus:
        split = (key for key in change.newly_split if change.copies_did_not_grow(key))
        losses = dict.fromkeys(split, Loss.ONE_COPY)
        losses |= dict.fromkeys(change.fallen_back, Loss.FALLBACK)
        losses |= dict.fromkeys(change.lost, Loss.UNKNOWN if change.in_doubt else Loss.NO_CODE)
        if not losses or change.lacks_side_file:
            continue
        for chosen, keys in change.old.runs_from.items():
            target = chosen.target
            # Intel's GPUs share one target, and the loss of one of them is that of a target.
            if target in table.shared and not _device_may_be_gone(table, target, change):
                for key in keys & losses.keys() & table.old.targets[target].kernels.keys():
                    found[key].append((losses[key], change.gpu, target))
    return found


def _device_may_be_gone(table: DeviceTable, target: str, change: GpuChange) -> bool:
    if table.old.targets[target].devices and not table.new.targets[target].devices:
        return True  # The new images do not say for which GPUs they are.
    gone = (d.key for _, d in differing([table.targets[target]], Aspect.DEVICE) if d.old)
    return any(change.ran_on(device, target) for device in gone)


@rule(
    "kernel.target-lost",
    "breaking",
    "A kernel is gone for some GPUs",
    "The target is still in the library, so it looks supported, but this kernel fails on the GPUs "
    "that are named. It is a warning where they fall back on the JIT or on older code, and "
    "information where no GPU is worse off.",
    "Build its source file for all targets.",
)
def target_lost(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        losses = _losses(table, changes.gpus_of(pair))
        for key, found in losses.items():
            worst = min(loss for loss, _, _ in found)
            targets = tuple(sorted({t for loss, _, t in found if loss is worst}, key=natural))
            gpus = tuple(dict.fromkeys(gpu for loss, gpu, _ in found if loss is worst))
            yield _presence(KernelLost(worst, targets, gpus), pair, key, targets, Side.OLD)
        if not pair.new.whole("kernels"):
            continue
        for key, targets in _only_on(Side.OLD, table):
            if key not in losses:
                is_known = all(map(vendor_of, targets)) and pair.old.whole("kernels")
                cause = KernelLost(Loss.NONE if is_known else Loss.NO_GPU_KNOWN, targets)
                yield _presence(cause, pair, key, targets, Side.OLD)


@rule(
    "kernel.added",
    "info",
    "A kernel is new",
    "It adds to the size of the library and to its JIT time. It is a warning if it has no code for "
    "a GPU that runs most of the file's kernels.",
    "If the host may launch it on those GPUs, build its source file for them too.",
)
def added(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        # With no kernel before, the targets that came are the cause.
        if table.old.names or table.shared:
            gpus = changes.gpus_of(pair)
            served = [c for c in gpus if 2 * len(c.old.with_code) > len(c.old.kernels)]
            for key in table.added:
                targets = table.new.targets_of(key)
                lacking = tuple(c.gpu for c in served if c.new.with_code and c.lacks(key))
                hit = _presence(KernelAdded(lacking), pair, key, targets, Side.NEW)
                yield replace(hit, detail=OnlyFor(targets)) if lacking else hit
        if pair.old.whole("kernels"):
            for key, targets in _only_on(Side.NEW, table):
                yield _presence(KernelAlsoBuilt(targets), pair, key, targets, Side.NEW)


@rule(
    "kernel.renamed",
    "info",
    "A kernel was renamed",
    "Reported only on exact evidence: one substitution turns several old names into new ones, or "
    "the machine code is equal. Any other rename is a removal with a hint.",
    "Update whatever looks the kernel up by name, profiler filters included.",
)
def renamed(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        for key, (new_key, likeness) in table.renamed.items():
            targets = table.new.targets_of(new_key)
            hit = _presence(KernelRenamed(likeness), pair, key, targets, Side.NEW)
            new_name = table.new.names[new_key]
            yield replace(hit, old=hit.subject, new=new_name, detail=RenamedBy(likeness))
