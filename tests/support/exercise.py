"""Everything that offscope does with one file, with nothing to catch a bug. The fuzzer uses it too."""

from contextlib import suppress

from offscope import pipeline, snapshot
from offscope.diff import engine
from offscope.diff.engine import analyse
from offscope.kernels.alignment import aligned
from offscope.model.assembly import NoListing
from offscope.parsers.code.kernels import listing
from offscope.parsers.store import Store
from offscope.views.reports import formats, inspection, json
from offscope.views.reports.style import Style


def exercise(path, other):
    return exercise_build(*read_with_bytes(path), other)


def read_with_bytes(path):
    store = Store()
    return pipeline.Reader(store=store).read(str(path)), store


def exercise_build(build, store, other):
    json.inspection(build)
    inspection.render(engine.aligned(None, build), Style(everything=True))
    saved = snapshot.parse("saved", snapshot.dump(pipeline.with_bodies(build, store)))
    assert [len(file.gaps) for file in saved.files] == [len(file.gaps) for file in build.files]
    for image in (image for file in build.files for image in file.images[:4]):
        for kernel in (
            image.kernels[:2] if image.format in ("spirv", "ptx") and image in store else ()
        ):
            with suppress(NoListing):
                lines = listing(image, store.data(image), kernel.name)
                aligned(lines, lines)
    analyse(None, build)
    analyse(None, other, [build], link_inputs=[build])
    report = analyse(other, build, decode=store.decode)
    for name in ("text", "json", "markdown", "html"):
        formats.render(name, report, Style())
    return report
