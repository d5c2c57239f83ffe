"""Which GPUs run it, and what happened to its kernels?"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.diff.report import Report
from offscope.grouping import grouped
from offscope.model import Depth
from offscope.names.text import counted, listed
from offscope.platforms.knowledge.drivers import branch
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus
from offscope.views.wording.findings import file_names
from offscope.views.wording.gpus import in_short, named
from offscope.views.wording.groups import fitted
from offscope.views.wording.summary.room import Room

if TYPE_CHECKING:
    from offscope.diff.gpus import GpuChange

# A GPU is named under the first of these that holds for it.
_FATES: dict[str, Callable[[GpuChange], object]] = {
    "lost": lambda change: change.fails_now,
    "not known to run any more": lambda change: change.lost_all,
    "lost some kernels": lambda change: change.lost,
    "left with the JIT or older code": lambda change: change.fallen_back,
    "new": lambda change: change.is_new,
    "more kernels that do not run": lambda change: change.newly_stopped,
}
_BETWEEN_UNRELATED = {"lost": "only on the left", "new": "only on the right"}


def gpus(report: Report, room: Room) -> Iterator[str]:
    if not any(file.images for build in report.builds for file in build.files):
        return
    libraries = (library for changes in report.installations for library in changes.libraries)
    changes = [change for library in libraries for change in library.gpus]
    if lines := [*_fates(report, changes, room), *_drivers(changes, room)]:
        yield from lines
    elif families := _families(report):
        head = "as before: " if _is_as_before(report, changes) else "it has code for "
        yield head + fitted(families, room.width - len(head))
    gone = [p for p in report.pairs if p.old.images and p.old.is_module and not p.new.path]
    if gone:
        yield f"{counted(len(gone), 'library')} with GPU code removed"


def _is_as_before(report: Report, changes: list[GpuChange]) -> bool:
    if any(change.old.refusal != change.new.refusal for change in changes):
        return False
    with_code = (pair for pair in report.pairs if pair.old.images or pair.new.images)
    return bool(report.old) and not report.gaps and all(pair.both for pair in with_code)


def _fates(report: Report, changes: list[GpuChange], room: Room) -> Iterator[str]:
    left: list[GpuChange] = []
    by_line: dict[str, list[GpuChange]] = {}
    for own in grouped(changes, lambda change: (change.library, change.gpu.target)).values():
        if line := _settings(own):
            by_line.setdefault(line, []).extend(own)
        else:
            left += own
    for line, own in by_line.items():
        yield line + _place(report, own)
    for label, holds in _FATES.items():
        found, left = [c for c in left if holds(c)], [c for c in left if not holds(c)]
        if found:
            hurt = [change.gpu for change in found]
            said = _BETWEEN_UNRELATED.get(label, label) if report.are_unrelated else label
            yield _fitted_gpus(f"{said}: ", hurt, _place(report, found), room.width)


def _settings(changes: list[GpuChange]) -> str:
    """`MI210, MI250: xnack- lost, xnack+ gained`, where an AMD GPU keeps code for some settings."""
    lost, gained = [c for c in changes if c.fails_now], [c for c in changes if c.is_new]
    if not lost or len(lost) == len(changes):
        return ""
    said = [
        f"{_in_common(own)} {word}" for own, word in ((lost, "lost"), (gained, "gained")) if own
    ]
    return f"{', '.join(replace(lost[0].gpu, features=()).examples)}: {', '.join(said)}"


def _in_common(changes: list[GpuChange]) -> str:
    """A setting that these GPUs have both ways says nothing about them."""
    each = [change.gpu.features for change in changes]
    shared = [feature for feature in each[0] if all(feature in own for own in each)]
    return " with ".join(shared) or " and ".join(" with ".join(own) for own in each)


def _place(report: Report, changes: list[GpuChange]) -> str:
    if report.new.single:
        return ""
    paths = dict.fromkeys(change.library.new.file.path for change in changes)
    return f", in {listed([file_names(report).get(path, path) for path in paths], 1)}"


def _drivers(changes: list[GpuChange], room: Room) -> Iterator[str]:
    for vendor in Vendor:
        if raised := [c.raised for c in changes if c.raised and c.gpu.vendor is vendor]:
            # Of the GPUs that need the highest driver, take the one that needed the lowest before.
            raised.sort(key=lambda floors: floors[0].version if floors[0] else ())
            was, now = max(raised, key=lambda floors: floors[1].version)
            versions = room.change(*(branch(floor.version) for floor in (was, now) if floor))
            yield f"{vendor.driver_word} {versions}: {now.cause}"


def _families(report: Report) -> list[str]:
    """Those that the build's own libraries have code for. Bare targets count only if none has a name."""
    served = {gpu for changes in report.installations for gpu in changes.new.running.served}
    order = [gpu.target for gpu in all_gpus()]
    # A GPU that needs a setting in one installation is named without it if another has none.
    plain = {gpu.target for gpu in served if not gpu.features}
    kept = (gpu for gpu in served if not gpu.features or gpu.target not in plain)
    in_order = sorted(kept, key=lambda gpu: order.index(gpu.target))
    return in_short([gpu for gpu in in_order if gpu.products] or in_order)


