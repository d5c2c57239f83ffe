"""The answers of `offscope runs`: one for each library and GPU."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from offscope.answers.running.libraries import Library
from offscope.model import File
from offscope.names.text import natural
from offscope.platforms.gpus.choice import RUNTIMES
from offscope.platforms.gpus.device_code import NAMELESS
from offscope.platforms.gpus.gpu_names import Driver
from offscope.platforms.gpus.launch import Launch, Machine, Refusal, Verdict
from offscope.platforms.knowledge.drivers import branch


class GpuAnswer(NamedTuple):
    """A launch, as far as what was read of the file bears it out."""

    file: File
    name: str  # of the GPU, as the user gave it
    launch: Launch

    @property
    def _unread(self) -> bool:
        """What was not read may be the code that seems to be missing."""
        return not self.file.whole("images") and bool(self.launch.refused)

    @property
    def verdict(self) -> Verdict:
        return Verdict.UNKNOWN if self._unread else self.launch.verdict

    @property
    def refusal(self) -> Refusal | None:
        if self._unread:
            return Refusal("", "some of its device code could not be read", certain=False)
        return self.launch.refusal

    @property
    def lowest_driver(self) -> str:
        floor = self.launch.floor
        return branch(floor.sure) if floor and floor.sure else ""

    @property
    def counts(self) -> tuple[int, int]:
        """How many kernels it has, and how many of them do not run."""
        return len(self.launch.kernels - {NAMELESS}), len(self.launch.missing - {NAMELESS})

    @property
    def targets(self) -> list[str]:
        """Those that its kernels run from, the one with the most first."""
        used = self.launch.runs_from
        ranked = sorted(used, key=lambda chosen: (-len(used[chosen]), natural(chosen.target)))
        return list(dict.fromkeys(chosen.target for chosen in ranked))

    @property
    def message(self) -> str:
        """What the runtime prints with the error."""
        messages = RUNTIMES[self.launch.machine.gpu.vendor].MESSAGES
        return messages.get(self.refusal.error, "") if self.refusal else ""


def joint_verdict(answers: Sequence[GpuAnswer]) -> Verdict:
    """Of several libraries on one GPU."""
    verdicts = {answer.verdict for answer in answers}
    if len(verdicts) == 1:
        return verdicts.pop()
    if verdicts <= {Verdict.FAILS, Verdict.UNKNOWN}:
        return Verdict.UNKNOWN
    return Verdict.JIT if verdicts == {Verdict.NATIVE, Verdict.JIT} else Verdict.PARTLY


def for_every_gpu(library: Library, driver: Driver | None = None) -> list[GpuAnswer]:
    machines = (Machine(gpu, driver.on(gpu) if driver else None) for gpu in library.gpus())
    return [GpuAnswer(library.file, m.gpu.examples[0], library.launch(m)) for m in machines]


def for_these_gpus(
    libraries: Sequence[Library], machines: Mapping[str, Machine]
) -> Iterator[GpuAnswer]:
    """A package with a library for each vendor is not blamed for those of the others."""
    for name, machine in machines.items():
        meant = [library for library in libraries if machine.gpu.vendor in library.by_vendor]
        for library in meant or libraries:
            yield GpuAnswer(library.file, machine.shared_name or name, library.launch(machine))
