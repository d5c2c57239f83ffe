"""How the code of two kernels differs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from offscope.diff.tables.row import Aspect, Difference
from offscope.model import Body, Image

if TYPE_CHECKING:
    from offscope.diff.tables.device_code import Placed

Decode = Callable[[Sequence[tuple[Image, str]]], list[Body | str]]
"""Gives the bodies of kernels that were read without one, or says for each why it cannot."""


class Grade(StrEnum):
    """The `key` of a difference in code. The slightest comes first."""

    NOT_COMPARED = "not compared"
    MAYBE_DATA = "maybe data"
    SCHEDULING = "scheduling"
    DATA = "data"
    OPERANDS = "operands"
    OTHER = "other"
    SHORTER = "shorter"
    LONGER = "longer"
    STUB = "stub"


def no_decoder(wanted: Sequence[tuple[Image, str]]) -> list[Body | str]:
    return ["its bytes are not at hand"] * len(wanted)


def body_of(place: Placed, decode: Decode) -> Body | str:
    return place.kernel.body or decode([(place.image, place.kernel.name)])[0]


def prepare(places: Iterable[Placed], decode: Decode) -> None:
    """Asked for all at once, each image is opened only once, and every core can take part."""
    decode([(place.image, place.kernel.name) for place in places if not place.kernel.body])


def may_differ(old: Placed, new: Placed) -> bool:
    """False where that is plain without decoding it."""
    was, now, a, b = old.kernel, new.kernel, old.image, new.image
    if a.sha256 == b.sha256 or (a.code and a.code == b.code):
        return False
    if was.fingerprint and was.fingerprint == now.fingerprint and a.relocatable == b.relocatable:
        return False
    # These are listed without being code.
    return not (a.format == b.format == "properties" or "device function" in now.facts)


def differences(old: Placed, new: Placed, decode: Decode) -> tuple[Difference, ...]:
    if not may_differ(old, new):
        return ()
    if (old.image.format, old.image.relocatable) != (new.image.format, new.image.relocatable):
        return (_not_compared("the two sides hold it in different forms"),)
    was, now = body_of(old, decode), body_of(new, decode)
    if was == now and isinstance(was, Body):
        return ()
    stubs = old.kernel.stub, new.kernel.stub
    found = [Difference(Aspect.STUB, *stubs)] if stubs[0] != stubs[1] else []
    if isinstance(was, str) or isinstance(now, str):
        return (*found, _not_compared(was if isinstance(was, str) else str(now)))
    if grade := Grade.STUB if found else _grade(was, now):
        found.append(Difference(Aspect.CODE, was.length, now.length, grade))
    # A stub has lost every class, and that is one cause.
    return tuple(found) if any(stubs) else (*found, *_classes(was, now))


def _not_compared(why: str) -> Difference:
    return Difference(Aspect.CODE, "old bytes", "new bytes", Grade.NOT_COMPARED, why)


def _grade(old: Body, new: Body) -> Grade | None:
    same_data = old.data == new.data
    if old.digest == new.digest:
        if old.nearby and new.nearby and not (same_data and old.nearby == new.nearby):
            return Grade.MAYBE_DATA
        return None if same_data else Grade.DATA
    if old.unscheduled and old.unscheduled == new.unscheduled and same_data:
        return Grade.SCHEDULING
    if old.opcodes and old.opcodes == new.opcodes:
        return Grade.OPERANDS
    if 10 * abs(new.length - old.length) >= old.length:
        return Grade.LONGER if new.length > old.length else Grade.SHORTER
    return Grade.OTHER


def _classes(old: Body, new: Body) -> Iterator[Difference]:
    if old.uses is None or new.uses is None:
        return
    for name in sorted({*old.uses} ^ {*new.uses}):
        gained = name in new.uses
        having, lacking = (new, old) if gained else (old, new)
        # Each generation of GPUs brings tensor instructions that no table knows yet.
        if name != "tensor" or {*lacking.unknown} <= {*having.unknown}:
            yield Difference(Aspect.CLASS, None if gained else name, name if gained else None, name)
