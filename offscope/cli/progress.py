"""A bar on a terminal's standard error, once the work has taken long enough to be noticed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from offscope.cli.console import is_terminal
from offscope.names.text import printable
from offscope.request import Progress

_FORMAT = "{bar:20} {percentage:3.0f}%  {desc}"


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None] | None]:
    if not is_terminal(sys.stderr):
        yield None
        return
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # Its thread has no use here, and it warns where none may start.
    with tqdm(bar_format=_FORMAT, delay=0.2, leave=False, miniters=0, dynamic_ncols=True) as bar:

        def show(progress: Progress) -> None:
            bar.total = progress.total or 1
            bar.set_description_str(f"{progress.amount}  {printable(progress.text)}", refresh=False)
            bar.update(progress.done - bar.n)

        yield show
