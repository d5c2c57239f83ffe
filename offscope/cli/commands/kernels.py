"""The commands that give device code itself: `code` and `extract`."""

from argparse import Namespace

from offscope.cli import console
from offscope.cli.commands.common import gaps_of, reading, report_gaps, sources_of
from offscope.cli.console import UsageError
from offscope.names.text import printable

_LISTINGS = 3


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
        builds = [reader.side(source) for source in sources_of(arguments)]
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


def extract(arguments: Namespace) -> int:
    from offscope.kernels import extraction
    from offscope.kernels.selection import Selection
    from offscope.names.demangle import readable_kernel
    from offscope.names.groups import kernel_groups
    from offscope.parsers.store import Store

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
