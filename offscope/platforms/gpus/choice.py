"""Follows a runtime through one file: which image it takes from each set, and whether that works."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from offscope.names.targets import Form
from offscope.names.text import listed, natural
from offscope.names.versions import Version
from offscope.platforms.gpus import cuda, hip, intel
from offscope.platforms.gpus.device_code import (
    AlikeSets,
    ImageSet,
    ImageTraits,
    VendorCode,
    calls_outside,
)
from offscope.platforms.gpus.launch import ChosenCode, Fit, Launch, Machine, Refusal
from offscope.platforms.knowledge.drivers import Floor, branch
from offscope.platforms.knowledge.gpus import Gpu, Vendor


class Runtime(Protocol):
    """What each vendor's module gives. `cuda.py` explains the functions."""

    MESSAGES: dict[str, str]

    def fit(self, image: ImageTraits, gpu: Gpu) -> Fit | None: ...
    def gate(self, image: ImageTraits) -> Floor | None: ...
    def floors(self, image: ImageTraits, gpu: Gpu, windows: bool) -> list[Floor | None]: ...
    def base_floors(self, code: VendorCode, gpu: Gpu) -> list[Floor | None]: ...
    def no_code(self, gpu: Gpu) -> tuple[str, str]: ...


RUNTIMES: dict[Vendor, Runtime] = {Vendor.NVIDIA: cuda, Vendor.AMD: hip, Vendor.INTEL: intel}


class _Taken(NamedTuple):
    """The image that was chosen from a set, if any, and why it does not work, if it does not."""

    place: int | None
    chosen: ChosenCode | None
    refusal: Refusal | None
    floors: Sequence[Floor] = ()


def launch(code: VendorCode, machine: Machine) -> Launch:
    return _Follower(code, machine).launch


def driver_name(gpu: Gpu, version: Version) -> str:
    return f"{gpu.vendor.driver_word} {branch(version)}"


