"""The commands whose result is a file: a baseline, a policy or the device images."""

import os
from argparse import Namespace

from offscope.cli import console, flags
from offscope.cli.commands.common import (
    deliver,
    evaluate,
    gaps_of,
    options_of,
    reading,
    report_gaps,
    sources_of,
)
from offscope.cli.console import UsageError
from offscope.cli.declaration import Flag, InputFlag, OutputFlag, command
from offscope.names.text import counted, path_text, printable


@command(
    "snapshot",
    "save what is compared of a build, to diff against later",
    flags=(
        flags.ONE_BUILD,
        OutputFlag(required=True, help="gzipped if it ends in .gz"),
        InputFlag("--log", dest="new_log", metavar="FILE", help="a build log to keep with it"),
        flags.DEBUG,
        *flags.READING,
    ),
)
def snapshot(arguments: Namespace) -> int:
    import gzip

    from offscope.parsers.store import Store
    from offscope.pipeline import with_bodies
    from offscope.snapshot import dump

    with reading(arguments, store := Store(), surveys=True) as reader:
        reader.read_types([arguments.new])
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


@command(
    "accept",
    "add policy entries for the findings that fail `diff` or `check`",
    flags=(
        InputFlag("old", metavar="OLD", nargs="?", help="leave it out for the findings of `check`"),
        InputFlag("new", metavar="NEW", help="the build that has the findings"),
        *flags.GATE,
        *flags.LOGS,
        Flag("--reason", help="why these changes are fine; without it, nothing is added"),
        Flag("--prune", action="store_true", help="remove the entries that match nothing"),
        *flags.READING,
    ),
)
def accept(arguments: Namespace) -> int:
    from offscope.diff import policy_file
    from offscope.diff.accepting.editing import rewrite
    from offscope.diff.accepting.entries import entries_for
    from offscope.diff.rules.policy import stale_in
    from offscope.views.wording.verdict import gap_texts

    if arguments.reason is None and not arguments.prune:
        raise UsageError("give --reason TEXT to add entries, or --prune to remove stale ones")
    if arguments.reason is not None and not arguments.reason.strip():
        raise UsageError("--reason is empty")
    options = options_of(arguments)
    if arguments.reason and options.policy and not os.path.exists(options.policy):
        options = options._replace(policy=None, find_policy=False)  # It is about to be made.
    report = evaluate(arguments, options)
    path = arguments.policy or report.policy.path or policy_file.DEFAULT
    if report_gaps(gap_texts(report)):
        raise UsageError(f"the comparison is incomplete, so {path} was not changed")
    failing = [ruling for ruling in report.failing if not ruling.rule.about_policy]
    fresh = []
    if arguments.reason:
        chosen = [(ruling, hit) for ruling in failing for hit in ruling.hits]
        fresh = entries_for(chosen, report, path_text(arguments.reason))
    try:
        added, removed = rewrite(path, fresh, stale_in(report.rulings) if arguments.prune else ())
    except policy_file.PolicyError as error:
        raise UsageError(str(error)) from None
    if removed:
        console.emit(f"Removed {counted(removed, 'stale entry')} from {printable(path)}.\n")
    elif arguments.prune:
        console.emit("Nothing to prune.\n")
    if added:
        console.emit(f"Added {counted(added, 'entry')} to {printable(path)}.\n")
    elif arguments.reason:
        console.emit("Nothing to accept.\n")
    return 0


@command(
    "extract",
    "write the device images, unpacked, as files",
    flags=(
        flags.ONE_BUILD,
        flags.kernel(required=False),
        flags.TARGET,
        OutputFlag(metavar="DIR", required=True, help="the folder to write them in"),
        Flag("--force", action="store_true", help="overwrite files that are there"),
        *flags.READING,
    ),
)
def extract(arguments: Namespace) -> int:
    from offscope.kernels import extraction
    from offscope.kernels.selection import Selection
    from offscope.names.demangle import readable_kernel
    from offscope.parsers.store import Store
    from offscope.views.wording.groups import kernel_groups

    selection = Selection(arguments.kernel, arguments.target)
    with reading(arguments, store := Store(selection.takes_image)) as reader:
        build = reader.read(arguments.new)
    written = extraction.extract(build, store, selection, arguments.output, arguments.force)
    if not written and (images := [image for file in build.files for image in file.images]):
        if not any(map(selection.takes_image, images)):
            raise UsageError(selection.why_none([build]))
        raise UsageError(f"{arguments.new} lists images, but does not hold their bytes")
    lines = []
    for name, source, image in written:
        kernels = kernel_groups((readable_kernel(kernel.name) for kernel in image.kernels), 60)
        lines.append("\t".join(map(printable, (name, source, image.location, kernels))) + "\n")
    console.emit("".join(lines))
    status = report_gaps(gaps_of(build))
    if not written and not status:
        console.complain(f"{arguments.new} holds no device images")
    return status
