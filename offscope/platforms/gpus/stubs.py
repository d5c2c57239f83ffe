"""Kernels that have code for a GPU, but code that does no work."""

import re
from collections import defaultdict
from collections.abc import Iterable

from offscope.model import Image, Stub
from offscope.names.instructions import STUBS
from offscope.names.stable import stable
from offscope.platforms.gpus.launch import Launch, Refusal
from offscope.platforms.knowledge.gpus import Vendor

# CUB ships an `EmptyKernel`, to ask the driver which PTX it took.
_MEANT = re.compile(r"empty|dummy|no_?op", re.IGNORECASE)
_CUDA_ERRORS = {"trap": "cudaErrorLaunchFailure", "assert": "cudaErrorAssert"}


def stubs_in(images: Iterable[Image]) -> dict[str, dict[str, Stub]]:
    """By target and kernel, those that stand where work was meant."""
    shapes: dict[str, dict[str, Stub]] = defaultdict(dict)
    working = set()
    for image in images:
        for kernel in image.kernels:
            if kernel.stub:
                shapes[image.target][kernel.name] = kernel.stub
            else:
                working.add(kernel.name)

    def is_meant(name: str, stub: Stub) -> bool:
        """A kernel may be there only to print or to check something, on every GPU."""
        return bool(_MEANT.search(name)) or (
            stub in ("print", "exit or trap") and name not in working
        )

    return {
        target: {stable(name): stub for name, stub in own.items() if not is_meant(name, stub)}
        for target, own in shapes.items()
    }


def add_stubs(launch: Launch, stubs: dict[str, dict[str, Stub]]) -> None:
    on_cuda = launch.machine.gpu.vendor is Vendor.NVIDIA
    for chosen, kernels in launch.runs_from.items():
        for key, stub in stubs.get(chosen.target, {}).items():
            if key in kernels:
                error = _CUDA_ERRORS.get(stub, "") if on_cuda else ""
                launch.stubs[Refusal(error, f"the {chosen.target} code is {STUBS[stub]}")].add(key)
