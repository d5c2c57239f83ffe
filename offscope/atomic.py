"""Files are written whole or not at all."""

import os
import stat
from contextlib import suppress


def write_whole(path: str, content: bytes) -> None:
    """Replace `path`, keeping its mode. An `OSError` names `path`, not the temporary file."""
    try:
        mode = os.stat(path).st_mode if os.path.exists(path) else None
        if mode is not None and not stat.S_ISREG(mode):  # such as /dev/stdout
            with open(path, "wb") as file:
                file.write(content)
        else:
            _replace(os.path.realpath(path), content, mode)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None


def _replace(target: str, content: bytes, mode: int | None) -> None:
    folder = os.path.dirname(target)
    temporary = os.path.join(folder, f".offscope-{os.urandom(6).hex()}.tmp")
    try:
        if not _write_unnamed(folder, temporary, content):
            with open(temporary, "xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        if mode is not None:
            os.chmod(temporary, stat.S_IMODE(mode))
        os.replace(temporary, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)


def _write_unnamed(folder: str, name: str, content: bytes) -> bool:
    """On Linux the file gets its name only when it is complete, so even a kill leaves nothing."""
    try:
        descriptor = os.open(folder, getattr(os, "O_TMPFILE") | os.O_WRONLY, 0o666)  # noqa: B009
    except (AttributeError, OSError):
        return False
    with open(descriptor, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(descriptor)
        try:
            # Any directory descriptor makes Python call linkat, which follows the link in /proc.
            os.link(f"/proc/self/fd/{descriptor}", name, src_dir_fd=descriptor)
        except OSError:
            return False
    return True
