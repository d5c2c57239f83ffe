"""Which GPUs are served."""

from collections.abc import Iterator

from offscope.diff import coverage
from offscope.diff.analysis import Analysis
from offscope.diff.device import DeviceTable, Side
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules.common import kernel_display
from offscope.model import Value
from offscope.names.text import counted, natural


def _totals(side: Side, target: str) -> Value:
    images = side.images[target]
    size = sum(image.size for image in images)
    return {"images": len(images), "kernels": len(side.kernels[target]), "size": size}


def _served(table: DeviceTable, target: str, ways: list[tuple[str, ...]]) -> tuple[bool, str]:
    """Whether other code runs all of the target's surviving kernels on its GPUs, and which."""
    needed = {table.successor(key) for key in table.old.kernels[target]} & table.new.names.keys()
    left, used = set(needed), []
    for way in ways:
        has = {key for key in left if all(key in table.new.kernels[name] for name in way)}
        if has or not needed:
            used += [
                f"{name} (JIT)"
                if name.startswith("compute_") or coverage.is_fallback(name)
                else name
                for name in way
            ]
            left -= has
            if not left:
                return True, f"still served by {', '.join(used)}"
    if used:
        return False, f"{', '.join(used)} serves it, but lacks {counted(len(left), 'kernel')}"
    return False, "no code is left that runs there"


@rule(
    "target.removed",
    "breaking",
    "A GPU architecture was dropped",
    "The library loads as before, but every kernel launch on that GPU fails. It is a warning where "
    "compatible code, or PTX or SPIR-V for the JIT, still serves it.",
    "Build for it again, or announce the end of support and accept the removal.",
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    lost = Cause("target", "removed, with no code left for those GPUs")
    served = Cause("target", "removed, but still served by other code", severity="warning")
    for pair, table in analysis.device_tables():
        if not pair.new.whole("images"):
            continue
        old, new = table.old, table.new
        for target in old.targets:
            if target not in new.images and target not in ("", "unknown"):
                covered, why = _served(table, target, coverage.servers(target, new.targets))
                if covered and (gpus := coverage.stranded(target, new.targets)):
                    covered, why = False, f"it was all that ran on {', '.join(gpus)}"
                if target.startswith("lto_") and new.targets:
                    covered, why = True, "only input to link-time optimisation"
                change = Change(pair.path, target, _totals(old, target), None, detail=why)
                yield Hit(served if covered else lost, change)
            elif new.devices(target):
                for device in sorted(old.devices(target) - new.devices(target), key=natural):
                    covered, why = _served(table, target, coverage.servers(target, new.targets))
                    if not covered and all("generic IR" in i.facts for i in new.images[target]):
                        covered, why = True, "still served by the IR in the archive (JIT)"
                    change = Change(pair.path, device, "device", None, target, detail=why)
                    yield Hit(served if covered else lost, change)


@rule(
    "target.fallback-lost",
    "warning",
    "No PTX or SPIR-V is left",
    "Native code runs only on the GPUs that it was built for. Without a portable form, the next "
    "generation cannot run the library at all.",
    "Add PTX for the newest architecture (code=compute_XY), or the spir64 target.",
)
def fallback_lost(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        if not pair.new.whole("images") or not table.new.targets:
            continue
        # PTX is no fallback for SPIR-V's GPUs, nor the other way round.
        left = {target[:4] for target in table.new.targets if coverage.is_fallback(target)}
        for target in table.old.targets:
            if coverage.is_fallback(target) and target[:4] not in left:
                form = "PTX" if target.startswith("compute_") else "SPIR-V"
                yield Hit(
                    Cause(before=f"no {form} is left for future GPUs"),
                    Change(pair.path, target, form, None),
                )


def _untargeted(side: Side) -> dict[str, str]:
    images = [image for image in side.images.get("", ()) if image.facts.get("sycl-target") == ""]
    names = (k.name for i in images for k in i.kernels)
    return dict.fromkeys(names, "kernel") or dict.fromkeys((i.sha256[:12] for i in images), "image")


@rule(
    "target.empty",
    "warning",
    "An image has no `sycl-target`",
    "The runtime does not fall back on the triple, so no adapter is expected to load the image.",
    "Set sycl-target for every entry of the container.",
    alone=True,
)
def empty(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if any(not image.target for image in pair.new.images):
            before = _untargeted(pair.device.old)
            for name, noun in _untargeted(pair.device.new).items():
                if name not in before:
                    was = ", ".join(pair.device.old.targets_of(name)) or None
                    change = Change(pair.path, name, was, "", display=kernel_display(name))
                    yield Hit(
                        Cause(noun, "with no sycl-target, which no runtime will load"), change
                    )


@rule(
    "target.added",
    "info",
    "A GPU architecture was added",
    "The library serves more GPUs, and is larger. The report says if only some kernels have it.",
    "Nothing needs doing.",
)
def added(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("target", "added")
    for pair, table in analysis.device_tables():
        if not pair.old.whole("images"):
            continue
        old, new = table.old, table.new
        for target in new.targets:
            if target not in old.images and target not in ("", "unknown"):
                has, total = len(new.kernels[target]), len(new.names)
                partial = f"for only {has:,} of {counted(total, 'kernel')}" if has < total else None
                yield Hit(
                    cause, Change(pair.path, target, None, _totals(new, target), detail=partial)
                )
            elif old.devices(target):
                for device in sorted(new.devices(target) - old.devices(target), key=natural):
                    yield Hit(cause, Change(pair.path, device, None, "device", target))
