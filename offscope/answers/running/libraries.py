"""A build as the libraries that a user asks about, each with all the device code that counts for it."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from offscope.grouping import grouped
from offscope.model import Build, Depth, File, Image, Stub
from offscope.names.paths import is_vendored
from offscope.names.stable import stable
from offscope.platforms.gpus import choice, side_files
from offscope.platforms.gpus.device_code import NAMELESS, VendorCode, vendor_of
from offscope.platforms.gpus.launch import Launch, Machine, Refusal
from offscope.platforms.gpus.stubs import add_stubs, stubs_in
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus

_TARGET_IN_NAME = re.compile(r"(?<![a-zA-Z0-9])(?:(?:sm|compute)_?\d{2,3}[af]?|gfx\d{2,3}[0-9a-f])")
_ARM = ("aarch64", "arm64")


class Library:
    """What a program loads device code from: one file, or a set with a file for each target."""

    def __init__(
        self,
        file: File,
        images: Sequence[Image],
        members: Sequence[File],
        beside: Sequence[File] = (),
        shipped: Container[str] = (),
    ) -> None:
        self.file = file  # for a set, one with a pattern for its path
        self.images = images
        self.members = members  # the files that hold the images, or that load them
        self.beside = beside  # the side files that it opens for one GPU
        self.shipped = shipped  # the names of the installation's own libraries
        self._launches: dict[Machine, Launch] = {}

    @cached_property
    def kernel_keys(self) -> set[str]:
        return set(map(stable, {kernel.name for image in self.images for kernel in image.kernels}))

    @cached_property
    def by_vendor(self) -> dict[Vendor, VendorCode]:
        by_vendor = grouped(self.images, lambda image: vendor_of(image.target))
        return {
            v: VendorCode(self.file, v, by_vendor[v], self.shipped)
            for v in Vendor
            if v in by_vendor
        }

    def fits_host(self, gpu: Gpu) -> bool:
        """Some GPUs come only with an ARM processor."""
        machines = self.file.machines
        return not gpu.host or not machines or any(m.startswith(_ARM) for m in machines)

    def gpus(self) -> list[Gpu]:
        """Those that it could be meant for."""
        return [
            g for g in all_gpus() if g.vendor in self.by_vendor and g.counts and self.fits_host(g)
        ]

    def launch(self, machine: Machine) -> Launch:
        if machine not in self._launches:
            self._launches[machine] = self._launch(machine)
        return self._launches[machine]

    def _launch(self, machine: Machine) -> Launch:
        gpu = machine.gpu
        code = self.by_vendor.get(gpu.vendor)
        if not code:
            others = ", ".join(self.by_vendor) or ", ".join(sorted({i.target for i in self.images}))
            # Bitcode or a shader may be compiled for any GPU, by something that offscope does not know.
            why = f"it has no code for {gpu.vendor} GPUs, only for {others or 'no named target'}"
            return _refused(machine, {NAMELESS}, Refusal("", why, certain=bool(self.by_vendor)))
        if not self.fits_host(gpu):
            why = f"this GPU comes with an ARM processor, and the file is for {self.file.facts.machine}"
            return _refused(machine, code.names, Refusal("", why, "Use a build for aarch64."))
        found = choice.launch(code, machine)
        if found.with_code and (refusal := self._lacks_side_files(gpu)):
            return _refused(machine, code.names, refusal)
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
            remedy = f"Build it for {gpu.target}."
            return Refusal("Cannot read TensileLibrary.dat", why, remedy, no_side_file=True)
        why += ", and what it does without them is not known"
        return Refusal("", why, certain=False, no_side_file=True)


def _refused(machine: Machine, kernels: set[str], refusal: Refusal) -> Launch:
    found = Launch(machine, Counter(kernels))
    found.refused[refusal] = kernels
    return found


class Running:
    """The device code of one installation, as the libraries that a program would load."""

    def __init__(self, build: Build) -> None:
        every = sorted(_one_per_set(_by_file(build)), key=lambda library: library.file.path)
        self.libraries = [library for library in every if not _is_spare(library)]
        self.copies = [library for library in every if _is_spare(library)]
        self.with_copies = every  # for answers by package, since a copy may be another package's
        self._by_member: dict[str, list[Library]] = defaultdict(list)
        for library in every:
            for file in library.members:
                self._by_member[file.path].append(library)
        self._side_files = {file.path for library in every for file in library.beside}

    def libraries_with(self, file: File) -> list[Library]:
        """Those that the file's images count for. A kpack file holds the code of several."""
        if file.path not in self._by_member:
            # A side file answers for its own kernels. Any other such file has none to launch.
            images = file.images if file.path in self._side_files else ()
            self._by_member[file.path].append(Library(file, images, [file]))
        return self._by_member[file.path]

    @cached_property
    def own_libraries(self) -> list[Library]:
        """A vendored library never answers for the module beside it."""
        return [library for library in self.libraries if not is_vendored(library.file.path)]

    @cached_property
    def served(self) -> list[Gpu]:
        """The GPUs for which the installation's own libraries have code."""
        found = {
            each
            for library in self.own_libraries
            for gpu in library.gpus()
            for each in _with_xnack_too(gpu)
            if library.launch(Machine(each)).with_code
        }
        # Each is named with xnack+ only if it has no code without that.
        choices = ([each for each in _with_xnack_too(gpu) if each in found] for gpu in all_gpus())
        return [own[0] for own in choices if own]


