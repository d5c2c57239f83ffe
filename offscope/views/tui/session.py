"""What is open, and which two things are side by side."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:  # the first frame must not wait for these
    from offscope.diff.result import Gate
    from offscope.model import Build
    from offscope.parsers.base import Known
    from offscope.views.tui.sheets.view import View


class Options(NamedTuple):
    logs: Mapping[str, str] = {}  # by the path of their build
    consumers: tuple[str, ...] = ()
    policy: str | None = None
    find_policy: bool = True
    fail_on: Gate | None = None
    max_size: int | None = None


class Source(NamedTuple):
    path: str
    member: str | None = None  # one file of a directory or package


class Cancelled(Exception):
    pass


class Session:
    def __init__(self, paths: tuple[str, ...], options: Options) -> None:
        self.options = options
        self.sides = tuple(map(Source, paths))  # none, one, or old and new
        self.builds: dict[str, Build] = {}

    def _build(
        self, source: Source, progress: Callable[[str], None], known: Known | None = None
    ) -> Build:
        from msgspec.structs import replace

        from offscope.inputs import read_side

        path = source.path
        if path not in self.builds:
            self.builds[path] = read_side(
                path, self.options.logs.get(path), self.options.max_size, progress, known
            )
        build = self.builds[path]
        files = tuple(file for file in build.files if file.path == source.member)
        return (
            replace(build, path=f"{build.path}/{source.member}", files=files, single=True)
            if files
            else build
        )

    def load(self, progress: Callable[[str], None]) -> View:
        """Slow, so call it off the event loop. Inputs that are open already are not read again."""
        from msgspec.structs import replace

        from offscope.diff.engine import analyse
        from offscope.diff.policy import Policy
        from offscope.diff.policy_file import find_policy
        from offscope.parsers.base import Known
        from offscope.views.tui.sheets.view import View

        sides, options = self.sides, self.options
        policy = find_policy(options.policy) if options.find_policy else Policy()
        known = Known() if len(sides) > 1 else None
        builds = [self._build(source, progress, known) for source in sides]
        consumers = [self._build(Source(path), progress) for path in options.consumers]
        progress("comparing")
        policy = replace(policy, fail_on=options.fail_on or policy.fail_on)
        return View(*analyse(builds[0] if len(builds) > 1 else None, builds[-1], consumers, policy))
