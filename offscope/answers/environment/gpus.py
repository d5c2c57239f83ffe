"""Whether each package has code for a GPU, from the headers of its device code."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from offscope.answers.running.libraries import Library
from offscope.answers.running.survey import GpuAnswer
from offscope.grouping import grouped
from offscope.model import Environment, Package, ThisMachine
from offscope.names.versions import Version
from offscope.platforms.gpus.gpu_names import Driver, find_gpu
from offscope.platforms.gpus.launch import Machine, Verdict
from offscope.platforms.knowledge.gpus import all_gpus

# A large library keeps the kernels for each GPU apart, so any code for a GPU serves that GPU.
_BEST_FIRST = (Verdict.NATIVE, Verdict.JIT, Verdict.UNKNOWN, Verdict.FAILS)
# In bytes. cuFFT's is 872 in CUDA 12 and 1,904 in 13, and one short kernel makes 2,552.
_EMPTY_CUBIN = 2400


class PackageOnGpu(NamedTuple):
    package: Package | None  # None for the files that no package owns
    best: GpuAnswer  # of its libraries
    is_meant: bool  # it has code for some GPU of that vendor

    @property
    def verdict(self) -> Verdict:
        """Never `partly`: which kernels a GPU needs is the library's own business."""
        return _verdict(self.best)

    @property
    def target(self) -> str:
        """That of its best code for the GPU, if it has any."""
        return max(self.best.launch.runs_from).target if self.best.launch.runs_from else ""


def _verdict(answer: GpuAnswer) -> Verdict:
    if answer.verdict not in (Verdict.PARTLY, Verdict.JIT):
        return answer.verdict
    is_native = any(chosen.fit.native for chosen in answer.launch.runs_from)
    return Verdict.NATIVE if is_native else Verdict.JIT


def machines_of(host: ThisMachine) -> dict[str, Machine]:
    return {
        gpu.name: Machine(
            find_gpu(gpu.target), Version(gpu.driver) if gpu.driver else None, gpu.jit
        )
        for gpu in host.gpus
    }


def every_gpu(libraries: Iterable[Library], driver: Driver | None) -> dict[str, Machine]:
    """The products that any of these libraries could be meant for."""
    meant = {gpu for library in libraries for gpu in library.gpus() if gpu.products}
    gpus = (gpu for gpu in all_gpus() if gpu in meant)
    return {gpu.examples[0]: Machine(gpu, driver.on(gpu) if driver else None) for gpu in gpus}


def _has_code(library: Library) -> bool:
    """cuFFT keeps its kernels in a form of its own, and its one cubin is the empty one of nvcc."""
    is_empty = all(
        image.format == "cubin" and not image.kernels and image.size <= _EMPTY_CUBIN
        for image in library.images
    )
    return bool(library.by_vendor) and not is_empty


def by_package(
    environment: Environment, libraries: Iterable[Library]
) -> list[tuple[Package | None, list[Library]]]:
    """A loose image, such as a sample or a device library to link with, is no package's code."""
    owners = {path: own.package for own in environment.packages for path in own.files}
    loaded = (library for library in libraries if library.file.is_module and _has_code(library))
    found = grouped(loaded, lambda library: owners.get(library.members[0].path))
    return sorted(found.items(), key=lambda item: item[0].name if item[0] else "")


def on_these_gpus(
    environment: Environment, libraries: Iterable[Library], machines: Mapping[str, Machine]
) -> list[PackageOnGpu]:
    found = []
    for package, own in by_package(environment, libraries):
        for name, machine in machines.items():
            meant = [library for library in own if machine.gpu.vendor in library.by_vendor]
            answers = [GpuAnswer(each.file, name, each.launch(machine)) for each in meant or own]
            # The largest library speaks for the package, among those that fare equally.
            answers.sort(key=lambda answer: -(answer.file.size or 0))
            best = min(answers, key=lambda answer: _BEST_FIRST.index(_verdict(answer)))
            found.append(PackageOnGpu(package, best, bool(meant)))
    return found
