"""Which device code a GPU can run.

CUDA: NVIDIA's programming guide and compatibility guides. AMD: LLVM's "User Guide for AMDGPU
Backend", on target ids and generic processors. SYCL: the runtime compiles SPIR-V for any device.
"""

import re
from collections.abc import Collection

from offscope.names.text import natural

_CUDA = re.compile(r"(sm|compute)_(\d{1,3})(\d)([af]?)")
_TEGRA = {(3, 2), (5, 3), (6, 2), (7, 2), (8, 7), (10, 1), (11, 0)}  # outside binary compatibility
_DESKTOP_GPUS = (35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120, 121)
_SPIRV = ("spir64", "spirv64")
_GENERIC = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
}


def is_fallback(target: str) -> bool:
    """Whether a driver can compile it for GPUs that do not exist yet."""
    return target in (*_SPIRV, "spir", "spirv32", "amdgcnspirv") or bool(
        re.fullmatch(r"compute_\d+", target)
    )


def servers(target: str, available: Collection[str]) -> list[tuple[str, ...]]:
    """The ways in which `available` serves the GPUs that `target` did, native code first.

    Each way is the targets that do it together.
    """
    if cuda := _CUDA.fullmatch(target):
        gpu = int(cuda[2]), int(cuda[3])
        found = sorted((t for t in available if _runs_on(t, gpu)), key=natural, reverse=True)
        return [(name,) for name in found]
    if target.startswith("gfx"):
        together = _amd(target, available)
        return [way for way in (together, ("amdgcnspirv",) * ("amdgcnspirv" in available)) if way]
    if target.startswith(("spir64", "spirv64")):
        return [(name,) for name in _SPIRV if name in available]
    return [
        (name,)
        for name in ("spir", "spirv32")
        if name in available and target in ("spir", "spirv32")
    ]


def stranded(target: str, available: Collection[str]) -> list[str]:
    """The GPUs that PTX for `target` served, and that the newer PTX which replaced it does not."""
    cuda = _CUDA.fullmatch(target)
    if (
        not cuda
        or not is_fallback(target)
        or not any(t[:8] == "compute_" and is_fallback(t) for t in available)
    ):
        return []
    gpus = (divmod(number, 10) for number in _DESKTOP_GPUS)
    lost = (
        gpu
        for gpu in gpus
        if _runs_on(target, gpu) and not any(_runs_on(t, gpu) for t in available)
    )
    return [f"sm_{major}{minor}" for major, minor in lost]


def _runs_on(target: str, gpu: tuple[int, int]) -> bool:
    if not (cuda := _CUDA.fullmatch(target)):
        return False
    built = int(cuda[2]), int(cuda[3])
    if built == gpu:
        return True
    if cuda[4] == "a" or built > gpu:
        return False
    if cuda[1] == "compute" and not cuda[4]:
        return True
    return built[0] == gpu[0] and not {built, gpu} & _TEGRA


def _amd(target: str, available: Collection[str]) -> tuple[str, ...]:
    processor, *features = target.split(":")
    for name in sorted(available):
        other, *demands = name.split(":")
        # A feature that is left out means "either".
        if processor in (other, *_GENERIC.get(other, "").split()) and set(demands) <= set(features):
            return (name,)
    stated = {feature[:-1] for feature in features}
    if processor in _GENERIC:
        cases = [":".join([member, *features]) for member in _GENERIC[processor].split()]
    elif feature := next((f for f in ("xnack", "sramecc") if f not in stated), None):
        cases = [f"{target}:{feature}{sign}" for sign in "+-"]
    else:
        return ()
    ways = [_amd(case, available) for case in cases]
    return tuple(sorted({name for way in ways for name in way})) if all(ways) else ()
