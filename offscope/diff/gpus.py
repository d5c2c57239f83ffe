"""How each GPU fares with the new file, against the old one."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from offscope.answers.running.libraries import Library
from offscope.diff.tables.device import DeviceTable
from offscope.model import File
from offscope.names.targets import parse_target
from offscope.platforms.gpus.launch import Answer, Fit, Machine, Way
from offscope.platforms.knowledge.drivers import Floor, branch
from offscope.platforms.knowledge.gpus import Gpu, Vendor


class GpuChange:
    """Kernels go by their keys in the old file."""

    def __init__(self, old: Answer, new: Answer, table: DeviceTable, whole: bool) -> None:
        self.gpu, self.old, self.new, self._table = old.machine.gpu, old, new, table
        # Where kernels went unread, only a GPU that has no image at all is known to lose.
        self._whole = whole

    def _now(self, keys: set[str]) -> set[str]:
        """Kernels of the new file, under their old keys."""
        earlier = self._table.predecessors
        return {earlier.get(key, key) for key in keys} if earlier else keys

    @property
    def in_doubt(self) -> bool:
        refusal = self.new.refusal
        return refusal is not None and not refusal.certain

    @property
    def lost_all(self) -> bool:
        return bool(self.old.with_code) and not self.new.with_code

    @property
    def is_new(self) -> bool:
        return bool(self.new.with_code) and not self.old.with_code

    @cached_property
    def lost(self) -> set[str]:
        """The kernels that it ran, and that only other GPUs keep."""
        if not self._whole:
            return set()
        gone = self.old.with_code - self._now(self.new.with_code)
        return {key for key in gone if self._table.successor(key) in self._table.new.names}

    @cached_property
    def fallen_back(self) -> dict[str, Way]:
        """The kernels that it now has to compile, or takes from older code, with that code."""
        found: dict[str, Way] = {}
        for before, keys in self.old.ways.items():
            kept = [self._now(k) for way, k in self.new.ways.items() if way.fit >= before.fit]
            for way, now in sorted(self.new.ways.items()):
                if way.fit < before.fit:
                    found |= dict.fromkeys((keys & self._now(now)).difference(*kept), way)
        return found if self._whole else {}

    @cached_property
    def newly_split(self) -> set[str]:
        """Kernels of several fatbins, of which one has newly no code for it."""
        return (
            self.new.without_code & self.new.with_code & self.old.with_code
        ) - self.old.without_code

    def copies_did_not_grow(self, key: str) -> bool:
        """A copy in a new fatbin, which is built for other GPUs, takes nothing from this one."""
        was, now = (side.copies[key] for side in (self.old, self.new))
        return now <= was

    def lacks(self, key: str) -> bool:
        return key in self.new.without_code and key not in self.new.with_code

    def ran_from(self, target: str) -> set[str]:
        return set().union(*(keys for way, keys in self.old.ways.items() if way.target == target))

    def best_from(self, target: str) -> Fit | None:
        return max((way.fit for way in self.old.ways if way.target == target), default=None)

    @property
    def raised(self) -> tuple[Floor | None, Floor] | None:
        was, now = self.old.floor, self.new.floor
        if not (now and self.old.with_code and self.new.with_code):
            return None
        if was and (now.version <= was.version or branch(now.version) == branch(was.version)):
            return None
        # Without a floor to compare, it may only be that the old file did not show its own.
        return (was, now) if was or self.gpu.vendor is Vendor.AMD else None


def gpu_changes(old: File, new: File, table: DeviceTable) -> list[GpuChange]:
    """For each GPU that had or has code. Nothing, if images of the new file went unread."""
    if not new.whole("images"):
        return []
    before, after = Library(old), Library(new)
    gpus = [gpu for gpu in dict.fromkeys((*before.gpus(), *after.gpus())) if after.fits_host(gpu)]
    stated = {
        (target.processor, feature[:-1])
        for target in map(parse_target, table.targets)
        for feature in target.features
    }
    found = []
    for gpu in (variant for plain in gpus for variant in _settings(plain, stated)):
        machine = Machine(gpu)
        # If this GPU's only hope was SPIR-V beside AOT code, losing the SPIR-V is still a loss.
        if gpu.vendor is Vendor.INTEL and not before.answer(machine).with_code:
            machine = Machine(gpu, tries_spirv=True)
        was, now = before.answer(machine), after.answer(machine)
        if was.with_code or (now.with_code and old.whole("images")):
            found.append(GpuChange(was, now, table, old.whole("kernels") and new.whole("kernels")))
    return found


def _settings(gpu: Gpu, stated: set[tuple[str, str]]) -> Iterator[Gpu]:
    """An AMD GPU in each of the settings that some code of either file tells apart."""
    variants: list[tuple[str, ...]] = [()]
    for feature in ("sramecc", "xnack"):
        if (gpu.target, feature) in stated or (gpu.generic, feature) in stated:
            variants = [(*others, feature + sign) for others in variants for sign in "-+"]
    return (replace(gpu, features=features) for features in variants)
