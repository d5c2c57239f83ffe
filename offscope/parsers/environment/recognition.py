"""Whether a path is an environment. Every input is asked, so this is quick and imports little."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import iglob

from offscope.names.paths import looks_binary
from offscope.parsers.disk import opened
from offscope.parsers.faults import FAULTS
from offscope.parsers.packages.base import compression_of, unpacked

_MARKS = ("pyvenv.cfg", "conda-meta")
_SITES = (
    "",
    "Lib/site-packages/",
    "lib*/p*/*-packages/",
    "usr/lib*/p*/*-packages/",
    "usr/local/lib*/p*/*-packages/",
)
_C_LIBRARIES = ("lib*/libc.so.6", "lib/*-linux-*/libc.so.6", "lib/ld-musl-*.so.1")
# `docker save`, skopeo and buildah each start their archive with one of these.
_IMAGE_MEMBER = re.compile(
    rb"(?:\./)?(?:blobs/|oci-layout\0|index\.json\0|manifest\.json\0|[0-9a-f]{64}[./])"
)
_TAR_BLOCK = 512


def _matches(folder: str, *patterns: str) -> Iterator[str]:
    return (path for pattern in patterns for path in iglob(pattern, root_dir=folder))


def is_root_file_system(folder: str) -> bool:
    """conda's prefix has a `lib` too, but never the C library in it."""
    return any(_matches(folder, *_C_LIBRARIES, *(f"usr/{pattern}" for pattern in _C_LIBRARIES)))


def is_environment_folder(path: str) -> bool:
    if path == "-" or not os.path.isdir(path):
        return False
    if os.path.isfile(os.path.join(path, "info", "index.json")):
        return False  # It is an unpacked conda package, which brings its INSTALLER file along.
    installers = (f"{site}*.dist-info/INSTALLER" for site in _SITES)
    return any(_matches(path, *_MARKS, *installers)) or is_root_file_system(path)


def may_be_environment(path: str) -> bool:
    return is_environment_folder(path) or may_be_image(path)


def may_be_image(path: str) -> bool:
    """Only the whole list of an archive's members settles it."""
    if os.path.isdir(path):
        return os.path.isfile(os.path.join(path, "oci-layout"))
    if path == "-" or looks_binary(path):
        return False
    with suppress(*FAULTS), opened(path) as data:
        head = (unpacked(data) if compression_of(data) else data.peek)(3 * _TAR_BLOCK)
        is_tar = head[257:262] == b"ustar"
        return is_tar and any(_IMAGE_MEMBER.match(head, n * _TAR_BLOCK) for n in range(3))
    return False
