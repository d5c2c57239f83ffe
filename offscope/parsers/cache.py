"""Where the wheels of a release on a package index are kept."""

import os

from offscope.names.paths import INDEX_PREFIX


def on_disk(path: str) -> str:
    """The folder for `pypi:NAME==VERSION`, or a wheel in it. Any other path is its own place."""
    if not path.startswith(INDEX_PREFIX):
        return path
    from platformdirs import user_cache_dir

    cache = os.environ.get("OFFSCOPE_CACHE") or user_cache_dir("offscope", appauthor=False)
    return os.path.join(
        cache, "wheels", *path.removeprefix(INDEX_PREFIX).replace("==", "/").split("/")
    )
