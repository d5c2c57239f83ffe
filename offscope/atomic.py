"""Files are written whole or not at all."""

import os
import shutil
import tempfile

STAGING_PREFIX = ".offscope-"  # the walk of an input skips such folders


class WriteError(OSError):
    """An output could not be written. Its `filename` is the one that the user gave."""


def write_whole(path: str, content: bytes) -> None:
    """Replace `path`, keeping its mode. Raises `WriteError`."""
    try:
        if (descriptor := _descriptor(path)) is not None:
            # It may lead to a job's log, which would be erased if it were replaced or opened anew.
            with open(descriptor, "wb", closefd=False) as file:
                file.write(content)
        elif os.path.exists(path) and not os.path.isfile(path):  # such as /dev/null or a pipe
            with open(path, "wb") as file:
                file.write(content)
        else:
            _replace(os.path.realpath(path), content)
    except OSError as error:
        raise WriteError(error.errno, error.strerror, path) from None


def _descriptor(path: str) -> int | None:
    """The open file that a path such as /dev/stdout or /dev/fd/3 stands for."""
    # A loop of links does not exist, so this ends.
    while os.path.exists(path):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _replace(target: str, content: bytes) -> None:
    # A file in a temporary folder gets the usual mode, where a temporary file would be private.
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=os.path.dirname(target)) as folder:
        staged = os.path.join(folder, "new")
        with open(staged, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            shutil.copymode(target, staged)
        os.replace(staged, target)
