"""One function for each command. Each imports what it needs, so that none pays for the others."""

import gc
import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from offscope.cli import console
from offscope.cli.console import UsageError
from offscope.cli.progress import progress_bar
from offscope.names.text import counted, printable
from offscope.request import Options, Request, Source

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.model import Build
    from offscope.parsers.store import Store

_STATUS = {"passed": 0, "failed": 1, "incomplete": 2}
_GAPS_SHOWN = 10
_LISTINGS = 3


def _reports(arguments: Namespace) -> list[tuple[str, str]]:
    """Each format with its file, or with - for standard output."""
    return [*(arguments.report or ()), (arguments.format or "text", arguments.output or "-")]


def _options(arguments: Namespace) -> Options:
    consumers, linked = tuple(arguments.consumer or ()), tuple(arguments.link_input or ())
    logs = arguments.old_log, arguments.new_log
    inputs = (arguments.old, arguments.new, *logs, *consumers, *linked)
    inputs += tuple(arguments.paths or ()) if arguments.command == "history" else ()
    if inputs.count("-") > 1:
        raise UsageError("standard input can stand for only one input")
    if arguments.old_log and arguments.old is None:
        raise UsageError("--old-log needs an old build")
    outputs = [path for _, path in _reports(arguments) if path != "-"]
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise UsageError("two reports would go to one file")
    for output in filter(os.path.isfile, outputs):
        for path in filter(None, (*inputs, arguments.policy)):
            if os.path.isfile(path) and os.path.samefile(path, output):
                raise UsageError(f"{output} is an input, and will not be overwritten")
    return Options(consumers, arguments.policy, True, arguments.fail_on, arguments.max_size, linked)


def _sources(arguments: Namespace) -> tuple[Source, ...]:
    sides = (arguments.old, arguments.old_log), (arguments.new, arguments.new_log)
    return tuple(Source(path, log) for path, log in sides if path)


def _evaluate(arguments: Namespace, options: Options) -> "Report":
    from offscope import pipeline
    from offscope.diff.policy_file import PolicyError

    *old, new = _sources(arguments)
    try:
        with progress_bar() as progress:
            return pipeline.run(Request(old[0] if old else None, new, options), progress)
    except PolicyError as error:
        raise UsageError(str(error)) from None


def _read(arguments: Namespace, store: "Store | None" = None) -> "Build":
    from offscope.pipeline import Reader

    with progress_bar() as progress:
        reader = Reader(_options(arguments).max_size, progress, store=store)
        return reader.side(_sources(arguments)[-1])


def _report_gaps(texts: list[str]) -> int:
    texts = list(dict.fromkeys(texts))
    for text in texts[:_GAPS_SHOWN]:
        console.complain(text)
    if hidden := texts[_GAPS_SHOWN:]:
        console.complain(f"and {counted(len(hidden), 'more gap')}")
    return 2 if texts else 0


def _gaps_of(build: "Build") -> list[str]:
    from offscope.views.wording import where

    return [
        f"{where(build, f.path)}: {gap.detail}"
        for f in (*build.files, *build.logs)
        for gap in f.gaps
    ]


def _gaps_in(report: "Report") -> list[str]:
    from offscope.views.wording import gap_text

    return [gap_text(gap, report) for gap in report.gaps]


def _both_on_screen(arguments: Namespace) -> bool:
    """Whether a gap that the report shows would only be said twice."""
    return (
        not arguments.format
        and not arguments.output
        and console.is_terminal(sys.stdout)
        and console.is_terminal(sys.stderr)
    )


def _deliver(result: str | bytes, path: str) -> None:
    if path == "-":
        console.emit(result)
    else:
        from offscope.atomic import write_whole

        write_whole(path, result.encode() if isinstance(result, str) else result)


def diff(arguments: Namespace) -> int:
    from offscope.views.reports.formats import render

    report = _evaluate(arguments, _options(arguments))
    for name, path in _reports(arguments):
        style = console.style_for(bool(arguments.all), to_file=path != "-")
        _deliver(render(name, report, style), path)
    if report.gaps and not _both_on_screen(arguments):
        _report_gaps(_gaps_in(report))
    return _STATUS[report.outcome]


check = diff


