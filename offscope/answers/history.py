"""What one release offers and needs, in a few figures that can stand beside those of others."""

from collections import defaultdict

from offscope.answers.answers import answers_of, gpu_libraries, highest_floors
from offscope.answers.installation import export_count, packages_in
from offscope.answers.running.survey import GpuAnswer, for_every_gpu, joint_verdict
from offscope.model import Build, Record
from offscope.names.paths import is_vendored
from offscope.names.stable import stable
from offscope.names.text import natural
from offscope.platforms.knowledge.drivers import branch
from offscope.platforms.knowledge.gpus import Vendor, all_gpus
from offscope.platforms.knowledge.platforms import Platform


class ReleaseFacts(Record, frozen=True, kw_only=True):
    """Field names are the JSON field names."""

    path: str
    complete: bool  # if not, its figures are of what could be read
    gpus: dict[str, str]  # by a GPU's target, the verdict of `runs`
    targets: tuple[str, ...]
    lowest_driver: dict[str, str]  # by vendor: the oldest with which any of its GPUs runs it
    floors: dict[str, str]  # such as the lowest glibc
    exports: int
    kernels: int
    size: int | None = None
    packed: bool = False
    packages: tuple[str, ...] = ()  # their paths, where it is a set


def release_of(build: Build) -> ReleaseFacts:
    # A vendored library never answers for the module beside it.
    installations = answers_of(build)
    every = gpu_libraries(installations)
    own = [library for library in every if not is_vendored(library.file.path)] or every
    answers: dict[str, list[GpuAnswer]] = defaultdict(list)
    for answer in (answer for library in own for answer in for_every_gpu(library)):
        answers[answer.launch.machine.gpu.target].append(answer)
    images = [image for library in own for image in library.images]
    floors = highest_floors(installations)
    # Exports and kernels are counted as the summary counts them, in every file.
    kernels = (kernel for file in build.files for image in file.images for kernel in image.kernels)
    packages = packages_in(build)
    return ReleaseFacts(
        path=build.path,
        complete=not any(file.gaps for file in build.files),
        gpus={
            g.target: joint_verdict(answers[g.target]).value
            for g in all_gpus()
            if g.target in answers
        },
        targets=tuple(sorted({image.target for image in images} - {""}, key=natural)),
        lowest_driver={v.value: lowest for v in Vendor if (lowest := _lowest_driver(answers, v))},
        floors={scale.value: str(floors[scale].version) for scale in Platform if scale in floors},
        exports=export_count(build.files),
        kernels=len(set(map(stable, {kernel.name for kernel in kernels}))),
        size=build.size,
        packed=build.packed or bool(packages),
        packages=tuple(packages),
    )


def _lowest_driver(answers: dict[str, list[GpuAnswer]], vendor: Vendor) -> str:
    """On each GPU every library has to run, so there the highest of their floors counts."""
    by_gpu = []
    for own in answers.values():
        launches = (r.launch for r in own if r.launch.machine.gpu.vendor is vendor)
        if needed := [a.floor.sure for a in launches if a.with_code and a.floor and a.floor.sure]:
            by_gpu.append(max(needed))
    return branch(min(by_gpu)) if by_gpu else ""
