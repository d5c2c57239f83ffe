"""How NVIDIA's driver chooses an image. docs/evidence.md says which of this was seen on a GPU."""

from offscope.names.targets import Form
from offscope.names.versions import Version
from offscope.platforms.gpus.device_code import ImageTraits, VendorCode
from offscope.platforms.gpus.launch import Fit, Refusal
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.drivers import Floor
from offscope.platforms.knowledge.gpus import Gpu

NO_IMAGE = "cudaErrorNoKernelImageForDevice"
NOT_FOUND = "cudaErrorSymbolNotFound"
INVALID_IMAGE = "cudaErrorInvalidSource"
_NEW_PTX = "cudaErrorUnsupportedPtxVersion"
_OLD_DRIVER = "cudaErrorInsufficientDriver"
NO_JIT = Refusal(
    "cudaErrorJitCompilationDisabled",
    "it has only PTX for this GPU, and CUDA_DISABLE_PTX_JIT is set",
    "Unset CUDA_DISABLE_PTX_JIT.",
)
MESSAGES = {
    NO_IMAGE: "no kernel image is available for execution on the device",
    NOT_FOUND: "named symbol not found",
    INVALID_IMAGE: "device kernel image is invalid",
    _NEW_PTX: "the provided PTX was compiled with an unsupported toolchain.",
    _OLD_DRIVER: "CUDA driver version is insufficient for CUDA runtime version",
    NO_JIT.error: "PTX JIT compilation was disabled",
    "cudaErrorLaunchFailure": "unspecified launch failure",
    "cudaErrorAssert": "device-side assert triggered",
}
_RENAMED = {(10, 1): (11, 0)}
_SUFFIXES = ("", "f", "a")  # from the least to the most specific


def fit(image: ImageTraits, gpu: Gpu) -> Fit | None:
    """None if the GPU cannot use it. Of the others the driver takes the highest."""
    target, own = image.target, gpu.capability
    built = _RENAMED.get(target.capability, target.capability)
    if target.form not in (Form.CUBIN, Form.PTX) or built > own:
        return None
    if built != own and not target.portable:
        if target.suffix == "a" or built[0] != own[0]:
            return None
        # Builds by CUDA 13.2 and later end Orin's separation from the other GPUs of its major.
        lifted = Version(image.toolkit) >= (13, 2)
        if not lifted and (gpu.own_cubins or built in ((5, 3), (6, 2), (7, 2), (8, 7))):
            return None
    return Fit(target.form is Form.CUBIN, (*built, _SUFFIXES.index(target.suffix)))


def precedence(fit: Fit, place: int, gpu: Gpu) -> int:
    """An H100 takes the first of equal images, but the last of plain PTX for its own target."""
    return place if fit == Fit(False, (*gpu.capability, 0)) else -place


def gate(image: ImageTraits) -> Floor | None:
    """Below this floor the driver does not know the entry, and passes over it."""
    if image.target.form is Form.TILE:
        return drivers.floor("tile", "it has only Tile IR for it", NO_IMAGE, "Add a cubin or PTX.")
    if image.wrapping == "concat":
        cause = "its code is packed with --concat"
        return drivers.floor("concat", cause, NO_IMAGE, "Build without --concat.")
    return None


def floors(image: ImageTraits, gpu: Gpu, windows: bool) -> list[Floor | None]:
    """What the chosen image needs. If the driver is too old, it tries no other."""
    found = [gate(image)]
    if image.compression == "zstd":
        cause, remedy = "its code is packed with zstd", "Build with --compress-mode=speed."
        found.append(drivers.floor("zstd", cause, INVALID_IMAGE, remedy))
    if image.target.form is Form.PTX and (known := drivers.ptx_range(image.version, windows)):
        found.append(
            Floor(*known, f"its PTX is version {image.version}", _NEW_PTX, remedy_for(gpu))
        )
    return found


def base_floors(code: VendorCode, gpu: Gpu) -> list[Floor | None]:
    """What must hold before any kernel runs."""
    found: list[Floor | None] = []
    if gpu.first and (first := drivers.first_driver(Version(gpu.first), code.windows)):
        found.append(Floor(first, first, f"the GPU came with CUDA {gpu.first}"))
    if gpu.first_listed:
        # A list may lag behind the driver, so an earlier one is not known to fail.
        cause = f"NVIDIA first lists this product for driver {gpu.first_listed}"
        doubt = f"{cause}, but an earlier one may know it too"
        found.append(Floor(Version("0"), Version(gpu.first_listed), cause, doubt=doubt))
    if code.runtime:
        major, by_name = code.runtime
        cause = (
            f"it links to the CUDA {major} runtime" if by_name else f"it is built with CUDA {major}"
        )
        error = _OLD_DRIVER if code.file.facts.type else ""
        remedy = f"Use a build for CUDA {major - 1}."
        found.append(drivers.floor(f"CUDA {major}", cause, error, remedy))
    return found


def remedy_for(gpu: Gpu) -> str:
    number = gpu.target.removeprefix("sm_")
    return f"Build with -gencode arch=compute_{number},code=sm_{number}."


def no_code(gpu: Gpu) -> tuple[str, str]:
    """The error and the remedy where nothing fits."""
    return NO_IMAGE, remedy_for(gpu)
