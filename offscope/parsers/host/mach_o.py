"""Mach-O is recognised only so that it is a gap, not a file that is compared by its hash."""

from offscope.parsers.base import Context, Host
from offscope.parsers.window import Unsupported, Window


def read(data: Window, context: Context) -> Host:
    raise Unsupported("a Mach-O file; offscope reads ELF and PE")
