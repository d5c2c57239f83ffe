"""Targets that came, portable code that went, and the driver that a GPU needs."""

from collections.abc import Iterator

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.gpus import GpuChange
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.rules.target_removals import lost_fallbacks, totals
from offscope.diff.tables.device_code import DeviceCode, TargetCode
from offscope.diff.tables.row import Aspect, differing
from offscope.grouping import grouped
from offscope.model import File
from offscope.names.display import kernel_display
from offscope.names.targets import Form, parse_target
from offscope.platforms.gpus import intel
from offscope.platforms.knowledge.drivers import branch
from offscope.platforms.knowledge.gpus import Gpu, Vendor


class _Leading(Cause, frozen=True):
    rank = Rank.LEADING


class DriverRaised(_Leading, frozen=True):
    vendor: Vendor
    branch: str
    is_exact: bool  # else the first that will do is not known, and may be later
    why: str  # as the model of the runtime gave it; empty if there are several reasons


class FallbackLost(_Leading, frozen=True):
    form: str  # PTX or SPIR-V


class HostLinked(Cause, frozen=True):
    pass


class Untargeted(_Leading, frozen=True):
    is_kernel: bool  # else it is an image whose kernels are not known


class TargetAdded(_Leading, frozen=True):
    pass


class OnGpus(Detail, frozen=True):
    gpus: tuple[Gpu, ...]
    why: str = ""  # if the finding has several reasons


class SymbolsWithoutImage(Detail, frozen=True):
    pass


class Gain(Detail, frozen=True):
    gpus: tuple[Gpu, ...]  # those that had no code before
    kernels: int = 0  # that the target has
    total: int = 0  # that the file has


@rule(
    "driver.raised",
    "warning",
    "A GPU needs a newer driver or ROCm than before",
    "Machines that ran the old build fail with the new one until their driver is updated. The "
    "causes are a new major version of CUDA or HIP, newer PTX for a GPU that has no cubin, another way "
    "of packing the images, and for AMD a newer kind of code object.",
    "Build a cubin for those GPUs or use the older toolkit, or announce the new minimum.",
)
def driver_raised(changes: Changes) -> Iterator[Hit]:
    """One driver is one finding, however many reasons there are to need it."""
    for alike in grouped(_raised_drivers(changes), lambda item: item[1].subject).values():
        is_one_reason = len({cause for cause, _, _ in alike}) == 1
        for cause, hit, gpus in alike:
            if is_one_reason:
                yield replace(hit, detail=OnGpus(gpus))
            else:
                yield replace(hit, cause=replace(cause, why=""), detail=OnGpus(gpus, cause.why))


def _raised_drivers(changes: Changes) -> Iterator[tuple[DriverRaised, Hit, tuple[Gpu, ...]]]:
    for pair, _ in changes.device_tables():
        raised = [(change.gpu, *change.raised) for change in changes.gpus_of(pair) if change.raised]
        for rows in grouped(raised, lambda row: (row[2].version, row[2].cause)).values():
            vendor, now = rows[0][0].vendor, rows[0][2]
            was = min((old.version for _, old, _ in rows if old), default=None)
            lowest = branch(now.version)
            cause = DriverRaised(vendor, lowest, bool(now.sure), now.cause)
            subject = f"{vendor.driver_word} {lowest}{'' if now.sure else ' or later'}"
            hit = Hit(cause, pair.path, subject, old=branch(was) if was else None, new=lowest)
            yield cause, hit, tuple(gpu for gpu, _, _ in rows)


@rule(
    "target.fallback-lost",
    "warning",
    "No PTX or SPIR-V is left",
    "Native code runs only on the GPUs that it was built for. Without a portable form, the next "
    "generation cannot run the library at all.",
    "Add PTX for the newest architecture (code=compute_XY), or the spir64 target.",
)
def fallback_lost(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        for name in lost_fallbacks(changes, pair):
            form = "PTX" if parse_target(name).form is Form.PTX else "SPIR-V"
            yield Hit(FallbackLost(form), pair.path, name, old=form, rows=(table.targets[name],))


def _untargeted(side: DeviceCode) -> dict[str, Untargeted]:
    """Kernels by name, or else images by hash."""
    code = side.targets.get("") or TargetCode("")
    images = [image for image in code.images if image.facts.get("sycl-target") == ""]
    kernels = {kernel.name: Untargeted(is_kernel=True) for i in images for kernel in i.kernels}
    return kernels or {image.sha256[:12]: Untargeted(is_kernel=False) for image in images}


def _host_linked(file: File) -> bool:
    listed_symbols = any(
        section.name == ".tgtsym" and section.size > 1 for section in file.sections
    )
    has_images = any(image.model in ("sycl", "openmp") for image in file.images)
    return file.is_module and listed_symbols and not has_images and file.whole("images")


@rule(
    "target.empty",
    "warning",
    "SYCL code that no runtime will find",
    "An image has no `sycl-target`: the runtime does not fall back on the triple, so no adapter is "
    "expected to load it. Or a library has SYCL symbols and no image, because the host's linker "
    "made it: that drops the device code, and every launch fails.",
    "Set sycl-target for every entry of the container. Link with the SYCL compiler and -fsycl.",
    alone=True,
)
def empty(changes: Changes) -> Iterator[Hit]:
    for pair in changes.pairs:
        if _host_linked(pair.new) and not _host_linked(pair.old):
            yield Hit(HostLinked(), pair.path, pair.path, new="", detail=SymbolsWithoutImage())
        if any(not image.target for image in pair.new.images):
            table = pair.device
            before = _untargeted(table.old)
            for name, cause in _untargeted(table.new).items():
                if name not in before:
                    was = ", ".join(table.old.targets_of(name)) or None
                    rows = table.rows_of(name, [""])
                    yield Hit(cause, pair.path, name, was, "", kernel_display(name), rows)


def _gains_from(change: GpuChange, target: str) -> bool:
    return change.is_new and any(chosen.target == target for chosen in change.new.runs_from)


@rule(
    "target.added",
    "info",
    "A GPU architecture was added",
    "The library serves more GPUs, and is larger. The report says if only some kernels have it.",
    "Nothing needs doing.",
)
def added(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        if not pair.old.whole("images"):
            continue
        for name, row in table.targets.items():
            if row.old is None and parse_target(name).form is not Form.NONE:
                gpus = tuple(c.gpu for c in changes.gpus_of(pair) if _gains_from(c, name))
                gain = Gain(gpus, len(row.item.kernels), len(table.new.names))
                yield Hit(
                    TargetAdded(), pair.path, name, new=totals(row.item), rows=(row,), detail=gain
                )
        for kept, found in differing(table.targets.values(), Aspect.DEVICE):
            if found.new:
                served = Gain(intel.built_for(found.key))
                hit = Hit(TargetAdded(), pair.path, found.key, new="device", detail=served)
                yield replace(hit, rows=(kept,), targets=(kept.new.name,))
