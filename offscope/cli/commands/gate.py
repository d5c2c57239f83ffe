"""The commands of a gate: `diff`, `check`, `snapshot` and `accept`."""

import os
from argparse import Namespace

from offscope.cli import console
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
from offscope.cli.console import UsageError
from offscope.names.text import counted, path_text, printable

_STATUS = {"passed": 0, "failed": 1, "incomplete": 2}


def diff(arguments: Namespace) -> int:
    """`check` is the same command without an old build."""
    from offscope.views.reports.formats import render
    from offscope.views.wording import gap_texts

    report = evaluate(arguments, options_of(arguments))
    for name, path in reports_of(arguments):
        style = console.style_for(bool(arguments.all), to_file=path != "-")
        deliver(render(name, report, style), path)
    if report.gaps and not both_on_screen(arguments):
        report_gaps(gap_texts(report))
    return _STATUS[report.outcome]


def snapshot(arguments: Namespace) -> int:
    import gzip

    from offscope.parsers.store import Store
    from offscope.pipeline import with_bodies
    from offscope.snapshot import dump

    with reading(arguments, store := Store()) as reader:
        build = with_bodies(reader.side(sources_of(arguments)[-1]), store)
    status = report_gaps(gaps_of(build))
    # A part that offscope cannot read is worth recording. A damaged input is no baseline.
    tolerable = ("unsupported", "unrecognised", "external", "unknown")
    gaps = [gap for file in (*build.files, *build.logs) for gap in file.gaps]
    is_damaged = any(gap.reason not in tolerable for gap in gaps)
    if is_damaged or not any(file.whole("file") for file in build.files):
        raise UsageError(f"{arguments.output} was not written")
    content = dump(build)
    is_packed = arguments.output.endswith(".gz")
    deliver(gzip.compress(content, 6, mtime=0) if is_packed else content, arguments.output)
    return status


def accept(arguments: Namespace) -> int:
    from offscope.diff import policy_file
    from offscope.views.wording import gap_texts

    if not arguments.reason.strip():
        raise UsageError("--reason is empty")
    options = options_of(arguments)
    if options.policy and not os.path.exists(options.policy):
        options = options._replace(policy=None, find_policy=False)  # It is about to be made.
    report = evaluate(arguments, options)
    path = arguments.policy or report.analysis.policy.path or policy_file.DEFAULT
    if report_gaps(gap_texts(report)):
        raise UsageError(f"the comparison is incomplete, so {path} was not changed")
    reason, several_files = path_text(arguments.reason), not report.analysis.new.single
    entries = [
        policy_file.entry_for(ruling.rule.id, hit, reason, several_files)
        for ruling in report.failing
        if not ruling.rule.about_policy
        for hit in ruling.hits
    ]
    try:
        added = policy_file.add_entries(path, entries)
    except policy_file.PolicyError as error:
        raise UsageError(str(error)) from None
    if added:
        console.emit(f"Added {counted(added, 'entry')} to {printable(path)}.\n")
    else:
        console.emit("Nothing to accept.\n")
    return 0
