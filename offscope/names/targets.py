"""Device targets under the names that their users know."""

import re

_PROCESSOR = re.compile(r"gfx|sm_|compute_|amdgcnspirv")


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
