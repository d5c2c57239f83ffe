"""Targets that went, and what that does to the GPUs that ran their code."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.gpus import GpuChange, LibraryChange
from offscope.diff.result import Severity
from offscope.diff.rule import Cause, Detail, Hit, Rank, rule
from offscope.diff.tables.device import DeviceTable
from offscope.diff.tables.device_code import TargetCode
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, differing
from offscope.model import Image, Value
from offscope.names.targets import Form, parse_target
from offscope.platforms.gpus import intel, side_files
from offscope.platforms.gpus.device_code import GENERIC_IR, NAMELESS, devices_of, vendor_of
from offscope.platforms.gpus.launch import Machine, Refusal
from offscope.platforms.knowledge.gpus import Gpu, Vendor, all_gpus


class Fate(Enum):
    """What the GPUs that ran a target's code are left with."""

    NO_CODE = auto()
    OTHER_CODE = auto()  # the JIT, or code for an older GPU
    AS_GOOD = auto()
    UNKNOWN = auto()


class TargetRemoved(Cause, frozen=True):
    fate: Fate
    is_only_a_lost_fallback: bool = False  # which `target.fallback-lost` reports

    @property
    def rank(self) -> Rank:
        return Rank.QUIET if self.is_only_a_lost_fallback else Rank.LEADING

    @property
    def severity(self) -> Severity:
        if self.fate is Fate.NO_CODE:
            return "breaking"
        return "info" if self.fate is Fate.AS_GOOD else "warning"


class GpuStopped(Cause, frozen=True):
    """A library fails on a GPU, although it lost no target, kernel or file."""

    rank = Rank.LEADING


class Ground(Enum):
    """Why a target's fate is what it is, where no GPUs can be named for it."""

    NO_GPU_RAN_IT = auto()
    ONLY_COMPILER_INPUT = auto()
    ONLY_NATIVE_CODE_LEFT = auto()
    SPIRV_MAY_HAVE_RUN = auto()
    NOT_IN_TABLES = auto()
    UNKNOWN_ENTRY = auto()
    SPIRV_LEFT = auto()


class Effect(Detail, frozen=True):
    fate: Fate
    gpus: tuple[Gpu, ...] = ()  # those that have this fate
    short: tuple[Gpu, ...] = ()  # those that lose only some kernels
    kernels: int = 0  # the most that one of those loses
    fallbacks: tuple[tuple[str, bool], ...] = ()  # each target, and whether it is native code
    ground: Ground | None = None


class StoppedBy(Detail, frozen=True):
    gpu: Gpu
    refusal: Refusal


def totals(code: TargetCode) -> Value:
    return {"images": len(code.indexed), "kernels": len(code.kernels), "size": code.size}


def _gpus(changes: Iterable[GpuChange]) -> tuple[Gpu, ...]:
    return tuple(dict.fromkeys(change.gpu for change in changes))


def _effect(target: str, users: list[GpuChange]) -> Effect:
    """What the loss of a target does to the GPUs that ran kernels from it."""
    sure = [change for change in users if not change.in_doubt]
    dead = [change for change in sure if change.lost_all]
    short = [c for c in sure if not c.lost_all and not c.lost.isdisjoint(c.ran_from(target))]
    if dead or short:
        count = max((len(change.lost & change.ran_from(target)) for change in short), default=0)
        return Effect(Fate.NO_CODE, _gpus(dead), _gpus(short), count)
    if doubtful := [change for change in users if change.in_doubt]:
        return Effect(Fate.UNKNOWN, _gpus(doubtful))
    worse = {}
    for change in users:
        ran, best = change.ran_from(target), change.best_from(target)
        fallbacks = {chosen for key, chosen in change.fallen_back.items() if key in ran}
        # Its kernels may have gone with it, in a library that has other kernels for each GPU.
        if not fallbacks and best and max(change.new.runs_from).fit < best:
            fallbacks = {max(change.new.runs_from)}
        if fallbacks:
            worse[change.gpu] = min(fallbacks)
    if worse:
        code = sorted({(chosen.target, chosen.fit.native) for chosen in worse.values()})
        return Effect(Fate.OTHER_CODE, tuple(worse), fallbacks=tuple(code))
    return Effect(Fate.AS_GOOD, ground=None if users else Ground.NO_GPU_RAN_IT)


def _removal(changes: Changes, pair: Pair, name: str) -> Effect:
    table, target, vendor = pair.device, parse_target(name), vendor_of(name)
    if vendor is None:
        return _outside_the_model(name, table)
    libraries = changes.libraries_with(pair)
    if not any(library.old.images for library in libraries):
        return Effect(Fate.AS_GOOD, ground=Ground.NO_GPU_RAN_IT)  # It had no kernel to launch.
    users = [change for change in changes.gpus_of(pair) if change.ran_from(name)]
    if not any(vendor in library.new.by_vendor for library in libraries):
        return Effect(Fate.NO_CODE, _gpus(users))
    if target.form in (Form.LTO, Form.TILE):
        return Effect(Fate.OTHER_CODE, ground=Ground.ONLY_COMPILER_INPUT)
    effect = _effect(name, users)
    if effect.fate is Fate.UNKNOWN and target.form is Form.SPIRV:
        return Effect(Fate.NO_CODE, ground=Ground.ONLY_NATIVE_CODE_LEFT)
    if not users and target.form is Form.SPIRV and any(map(_had_unserved_gpus, libraries)):
        return Effect(Fate.UNKNOWN, ground=Ground.SPIRV_MAY_HAVE_RUN)
    if effect.fate is Fate.AS_GOOD and not all(map(_is_known, table.old.targets[name].images)):
        return Effect(Fate.UNKNOWN, ground=Ground.NOT_IN_TABLES)
    return effect


