"""Decides which inputs are environments. Their reader is imported only when one may be."""

from __future__ import annotations

from typing import TYPE_CHECKING

from offscope.model import Build
from offscope.parsers.base import Known
from offscope.parsers.environment.recognition import may_be_environment
from offscope.parsers.workers import Workers
from offscope.pipeline.meter import Meter
from offscope.request import Options

if TYPE_CHECKING:
    from offscope.parsers.environment.reader import EnvironmentReader


class Environments:
    def __init__(self, options: Options, known: Known, workers: Workers, meter: Meter) -> None:
        self._options, self._known, self._workers, self._meter = options, known, workers, meter
        self._plain = set(options.link_inputs)
        self._reader: EnvironmentReader | None = None

    @property
    def reader(self) -> EnvironmentReader:
        from offscope.parsers.environment.reader import EnvironmentReader

        self._reader = self._reader or EnvironmentReader(
            self._known, self._workers, self._options.max_size, self._meter.tell_now_and_then
        )
        return self._reader

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def take_as_plain(self, path: str) -> None:
        """From now on it is read as a folder or an archive, whatever it holds."""
        self._plain.add(path)

    def may_be_one(self, path: str) -> bool:
        return path not in self._plain and (self._is_held_here(path) or may_be_environment(path))

    def read(self, path: str) -> Build | None:
        """None if the path is no environment."""
        if not self.may_be_one(path):
            return None
        build = self.reader.read(path, not self._options.surveys, self._is_held_here(path))
        if not build:
            self.take_as_plain(path)
        return build

    def _is_held_here(self, path: str) -> bool:
        """`--here` is about the build itself, and not about what is given along with it."""
        options = self._options
        return options.here and path not in (*options.consumers, *options.beside)
