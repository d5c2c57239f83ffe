"""What is worth knowing of every SPIR-V module, and needs neither a grammar nor its kernels decoded."""

import re
from collections.abc import Iterator
from struct import Struct

from offscope.model import Stub
from offscope.parsers.code.stubs import Step, step_of_call, stub_of

_FUNCTION_START = re.compile(rb"\x36\0\x05\0....(....)", re.DOTALL)
_HEAD = Struct("<HH")
_EXTENDED, _END, _CALL, _LABEL, _JUMP, _RETURN = 12, 56, 57, 248, 249, 253
_PRINTF_WORD = (184).to_bytes(4, "little")
_STEPS = {250: Step.BRANCH, 251: Step.BRANCH, 255: Step.TRAP}
# Parameters, variables, loads, addresses, conversions, arithmetic, comparisons and markers.
_PLAIN = frozenset(
    (1, 8, 54, 55, 59, 61, *range(65, 71), *range(77, 85), *range(109, 206), 245, 256, 257, 317)
)
_DEEPEST = 8
# Steps over the plain instructions that are short, many times faster than Python would.
_SKIP = re.compile(
    rb"(?:(?:[%s]\0|[\0\x01\x3d]\x01)(?:%s))*+"
    % (
        re.escape(bytes(opcode for opcode in sorted(_PLAIN) if opcode < 256)),
        b"|".join(rb"\x%02x\0.{%d}" % (n, 4 * n - 4) for n in (4, 5, 3, 6, 7, 8)),
    ),
    re.DOTALL,
).match


class Functions:
    """A module's functions, from `start` on. `linked` names those that have linkage, by id."""

    def __init__(self, code: bytes, start: int, linked: dict[bytes, str]) -> None:
        self._code, self._linked = code, linked
        found = _FUNCTION_START.finditer(code, start)
        self._starts = {each[1]: each.start() for each in found if not each.start() % 4}

    def stub(self, function: int) -> Stub | None:
        return stub_of(self._steps(function.to_bytes(4, "little"), 0))

    def _steps(self, function: bytes, depth: int) -> Iterator[Step]:
        code, at = self._code, self._starts.get(function)
        labels: set[bytes] = set()
        while at is not None and at + _HEAD.size <= len(code) and depth < _DEEPEST:
            if (skipped := _SKIP(code, at)) and (at := skipped.end()) + _HEAD.size > len(code):
                break
            opcode, words = _HEAD.unpack_from(code, at)
            start, at = at + 4, at + 4 * words if words else None
            if opcode in _PLAIN:
                continue
            if opcode == _END and labels:
                return
            if opcode == _LABEL:
                labels.add(code[start : start + 4])
            elif opcode == _JUMP:
                yield Step.WORK if code[start : start + 4] in labels else Step.BRANCH
            elif opcode == _CALL:
                yield from self._call(code[start + 8 : start + 12], depth)
            elif opcode == _EXTENDED:
                yield Step.PRINT if code[start + 12 : start + 16] == _PRINTF_WORD else Step.WORK
            elif opcode != _RETURN:
                yield _STEPS.get(opcode, Step.WORK)
        yield Step.WORK

    def _call(self, function: bytes, depth: int) -> Iterator[Step]:
        name = self._linked.get(function, "")
        if (step := step_of_call(name)) is not Step.WORK:
            yield step
        # DPC++ wraps every kernel in calls for its profiler.
        elif not name.startswith("__itt_offload"):
            yield from self._steps(function, depth + 1)
