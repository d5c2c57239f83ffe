"""Device images as files, under names that offscope chooses."""

import errno
import os
import re
import tempfile
from typing import NamedTuple

from offscope import inputs
from offscope.model import Build, Image
from offscope.parsers.formats import suffix_of
from offscope.parsers.loader import Watcher
from offscope.parsers.window import Window


class Extracted(NamedTuple):
    name: str
    source: str
    image: Image


def file_name(image: Image) -> str:
    """Nothing in it can lead to another folder, whatever the input calls its targets."""
    target = re.sub(r"[^A-Za-z0-9_+-]", "_", image.target)[:48] or "none"
    return f"{target}-{image.sha256[:12]}{suffix_of(image.format)}"


class _WriteFailed(Exception):
    """Not an `OSError`, which the loader would take for the input's fault."""


class _Writer(Watcher):
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self.written: list[Extracted] = []

    def image(self, path: str, image: Image, data: Window) -> None:
        name = f"{len(self.written):04}-{file_name(image)}"
        try:
            with open(os.path.join(self._folder, name), "xb") as file:
                file.write(data.view())
        except OSError as error:
            raise _WriteFailed(error.errno, error.strerror) from None
        self.written.append(Extracted(name, path, image))


def extract(
    path: str, folder: str, force: bool, max_size: int | None
) -> tuple[Build, list[Extracted]]:
    """Either all images arrive in `folder`, or none does."""
    existed = os.path.isdir(folder)
    os.makedirs(folder, exist_ok=True)
    try:
        # Named like a folder that the loader skips, in case `folder` is inside the input.
        with tempfile.TemporaryDirectory(prefix=".offscope-", dir=folder) as staging:
            writer = _Writer(staging)
            build = inputs.read(path, max_size, writer)
            for name, _, _ in () if force else writer.written:
                if os.path.lexists(target := os.path.join(folder, name)):
                    raise FileExistsError(errno.EEXIST, "it exists; --force overwrites it", target)
            for name, _, _ in writer.written:
                os.replace(os.path.join(staging, name), os.path.join(folder, name))
    except _WriteFailed as error:
        raise OSError(*error.args, folder) from None
    finally:
        if not existed and not os.listdir(folder):
            os.rmdir(folder)
    return build, writer.written
