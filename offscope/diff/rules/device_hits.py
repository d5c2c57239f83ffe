"""How the rules on device code turn the differences of rows into hits."""

from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from offscope.diff.analysis import Analysis
from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.lines import kernel_display
from offscope.diff.tables.row import Aspect, Difference, differing
from offscope.grouping import grouped
from offscope.names.demangle import readable_kernel
from offscope.names.text import listed

Judge = Callable[[Difference], Cause | None]
"""Gives the cause of a difference, or None if it is another rule's business."""


def per_kernel(analysis: Analysis, aspect: Aspect, judge: Judge) -> Iterator[Hit]:
    hits = []
    for pair, table in analysis.device_tables():
        for row, found in differing(table.kernels, aspect):
            if cause := judge(found):
                name, target = row.new.kernel.name, row.new.image.target
                hit = Hit(cause, pair.path, name, found.old, found.new, kernel_display(name))
                notes = (found.key,) if aspect is Aspect.PROPERTY else ()
                hits.append(replace(hit, rows=(row,), targets=(target,), notes=notes))
    return _across_targets(hits)


def per_target(analysis: Analysis, aspect: Aspect, judge: Judge) -> Iterator[Hit]:
    """For what is gathered over all images of a target. The difference's key is the subject."""
    hits = []
    for pair, table in analysis.device_tables():
        for row, found in differing(table.targets.values(), aspect):
            if cause := judge(found):
                hit = Hit(
                    cause, pair.path, found.key, found.old, found.new, kernel_display(found.key)
                )
                hits.append(replace(hit, targets=(row.new.name,)))
    return _across_targets(hits)


def _across_targets(hits: Iterable[Hit]) -> Iterator[Hit]:
    """One change for what happened alike in several targets."""
    groups = grouped(hits, lambda hit: (hit.cause, hit.file, hit.subject, repr((hit.old, hit.new))))
    for members in groups.values():
        targets = tuple(dict.fromkeys(target for hit in members for target in hit.targets))
        rows = tuple(row for hit in members for row in hit.rows)
        yield replace(members[0], targets=targets, rows=rows)


def per_image(
    analysis: Analysis, aspect: Aspect, judge: Callable[[Difference], Cause]
) -> Iterator[Hit]:
    """One change for each distinct difference in a file, with the number of images that have it."""
    for pair, table in analysis.device_tables():
        groups = grouped(differing(table.images, aspect), lambda item: repr(item[1]))
        total = len({row.new for row in table.images if row.old and row.new}) if groups else 0
        for members in groups.values():
            found, rows = members[0][1], tuple(row for row, _ in members)
            images = [item.image for item in {row.new for row in rows}]
            present = {image.target for image in images}
            notes: tuple[str, ...] = ()
            if len(images) < min(total, 9):
                names = sorted({kernel.name for image in images for kernel in image.kernels})
                if 0 < len(names) < 9:
                    notes = (f"in {listed([readable_kernel(name) for name in names])}",)
            yield Hit(
                judge(found),
                pair.path,
                found.key,
                found.old,
                found.new,
                rows=rows,
                targets=tuple(target for target in table.shared if target in present),
                notes=notes,
                count=len(images),
                total=total,
            )
