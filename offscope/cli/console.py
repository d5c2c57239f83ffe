"""Standard output and standard error, whatever they are connected to."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from offscope.names.text import path_text, printable
from offscope.views.reports.style import Style


class UsageError(Exception):
    """A wrong call. The message is for the user."""


def style_for(everything: bool = False, to_file: bool = False) -> Style:
    if to_file or not sys.stdout.isatty():
        return Style(everything=everything)
    from shutil import get_terminal_size

    colour = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    if sys.platform == "win32":  # only these consoles are sure to understand the sequences
        colour = colour and bool(os.environ.get("WT_SESSION") or os.environ.get("TERM"))
    return Style(min(max(get_terminal_size().columns, 60), 140), colour, everything)


def emit(result: str | bytes) -> None:
    """A reader that has gone, such as `head`, does not change the exit status."""
    if isinstance(result, str):
        result = result.encode(sys.stdout.encoding or "utf-8", "backslashreplace")
    try:
        sys.stdout.buffer.write(result)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        drop_output()


def drop_output() -> None:
    """Else Python tries again to flush it on the way out, and complains."""
    with suppress(OSError, ValueError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def complain(message: str) -> None:
    with suppress(OSError):
        print(f"offscope: {printable(path_text(message))}", file=sys.stderr)


@contextmanager
def progress() -> Iterator[Callable[[str], None] | None]:
    """One line on a terminal's stderr, once the work has taken long enough to be noticed."""
    if not sys.stderr.isatty():
        yield None
        return
    from tqdm import tqdm

    with tqdm(bar_format="{desc}", delay=0.4, leave=False, miniters=1, dynamic_ncols=True) as line:

        def show(text: str) -> None:
            line.set_description_str(printable(text), refresh=False)
            line.update()

        yield show
