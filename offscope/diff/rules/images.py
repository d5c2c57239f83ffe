"""Images: their options, numerics, imports and grouping."""

from collections import Counter
from collections.abc import Iterator

from offscope.diff.analysis import Analysis
from offscope.diff.builtins import is_builtin
from offscope.diff.device import ImageLink
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit, rule
from offscope.diff.rules import postlink
from offscope.diff.rules.common import across_targets
from offscope.diff.rules.image_changes import (
    Difference,
    comparable,
    per_image,
    pooled,
    unresolved_names,
)
from offscope.diff.rules.kernels import kernel_change
from offscope.names.stable import stable
from offscope.names.text import counted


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

    return per_image(analysis, differences, say)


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
        if link.old.fp_mode != link.new.fp_mode and comparable(link):
            yield "floating-point mode", list(link.old.fp_mode), list(link.new.fp_mode)

    yield from per_image(analysis, differences, lambda d: Cause("image", before=delta(d[1], d[2])))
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
        for pair, _, target, name, _, new in pooled(analysis, unresolved_names)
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
