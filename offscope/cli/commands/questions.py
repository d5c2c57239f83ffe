"""The commands that answer a question about builds, and gate nothing unasked."""

from argparse import Namespace

from offscope.cli import console, flags
from offscope.cli.commands.common import (
    active_environment,
    deliver,
    evaluate,
    gaps_of,
    options_of,
    reading,
    report_gaps,
    sources_of,
)
from offscope.cli.console import UsageError
from offscope.cli.declaration import NO_GATE_STATUS, Flag, InputFlag, command
from offscope.names.text import counted

_LISTINGS = 3  # kernels that `code` lists without being asked for all


@command(
    "runs",
    "say which GPUs run a build, from which driver on",
    flags=(
        InputFlag("new", nargs="?", help="with --here, the default is the active environment"),
        flags.JSON,
        flags.ALL,
        Flag(
            "--gpu",
            action="append",
            metavar="NAME",
            help="a product, cloud instance or target: T4, g5.xlarge, sm_89; repeatable",
        ),
        Flag(
            "--driver",
            metavar="VERSION",
            help="NVIDIA's driver (535), the CUDA that it reports (12.2), or ROCm (6.2)",
        ),
        Flag("--here", action="store_true", help="this machine's GPUs and driver"),
        *flags.READING,
    ),
    status="Exit status: 1 if it fails on a GPU that was named, 2 if that cannot be told, else 0.",
)
def runs(arguments: Namespace) -> int:
    from offscope.answers.answers import answers_of, gpu_libraries
    from offscope.answers.running import survey
    from offscope.platforms import here
    from offscope.platforms.gpus import gpu_names
    from offscope.platforms.gpus.launch import Verdict
    from offscope.views.reports import runs as report

    if arguments.new is None and not arguments.here:
        raise UsageError("name a build, or use --here for the active environment")
    if arguments.here and arguments.driver and not arguments.gpu:
        raise UsageError("--here reads the driver itself. To ask about another, use --gpu too.")
    try:
        driver = gpu_names.find_driver(arguments.driver) if arguments.driver is not None else None
        machines = here.machines() if arguments.here else {}
        if arguments.gpu:
            machines |= gpu_names.machines_for(arguments.gpu, arguments.driver)
    except gpu_names.UnknownNameError as error:
        raise UsageError(str(error)) from None
    # An environment gets a line for each package, and for that the headers are enough.
    is_folded = not (arguments.format or arguments.all)
    is_active = arguments.new is None
    arguments.new = arguments.new or active_environment()
    with reading(arguments, surveys=is_folded, here=is_active) as reader:
        build = reader.read(arguments.new)
    installations = answers_of(build)
    libraries = gpu_libraries(installations)
    packages = []
    if build.environment:
        from offscope.answers.environment import gpus

        asked = machines or gpus.every_gpu(libraries, driver)
        packages = gpus.on_these_gpus(
            build.environment, installations[0].running.with_copies, asked
        )
    if packages and is_folded:
        answers = []
    elif machines:
        answers = list(survey.for_these_gpus(libraries, machines))
    else:
        answers = [a for library in libraries for a in survey.for_every_gpu(library, driver)]
    if arguments.format:
        console.emit(report.as_json(build, answers))
    elif packages and is_folded:
        from offscope.views.reports import runs_by_package

        fold = runs_by_package.plain_answers if machines else runs_by_package.table
        console.emit(fold(packages, console.style_for()))
    else:
        render = report.plain_answers if machines else report.table
        console.emit(render(build, answers, console.style_for(bool(arguments.all))))
    if report_gaps(gaps_of(build)):
        return 2
    if not machines:
        return 0
    verdicts = {own.verdict for own in packages} or {answer.verdict for answer in answers}
    if not verdicts or Verdict.UNKNOWN in verdicts:
        return 2
    return 1 if Verdict.FAILS in verdicts else 0


@command(
    "history",
    "show several releases as columns, with what changed from each to the next",
    flags=(
        InputFlag("paths", nargs="+", help="builds or snapshots, oldest first"),
        flags.JSON,
        Flag("--format", choices=("text", "json", "markdown", "html"), help="default: text"),
        flags.OUTPUT,
        *flags.READING,
    ),
    status=NO_GATE_STATUS,
)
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
    written = report.render(releases, list(dict.fromkeys(gaps)), arguments.format or "text", style)
    deliver(written, arguments.output or "-")
    return report_gaps(gaps)


