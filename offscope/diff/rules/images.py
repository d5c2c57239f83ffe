"""Images: their options, numerics, imports, metadata, bytes and packaging."""

from collections.abc import Iterator
from enum import Enum, auto

import msgspec

from offscope.diff.changes import Changes
from offscope.diff.rule import Cause, Hit, Rank, rule
from offscope.diff.rules import postlink
from offscope.diff.rules.device_hits import per_image, per_kernel, per_target
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, differing, values
from offscope.platforms.knowledge.builtins import is_builtin


class OptionsChanged(Cause, frozen=True):
    field: str
    gained: tuple[str, ...]
    lost: tuple[str, ...]


class FloatingPointChanged(Cause, frozen=True):
    gained: tuple[str, ...]
    lost: tuple[str, ...]
    in_kernel: bool  # else in a whole image


class NewlyUndefined(Cause, frozen=True):
    pass


class Regrouped(Cause, frozen=True):
    old: int  # images
    new: int


class ImageValueChanged(Cause, frozen=True):
    key: str
    values: bytes  # the old and the new one as JSON, since a list cannot be part of a key
    is_packaging: bool

    @property
    def rank(self) -> Rank:
        """Another optimisation level explains a change in every kernel's code."""
        return Rank.LEADING if self.key == "optLevel" else Rank.USUAL


class KernelPropertyChanged(Cause, frozen=True):
    key: str


class SymbolPropertyChanged(Cause, frozen=True):
    property_set: str


class SymbolFate(Enum):
    FEATURE_CAME_OR_WENT = auto()
    BUILTIN_CAME_OR_WENT = auto()
    NOW_DEFINED = auto()
    NO_LONGER_DEFINED = auto()
    NO_LONGER_UNDEFINED = auto()


class DeviceSymbolChanged(Cause, frozen=True):
    fate: SymbolFate


class ProducerChanged(Cause, frozen=True):
    pass


class DpcppChanged(Cause, frozen=True):
    old: str
    new: str


class BytesDiffer(Cause, frozen=True):
    rank = Rank.ASIDE


