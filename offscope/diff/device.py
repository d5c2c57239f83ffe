"""The device code of two files, aligned by target and kernel, never by position."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from offscope.diff.renames import Hint, kernel_hints
from offscope.diff.substitution import substitutions
from offscope.model import File, Image, Kernel
from offscope.names.stable import stable
from offscope.names.text import natural

T = TypeVar("T")


class Placed(NamedTuple):
    kernel: Kernel
    image: Image


class KernelLink(NamedTuple):
    target: str
    old: Placed
    new: Placed


class ImageLink(NamedTuple):
    target: str
    old: Image
    new: Image
    same_kernels: bool


class Side:
    """One file's images and kernels. Kernels go by their stable names, which may repeat."""

    def __init__(self, images: Iterable[Image]) -> None:
        self.images: dict[str, list[Image]] = {}
        self.kernels: dict[str, dict[str, list[Placed]]] = {}
        self.names: dict[str, str] = {}  # raw, by stable name
        for image in sorted(images, key=_order):
            self.images.setdefault(image.target, []).append(image)
            table = self.kernels.setdefault(image.target, {})
            for kernel in image.kernels:
                self.names.setdefault(key := stable(kernel.name), kernel.name)
                places = table.setdefault(key, [])
                # A `-rdc` library holds each kernel again, as it was before the device link.
                if not (image.relocatable and places and not places[0].image.relocatable):
                    places.append(Placed(kernel, image))
        self.targets = sorted(self.images, key=natural)

    def targets_of(self, key: str) -> list[str]:
        return [target for target in self.targets if key in self.kernels[target]]

    def devices(self, target: str) -> set[str]:
        return {device for image in self.images.get(target, ()) for device in image.devices}


def _order(image: Image) -> tuple[object, ...]:
    """Any order that does not depend on where in the file an image lies."""
    options = image.compile_options, image.link_options
    return image.relocatable, image.requires, options, image.size, image.sha256


def match(
    old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]
) -> tuple[list[tuple[T, T]], list[T], list[T]]:
    """Pairs by the first key, the rest by the second, and so on; then what is left of each side."""
    pairs, left, right = [], list(old), list(new)
    for key in keys:
        waiting = defaultdict(list)
        for item in reversed(right):
            waiting[key(item)].append(item)
        unmatched = []
        for item in left:
            if partners := waiting.get(key(item)):
                pairs.append((item, partners.pop()))
            else:
                unmatched.append(item)
        spare = {id(item) for items in waiting.values() for item in items}
        left, right = unmatched, [item for item in right if id(item) in spare]
    return pairs, left, right


class DeviceTable:
    def __init__(self, old: File, new: File) -> None:
        self.old, self.new = Side(old.images), Side(new.images)
        self.targets = [target for target in self.new.targets if target in self.old.images]
        gone = self.old.names.keys() - self.new.names.keys()
        fresh = self.new.names.keys() - self.old.names.keys()
        self.renamed: dict[str, tuple[str, str]] = {}  # (new stable name, why) by the old one
        if old.whole("kernels") and new.whole("kernels"):
            kept = self.old.names.keys() - gone
            self.renamed = {a: (b, why) for a, b, why in substitutions(gone, fresh, kept)}
            self.renamed |= self._equal_code(gone - self.renamed.keys(), fresh - self._successors())
        # What was not read may well be there.
        self.removed = sorted(gone - self.renamed.keys()) if new.whole("kernels") else []
        self.added = sorted(fresh - self._successors()) if old.whole("kernels") else []

    def _successors(self) -> set[str]:
        return {name for name, _ in self.renamed.values()}

    def successor(self, key: str) -> str:
        return self.renamed[key][0] if key in self.renamed else key

    def _equal_code(self, gone: set[str], fresh: set[str]) -> dict[str, tuple[str, str]]:
        def by_code(side: Side, keys: set[str]) -> dict[Hashable, list[str]]:
            found: dict[Hashable, list[str]] = defaultdict(list)
            for key in keys:
                places = (p for t in self.targets for p in side.kernels[t].get(key, ()))
                if code := frozenset(
                    (p.image.target, p.kernel.code) for p in places if p.kernel.code
                ):
                    found[code].append(key)
            return found

        before, after = by_code(self.old, gone), by_code(self.new, fresh)
        return {
            keys[0]: (after[code][0], "the code is equal")
            for code, keys in before.items()
            if len(keys) == 1 == len(after.get(code, ()))
        }

    @cached_property
    def hints(self) -> dict[str, Hint]:
        """By the raw name of a removed kernel."""
        removed = [self.old.names[key] for key in self.removed]
        return kernel_hints(removed, [self.new.names[key] for key in self.added])

    @cached_property
    def kernel_links(self) -> list[KernelLink]:
        links = []
        for target in self.targets:
            after = self.new.kernels[target]
            for key, olds in self.old.kernels[target].items():
                news = after.get(self.successor(key), [])
                if len(olds) == len(news) == 1:
                    links.append(KernelLink(target, olds[0], news[0]))
                elif news:
                    pairs, _, _ = match(olds, news, *_PLACE_KEYS)
                    links += [KernelLink(target, a, b) for a, b in pairs]
        return links

    @cached_property
    def image_links(self) -> list[ImageLink]:
        """Images that share a kernel, and those without kernels that resemble each other."""
        shared: Counter[tuple[int, int]] = Counter()
        found = {}
        for target, (_, a), (_, b) in self.kernel_links:
            shared[id(a), id(b)] += 1
            found[id(a), id(b)] = target, a, b
        links = [
            ImageLink(target, a, b, len(a.kernels) == shared[key] == len(b.kernels))
            for key, (target, a, b) in found.items()
        ]
        linked = [{key[side] for key in found} for side in (0, 1)]
        for target in self.targets:
            olds, news = (
                [
                    i
                    for i in side.images[target]
                    if id(i) not in seen and (i.relocatable or not i.kernels)
                ]
                for side, seen in zip((self.old, self.new), linked, strict=True)
            )
            pairs, _, _ = match(olds, news, *_IMAGE_KEYS)
            links += [ImageLink(target, a, b, True) for a, b in pairs]
        return links

    def image_rows(self) -> Iterator[tuple[Image | None, Image | None]]:
        yield from ((link.old, link.new) for link in self.image_links)
        olds, news = ({id(link[side]) for link in self.image_links} for side in (1, 2))
        for images in self.old.images.values():
            yield from ((image, None) for image in images if id(image) not in olds)
        for images in self.new.images.values():
            yield from ((None, image) for image in images if id(image) not in news)


def kernel_keys(image: Image) -> frozenset[str]:
    return frozenset(stable(kernel.name) for kernel in image.kernels)


_PLACE_KEYS: tuple[Callable[[Placed], Hashable], ...] = (
    lambda place: place.image.sha256,
    lambda place: (place.image.devices, place.image.requires, len(place.image.kernels)),
    lambda place: place.image.requires,
    lambda place: None,
)
_IMAGE_KEYS: tuple[Callable[[Image], Hashable], ...] = (
    lambda image: image.sha256,
    lambda image: (kernel_keys(image), image.defined),
    kernel_keys,
)
