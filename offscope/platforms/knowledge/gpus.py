"""The GPUs of `gpus.toml`."""

import json
from enum import StrEnum
from functools import cache
from typing import Any

import msgspec

from offscope.names.targets import parse_target
from offscope.platforms import knowledge


class Vendor(StrEnum):
    NVIDIA = "NVIDIA"
    AMD = "AMD"
    INTEL = "Intel"

    @property
    def driver_word(self) -> str:
        """What its users must keep up to date."""
        return "ROCm" if self is Vendor.AMD else "driver"


class Gpu(msgspec.Struct, frozen=True, cache_hash=True):
    """The fields are explained in `gpus.toml`."""

    vendor: Vendor
    target: str
    family: str = ""
    products: tuple[str, ...] = ()
    shown: int = 1
    aliases: tuple[str, ...] = ()
    source: str = ""  # empty for a GPU that the tables lack
    counts: bool = True  # False if nobody is known to have one
    host: str = ""
    first: str = ""
    earliest: str = ""
    last: str = ""
    first_listed: str = ""  # the first NVIDIA driver whose list has the product that was named
    own_cubins: bool = False  # it takes no cubin of another minor version
    generic: str = ""
    features: tuple[str, ...] = ()  # AMD's settings, such as xnack+
    ip: str = ""
    also: str = ""
    fp64: bool = True
    sub_groups: tuple[int, ...] = ()

    @property
    def capability(self) -> tuple[int, int]:
        return parse_target(self.target).capability

    @property
    def full_target(self) -> str:
        return ":".join((self.target, *self.features))

    @property
    def examples(self) -> tuple[str, ...]:
        names = self.products[: self.shown] or (self.target,)
        suffix = f" with {' and '.join(self.features)}" if self.features else ""
        return tuple(name + suffix for name in names)


@cache
def all_gpus() -> tuple[Gpu, ...]:
    rows = knowledge.table("gpus")
    return tuple(
        msgspec.convert(row | {"vendor": vendor}, Gpu)
        for vendor in Vendor
        for row in rows[vendor.lower()]
    )


@cache
def _vendor_lists() -> dict[str, Any]:
    tables: dict[str, Any] = json.loads(knowledge.text("gpu_products.json"))
    return tables


def listed_names(gpu: Gpu) -> dict[str, str]:
    """Its products as their vendor lists them. NVIDIA's later ones have the driver that first did."""
    names: dict[str, str] = _vendor_lists()["names"].get(gpu.target, {})
    return names


def intel_gpu(pci_id: str) -> Gpu | None:
    target = _vendor_lists()["intel_pci"].get(pci_id)
    return next((gpu for gpu in all_gpus() if gpu.target == target), None)
