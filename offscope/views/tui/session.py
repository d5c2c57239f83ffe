"""What is open, and which two things are side by side."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from offscope.request import Options, Progress, Request, Source

if TYPE_CHECKING:  # the first frame must not wait for these
    from offscope.diff.report import Report
    from offscope.model import Build
    from offscope.parsers.store import Store


class Cancelled(Exception):
    """Stops a load that a later one has replaced."""


class Session:
    def __init__(self, sides: tuple[Source, ...], options: Options) -> None:
        self.sides, self.options = sides, options  # none, one, or old and new
        self.builds: dict[str, Build] = {}
        self.side_words = ("old", "new")  # or left and right, as the last report has it

    @cached_property
    def store(self) -> Store:
        """The bytes of every image, so that a listing opens at once."""
        from offscope.parsers.store import Store, every_image

        return Store(every_image)

    def load(self, progress: Callable[[Progress], None]) -> Report:
        """Slow, so call it off the event loop. Inputs that are open already are not read again."""
        from offscope import pipeline
        from offscope.views.wording.verdict import side_words

        *old, new = self.sides
        request = Request(old[0] if old else None, new, self.options)
        report = pipeline.run(request, progress, self.builds, self.store)
        self.side_words = side_words(report)
        return report

    def check_alone(self, source: Source) -> Report:
        """One side with its consumers and link inputs, as `export-list` looks at it. Slow too."""
        from offscope import pipeline

        options = self.options._replace(policy=None, find_policy=False, debug=())
        request = Request(None, source._replace(log=None), options)
        return pipeline.run(request, None, self.builds, self.store)

    @property
    def paths(self) -> list[str]:
        sides = (path for source in self.sides for path in (source.path, source.log) if path)
        options = self.options
        return [*sides, *options.consumers, *options.link_inputs, *options.beside, *options.debug]

    def forget(self, paths: list[str]) -> None:
        """Makes the next load read them again."""
        # A build that is open has the types that the debug files gave it.
        if any(path in self.options.debug for path in paths):
            self.builds.clear()
        for path in paths:
            self.builds.pop(path, None)
