"""Images: their options, numerics, imports, metadata and packaging."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.builtins import is_builtin
from offscope.diff.device import DeviceTable, ImageLink, kernel_keys
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules import postlink
from offscope.diff.rules.common import across_targets, words
from offscope.diff.rules.kernels import kernel_change
from offscope.model import Image, Value
from offscope.names.demangle import readable_kernel
from offscope.names.stable import stable, stable_keys
from offscope.names.text import counted, listed

Difference = tuple[str, Value, Value]  # subject, old, new

# Sets whose keys are symbols follow the symbol from image to image.
_CONSTANTS = "SYCL/specialization constants"
_BY_KERNEL = ("SYCL/kernel param opt", "SYCL/assert used", "SYCL/implicit local arg")
_BY_SYMBOL = (_CONSTANTS, "SYCL/device globals", "SYCL/exported symbols", "SYCL/imported symbols")
_BY_SYMBOL += ("SYCL/program metadata", "SYCL/host pipes", *_BY_KERNEL)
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


def _per_image(
    analysis: Analysis,
    differences: Callable[[ImageLink], Iterable[Difference]],
    say: Callable[[Difference], Cause],
) -> Iterator[Hit]:
    """One change for each distinct difference in a file, with the number of images that have it."""
    for pair, table in analysis.device_tables():
        found: dict[str, tuple[Difference, dict[int, Image]]] = {}
        for link in table.image_links:
            for difference in differences(link):
                found.setdefault(repr(difference), (difference, {}))[1][id(link.new)] = link.new
        total = len({id(link.new) for link in table.image_links})
        for difference, images in found.values():
            targets = {image.target for image in images.values()}
            scope = ", ".join(target for target in table.targets if target in targets) or None
            names = (
                sorted({k.name for i in images.values() for k in i.kernels})
                if len(images) < min(total, 9)
                else []
            )
            detail = (
                f"in {listed([readable_kernel(name) for name in names])}"
                if 0 < len(names) < 9
                else None
            )
            change = Change(pair.path, *difference, scope, count=len(images), detail=detail)
            yield Hit(say(difference), change, total)


def _plainly(difference: Difference) -> Cause:
    subject, old, new = difference
    return Cause("image", before=f"{subject} {words(old)} -> {words(new)} in")


@rule(
    "image.options",
    "warning",
    "An image's back-end options changed",
    "The driver compiles the image with these at run time. They can change speed and, like "
    "-cl-fast-relaxed-math, results.",
    "Find the -Xs, -Xsycl-target-linker or ptxas flag, or the change of driver, behind it.",
)
def options(analysis: Analysis) -> Iterator[Hit]:
    def differences(link: ImageLink) -> Iterator[Difference]:
        # A bare image has nowhere to keep the options of a container.
        if link.old.container == link.new.container or "file" not in (
            link.old.container,
            link.new.container,
        ):
            for field in ("compile_options", "link_options"):
                old, new = getattr(link.old, field), getattr(link.new, field)
                if old != new and old.split() != new.split():
                    yield field, old, new

    def say(difference: Difference) -> Cause:
        subject, old, new = (
            difference[0].replace("_", " "),
            difference[1].split(),
            difference[2].split(),
        )
        gained, lost = (" ".join(w for w in a if w not in b) for a, b in ((new, old), (old, new)))
        if gained and lost:
            return Cause("image", before=f"{subject} {lost} -> {gained} in")
        what = f"gain {gained}" if gained else f"lose {lost}" if lost else "are reordered"
        return Cause("image", before=f"{subject} {what} in")

    return _per_image(analysis, differences, say)


def _comparable(link: ImageLink) -> bool:
    """Whether what the payloads say of themselves is about the same code in the same form."""
    return link.same_kernels and link.old.format == link.new.format


@rule(
    "image.fp-mode",
    "warning",
    "The floating-point mode changed",
    "Fast-math flags, contraction and the handling of denormals change results with no change in "
    "the source. A device link or a new compiler can switch them.",
    "Compare numerical results, and pin the mode with explicit options.",
)
def fp_mode(analysis: Analysis) -> Iterator[Hit]:
    def delta(old: tuple[str, ...], new: tuple[str, ...]) -> str:
        signed = [f"+{word}" for word in new if word not in old] + [
            f"-{word}" for word in old if word not in new
        ]
        return f"floating-point mode {' '.join(signed)} in"

    def differences(link: ImageLink) -> Iterator[Difference]:
        if link.old.fp_mode != link.new.fp_mode and _comparable(link):
            yield "floating-point mode", list(link.old.fp_mode), list(link.new.fp_mode)

    yield from _per_image(analysis, differences, lambda d: Cause("image", before=delta(d[1], d[2])))
    yield from across_targets(
        Hit(
            Cause("kernel", before=delta(old.fp_mode, new.fp_mode)),
            kernel_change(pair, new.name, list(old.fp_mode), list(new.fp_mode), [target]),
        )
        for pair, table in analysis.device_tables()
        for target, (old, a), (new, b) in table.kernel_links
        if old.fp_mode != new.fp_mode and a.format == b.format
    )
    yield from postlink.fp_options(analysis)


def _pooled(
    analysis: Analysis, items: Callable[[list[Image]], dict[str, Value]]
) -> Iterator[tuple[Pair, DeviceTable, str, str, Value, Value]]:
    """What differs in something gathered over all images of a target, however they are split."""
    for pair, table in analysis.device_tables():
        if not (pair.old.whole("kernels") and pair.new.whole("kernels")):
            continue
        for target in table.targets:
            old, new = table.old.images[target], table.new.images[target]
            if {image.format for image in old} == {image.format for image in new}:
                before, after = items(old), items(new)
                for key in sorted(before.keys() | after.keys()) if before != after else ():
                    if before.get(key) != after.get(key):
                        yield pair, table, target, key, before.get(key), after.get(key)


def _unresolved(images: list[Image]) -> dict[str, Value]:
    # The device link has resolved what its relocatable inputs lack.
    linked = [image for image in images if not image.relocatable] or images
    names = {name for image in linked for name in image.undefined}
    if names:
        names.difference_update(*(image.defined for image in images))
    return dict.fromkeys(map(stable, names), "undefined")


@rule(
    "image.unresolved",
    "warning",
    "A device function is newly undefined",
    "The link succeeds all the same, and the program fails when the driver builds the image. "
    "Builtins that the driver supplies are not reported.",
    "Link in the library that defines it, or mark the definition SYCL_EXTERNAL.",
)
def unresolved(analysis: Analysis) -> Iterator[Hit]:
    yield from across_targets(
        Hit(
            Cause("device function", "newly undefined"),
            kernel_change(pair, name, None, new, [target]),
        )
        for pair, _, target, name, _, new in _pooled(analysis, _unresolved)
        if new and not is_builtin(name)
    )
    yield from postlink.undefined_functions(analysis)


@rule(
    "image.regrouped",
    "info",
    "The same kernels are split into other images",
    "The split mode or a kernel's requirements changed. More images mean a shorter wait for the "
    "first kernel, and a larger library.",
    "Nothing needs doing. A build log shows whether -split changed.",
)
def regrouped(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        if not (pair.old.whole("kernels") and pair.new.whole("kernels")):
            continue
        uses = Counter(
            (link.target, side, id(link[side])) for link in table.image_links for side in (1, 2)
        )
        shuffled = {target for (target, _, _), count in uses.items() if count > 1}
        for target in table.targets:
            old, new = table.old.images[target], table.new.images[target]
            # Images that hold no kernel, or only a second copy of one, come and go unseen otherwise.
            spare = (
                (target, side, id(image)) not in uses
                and all(stable(kernel.name) in other.kernels[target] for kernel in image.kernels)
                for side, images, other in ((1, old, table.new), (2, new, table.old))
                for image in images
            )
            if target in shuffled or any(spare):
                cause = Cause(
                    before=f"kernels regrouped: {counted(len(old), 'image')} -> {len(new):,}"
                )
                yield Hit(cause, Change(pair.path, target, len(old), len(new), target))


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
        for image in images
        for key, noun in (("capabilities", "capability"), ("extensions", "extension"))
        for item in image.facts.get(key, ())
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
    if old.facts != new.facts and _comparable(link):
        skipped = ("capabilities", "extensions", "command", *_PACKAGING)
        if old.properties:
            skipped += ("specialization constants",)
        for values, image, other in ((before, old, new), (after, new, old)):
            values |= {
                key: value
                for key, value in image.facts.items()
                if key not in skipped and (key in other.facts or old.container == new.container)
            }
    for key in sorted(before.keys() | after.keys()):
        if before.get(key) != after.get(key):
            yield key, before.get(key), after.get(key)


def _kernel_metadata(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for target, (old, a), (new, b) in table.kernel_links:
            if old.facts != new.facts and a.format == b.format:
                for key in sorted(old.facts.keys() | new.facts.keys()):
                    if (was := old.facts.get(key)) != (now := new.facts.get(key)):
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
    def pooled() -> Iterator[Hit]:
        for pair, table, target, key, old, new in _pooled(analysis, _symbol_properties):
            if all(
                any(i.properties for i in side.images[target]) for side in (table.old, table.new)
            ):
                name, _, symbol = key.partition(": ")
                yield Hit(
                    Cause("entry", f"of {name} changed"),
                    kernel_change(pair, symbol, old, new, [target]),
                )
        for pair, _, target, key, old, new in _pooled(analysis, _listed_facts):
            yield Hit(
                Cause("SPIR-V feature", "came or went"), Change(pair.path, key, old, new, target)
            )
        for pair, _, target, name, old, new in _pooled(analysis, _defined):
            cause = Cause(
                "device symbol", "now defined (linked in)" if new else "no longer defined"
            )
            yield Hit(cause, kernel_change(pair, name, old, new, [target]))
        for pair, _, target, name, old, new in _pooled(analysis, _unresolved):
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

    yield from _per_image(analysis, _metadata, _plainly)
    yield from across_targets(_kernel_metadata(analysis))
    yield from across_targets(pooled())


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

    yield from _per_image(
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
        same_names = kernel_keys(link.old) == kernel_keys(link.new)
        if (
            link.old.sha256 != link.new.sha256
            and same_names
            and link.old.format == link.new.format != "properties"
        ):
            yield "code", "old bytes", "new bytes"

    return _per_image(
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

    return _per_image(analysis, differences, _plainly)
