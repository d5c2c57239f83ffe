"""A report that may be pasted in public."""

import getpass
import os
import re
from contextlib import suppress


def without_the_user(report: str) -> str:
    """The home folder becomes `~`, and a folder that is named after the user becomes `USER`."""
    home = os.path.expanduser("~")
    spellings = {own.replace(os.sep, "/") for own in (home, os.path.realpath(home))} | {home}
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) > 1:
            report = re.sub(rf"{re.escape(spelling)}(?![\w.-])", "~", report)
    names = {os.path.basename(home)}
    with suppress(OSError, KeyError):
        names.add(getpass.getuser())
    for name in filter(None, names):
        # Only in a path or a code span, since a user may be called `root` or `build`.
        word = re.escape(name)
        report = re.sub(rf"(?<=[/\\`_.-]){word}(?![^\W_])|\b{word}(?=[/\\])", "USER", report)
    return report
