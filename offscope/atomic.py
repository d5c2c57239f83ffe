"""Files are written whole or not at all."""

import os
import shutil
import tempfile

STAGING_PREFIX = ".offscope-"  # the walk of an input skips such folders


def write_whole(path: str, content: bytes) -> None:
    """Replace `path`, keeping its mode. An `OSError` names `path`, not the temporary file."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/stdout
            with open(path, "wb") as file:
                file.write(content)
        else:
            _replace(os.path.realpath(path), content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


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
