"""Kernels: their presence, requirements and resources."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import IntEnum, auto

from msgspec.structs import replace

from offscope.diff.analysis import Analysis
from offscope.diff.gpus import GpuChange
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Hit, Look, Note, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.rules.device_hits import per_kernel
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.device_differences import is_numbered_aspect
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, TableName, differing
from offscope.names.cxx import shortened
from offscope.names.demangle import readable_kernel
from offscope.names.text import listed, natural
from offscope.platforms.gpus import intel
from offscope.platforms.gpus.device_code import NAMELESS, vendor_of
from offscope.platforms.knowledge.gpus import Gpu, Vendor, named
from offscope.sides import Side

_KERNELS = Look(folds.templates, lines.usual, TableName.KERNELS, Rank.LEADING)
_REQUIREMENTS = _KERNELS._replace(line=lines.with_values)


class _Loss(IntEnum):
    """The worst first."""

    CODE = auto()
    UNKNOWN = auto()
    ONE_COPY = auto()
    FALLBACK = auto()


_LOSSES: dict[_Loss, tuple[str, Severity]] = {
    _Loss.CODE: ("lost for {}: {}", "breaking"),
    _Loss.UNKNOWN: ("lost for {}, with an unknown effect on {}", "warning"),
    _Loss.ONE_COPY: ("lost for {} in one of the fatbins with it: {}", "warning"),
    _Loss.FALLBACK: ("lost for {}, and left to the JIT or older code on {}", "warning"),
}


def _presence(cause: Cause, pair: Pair, key: str, targets: tuple[str, ...], side: Side) -> Hit:
    """A kernel that only `side` has for these targets."""
    table = pair.device
    name = table.old.names.get(key) or table.new.names[key]
    old, new = side.of(("kernel", None), (None, "kernel"))
    rows = tuple(row for row in table.rows_of(key, targets) if row.mark != " ")
    return Hit(cause, pair.path, name, old, new, lines.kernel_display(name), rows, targets=targets)


@rule(
    "kernel.removed",
    "warning",
    "A kernel is gone",
    "Code that looks it up by name fails. A kernel that only the library itself launches goes "
    "harmlessly along with its caller.",
    "Check that nothing launches it, then accept the removal.",
    _KERNELS,
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        # With no kernel left at all, the targets that went are the cause.
        if table.new.names or table.shared:
            for key in table.removed:
                targets = table.old.targets_of(key)
                hit = _presence(Cause("kernel", "removed"), pair, key, targets, Side.OLD)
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


def _losses(pair: Pair) -> dict[str, list[tuple[_Loss, GpuChange, str]]]:
    """By kernel: what happened to it, on which GPU, and which target it ran from there.

    What went along with a whole target is another rule's business.
    """
    found, table = defaultdict(list), pair.device
    for change in pair.gpus:
        split = (key for key in change.newly_split if change.copies_did_not_grow(key))
        kinds = dict.fromkeys(split, _Loss.ONE_COPY)
        kinds |= dict.fromkeys(change.fallen_back, _Loss.FALLBACK)
        kinds |= dict.fromkeys(change.lost, _Loss.UNKNOWN if change.in_doubt else _Loss.CODE)
        for way, keys in change.old.ways.items() if kinds else ():
            # Intel's GPUs share one target, and the loss of one of them is that of a target.
            if way.target in table.shared and not _device_may_be_gone(
                table, way.target, change.gpu
            ):
                for key in (keys & kinds.keys()) - {NAMELESS}:
                    found[key].append((kinds[key], change, way.target))
    return found


def _device_may_be_gone(table: DeviceTable, target: str, gpu: Gpu) -> bool:
    if table.old.targets[target].devices and not table.new.targets[target].devices:
        return True  # The new images do not say for which GPUs they are.
    gone = (d.key for _, d in differing([table.targets[target]], Aspect.DEVICE) if d.old)
    return any(intel.serves(device, gpu) for device in gone)


@rule(
    "kernel.target-lost",
    "breaking",
    "A kernel is gone for some GPUs",
    "The target is still in the library, so it looks supported, but this kernel fails on the GPUs "
    "that are named. It is a warning where they fall back on the JIT or on older code, and "
    "information where no GPU is worse off.",
    "Build its source file for all targets.",
    _KERNELS,
)
def target_lost(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        losses = _losses(pair)
        for key, found in losses.items():
            loss = min(kind for kind, _, _ in found)
            worst = [(change.gpu, target) for kind, change, target in found if kind is loss]
            targets = tuple(sorted({target for _, target in worst}, key=natural))
            words, severity = _LOSSES[loss]
            after = words.format(", ".join(targets), named((gpu for gpu, _ in worst), 3))
            yield _presence(Cause("kernel", after, severity=severity), pair, key, targets, Side.OLD)
        for key, targets in _only_on(Side.OLD, table) if pair.new.whole("kernels") else ():
            if key not in losses:
                cause = Cause("kernel", f"lost for {', '.join(targets)}", severity="warning")
                if all(map(vendor_of, targets)) and pair.old.whole("kernels"):
                    cause = Cause(
                        "kernel", f"{cause.after}, and no GPU is worse off", severity="info"
                    )
                yield _presence(cause, pair, key, targets, Side.OLD)


@rule(
    "kernel.requirement-added",
    "warning",
    "A kernel needs more of the device",
    "A device without the feature, fp64 for one, refuses the kernel; a launch with another "
    "work-group size fails.",
    "Look for a stray double literal or a new attribute, or document the requirement.",
    _REQUIREMENTS,
)
def requirement_added(analysis: Analysis) -> Iterator[Hit | Note]:
    def judge(found: Difference) -> Cause | None:
        if found.old and found.new:
            return Cause("kernel", f"now with {found.new}, not {found.old.rpartition(' ')[2]}")
        return Cause("kernel", f"now needing {found.new}") if found.new else None

    for hit in per_kernel(analysis, Aspect.REQUIREMENT, judge):
        served = (c.gpu for c in analysis.by_path[hit.file].gpus if c.old.with_code)
        lacking = [g for g in served if g.vendor is Vendor.INTEL and not intel.has(g, hit.new)]
        if lacking and Vendor.INTEL in map(vendor_of, hit.targets):
            after = f"{hit.cause.after}, which fails on {named(lacking, 2)}"
            hit = replace(hit, cause=hit.cause._replace(after=after))
        yield hit
    for pair, table in analysis.device_tables():
        if any(is_numbered_aspect(d.key) for _, d in differing(table.kernels, Aspect.REQUIREMENT)):
            yield Note(
                f"{pair.path}: the numbering of its aspects cannot be told (DPC++ 2026 changed it), "
                "so a change in a numbered aspect may be none"
            )


def _growth(found: Difference) -> Cause:
    """A warning where the kernel is likely to be slower."""

    def jumped(figure: str, least: int) -> bool:
        if figure not in found.new:
            return False
        return bool(found.new[figure] - found.old[figure] >= max(least, found.old[figure] / 2))

    if jumped("spills", 1) or jumped("scratch", 1):
        return Cause("kernel", "with new or larger spills or scratch")
    if jumped("registers", 16) or jumped("shared", 4096):
        return Cause("kernel", "with a jump in registers or shared memory")
    if found.old.get("registers", 0) >= max(2 * found.new.get("registers", 0), 32):
        return Cause("kernel", "with half the registers or fewer", severity="info")
    return Cause("kernel", "with small changes in resources", severity="info")


def _with_the_worst(hits: Sequence[Hit], width: int) -> list[str]:
    # The 8 keeps a rise from zero from outweighing all others.
    worst = max(hits, key=lambda hit: max((hit.new[k] + 8) / (hit.old[k] + 8) for k in hit.new))
    return [*folds.templates(hits, width), f"most: {lines.usual(worst, width // 3)}"]


@rule(
    "kernel.resources",
    "warning",
    "A kernel's registers or memory changed",
    "Spills and scratch go through slow memory, and more registers or shared memory let fewer "
    "threads run at once. It is a warning when spills or scratch appear or grow by half, or when "
    "registers (by 16 or more) or shared memory (by 4 KiB or more) do. Else it is information.",
    "Benchmark the kernel. Launch bounds or less unrolling may bring it back.",
    _KERNELS._replace(fold=folds.few(many=_with_the_worst), sorting="growth"),
)
def resources(analysis: Analysis) -> Iterator[Hit]:
    # That a stub takes next to nothing is no news.
    for hit in per_kernel(analysis, Aspect.RESOURCES, _growth):
        if not all(any(differing([row], Aspect.STUB)) for row in hit.rows):
            yield hit


def _with_partial(hits: Sequence[Hit], width: int) -> list[str]:
    found = folds.templates(hits, width)
    if partial := [hit.notes[0] for hit in hits if hit.notes]:
        which = partial[0] if len(set(partial)) == 1 else "for only some targets"
        found.append(f"{len(partial):,} of them {which}")
    return found


@rule(
    "kernel.added",
    "info",
    "A kernel is new",
    "It adds to the size of the library and to its JIT time. It is a warning if it has no code for "
    "a GPU that runs most of the file's kernels.",
    "If the host may launch it on those GPUs, build its source file for them too.",
    _KERNELS._replace(fold=_with_partial),
)
def added(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        # With no kernel before, the targets that came are the cause.
        if table.old.names or table.shared:
            served = [c for c in pair.gpus if 2 * len(c.old.with_code) > len(c.old.kernels)]
            for key in table.added:
                targets, cause = table.new.targets_of(key), Cause("kernel", "added")
                if lacking := [c.gpu for c in served if c.new.with_code and c.lacks(key)]:
                    own = listed(list(dict.fromkeys(gpu.target for gpu in lacking)), 4)
                    after = f"added with no code for {own}: {named(lacking, 3)}"
                    cause = Cause("kernel", after, severity="warning")
                hit = _presence(cause, pair, key, targets, Side.NEW)
                yield replace(hit, notes=(f"for only {', '.join(targets)}",)) if lacking else hit
        if pair.old.whole("kernels"):
            for key, targets in _only_on(Side.NEW, table):
                cause = Cause("kernel", f"now also built for {', '.join(targets)}")
                yield _presence(cause, pair, key, targets, Side.NEW)


def _both_names(hit: Hit, width: int) -> str:
    return f"{lines.short_name(hit, width)} -> {shortened(readable_kernel(hit.new), width)}"


def _renames(hits: Sequence[Hit], width: int) -> list[str]:
    return [_both_names(hits[0], width // 2)] if len(hits) == 1 else folds.templates(hits, width)


@rule(
    "kernel.renamed",
    "info",
    "A kernel was renamed",
    "Reported only on exact evidence: one substitution turns several old names into new ones, or "
    "the machine code is equal. Any other rename is a removal with a hint.",
    "Update whatever looks the kernel up by name, profiler filters included.",
    _KERNELS._replace(fold=_renames, line=_both_names),
)
def renamed(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for key, successor in table.renamed.items():
            cause = Cause("kernel", f"renamed: {successor.why}")
            hit = _presence(cause, pair, key, table.new.targets_of(successor.key), Side.NEW)
            new_name = table.new.names[successor.key]
            yield replace(hit, old=hit.subject, new=new_name, notes=(successor.why,))


@rule(
    "kernel.requirement-removed",
    "info",
    "A kernel needs less of the device",
    "It runs on more devices than before. If fp64 went, its results may be less precise.",
    "Nothing needs doing, if it was meant.",
    _REQUIREMENTS,
)
def requirement_removed(analysis: Analysis) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause | None:
        return None if found.new else Cause("kernel", f"no longer needing {found.old}")

    return per_kernel(analysis, Aspect.REQUIREMENT, judge)