def inspect(arguments: Namespace) -> int:
    from offscope.diff.linking import LinkInputs, link_input_gaps
    from offscope.pipeline import Reader

    build = _read(arguments)
    linked = [Reader(arguments.max_size).read(path) for path in arguments.link_input or ()]
    inputs = LinkInputs(file for each in linked for file in each.files)
    unread = [f"{gap.file}: {gap.detail}" for each in linked for gap in link_input_gaps(each)]
    if arguments.format:
        from offscope.views.reports import json

        console.emit(json.inspection(build, inputs))
    else:
        from offscope.views.reports import inspection

        console.emit(inspection.render(build, console.style_for(bool(arguments.all)), inputs))
    gaps = _gaps_of(build)
    _report_gaps(unread if _both_on_screen(arguments) else gaps + unread)
    return 2 if gaps or unread else 0


def runs(arguments: Namespace) -> int:
    from offscope.diff.running import gpu_names, here, survey
    from offscope.diff.running.answer import Verdict
    from offscope.diff.running.libraries import libraries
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
    build = _read(arguments)
    if machines:
        replies = list(survey.for_these_gpus(build, machines))
    else:
        replies = [r for library in libraries(build) for r in survey.for_every_gpu(library, driver)]
    if arguments.format:
        console.emit(report.as_json(build, replies))
    else:
        render = report.answers if machines else report.table
        console.emit(render(build, replies, console.style_for(bool(arguments.all))))
    if _report_gaps(_gaps_of(build)):
        return 2
    verdicts = {reply.verdict for reply in replies} or {Verdict.UNKNOWN}
    if not machines:
        return 0
    return 2 if Verdict.UNKNOWN in verdicts else int(Verdict.FAILS in verdicts)


def history(arguments: Namespace) -> int:
    from offscope.diff.history import release_of
    from offscope.pipeline import Reader
    from offscope.views.reports import history as report

    options, releases, gaps = _options(arguments), [], []
    with progress_bar() as progress:
        reader = Reader(options.max_size, progress)
        reader.expect(arguments.paths)
        for path in arguments.paths:
            build = reader.read(path)
            releases.append(release_of(build))
            gaps += _gaps_of(build)
    style = console.style_for(to_file=arguments.output not in (None, "-"))
    _deliver(report.render(releases, arguments.format or "text", style), arguments.output or "-")
    return _report_gaps(gaps)


def code(arguments: Namespace) -> int:
    from offscope import kernel_view
    from offscope.parsers.store import Store
    from offscope.pipeline import Reader
    from offscope.selection import Selection
    from offscope.views import code_words
    from offscope.views.reports import code as report

    if arguments.new is None:
        arguments.old, arguments.new = None, arguments.old
    selection, paired = Selection(arguments.kernel, arguments.target), bool(arguments.old)
    # A kernel that was renamed is in an image that the selection does not take.
    store = Store(Selection(None if paired else arguments.kernel, arguments.target).takes_image)
    with progress_bar() as progress:
        reader = Reader(_options(arguments).max_size, progress, store=store)
        builds = [reader.side(source) for source in _sources(arguments)]
    status = _report_gaps([gap for build in builds for gap in _gaps_of(build)])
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
    blocks += [report.unlisted(rows[shown:], paired, style)] if rows[shown:] else []
    console.emit("\n".join(blocks))
    return status


def export_list(arguments: Namespace) -> int:
    from offscope.diff.needs import NoExportList, needs_of
    from offscope.views.reports import export_list as report

    if not (arguments.consumer or arguments.keep):
        raise UsageError("say what to export, with --consumer or --keep")
    checked = _evaluate(arguments, _options(arguments)._replace(find_policy=False))
    # A list that lacks a name would break a consumer, so a gap writes none.
    if gaps := [g for g in checked.gaps if g.part not in ("images", "kernels", "options")]:
        _report_gaps(
            [text for gap, text in zip(checked.gaps, _gaps_in(checked), strict=True) if gap in gaps]
        )
        raise UsageError("no list was written")
    try:
        needs = needs_of(checked.analysis, arguments.keep or ())
    except NoExportList as error:
        raise UsageError(str(error)) from None
    if not needs.exports and not needs.doubts:
        raise UsageError(f"the consumers need nothing of {needs.library.name}")
    by_suffix = report.BY_SUFFIX.get(os.path.splitext(arguments.output or "")[1])
    text = report.render(
        needs.exports, arguments.format or by_suffix or report.usual_format(needs.library)
    )
    _deliver(text, arguments.output or "-")
    return _report_gaps(needs.doubts)


