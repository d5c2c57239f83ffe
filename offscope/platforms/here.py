"""This machine's GPUs and drivers. Nothing else in offscope looks at the machine."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from offscope.names.versions import Version
from offscope.platforms.gpus.gpu_names import UnknownNameError, find_gpu
from offscope.platforms.gpus.launch import Machine
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.gpus import Vendor, intel_gpu

_QUERY = "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"
_PCI_VENDORS = {"0x10de": Vendor.NVIDIA, "0x1002": Vendor.AMD, "0x8086": Vendor.INTEL}


def machines(root: Path = Path("/")) -> dict[str, Machine]:
    """By the GPU's name. Raises `UnknownNameError` if there is none."""
    found = dict([*_nvidia(), *_amd(root)])
    cards = list(_cards(root))
    # Most processors have a GPU in them, which nobody means if the machine has another.
    if not found:
        found = dict(_intel([device for vendor, device in cards if vendor is Vendor.INTEL]))
    unserved = {vendor for vendor, _ in cards} - {Vendor.INTEL}
    if Vendor.NVIDIA in unserved and not any(
        m.gpu.vendor is not Vendor.INTEL for m in found.values()
    ):
        raise UnknownNameError(
            "this machine has an NVIDIA GPU, but nvidia-smi does not report it",
            "Check its driver, or name the GPU with --gpu.",
        )
    if not found:
        seen = ", ".join(f"{vendor} device {device}" for vendor, device in cards)
        what = f"no GPU with a compute driver that offscope knows ({seen})" if seen else "no GPU"
        raise UnknownNameError(f"{what} was found on this machine", "Name one with --gpu.")
    return found


def _smi(*arguments: str) -> str:
    if not (program := shutil.which("nvidia-smi")):
        return ""
    try:
        done = subprocess.run([program, *arguments], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout


def _nvidia() -> Iterator[tuple[str, Machine]]:
    # An old driver has no `compute_cap`.
    rows = _smi(*_QUERY) or _smi("--query-gpu=name,name,driver_version", _QUERY[1])
    # With a forward-compatibility package, libcuda compiles newer PTX than the driver's number says.
    cuda = re.search(r"CUDA (?:UMD )?Version\s*:\s*([\d.]+)", _smi("--version")) if rows else None
    library = drivers.first_driver(Version(cuda[1])) if cuda else None
    jit = os.environ.get("CUDA_DISABLE_PTX_JIT", "0") in ("", "0")
    for name, capability, number in re.findall(r"(?m)^(.+?), (.+?), ([\d.]+)\s*$", rows):
        driver = Version(number)
        if library and library[0] > driver[0]:
            driver = library
        yield name, Machine(find_gpu(capability if capability[0].isdigit() else name), driver, jit)


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def _amd(root: Path) -> Iterator[tuple[str, Machine]]:
    """A wheel may carry its own ROCm, so the version that is installed says nothing."""
    for path in sorted(root.glob("sys/devices/virtual/kfd/kfd/topology/nodes/*/properties")):
        values = dict(re.findall(r"(\w+) (\d+)", _text(path)))
        if int(values.get("simd_count", 0)) and (
            number := int(values.get("gfx_target_version", 0))
        ):
            gpu = find_gpu(f"gfx{number // 10000}{number // 100 % 100:x}{number % 100:x}")
            yield gpu.target, Machine(gpu)


def _cards(root: Path) -> Iterator[tuple[Vendor, str]]:
    for path in sorted(root.glob("sys/bus/pci/devices/*")):
        vendor = _PCI_VENDORS.get(_text(path / "vendor"))
        if vendor and _text(path / "class").startswith("0x03"):
            yield vendor, _text(path / "device").removeprefix("0x")


def _intel(devices: list[str]) -> Iterator[tuple[str, Machine]]:
    return ((gpu.target, Machine(gpu)) for gpu in map(intel_gpu, devices) if gpu)
