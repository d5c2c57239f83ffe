"""The answers of `offscope runs`: one for each library and GPU."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from offscope.answers.running.libraries import Library, libraries
from offscope.model import Build, File
from offscope.names.text import listed, natural
from offscope.platforms.gpus.choice import RUNTIMES
from offscope.platforms.gpus.device_code import NAMELESS
from offscope.platforms.gpus.gpu_names import Driver
from offscope.platforms.gpus.launch import Answer, Machine, Refusal, Verdict
from offscope.platforms.knowledge.drivers import branch


class Reply(NamedTuple):
    """An answer, as far as what was read of the file bears it out."""

    file: File
    name: str  # of the GPU, as the user gave it
    answer: Answer

    @property
    def _unread(self) -> bool:
        """What was not read may be the code that seems to be missing."""
        return not self.file.whole("images") and bool(self.answer.refused)

    @property
    def verdict(self) -> Verdict:
        return Verdict.UNKNOWN if self._unread else self.answer.verdict

    @property
    def refusal(self) -> Refusal | None:
        if self._unread:
            return Refusal("", "some of its device code could not be read", certain=False)
        return self.answer.refusal

    @property
    def lowest_driver(self) -> str:
        floor = self.answer.floor
        return branch(floor.sure) if floor and floor.sure else ""

    @property
    def counts(self) -> tuple[int, int]:
        """Of its kernels, and of those that do not run."""
        return len(self.answer.kernels - {NAMELESS}), len(self.answer.missing - {NAMELESS})

    @property
    def code(self) -> str:
        """The targets that its kernels run from, the one with the most first."""
        ways = sorted(self.answer.ways.items(), key=lambda w: (-len(w[1]), natural(w[0].target)))
        return listed(list(dict.fromkeys(way.target for way, _ in ways)))

    @property
    def why(self) -> str:
        if self.refusal:
            return self.refusal.why
        if self.verdict is Verdict.NATIVE:
            return f"runs the {self.code} code"
        compiled = [way.target for way in self.answer.ways if not way.fit.native]
        some = " for some kernels" if len(compiled) < len(self.answer.ways) else ""
        return f"the driver compiles {listed(sorted(compiled, key=natural))}{some} at first use"

    @property
    def message(self) -> str:
        """What the runtime prints with the error."""
        messages = RUNTIMES[self.answer.machine.gpu.vendor].MESSAGES
        return messages.get(self.refusal.error, "") if self.refusal else ""


def for_every_gpu(library: Library, driver: Driver | None = None) -> list[Reply]:
    machines = (Machine(gpu, driver.on(gpu) if driver else None) for gpu in library.gpus())
    return [Reply(library.file, m.gpu.examples[0], library.answer(m)) for m in machines]


def for_these_gpus(
    build: Build, machines: Mapping[str, Machine], keep: Callable[[File], bool] = bool
) -> Iterator[Reply]:
    """A package with a library for each vendor is not blamed for those of the others."""
    found = [library for library in libraries(build) if keep(library.file)]
    for name, machine in machines.items():
        meant = [library for library in found if machine.gpu.vendor in library.offerings]
        for library in meant or found:
            yield Reply(library.file, name, library.answer(machine))
