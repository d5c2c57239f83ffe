"""A file's device code as a runtime sees it: sets of images, of which it takes one each."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from offscope.model import AS_DATA, File, Image
from offscope.names.stable import stable
from offscope.names.targets import Form, Target, parse_target
from offscope.names.versions import Version
from offscope.platforms.knowledge.builtins import is_builtin
from offscope.platforms.knowledge.gpus import Vendor

NAMELESS = ""  # stands for the code of a file in which no kernel is named
GENERIC_IR = "generic IR"  # stands among an Intel image's devices for the IR that serves all others
_VENDORS = {
    **dict.fromkeys((Form.CUBIN, Form.PTX, Form.LTO, Form.TILE), Vendor.NVIDIA),
    **dict.fromkeys((Form.AMD, Form.AMD_SPIRV), Vendor.AMD),
    **dict.fromkeys((Form.INTEL, Form.SPIRV), Vendor.INTEL),
}
_LONE_BINARIES = ("zebin", "intel-opencl")
_CUDA_RUNTIME = re.compile(r"libcudart\b.*\.so\.(\d+)|cudart64_(\d\d)", re.IGNORECASE)
_HIP_RUNTIME = re.compile(r"libamdhip64\.so\.(\d{1,3})|amdhip64_(\d{1,3})\.dll", re.IGNORECASE)
_TOOLKIT = re.compile(r"(?:ptxas|nvlink) (\d+\.\d+)")


class ImageTraits(NamedTuple):
    """All that decides whether a runtime takes an image, and whether it then works."""

    target: Target
    version: str = ""  # of the PTX, or of an AMD code object
    toolkit: str = ""  # that made a cubin
    compression: str | None = None
    wrapping: str | None = None
    devices: tuple[str, ...] = ()
    compile_target: str = ""  # the only GPU on which SYCL offers the image to the driver
    is_archive: bool = False  # of ocloc, in which the driver goes by the members' names
    has_ir: bool = False  # Intel's driver can compile it again
    claims_any: bool = False  # SYCL code for some Intel GPUs, which does not say so to the runtime
    needs: tuple[str, ...] = ()  # fp64, a sub-group size
    unresolved: bool = False  # it calls a function that is in no image beside it

    @property
    def built_for(self) -> tuple[str, ...]:
        """The Intel GPUs that it names, in the terms that decide first."""
        return (self.compile_target,) if self.compile_target else self.devices


class ImageSet(NamedTuple):
    """The images of which a runtime takes one: those of a fatbin or bundle, or those with one kernel."""

    candidates: tuple[ImageTraits, ...]
    kernels: tuple[frozenset[str], ...]  # of each candidate
    images: tuple[Image, ...] = ()

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*self.kernels)


class AlikeSets:
    """Sets whose images have the same traits, so that a runtime decides alike for all of them."""

    def __init__(self, candidates: tuple[ImageTraits, ...]) -> None:
        self.candidates = candidates
        self.names: set[str] = set()
        # For each candidate: the kernels that it has, and those that only others of its set have.
        self.has: list[set[str]] = [set() for _ in candidates]
        self.lacks: list[set[str]] = [set() for _ in candidates]

    def add(self, image_set: ImageSet) -> None:
        names = image_set.names
        self.names |= names
        for has, lacks, own in zip(self.has, self.lacks, image_set.kernels, strict=True):
            has |= own
            lacks |= names - own


def vendor_of(target: str) -> Vendor | None:
    return _VENDORS.get(parse_target(target).form)


class VendorCode:
    """One file's code for one vendor. Kernels go by their stable names."""

    def __init__(
        self, file: File, vendor: Vendor, images: Sequence[Image], shipped: Container[str] = ()
    ) -> None:
        """`shipped` has the names of the libraries that come with the file."""
        self._shipped = shipped
        self.file, self.vendor, self.images = file, vendor, images
        self.windows = file.format in ("pe", "coff")
        image_sets = _image_sets(images, linked=file.is_module or not file.facts.type)
        self.parts = [u for u in image_sets if u.images and u.images[0].relocatable]
        finished = [u for u in image_sets if not (u.images and u.images[0].relocatable)]
        if not finished:
            finished, self.parts = self.parts, []
        if not any(image_set.names for image_set in finished):
            finished = [
                u._replace(kernels=(frozenset([NAMELESS]),) * len(u.candidates)) for u in finished
            ]
        self.image_sets = [
            image_set for image_set in _with_shared_stubs(finished, file) if image_set.names
        ]
        self.names = set().union(*(image_set.names for image_set in self.image_sets))

    @cached_property
    def alike_sets(self) -> list[AlikeSets]:
        found: dict[tuple[ImageTraits, ...], AlikeSets] = {}
        for image_set in self.image_sets:
            if image_set.candidates not in found:
                found[image_set.candidates] = AlikeSets(image_set.candidates)
            found[image_set.candidates].add(image_set)
        return list(found.values())

    @cached_property
    def copies(self) -> Counter[str]:
        """In how many sets each kernel is."""
        return Counter(name for image_set in self.image_sets for name in image_set.names)

    def is_linked_from_parts(self, kernels: set[str]) -> bool:
        """A file may have ordinary fatbins too. Parts that are LTO-IR name no kernels to tell by."""
        named = [part.names for part in self.parts if part.names]
        return any(names & kernels for names in named) if named else bool(self.parts)

    @cached_property
    def givers(self) -> dict[str, list[int]]:
        """By device function, the numbers of the relocatable parts that define it."""
        found = defaultdict(list)
        for number, part in enumerate(self.parts):
            for name in {name for image in part.images for name in image.defined}:
                found[name].append(number)
        return found

    @cached_property
    def runtime(self) -> tuple[int, bool] | None:
        """CUDA's major version, and whether the file links to that runtime by name.

        A runtime that is linked in shows nothing, so the toolkit of the cubins stands in for it.
        """
        for name in self.file.needed:
            if found := _CUDA_RUNTIME.match(name):
                return int(found[1] or found[2]), True
        made_by = {_toolkit(image) for image in self.images if image.container != AS_DATA} - {""}
        return (max(map(Version, made_by))[0], False) if made_by else None

    @cached_property
    def hip_runtime(self) -> int | None:
        """The major version of the HIP runtime that it needs of the system."""
        for name in self.file.needed:
            if name not in self._shipped and (found := _HIP_RUNTIME.match(name)):
                return int(found[1] or found[2])
        return None


