"""Whether a kernel's body was compiled out. Each format says what its instructions do."""

from collections.abc import Iterable
from enum import IntEnum, auto

from offscope.model import Stub


class Step(IntEnum):
    """Moves and arithmetic are no steps, since they have no effect by themselves."""

    WORK = auto()  # a store, a loop, a call, or anything else that a stub would not do
    BRANCH = auto()  # what follows may not be reached
    EXIT = auto()
    TRAP = auto()
    ASSERT = auto()
    PRINT = auto()


_CALLS = {
    **dict.fromkeys(("__assertfail", "__assert_fail", "__devicelib_assert_fail"), Step.ASSERT),
    **dict.fromkeys(("vprintf", "printf"), Step.PRINT),
}


def step_of_call(name: str) -> Step:
    return _CALLS.get(name, Step.WORK)


def stub_of(steps: Iterable[Step]) -> Stub | None:
    """It stops at the first real work, so a real kernel costs only its first few instructions."""
    seen: set[Step] = set()
    for step in steps:
        if step is Step.WORK:
            return None
        if Step.BRANCH not in seen:
            if step is Step.EXIT:
                break
            if step in (Step.TRAP, Step.ASSERT):
                return "trap" if step is Step.TRAP else "assert"
        seen.add(step)
    if seen & {Step.TRAP, Step.ASSERT}:
        return "exit or trap"
    return "print" if Step.PRINT in seen else "empty"
