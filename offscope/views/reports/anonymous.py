"""A report that may be pasted in public."""

import getpass
import os
import re
from collections.abc import Iterable
from contextlib import suppress


def without_the_user(report: str, inputs: Iterable[str]) -> str:
    """The home folder becomes `~`, and the user's name becomes `USER` in the paths that are left.

    `inputs` are the ways in which the report names its inputs, with which a path may start. Names of
    packages stay as they are, since a user may be called `nvidia` or `build`.
    """
    home = os.path.expanduser("~")
    spellings = {own.replace(os.sep, "/") for own in (home, os.path.realpath(home))} | {home}
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) > 1:
            report = re.sub(rf"(?<![\w.-]){re.escape(spelling)}(?![\w-]|\.\w)", "~", report)
    names = {os.path.basename(home)}
    with suppress(OSError, KeyError):
        names.add(getpass.getuser())
    if not (words := "|".join(map(re.escape, filter(None, names)))):
        return report

    def anonymous(path: re.Match[str]) -> str:
        outside, site, inside = path[0].partition("-packages/")
        return re.sub(rf"(?<![^\W_])(?:{words})(?![^\W_])", "USER", outside) + site + inside

    starts = [r"[/~]", r"\w:[/\\]", "home/", *(rf"{re.escape(own)}(?![\w-])" for own in inputs)]
    return re.sub(rf"(?<![^\s`(])(?:{'|'.join(starts)})[^\s`]*", anonymous, report)
