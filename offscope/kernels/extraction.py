"""Device images as files, under names that offscope chooses."""

import errno
import os
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

from offscope.atomic import STAGING_PREFIX, WriteError
from offscope.kernels.selection import Selection
from offscope.model import Build, Image
from offscope.parsers.formats import suffix_of
from offscope.parsers.store import Store


class Extracted(NamedTuple):
    name: str
    source: str
    image: Image


def file_name(image: Image) -> str:
    """Nothing in it can lead to another folder, whatever the input calls its targets."""
    target = re.sub(r"[^A-Za-z0-9_+-]", "_", image.target)[:48] or "none"
    return f"{target}-{image.sha256[:12]}{suffix_of(image.format)}"


def extract(
    build: Build, store: Store, selection: Selection, folder: str, force: bool
) -> list[Extracted]:
    """Either all the selected images arrive in `folder`, or none does."""
    images = ((file.path, image) for file in build.files for image in file.images)
    chosen = [
        (path, image) for path, image in images if selection.takes_image(image) and image in store
    ]
    planned = [
        Extracted(f"{number:04}-{file_name(image)}", path, image)
        for number, (path, image) in enumerate(chosen)
    ]
    existed = os.path.isdir(folder)
    try:
        for name, _, _ in planned:
            if not force and os.path.lexists(target := os.path.join(folder, name)):
                raise FileExistsError(errno.EEXIST, "it exists; --force overwrites it", target)
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder) as staging:
            for name, _, image in planned:
                Path(staging, name).write_bytes(store.packed(image).unpacked().view())
            for name, _, _ in planned:
                os.replace(os.path.join(staging, name), os.path.join(folder, name))
    except OSError as error:
        place = error.filename if isinstance(error, FileExistsError) else folder
        raise WriteError(error.errno, error.strerror, place) from None
    finally:
        if not existed and os.path.isdir(folder) and not os.listdir(folder):
            os.rmdir(folder)
    return planned
