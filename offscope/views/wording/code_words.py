"""What is said above a kernel's listing, on the command line and in the TUI."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from offscope.diff.tables.code import Grade
from offscope.diff.tables.device_code import Placed
from offscope.diff.tables.row import Aspect, Kept, Row, differing
from offscope.model import Body
from offscope.names.instructions import CLASSES, STUBS

if TYPE_CHECKING:
    from offscope.kernels.alignment import Token
    from offscope.kernels.kernel_view import KernelView

GRADES = {
    Grade.NOT_COMPARED: "not compared",
    Grade.MAYBE_DATA: "constant data may have changed",
    Grade.SCHEDULING: "same instructions, different scheduling",
    Grade.DATA: "same instructions, different constant data",
    Grade.OPERANDS: "same opcodes, different operands",
    Grade.OTHER: "different opcodes",
    Grade.SHORTER: "shorter by a tenth or more",
    Grade.LONGER: "longer by a tenth or more",
    Grade.STUB: "it became a stub, or ceased to be one",
}
_UNSEEN = {
    Grade.SCHEDULING: "Only stall counts and barriers between instructions differ, which a listing hides.",
    Grade.MAYBE_DATA: "It reads constant data through a register, and some of that data changed.",
}


def plain(tokens: list[Token] | None) -> str:
    return "".join(token.text for token in tokens or ())


def grade_of(row: Row[Placed]) -> Grade | None:
    return next((Grade(found.key) for _, found in differing([row], Aspect.CODE)), None)


def verdict(row: Row[Placed]) -> str:
    """What became of a kernel from the old build to the new."""
    if row.old and row.new and not isinstance(row, Kept):
        return "likely renamed"
    if not (row.old and row.new):
        return "removed" if row.old else "added"
    for _, found in differing([row], Aspect.CODE):
        if found.key == Grade.NOT_COMPARED:
            return f"not compared: {found.section}"
        how = GRADES[Grade(found.key)]
        return how if found.key == Grade.MAYBE_DATA else f"changed: {how}"
    return "the same code"


def uses(body: Body | None) -> str:
    if not body or body.uses is None:
        return "not known"
    return ", ".join(CLASSES.get(name, name) for name in body.uses)


def _classes(bodies: Sequence[Body | None]) -> Iterator[tuple[str, list[str]]]:
    """The kinds of instruction that matter for speed, such as those for local memory."""
    known = [body.uses for body in bodies if body and body.uses is not None]
    if not known:
        return
    old, new = known[0], known[-1]
    for label, names in (
        ("uses", [name for name in new if name in old]),
        ("now uses", [name for name in new if name not in old]),
        ("no longer uses", [name for name in old if name not in new]),
    ):
        if names:
            yield label, [", ".join(CLASSES.get(name, name) for name in names)]


def facts(view: KernelView) -> Iterator[tuple[str, list[str]]]:
    """Each fact's label, and its value on each side that has the kernel."""
    places = [place for place in (view.row.old, view.row.new) if place]
    if all(view.bodies):
        yield "instructions", [f"{body.length:,}" for body in view.bodies if body]
    yield from _classes(view.bodies)
    if any(place.kernel.stub for place in places):
        yield "body", [STUBS[p.kernel.stub] if p.kernel.stub else "code" for p in places]


def remark(view: KernelView) -> str:
    """Names a change that the lines do not show, so that they are not taken for equal code."""
    grade = grade_of(view.row)
    if view.trouble or not grade or any(line.mark != " " for line in view.lines):
        return view.trouble
    return _UNSEEN.get(grade, "The lines are equal: what differs is in a type, a mode or data.")
