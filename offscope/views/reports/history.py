"""The report of `offscope history`: releases as columns."""

from collections.abc import Sequence

from offscope.answers.history import ReleaseFacts
from offscope.names.cells import cell_width, padded
from offscope.names.text import printable
from offscope.views.reports import json
from offscope.views.reports.style import Style
from offscope.views.wording.history import Trend, events, legend, titles, trends

SCHEMA = "offscope.history/1"
_MARK = "*"


def render(
    releases: Sequence[ReleaseFacts], gaps: Sequence[str], name: str, style: Style
) -> str | bytes:
    """The gaps go to standard error too, so only what is read away from the terminal repeats them."""
    if name == "json":
        return json.render({"schema": SCHEMA, "releases": releases})
    if name == "html":
        from offscope.views.reports.html import history as html

        return html.render(releases, gaps).encode()
    return _markdown(releases, gaps) if name == "markdown" else _text(releases, style)


def _text(releases: Sequence[ReleaseFacts], style: Style) -> str:
    rows = [Trend("", list(map(printable, titles(releases)))), *trends(releases)]
    widths = [max(cell_width(row.values[n]) for row in rows) for n in range(len(releases))]
    room = max(style.width - sum(widths) - 3 * len(widths), 22)
    first = min(max(cell_width(row.label) for row in rows), room)
    lines = []
    for row in rows:
        line = padded(Style(first).cut(row.label), first)
        for value, changed, width in zip(row.values, row.changed, widths, strict=True):
            cell = padded(value, width, right=True)
            if row is rows[0]:
                line += style.paint(f"  {cell} ", "bold")
            elif changed:
                line += style.paint(f"  {cell}{_MARK}", "warning")
            else:
                line += f"  {cell} "
        lines.append(line.rstrip())
    said = [line for title, text in events(releases) for line in style.wrapped(f"{title} {text}.")]
    said += [style.paint(line, "dim") for line in style.wrapped(legend(rows[1:], _MARK))]
    return "\n".join([*lines, "", *said]).rstrip() + "\n"


def _markdown(releases: Sequence[ReleaseFacts], gaps: Sequence[str]) -> str:
    from offscope.views.reports.markdown import code, prose

    def cell(text: str) -> str:
        return code(text).replace("|", r"\|")

    lines = [f"| | {' | '.join(map(cell, titles(releases)))} |", "|---|" + "--:|" * len(releases)]
    rows = list(trends(releases))
    for row in rows:
        marked = zip(row.values, row.changed, strict=True)
        values = (f"**{value}**" if changed else value for value, changed in marked)
        lines.append(f"| {row.label} | {' | '.join(values)} |")
    lines += ["", legend(rows, "What is bold"), ""]
    lines += [f"- {code(title)} {prose(text)}" for title, text in events(releases)]
    lines += [f"- Not read: {code(gap)}" for gap in gaps]
    return "\n".join(lines) + "\n"