def _is_spare(library: Library) -> bool:
    """A second copy of a module has the answers of the first."""
    return (
        all(file.copy_of for file in library.members if file.is_module) and library.file.is_module
    )


def _by_file(build: Build) -> list[Library]:
    by_path = {file.path: file for file in build.files}
    paths = (path for file in build.files for path in (file.path, *file.links))
    shipped = set(map(posixpath.basename, paths))
    found: list[Library] = []
    for file in build.files:
        if not file.is_module or not (file.kpack or _may_have_kernels(file, build.depth)):
            continue
        images, members = list(file.images), [file]
        if file.kpack:
            packs = [by_path[path] for path in file.kpack.found if path in by_path]
            images += [image for pack in packs for image in pack.images if file.kpack.owns(image)]
            members += packs
        beside = side_files.owned_by(file, build.files)
        found.append(Library(file, images, members, beside, shipped))
    owned = {file.path for library in found for file in (*library.members, *library.beside)}
    rest = (f for f in build.files if f.images and not f.is_module and f.path not in owned)
    return found + [Library(file, file.images, [file]) for file in rest]


def _may_have_kernels(file: File, depth: Depth) -> bool:
    """nvcc gives every unit a fatbin. One that is known to hold no kernel fails on no GPU."""
    # In two environments, a file that is equal in both is read no further than its images' headers.
    is_bare = all(i.format in ("cubin", "ptx") and i.sha256 and not i.kernels for i in file.images)
    return bool(file.images) and not (is_bare and file.whole("kernels") and depth >= Depth.KERNELS)


def _one_per_set(found: list[Library]) -> Iterator[Library]:
    """Of `k.sm_75.cubin` and `k.sm_90.cubin` a program loads one, so they answer together."""
    for pattern, parts in grouped(found, lambda m: _TARGET_IN_NAME.sub("*", m.file.path)).items():
        if len(parts) == 1:
            yield parts[0]
            continue
        gaps = tuple(gap for part in parts for gap in part.file.gaps)
        yield Library(
            file=replace(parts[0].file, path=pattern, gaps=gaps),
            images=[replace(image, unit=None) for part in parts for image in part.images],
            members=[file for part in parts for file in part.members],
            beside=list({file.path: file for part in parts for file in part.beside}.values()),
            shipped=parts[0].shipped,
        )


def _with_xnack_too(gpu: Gpu) -> list[Gpu]:
    """xnack is off unless a user turns it on, but code that needs it is still code for that GPU."""
    return [gpu, replace(gpu, features=("xnack+",))] if gpu.vendor is Vendor.AMD else [gpu]
