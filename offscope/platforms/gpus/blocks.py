"""The blocks and clusters with which a kernel can be launched. OpenCL's word is work-group."""

import re
from math import prod
from typing import NamedTuple

from offscope.model import Image, Kernel

# The starts of the requirements that limit a launch. All but the last are followed by a size.
BOUND, BLOCK = "launch bound", "work-group size"
CLUSTER, CLUSTER_BOUND, ANY_CLUSTER = "cluster size", "cluster bound", "cluster launch"

_MOST_THREADS = 1024  # on every GPU of NVIDIA's and AMD's; on others the device decides
_WARP, _PARTITIONS, _REGISTER_STEP = 32, 4, 8
_HALF_THE_REGISTERS = ("sm_32", "sm_53", "sm_62")  # Tegra allows a block only 32 Ki of them


class Limits(NamedTuple):
    largest: int | None  # threads in a block; None if only the device limits them
    is_by_registers: bool  # whether they allow fewer threads than anything else does
    bound: int | None  # the most threads that its source allows
    block: str | None  # the one size that it takes, such as 64x1x1
    cluster: str | None  # in blocks, likewise
    cluster_bound: int | None
    needs_any_cluster: bool  # the launch itself must give a size of cluster


def limits_of(kernel: Kernel, image: Image) -> Limits:
    stated = (*kernel.requires, *image.requires)
    bound, block = _size(stated, BOUND), _size(stated, BLOCK)
    cluster, cluster_bound = _size(stated, CLUSTER), _size(stated, CLUSTER_BOUND)
    ceilings = [prod(size) for size in (bound, block) if size]
    if image.format in ("cubin", "ptx", "amdgpu"):
        ceilings.append(_MOST_THREADS)
    largest, is_by_registers = min(ceilings, default=None), False
    # AMD's compiler keeps the registers within the bound, and PTX has none yet.
    if largest and image.format == "cubin" and kernel.resources and kernel.resources.registers:
        allowed = threads_for(kernel.resources.registers, image.target)
        largest, is_by_registers = min(largest, allowed), allowed < largest
    return Limits(
        largest=largest,
        is_by_registers=is_by_registers,
        bound=prod(bound) if bound else None,
        block=_three_dimensions(block),
        cluster=_three_dimensions(cluster),
        cluster_bound=prod(cluster_bound) if cluster_bound else None,
        needs_any_cluster=ANY_CLUSTER in stated,
    )


def threads_for(registers: int, target: str) -> int:
    """The largest block of a CUDA kernel in which each thread takes that many registers.

    They are handed out eight at a time to whole warps, and each quarter of a multiprocessor has its
    own share of them.
    """
    available = 1 << 15 if target in _HALF_THE_REGISTERS else 1 << 16
    per_warp = (registers + -registers % _REGISTER_STEP) * _WARP
    warps = available // _PARTITIONS // per_warp * _PARTITIONS
    return min(warps * _WARP, _MOST_THREADS)


def _size(requirements: tuple[str, ...], start: str) -> list[int]:
    text = next((each for each in requirements if each.startswith(start)), None)
    return [int(number) for number in re.findall(r"[0-9]{1,20}", text)[:3]] if text else []


def _three_dimensions(size: list[int]) -> str | None:
    return "x".join(map(str, [*size, 1, 1][:3])) if size else None
