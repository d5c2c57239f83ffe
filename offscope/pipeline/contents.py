"""What a `Build` does not hold: the bytes of its files, and the code of its kernels."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from offscope.model import Build, Export, File, Image
from offscope.parsers.cache import on_disk
from offscope.parsers.code.kernels import DECODABLE
from offscope.parsers.faults import FAULTS
from offscope.parsers.inputs import reopened
from offscope.parsers.limits import Budget
from offscope.parsers.packages.base import spool
from offscope.parsers.store import Store
from offscope.parsers.window import Stream, Window

if TYPE_CHECKING:
    from offscope.parsers.variables import Variable


def can_be_read_again(path: str) -> bool:
    return os.path.isfile(on_disk(path)) or os.path.isdir(on_disk(path))


def _images(build: Build) -> Iterator[Image]:
    return (image for file in build.files for image in file.images)


def lacks_bytes(build: Build, store: Store) -> bool:
    """Whether reading its path again would give the store an image whose code is still unknown."""
    images = (image for image in _images(build) if image.format in DECODABLE)
    lacking = any(i not in store and not all(k.body for k in i.kernels) for i in images)
    return lacking and can_be_read_again(build.path)


def with_bodies(build: Build, store: Store) -> Build:
    """With every kernel decoded. A snapshot needs that, since it may be compared with anything."""
    wanted = [(i, kernel.name) for i in _images(build) for kernel in i.kernels if not kernel.body]
    bodies = iter(store.decode(wanted))

    def decoded(image: Image) -> Image:
        pairs = ((kernel, kernel.body or next(bodies)) for kernel in image.kernels)
        kernels = (k if isinstance(body, str) else replace(k, body=body) for k, body in pairs)
        return replace(image, kernels=tuple(kernels))

    files = (replace(file, images=tuple(map(decoded, file.images))) for file in build.files)
    return replace(build, files=tuple(files))


def fetch_variable(data: Window, file: File, export: Export) -> Variable | None:
    """`data` is what `fetch` gave for the file."""
    from offscope.parsers.variables import variable_in

    return variable_in(data, file, export)


def fetch(path: str, file: File, max_size: int | None = None) -> Window | None:
    """A private copy of a binary's bytes. None for a snapshot, or if the input has changed."""
    if not can_be_read_again(path):
        return None
    with suppress(*FAULTS), reopened(path, file, max_size) as data:
        return data and spool(Stream(data).read, Budget(max(data.size, 1)), "the file")
    return None
