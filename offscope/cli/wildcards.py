"""Expands `*` and `?` in the paths of inputs, which the shells of Windows leave to the program."""

import glob
import os

from offscope.cli.arguments import command_for
from offscope.cli.console import UsageError
from offscope.cli.declaration import Flag, InputFlag


def expanded(argv: list[str]) -> list[str]:
    """The value of any other option stays as it is, since it may be a pattern for names."""
    flags = command_for(argv).flags
    if not any(isinstance(flag, InputFlag) for flag in flags):
        return argv
    options = {name: flag for flag in flags if not flag.is_positional for name in flag.names}
    result: list[str] = []
    words = iter(argv)
    for word in words:
        name, joined, value = word.partition("=")
        flag = options.get(name)
        if word == "--":
            result += [word, *(path for rest in words for path in _matches(rest))]
        elif word == "-" or not word.startswith("-"):
            result += _matches(word)
        elif flag is None and word.startswith("--"):
            return argv  # This asks for help or is a wrong call, and the parser says which.
        elif flag is None or not flag.takes_value:
            # This covers a short option with its value attached too, as in -oreport.txt.
            result.append(word)
        elif joined:
            result += _with_value(flag, name, value) if _is_pattern(flag, value) else [word]
        elif (following := next(words, None)) is not None:
            result += _with_value(flag, name, following)
        else:
            result.append(word)
    return result


def _is_pattern(flag: Flag, value: str) -> bool:
    return isinstance(flag, InputFlag) and _has_wildcard(value)


def _with_value(flag: Flag, name: str, value: str) -> list[str]:
    if not _is_pattern(flag, value):
        return [name, value]
    paths = _matches(value)
    if len(paths) > 1 and not flag.repeats:
        raise UsageError(f"{name} takes one file, but {len(paths):,} match {value}")
    return [word for path in paths for word in (name, path)]


def _has_wildcard(path: str) -> bool:
    # The question mark of a long path, as in \\?\C:\build, is part of the drive.
    return any(sign in os.path.splitdrive(path)[1] for sign in "*?")


def _matches(pattern: str) -> list[str]:
    if not _has_wildcard(pattern):
        return [pattern]
    # On Windows, brackets are ordinary characters, and a leading dot hides nothing.
    paths = sorted(glob.glob(pattern.replace("[", "[[]"), include_hidden=True))
    if not paths:
        raise UsageError(f"no file matches {pattern}")
    return [os.path.join(".", path) if path.startswith("-") else path for path in paths]
