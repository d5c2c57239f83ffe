"""From what a user calls a GPU or a driver to the thing itself."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from offscope.names.targets import Form, parse_target
from offscope.names.text import listed
from offscope.names.versions import Version
from offscope.platforms import knowledge
from offscope.platforms.gpus import intel, products
from offscope.platforms.gpus.launch import Machine
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus, intel_gpu

_DRIVER = re.compile(r"(?i)(r|cuda|rocm|driver)?[ -]?(\d{1,4}(?:\.\d{1,4}){0,3})")
# What `nvidia-smi -L`, a Jetson's nvidia-smi, rocminfo's list of ISAs and lspci put around a name.
_AROUND_A_NAME = re.compile(
    r"^GPU \d+: | \(UUID: .*\)$| \(nvgpu\)$|^amdgcn-amd-amdhsa--| \(rev \w+\)$"
)


class UnknownNameError(Exception):
    """`advice` is for someone who can give another name. `doctor` shows only the `cause`."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause}. {advice}" if advice else cause)
        self.cause = cause


def find_gpus(name: str) -> list[Gpu]:
    """NAME is a product, a cloud instance or a target. A vendor may have given it to several GPUs."""
    bare = _AROUND_A_NAME.sub("", name.strip())
    if gpu := _by_target(bare.lower()) or _by_instance(bare.lower()):
        return [gpu]
    if found := products.meant_by(bare) or _by_chip(bare):
        return found
    if re.fullmatch(r"(?i)(amd )?radeon(\(tm\)| tm)? graphics", bare):
        raise UnknownNameError(
            f'AMD calls many GPUs "{bare}"',
            "Give the target that rocminfo prints as its Name, such as gfx1103.",
        )
    similar = products.resembling(bare)
    if len(similar) == 1:
        return list(similar)
    if similar:
        options = [f"{product} ({gpu.target})" for gpu, product in similar.items()]
        raise UnknownNameError(f'the GPU "{name}" could be {" or ".join(options)}')
    close = products.near(name)
    hint = f"Did you mean {listed(close, 4)}? " if close else ""
    raise UnknownNameError(
        f'no GPU is known as "{name}"',
        f"{hint}A target will do too, such as sm_89, gfx1100 or pvc.",
    )


def find_gpu(name: str) -> Gpu:
    """For a name that is known to mean one GPU, such as a target."""
    return find_gpus(name)[0]


def _by_target(name: str) -> Gpu | None:
    if found := re.fullmatch(
        r"(?:sm|compute|cc)[_ ]?(\d{2,3})[af]?|(?:cc ?)?(\d{1,2})\.(\d)", name
    ):
        name = f"sm_{found[1] or found[2] + found[3]}"
    target = parse_target(name)
    plain = target.processor or name
    gpu = next((gpu for gpu in all_gpus() if plain in (gpu.target, *gpu.aliases)), None)
    if target.form is Form.CUBIN:
        return gpu or Gpu(Vendor.NVIDIA, name)
    if re.fullmatch(r"gfx\d{2,3}[0-9a-f](:(xnack|sramecc)[+-])*", name):
        return replace(gpu or Gpu(Vendor.AMD, plain), features=tuple(sorted(target.features)))
    # Intel's driver prints the PCI id of a GPU for which it has no name.
    if found := re.fullmatch(r"intel.* \[0x([0-9a-f]{4})\]", name):
        return intel_gpu(found[1])
    own = intel.built_for(name)
    return own[0] if len(own) == 1 and not name.isdigit() else None


def _by_chip(name: str) -> list[Gpu]:
    """lspci names the chip and then its products: `Navi 31 [Radeon RX 7900 XT/7900 XTX]`."""
    found = re.search(r"\[([^][/]*)[^][]*\]$", name)
    return products.meant_by(found[1]) if found else []


def _by_instance(name: str) -> Gpu | None:
    text = name.removeprefix("ml.").removeprefix("standard_").replace("_", "-")
    for row in knowledge.table("gpus")["cloud"]:
        if any(re.match(rf"{re.escape(start)}($|[.-])", text) for start in row["names"]):
            gpu = find_gpu(row["product"])
            return replace(gpu, host=row.get("host", gpu.host))
    # Azure: Standard_NC24ads_A100_v4, Standard_NC6s_v3.
    if found := re.fullmatch(r"n[cdv]\d+\w*-(?:(\w+)-)?(v\d)", text):
        return find_gpu(found[1] or f"{text[:2]}{found[2]}")
    return None


class Driver(NamedTuple):
    vendor: Vendor
    version: Version

    def on(self, gpu: Gpu) -> Version | None:
        return self.version if gpu.vendor is self.vendor else None


def find_driver(text: str, vendors: Collection[Vendor] = ()) -> Driver:
    """`535.54.03` or `R535` is NVIDIA's driver, `12.4` the driver of that CUDA, and `6.2` ROCm.

    Both CUDA and ROCm have a release 10, so there the `vendors` of the GPUs in question decide.
    """
    if found := _DRIVER.fullmatch(text.strip()):
        kind, version = (found[1] or "").lower(), Version(found[2])
        only_amd = Vendor.AMD in vendors and Vendor.NVIDIA not in vendors
        if kind == "rocm" or (not kind and version[0] < (11 if only_amd else 10)):
            return Driver(Vendor.AMD, version)
        if version[0] >= 100:
            return Driver(Vendor.NVIDIA, version)
        if kind in ("", "cuda") and version[0] < 20 and (first := drivers.first_driver(version)):
            return Driver(Vendor.NVIDIA, Version(drivers.branch(first)))
    raise UnknownNameError(
        f'"{text}" is no driver. Give NVIDIA\'s as 535 or 535.54.03, or as "CUDA 12.2", and AMD\'s as "ROCm 6.2".'
    )


def machines_for(names: Iterable[str], driver: str | None) -> dict[str, Machine]:
    """By name, and by target too if a name means several. The driver is that of its vendor's GPUs."""
    gpus = {name: find_gpus(name) for name in names}
    vendors = {gpu.vendor for meant in gpus.values() for gpu in meant}
    found = find_driver(driver, vendors) if driver is not None else None
    if found and found.vendor not in vendors:
        what = "a version of ROCm" if found.vendor is Vendor.AMD else "a driver of NVIDIA's"
        raise UnknownNameError(f'"{driver}" is {what}, and no {found.vendor} GPU is named')
    machines = {}
    for name, meant in gpus.items():
        for gpu in meant:
            machine = Machine(gpu, found.on(gpu) if found else None)
            if len(meant) == 1:
                machines[name] = machine
            else:
                machines[f"{name} ({gpu.target})"] = machine._replace(shared_name=name)
    return machines
