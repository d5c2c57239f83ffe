"""A kernel's interface: its parameters, and the blocks and clusters that it takes."""

from collections.abc import Iterator
from typing import cast

from msgspec.structs import replace

from offscope.answers.launchers import Launcher, Launchers
from offscope.diff.changes import Changes
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Former, Hit, Rank, rule
from offscope.diff.rules.device_hits import per_kernel
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.device_interface import Limit, changed_places
from offscope.diff.tables.row import Aspect, Kept
from offscope.grouping import grouped
from offscope.names.parameters import detail_in, differing_places
from offscope.names.text import natural
from offscope.platforms.gpus.blocks import BLOCK, BOUND
from offscope.sides import Side

_HARMLESS = (Limit.HARMLESS_BOUND, Limit.HARMLESS_CLUSTER)
_OF_THE_LARGEST_BLOCK = (Limit.BOUND, Limit.REGISTERS, Limit.HARMLESS_BOUND)


class ParametersChanged(Cause, frozen=True):
    launcher: Launcher = Launcher.ANYONE
    rank = Rank.LEADING

    @property
    def severity(self) -> Severity | None:
        return None if self.launcher in (Launcher.ANYONE, Launcher.BY_NAME) else "info"


class LaunchLimited(Cause, frozen=True):
    limit: Limit
    rank = Rank.LEADING

    @property
    def severity(self) -> Severity | None:
        return "info" if self.limit in _HARMLESS else None


class KeepsUsualBlocks(Cause, frozen=True):
    """Registers lowered the largest block, but below no power of two, and its own code launches it.

    Most changes of compiler do this to some kernel. The sizes that the host code asks for are not
    read, so it is a guess that they are powers of two.
    """

    severity = "info"
    evidence = "inferred"


class AtParameters(Detail, frozen=True):
    places: tuple[int, ...]  # those that differ, from 0


class WithRegisters(Detail, frozen=True):
    old: int | None
    new: int | None


def _rows(hit: Hit) -> tuple[Kept[Placed], ...]:
    return cast("tuple[Kept[Placed], ...]", hit.rows)


def _joined(hit: Hit, other: Hit) -> Hit:
    targets = tuple(sorted({*hit.targets, *other.targets}, key=natural))
    return replace(hit, targets=targets, rows=hit.rows + other.rows)


def _former(rule_id: str, hit: Hit, rows: list[Kept[Placed]]) -> list[Former]:
    """That rule saw the change only in these rows, and so only for their targets."""
    targets = tuple(dict.fromkeys(row.new.image.target for row in rows))
    return [Former(rule_id, replace(hit, targets=targets))] if rows else []


def _with_other(fact: str, hit: Hit) -> list[Kept[Placed]]:
    return [r for r in _rows(hit) if r.old.kernel.facts.get(fact) != r.new.kernel.facts.get(fact)]


@rule(
    "kernel.signature",
    "breaking",
    "A kernel's parameters changed",
    "Nothing checks a launch against the kernel, so a caller that passes the old parameters gets a "
    "wrong result or a fault. It is breaking where others launch the kernel by name: in a file of "
    "device code alone, or under an unmangled name that no host stub in its file serves. "
    "Elsewhere it is information.",
    "Give the changed kernel a new name. If only your own code loads the file, list it under "
    "`private` in the policy.",
)
def signature(changes: Changes) -> Iterator[Hit]:
    hits = per_kernel(changes, Aspect.SIGNATURE, lambda found: ParametersChanged())
    for path, in_file in grouped(hits, lambda hit: hit.file).items():
        launchers = Launchers(changes.interface(changes.by_path[path], Side.OLD))
        for of_kernel in grouped(in_file, lambda hit: hit.subject).values():
            for hit in _in_the_fullest_form(of_kernel):
                rows = _rows(hit)
                resized = _with_other("parameter bytes", hit)
                yield replace(
                    hit,
                    cause=ParametersChanged(_launcher(hit, launchers)),
                    detail=AtParameters(tuple(changed_places(rows[0].old, rows[0].new))),
                    formerly=tuple(_former("image.property", hit, resized)),
                )


