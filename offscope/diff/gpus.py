"""How each GPU fares with the new library, against the old one. Both sides are what `runs` says."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from offscope.answers.answers import Answers
from offscope.answers.running.libraries import Library
from offscope.answers.running.survey import GpuAnswer, for_every_gpu
from offscope.diff.changes import Changes
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row
from offscope.model import File
from offscope.names.targets import parse_target
from offscope.platforms.gpus import intel
from offscope.platforms.gpus.device_code import GENERIC_IR
from offscope.platforms.gpus.launch import ChosenCode, Fit, Launch, Machine
from offscope.platforms.knowledge.drivers import Floor, branch
from offscope.platforms.knowledge.gpus import Gpu, Vendor


class LibraryChange:
    """`members` and `side_files` are the pairs of the files that count for it on either side."""

    def __init__(
        self, old: Library, new: Library, members: list[Pair], side_files: list[Pair]
    ) -> None:
        self.old, self.new, self.members, self.side_files = old, new, members, side_files
        self.kernels_whole = all(p.old.whole("kernels") and p.new.whole("kernels") for p in members)

    @cached_property
    def predecessors(self) -> dict[str, str]:
        """The old key of each kernel that was renamed, by its new key."""
        tables = (pair.device for pair in self.members if pair.changed)
        return {new: old for table in tables for new, old in table.predecessors.items()}

    def under_old_keys(self, keys: set[str]) -> set[str]:
        earlier = self.predecessors
        return {earlier.get(key, key) for key in keys} if earlier else keys

    @cached_property
    def kernels_left(self) -> set[str]:
        """Those that the new library has for any target."""
        return self.under_old_keys(self.new.kernel_keys)

    @cached_property
    def gpus(self) -> list["GpuChange"]:
        """For each GPU that had or has code. Nothing, if images of the new library went unread."""
        if not all(pair.new.whole("images") for pair in self.members):
            return []
        old, new = self.old, self.new
        old_is_whole = all(pair.old.whole("images") for pair in self.members)
        targets = {image.target for library in (old, new) for image in library.images}
        stated = {
            (target.processor, feature[:-1])
            for target in map(parse_target, targets)
            for feature in target.features
        }
        found = []
        for plain in filter(new.fits_host, dict.fromkeys((*old.gpus(), *new.gpus()))):
            for machine in map(Machine, _settings(plain, stated)):
                was, now = old.launch(machine), new.launch(machine)
                if was.with_code or (now.with_code and old_is_whole):
                    found.append(GpuChange(was, now, self))
        return found


class GpuChange:
    """Kernels go by their keys in the old library."""

    def __init__(self, old: Launch, new: Launch, library: LibraryChange) -> None:
        self.gpu, self.old, self.new, self.library = old.machine.gpu, old, new, library
        self._now = library.under_old_keys
        # Where kernels went unread, only a GPU that has no image at all is known to lose.
        self._whole = library.kernels_whole

    @property
    def in_doubt(self) -> bool:
        """A library that has no device code left is sure not to run."""
        refusal = self.new.refusal
        return refusal is not None and not refusal.certain and bool(self.library.new.images)

    @property
    def fails_now(self) -> bool:
        return self.lost_all and not self.in_doubt

    @property
    def lacks_side_file(self) -> bool:
        return any(refusal.no_side_file for refusal in self.new.refused)

    @cached_property
    def newly_stopped(self) -> set[str]:
        """Kernels that do no work on it now, and that either did before or are new."""
        return self._now(self.new.missing) - self.old.missing if self.old.with_code else set()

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
        return gone & self.library.kernels_left

    @cached_property
    def fallen_back(self) -> dict[str, ChosenCode]:
        """The kernels that it now has to compile, or takes from older code, with that code."""
        found: dict[str, ChosenCode] = {}
        for before, keys in self.old.runs_from.items():
            kept = [
                self._now(k) for chosen, k in self.new.runs_from.items() if chosen.fit >= before.fit
            ]
            for chosen, now in sorted(self.new.runs_from.items()):
                if chosen.fit < before.fit:
                    found |= dict.fromkeys((keys & self._now(now)).difference(*kept), chosen)
        return found if self._whole else {}

    @cached_property
    def newly_split(self) -> set[str]:
        """The kernels that several fatbins hold, of which one now has no code for this GPU."""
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
        return set().union(
            *(keys for chosen, keys in self.old.runs_from.items() if chosen.target == target)
        )

    def ran_on(self, device: str, target: str) -> bool:
        """Whether it may have run the part of an Intel target that is for this device."""
        if device == GENERIC_IR:
            return any(code.target == target and not code.fit.native for code in self.old.runs_from)
        return bool(self.old.runs_from) and intel.serves(device, self.gpu)

    def best_from(self, target: str) -> Fit | None:
        return max(
            (chosen.fit for chosen in self.old.runs_from if chosen.target == target), default=None
        )

    @property
    def raised(self) -> tuple[Floor | None, Floor] | None:
        was, now = self.old.floor, self.new.floor
        if not (now and self.old.with_code and self.new.with_code):
            return None
        if was and (now.version <= was.version or branch(now.version) == branch(was.version)):
            return None
        # Without a floor to compare, it may only be that the old file did not show its own.
        return (was, now) if was or self.gpu.vendor is Vendor.AMD else None


def library_changes(old: Answers, new: Answers, pairs: list[Pair]) -> Iterator[LibraryChange]:
    """A library of which no file changed, came, went or moved runs as it did."""
    by_old = {pair.old.path: pair for pair in pairs}
    by_new = {pair.new.path: pair for pair in pairs}

    def pairs_with(olds: Sequence[File], news: Sequence[File]) -> list[Pair]:
        found = [by_old[file.path] for file in olds] + [by_new[file.path] for file in news]
        return list(dict.fromkeys(found))

    libraries: dict[tuple[Library, Library], None] = {}
    for pair in pairs:
        if pair.has_device_code:
            before, after = (
                old.running.libraries_with(pair.old),
                new.running.libraries_with(pair.new),
            )
            # A kpack file that libraries load leaves the pairing to them.
            if not any(library.file.kpack for library in (*before, *after)) or pair.new.is_module:
                libraries[before[0], after[0]] = None
    for was, now in libraries:
        members, side_files = (
            pairs_with(was.members, now.members),
            pairs_with(was.beside, now.beside),
        )
        involved = *members, *side_files
        # A file that could not be listed may well be there.
        if not new.build.whole and not all(pair.new.path for pair in involved):
            continue
        if any(p.changed or not p.both or p.old.folder != p.new.folder for p in involved):
            yield LibraryChange(was, now, members, side_files)


def gpu_table(changes: Changes) -> Iterator[tuple[str, Row[GpuAnswer]]]:
    """What `runs` says of each library and GPU on either side, with the library's new path.

    `runs` leaves out a second copy of a library. Here it answers if its counterpart is no copy,
    since that would otherwise seem to have gained or lost every GPU.
    """

    def by_path(libraries: list[Library], moved: dict[str, str]) -> dict[str, Library]:
        return {moved.get(own.file.path, own.file.path): own for own in libraries}

    def answers(library: Library | None) -> dict[str, GpuAnswer]:
        found = for_every_gpu(library) if library else []
        return {answer.launch.machine.gpu.target: answer for answer in found}

    new, new_copies = (
        by_path(changes.new.running.libraries, {}),
        by_path(changes.new.running.copies, {}),
    )
    old, old_copies = {}, {}
    if changes.old:
        old = by_path(changes.old.running.libraries, changes.new_paths)
        old_copies = by_path(changes.old.running.copies, changes.new_paths)
    for path in new | old:
        before = answers(old.get(path) or old_copies.get(path))
        after = answers(new.get(path) or new_copies.get(path))
        for target in after | before:
            yield path, Row(before.get(target), after.get(target))


def _settings(gpu: Gpu, stated: set[tuple[str, str]]) -> Iterator[Gpu]:
    """An AMD GPU in each of the settings that some code of either library tells apart."""
    variants: list[tuple[str, ...]] = [()]
    for feature in ("sramecc", "xnack"):
        if (gpu.target, feature) in stated or (gpu.generic, feature) in stated:
            variants = [(*others, feature + sign) for others in variants for sign in "-+"]
    return (replace(gpu, features=features) for features in variants)
