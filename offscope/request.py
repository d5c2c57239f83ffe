"""What the user asked for. It imports nothing slow, since the TUI holds one before its first frame."""

from typing import TYPE_CHECKING, NamedTuple

from offscope.names.text import size_text

if TYPE_CHECKING:
    from offscope.diff.result import Gate
    from offscope.model import Build, Depth


class Source(NamedTuple):
    """One side of a comparison."""

    path: str
    log: str | None = None  # attached in place of any that a snapshot kept
    member: str | None = None  # narrows a directory or package to one of its files
    others: tuple[str, ...] = ()  # further paths, taken with `path` as if one folder held them all

    @property
    def paths(self) -> tuple[str, ...]:
        return self.path, *self.others


class Options(NamedTuple):
    consumers: tuple[str, ...] = ()
    policy: str | None = None
    find_policy: bool = True  # in the current folder, if none is given
    fail_on: "Gate | None" = None
    max_size: int | None = None
    link_inputs: tuple[str, ...] = ()
    only: tuple[str, ...] = ()  # globs on the file names of the packages that are to be read
    index_url: str | None = None  # for `pypi:`
    beside: tuple[str, ...] = ()  # packages that are installed along with the new build
    here: bool = False  # hold an environment against this machine
    # Read an environment only as far as its link tables and headers, whatever `depth` says.
    surveys: bool = False
    jobs: int | None = 1  # processes; None for one on each core
    # How far to read a build that is checked alone; None for all that reports and sheets can show.
    # A comparison, or a policy that requires GPUs or targets, reads everything whatever this says.
    depth: "Depth | None" = None
    debug: tuple[str, ...] = ()  # separate debug files, or folders or packages of them


class Request(NamedTuple):
    """`old` is None where one build is checked alone."""

    old: "Source | Build | None"
    new: "Source | Build"
    options: Options = Options()


class Progress(NamedTuple):
    """How far the reading of all inputs has got, in their bytes on disk."""

    text: str
    done: int
    total: int

    @property
    def amount(self) -> str:
        return f"{size_text(self.done)} of {size_text(self.total)}" if self.total else ""