def _in_the_fullest_form(hits: list[Hit]) -> list[Hit]:
    """A cubin has only the sizes of what the PTX beside it has types for, and it is one change."""
    found: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: -detail_in(hit.old + hit.new)):
        for at, fuller in enumerate(found):
            if not (differing_places(hit.old, fuller.old) or differing_places(hit.new, fuller.new)):
                found[at] = _joined(fuller, hit)
                break
        else:
            found.append(hit)
    return found


@rule(
    "kernel.launch",
    "warning",
    "A kernel refuses launches that it took",
    "The largest block fell, through a launch bound or through registers, or a size of block or "
    "cluster became required. A launch outside the new limits fails. New limits that refuse "
    "nothing are information. So is a fall through registers that passes no power of two, such as "
    "768 to 640 threads, if only the build's own host code launches the kernel.",
    "Check the sizes with which it is launched. A launch bound makes the compiler keep the "
    "registers low enough for that block.",
)
def launch(changes: Changes) -> Iterator[Hit]:
    hits = per_kernel(changes, Aspect.LAUNCH, lambda found: LaunchLimited(Limit(found.key)))
    for path, in_file in grouped(hits, lambda hit: hit.file).items():
        launchers = Launchers(changes.interface(changes.by_path[path], Side.OLD))
        for of_kernel in grouped(in_file, lambda hit: hit.subject).values():
            for hit in _with_ptx_as_its_cubin(of_kernel):
                hit = replace(hit, formerly=_former_rules(hit))
                is_by_registers = hit.cause == LaunchLimited(Limit.REGISTERS)
                yield _by_registers(hit, launchers) if is_by_registers else hit


def _by_registers(hit: Hit, launchers: Launchers) -> Hit:
    row = _rows(hit)[0]
    hit = replace(hit, detail=WithRegisters(_registers(row.old), _registers(row.new)))
    keeps_the_powers_of_two = hit.old.bit_length() == hit.new.bit_length()
    if keeps_the_powers_of_two and _launcher(hit, launchers) is Launcher.OWN_CODE:
        return replace(hit, cause=KeepsUsualBlocks())
    return hit


def _launcher(hit: Hit, launchers: Launchers) -> Launcher:
    """The most exposed way in which any of its images is launched."""
    found = (launchers.of(row.old.kernel.name, row.old.image) for row in _rows(hit))
    return min(found, key=lambda launcher: launcher.value)


def _registers(place: Placed) -> int | None:
    return place.kernel.resources.registers if place.kernel.resources else None


def _with_ptx_as_its_cubin(hits: list[Hit]) -> list[Hit]:
    """PTX has no registers yet, so the newest cubin tells better what a new bound does."""
    causes = [LaunchLimited(limit) for limit in _OF_THE_LARGEST_BLOCK]
    largest = [hit for hit in hits if hit.cause in causes]
    of_ptx = [hit for hit in largest if all(r.new.image.format == "ptx" for r in _rows(hit))]
    of_cubins = [hit for hit in largest if hit not in of_ptx]
    if not (of_ptx and of_cubins):
        return hits
    newest = of_cubins.pop()
    for hit in of_ptx:
        newest = _joined(newest, hit)
    return [*of_cubins, newest, *(hit for hit in hits if hit not in largest)]


def _former_rules(hit: Hit) -> tuple[Former, ...]:
    """The rules under which earlier releases reported this change, as policies may still name them."""
    if hit.cause not in [LaunchLimited(limit) for limit in (Limit.BLOCK, *_OF_THE_LARGEST_BLOCK)]:
        return ()
    added, removed = [], []
    for row in _rows(hit):
        before, after = _block_limits(row.old), _block_limits(row.new)
        if after.items() - before.items():
            added.append(row)
        if before.keys() - after.keys():
            removed.append(row)
    found = _former("kernel.requirement-added", hit, added)
    if hit.cause == LaunchLimited(Limit.REGISTERS):
        found += _former("kernel.resources", hit, [r for r in _rows(hit) if r.new.kernel.resources])
    found += _former("image.property", hit, _with_other("execution modes", hit))
    found += _former("kernel.requirement-removed", hit, removed)
    return tuple(found)


def _block_limits(place: Placed) -> dict[str, str]:
    stated = (*place.image.requires, *place.kernel.requires)
    return {start: each for each in stated for start in (BOUND, BLOCK) if each.startswith(start)}
