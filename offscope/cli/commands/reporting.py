"""The commands that report on builds: `inspect`, and the gates `diff`, `check` and `doctor`."""

from argparse import Namespace

from offscope.cli import console, flags
from offscope.cli.commands.common import (
    active_environment,
    both_on_screen,
    deliver,
    evaluate,
    gaps_of,
    options_of,
    reading,
    report_gaps,
    reports_of,
    sources_of,
)
from offscope.cli.console import UsageError
from offscope.cli.declaration import GATE_STATUS, Flag, InputFlag, command
from offscope.request import Options
from offscope.views.reports.formats import FORMATS, render

_STATUS = {"passed": 0, "failed": 1, "incomplete": 2}


@command(
    "inspect",
    "say what is in a build",
    flags=(flags.ONE_BUILD, flags.JSON, flags.ALL, flags.LINK_INPUT, *flags.READING),
)
def inspect(arguments: Namespace) -> int:
    from offscope.answers.linking import LinkInputs
    from offscope.diff import engine
    from offscope.diff.gaps import in_link_input

    with reading(arguments) as reader:
        build = reader.side(sources_of(arguments)[-1])
        linked = [reader.read(path) for path in arguments.link_input or ()]
    unread = [f"{gap.file}: {gap.detail}" for each in linked for gap in in_link_input(each)]
    if arguments.format:
        from offscope.views.reports import json

        inputs = LinkInputs(file for each in linked for file in each.files)
        console.emit(json.inspection(build, inputs))
    else:
        from offscope.views.reports import inspection

        report = engine.aligned(None, build, link_inputs=linked)
        console.emit(inspection.render(report, console.style_for(bool(arguments.all))))
    gaps = gaps_of(build)
    report_gaps(unread if both_on_screen(arguments) else gaps + unread)
    return 2 if gaps or unread else 0


@command(
    "diff",
    "compare two builds",
    flags=(
        InputFlag("old", metavar="OLD", help="a binary, log, directory, package or snapshot"),
        InputFlag("new", metavar="NEW", help="the same; either may be pypi:NAME==VERSION"),
        *flags.REPORTS,
        *flags.GATE,
        *flags.LOGS,
        *flags.READING,
    ),
    status=GATE_STATUS,
)
def diff(arguments: Namespace) -> int:
    return _gate(arguments, options_of(arguments))


@command(
    "check",
    "look for faults in one build, such as missing imports and leaked symbols",
    flags=(
        InputFlag("paths", nargs="+", help="several are taken as one release, such as dist/*.whl"),
        Flag("--here", action="store_true", help="check an environment as `doctor` does"),
        *flags.REPORTS,
        *flags.GATE,
        *flags.READING,
    ),
    status=GATE_STATUS,
)
def check(arguments: Namespace) -> int:
    arguments.new, *arguments.others = dict.fromkeys(arguments.paths)
    if arguments.here and arguments.others:
        raise UsageError("--here takes one environment")
    if arguments.others:
        from offscope.parsers.environment.recognition import may_be_environment

        if environment := next(
            filter(may_be_environment, (arguments.new, *arguments.others)), None
        ):
            raise UsageError(
                f"{environment} is an environment, and is checked by itself. "
                "To check packages against it, give it with --with."
            )
    return _check(arguments)


@command(
    "doctor",
    "say why an installed environment's packages do not import on this machine",
    flags=(
        InputFlag("new", nargs="?", help="an environment or its python; default: the active one"),
        *flags.REPORTS,
        *flags.GATE,
        *flags.READING,
    ),
    status=GATE_STATUS,
)
def doctor(arguments: Namespace) -> int:
    arguments.here, arguments.new = True, arguments.new or active_environment()
    return _check(arguments)


def _check(arguments: Namespace) -> int:
    from offscope.model import Depth

    # No rule for one build looks inside an image, but a report that shows the sheets does.
    shows_sheets = any(FORMATS[name].shows_sheets for name, _ in reports_of(arguments))
    depth = None if shows_sheets else Depth.DEVICE_HEADERS
    return _gate(arguments, options_of(arguments)._replace(depth=depth, here=bool(arguments.here)))


def _gate(arguments: Namespace, options: Options) -> int:
    report = evaluate(arguments, options)
    _leave_to_the_collector(report)
    for name, path in reports_of(arguments):
        style = console.style_for(bool(arguments.all), to_file=path != "-")
        deliver(render(name, report, style), path)
    if report.gaps and not both_on_screen(arguments):
        from offscope.views.wording.verdict import gap_texts

        report_gaps(gap_texts(report))
    return _STATUS[report.outcome]


def _leave_to_the_collector(report: object) -> None:
    """Freeing a large report takes a twentieth of the run, and the process is about to end.

    What is part of a cycle is freed only by the garbage collector, which the command line turns off.
    """
    cycle = [report]
    cycle.append(cycle)
