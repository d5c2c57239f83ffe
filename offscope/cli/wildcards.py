"""Expands `*` and `?` in the paths of inputs, which the shells of Windows leave to the program."""

import glob
import os

from offscope.cli.console import UsageError

SWITCHES = ("--all", "--force", "--help", "--here", "--json", "--version", "-h")
"""These take no value, so a path may follow them."""
MANY_PATHS = ("--consumer", "--link-input")
ONE_PATH = ("--log", "--new-log", "--old-log", "--policy")


def expanded(argv: list[str]) -> list[str]:
    """The value of any other option stays as it is, since it may be a pattern for names."""
    if argv[:1] == ["explain"]:
        return argv
    result: list[str] = []
    words = iter(argv)
    for word in words:
        option, joined, value = word.partition("=")
        if word == "--":
            result += [word, *(path for rest in words for path in _matches(rest))]
        elif word == "-" or not word.startswith("-"):
            result += _matches(word)
        elif joined:
            result += _with_value(option, value) if _is_pattern(option, value) else [word]
        elif _takes_value(word) and (following := next(words, None)) is not None:
            result += _with_value(word, following)
        else:
            result.append(word)
    return result


def _takes_value(option: str) -> bool:
    # A short option may have its value attached, as in -oreport.txt.
    return option not in SWITCHES and (option.startswith("--") or len(option) == 2)


def _is_pattern(option: str, value: str) -> bool:
    return option in MANY_PATHS + ONE_PATH and _has_wildcard(value)


def _with_value(option: str, value: str) -> list[str]:
    if not _is_pattern(option, value):
        return [option, value]
    paths = _matches(value)
    if option in ONE_PATH and len(paths) > 1:
        raise UsageError(f"{option} takes one file, but {len(paths):,} match {value}")
    return [word for path in paths for word in (option, path)]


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
