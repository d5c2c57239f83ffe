"""Debian packages: an `ar` archive whose `data.tar` holds the files."""

from collections.abc import Iterator

from offscope.parsers.host import ar
from offscope.parsers.limits import Budget
from offscope.parsers.packages import tar
from offscope.parsers.packages.base import CONTROL, Packed, Wanted
from offscope.parsers.window import Truncated, Window


def read(data: Window, budget: Budget, wanted: Wanted) -> Iterator[Packed]:
    for name, content in ar.members(data):
        if content and name.startswith("control.tar"):
            for member in tar.read(content, budget, lambda name: name in ("control", "./control")):
                yield Packed(CONTROL, member.content)
        elif content and name.startswith("data.tar"):
            yield from tar.read(content, budget, wanted)
            return
    raise Truncated("the Debian package has no data.tar")
