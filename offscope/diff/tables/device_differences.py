"""How two kernels, two images or the code for one target differ."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import asdict

from offscope.diff.tables import device_interface
from offscope.diff.tables.device_code import IndexedImage, Placed, TargetCode
from offscope.diff.tables.row import Aspect, Difference, Row, differences
from offscope.model import Image, Kernel, Value
from offscope.names.stable import stable, stable_keys
from offscope.platforms.gpus.blocks import BOUND
from offscope.platforms.gpus.device_code import GENERIC_IR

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
_SAID_ELSEWHERE = tuple(
    "SYCL/kernel names,aspects,fixed_target,reqd_,work_group_num,joint_".split(",")
)
_PACKAGING = tuple(
    "record version,offload kind,sycl-image-format,sycl-target,triple,arch,target".split(",")
)
_BEFORE_LINKING = ("bitcode", "llvm-ir", "symbols")


def kernels(
    old: Placed, new: Placed, image: Row[IndexedImage], renamed: bool
) -> tuple[Difference, ...]:
    was, now, a, b = old.kernel, new.kernel, old.image, new.image
    if was == now and not (image.differences or a.properties):
        return ()
    found = [Difference(Aspect.NAME, was.name, now.name)] if renamed else []
    # Whoever launches it by name has lost a renamed kernel anyway.
    signature = [] if renamed else device_interface.signature(old, new)
    found += signature
    if (a.requires, was.requires, was.resources) != (b.requires, now.requires, now.resources):
        found += _needs(old, new)
    if was.resources and now.resources and was.resources != now.resources:
        before, after = asdict(was.resources), asdict(now.resources)
        known = (key for key in before if None not in (before[key], after[key]))
        if keys := [key for key in known if before[key] != after[key]]:
            figures = ({key: side[key] for key in keys} for side in (before, after))
            found.append(Difference(Aspect.RESOURCES, next(figures), next(figures)))
    if a.format == b.format:
        if was.fp_mode != now.fp_mode:
            found.append(Difference(Aspect.FP_MODE, list(was.fp_mode), list(now.fp_mode)))
        found += differences(
            Aspect.PROPERTY, _kernel_facts(was, signature), _kernel_facts(now, signature)
        )
    if a.properties and b.properties:
        before = {name: a.properties.get(name, {}).get(was.name) for name in _BY_KERNEL}
        after = {name: b.properties.get(name, {}).get(now.name) for name in _BY_KERNEL}
        found += differences(Aspect.PROPERTY, before, after)
    for inherited in image.differences:
        if inherited.aspect in (Aspect.FP_MODE, Aspect.OPTIONS):
            found.append(inherited._replace(aspect=Aspect.IMAGE))
    return tuple(found)


def _kernel_facts(kernel: Kernel, signature: list[Difference]) -> dict[str, Value]:
    """Without those that a change of signature or of launch limits has told already."""
    facts = kernel.facts
    if signature:
        facts = {key: value for key, value in facts.items() if key != "parameter bytes"}
    if modes := facts.get("execution modes"):
        told = ["LocalSizeId "]
        if any(each.startswith(BOUND) for each in kernel.requires):
            told.append("MaxWorkgroupSizeINTEL ")
        own = [mode for mode in modes if not mode.startswith(tuple(told))]
        facts = facts | {"execution modes": own or None}
    return facts


def _needs(old: Placed, new: Placed) -> list[Difference]:
    if old.image.format != new.image.format and any(
        place.image.format in _BEFORE_LINKING and not place.image.properties for place in (old, new)
    ):
        return []  # The link works the requirements out, so only one side has them.
    return device_interface.with_launch(old, new, list(_requirements(old, new)))


def _requirements(old: Placed, new: Placed) -> Iterator[Difference]:
    before, after = ({*place.image.requires, *place.kernel.requires} for place in (old, new))
    gone = {_subject(item): item for item in sorted(before - after)}
    for item in sorted(after - before):
        yield Difference(Aspect.REQUIREMENT, gone.pop(_subject(item), None), item, _subject(item))
    for subject, item in gone.items():
        yield Difference(Aspect.REQUIREMENT, item, None, subject)


def is_numbered_aspect(requirement: str) -> bool:
    return requirement.startswith("aspect ")


def _subject(requirement: str) -> str:
    """`work-group size` for `work-group size 64x1x1`."""
    if is_numbered_aspect(requirement):
        return requirement
    return re.sub(r" \S*\d\S*$", "", requirement)


def images(before: IndexedImage, after: IndexedImage, same_kernels: bool) -> tuple[Difference, ...]:
    old, new = before.image, after.image
    # What two payloads say of themselves is comparable only for the same code in the same form.
    comparable = same_kernels and old.format == new.format
    same_container = old.container == new.container
    found = []
    # A bare image has nowhere to keep the options of a container.
    if same_container or "file" not in (old.container, new.container):
        for field in ("compile_options", "link_options"):
            was, now = getattr(old, field), getattr(new, field)
            if was != now and was.split() != now.split():
                found.append(Difference(Aspect.OPTIONS, was, now, field))
    if comparable and old.fp_mode != new.fp_mode:
        modes = list(old.fp_mode), list(new.fp_mode)
        found.append(Difference(Aspect.FP_MODE, *modes, "floating-point mode"))
    if old.properties != new.properties and (same_container or (old.properties and new.properties)):
        found += differences(Aspect.PROPERTY, _own_properties(old), _own_properties(new))
    if old.facts != new.facts:
        if comparable:
            found += differences(Aspect.PROPERTY, _own_facts(old, new), _own_facts(new, old))
        if same_container:
            wrapping = ({key: image.facts.get(key) for key in _PACKAGING} for image in (old, new))
            found += differences(Aspect.PACKAGING, next(wrapping), next(wrapping))
    for field in ("compression", "container", "format"):
        if (was := getattr(old, field)) != (now := getattr(new, field)):
            found.append(Difference(Aspect.PACKAGING, was, now, field))
    if old.format == new.format and old.producer and new.producer not in (None, old.producer):
        found.append(Difference(Aspect.PRODUCER, old.producer, new.producer, "producer"))
    if before.kernel_keys != after.kernel_keys:
        found.append(Difference(Aspect.GROUPING, len(old.kernels), len(new.kernels), "kernels"))
    elif old.sha256 != new.sha256 and old.format == new.format != "properties":
        found.append(Difference(Aspect.CODE, "old bytes", "new bytes", "code"))
    if old.requires != new.requires:
        found.append(Difference(Aspect.REQUIREMENT, list(old.requires), list(new.requires)))
    return tuple(found)


def _own_properties(image: Image) -> dict[str, Value]:
    """Those that describe the image as a whole."""
    constants = image.properties.get(_CONSTANTS, {}).values()
    defaults_known = any("default" in item for item in constants if isinstance(item, dict))
    found = {}
    for name, items in image.properties.items():
        if name in _BY_SYMBOL or name in _SAID_ELSEWHERE:
            continue
        if defaults_known and name.startswith(_CONSTANTS):
            continue
        prefix = "" if name in ("SYCL/misc properties", "SYCL/devicelib req mask") else f"{name}: "
        for key, value in items.items():
            if not key.startswith(_SAID_ELSEWHERE) and (key, value) != ("DeviceLibReqMask", 0):
                found[prefix + key] = value
    return found


def _own_facts(image: Image, other: Image) -> dict[str, Value]:
    skipped = {"capabilities", "extensions", "command", *_PACKAGING}
    if image.properties or other.properties:
        skipped.add("specialization constants")
    if image.container != other.container:
        skipped |= image.facts.keys() - other.facts.keys()
    return {key: value for key, value in image.facts.items() if key not in skipped}


def targets(old: TargetCode, new: TargetCode, whole: bool) -> tuple[Difference, ...]:
    """Most of it is gathered over all the images, so that it does not matter how they are split."""
    found: list[Difference] = []
    if old.devices and new.devices:
        devices = (dict.fromkeys(side.devices, "device") for side in (old, new))
        found += differences(Aspect.DEVICE, next(devices), next(devices))
    # IR that Intel's driver can compile serves GPUs as a device's code does, and is lost like it.
    with_ir = ({GENERIC_IR: "device"} if side.has_generic_ir else {} for side in (old, new))
    found += differences(Aspect.DEVICE, next(with_ir), next(with_ir))
    totals = [
        {
            "images": len(c.indexed),
            "kernels": len(c.kernels),
            "size": c.size,
            "packed": c.packed_size,
        }
        for c in (old, new)
    ]
    found += differences(Aspect.SIZE, totals[0], totals[1])
    olds, news = old.images, new.images
    if not whole or {image.format for image in olds} != {image.format for image in news}:
        return tuple(found)
    if any(image.properties for image in olds) and any(image.properties for image in news):
        before, after = _symbol_properties(olds), _symbol_properties(news)
        for name in sorted(before.keys() | after.keys()):
            found += differences(Aspect.PROPERTY, before.get(name, {}), after.get(name, {}), name)
    found += differences(Aspect.FEATURE, _features(olds), _features(news))
    found += differences(Aspect.DEFINED, _defined(olds), _defined(news))
    found += differences(Aspect.UNDEFINED, _undefined(olds), _undefined(news))
    return tuple(found)


def _symbol_properties(images: list[Image]) -> dict[str, dict[str, Value]]:
    """By set and symbol. Where images disagree, the value is the list of theirs."""
    seen: dict[tuple[str, str], dict[str, Value]] = defaultdict(dict)
    for image in images:
        for name, items in image.properties.items():
            if name in _BY_SYMBOL and name not in _BY_KERNEL:
                for key, value in stable_keys(items).items():
                    if name == _CONSTANTS and isinstance(value, dict):
                        # Ids are handed out anew in each image.
                        value = value | {"members": [item.get("size") for item in value["members"]]}
                    seen[name, key][repr(value)] = value
    found: dict[str, dict[str, Value]] = defaultdict(dict)
    for (name, key), by_text in seen.items():
        values = [by_text[text] for text in sorted(by_text)]
        found[name][key] = values[0] if len(values) == 1 else values
    return found


def _features(images: list[Image]) -> dict[str, Value]:
    return {
        f"{noun} {item}": "used"
        for key, noun in (("capabilities", "capability"), ("extensions", "extension"))
        for item in set().union(*(image.facts.get(key, ()) for image in images))
    }


def _defined(images: list[Image]) -> dict[str, Value]:
    """A finished SYCL image lists what it offers in its properties; the rest is its own business."""
    names = {stable(name) for image in images if not image.properties for name in image.defined}
    return dict.fromkeys((n for n in names if not n.startswith("__clang_ocl_kern_imp_")), "defined")


def _undefined(images: list[Image]) -> dict[str, Value]:
    # The device link has resolved what its relocatable inputs lack.
    linked = [image for image in images if not image.relocatable] or images
    names = {name for image in linked for name in image.undefined}
    # A function's own static or shared variable has a name of this form, and is no import.
    names = {name for name in names if not name.startswith("_ZZ")}
    if names:
        names.difference_update(*(image.defined for image in images))
    return dict.fromkeys(map(stable, names), "undefined")
