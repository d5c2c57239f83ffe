"""The GPUs of `gpus.toml`, and what a report calls them."""

from collections.abc import Iterable
from enum import StrEnum
from functools import cache

import msgspec

from offscope.grouping import grouped
from offscope.names.targets import parse_target
from offscope.names.text import listed
from offscope.platforms import knowledge

_FAMILIES_IN_FULL = 4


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
    last: str = ""
    own_cubins: bool = False  # it takes no cubin of another minor version
    generic: str = ""
    features: tuple[str, ...] = ()  # AMD's settings, such as xnack+
    ip: str = ""
    also: str = ""
    fp64: bool = True
    sub_groups: tuple[int, ...] = ()
    pci: str = ""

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


def named(gpus: Iterable[Gpu], most: int = 5) -> str:
    """`Maxwell (GTX 750, M60), Pascal (P100)`. `most` limits the products of each family."""
    parts = []
    families = grouped(dict.fromkeys(gpus), lambda gpu: gpu.family)
    for family, members in families.items():
        names = [name for gpu in members for name in gpu.examples]
        products = listed(names, most) if len(families) <= _FAMILIES_IN_FULL else names[0]
        parts.append(products if family in ("", products) else f"{family} ({products})")
    return ", ".join(parts)
