"""Images: their options, numerics, imports, metadata, bytes and packaging."""

from collections.abc import Iterator, Sequence

from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit, Look, Rank, rule
from offscope.diff.rules import folds, lines, postlink
from offscope.diff.rules.device_hits import per_image, per_kernel, per_target
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, TableName, differing, values
from offscope.names.text import counted, words
from offscope.platforms.knowledge.builtins import is_builtin


def _distinct_values(hits: Sequence[Hit], width: int) -> list[str]:
    return list(dict.fromkeys(map(lines.values, hits)))


_IMAGES = Look(folds.only_detail, lines.usual, TableName.IMAGES)
_VALUES = _IMAGES._replace(line=lines.with_values)
_KERNELS = Look(folds.few(lines.with_values, folds.templates), lines.with_values, TableName.KERNELS)
_SYMBOLS = Look(folds.few(lines.with_values), lines.with_values)


def _plainly(found: Difference) -> Cause:
    # Another optimisation level explains a change in every kernel's code.
    look = _VALUES._replace(rank=Rank.LEADING) if found.key == "optLevel" else None
    return Cause(
        "image", before=f"{found.key} {words(found.old)} -> {words(found.new)} in", look=look
    )


@rule(
    "image.options",
    "warning",
    "An image's back-end options changed",
    "The driver compiles the image with these at run time. They can change speed and, like "
    "-cl-fast-relaxed-math, results.",
    "Find the -Xs, -Xsycl-target-linker or ptxas flag, or the change of driver, behind it.",
    _IMAGES,
)
def options(analysis: Analysis) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause:
        old, new = found.old.split(), found.new.split()
        gained = " ".join(word for word in new if word not in old)
        lost = " ".join(word for word in old if word not in new)
        what = "are reordered"
        if gained and lost:
            what = f"{lost} -> {gained}"
        elif gained or lost:
            what = f"gain {gained}" if gained else f"lose {lost}"
        return Cause("image", before=f"{found.key.replace('_', ' ')} {what} in")

    return per_image(analysis, Aspect.OPTIONS, judge)


@rule(
    "image.fp-mode",
    "warning",
    "The floating-point mode changed",
    "Fast-math flags, contraction and the handling of denormals change results with no change in "
    "the source. A device link or a new compiler can switch them.",
    "Compare numerical results, and pin the mode with explicit options.",
    _VALUES,
)
def fp_mode(analysis: Analysis) -> Iterator[Hit]:
    def in_images(found: Difference) -> Cause:
        signed = [f"+{word}" for word in found.new if word not in found.old]
        signed += [f"-{word}" for word in found.old if word not in found.new]
        return Cause("image", before=f"floating-point mode {' '.join(signed)} in")

    def in_kernels(found: Difference) -> Cause:
        return in_images(found)._replace(noun="kernel", look=_KERNELS)

    yield from per_image(analysis, Aspect.FP_MODE, in_images)
    yield from per_kernel(analysis, Aspect.FP_MODE, in_kernels)
    yield from postlink.fp_options(analysis)


@rule(
    "image.unresolved",
    "warning",
    "A device function is newly undefined",
    "The link succeeds all the same, and the program fails when the driver builds the image. "
    "Builtins that the driver supplies are not reported.",
    "Link in the library that defines it, or mark the definition SYCL_EXTERNAL.",
    Look(folds.few(), lines.usual),
)
def unresolved(analysis: Analysis) -> Iterator[Hit]:
    def judge(found: Difference) -> Cause | None:
        harmful = found.new and not is_builtin(found.key)
        return Cause("device function", "newly undefined") if harmful else None

    yield from per_target(analysis, Aspect.UNDEFINED, judge)
    yield from postlink.undefined_functions(analysis)


@rule(
    "image.regrouped",
    "info",
    "The same kernels are split into other images",
    "The split mode or a kernel's requirements changed. More images mean a shorter wait for the "
    "first kernel, and a larger library.",
    "Nothing needs doing. A build log shows whether -split changed.",
    _IMAGES._replace(table=TableName.TARGETS),
)
def regrouped(analysis: Analysis) -> Iterator[Hit]:
    for pair, table in analysis.device_tables():
        for row, found in differing(table.targets.values(), Aspect.GROUPING):
            cause = Cause(
                before=f"kernels regrouped: {counted(found.old, 'image')} -> {found.new:,}"
            )
            target = row.new.name
            yield Hit(
                cause, pair.path, target, found.old, found.new, rows=(row,), targets=(target,)
            )


@rule(
    "image.property",
    "info",
    "Other metadata of an image changed",
    "Property sets, capabilities, specialization constants, and the functions that an image "
    "defines or leaves to the driver. They often explain a change in code or behaviour.",
    "Read it beside the other findings.",
    _VALUES,
)
def properties(analysis: Analysis) -> Iterator[Hit]:
    def of_kernel(found: Difference) -> Cause:
        return Cause("kernel", before=f"{found.key} changed in", look=_KERNELS)

    def of_symbol(found: Difference) -> Cause:
        return Cause("entry", f"of {found.section} changed", look=_SYMBOLS)

    def feature(found: Difference) -> Cause:
        return Cause("SPIR-V feature", "came or went", look=_SYMBOLS)

    def defined(found: Difference) -> Cause:
        what = "now defined (linked in)" if found.new else "no longer defined"
        return Cause("device symbol", what, look=_SYMBOLS)

    def undefined(found: Difference) -> Cause | None:
        if is_builtin(found.key):
            return Cause("imported builtin", "came or went", look=_SYMBOLS)
        return Cause("device function", "no longer undefined", look=_SYMBOLS) if found.old else None

    yield from per_image(analysis, Aspect.PROPERTY, _plainly)
    yield from per_kernel(analysis, Aspect.PROPERTY, of_kernel)
    yield from per_target(analysis, Aspect.PROPERTY, of_symbol)
    yield from per_target(analysis, Aspect.FEATURE, feature)
    yield from per_target(analysis, Aspect.DEFINED, defined)
    yield from per_target(analysis, Aspect.UNDEFINED, undefined)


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
    _IMAGES._replace(fold=_distinct_values),
)
def producer(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("image", before="another producer for")
    yield from per_image(analysis, Aspect.PRODUCER, lambda found: cause)
    for pair, table in analysis.device_tables():
        if table.shared and (releases := new_dpcpp(pair)):
            cause = Cause(before=f"compiler DPC++ {' -> '.join(releases)}", look=_IMAGES)
            yield Hit(cause, pair.path, "compiler", *releases)


@rule(
    "image.code",
    "info",
    "The bytes of an image differ",
    "The kernels are the same by name, but their code, names or debug data are not. `kernel.code` "
    "says whose instructions changed, if any did.",
    "Nothing needs doing. `offscope extract` writes the images out.",
    _IMAGES._replace(line=lines.without_values, rank=Rank.ASIDE),
)
def code(analysis: Analysis) -> Iterator[Hit]:
    cause = Cause("paired image", before="the bytes differ in")
    return per_image(analysis, Aspect.CODE, lambda found: cause)


@rule(
    "image.repackaged",
    "info",
    "An image's compression or container changed",
    "The code is compared unpacked, so this alone changes nothing but size. An old runtime may not "
    "read a newer container.",
    "Check the oldest runtime that you support.",
    _IMAGES,
)
def repackaged(analysis: Analysis) -> Iterator[Hit]:
    return per_image(analysis, Aspect.PACKAGING, _plainly)
