"""The section on changed headers and kernel sources."""

from offscope.diff.report import Report
from offscope.names.text import counted
from offscope.source_diffs import SourceDiff, changed_sources, source_diffs
from offscope.views.reports.html.page import entry, tag, text
from offscope.views.wording.sources import diff_lines, extent

# A large release changes thousands of headers, and the page must still open.
_MOST_FILES, _MOST_LINES, _LONGEST_LINE = 100, 300, 400


def markup(report: Report) -> str:
    pairs = changed_sources(report)
    entries = list(map(_file, source_diffs(report, pairs[:_MOST_FILES])))
    if rest := pairs[_MOST_FILES:]:
        title = f"{counted(len(rest), 'more file')} changed, whose lines the page has no room for"
        paths = "\n".join(text(pair.path) for pair in rest)
        entries.append(entry(tag("span", title), f"<pre>{paths}</pre>"))
    return "\n".join(entries)


def _file(found: SourceDiff) -> str:
    lines = diff_lines(found)
    shown = [tag("span", _cut(line), role) for line, role in lines[:_MOST_LINES]]
    body = '<pre class="source">' + "\n".join(shown) + "</pre>"
    if (rest := len(lines) - _MOST_LINES) > 0:
        body += tag("p", f"The page has no room for {counted(rest, 'more line')}.", "dim")
    return entry(f"{tag('span', found.path)} {tag('span', extent(found), 'dim')}", body)


def _cut(line: str) -> str:
    if (rest := len(line) - _LONGEST_LINE) > 0:
        return f"{line[:_LONGEST_LINE]}… ({counted(rest, 'more character')})"
    return line
