"""Kernels as the releases saw them that recorded no parameters."""

from msgspec.structs import replace

from offscope.model import Image, Kernel


def without_launch_facts(image: Image) -> Image:
    return replace(image, kernels=tuple(_as_before(kernel, image) for kernel in image.kernels))


def _as_before(kernel: Kernel, image: Image) -> Kernel:
    unseen = ["cluster "]
    modes = kernel.facts.get("execution modes", ())
    is_by_constants = any(mode.startswith("LocalSizeId ") for mode in modes)
    # SYCL's properties and a zebin's own text state the size too, and those were read.
    is_stated_elsewhere = "SYCL/device requirements" in image.properties or image.format == "zebin"
    if (image.format == "cubin" and not is_stated_elsewhere) or (
        is_by_constants and not is_stated_elsewhere
    ):
        unseen.append("work-group size ")
    if modes:
        unseen.append("launch bound ")  # SPIR-V's, which was only one of these modes
    requires = tuple(each for each in kernel.requires if not each.startswith(tuple(unseen)))
    return replace(kernel, requires=requires, parameters=None)
