"""The commands that answer a question about builds, and gate nothing unasked."""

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
    sources_of,
)
from offscope.cli.console import UsageError


def inspect(arguments: Namespace) -> int:
    from offscope.answers.linking import LinkInputs, link_input_gaps

    with reading(arguments) as reader:
        build = reader.side(sources_of(arguments)[-1])
        linked = [reader.read(path) for path in arguments.link_input or ()]
    inputs = LinkInputs(file for each in linked for file in each.files)
    unread = [f"{gap.file}: {gap.detail}" for each in linked for gap in link_input_gaps(each)]
    if arguments.format:
        from offscope.views.reports import json

        console.emit(json.inspection(build, inputs))
    else:
        from offscope.views.reports import inspection

        console.emit(inspection.render(build, console.style_for(bool(arguments.all)), inputs))
    gaps = gaps_of(build)
    report_gaps(unread if both_on_screen(arguments) else gaps + unread)
    return 2 if gaps or unread else 0


def runs(arguments: Namespace) -> int:
    from offscope.answers.running import survey
    from offscope.answers.running.libraries import libraries
    from offscope.platforms import here
    from offscope.platforms.gpus import gpu_names
    from offscope.platforms.gpus.launch import Verdict
    from offscope.views.reports import runs as report

    if arguments.here and arguments.driver and not arguments.gpu:
        raise UsageError("--here reads the driver itself. To ask about another, use --gpu too.")
    try:
        driver = gpu_names.find_driver(arguments.driver) if arguments.driver is not None else None
        machines = here.machines() if arguments.here else {}
        if arguments.gpu:
            machines |= gpu_names.machines_for(arguments.gpu, arguments.driver)
    except gpu_names.UnknownNameError as error:
        raise UsageError(str(error)) from None
    with reading(arguments) as reader:
        build = reader.read(arguments.new)
    if machines:
        replies = list(survey.for_these_gpus(build, machines))
    else:
        replies = [r for library in libraries(build) for r in survey.for_every_gpu(library, driver)]
    if arguments.format:
        console.emit(report.as_json(build, replies))
    else:
        render = report.answers if machines else report.table
        console.emit(render(build, replies, console.style_for(bool(arguments.all))))
    if report_gaps(gaps_of(build)):
        return 2
    if not machines:
        return 0
    verdicts = {reply.verdict for reply in replies}
    if not verdicts or Verdict.UNKNOWN in verdicts:
        return 2
    return 1 if Verdict.FAILS in verdicts else 0


def history(arguments: Namespace) -> int:
    from offscope.answers.history import release_of
    from offscope.views.reports import history as report

    releases, gaps = [], []
    with reading(arguments) as reader:
        for path in arguments.paths:
            build = reader.read(path)
            if build.readable:  # Else its column would say that everything went.
                releases.append(release_of(build))
            gaps += gaps_of(build)
    if not releases:
        return report_gaps(gaps)
    style = console.style_for(to_file=arguments.output not in (None, "-"))
    deliver(report.render(releases, arguments.format or "text", style), arguments.output or "-")
    return report_gaps(gaps)


def export_list(arguments: Namespace) -> int:
    from offscope.diff.needs import NoExportList, needs_of
    from offscope.names.groups import export_groups
    from offscope.names.text import counted
    from offscope.views.reports import export_list as report
    from offscope.views.wording import gap_text

    if not (arguments.consumer or arguments.keep):
        raise UsageError("say what to export, with --consumer or --keep")
    checked = evaluate(arguments, options_of(arguments)._replace(find_policy=False))
    # A list that lacks a name would break a consumer, so a gap writes none.
    if gaps := [g for g in checked.gaps if g.part not in ("images", "kernels", "options")]:
        report_gaps([gap_text(gap, checked) for gap in gaps])
        raise UsageError("no list was written")
    try:
        needs = needs_of(checked.analysis, arguments.keep or ())
    except NoExportList as error:
        raise UsageError(str(error)) from None
    if not needs.exports and not needs.doubts:
        raise UsageError(f"the consumers need nothing of {needs.library.name}")
    by_suffix = report.BY_SUFFIX.get(os.path.splitext(arguments.output or "")[1].lower())
    name = arguments.format or by_suffix or report.usual_format(needs.library)
    deliver(report.render(needs.exports, name), arguments.output or "-")
    if needs.left_out and not arguments.keep:
        # Programs that were not given may need these, such as the callers of the public API.
        console.complain(
            f"the list leaves out {counted(len(needs.left_out), 'export')} that no consumer needs: "
            f"{export_groups(needs.left_out, 100)}. --keep GLOB adds any."
        )
    return report_gaps(needs.doubts)


def explain(arguments: Namespace) -> int:
    from offscope.diff.policy_file import suggestion
    from offscope.diff.rules import RULES
    from offscope.views.reports import explain

    name, style = arguments.rule, console.style_for()
    if name is not None and name not in RULES:
        raise UsageError(
            f'there is no rule "{name}".{suggestion(name, RULES)} `offscope explain` lists them.'
        )
    console.emit(explain.explanation(name, style) if name else explain.listing(style))
    return 0