def compile_target(image: Image) -> str:
    """`intel_gpu_pvc`, if that is what `-fsycl-targets` was given for an image."""
    value = str(image.properties.get("SYCL/device requirements", {}).get("compile_target", ""))
    return value if value.startswith("intel_gpu_") else ""


def devices_of(image: Image) -> tuple[str, ...]:
    """The Intel GPUs that it is for. Older binaries do not say, but SYCL's properties may."""
    named = compile_target(image)
    return image.devices or ((named,) if named else ())


def has_generic_ir(image: Image) -> bool:
    """Whether Intel's driver can compile it again, for a GPU that it was not built for."""
    # SYCL offers such an image to one GPU only, so its IR never reaches the driver of another.
    if compile_target(image):
        return False
    # In an archive, the IR inside one GPU's member is of no use to another.
    is_lone = image.format in _LONE_BINARIES
    return GENERIC_IR in image.facts or (is_lone and "SPIR-V version" in image.facts)


def _toolkit(image: Image) -> str:
    found = _TOOLKIT.match(image.producer or "")
    return found[1] if found else ""


def _traits_of(image: Image, unresolved: bool = False) -> ImageTraits:
    facts = image.facts
    named = compile_target(image)
    return ImageTraits(
        parse_target(image.target),
        str(facts.get("PTX version") or facts.get("code object version") or ""),
        _toolkit(image),
        None if image.container == AS_DATA else image.compression,  # The host unpacks data.
        image.wrapping,
        image.devices,
        compile_target=named,
        is_archive=image.format == "intel-archive",
        has_ir=has_generic_ir(image),
        claims_any=image.model == "sycl" and image.target == "spir64_gen" and not named,
        unresolved=unresolved,
    )


def calls_outside(image: Image) -> set[str]:
    """The device functions that it needs from other images. The driver has the rest."""
    own = (name for name in image.undefined if not name.startswith(("__", "cnp", "_ZZ")))
    return {name for name in own if not is_builtin(name)}


def _image_sets(images: Iterable[Image], linked: bool) -> list[ImageSet]:
    packed: dict[tuple[int | None, str | None], list[Image]] = defaultdict(list)
    loose = []
    for image in images:
        if image.unit is None and image.owner is None:
            loose.append(image)
        else:
            packed[image.unit, image.owner].append(image)
    image_sets = []
    for _, members in sorted(packed.items(), key=lambda item: item[0][0] or 0):
        # An object's calls are resolved when it is linked.
        strict = linked and not members[0].relocatable and members[0].model == "cuda"
        candidates = tuple(_traits_of(i, strict and bool(calls_outside(i))) for i in members)
        kernels = tuple(frozenset(stable(k.name) for k in image.kernels) for image in members)
        image_sets.append(ImageSet(candidates, kernels, tuple(members)))
    return image_sets + _by_kernel(loose)


def _by_kernel(images: list[Image]) -> list[ImageSet]:
    """SYCL chooses for each kernel, and so does a host that loads images itself."""
    candidates: dict[str, dict[ImageTraits, None]] = defaultdict(dict)
    for image in images:
        traits = _traits_of(image)
        intel = vendor_of(image.target) is Vendor.INTEL
        for kernel in image.kernels:
            wanted = (*image.requires, *kernel.requires) if intel else ()
            needs = tuple(n for n in wanted if n == "fp64" or n.startswith("sub-group size "))
            candidates[stable(kernel.name)][traits._replace(needs=needs) if needs else traits] = (
                None
            )
    if images and not candidates:
        found = tuple(dict.fromkeys(map(_traits_of, images)))
        return [ImageSet(found, (frozenset(),) * len(found))]
    alike: dict[tuple[ImageTraits, ...], set[str]] = defaultdict(set)
    for name, own in candidates.items():
        alike[tuple(own)].add(name)
    return [ImageSet(found, (frozenset(names),) * len(found)) for found, names in alike.items()]


def _with_shared_stubs(image_sets: list[ImageSet], file: File) -> list[ImageSet]:
    """A kernel whose host stub is a weak symbol is launched from the first fatbin that has it."""
    weak = {stable(e.name) for e in file.exports if e.name and e.binding == "weak"}
    if not weak or not file.is_module:
        return image_sets
    seen: set[str] = set()
    found = []
    for image_set in image_sets:
        names = image_set.names
        if later := names & seen:
            image_set = image_set._replace(kernels=tuple(own - later for own in image_set.kernels))
        seen |= names & weak
        found.append(image_set)
    return found