def _gained_and_lost(old: list[str], new: list[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(word for word in new if word not in old), tuple(w for w in old if w not in new)


def _value_changed(found: Difference) -> Cause:
    both = msgspec.json.encode((found.old, found.new))
    return ImageValueChanged(found.key, both, is_packaging=found.aspect is Aspect.PACKAGING)


@rule(
    "image.options",
    "warning",
    "An image's back-end options changed",
    "The driver compiles the image with these at run time. They can change speed and, like "
    "-cl-fast-relaxed-math, results.",
    "Find the -Xs, -Xsycl-target-linker or ptxas flag, or the change of driver, behind it.",
)
def options(changes: Changes) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause:
        return OptionsChanged(found.key, *_gained_and_lost(found.old.split(), found.new.split()))

    return per_image(changes, Aspect.OPTIONS, judge)


@rule(
    "image.fp-mode",
    "warning",
    "The floating-point mode changed",
    "Fast-math flags, contraction and the handling of denormals change results with no change in "
    "the source. A device link or a new compiler can switch them.",
    "Compare numerical results, and pin the mode with explicit options.",
)
def fp_mode(changes: Changes) -> Iterator[Hit]:
    def in_images(found: Difference) -> Cause:
        return FloatingPointChanged(*_gained_and_lost(found.old, found.new), in_kernel=False)

    def in_kernels(found: Difference) -> Cause:
        return FloatingPointChanged(*_gained_and_lost(found.old, found.new), in_kernel=True)

    yield from per_image(changes, Aspect.FP_MODE, in_images)
    yield from per_kernel(changes, Aspect.FP_MODE, in_kernels)
    yield from postlink.fp_options(changes)


@rule(
    "image.unresolved",
    "warning",
    "A device function is newly undefined",
    "The link succeeds all the same, and the program fails when the driver builds the image. "
    "Builtins that the driver supplies are not reported.",
    "Link in the library that defines it, or mark the definition SYCL_EXTERNAL.",
)
def unresolved(changes: Changes) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause | None:
        return NewlyUndefined() if found.new and not is_builtin(found.key) else None

    yield from per_target(changes, Aspect.UNDEFINED, judge)
    yield from postlink.undefined_functions(changes)


@rule(
    "image.regrouped",
    "info",
    "The same kernels are split into other images",
    "The split mode or a kernel's requirements changed. More images mean a shorter wait for the "
    "first kernel, and a larger library.",
    "Nothing needs doing. A build log shows whether -split changed.",
)
def regrouped(changes: Changes) -> Iterator[Hit]:
    for pair, table in changes.device_tables():
        for row, found in differing(table.targets.values(), Aspect.GROUPING):
            was, now, target = found.old, found.new, row.new.name
            yield Hit(
                Regrouped(was, now), pair.path, target, was, now, rows=(row,), targets=(target,)
            )


@rule(
    "image.property",
    "info",
    "Other metadata of an image changed",
    "This covers property sets, capabilities, specialization constants, and the functions that an "
    "image defines or leaves to the driver. They often explain a change in code or behaviour.",
    "Read it beside the other findings.",
)
def properties(changes: Changes) -> Iterator[Hit]:
    def feature(found: Difference) -> Cause:
        return DeviceSymbolChanged(SymbolFate.FEATURE_CAME_OR_WENT)

    def defined(found: Difference) -> Cause:
        fate = SymbolFate.NOW_DEFINED if found.new else SymbolFate.NO_LONGER_DEFINED
        return DeviceSymbolChanged(fate)

    def undefined(found: Difference) -> Cause | None:
        if is_builtin(found.key):
            return DeviceSymbolChanged(SymbolFate.BUILTIN_CAME_OR_WENT)
        return DeviceSymbolChanged(SymbolFate.NO_LONGER_UNDEFINED) if found.old else None

    yield from per_image(changes, Aspect.PROPERTY, _value_changed)
    yield from per_kernel(changes, Aspect.PROPERTY, lambda found: KernelPropertyChanged(found.key))
    yield from per_target(
        changes, Aspect.PROPERTY, lambda found: SymbolPropertyChanged(found.section)
    )
    yield from per_target(changes, Aspect.FEATURE, feature)
    yield from per_target(changes, Aspect.DEFINED, defined)
    yield from per_target(changes, Aspect.UNDEFINED, undefined)


def _dpcpp_releases(compilers: list[str] | None) -> str:
    ours = (text for text in compilers or () if "DPC++" in text)
    return ", ".join(text.partition("Compiler ")[2].partition(" ")[0] or text for text in ours)


def new_dpcpp(pair: Pair) -> tuple[str, str] | None:
    """SPIR-V does not name the compiler's release, but the host file does."""
    row = pair.facts.get("compilers")
    was, now = map(_dpcpp_releases, values(row)) if row else ("", "")
    return (was, now) if was and now and was != now else None


@rule(
    "image.producer",
    "info",
    "Another compiler made the device code",
    "Expect every image's bytes to differ, and some resource figures.",
    "Nothing needs doing.",
)
def producer(changes: Changes) -> Iterator[Hit]:
    yield from per_image(changes, Aspect.PRODUCER, lambda found: ProducerChanged())
    for pair, table in changes.device_tables():
        if table.shared and (releases := new_dpcpp(pair)):
            yield Hit(DpcppChanged(*releases), pair.path, "compiler", *releases)


@rule(
    "image.code",
    "info",
    "The bytes of an image differ",
    "The kernels are the same by name, but their code, names or debug data are not. `kernel.code` "
    "says whose instructions changed, if any did.",
    "Nothing needs doing. `offscope extract` writes the images out.",
    remedy_in_tui="Nothing needs doing. The e key writes the images out.",
)
def code(changes: Changes) -> Iterator[Hit]:
    return per_image(changes, Aspect.CODE, lambda found: BytesDiffer())


@rule(
    "image.repackaged",
    "info",
    "An image's compression or container changed",
    "The code is compared unpacked, so this alone changes nothing but size. An old runtime may not "
    "read a newer container.",
    "Check the oldest runtime that you support.",
)
def repackaged(changes: Changes) -> Iterator[Hit]:
    return per_image(changes, Aspect.PACKAGING, _value_changed)
