"""From a product's name, as a tool or a shop prints it, to the GPUs that it can mean."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from offscope.names.versions import Version
from offscope.platforms.knowledge.gpus import Gpu, all_gpus, listed_names

# What a name may or may not have, with no change in its meaning.
_DECORATION = re.compile(
    r"\((?:r|tm)\)|\(radv .*\)|[®™(),/]|\b(?:nvidia|amd|intel|geforce|tesla|instinct|jetson|graphics|gpu|data"
    r"|center|accelerator|grid|generation|edition|series|radeon(?= (?:rx|pro|ai|instinct)\b))\b"
)
# Memory sizes and variants, which nearly never change what code a GPU runs.
_VARIANT = re.compile(
    r"\b(?:agx|nx|laptop|mobile|embedded|server|workstation|standard|ti|super|xtx|xt|gre|sff|oem|oc"
    r"|founders|(?:with )?max q(?: design)?|\d+ ?gb|hbm\w*|gddr\w+|sxm\d*|pcie|nvl(?= *$)|oam"
    r"|mig \S+(?: \w+)?|\d\d?[abcq](?= *$)|vf|mxgpu)\b"
)
_JOINED_VARIANT = re.compile(r"(?<=\d{4})(?=(?:ti|super|xtx|xt|gre|d)\b)")
_BRANDS = frozenset("rtx gtx rx radeon arc quadro pro ai ryzen".split())
_BOARD_MAKERS = frozenset(
    "acer asrock asus evga gainward galax gigabyte inno3d msi palit pny powercolor sapphire sparkle"
    " xfx zotac".split()
)

Words = tuple[str, ...]


class _Product(NamedTuple):
    name: str
    gpu: Gpu
    first_listed: str | None  # None if it is not from a vendor's list
    words: Words
    main_words: Words  # without its variant


def _words(name: str) -> Words:
    text = re.sub(r"[-_\s]+", " ", name.lower())
    text = re.sub(r"\b(rtx|gtx|rx|arc|mi) ?(?=[ab]?\d)", r"\1 ", text).replace("mi ", "mi")
    return tuple(_DECORATION.sub(" ", _JOINED_VARIANT.sub(" ", text)).split())


def _main_words(words: Words) -> Words:
    return tuple(_VARIANT.sub(" ", " ".join(words)).split())


@cache
def _products() -> list[_Product]:
    found = []
    for gpu in all_gpus():
        for name, first_listed in (dict.fromkeys(gpu.products) | listed_names(gpu)).items():
            if words := _words(name):
                found.append(_Product(name, gpu, first_listed, words, _main_words(words)))
    return found


def meant_by(name: str) -> list[Gpu]:
    """Those that are called just so. A vendor may have given one name to several."""
    # A processor's name ends in that of its GPU: "Ryzen 7 7840HS w/ Radeon 780M Graphics".
    parts = re.split(r"(?i) w/ ?| with (?=(?:amd )?radeon)", name)
    for words in map(_words, reversed(parts)):
        main = _main_words(words)
        found = [product for product in _products() if product.words == words]
        variants = [product for product in _products() if product.main_words == main]
        if found and all(product.first_listed is None for product in found):
            # The vendor lists only its variants, such as "GH200 480GB".
            found += [each for each in variants if each.gpu in {product.gpu for product in found}]
        found = found or variants
        if not found and not _BOARD_MAKERS.isdisjoint(words):
            found = _longest_inside(main)
        if found:
            return _gpus_of(found)
    return []


def _longest_inside(words: Words) -> list[_Product]:
    """A shop puts the board maker's own words around the GPU's name."""
    text = f" {' '.join(words)} "
    found = [
        p for p in _products() if len(p.main_words) > 1 and f" {' '.join(p.main_words)} " in text
    ]
    most = max((len(product.main_words) for product in found), default=0)
    return [product for product in found if len(product.main_words) == most]


def resembling(name: str) -> dict[Gpu, str]:
    """Those of which it may be a short or loose name, each with one such product."""
    asked = _main_words(_words(name))
    found = [p for p in _products() if _stands_for(asked, p.main_words, _words(p.gpu.family))]
    examples = {product.gpu.target: product.name for product in reversed(found)}
    return {gpu: examples[gpu.target] for gpu in _gpus_of(found)}


def _stands_for(asked: Words, product: Words, family: Words) -> bool:
    """Either may leave out a brand. `RTX 6000` stands for `RTX A6000` too, since people mix them up."""
    if not asked or asked == family:
        return bool(asked)
    spelled = {*product, *(word.removeprefix("a") for word in product if "rtx" in product)}
    if set(asked) - {"radeon"} <= spelled:
        return not set(asked) <= _BRANDS
    is_inside = set(product) <= set(asked) and not set(product) <= _BRANDS
    return is_inside and set(asked) - set(product) <= {"radeon", "pro", *family}


def _gpus_of(products: Iterable[_Product]) -> list[Gpu]:
    """Each with the first driver that lists any of these products of it."""
    drivers: dict[Gpu, list[str]] = {}
    for product in products:
        own = drivers.setdefault(product.gpu, [])
        if product.first_listed is not None:
            own.append(product.first_listed)
    return [
        replace(gpu, first_listed=min(own, key=Version, default="")) for gpu, own in drivers.items()
    ]


def near(name: str) -> list[str]:
    from rapidfuzz import process, utils

    names = [product for gpu in all_gpus() for product in gpu.products]
    close = process.extract(name, names, processor=utils.default_process, limit=4, score_cutoff=70)
    return [row[0] for row in close]
