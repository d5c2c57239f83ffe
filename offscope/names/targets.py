"""Device targets under the names that their users know."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

_PROCESSOR = re.compile(r"gfx|sm_|compute_|amdgcnspirv|igca")
_NVIDIA = re.compile(r"(sm|compute|lto|kind128)_(\d{1,3})(\d)([af]?)")


def target_name(triple: str, arch: str = "") -> str:
    """`gfx90a:xnack+` or `sm_90` where a processor is named, else `spir64` and the like."""
    if not _PROCESSOR.match(arch):
        return (
            "amdgcnspirv" if triple.startswith("spirv64-amd-amdhsa") else triple.partition("-")[0]
        )
    processor, *features = arch.split(":")
    return ":".join([processor, *sorted(features)])


def dimensions(sizes: list[int] | tuple[int, ...]) -> str:
    return "x".join(map(str, sizes))


class Form(Enum):
    """What kind of code a target stands for."""

    CUBIN = auto()
    PTX = auto()
    LTO = auto()  # NVIDIA's input to link-time optimisation
    TILE = auto()  # NVIDIA's Tile IR
    AMD = auto()
    AMD_SPIRV = auto()
    SPIRV = auto()
    INTEL = auto()  # ahead-of-time code, for the `devices` that its image names
    OTHER = auto()  # code for a CPU, for one
    NONE = auto()  # the image names no target


class Target(NamedTuple):
    name: str
    form: Form
    capability: tuple[int, int] = (0, 0)  # NVIDIA's major and minor number
    suffix: str = ""  # NVIDIA's `a` or `f`
    processor: str = ""  # AMD's, without the features
    features: tuple[str, ...] = ()

    @property
    def portable(self) -> bool:
        """Whether a driver can compile it for GPUs that do not exist yet."""
        return self.form in (Form.PTX, Form.SPIRV, Form.AMD_SPIRV) and not self.suffix


@lru_cache(maxsize=4096)
def parse_target(name: str) -> Target:
    if found := _NVIDIA.fullmatch(name):
        form = {"sm": Form.CUBIN, "compute": Form.PTX, "lto": Form.LTO}.get(found[1], Form.TILE)
        return Target(name, form, (int(found[2]), int(found[3])), found[4])
    if name.startswith("gfx"):
        processor, *features = name.split(":")
        return Target(name, Form.AMD, processor=processor, features=tuple(features))
    if name in ("spir", "spir64", "spirv32", "spirv64"):
        return Target(name, Form.SPIRV)
    if name.startswith("igca"):  # SPIR-V that only some of Intel's GPUs take
        return Target(name, Form.INTEL)
    forms = {"amdgcnspirv": Form.AMD_SPIRV, "spir64_gen": Form.INTEL}
    forms |= {"": Form.NONE, "unknown": Form.NONE}
    return Target(name, forms.get(name, Form.OTHER))
