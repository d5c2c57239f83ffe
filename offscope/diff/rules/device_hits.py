"""How the rules on device code turn the differences of rows into hits."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from offscope.diff.changes import Changes
from offscope.diff.rule import Cause, Detail, Hit
from offscope.diff.tables.row import Aspect, Difference, differing
from offscope.grouping import grouped
from offscope.model import Image
from offscope.names.display import kernel_display

Judge = Callable[[Difference], Cause | None]
"""Gives the cause of a difference, or None if it is another rule's business."""

_FEW = 8  # images or kernels, which are then worth naming


class OfProperty(Detail, frozen=True):
    key: str


class InKernels(Detail, frozen=True):
    names: tuple[str, ...]


def per_kernel(changes: Changes, aspect: Aspect, judge: Judge) -> Iterator[Hit]:
    hits = []
    for pair, table in changes.device_tables():
        for row, found in differing(table.kernels, aspect):
            if cause := judge(found):
                name = row.new.kernel.name
                hit = Hit(cause, pair.path, name, found.old, found.new, kernel_display(name))
                detail = OfProperty(found.key) if aspect is Aspect.PROPERTY else None
                hits.append(
                    replace(hit, rows=(row,), targets=(row.new.image.target,), detail=detail)
                )
    return _across_targets(hits)


def per_target(changes: Changes, aspect: Aspect, judge: Judge) -> Iterator[Hit]:
    """For what is gathered over all images of a target. The difference's key is the subject."""
    hits = []
    for pair, table in changes.device_tables():
        for row, found in differing(table.targets.values(), aspect):
            if cause := judge(found):
                hit = Hit(
                    cause, pair.path, found.key, found.old, found.new, targets=(row.new.name,)
                )
                hits.append(replace(hit, display=kernel_display(found.key)))
    return _across_targets(hits)


def _across_targets(hits: Iterable[Hit]) -> Iterator[Hit]:
    """One change for what happened alike in several targets."""
    groups = grouped(hits, lambda hit: (hit.cause, hit.file, hit.subject, repr((hit.old, hit.new))))
    for members in groups.values():
        targets = tuple(dict.fromkeys(target for hit in members for target in hit.targets))
        rows = tuple(row for hit in members for row in hit.rows)
        yield replace(members[0], targets=targets, rows=rows)


def per_image(
    changes: Changes, aspect: Aspect, judge: Callable[[Difference], Cause]
) -> Iterator[Hit]:
    """One change for each distinct difference in a file, with the number of images that have it."""
    for pair, table in changes.device_tables():
        groups = grouped(differing(table.images, aspect), lambda item: repr(item[1]))
        total = len({row.new for row in table.images if row.old and row.new}) if groups else 0
        for members in groups.values():
            found, rows = members[0][1], tuple(row for row, _ in members)
            images = [item.image for item in {row.new for row in rows}]
            present = {image.target for image in images}
            yield Hit(
                judge(found),
                pair.path,
                found.key,
                found.old,
                found.new,
                rows=rows,
                targets=tuple(target for target in table.shared if target in present),
                detail=_few_kernels(images) if len(images) < total else None,
                count=len(images),
                total=total,
            )


def _few_kernels(images: list[Image]) -> InKernels | None:
    if len(images) > _FEW:
        return None
    names = sorted({kernel.name for image in images for kernel in image.kernels})
    return InKernels(tuple(names)) if 0 < len(names) <= _FEW else None
