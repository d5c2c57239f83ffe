"""The page's section on changed headers and kernel sources."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.names.text import counted
from offscope.source_diffs import changed_sources, source_diffs
from offscope.views.reports.html.page import tag
from offscope.views.wording.sources import diff_lines, extent

# A large release changes thousands of headers, and the page must still open.
_MOST_FILES, _MOST_LINES, _LONGEST_LINE = 100, 300, 400


def sources(report: Report) -> Iterator[str]:
    if not (pairs := changed_sources(report)):
        return
    yield "<h2>Changed headers and kernel sources</h2>"
    for found in source_diffs(report, pairs[:_MOST_FILES]):
        lines = diff_lines(found)
        shown = [tag("span", _cut(line), role) for line, role in lines[:_MOST_LINES]]
        if (rest := len(lines) - _MOST_LINES) > 0:
            shown.append(tag("span", f"{counted(rest, 'more line')}; the TUI has them all", "dim"))
        body = "\n".join(shown)
        yield (
            f'<details class="library"><summary>{tag("span", found.path)} '
            f'{tag("span", extent(found), "dim")}</summary><pre class="source">{body}</pre></details>'
        )
    if (rest := len(pairs) - _MOST_FILES) > 0:
        yield tag("p", f"{counted(rest, 'more file')} changed; the TUI opens each.", "dim")


def _cut(line: str) -> str:
    return line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
