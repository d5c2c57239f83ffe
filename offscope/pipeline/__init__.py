"""The one way from a request to a report, for the command line, the TUI and Python.

Start at `steps.run`. It reads its inputs through a `Reader`, which hands each path to the reader of
plain files, of environments or of a package index.
"""

from offscope.pipeline.contents import fetch, fetch_variable, with_bodies
from offscope.pipeline.reader import Reader
from offscope.pipeline.steps import run

__all__ = ["Reader", "fetch", "fetch_variable", "run", "with_bodies"]
