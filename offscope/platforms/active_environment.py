"""The Python environment that this shell would use, which need not be the one that offscope runs in."""

import os
import shutil


def active_environment() -> str | None:
    """Its folder, or else its interpreter."""
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if folder := os.environ.get(variable):
            return folder
    return shutil.which("python") or shutil.which("python3")
