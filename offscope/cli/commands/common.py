"""What the commands share: their inputs, their outputs and their gaps."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from offscope.cli import console
from offscope.cli.console import UsageError
from offscope.cli.progress import progress_bar
from offscope.names.text import counted, inert
from offscope.request import Options, Request, Source

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.model import Build
    from offscope.parsers.store import Store
    from offscope.pipeline import Reader

_GAPS_SHOWN = 10


def reports_of(arguments: Namespace) -> list[tuple[str, str]]:
    """Each format with its file, or with - for standard output."""
    return [*(arguments.report or ()), (arguments.format or "text", arguments.output or "-")]


def options_of(arguments: Namespace) -> Options:
    _check_paths(arguments)
    return Options(
        consumers=tuple(arguments.consumer or ()),
        policy=arguments.policy,
        fail_on=arguments.fail_on,
        max_size=arguments.max_size,
        link_inputs=tuple(arguments.link_input or ()),
        only=tuple(arguments.only or ()),
        index_url=arguments.index_url,
        jobs=arguments.jobs,
        beside=tuple(arguments.beside or ()),
        debug=tuple(arguments.debug or ()),
    )


def _check_paths(arguments: Namespace) -> None:
    if arguments.inputs.count("-") > 1:
        raise UsageError("standard input can stand for only one input")
    if arguments.old_log and arguments.old is None:
        raise UsageError("--old-log needs an old build")
    outputs = [path for _, path in reports_of(arguments) if path != "-"]
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise UsageError("two reports would go to one file")
    inputs = list(arguments.inputs)
    if not arguments.policy:
        inputs += ["offscope.toml", "pyproject.toml"]
    for output in filter(os.path.isfile, outputs):
        if any(_holds(path, output) for path in inputs):
            raise UsageError(f"{output} is an input, and will not be overwritten")


def _holds(path: str, output: str) -> bool:
    """A report may go into a build's folder, and replace an earlier one, but never a binary."""
    if not os.path.isdir(path):
        return os.path.isfile(path) and os.path.samefile(path, output)
    from offscope.parsers.formats import binary_format
    from offscope.parsers.window import Window

    places = os.path.abspath(output), os.path.realpath(output)
    roots = (os.path.join(resolve(path), "") for resolve in (os.path.abspath, os.path.realpath))
    if not any(place.startswith(root) for root in roots for place in places):
        return False
    with open(output, "rb") as file:
        return bool(binary_format(Window(file.read(4096))))


def sources_of(arguments: Namespace) -> tuple[Source, ...]:
    sides = (arguments.old, arguments.old_log), (arguments.new, arguments.new_log)
    others = tuple(arguments.others)
    return tuple(Source(path, log, others=others) for path, log in sides if path)


def active_environment() -> str:
    from offscope.platforms import active_environment as shell

    if not (found := shell.active_environment()):
        raise UsageError("no environment is active, and no python is on PATH. Name one.")
    return found


def evaluate(arguments: Namespace, options: Options) -> "Report":
    from offscope import pipeline
    from offscope.diff.policy_file import PolicyError

    *old, new = sources_of(arguments)
    try:
        with progress_bar() as progress:
            return pipeline.run(Request(old[0] if old else None, new, options), progress)
    except PolicyError as error:
        raise UsageError(str(error)) from None


@contextmanager
def reading(
    arguments: Namespace, store: "Store | None" = None, surveys: bool = False, here: bool = False
) -> Iterator["Reader"]:
    from offscope.pipeline import Reader

    options = options_of(arguments)._replace(surveys=surveys, here=here)
    with progress_bar() as progress, Reader(options, progress, store=store) as reader:
        reader.expect(
            (arguments.old, arguments.new, *(arguments.paths or ()), *(arguments.link_input or ()))
        )
        yield reader


def report_gaps(texts: list[str]) -> int:
    """Names them on standard error, and returns the exit status that they call for."""
    texts = list(dict.fromkeys(texts))
    for text in texts[:_GAPS_SHOWN]:
        console.complain(text)
    if hidden := texts[_GAPS_SHOWN:]:
        console.complain(f"and {counted(len(hidden), 'more gap')}")
    return 2 if texts else 0


def gaps_of(build: "Build") -> list[str]:
    from offscope.views.wording.files import where

    return [
        f"{where(build, f.path)}: {gap.detail}"
        for f in (*build.files, *build.logs)
        for gap in f.gaps
    ]


def both_on_screen(arguments: Namespace) -> bool:
    """Whether a gap that the report shows would only be said twice."""
    return (
        not arguments.format
        and not arguments.output
        and console.is_terminal(sys.stdout)
        and console.is_terminal(sys.stderr)
    )


def deliver(result: str | bytes, path: str) -> None:
    if path == "-":
        console.emit(result)
    else:
        from offscope.atomic import write_whole

        write_whole(path, inert(result).encode() if isinstance(result, str) else result)