class _Follower:
    def __init__(self, code: VendorCode, machine: Machine) -> None:
        self._code, self._machine, self._gpu = code, machine, machine.gpu
        self._runtime = RUNTIMES[code.vendor]
        self.launch = found = Launch(machine, code.copies)
        base = [floor for floor in self._runtime.base_floors(code, self._gpu) if floor]
        # A fatbin that was linked from parts is followed by itself, since its parts are its own.
        for alike in map(_alone, code.image_sets) if code.parts else code.alike_sets:
            self._follow(alike)
        if found.runs_from or found.floors:
            found.floors.update(base)
            refusal = self._past_last_driver() or self._unmet_first(base)
            # A doubt about the driver changes nothing where the launch fails anyway.
            fails = not found.runs_from and all(each.certain for each in found.refused)
            if refusal and (refusal.certain or not fails):
                found.runs_from.clear()
                found.refused.clear()
                found.refused[refusal] = code.names

    def _unmet_first(self, base: list[Floor]) -> Refusal | None:
        """A driver that mends this error may only lead on to the next, so the remedy covers both."""
        refusal, highest = self._unmet(base), self.launch.floor
        if refusal and refusal.certain and highest and highest not in base and not self._gpu.last:
            needed = driver_name(self._gpu, highest.version)
            update = f"Update to {needed} or later, since {highest.cause}."
            return refusal._replace(remedy=update, other_driver=update)
        return refusal

    def _follow(self, alike: AlikeSets) -> None:
        found, taken = self.launch, self._take(alike.candidates)
        if taken.place is None and self._code.is_linked_from_parts(alike.names):
            self._link(alike.names)
            return
        found.floors.update(taken.floors)
        if taken.refusal:
            found.refused[taken.refusal] |= alike.names
        elif taken.chosen and taken.place is not None:
            self._record(taken.chosen, alike, taken.place)

    def _record(self, chosen: ChosenCode, alike: AlikeSets, place: int) -> None:
        found = self.launch
        if alike.has[place]:
            found.runs_from[chosen] |= alike.has[place]
        if alike.lacks[place]:
            why = f"the {chosen.target} image that the driver takes lacks a kernel that others have"
            error = cuda.NOT_FOUND if self._gpu.vendor is Vendor.NVIDIA else ""
            found.refused[Refusal(error, why)] |= alike.lacks[place]
        if unsupported := intel.refusal(alike.candidates[place], self._gpu):
            found.unsupported[unsupported] |= alike.has[place]

    def _take(self, candidates: Sequence[ImageTraits]) -> _Taken:
        runtime, gpu, driver = self._runtime, self._gpu, self._machine.driver
        fits = [(fit, n) for n, image in enumerate(candidates) if (fit := runtime.fit(image, gpu))]
        fits.sort(key=lambda row: (row[0], cuda.precedence(row[0], row[1], gpu)), reverse=True)
        if intel.hides_spirv(candidates):
            fits = [(fit, n) for fit, n in fits if candidates[n].target.form is not Form.SPIRV]
        gates = {n: gate for _, n in fits if (gate := runtime.gate(candidates[n]))}
        plain = [(fit, n) for fit, n in fits if n not in gates]
        seen = [(f, n) for f, n in fits if n not in gates or not driver or gates[n].met_by(driver)]
        if not seen:
            return _Taken(
                None, None, self._nothing(candidates, [*gates.values()]), [*gates.values()]
            )
        fit, place = seen[0]
        image = candidates[place]
        floors = self._floors(image)
        refusal = self._unmet(floors) or self._broken(image, fit)
        if place in gates and plain and not refusal:
            # An older driver passes over this image, and may do with another.
            floors = min(floors, self._floors(candidates[plain[0][1]]), key=_highest)
        return _Taken(place, ChosenCode(fit, image.target.name), refusal, floors)

    def _floors(self, image: ImageTraits) -> list[Floor]:
        return list(filter(None, self._runtime.floors(image, self._gpu, self._code.windows)))

    def _broken(self, image: ImageTraits, fit: Fit) -> Refusal | None:
        if image.unresolved:
            why = "it calls a device function that was never linked in"
            return Refusal(cuda.NOT_FOUND, why, "Run the device link: nvcc -dlink.")
        return cuda.NO_JIT if not fit.native and not self._machine.jit else None

    def _unmet(self, floors: Sequence[Floor]) -> Refusal | None:
        """In the order in which the runtime meets them."""
        driver, last = self._machine.driver, self._gpu.last
        for floor in floors:
            if last and floor.maybe[0] > int(last):
                why = f"{floor.cause}, which takes a later driver than this GPU's last, {last}"
                return Refusal(floor.error, why, floor.remedy)
        states = [(floor.met_by(driver), floor) for floor in floors] if driver else []
        for wanted in (False, None):
            for met, floor in states:
                if met is wanted:
                    return self._refusal_of(floor, certain=met is False)
        return None

    def _refusal_of(self, floor: Floor, certain: bool) -> Refusal:
        if floor.doubt and not certain:
            return Refusal("", floor.doubt, certain=False)
        if not floor.sure:
            least = driver_name(self._gpu, floor.maybe)
            why = f"{floor.cause}, which takes at least {least}; the first that does is not known"
            return Refusal(floor.error if certain else "", why, floor.remedy, certain)
        needed = driver_name(self._gpu, floor.sure)
        if not certain:
            return Refusal("", f"{floor.cause}: {needed} takes that, and this one may", "", False)
        update = f"Update to {needed} or later."
        remedy = f"{update} Or: {floor.remedy}" if floor.remedy else update
        why = f"{floor.cause}, which takes {needed}"
        return Refusal(floor.error, why, remedy, other_driver=update)

    def _nothing(self, candidates: Sequence[ImageTraits], gates: list[Floor]) -> Refusal:
        gpu, driver = self._gpu, self._machine.driver
        tiles = [
            o
            for o in candidates
            if o.target.form is Form.TILE and o.target.capability <= gpu.capability
        ]
        if gate := next(filter(None, (*gates, *map(self._runtime.gate, tiles))), None):
            return self._refusal_of(gate, driver is not None and gate.met_by(driver) is False)
        error, remedy = self._runtime.no_code(gpu)
        names = {name for image in candidates for name in image.built_for or [image.target.name]}
        why = f"no code for {gpu.full_target}, only for {listed(sorted(names, key=natural), 8)}"
        if all(image.target.form is Form.LTO for image in candidates):
            return Refusal(error, "it has only LTO-IR, which a driver does not compile", remedy)
        if intel.hides_spirv(candidates) and any(image.target.portable for image in candidates):
            why += "; the AOT image names no GPU to SYCL, so its SPIR-V is assumed not to be tried"
        known = all(map(intel.devices_are_known, candidates))
        if not gpu.source or not known:
            lacking = gpu.target if known else "the GPUs that it is built for"
            return Refusal("", f"{why}; offscope's tables lack {lacking}", "", certain=False)
        return Refusal(error, why, remedy + hip.hint(candidates, gpu), no_code=True)

    def _past_last_driver(self) -> Refusal | None:
        last, driver = self._gpu.last, self._machine.driver
        if driver and self._gpu.vendor is Vendor.AMD:
            return hip.too_new(self._code, driver)
        if last and driver and driver[0] > int(last):
            why = f"driver {last} is the last that knows this GPU"
            go_back = f"Go back to driver {last}."
            return Refusal("", why, go_back, other_driver=go_back)
        return None

    def _link(self, kernels: set[str]) -> None:
        """With `-rdc`, the driver links the usable parts itself if the linked fatbin has nothing."""
        found, parts, gpu = self.launch, self._code.parts, self._gpu
        waiting, done = [n for n, part in enumerate(parts) if part.names & kernels], {}
        linked: set[str] = set()
        refusal = None
        while waiting:
            number = waiting.pop()
            done[number] = taken = self._take(parts[number].candidates)
            if taken.place is None:
                continue
            linked |= parts[number].kernels[taken.place] & kernels
            refusal = refusal or taken.refusal
            for call in calls_outside(parts[number].images[taken.place]):
                givers = self._code.givers.get(call, [])
                waiting += [n for n in givers if n not in done and n not in waiting]
                if givers and all(self._take(parts[n].candidates).place is None for n in givers):
                    why = f"a relocatable part that it calls has no code for {gpu.target}"
                    refusal = refusal or Refusal(cuda.INVALID_IMAGE, why, cuda.remedy_for(gpu))
        found.floors.update(floor for taken in done.values() for floor in taken.floors)
        if linked and refusal:
            found.refused[refusal] |= linked
        elif linked:
            found.runs_from[min(taken.chosen for taken in done.values() if taken.chosen)] |= linked
        if kernels - linked:
            why = f"no code for {gpu.target}, neither linked nor in its relocatable parts"
            absent = Refusal(cuda.NOT_FOUND, why, cuda.remedy_for(gpu), no_code=True)
            found.refused[absent] |= kernels - linked


def _alone(image_set: ImageSet) -> AlikeSets:
    alike = AlikeSets(image_set.candidates)
    alike.add(image_set)
    return alike


def _highest(floors: list[Floor]) -> tuple[int, ...]:
    return max((floor.version for floor in floors), default=())
