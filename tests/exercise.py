"""Everything that offscope does with one file, with nothing to catch a bug. The fuzzer uses it too."""

import offscope
from offscope import snapshot
from offscope.diff.engine import analyse
from offscope.views.reports import formats, inspection, json
from offscope.views.reports.style import Style


def exercise(path, other):
    build = offscope.load(path)
    json.inspection(build)
    inspection.render(build, Style(everything=True))
    saved = snapshot.parse("saved", snapshot.dump(build))
    assert [len(file.gaps) for file in saved.files] == [len(file.gaps) for file in build.files]
    analyse(None, build)
    report = analyse(other, build)
    for name in ("text", "json", "markdown", "html"):
        formats.render(name, report, Style())
    return report
