"""What changed between two builds of a GPU or OpenCL library, and whom it will hurt.

`load` and `compare`, and the records that they return, are the whole public interface.
"""

from __future__ import annotations

import os

TYPE_CHECKING = False  # importing `typing` would slow every command down
if TYPE_CHECKING:
    from offscope.diff.result import Comparison
    from offscope.model import Build

__all__ = ["compare", "load"]
__version__ = "0.1.0"


def load(path: str | os.PathLike[str]) -> Build:
    """Read a binary, container, log, snapshot, directory or package.

    Bad input raises nothing: it shows as `gaps` on the build's files.
    """
    from offscope.pipeline import Reader

    reader = Reader()
    reader.read_types([os.fspath(path)])
    return reader.read(os.fspath(path))


def compare(old: Build | str | os.PathLike[str], new: Build | str | os.PathLike[str]) -> Comparison:
    """Compare two builds, or the builds at two paths. No policy file is read."""
    from offscope import pipeline
    from offscope.request import Options, Request, Source
    from offscope.views.comparison import comparison

    before, after = (
        Source(os.fspath(x)) if isinstance(x, str | os.PathLike) else x for x in (old, new)
    )
    return comparison(pipeline.run(Request(before, after, Options(find_policy=False))))
