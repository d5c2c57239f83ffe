"""Which device code a GPU can run.

CUDA: NVIDIA's programming guide and compatibility guides. AMD: LLVM's "User Guide for AMDGPU
Backend", on target ids and generic processors. SYCL: the runtime compiles SPIR-V for any device.
"""

from collections.abc import Collection

from offscope.names.targets import Form, parse_target
from offscope.names.text import natural

_TEGRA = {(3, 2), (5, 3), (6, 2), (7, 2), (8, 7), (10, 1), (11, 0)}  # outside binary compatibility
_DESKTOP_GPUS = (35, 37, 50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 103, 120, 121)
_SPIRV, _SPIRV_32 = ("spir64", "spirv64"), ("spir", "spirv32")
_GENERIC = {
    "gfx9-generic": "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c",
    "gfx9-4-generic": "gfx942 gfx950",
    "gfx10-1-generic": "gfx1010 gfx1011 gfx1012 gfx1013",
    "gfx10-3-generic": "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036",
    "gfx11-generic": "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
    "gfx12-generic": "gfx1200 gfx1201",
}


def servers(name: str, available: Collection[str]) -> list[tuple[str, ...]]:
    """The ways in which `available` serves the GPUs that a target did, native code first.

    Each way is the targets that do it together.
    """
    target = parse_target(name)
    if target.form in (Form.CUBIN, Form.PTX):
        found = [other for other in available if _runs_on(other, target.capability)]
        return [(other,) for other in sorted(found, key=natural, reverse=True)]
    if target.form is Form.AMD:
        ways = [together] if (together := _amd(name, available)) else []
        return [*ways, ("amdgcnspirv",)] if "amdgcnspirv" in available else ways
    family = _SPIRV_32 if name in _SPIRV_32 else _SPIRV if name.startswith(_SPIRV) else ()
    return [(other,) for other in family if other in available]


def stranded(name: str, available: Collection[str]) -> list[str]:
    """The GPUs that some PTX served, and that the newer PTX which replaced it does not."""
    if not _is_portable_ptx(name) or not any(map(_is_portable_ptx, available)):
        return []
    gpus = [divmod(number, 10) for number in _DESKTOP_GPUS]
    return [
        f"sm_{gpu[0]}{gpu[1]}"
        for gpu in gpus
        if _runs_on(name, gpu) and not any(_runs_on(other, gpu) for other in available)
    ]


def _is_portable_ptx(name: str) -> bool:
    return parse_target(name).form is Form.PTX and parse_target(name).portable


def _runs_on(name: str, gpu: tuple[int, int]) -> bool:
    target = parse_target(name)
    if target.form not in (Form.CUBIN, Form.PTX):
        return False
    built = target.capability
    if built == gpu:
        return True
    if target.suffix == "a" or built > gpu:
        return False
    return target.portable or (built[0] == gpu[0] and not {built, gpu} & _TEGRA)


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
