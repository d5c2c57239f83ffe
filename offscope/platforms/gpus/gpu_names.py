"""From what a user calls a GPU or a driver to the thing itself."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from offscope.names.targets import Form, parse_target
from offscope.names.text import listed
from offscope.names.versions import Version
from offscope.platforms import knowledge
from offscope.platforms.gpus import intel
from offscope.platforms.gpus.launch import Machine
from offscope.platforms.knowledge import drivers
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus

# Brands, memory sizes and variants, none of which changes what code a GPU runs.
_NOISE = re.compile(
    r"\((?:r|tm)\)|\b(?:nvidia|amd|intel|geforce|tesla|instinct|jetson|agx|nx|graphics|gpu|data"
    r"|center|laptop|mobile|generation|edition|server|workstation|standard|ti|super|xtx|xt|gre"
    r"|max q|\d+ ?gb|hbm\w*|sxm\d*|pcie|nvl(?= *$)|oam)\b"
)
_BRANDS = frozenset("rtx gtx rx radeon arc quadro pro ai".split())
_VARIANT = re.compile(r"(?<=\d{4})(?:ti|super|xtx|xt|gre)\b")
_DRIVER = re.compile(r"(?i)(r|cuda|rocm|driver)?[ -]?(\d{1,4}(?:\.\d{1,4}){0,3})")


class UnknownNameError(Exception):
    """The message says which names come near."""


def _words(name: str) -> tuple[str, ...]:
    text = re.sub(r"[-_\s]+", " ", name.lower())
    text = re.sub(r"\b(rtx|gtx|rx|arc|mi) ?(?=[ab]?\d)", r"\1 ", text).replace("mi ", "mi")
    return tuple(_NOISE.sub(" ", _VARIANT.sub("", text)).split())


@cache
def _products() -> list[tuple[tuple[str, ...], str, Gpu]]:
    return [(_words(name), name, gpu) for gpu in all_gpus() for name in gpu.products]


def find_gpu(name: str) -> Gpu:
    """NAME is a product, a cloud instance or a target."""
    if gpu := _by_target(name.strip().lower()) or _by_instance(name.strip().lower()):
        return gpu
    asked = _words(name)
    exact = {gpu: product for words, product, gpu in _products() if words == asked}
    found = exact or {
        gpu: product
        for words, product, gpu in reversed(_products())
        if _stands_for(asked, words, _words(gpu.family))
    }
    if len(found) == 1:
        return next(iter(found))
    if found:
        options = [f"{product} ({gpu.target})" for gpu, product in reversed(found.items())]
        raise UnknownNameError(f'the GPU "{name}" could be {" or ".join(options)}')
    from rapidfuzz import process, utils

    names = [product for _, product, _ in _products()]
    close = process.extract(name, names, processor=utils.default_process, limit=4, score_cutoff=70)
    hint = f" Did you mean {listed([row[0] for row in close], 4)}?" if close else ""
    raise UnknownNameError(
        f'no GPU is known as "{name}".{hint} A target will do too, such as sm_89, gfx1100 or pvc.'
    )


def _stands_for(asked: tuple[str, ...], product: tuple[str, ...], family: tuple[str, ...]) -> bool:
    """Either may leave out a brand. `RTX 6000` stands for `RTX A6000` too, since people mix them up."""
    if not asked or asked == family:
        return bool(asked)
    spelled = {*product, *(word.removeprefix("a") for word in product if "rtx" in product)}
    if set(asked) <= spelled:
        return not set(asked) <= _BRANDS
    return set(product) <= set(asked) and set(asked) - set(product) <= {"radeon", *family}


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
    own = intel.built_for(name.removeprefix("intel_gpu_"))
    return own[0] if len(own) == 1 and not name.isdigit() else None


def _by_instance(name: str) -> Gpu | None:
    text = name.removeprefix("ml.").removeprefix("standard_").replace("_", "-")
    for row in knowledge.table("gpus")["cloud"]:
        if any(re.match(rf"{re.escape(start)}($|[.-])", text) for start in row["names"]):
            return find_gpu(row["product"])
    # Azure: Standard_NC24ads_A100_v4, Standard_NC6s_v3.
    if found := re.fullmatch(r"n[cdv]\d+\w*-(?:(\w+)-)?(v\d)", text):
        return find_gpu(found[1] or f"{text[:2]}{found[2]}")
    return None


class Driver(NamedTuple):
    vendor: Vendor
    version: Version

    def on(self, gpu: Gpu) -> Version | None:
        return self.version if gpu.vendor is self.vendor else None


def find_driver(text: str) -> Driver:
    """`535.54.03` or `R535` is NVIDIA's driver, `12.4` the driver of that CUDA, and `6.2` ROCm."""
    if found := _DRIVER.fullmatch(text.strip()):
        kind, version = (found[1] or "").lower(), Version(found[2])
        if kind == "rocm" or (not kind and version[0] < 10):
            return Driver(Vendor.AMD, version)
        if version[0] >= 100:
            return Driver(Vendor.NVIDIA, version)
        if kind in ("", "cuda") and version[0] < 20 and (first := drivers.first_driver(version)):
            return Driver(Vendor.NVIDIA, Version(drivers.branch(first)))
    raise UnknownNameError(
        f'"{text}" is no driver. Give NVIDIA\'s as 535 or 535.54.03, or as "CUDA 12.2", and AMD\'s as "ROCm 6.2".'
    )


def machines_for(names: Iterable[str], driver: str | None) -> dict[str, Machine]:
    """By name. The driver is that of its own vendor's GPUs."""
    gpus = {name: find_gpu(name) for name in names}
    found = find_driver(driver) if driver is not None else None
    if found and not any(map(found.on, gpus.values())):
        what = "a version of ROCm" if found.vendor is Vendor.AMD else "a driver of NVIDIA's"
        raise UnknownNameError(f'"{driver}" is {what}, and no {found.vendor} GPU is named')
    return {name: Machine(gpu, found.on(gpu) if found else None) for name, gpu in gpus.items()}
