"""Kernels: their presence, requirements and resources."""

import re
from collections.abc import Iterator

from msgspec.structs import asdict, replace

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.device import DeviceTable, KernelLink, Placed
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import across_targets, kernel_display
from offscope.model import Resources, Value

_BEFORE_LINKING = ("bitcode", "llvm-ir", "symbols")


def kernel_change(
    pair: Pair, name: str, old: Value, new: Value, targets: list[str], detail: str | None = None
) -> Change:
    scope = ", ".join(filter(None, targets)) or None
    return Change(pair.path, name, old, new, scope, kernel_display(name), detail=detail)


@rule(
    "kernel.removed",
    "warning",
    "A kernel is gone",
    "Code that looks it up by name fails. A kernel that only the library itself launches goes "
    "harmlessly along with its caller.",
    "Check that nothing launches it, then accept the removal.",
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        # With no kernel left at all, the targets that went are the cause.
        if not table.new.names and not table.targets:
            continue
        for key in table.removed:
            name = table.old.names[key]
            hint = table.hints.get(name)
            change = kernel_change(pair, name, "kernel", None, table.old.targets_of(key))
            if hint:
                change = replace(
                    change, hint=hint.name, confidence=hint.confidence, detail=hint.reason
                )
            yield Hit(Cause("kernel", "removed"), change)


def _moved_targets(table: DeviceTable, lost: bool) -> Iterator[tuple[str, list[str]]]:
    """Kernels of both builds that lost, or gained, targets which both builds have."""
    targets = [target for target in table.targets if target]
    for key, name in table.old.names.items():
        if (now := table.successor(key)) in table.new.names:
            found = [
                target
                for target in targets
                if (key in table.old.kernels[target]) == lost != (now in table.new.kernels[target])
            ]
            if found:
                yield name, found


@rule(
    "kernel.target-lost",
    "warning",
    "A kernel is gone for some targets",
    "The target is still in the library, so it looks supported, but this kernel fails there.",
    "Build its source file for all targets.",
)
def target_lost(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for name, targets in _moved_targets(table, lost=True) if pair.new.whole("kernels") else ():
            cause = Cause("kernel", f"lost for {', '.join(targets)}")
            yield Hit(cause, kernel_change(pair, name, "kernel", None, targets))


def _requirements(place: Placed) -> set[str]:
    return {*place.image.requires, *place.kernel.requires}


def _subject(requirement: str) -> str:
    """`work-group size` for `work-group size 64x1x1`."""
    return (
        requirement if requirement.startswith("aspect ") else re.sub(r" \S*\d\S*$", "", requirement)
    )


def _requirement_changes(
    analysis: Analysis,
) -> Iterator[tuple[Pair, KernelLink, str | None, str | None]]:
    for pair, table in analysis.device_tables():
        for link in table.kernel_links:
            old, new = link.old, link.new
            if (
                old.image.requires == new.image.requires
                and old.kernel.requires == new.kernel.requires
            ):
                continue
            before, after = _requirements(old), _requirements(new)
            formats = {old.image.format, new.image.format}
            if len(formats) > 1 and any(
                p.image.format in _BEFORE_LINKING and not p.image.properties for p in (old, new)
            ):
                continue  # requirements are worked out by the link
            numbered = [{r for r in side if r.startswith("aspect ")} for side in (before, after)]
            if numbered[0] != numbered[1]:
                analysis.notes.append(
                    f"{pair.path}: the numbering of its aspects cannot be told (DPC++ 2026 changed it), "
                    "so a change in a numbered aspect may be none"
                )
            gone = {_subject(item): item for item in sorted(before - after)}
            for item in sorted(after - before):
                yield pair, link, gone.pop(_subject(item), None), item
            yield from ((pair, link, item, None) for item in gone.values())


@rule(
    "kernel.requirement-added",
    "warning",
    "A kernel needs more of the device",
    "A device without the feature, fp64 for one, refuses the kernel; a launch with another "
    "work-group size fails.",
    "Look for a stray double literal or a new attribute, or document the requirement.",
)
def requirement_added(analysis: Analysis) -> Iterator[Hit]:
    return across_targets(
        Hit(
            Cause(
                "kernel",
                f"now with {now}, not {was.rpartition(' ')[2]}" if was else f"now needing {now}",
            ),
            kernel_change(pair, link.new.kernel.name, was, now, [link.target]),
        )
        for pair, link, was, now in _requirement_changes(analysis)
        if now
    )


def growth(old: Resources, new: Resources) -> str | None:
    """How a kernel grew, if that is likely to slow it down."""

    def jumped(was: int | None, now: int | None, least: int) -> bool:
        return was is not None and now is not None and now - was >= max(least, was / 2)

    if jumped(old.spills, new.spills, 1) or jumped(old.scratch, new.scratch, 1):
        return "with new or larger spills or scratch"
    if jumped(old.registers, new.registers, 16) or jumped(old.shared, new.shared, 4096):
        return "with a jump in registers or shared memory"
    return None


@rule(
    "kernel.resources",
    "warning",
    "A kernel's registers or memory changed",
    "Spills and scratch go through slow memory, and more registers or shared memory let fewer "
    "threads run at once. It is a warning when spills or scratch appear or grow by half, or when "
    "registers (by 16 or more) or shared memory (by 4 KiB or more) do. Else it is information.",
    "Benchmark the kernel. Launch bounds or less unrolling may bring it back.",
)
def resources(analysis: Analysis) -> Iterator[Hit]:
    def hits() -> Iterator[Hit]:
        for pair, table in analysis.device_tables():
            for target, (old, _), (new, _) in table.kernel_links:
                if not old.resources or not new.resources or old.resources == new.resources:
                    continue
                before, after = asdict(old.resources), asdict(new.resources)
                keys = [
                    k for k in before if before[k] != after[k] and None not in (before[k], after[k])
                ]
                if keys:
                    grown = growth(old.resources, new.resources)
                    cause = Cause(
                        "kernel",
                        grown or "with small changes in resources",
                        severity=None if grown else "info",
                    )
                    was, now = ({key: side[key] for key in keys} for side in (before, after))
                    yield Hit(cause, kernel_change(pair, new.name, was, now, [target]))

    return across_targets(hits())


@rule(
    "kernel.added",
    "info",
    "A kernel is new",
    "It adds to the size of the library and to its JIT time.",
    "Nothing needs doing.",
)
def added(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for key in table.added if table.old.names or table.targets else ():
            targets = table.new.targets_of(key)
            partial = (
                f"for only {', '.join(targets)}"
                if len(targets) < len([*filter(None, table.new.targets)])
                else None
            )
            change = kernel_change(pair, table.new.names[key], None, "kernel", targets, partial)
            yield Hit(Cause("kernel", "added"), change)
        for name, targets in _moved_targets(table, lost=False) if pair.old.whole("kernels") else ():
            cause = Cause("kernel", f"now also built for {', '.join(targets)}")
            yield Hit(cause, kernel_change(pair, name, None, "kernel", targets))


@rule(
    "kernel.renamed",
    "info",
    "A kernel was renamed",
    "Reported only on exact evidence: one substitution turns several old names into new ones, or "
    "the machine code is equal. Any other rename is a removal with a hint.",
    "Update whatever looks the kernel up by name, profiler filters included.",
)
def renamed(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for key, (successor, why) in table.renamed.items():
            old, new = table.old.names[key], table.new.names[successor]
            change = kernel_change(pair, old, old, new, table.new.targets_of(successor), why)
            yield Hit(Cause("kernel", f"renamed: {why}"), change)


@rule(
    "kernel.requirement-removed",
    "info",
    "A kernel needs less of the device",
    "It runs on more devices than before. If fp64 went, its results may be less precise.",
    "Nothing needs doing, if it was meant.",
)
def requirement_removed(analysis: Analysis) -> Iterator[Hit]:
    return across_targets(
        Hit(
            Cause("kernel", f"no longer needing {was}"),
            kernel_change(pair, link.new.kernel.name, was, None, [link.target]),
        )
        for pair, link, was, now in _requirement_changes(analysis)
        if not now
    )
