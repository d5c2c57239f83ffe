"""How HIP chooses a code object: the GPU's own, else its generic one, else SPIR-V."""

from collections.abc import Sequence

from offscope.names.targets import Form
from offscope.platforms.gpus.device_code import Offer, Offering
from offscope.platforms.gpus.launch import Fit
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.drivers import Floor
from offscope.platforms.knowledge.gpus import Gpu, all_gpus

_NO_BINARY = "hipErrorNoBinaryForGpu"
MESSAGES = {_NO_BINARY: "some releases say hipErrorInvalidImage, or invalid device function"}


def fit(offer: Offer, gpu: Gpu) -> Fit | None:
    target = offer.target
    if target.form is Form.AMD_SPIRV:
        return Fit(False, ())
    # A setting that the code leaves out may be either. Unless it is asked for, xnack is off.
    settings = {"xnack": "xnack-"} | {feature[:-1]: feature for feature in gpu.features}
    if any(settings.get(wanted[:-1], wanted) != wanted for wanted in target.features):
        return None
    if target.processor == gpu.target:
        return Fit(True, (1,))
    return Fit(True, (0,)) if target.processor == gpu.generic else None


def gate(offer: Offer) -> Floor | None:
    return None


def floors(offer: Offer, gpu: Gpu, windows: bool) -> list[Floor | None]:
    found = [
        drivers.floor(
            f"code object {offer.version}",
            f"its code objects are version {offer.version}",
            remedy="Build with an older -mcode-object-version.",
        )
    ]
    if offer.target.form is Form.AMD_SPIRV:
        found.append(drivers.floor("amdgcnspirv", "it has only SPIR-V for it", *no_code(gpu)))
    elif offer.target.processor == gpu.generic:
        found.append(drivers.floor("generic", "it has only generic code for it", *no_code(gpu)))
    if offer.wrapping:
        cause = f"its bundles are compressed, in version {offer.wrapping.split()[-1]}"
        found.append(drivers.floor(offer.wrapping, cause, "", "Build without --offload-compress."))
    return found


def base_floors(offering: Offering, gpu: Gpu) -> list[Floor | None]:
    return []


def hint(offers: Sequence[Offer], gpu: Gpu) -> str:
    """A Radeon can be made to pass for a sibling. Whether a given pair is safe is not known."""
    built = {offer.target.processor for offer in offers}
    for other in all_gpus() if gpu.family.startswith("RDNA") else ():
        if other.generic == gpu.generic and other.target in built:
            version = ".".join((other.target[3:-2], other.target[-2], other.target[-1]))
            return f" Unsupported, but it may work: HSA_OVERRIDE_GFX_VERSION={version}."
    return ""


def no_code(gpu: Gpu) -> tuple[str, str]:
    return _NO_BINARY, f"Build with --offload-arch={gpu.target}."