def _had_unserved_gpus(library: LibraryChange) -> bool:
    """`runs` assumes that SYCL tries no SPIR-V beside code that names no GPU, but nobody knows."""
    old = library.old
    gpus = (gpu for gpu in old.gpus() if gpu.vendor is Vendor.INTEL)
    return any(not old.launch(Machine(gpu)).with_code for gpu in gpus)


def _is_known(image: Image) -> bool:
    target = parse_target(image.target)
    if target.form is Form.INTEL:
        return bool(devices := devices_of(image)) and all(map(intel.built_for, devices))
    name = target.processor or "sm_{}{}".format(*target.capability)
    return target.portable or any(name in (g.target, g.generic, *g.aliases) for g in all_gpus())


def _outside_the_model(name: str, table: DeviceTable) -> Effect:
    """Code for a CPU or an FPGA, or shaders."""
    if name.startswith("kind"):
        return Effect(Fate.UNKNOWN, ground=Ground.UNKNOWN_ENTRY)
    fallback = table.new.targets.get("spir64") if name.startswith("spir64") else None
    needed = {table.successor(key) for key in table.old.targets[name].kernels}
    if fallback and needed & table.new.names.keys() <= fallback.kernels.keys():
        return Effect(Fate.OTHER_CODE, ground=Ground.SPIRV_LEFT)
    return Effect(Fate.NO_CODE)


def lost_fallbacks(changes: Changes, pair: Pair) -> list[str]:
    """The portable targets that went, if none of their form is left."""
    table = pair.device
    if not pair.new.whole("images") or not table.new.targets:
        return []
    # Another file of the same library may hold it.
    libraries = (library.new for library in changes.libraries_with(pair))
    targets = {*table.new.targets, *(image.target for own in libraries for image in own.images)}
    # PTX is no fallback for SPIR-V's GPUs, nor the other way round.
    left = {target.form for target in map(parse_target, targets) if target.portable}
    before = map(parse_target, table.old.targets)
    return [target.name for target in before if target.portable and target.form not in left]


def _removed_from(changes: Changes, pair: Pair) -> Iterator[Hit]:
    targets, fallbacks = pair.device.targets, lost_fallbacks(changes, pair)
    for name, row in targets.items():
        if row.new is None and parse_target(name).form is not Form.NONE:
            effect = _removal(changes, pair, name)
            cause = TargetRemoved(effect.fate, effect.fate is Fate.AS_GOOD and name in fallbacks)
            yield Hit(cause, pair.path, name, old=totals(row.item), rows=(row,), detail=effect)
    for kept, found in differing(targets.values(), Aspect.DEVICE):
        if not found.old:
            continue
        device, target = found.key, kept.new.name
        effect = Effect(Fate.UNKNOWN, ground=Ground.NOT_IN_TABLES)
        if device == GENERIC_IR or intel.built_for(device):
            effect = _effect(target, [c for c in changes.gpus_of(pair) if c.ran_on(device, target)])
        hit = Hit(TargetRemoved(effect.fate), pair.path, device, old="device", detail=effect)
        yield replace(hit, rows=(kept,), targets=(target,))


def _is_reported_elsewhere(change: GpuChange, library: LibraryChange) -> bool:
    """Whether a file that went, or a kernel that lost its code, is the cause of a GPU's failure."""
    if change.lacks_side_file:
        gone = (pair.old for pair in library.side_files if not pair.new.path)
        return any(side_files.is_for(file, change.gpu.target) for file in gone)
    for pair in library.members:
        used = (image for image in pair.old.images if change.ran_from(image.target))
        if any(used) and (not pair.new.path or (pair.changed and change.lost - {NAMELESS})):
            return True
    return False


@rule(
    "target.removed",
    "breaking",
    "A GPU architecture was dropped",
    "The library loads as before, but kernel launches on the GPUs that are named fail. It is a "
    "warning where they fall back on the JIT or on older code, or where offscope's tables lack the "
    "target, and information where no GPU is worse off.",
    "Build for it again, or announce the end of support and accept the removal.",
)
def removed(changes: Changes) -> Iterator[Hit]:
    named: dict[Pair, set[Gpu]] = defaultdict(set)
    for pair, _ in changes.device_tables():
        if pair.new.whole("images"):
            for hit in _removed_from(changes, pair):
                if isinstance(hit.detail, Effect) and hit.detail.fate is Fate.NO_CODE:
                    named[pair].update(hit.detail.gpus)
                yield hit
    # Whatever the reason, the gate must not pass a GPU for which `runs` goes to "fails".
    for library in changes.libraries:
        for change in library.gpus:
            refusal, gpu = change.new.refusal, change.gpu
            if not (refusal and change.fails_now) or any(gpu in named[p] for p in library.members):
                continue
            if not _is_reported_elsewhere(change, library):
                path, detail = library.new.members[0].path, StoppedBy(gpu, refusal)
                yield Hit(GpuStopped(), path, gpu.full_target, old="device", detail=detail)
