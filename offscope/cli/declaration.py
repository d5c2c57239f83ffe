"""How a command and its flags are declared. The parser, the help and the wildcards follow from it."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

_INCOMPLETE = "2 if something could not be read or the call was wrong"
GATE_STATUS = f"Exit status: 0 if it passed, 1 if a finding failed it, and {_INCOMPLETE}."
NO_GATE_STATUS = f"Exit status: 0, or {_INCOMPLETE}."

Run = Callable[[Namespace], int]


class Flag:
    """An option or a positional argument. The settings are those of argparse's `add_argument`."""

    def __init__(self, *names: str, **settings: Any) -> None:
        self.names, self.settings = names, settings
        self.dest: str = settings.get("dest") or names[-1].lstrip("-").replace("-", "_")
        self.is_positional = not names[0].startswith("-")
        self.takes_value = settings.get("action") not in ("store_true", "store_const")
        self.repeats = settings.get("action") in ("append", "extend")


def _path(text: str) -> str:
    if not text:
        raise ArgumentTypeError("the path is empty")
    return text


class InputFlag(Flag):
    """A path that is read. It may hold wildcards on Windows, and no output may overwrite it."""

    def __init__(self, *names: str, metavar: str = "PATH", **settings: Any) -> None:
        super().__init__(*names, type=_path, metavar=metavar, **settings)


class OutputFlag(Flag):
    def __init__(self, metavar: str = "FILE", **settings: Any) -> None:
        super().__init__("-o", "--output", type=_path, metavar=metavar, **settings)


class Command(NamedTuple):
    name: str
    summary: str
    flags: Sequence[Flag]  # in the order of the help
    status: str  # what its exit statuses mean
    run: Run

    def add_flags(self, parser: ArgumentParser) -> None:
        """Flags that set the same value, such as --json and --format, exclude each other."""
        dests = [flag.dest for flag in self.flags]
        shared = {dest for dest in dests if dests.count(dest) > 1}
        groups = {dest: parser.add_mutually_exclusive_group() for dest in shared}
        for flag in self.flags:
            groups.get(flag.dest, parser).add_argument(*flag.names, **flag.settings)

    def inputs(self, arguments: Namespace) -> list[str]:
        """Every path that the user gave it to read."""
        paths = []
        for flag in self.flags:
            if isinstance(flag, InputFlag) and (given := getattr(arguments, flag.dest)):
                paths += given if isinstance(given, list) else [given]
        return paths


def command(
    name: str, summary: str, flags: Sequence[Flag], status: str = NO_GATE_STATUS
) -> Callable[[Run], Command]:
    """Makes a command of the function that runs it."""
    return lambda run: Command(name, summary, flags, status, run)
