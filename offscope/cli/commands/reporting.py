"""The commands that report on builds: `inspect`, and the gates `diff` and `check`."""

from argparse import Namespace

from offscope.cli import console, flags
from offscope.cli.commands.common import (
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
from offscope.cli.declaration import InputFlag, command

_STATUS = {"passed": 0, "failed": 1, "incomplete": 2}


@command(
    "inspect",
    "say what is in a build",
    flags=(flags.ONE_BUILD, flags.JSON, flags.ALL, flags.LINK_INPUT, *flags.READING),
)
def inspect(arguments: Namespace) -> int:
    from offscope.answers.linking import LinkInputs, link_input_gaps

    with reading(arguments) as reader:
        build = reader.side(sources_of(arguments)[-1])
        linked = [reader.read(path) for path in arguments.link_input or ()]
    unread = [f"{gap.file}: {gap.detail}" for each in linked for gap in link_input_gaps(each)]
    if arguments.format:
        from offscope.views.reports import json

        inputs = LinkInputs(file for each in linked for file in each.files)
        console.emit(json.inspection(build, inputs))
    else:
        from offscope.views.reports import inspection

        console.emit(inspection.render(build, console.style_for(bool(arguments.all)), linked))
    gaps = gaps_of(build)
    report_gaps(unread if both_on_screen(arguments) else gaps + unread)
    return 2 if gaps or unread else 0


@command(
    "diff",
    "compare two builds",
    flags=(
        InputFlag("old", metavar="OLD"),
        InputFlag("new", metavar="NEW"),
        *flags.REPORTS,
        *flags.GATE,
        *flags.LOGS,
        *flags.READING,
    ),
)
def diff(arguments: Namespace) -> int:
    return _gate(arguments)


@command(
    "check",
    "run the rules that need only one build",
    flags=(flags.ONE_BUILD, *flags.REPORTS, *flags.GATE, *flags.READING),
)
def check(arguments: Namespace) -> int:
    return _gate(arguments)


def _gate(arguments: Namespace) -> int:
    from offscope.views.reports.formats import render
    from offscope.views.wording import gap_texts

    report = evaluate(arguments, options_of(arguments))
    for name, path in reports_of(arguments):
        style = console.style_for(bool(arguments.all), to_file=path != "-")
        deliver(render(name, report, style), path)
    if report.gaps and not both_on_screen(arguments):
        report_gaps(gap_texts(report))
    return _STATUS[report.outcome]
