"""How SYCL and Intel's driver choose: the GPU's own code, then a compatible GPU's, then SPIR-V."""

from collections.abc import Sequence
from functools import cache

from offscope.names.targets import Form
from offscope.platforms.gpus.device_code import ImageTraits, VendorCode
from offscope.platforms.gpus.launch import Fit, Refusal
from offscope.platforms.knowledge.drivers import Floor
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus

_NO_IMAGE = "No device image compatible with the current device was found"
_FAMILIES = ("dg2", "mtl", "bmg", "ptl")  # ocloc's names for code that serves compatible GPUs too
_UNSUPPORTED = "kernel_not_supported"
MESSAGES = {_NO_IMAGE: "before 2026: No kernel named ... was found"}


def _plain(device: str) -> str:
    name = device.lower().removeprefix("64.").removeprefix("intel_gpu_")
    return name.replace("_", "." if name[:1].isdigit() else "-")


@cache
def built_for(device: str) -> tuple[Gpu, ...]:
    """The GPUs that a name in an image stands for: `64.12.55.8`, `64.dg2` or `intel_gpu_pvc`."""
    name = _plain(device)
    # The third number is a stepping, which is no other GPU.
    numbers = name.split(".")[:2]
    return tuple(
        gpu
        for gpu in all_gpus()
        if gpu.vendor is Vendor.INTEL
        and (name in (gpu.target, *gpu.aliases) or gpu.ip.split(".")[: len(numbers)] == numbers)
    )


def serves(device: str, gpu: Gpu) -> bool:
    return any(other == gpu or other.ip == gpu.also for other in built_for(device))


def _is_found_under(name: str, gpu: Gpu) -> bool:
    """Where code is looked up by name, a compatible GPU finds it only under a family's name."""
    return serves(name, gpu) if _plain(name) in _FAMILIES else gpu in built_for(name)


def fit(image: ImageTraits, gpu: Gpu) -> Fit | None:
    if image.target.form is Form.SPIRV:
        return Fit(False, ()) if "64" in image.target.name else None
    # SYCL drops it before the driver sees it, so the IR inside rescues nothing.
    if image.compile_target and not _is_found_under(image.compile_target, gpu):
        return None
    devices = image.devices or image.built_for
    if any(gpu in built_for(device) for device in devices):
        return Fit(True, (1,))
    is_usable = _is_found_under if image.is_archive else serves
    if any(is_usable(device, gpu) for device in devices):
        return Fit(True, (0,))
    return Fit(False, ()) if image.has_ir else None


def hides_spirv(candidates: Sequence[ImageTraits]) -> bool:
    """SYCL takes an ahead-of-time image that names no GPU to be for all, and looks no further."""
    return any(image.claims_any for image in candidates)


def devices_are_known(image: ImageTraits) -> bool:
    if image.target.form is not Form.INTEL:
        return True
    return bool(image.built_for) and all(map(built_for, image.built_for))


def refusal(image: ImageTraits, gpu: Gpu) -> Refusal | None:
    """The code is there, but needs something that the GPU lacks."""
    for need in image.needs:
        if not has(gpu, need):
            return Refusal(_UNSUPPORTED, f"it needs {need}, which this GPU lacks", "")
    return None


def has(gpu: Gpu, need: str) -> bool:
    if need == "fp64":
        return gpu.fp64
    size = need.removeprefix("sub-group size ")
    return not (size.isdigit() and gpu.sub_groups) or int(size) in gpu.sub_groups


def gate(image: ImageTraits) -> Floor | None:
    return None


def floors(image: ImageTraits, gpu: Gpu, windows: bool) -> list[Floor | None]:
    return []  # The oldest driver for a zebin version or a SPIR-V extension is not published.


def base_floors(code: VendorCode, gpu: Gpu) -> list[Floor | None]:
    return []


def no_code(gpu: Gpu) -> tuple[str, str]:
    return _NO_IMAGE, f"Build with -fsycl-targets=intel_gpu_{gpu.target.replace('-', '_')}."
