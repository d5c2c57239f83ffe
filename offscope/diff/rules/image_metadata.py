"""Images: their other metadata, producer, bytes and packaging."""

from collections import defaultdict
from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.builtins import is_builtin
from offscope.diff.device import ImageLink, kernel_keys
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import across_targets, differing
from offscope.diff.rules.image_changes import (
    Difference,
    comparable,
    per_image,
    plainly,
    pooled,
    unresolved_names,
)
from offscope.diff.rules.kernels import kernel_change
from offscope.model import Image, Value
from offscope.names.stable import stable, stable_keys

# Sets whose keys are symbols follow the symbol from image to image.
_CONSTANTS = "SYCL/specialization constants"
_BY_KERNEL = ("SYCL/kernel param opt", "SYCL/assert used", "SYCL/implicit local arg")
_BY_SYMBOL = (
    _CONSTANTS,
    "SYCL/device globals",
    "SYCL/exported symbols",
    "SYCL/imported symbols",
    "SYCL/program metadata",
    "SYCL/host pipes",
    *_BY_KERNEL,
)
_SAID_ELSEWHERE = (
    "SYCL/kernel names",
    "aspects",
    "fixed_target",
    "reqd_",
    "work_group_num",
    "joint_",
)
_PACKAGING = (
    "record version",
    "offload kind",
    "sycl-image-format",
    "sycl-target",
    "triple",
    "arch",
    "target",
)


def _own_properties(image: Image) -> dict[str, Value]:
    """Those that describe the image as a whole."""
    shared = any(
        "default" in c for c in image.properties.get(_CONSTANTS, {}).values() if isinstance(c, dict)
    )
    return {
        key
        if name in ("SYCL/misc properties", "SYCL/devicelib req mask")
        else f"{name}: {key}": value
        for name, items in image.properties.items()
        if name not in _BY_SYMBOL
        and name not in _SAID_ELSEWHERE
        and not (shared and name.startswith(_CONSTANTS))
        for key, value in items.items()
        if not key.startswith(_SAID_ELSEWHERE) and (key, value) != ("DeviceLibReqMask", 0)
    }


def _symbol_properties(images: list[Image]) -> dict[str, Value]:
    found: dict[str, dict[str, Value]] = defaultdict(dict)
    for image in images:
        for name, items in image.properties.items():
            if name in _BY_SYMBOL and name not in _BY_KERNEL:
                for key, value in stable_keys(items).items():
                    if name == _CONSTANTS and isinstance(value, dict):
                        # Ids are handed out anew in each image.
                        value = value | {
                            "members": [member.get("size") for member in value["members"]]
                        }
                    found[f"{name}: {key}"][repr(value)] = value
    merged = {key: [values[text] for text in sorted(values)] for key, values in found.items()}
    return {key: values[0] if len(values) == 1 else values for key, values in merged.items()}


def _listed_facts(images: list[Image]) -> dict[str, Value]:
    return {
        f"{noun} {item}": "used"
        for key, noun in (("capabilities", "capability"), ("extensions", "extension"))
        for item in set().union(*(image.facts.get(key, ()) for image in images))
    }


def _defined(images: list[Image]) -> dict[str, Value]:
    """A finished SYCL image lists what it offers in its properties; the rest is its own business."""
    names = {stable(name) for image in images if not image.properties for name in image.defined}
    return dict.fromkeys((n for n in names if not n.startswith("__clang_ocl_kern_imp_")), "defined")


def _metadata(link: ImageLink) -> Iterator[Difference]:
    old, new = link.old, link.new
    before: dict[str, Value] = {}
    after: dict[str, Value] = {}
    if old.properties != new.properties and (
        (old.properties and new.properties) or old.container == new.container
    ):
        before, after = _own_properties(old), _own_properties(new)
    if old.facts != new.facts and comparable(link):
        skipped: tuple[str, ...] = ("capabilities", "extensions", "command", *_PACKAGING)
        if old.properties:
            skipped += ("specialization constants",)
        for values, image, other in ((before, old, new), (after, new, old)):
            values |= {
                key: value
                for key, value in image.facts.items()
                if key not in skipped and (key in other.facts or old.container == new.container)
            }
    return differing(before, after)


