"""One file's images and kernels, indexed by target and name, never by position."""

from collections.abc import Iterable

from msgspec import Struct

from offscope.model import Image, Kernel
from offscope.names.stable import stable
from offscope.names.text import natural
from offscope.platforms.gpus.device_code import devices_of, has_generic_ir


class IndexedImage(Struct, eq=False, gc=False):
    """Equal only to itself, since a file may hold the same image twice."""

    image: Image
    kernel_keys: frozenset[str]


class Placed(Struct, frozen=True, gc=False):
    kernel: Kernel
    home: IndexedImage

    @property
    def image(self) -> Image:
        return self.home.image


class TargetCode:
    """All of a file's code for one target. Kernels go by their stable names, which may repeat."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.indexed: list[IndexedImage] = []
        self.kernels: dict[str, list[Placed]] = {}

    def add(self, image: Image) -> None:
        keys = [stable(kernel.name) for kernel in image.kernels]
        home = IndexedImage(image, frozenset(keys))
        self.indexed.append(home)
        for key, kernel in zip(keys, image.kernels, strict=True):
            places = self.kernels.setdefault(key, [])
            # A `-rdc` library holds each kernel again, as it was before the device link.
            if not (image.relocatable and places and not places[0].image.relocatable):
                places.append(Placed(kernel, home))

    @property
    def images(self) -> list[Image]:
        return [item.image for item in self.indexed]

    @property
    def devices(self) -> set[str]:
        return {device for image in self.images for device in devices_of(image)}

    @property
    def has_generic_ir(self) -> bool:
        return any(map(has_generic_ir, self.images))

    @property
    def size(self) -> int:
        return sum(image.size for image in self.images)

    @property
    def packed_size(self) -> int:
        return sum(image.stored_size or image.size for image in self.images)


class DeviceCode:
    def __init__(self, images: Iterable[Image]) -> None:
        images = sorted(images, key=_order)
        targets = sorted({image.target for image in images}, key=natural)
        self.targets = {name: TargetCode(name) for name in targets}
        for image in images:
            self.targets[image.target].add(image)
        self.names: dict[str, str] = {}  # raw, by stable name
        for code in self.targets.values():
            for key, places in code.kernels.items():
                if key not in self.names:
                    self.names[key] = places[0].kernel.name

    def targets_of(self, key: str) -> tuple[str, ...]:
        return tuple(name for name, code in self.targets.items() if key in code.kernels)


def _order(image: Image) -> tuple[object, ...]:
    """Any order that does not depend on where in the file an image lies."""
    options = image.compile_options, image.link_options
    return image.relocatable, image.requires, options, image.size, image.sha256