def _fitted_gpus(head: str, gpus: list[Gpu], tail: str, width: int) -> str:
    """With as many products as fit, and else with a word for each family."""
    order = [gpu.target for gpu in all_gpus()]
    gpus = sorted(gpus, key=lambda gpu: order.index(gpu.target))
    for text in (head + named(gpus, most) + end for end in (tail, "") for most in (5, 3)):
        if len(text) <= width:
            return text
    return head + fitted(in_short(gpus), width - len(head))


def kernels(report: Report, room: Room) -> list[str]:
    if not any(file.images for build in report.builds for file in build.files):
        return []
    tally = report.kernels
    if report.new.depth < Depth.KERNELS:
        return [
            f"not read: only the headers of {counted(tally.new_images, 'image')} were looked at"
        ]
    counts, images = [tally.new], [tally.new_images]
    if report.old:
        counts, images = [tally.old, *counts], [tally.old_images, *images]
    text = room.change(*counts) if any(counts) else "none"
    if said := _moves(report):
        text += f": {said}"
    place = f"{room.change(*images)} device {'images' if max(images) > 1 else 'image'}"
    return room.packed(
        [f"{text}; {place}" if said or not any(counts) else f"{text}, in {place}", *_code(report)]
    )


def _moves(report: Report) -> str:
    if not report.old:
        return ""
    tally, is_apart = report.kernels, report.are_unrelated
    moves = {
        "only on the left" if is_apart else "removed": tally.removed,
        "only on the right" if is_apart else "added": tally.added,
        "renamed": tally.renamed,
        "now in fewer files": tally.removed_from_some,
        "now in more files": tally.added_to_more,
    }
    return ", ".join(f"{count:,} {what}" for what, count in moves.items() if count)


def _code(report: Report) -> Iterator[str]:
    """What happened to the code of the kernels that both builds have."""
    tally = report.kernels
    if tally.changed:
        yield f"the code changed in {_of_those_compared(tally.changed, tally.compared)}"
    if tally.stubs:
        yield f"{tally.stubs:,} became {'a stub' if tally.stubs == 1 else 'stubs'}"
    if tally.maybe_changed and tally.changed:
        yield f"it may have changed in {tally.maybe_changed:,} more"
    elif tally.maybe_changed:
        yield f"the code may have changed in {_of_those_compared(tally.maybe_changed, tally.compared)}"
    if tally.compared and not (tally.changed or tally.maybe_changed or report.gaps):
        yield _the_same(tally.compared, tally.new)
    if tally.not_compared:
        yield f"the code of {tally.not_compared:,} was not compared"


def _of_those_compared(count: int, compared: int) -> str:
    if compared == 1:
        return "the one that was compared"
    return f"{'all' if count == compared else f'{count:,} of the'} {compared:,} that were compared"


def _the_same(compared: int, total: int) -> str:
    if compared == total:
        few = {1: "the kernel has", 2: "both kernels have"}
        return f"{few.get(total, f'all {total:,} kernels have')} the same code"
    few = {1: "was compared, and is", 2: "were compared, and both are"}
    return f"{compared:,} of {total:,} kernels {few.get(compared, 'were compared, and all are')} the same"
