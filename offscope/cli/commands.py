"""One function for each command. Each imports what it needs, so that none pays for the others."""

import gc
import os
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from offscope.cli import console
from offscope.cli.console import UsageError
from offscope.names.text import counted, printable

if TYPE_CHECKING:
    from offscope.diff.analysis import Analysis
    from offscope.diff.engine import Comparison
    from offscope.diff.policy import Policy
    from offscope.inputs import Request
    from offscope.model import Build

_STATUS = {"passed": 0, "failed": 1, "incomplete": 2}
_GAPS_SHOWN = 10


def _request(arguments: Namespace) -> "Request":
    from offscope.inputs import Request

    consumers = tuple(arguments.consumer or ())
    request = Request(
        arguments.old,
        arguments.new,
        arguments.old_log,
        arguments.new_log,
        consumers,
        arguments.max_size,
    )
    paths = [path for path in (*request[:4], *consumers) if path]
    if paths.count("-") > 1:
        raise UsageError("standard input can stand for only one input")
    if arguments.old_log and arguments.old is None:
        raise UsageError("--old-log needs an old build")
    output = arguments.output
    for path in (*paths, arguments.policy) if output and os.path.isfile(output) else ():
        if path and os.path.isfile(path) and os.path.samefile(path, output):
            raise UsageError(f"{output} is an input, and will not be overwritten")
    return request


def _policy(arguments: Namespace, may_be_new: bool = False) -> "Policy":
    from msgspec.structs import replace

    from offscope.diff.policy import Policy
    from offscope.diff.policy_file import PolicyError, find_policy

    try:
        new = may_be_new and arguments.policy and not os.path.exists(arguments.policy)
        policy = Policy() if new else find_policy(arguments.policy)
    except PolicyError as error:
        raise UsageError(str(error)) from None
    return replace(policy, fail_on=arguments.fail_on or policy.fail_on)


def _evaluate(arguments: Namespace, policy: "Policy") -> "tuple[Comparison, Analysis]":
    from offscope.inputs import evaluate

    with console.progress() as progress:
        return evaluate(_request(arguments), policy, progress)


def _read(arguments: Namespace) -> "Build":
    from offscope.inputs import read_side

    request = _request(arguments)
    with console.progress() as progress:
        return read_side(request.new, request.new_log, request.max_size, progress)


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


def _gaps_in(comparison: "Comparison", analysis: "Analysis") -> list[str]:
    if not comparison.gaps:
        return []
    from offscope.views.wording import gap_text

    return [gap_text(gap, analysis) for gap in comparison.gaps]


def _both_on_screen(arguments: Namespace) -> bool:
    """Whether a gap that the report shows would only be said twice."""
    return (
        not arguments.format
        and not arguments.output
        and sys.stdout.isatty()
        and sys.stderr.isatty()
    )


def diff(arguments: Namespace) -> int:
    from offscope.views.reports.formats import render

    comparison, analysis = _evaluate(arguments, _policy(arguments))
    style = console.style_for(bool(arguments.all), to_file=bool(arguments.output))
    report = render(arguments.format or "text", comparison, analysis, style)
    if arguments.output in (None, "-"):
        console.emit(report)
    else:
        from offscope.atomic import write_whole

        write_whole(arguments.output, report.encode() if isinstance(report, str) else report)
    if not _both_on_screen(arguments):
        _report_gaps(_gaps_in(comparison, analysis))
    return _STATUS[comparison.outcome]


check = diff


def inspect(arguments: Namespace) -> int:
    build = _read(arguments)
    if arguments.format:
        from offscope.views.reports import json

        console.emit(json.inspection(build))
    else:
        from offscope.views.reports import inspection

        console.emit(inspection.render(build, console.style_for(bool(arguments.all))))
    gaps = _gaps_of(build)
    return 2 * bool(gaps) if _both_on_screen(arguments) else _report_gaps(gaps)


def snapshot(arguments: Namespace) -> int:
    import gzip

    from offscope.atomic import write_whole
    from offscope.snapshot import dump

    build = _read(arguments)
    status = _report_gaps(_gaps_of(build))
    # A part that offscope cannot read is worth recording. A damaged input is no baseline.
    tolerable = ("unsupported", "unrecognised", "external", "unknown")
    gaps = [gap for file in (*build.files, *build.logs) for gap in file.gaps]
    if any(gap.reason not in tolerable for gap in gaps) or not any(
        f.whole("file") for f in build.files
    ):
        raise UsageError(f"{arguments.output} was not written")
    content = dump(build)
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
    policy = _policy(arguments, may_be_new=True)
    comparison, analysis = _evaluate(arguments, policy)
    path = arguments.policy or policy.path or policy_file.DEFAULT
    if _report_gaps(_gaps_in(comparison, analysis)):
        raise UsageError(f"the comparison is incomplete, so {path} was not changed")
    failing = [
        f
        for f in comparison.findings
        if f.fails(policy.fail_on) and not f.rule.startswith("policy.")
    ]
    entries = [
        policy_file.entry_for(finding.rule, change, arguments.reason, not analysis.new.single)
        for finding in failing
        for change in finding.changes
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
    from offscope.views.folding import kernel_groups

    build, written = extraction.extract(
        arguments.new, arguments.output, arguments.force, arguments.max_size
    )
    if not written and any(file.images for file in build.files):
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
    return sys.stdin.isatty() and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"


def view(arguments: Namespace) -> int:
    arguments.old, arguments.new = [None, None, *arguments.paths][-2:]
    if not _interactive() or "-" in (*arguments.paths, arguments.old_log, arguments.new_log):
        if not arguments.paths:
            raise UsageError(
                "give one or two paths, or try `offscope demo`. `offscope --help` lists the commands."
            )
        return diff(arguments) if arguments.old or arguments.consumer else inspect(arguments)
    return _open_tui(arguments)


def demo(arguments: Namespace) -> int:
    from offscope.diff.policy import Policy
    from offscope.views.reports import text

    folder = os.path.join(os.path.dirname(os.path.dirname(__file__)), "demo")
    arguments.old, arguments.new = (
        os.path.join(folder, name) for name in ("tinycl-1.0", "tinycl-2.0")
    )
    if _interactive():
        return _open_tui(arguments, use_policy=False)
    console.emit(text.render(*_evaluate(arguments, Policy()), console.style_for()))
    return 0


def _open_tui(arguments: Namespace, use_policy: bool = True) -> int:
    from offscope.views.tui.app import OffscopeApp
    from offscope.views.tui.session import Options

    paths = tuple(path for path in (arguments.old, arguments.new) if path)
    logs = {
        path: log
        for path, log in ((arguments.old, arguments.old_log), (arguments.new, arguments.new_log))
        if path and log
    }
    options = Options(
        logs,
        tuple(arguments.consumer or ()),
        arguments.policy,
        use_policy,
        arguments.fail_on,
        arguments.max_size,
    )
    gc.freeze()  # Textual does make cycles, but the modules need not be scanned for them
    gc.enable()
    app = OffscopeApp(paths, options)
    app.run()
    return 2 if app.return_code else 0
