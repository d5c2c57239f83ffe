"""Reads the releases that `pypi:` paths name. What goes wrong becomes a gap, as with any input."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from offscope.answers.installation import taken_out
from offscope.diff.notes import Remark, Topic
from offscope.diff.packages import Names
from offscope.index import choice
from offscope.index.client import FetchError, Index
from offscope.index.release import NoPast, Published, download, find
from offscope.model import Build, File, Gap
from offscope.names.globs import matches
from offscope.names.text import path_text
from offscope.request import Options, Progress

Choose = Callable[[Names], list[str]]


class IndexReader(NamedTuple):
    options: Options
    read_cached: Callable[[str, list[str]], Build]  # a release's path, and the wheels to read
    tell: Callable[[Progress], None]

    def whole(self, path: str) -> Build:
        return self._read(path, {}, list)

    def beside(self, path: str, build: Build) -> Build:
        """The wheels that would be installed with `build`. `--only` is not about these."""
        try:
            with Index(self.options.index_url) as index:
                release = find(index, path, {})
                if not (chosen := choice.to_install(release.names, build)):
                    raise FetchError("missing", f"none of its wheels fits {build.path}")
                download(index, release, chosen, self.tell)
        except FetchError as error:
            return _unread(path, error)
        found = self.read_cached(release.path, chosen)
        return taken_out(found, chosen[0]) if len(chosen) == 1 else found

    def successor(self, path: str, old: Build) -> Build:
        return self._read(path, {}, lambda offered: choice.to_meet(offered, old, is_old=False))

    def predecessor(self, path: str, new: Build) -> Build | Remark:
        """A remark says that there is none."""

        def choose(offered: Names) -> list[str]:
            return choice.to_meet(offered, new, is_old=True)

        try:
            return self._fetched(path, choice.names_in(new), choose)
        except NoPast as error:
            return Remark(Topic.FIRST_RELEASE, path, (str(error),))
        except FetchError as error:
            return _unread(path, error)

    def _read(self, path: str, before: Names, choose: Choose) -> Build:
        try:
            return self._fetched(path, before, choose)
        except FetchError as error:
            return _unread(path, error)

    def _fetched(self, path: str, before: Names, choose: Choose) -> Build:
        with Index(self.options.index_url) as index:
            release = self._only(find(index, path, before))
            chosen = choose(release.names)
            download(index, release, chosen, self.tell)
        build = self.read_cached(release.path, chosen)
        unread = [release.listed_only(name) for name in release.wheels if name not in chosen]
        return replace(build, files=tuple(sorted((*build.files, *unread), key=lambda f: f.path)))

    def _only(self, release: Published) -> Published:
        globs = self.options.only or ("*",)
        wheels = release.wheels.items()
        kept = {name: wheel for name, wheel in wheels if any(matches(name, glob) for glob in globs)}
        return release._replace(wheels=kept)


def _unread(path: str, error: FetchError) -> Build:
    gap = Gap("members", error.reason, str(error))
    name = path_text(path)
    return Build(path=name, files=(File(path=name, format="directory", gaps=(gap,)),))
