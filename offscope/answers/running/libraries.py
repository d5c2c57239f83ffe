"""A build as the libraries that a user asks about, each with all the device code that counts for it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from offscope.grouping import grouped
from offscope.model import Build, File, Image, Stub
from offscope.platforms.gpus import choice, side_files
from offscope.platforms.gpus.device_code import NAMELESS, Offering, vendor_of
from offscope.platforms.gpus.launch import Answer, Machine, Refusal
from offscope.platforms.gpus.stubs import add_stubs, stubs_in
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus

_TARGET_IN_NAME = re.compile(r"(?<![a-zA-Z0-9])(?:(?:sm|compute)_?\d{2,3}[af]?|gfx\d{2,3}[0-9a-f])")
_ARM = ("aarch64", "arm64")


class Library:
    """A file with device code. `images` may include those of other files that it loads."""

    def __init__(
        self, file: File, images: Sequence[Image] | None = None, beside: Sequence[File] = ()
    ) -> None:
        self.file, self.beside = file, beside
        self.images = file.images if images is None else images
        self._answers: dict[Machine, Answer] = {}

    @cached_property
    def offerings(self) -> dict[Vendor, Offering]:
        by_vendor = grouped(self.images, lambda image: vendor_of(image.target))
        return {v: Offering(self.file, v, by_vendor[v]) for v in Vendor if v in by_vendor}

    def fits_host(self, gpu: Gpu) -> bool:
        """Some GPUs come only with an ARM processor."""
        machines = self.file.machines
        return not gpu.host or not machines or any(m.startswith(_ARM) for m in machines)

    def gpus(self) -> list[Gpu]:
        """Those that it could be meant for."""
        return [
            g for g in all_gpus() if g.vendor in self.offerings and g.counts and self.fits_host(g)
        ]

    def answer(self, machine: Machine) -> Answer:
        if machine not in self._answers:
            self._answers[machine] = self._answer(machine)
        return self._answers[machine]

    def _answer(self, machine: Machine) -> Answer:
        gpu = machine.gpu
        offering = self.offerings.get(gpu.vendor)
        if not offering:
            others = ", ".join(self.offerings) or ", ".join(sorted({i.target for i in self.images}))
            # Bitcode or a shader may be compiled for any GPU, by something that offscope does not know.
            why = f"it has no code for {gpu.vendor} GPUs, only for {others or 'no named target'}"
            return _refused(machine, {NAMELESS}, Refusal("", why, certain=bool(self.offerings)))
        if not self.fits_host(gpu):
            why = f"this GPU comes with an ARM processor, and the file is for {self.file.facts.machine}"
            return _refused(machine, offering.names, Refusal("", why, "Use a build for aarch64."))
        found = choice.answer(offering, machine)
        if found.with_code and (refusal := self._lacks_side_files(gpu)):
            return _refused(machine, offering.names, refusal)
        add_stubs(found, self._stubs)
        return found

    @cached_property
    def _stubs(self) -> dict[str, dict[str, Stub]]:
        return stubs_in(self.images)

    def _lacks_side_files(self, gpu: Gpu) -> Refusal | None:
        if gpu.vendor is not Vendor.AMD:
            return None
        indexes = [file for file in self.beside if side_files.is_index(file)]
        wanted = indexes or self.beside
        if not wanted or any(side_files.is_for(file, gpu.target) for file in wanted):
            return None
        why = f"it has no {'index' if indexes else 'files'} for {gpu.target} in {wanted[0].folder}"
        if indexes:
            return Refusal("Cannot read TensileLibrary.dat", why, f"Build it for {gpu.target}.")
        return Refusal("", f"{why}, and what it does without them is not known", certain=False)


def _refused(machine: Machine, kernels: set[str], refusal: Refusal) -> Answer:
    found = Answer(machine, Counter(kernels))
    found.refused[refusal] = kernels
    return found


def libraries(build: Build) -> list[Library]:
    by_path = {file.path: file for file in build.files}
    found, owned = [], set()
    for file in build.files:
        if file.is_module and not file.copy_of and (_may_have_kernels(file) or file.kpack):
            images, beside = list(file.images), side_files.owned_by(file, build.files)
            for path in file.kpack.found if file.kpack else ():
                images += [i for i in by_path[path].images if file.kpack and file.kpack.owns(i)]
                owned.add(path)
            owned.update(other.path for other in beside)
            found.append(Library(file, images, beside))
    rest = (f for f in build.files if f.images and not f.is_module and f.path not in owned)
    found += [Library(file) for file in rest]
    return sorted(_one_per_set(found), key=lambda library: library.file.path)


def _may_have_kernels(file: File) -> bool:
    """nvcc gives every unit a fatbin. One that is known to hold no kernel fails on no GPU."""
    is_bare = all(i.format in ("cubin", "ptx") and not i.kernels for i in file.images)
    return bool(file.images) and not (is_bare and file.whole("kernels"))


def _one_per_set(found: list[Library]) -> Iterator[Library]:
    """Of `k.sm_75.cubin` and `k.sm_90.cubin` a program loads one, so they answer together."""
    for pattern, members in grouped(found, lambda m: _TARGET_IN_NAME.sub("*", m.file.path)).items():
        if len(members) == 1:
            yield members[0]
            continue
        images = [replace(image, unit=None) for member in members for image in member.images]
        beside = list({file.path: file for member in members for file in member.beside}.values())
        gaps = tuple(gap for member in members for gap in member.file.gaps)
        yield Library(replace(members[0].file, path=pattern, gaps=gaps), images, beside)
