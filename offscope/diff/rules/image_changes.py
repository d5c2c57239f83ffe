"""The ways in which the rules on images gather their differences."""

from collections.abc import Callable, Iterable, Iterator

from offscope.diff.analysis import Analysis, Pair
from offscope.diff.device import DeviceTable, ImageLink
from offscope.diff.result import Change
from offscope.diff.rule import Cause, Hit
from offscope.diff.rules.common import differing, words
from offscope.model import Image, Value
from offscope.names.demangle import readable_kernel
from offscope.names.stable import stable
from offscope.names.text import listed

Difference = tuple[str, Value, Value]  # subject, old, new


def per_image(
    analysis: Analysis,
    differences: Callable[[ImageLink], Iterable[Difference]],
    say: Callable[[Difference], Cause],
) -> Iterator[Hit]:
    """One change for each distinct difference in a file, with the number of images that have it."""
    for pair, table in analysis.device_tables():
        found: dict[str, tuple[Difference, dict[int, Image]]] = {}
        for link in table.image_links:
            for difference in differences(link):
                found.setdefault(repr(difference), (difference, {}))[1][id(link.new)] = link.new
        total = len({id(link.new) for link in table.image_links})
        for difference, images in found.values():
            targets = {image.target for image in images.values()}
            scope = ", ".join(target for target in table.targets if target in targets) or None
            names = (
                sorted({k.name for i in images.values() for k in i.kernels})
                if len(images) < min(total, 9)
                else []
            )
            detail = (
                f"in {listed([readable_kernel(name) for name in names])}"
                if 0 < len(names) < 9
                else None
            )
            change = Change(pair.path, *difference, scope, count=len(images), detail=detail)
            yield Hit(say(difference), change, total)


def plainly(difference: Difference) -> Cause:
    subject, old, new = difference
    return Cause("image", before=f"{subject} {words(old)} -> {words(new)} in")


def comparable(link: ImageLink) -> bool:
    """Whether what the payloads say of themselves is about the same code in the same form."""
    return link.same_kernels and link.old.format == link.new.format


def pooled(
    analysis: Analysis, items: Callable[[list[Image]], dict[str, Value]]
) -> Iterator[tuple[Pair, DeviceTable, str, str, Value, Value]]:
    """What differs in something gathered over all images of a target, however they are split."""
    for pair, table in analysis.device_tables():
        if not (pair.old.whole("kernels") and pair.new.whole("kernels")):
            continue
        for target in table.targets:
            old, new = table.old.images[target], table.new.images[target]
            if {image.format for image in old} == {image.format for image in new}:
                for key, was, now in differing(items(old), items(new)):
                    yield pair, table, target, key, was, now


def unresolved_names(images: list[Image]) -> dict[str, Value]:
    # The device link has resolved what its relocatable inputs lack.
    linked = [image for image in images if not image.relocatable] or images
    names = {name for image in linked for name in image.undefined}
    if names:
        names.difference_update(*(image.defined for image in images))
    return dict.fromkeys(map(stable, names), "undefined")
