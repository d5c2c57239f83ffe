"""How HIP chooses a code object: the GPU's own, else its generic one, else SPIR-V."""

from collections.abc import Sequence

from offscope.names.targets import Form
from offscope.names.versions import Version
from offscope.platforms import knowledge
from offscope.platforms.gpus.device_code import ImageTraits, VendorCode
from offscope.platforms.gpus.launch import Fit, Refusal
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.drivers import Floor
from offscope.platforms.knowledge.gpus import Gpu, all_gpus

_NO_BINARY = "hipErrorNoBinaryForGpu"
MESSAGES = {_NO_BINARY: "some releases say hipErrorInvalidImage, or invalid device function"}


def fit(image: ImageTraits, gpu: Gpu) -> Fit | None:
    target = image.target
    if target.form is Form.AMD_SPIRV:
        return Fit(False, ())
    # A setting that the code leaves out may be either. Unless it is asked for, xnack is off.
    settings = {"xnack": "xnack-"} | {feature[:-1]: feature for feature in gpu.features}
    if any(settings.get(wanted[:-1], wanted) != wanted for wanted in target.features):
        return None
    if target.processor == gpu.target:
        return Fit(True, (1,))
    return Fit(True, (0,)) if target.processor == gpu.generic else None


def gate(image: ImageTraits) -> Floor | None:
    return None


def floors(image: ImageTraits, gpu: Gpu, windows: bool) -> list[Floor | None]:
    found = [
        drivers.floor(
            f"code object {image.version}",
            f"its code objects are version {image.version}",
            remedy="Build with an older -mcode-object-version.",
        )
    ]
    if image.target.form is Form.AMD_SPIRV:
        found.append(drivers.floor("amdgcnspirv", "it has only SPIR-V for it", *no_code(gpu)))
    elif image.target.processor == gpu.generic:
        found.append(drivers.floor("generic", "it has only generic code for it", *no_code(gpu)))
    if image.wrapping:
        cause = f"its bundles are compressed, in version {image.wrapping.split()[-1]}"
        found.append(drivers.floor(image.wrapping, cause, "", "Build without --offload-compress."))
    return found


def base_floors(code: VendorCode, gpu: Gpu) -> list[Floor | None]:
    found = []
    if least := gpu.earliest or gpu.first:
        sure = Version(gpu.first) if gpu.first else None
        cause = f"the HIP runtime must know {gpu.target}"
        doubt = f"offscope's tables do not say whether this ROCm knows {gpu.target}"
        doubt += f"; ROCm {sure} does" if sure else ""
        found.append(Floor(Version(least), sure, cause, doubt=doubt))
    if major := code.hip_runtime:
        release, cause = Version(f"{major}.0"), f"it links to the HIP runtime of ROCm {major}"
        found.append(Floor(release, release, cause, "", "Use a build for an earlier ROCm."))
    # The highest comes first, so that one update is enough.
    return [*sorted(found, key=lambda floor: floor.version, reverse=True)]


def too_new(code: VendorCode, rocm: Version) -> Refusal | None:
    """A ROCm has the runtime under its own major version only. Windows' driver has several."""
    major = code.hip_runtime
    gone = knowledge.table("drivers")["hip_runtime_gone"].get(str(major))
    if not gone or code.windows or rocm < Version(gone):
        return None
    why = f"it links to libamdhip64.so.{major}, which ROCm {gone} and later do not have"
    return Refusal("", why, f"Install ROCm {major} too, or use a build for ROCm {rocm[0]}.")


def hint(candidates: Sequence[ImageTraits], gpu: Gpu) -> str:
    """A Radeon can be made to pass for a sibling. Whether a given pair is safe is not known."""
    if not gpu.family.startswith("RDNA"):
        return ""
    built = {image.target.processor for image in candidates}
    for other in all_gpus():
        if other.generic == gpu.generic and other.target in built:
            version = ".".join((other.target[3:-2], other.target[-2], other.target[-1]))
            return f" Unsupported, but it may work: HSA_OVERRIDE_GFX_VERSION={version}."
    return ""


def no_code(gpu: Gpu) -> tuple[str, str]:
    return _NO_BINARY, f"Build with --offload-arch={gpu.target}."