def _kernel_metadata(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for target, (old, a), (new, b) in table.kernel_links:
            if old.facts != new.facts and a.format == b.format:
                for key, was, now in differing(old.facts, new.facts):
                    change = kernel_change(pair, new.name, was, now, [target], key)
                    yield Hit(Cause("kernel", before=f"{key} changed in"), change)
            for name in _BY_KERNEL if a.properties and b.properties else ():
                was, now = (
                    a.properties.get(name, {}).get(old.name),
                    b.properties.get(name, {}).get(new.name),
                )
                if was != now:
                    change = kernel_change(pair, new.name, was, now, [target], name)
                    yield Hit(Cause("kernel", before=f"{name} changed in"), change)


@rule(
    "image.property",
    "info",
    "Other metadata of an image changed",
    "Property sets, capabilities, specialization constants, and the functions that an image "
    "defines or leaves to the driver. They often explain a change in code or behaviour.",
    "Read it beside the other findings.",
)
def properties(analysis: Analysis) -> Iterator[Hit]:
    def gathered() -> Iterator[Hit]:
        for pair, table, target, key, old, new in pooled(analysis, _symbol_properties):
            if all(
                any(i.properties for i in side.images[target]) for side in (table.old, table.new)
            ):
                name, _, symbol = key.partition(": ")
                yield Hit(
                    Cause("entry", f"of {name} changed"),
                    kernel_change(pair, symbol, old, new, [target]),
                )
        for pair, _, target, key, old, new in pooled(analysis, _listed_facts):
            yield Hit(
                Cause("SPIR-V feature", "came or went"), Change(pair.path, key, old, new, target)
            )
        for pair, _, target, name, old, new in pooled(analysis, _defined):
            cause = Cause(
                "device symbol", "now defined (linked in)" if new else "no longer defined"
            )
            yield Hit(cause, kernel_change(pair, name, old, new, [target]))
        for pair, _, target, name, old, new in pooled(analysis, unresolved_names):
            if is_builtin(name):
                yield Hit(
                    Cause("imported builtin", "came or went"),
                    kernel_change(pair, name, old, new, [target]),
                )
            elif old:
                yield Hit(
                    Cause("device function", "no longer undefined"),
                    kernel_change(pair, name, old, new, [target]),
                )

    yield from per_image(analysis, _metadata, plainly)
    yield from across_targets(_kernel_metadata(analysis))
    yield from across_targets(gathered())


@rule(
    "image.producer",
    "info",
    "Another compiler made the device code",
    "Expect every image's bytes to differ, and some resource figures.",
    "Nothing needs doing.",
)
def producer(analysis: Analysis) -> Iterator[Hit]:
    def differences(link: ImageLink) -> Iterator[Difference]:
        old, new = link.old, link.new
        if (
            old.producer != new.producer
            and old.producer
            and new.producer
            and old.format == new.format
        ):
            yield "producer", old.producer, new.producer

    yield from per_image(
        analysis, differences, lambda _: Cause("image", before="another producer for")
    )
    # SPIR-V does not name the compiler's release, but the host file does.
    for pair, table in analysis.device_tables():
        old, new = ([c for c in f.facts.compilers if "DPC++" in c] for f in (pair.old, pair.new))
        if table.targets and old and new and old != new:
            was, now = (
                ", ".join(c.partition("Compiler ")[2].partition(" ")[0] or c for c in side)
                for side in (old, new)
            )
            if was != now:
                yield Hit(
                    Cause(before=f"compiler DPC++ {was} -> {now}"),
                    Change(pair.path, "compiler", was, now),
                )


@rule(
    "image.code",
    "info",
    "The bytes of an image differ",
    "The kernels are the same by name, but their code or debug data is not. A new compiler changes "
    "nearly every image.",
    "Use `offscope extract` and a disassembler to see how.",
)
def code(analysis: Analysis) -> Iterator[Hit]:
    def differences(link: ImageLink) -> Iterator[Difference]:
        # A renamed kernel's image differs by that name alone, if by nothing else.
        if (
            link.old.sha256 != link.new.sha256
            and link.old.format == link.new.format != "properties"
            and kernel_keys(link.old) == kernel_keys(link.new)
        ):
            yield "code", "old bytes", "new bytes"

    return per_image(
        analysis, differences, lambda _: Cause("paired image", before="code differs in")
    )


@rule(
    "image.repackaged",
    "info",
    "An image's compression or container changed",
    "The code is compared unpacked, so this alone changes nothing but size. An old runtime may not "
    "read a newer container.",
    "Check the oldest runtime that you support.",
)
def repackaged(analysis: Analysis) -> Iterator[Hit]:
    def differences(link: ImageLink) -> Iterator[Difference]:
        old, new = link.old, link.new
        for field in ("compression", "container", "format"):
            if getattr(old, field) != getattr(new, field):
                yield field, getattr(old, field), getattr(new, field)
        if old.container == new.container and old.facts != new.facts:
            for key in _PACKAGING:
                if old.facts.get(key) != new.facts.get(key):
                    yield key, old.facts.get(key), new.facts.get(key)

    return per_image(analysis, differences, plainly)