def snapshot(arguments: Namespace) -> int:
    import gzip

    from offscope.atomic import write_whole
    from offscope.parsers.store import Store
    from offscope.pipeline import with_bodies
    from offscope.snapshot import dump

    build = _read(arguments, store := Store())
    status = _report_gaps(_gaps_of(build))
    # A part that offscope cannot read is worth recording. A damaged input is no baseline.
    tolerable = ("unsupported", "unrecognised", "external", "unknown")
    gaps = [gap for file in (*build.files, *build.logs) for gap in file.gaps]
    if any(gap.reason not in tolerable for gap in gaps) or not any(
        f.whole("file") for f in build.files
    ):
        raise UsageError(f"{arguments.output} was not written")
    content = dump(with_bodies(build, store))
    if arguments.output == "-":
        console.emit(content)
    else:
        write_whole(
            arguments.output,
            gzip.compress(content, 6, mtime=0) if arguments.output.endswith(".gz") else content,
        )
    return status


def accept(arguments: Namespace) -> int:
    from offscope.diff import policy_file

    if not arguments.reason.strip():
        raise UsageError("--reason is empty")
    options = _options(arguments)
    if options.policy and not os.path.exists(options.policy):
        options = options._replace(policy=None, find_policy=False)  # It is about to be made.
    report = _evaluate(arguments, options)
    path = arguments.policy or report.analysis.policy.path or policy_file.DEFAULT
    if _report_gaps(_gaps_in(report)):
        raise UsageError(f"the comparison is incomplete, so {path} was not changed")
    entries = [
        policy_file.entry_for(ruling.rule.id, hit, arguments.reason, not report.analysis.new.single)
        for ruling in report.failing
        if not ruling.rule.about_policy
        for hit in ruling.hits
    ]
    try:
        added = policy_file.add_entries(path, entries)
    except policy_file.PolicyError as error:
        raise UsageError(str(error)) from None
    console.emit(
        f"Added {counted(added, 'entry')} to {printable(path)}.\n"
        if added
        else "Nothing to accept.\n"
    )
    return 0


def extract(arguments: Namespace) -> int:
    from offscope import extraction
    from offscope.names.demangle import readable_kernel
    from offscope.names.groups import kernel_groups
    from offscope.selection import Selection

    selection = Selection(arguments.kernel, arguments.target)
    build, written = extraction.extract(
        arguments.new, arguments.output, arguments.force, arguments.max_size, selection
    )
    if not written and (images := [image for file in build.files for image in file.images]):
        if not any(map(selection.takes_image, images)):
            raise UsageError(selection.why_none([build]))
        raise UsageError(f"{arguments.new} lists images, but does not hold their bytes")
    lines = (
        (
            name,
            source,
            image.location,
            kernel_groups((readable_kernel(k.name) for k in image.kernels), 60),
        )
        for name, source, image in written
    )
    console.emit("".join("\t".join(map(printable, line)) + "\n" for line in lines))
    status = _report_gaps(_gaps_of(build))
    if not written and not status:
        console.complain(f"{arguments.new} holds no device images")
    return status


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


def _interactive() -> bool:
    return (
        all(map(console.is_terminal, (sys.stdin, sys.stdout))) and os.environ.get("TERM") != "dumb"
    )


def view(arguments: Namespace) -> int:
    arguments.old, arguments.new = [None, None, *arguments.paths][-2:]
    if not _interactive() or "-" in (*arguments.paths, arguments.old_log, arguments.new_log):
        if not arguments.paths:
            raise UsageError(
                "give one or two paths, or try `offscope demo`. `offscope --help` lists the commands."
            )
        return diff(arguments) if arguments.old or arguments.consumer else inspect(arguments)
    return _open_tui(arguments, _options(arguments))


def demo(arguments: Namespace) -> int:
    from offscope.views.reports import text

    folder = os.path.join(os.path.dirname(os.path.dirname(__file__)), "demo")
    arguments.old, arguments.new = (os.path.join(folder, f"tinycl-{v}") for v in ("1.0", "2.0"))
    options = Options(find_policy=False)
    if _interactive():
        return _open_tui(arguments, options)
    console.emit(text.render(_evaluate(arguments, options), console.style_for()))
    return 0


def _open_tui(arguments: Namespace, options: Options) -> int:
    from offscope.views.tui.app import OffscopeApp

    gc.freeze()  # Textual does make cycles, but the modules need not be scanned for them
    gc.enable()
    app = OffscopeApp(_sources(arguments), options)
    app.run()
    # Textual ends with 1 after a fault, which a script would read as a verdict.
    return 2 if app.return_code == 1 else app.return_code or 0
