"""Kernels: their instructions."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.rules.device_hits import per_kernel
from offscope.diff.rules.images import new_dpcpp
from offscope.diff.tables.code import Grade
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, TableName, differing
from offscope.grouping import grouped
from offscope.names.instructions import CLASSES, STUBS
from offscope.names.stable import stable
from offscope.names.text import listed, natural
from offscope.platforms.knowledge.gpus import named

_GRADES = list(Grade)


def _with_targets(hits: Sequence[Hit], width: int) -> list[str]:
    targets = sorted({target for hit in hits for target in hit.targets}, key=natural)
    place = f"   [{listed(targets, 4)}]"
    first, *rest = folds.templates(hits, max(width - len(place), width // 2))
    return [first + place, *rest]


_LOOK = Look(_with_targets, lines.without_values, TableName.KERNELS, Rank.LEADING)


@rule(
    "kernel.stub",
    "warning",
    "A kernel's body was compiled out",
    "For this target it is now empty, a trap or an assertion, so a launch does nothing or fails. "
    "It is not breaking, since the host may never launch it there. A stub that gained a body is "
    "information.",
    "Look for a guard on __CUDA_ARCH__ or the like, and check that the host avoids the kernel there.",
    _LOOK,
)
def stub(analysis: Analysis) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause:
        if not found.new:
            return Cause("kernel", "no longer a stub", severity="info")
        # It did no work before either, unless doing nothing was its job.
        was_useless = found.old and (found.old != "empty" or found.new == "print")
        return Cause("kernel", f"now {STUBS[found.new]}", severity="info" if was_useless else None)

    for hit in per_kernel(analysis, Aspect.STUB, judge):
        key = stable(hit.subject)
        ways = (
            (c.gpu, way, keys)
            for c in analysis.by_path[hit.file].gpus
            for way, keys in c.new.ways.items()
        )
        gpus = [gpu for gpu, way, keys in ways if way.target in hit.targets and key in keys]
        after = f"{hit.cause.after} for {listed(hit.targets, 4)}"
        if gpus and hit.new:
            after += f": {named(dict.fromkeys(gpus), 3)}"
        yield replace(
            hit, cause=hit.cause._replace(after=after), old=hit.old or "code", new=hit.new or "code"
        )


@rule(
    "kernel.instructions",
    "warning",
    "A class of instruction came or went in a kernel",
    "The classes are tensor, fp64, local, barrier, atomic and wide. Losing tensor cores or wide "
    "loads, or gaining fp64 or local memory, costs speed; a barrier or an atomic that comes or goes "
    "changes how threads work together. The opposite of a loss of speed is information.",
    "Compare the two with `offscope code`, and benchmark the kernel.",
    _LOOK,
)
def instructions(analysis: Analysis) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause:
        welcome = found.key in (("tensor", "wide") if found.new else ("fp64", "local"))
        after = f"{'now' if found.new else 'no longer'} using {CLASSES[found.key]}"
        return Cause("kernel", after, severity="info" if welcome else None)

    return per_kernel(analysis, Aspect.CLASS, judge)


@rule(
    "kernel.code",
    "info",
    "A kernel's code changed",
    "Its instructions differ, or those of a function that it calls, or a table that it reads. Names, "
    "positions and debug data do not count. Code that differs in its bytes and cannot be decoded is "
    "reported here too, as not compared.",
    "`offscope code OLD NEW --kernel NAME` shows how.",
    Look(_with_targets, lines.usual, TableName.KERNELS, Rank.USUAL),
)
def code(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        recompiled = _recompiled(pair)
        changed = differing(table.kernels, Aspect.CODE)
        for members in grouped(changed, lambda item: stable(item[0].new.kernel.name)).values():
            row, found = max(members, key=lambda item: _GRADES.index(Grade(item[1].key)))
            name = row.new.kernel.name
            notes: tuple[str, ...] = ()
            if found.key == Grade.NOT_COMPARED:
                cause = Cause("kernel", f"not compared: {found.section}", "the code of")
            elif all(each.new.image.sha256 in recompiled for each, _ in members):
                cause = Cause("kernel", "changed, along with the compiler", "the code of")
                notes = (str(found.key),)
            else:
                verb = "changed: " if found.key != Grade.MAYBE_DATA else "is the same, but "
                cause = Cause("kernel", f"{verb}{found.key}", "the code of")
            yield Hit(
                cause,
                pair.path,
                name,
                found.old,
                found.new,
                lines.kernel_display(name),
                rows=tuple(each for each, _ in members),
                targets=tuple(dict.fromkeys(each.new.image.target for each, _ in members)),
                notes=notes,
            )


def _recompiled(pair: Pair) -> set[str]:
    """The hashes of the new images that another compiler made."""
    images = pair.device.images
    rows = images if new_dpcpp(pair) else [row for row, _ in differing(images, Aspect.PRODUCER)]
    return {row.new.image.sha256 for row in rows if row.new}
