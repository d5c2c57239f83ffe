"""What happens to one file's kernels on one GPU."""

from collections import Counter, defaultdict
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from offscope.names.versions import Version
from offscope.platforms.knowledge.drivers import Floor
from offscope.platforms.knowledge.gpus import Gpu


class Verdict(StrEnum):
    NATIVE = "native"
    JIT = "jit"
    PARTLY = "partly"
    FAILS = "fails"
    UNKNOWN = "unknown"


class Machine(NamedTuple):
    gpu: Gpu
    driver: Version | None = None  # NVIDIA's driver, or ROCm. None: one that is new enough.
    jit: bool = True
    shared_name: str = ""  # the name that the user gave, if it means other GPUs too


class Fit(NamedTuple):
    """How well an image suits a GPU. The higher is the better."""

    native: bool
    closeness: tuple[int, ...]


class ChosenCode(NamedTuple):
    """The code that some kernels run from."""

    fit: Fit
    target: str


class Refusal(NamedTuple):
    error: str
    why: str
    remedy: str = ""
    certain: bool = True
    no_code: bool = False  # the plain case: nothing was built for this GPU
    no_side_file: bool = False  # it has the code, but lacks a file that it opens for this GPU
    other_driver: str = ""  # the part of the remedy that needs no rebuild, if another driver helps


class Launch:
    """What happens when each kernel is launched. One in several fatbins may both run and be refused."""

    def __init__(self, machine: Machine, copies: Counter[str]) -> None:
        self.machine = machine
        self.copies = copies  # in how many fatbins or bundles each kernel is
        self.kernels = copies.keys()
        self.runs_from: dict[ChosenCode, set[str]] = defaultdict(set)
        self.refused: dict[Refusal, set[str]] = defaultdict(set)  # no usable code
        self.unsupported: dict[Refusal, set[str]] = defaultdict(set)  # code, but no such feature
        self.stubs: dict[Refusal, set[str]] = defaultdict(set)  # code, which does no work
        self.floors: set[Floor] = set()

    @cached_property
    def with_code(self) -> set[str]:
        return set().union(*self.runs_from.values())

    @cached_property
    def without_code(self) -> set[str]:
        return set().union(*self.refused.values())

    @cached_property
    def missing(self) -> set[str]:
        return self.without_code.union(*self.unsupported.values(), *self.stubs.values())

    @property
    def floor(self) -> Floor | None:
        return max(self.floors, key=lambda floor: (floor.version, floor.cause), default=None)

    @property
    def refusal(self) -> Refusal | None:
        """The one that stops the most kernels. What is in doubt comes first if nothing runs."""
        found = {**self.refused, **self.unsupported, **self.stubs}
        doubt_first = not self.with_code
        return max(
            found, key=lambda r: (doubt_first and not r.certain, len(found[r]), r), default=None
        )

    @property
    def verdict(self) -> Verdict:
        if refusal := self.refusal:
            # The host may know better than to launch a stub, so stubs alone fail nothing.
            if self.with_code.difference(*self.unsupported.values()):
                return Verdict.PARTLY
            return Verdict.FAILS if refusal.certain else Verdict.UNKNOWN
        return (
            Verdict.NATIVE if all(chosen.fit.native for chosen in self.runs_from) else Verdict.JIT
        )