@command(
    "code",
    "list a kernel's code, or show how it differs between two builds",
    flags=(
        InputFlag("old", help="a build"),
        InputFlag("new", metavar="NEW", nargs="?", help="a later build, to compare the code with"),
        Flag("--all", action="store_true", help="every kernel that matches, and equal lines too"),
        flags.kernel(required=True),
        flags.TARGET,
        *flags.READING,
    ),
    status=NO_GATE_STATUS,
)
def code(arguments: Namespace) -> int:
    from offscope.kernels import kernel_view
    from offscope.kernels.selection import Selection
    from offscope.parsers.store import Store
    from offscope.views.reports import code as report
    from offscope.views.wording import code_words

    if arguments.new is None:
        arguments.old, arguments.new = None, arguments.old
    selection, paired = Selection(arguments.kernel, arguments.target), bool(arguments.old)
    # A kernel that was renamed is in an image that the selection does not take.
    store = Store(Selection(None if paired else arguments.kernel, arguments.target).takes_image)
    with reading(arguments, store) as reader:
        *old, new = sources_of(arguments)
        sides = reader.resolved(old[0] if old else None, new)
        builds = [reader.side(source) for source in (sides.old, sides.new) if source]
    paired = len(builds) > 1
    status = report_gaps([gap for build in builds for gap in gaps_of(build)])
    rows = list(
        kernel_view.chosen_rows(builds[0] if paired else None, builds[-1], selection, store)
    )
    if not rows and not status:
        raise UsageError(selection.why_none(builds))
    style = console.style_for(bool(arguments.all))
    if paired and len(rows) > 1:
        rows.sort(key=lambda item: not code_words.grade_of(item[1]))
        telling = sum(bool(code_words.grade_of(row)) for _, row in rows)
    else:
        telling = len(rows)
    shown = len(rows) if arguments.all else min(telling, _LISTINGS)
    views = (kernel_view.view_of(file, row, store) for file, row in rows[:shown])
    blocks = [report.listing(view, paired, style) for view in views]
    if rest := rows[shown:]:
        blocks.append(report.unlisted(rest, paired, style))
    console.emit("\n".join(blocks))
    return status


@command(
    "export-list",
    "write the exports that consumers need, as a linker takes them",
    flags=(
        flags.ONE_BUILD,
        InputFlag(
            "--consumer",
            action="extend",
            nargs="+",
            help="modules, objects or archives whose imports are to be exported",
        ),
        Flag("--keep", action="append", metavar="GLOB", help="export these too; repeatable"),
        Flag(
            "--format",
            choices=("def", "version-script", "list"),
            help="default: def for a DLL, version-script for ELF",
        ),
        flags.OUTPUT,
        flags.LINK_INPUT,
        *flags.READING,
    ),
    status=NO_GATE_STATUS,
)
def export_list(arguments: Namespace) -> int:
    from offscope.diff.export_list import NoExportList, gaps_in_the_way, needs_of
    from offscope.model import Depth
    from offscope.views.reports import export_list as report
    from offscope.views.wording.groups import export_groups
    from offscope.views.wording.verdict import gap_text

    if not (arguments.consumer or arguments.keep):
        raise UsageError("say what to export, with --consumer or --keep")
    options = options_of(arguments)._replace(find_policy=False, depth=Depth.LINK_TABLES)
    checked = evaluate(arguments, options)
    if gaps := gaps_in_the_way(checked):
        report_gaps([gap_text(gap, checked) for gap in gaps])
        raise UsageError("no list was written")
    try:
        needs = needs_of(checked, arguments.keep or ())
    except NoExportList as error:
        raise UsageError(str(error)) from None
    if not needs.exports and not needs.nameless:
        raise UsageError(f"the consumers need nothing of {needs.library.name}")
    name = arguments.format or report.format_for(arguments.output or "", needs.library)
    deliver(report.render(needs.exports, name, needs.library), arguments.output or "-")
    if needs.left_out and not arguments.keep:
        # Programs that were not given may need these, such as the callers of the public API.
        console.complain(
            f"the list leaves out {counted(len(needs.left_out), 'export')} that no consumer needs: "
            f"{export_groups(needs.left_out, 100)}. --keep GLOB adds any."
        )
    return report_gaps(report.doubts(needs))
