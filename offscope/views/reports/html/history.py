"""The page of `offscope history`."""

from collections.abc import Iterable, Sequence

from offscope.answers.history import ReleaseFacts
from offscope.names.text import counted
from offscope.views.reports.html.gpus import verdict_legend
from offscope.views.reports.html.page import PageSection, legend, page, remark, section, table, tag
from offscope.views.wording import history


def render(releases: Sequence[ReleaseFacts], gaps: Sequence[str]) -> str:
    names, product = history.titles(releases), history.product(releases)
    title = " to ".join(dict.fromkeys((names[0], names[-1])))
    if product not in title:
        title = f"{product} {title}"
    head = tag("h1", f"{title}, {counted(len(names), 'release')}")
    if gaps:
        head += tag("p", f"INCOMPLETE: {counted(len(gaps), 'gap')}", "verdict incomplete")
    sections = (
        PageSection("gaps", "Not read", _gaps(gaps)),
        PageSection("releases", "Releases", _table(names, list(history.trends(releases)))),
        PageSection("events", "What was dropped or added", _events(history.events(releases))),
    )
    body = "\n".join(section(own) for own in sections if own.markup)
    return page(title, f"<header>{head}</header>\n{body}")


def _gaps(gaps: Sequence[str]) -> str:
    if not gaps:
        return ""
    effect = (
        "The figures cover only what was read. A release that was not read at all has no column."
    )
    return tag("p", effect, "legend") + "\n".join(remark(gap, "gap") for gap in gaps)


def _table(names: Sequence[str], trends: Sequence[history.Trend]) -> str:
    rows = []
    for trend in trends:
        cells = (
            tag("td", f"{value} *", "changed") if is_changed else tag("td", value)
            for value, is_changed in zip(trend.values, trend.changed, strict=True)
        )
        rows.append(f"<tr>{tag('th', trend.label)}{''.join(cells)}</tr>")
    meanings = [("*", "changed", "differs from the release before")]
    used = {value for trend in trends if trend.is_of_gpus for value in trend.values}
    meanings += [(word, "", said) for word, _, said in verdict_legend() if word in used]
    return (
        legend(meanings)
        + table(["", *names], rows, "Releases", "labelled history")
        + tag("p", "The GPUs leave out vendored libraries.", "dim")
    )


def _events(events: Iterable[tuple[str, str]]) -> str:
    items = "".join(tag("dt", release) + tag("dd", said) for release, said in events)
    return f'<dl class="summary">{items}</dl>' if items else ""
