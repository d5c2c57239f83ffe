"""Device images as files, under names that offscope chooses."""

import errno
import os
import re
import tempfile
from functools import partial
from typing import NamedTuple

from offscope.atomic import STAGING_PREFIX, WriteError
from offscope.model import Build, Image
from offscope.parsers.formats import suffix_of
from offscope.parsers.window import Window
from offscope.pipeline import Reader
from offscope.request import Options
from offscope.selection import Selection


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


def extract(
    path: str, folder: str, force: bool, max_size: int | None, selection: Selection
) -> tuple[Build, list[Extracted]]:
    """Either all the selected images arrive in `folder`, or none does."""
    written: list[Extracted] = []

    def write(staging: str, source: str, image: Image, data: Window) -> None:
        if not selection.takes_image(image):
            return
        name = f"{len(written):04}-{file_name(image)}"
        try:
            with open(os.path.join(staging, name), "xb") as file:
                file.write(data.view())
        except OSError as error:
            raise _WriteFailed(error.errno, error.strerror) from None
        written.append(Extracted(name, source, image))

    existed = os.path.isdir(folder)
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=folder) as staging:
            build = Reader(Options(max_size=max_size)).read(path, partial(write, staging))
            for name, _, _ in written:
                if not force and os.path.lexists(target := os.path.join(folder, name)):
                    raise FileExistsError(errno.EEXIST, "it exists; --force overwrites it", target)
            for name, _, _ in written:
                os.replace(os.path.join(staging, name), os.path.join(folder, name))
    except _WriteFailed as error:
        raise WriteError(*error.args, folder) from None
    except OSError as error:
        raise WriteError(error.errno, error.strerror, error.filename or folder) from None
    finally:
        if not existed and os.path.isdir(folder) and not os.listdir(folder):
            os.rmdir(folder)
    return build, written
