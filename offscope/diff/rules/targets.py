"""Which GPUs are served."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from offscope.diff.analysis import UNOPENED, Analysis
from offscope.diff.gpus import GpuChange
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.device_code import DeviceCode, TargetCode
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, TableName, differing
from offscope.grouping import grouped
from offscope.model import File, Image, Value
from offscope.names.targets import Form, parse_target
from offscope.names.text import counted, listed, natural, size_text
from offscope.platforms.gpus import intel
from offscope.platforms.gpus.device_code import vendor_of
from offscope.platforms.knowledge.drivers import branch
from offscope.platforms.knowledge.gpus import all_gpus, named

_MOST_LINES = 3
_LOST = Cause("target", "removed, with no code left for those GPUs")
_SERVED = Cause("target", "removed, but still served by other code", severity="warning")
_HARMLESS = Cause("target", "removed, and no GPU is worse off", severity="info")
_UNKNOWN = Cause("target", "gone, with an unknown effect on GPUs", severity="warning")


def _by_gist(hits: Sequence[Hit], width: int) -> list[str]:
    groups = grouped(sorted(hits, key=lambda hit: natural(hit.subject)), lambda hit: hit.gist)
    if len(groups) > _MOST_LINES:
        # Every target must show. The products are in the summary, and in the full list.
        return [", ".join(dict.fromkeys(hit.subject for own in groups.values() for hit in own))]
    names = {g: ", ".join(dict.fromkeys(hit.subject for hit in own)) for g, own in groups.items()}
    return [f"{text}: {gist}" if gist else text for gist, text in names.items()]


def _with_totals(hit: Hit, width: int) -> str:
    totals, said = hit.old or hit.new, ""
    if isinstance(totals, dict):
        said = f"{counted(totals['kernels'], 'kernel')}, {size_text(totals['size'])}"
    return lines.without_values(hit, width, said)


_TARGETS = Look(_by_gist, _with_totals, TableName.TARGETS, Rank.LEADING, line_each=True)


def _totals(code: TargetCode) -> Value:
    return {"images": len(code.indexed), "kernels": len(code.kernels), "size": code.size}


class _Effect(NamedTuple):
    cause: Cause
    why: str


def _effect(target: str, users: list[GpuChange]) -> _Effect:
    """What the loss of a target does to the GPUs that ran kernels from it."""
    sure = [change for change in users if not change.in_doubt]
    dead = [change for change in sure if change.lost_all]
    short = [c for c in sure if not c.lost_all and not c.lost.isdisjoint(c.ran_from(target))]
    if dead or short:
        said = [named(change.gpu for change in dead)] if dead else []
        if short:
            count = max(len(change.lost & change.ran_from(target)) for change in short)
            said.append(f"{counted(count, 'kernel')} lost on {named(c.gpu for c in short)}")
        return _Effect(_LOST, "; ".join(said))
    if doubtful := [change for change in users if change.in_doubt]:
        return _Effect(_UNKNOWN, f"whether other code runs on {named(c.gpu for c in doubtful)}")
    worse = {}
    for change in users:
        ran, best = change.ran_from(target), change.best_from(target)
        ways = {way for key, way in change.fallen_back.items() if key in ran}
        # Its kernels may have gone with it, in a library that has other kernels for each GPU.
        if not ways and best and max(change.new.ways).fit < best:
            ways = {max(change.new.ways)}
        if ways:
            worse[change.gpu] = min(ways)
    if worse:
        code = {way.target + ("" if way.fit.native else " (JIT)") for way in worse.values()}
        return _Effect(_SERVED, f"still served by {listed(sorted(code))} on {named(worse)}")
    return _Effect(_HARMLESS, "other code serves its GPUs as well" if users else "no GPU ran it")


def _removal(pair: Pair, name: str) -> _Effect:
    table, target, vendor = pair.device, parse_target(name), vendor_of(name)
    if vendor is None:
        return _outside_the_model(name, table)
    if vendor not in map(vendor_of, table.new.targets):
        gpus = [change.gpu for change in pair.gpus if change.ran_from(name)]
        return _Effect(_LOST, named(gpus))
    if target.form in (Form.LTO, Form.TILE):
        return _Effect(_SERVED, "only input to a compiler, which a program may run itself")
    effect = _effect(name, [change for change in pair.gpus if change.ran_from(name)])
    if effect.cause is _UNKNOWN and target.form is Form.SPIRV:
        return _Effect(_LOST, "only code for certain GPUs is left")
    if effect.cause is _HARMLESS and not all(map(_is_known, table.old.targets[name].images)):
        return _Effect(_UNKNOWN, "offscope's tables lack it")
    return effect


def _is_known(image: Image) -> bool:
    target = parse_target(image.target)
    if target.form is Form.INTEL:
        return bool(image.devices) and all(map(intel.built_for, image.devices))
    name = target.processor or "sm_{}{}".format(*target.capability)
    return target.portable or any(name in (g.target, g.generic, *g.aliases) for g in all_gpus())


def _outside_the_model(name: str, table: DeviceTable) -> _Effect:
    """Code for a CPU or an FPGA, or shaders."""
    if name.startswith("kind"):
        return _Effect(_UNKNOWN, "an entry of an unknown kind")
    fallback = table.new.targets.get("spir64") if name.startswith("spir64") else None
    needed = {table.successor(key) for key in table.old.targets[name].kernels}
    if fallback and needed & table.new.names.keys() <= fallback.kernels.keys():
        return _Effect(_SERVED, "still served by spir64 (JIT)")
    return _Effect(_LOST, "")


@rule(
    "target.removed",
    "breaking",
    "A GPU architecture was dropped",
    "The library loads as before, but kernel launches on the GPUs that are named fail. It is a "
    "warning where they fall back on the JIT or on older code, or where offscope's tables lack the "
    "target, and information where no GPU is worse off.",
    "Build for it again, or announce the end of support and accept the removal.",
    _TARGETS,
)
def removed(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        if not pair.new.whole("images"):
            continue
        for name, row in table.targets.items():
            if row.new is None and parse_target(name).form is not Form.NONE and name != UNOPENED:
                cause, why = _removal(pair, name)
                old = _totals(row.item)
                yield Hit(cause, pair.path, name, old, None, rows=(row,), notes=(why,), gist=why)
        for kept, found in differing(table.targets.values(), Aspect.DEVICE):
            if found.old:
                target = kept.new.name
                users = [c for c in pair.gpus if intel.serves(found.key, c.gpu) and c.old.ways]
                cause, why = _effect(target, users)
                if not intel.built_for(found.key):
                    cause, why = _UNKNOWN, "offscope's tables lack it"
                hit = Hit(cause, pair.path, found.key, "device", None, notes=(why,), gist=why)
                yield replace(hit, rows=(kept,), targets=(target,))


@rule(
    "driver.raised",
    "warning",
    "A GPU needs a newer driver or ROCm than before",
    "Machines that ran the old build fail with the new one until their driver is updated. The "
    "causes are a new major version of CUDA, newer PTX for a GPU that has no cubin, another way "
    "of packing the images, and for AMD a newer kind of code object.",
    "Build a cubin for those GPUs or use the older toolkit, or announce the new minimum.",
    Look(folds.only_detail, lines.with_values, rank=Rank.LEADING),
)
def driver_raised(analysis: Analysis) -> Iterator[Hit]:
    for pair, _ in analysis.device_tables():
        raised = [(change.gpu, *change.raised) for change in pair.gpus if change.raised]
        for rows in grouped(raised, lambda row: (row[2].version, row[2].cause)).values():
            vendor, now = rows[0][0].vendor, rows[0][2]
            was = min((old.version for _, old, _ in rows if old), default=None)
            noun = vendor.driver_word
            least = branch(now.version) + ("" if now.sure else " or later")
            cause = Cause(before=f"the lowest {noun} rose to {least}: {now.cause}")
            notes = (f"on {named((gpu for gpu, _, _ in rows), 3)}",)
            old = branch(was) if was else None
            yield Hit(cause, pair.path, f"{noun} {least}", old, branch(now.version), notes=notes)


@rule(
    "target.fallback-lost",
    "warning",
    "No PTX or SPIR-V is left",
    "Native code runs only on the GPUs that it was built for. Without a portable form, the next "
    "generation cannot run the library at all.",
    "Add PTX for the newest architecture (code=compute_XY), or the spir64 target.",
    _TARGETS._replace(fold=folds.few(), line=lines.usual),
)
def fallback_lost(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        if not pair.new.whole("images") or not table.new.targets:
            continue
        # PTX is no fallback for SPIR-V's GPUs, nor the other way round.
        left = {target.form for target in map(parse_target, table.new.targets) if target.portable}
        for target in map(parse_target, table.old.targets):
            if target.portable and target.form not in left:
                form = "PTX" if target.form is Form.PTX else "SPIR-V"
                cause = Cause(before=f"no {form} is left for future GPUs")
                yield Hit(
                    cause, pair.path, target.name, form, None, rows=(table.targets[target.name],)
                )


def _untargeted(side: DeviceCode) -> dict[str, str]:
    """Kernels by name, or else images by hash, each with its noun."""
    code = side.targets.get("") or TargetCode("")
    images = [image for image in code.images if image.facts.get("sycl-target") == ""]
    kernels = {kernel.name: "kernel" for image in images for kernel in image.kernels}
    return kernels or {image.sha256[:12]: "image" for image in images}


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
    Look(folds.few(), lines.usual, TableName.KERNELS, Rank.LEADING),
    alone=True,
)
def empty(analysis: Analysis) -> Iterator[Hit]:
    for pair in analysis.pairs:
        if _host_linked(pair.new) and not _host_linked(pair.old):
            message = "linked by the host linker, which dropped its SYCL device code"
            note = "it has the section .tgtsym, and no image"
            cause = Cause(before=message, look=Look(folds.only_detail, lines.without_values))
            yield Hit(cause, pair.path, pair.path, None, "", notes=(note,))
        if any(not image.target for image in pair.new.images):
            table = pair.device
            before = _untargeted(table.old)
            for name, noun in _untargeted(table.new).items():
                if name not in before:
                    cause = Cause(noun, "with no sycl-target, which no runtime will load")
                    was = ", ".join(table.old.targets_of(name)) or None
                    rows = table.rows_of(name, [""])
                    yield Hit(cause, pair.path, name, was, "", lines.kernel_display(name), rows)


def _runs_from(change: GpuChange, target: str) -> bool:
    return any(way.target == target for way in change.new.ways)


@rule(
    "target.added",
    "info",
    "A GPU architecture was added",
    "The library serves more GPUs, and is larger. The report says if only some kernels have it.",
    "Nothing needs doing.",
    _TARGETS,
)
def added(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("target", "added")
    for pair, table in analysis.device_tables():
        if not pair.old.whole("images"):
            continue
        for name, row in table.targets.items():
            if row.old is None and parse_target(name).form is not Form.NONE and name != UNOPENED:
                has, total = len(row.item.kernels), len(table.new.names)
                said = [f"for only {has:,} of {counted(total, 'kernel')}"] if has < total else []
                gained = (c.gpu for c in pair.gpus if c.is_new and _runs_from(c, name))
                gist = "; ".join(filter(None, (named(gained), *said)))
                yield Hit(
                    cause,
                    pair.path,
                    name,
                    None,
                    _totals(row.item),
                    rows=(row,),
                    notes=(gist,),
                    gist=gist,
                )
        for kept, found in differing(table.targets.values(), Aspect.DEVICE):
            if found.new:
                yield Hit(
                    cause,
                    pair.path,
                    found.key,
                    None,
                    "device",
                    rows=(kept,),
                    targets=(kept.new.name,),
                )
