"""The commands that open the TUI."""

import gc
import os
import sys
from argparse import Namespace

import offscope
from offscope.cli import console, flags
from offscope.cli.commands import reporting
from offscope.cli.commands.common import evaluate, options_of, sources_of
from offscope.cli.console import UsageError
from offscope.cli.declaration import InputFlag, command
from offscope.request import Options


def _interactive() -> bool:
    return (
        all(map(console.is_terminal, (sys.stdin, sys.stdout))) and os.environ.get("TERM") != "dumb"
    )


@command(
    "view",
    "open the TUI on one input, or two side by side (the default command)",
    flags=(
        InputFlag("paths", nargs="*", help="none for a file picker"),
        *flags.GATE,
        *flags.LOGS,
        *flags.READING,
    ),
    status="Without a terminal it prints what `diff` or `inspect` would, and exits as they do.",
)
def view(arguments: Namespace) -> int:
    if len(arguments.paths) > 2:
        arguments.refuse("give at most two paths")
    arguments.old, arguments.new = [None, None, *arguments.paths][-2:]
    if not _interactive() or "-" in (*arguments.paths, arguments.old_log, arguments.new_log):
        if not arguments.paths:
            raise UsageError(
                "give one or two paths, or try `offscope demo`. `offscope --help` lists the commands."
            )
        if arguments.old or arguments.consumer:
            return reporting.diff.run(arguments)
        return reporting.inspect.run(arguments)
    return _open_tui(arguments, options_of(arguments))


@command("demo", "open the TUI on a small pair of builds that ships with offscope", flags=())
def demo(arguments: Namespace) -> int:
    from offscope.views.reports import text

    folder = os.path.join(os.path.dirname(offscope.__file__), "demo")
    arguments.old, arguments.new = (os.path.join(folder, f"tinycl-{v}") for v in ("1.0", "2.0"))
    options = Options(find_policy=False)
    if _interactive():
        return _open_tui(arguments, options)
    console.emit(text.render(evaluate(arguments, options), console.style_for()))
    return 0


def _open_tui(arguments: Namespace, options: Options) -> int:
    from offscope.views.tui.app import OffscopeApp

    gc.freeze()  # Textual does make cycles, but the modules need not be scanned for them.
    gc.enable()
    app = OffscopeApp(sources_of(arguments), options)
    app.run()
    # Textual ends with 1 after a fault, which a script would read as a verdict.
    return 2 if app.return_code == 1 else app.return_code or 0
