"""The report formats by name. Each is imported when it is asked for."""

from offscope.diff.report import Report
from offscope.views.reports.style import Style

BY_SUFFIX = {
    ".json": "json",
    ".md": "markdown",
    ".html": "html",
    ".sarif": "sarif",
    ".xml": "junit",
}


def render(name: str, report: Report, style: Style) -> str | bytes:
    """Text is a string, to be encoded as its console wants; the others are UTF-8."""
    if name == "text":
        from offscope.views.reports import text

        return text.render(report, style)
    if name == "markdown":
        from offscope.views.reports import markdown

        return markdown.render(report).encode()
    if name == "html":
        from offscope.views.reports.html import report as html

        return html.render(report).encode()
    if name == "junit":
        from offscope.views.reports import junit

        return junit.render(report)
    from offscope.views.reports import json

    if name == "sarif":
        from offscope.views.reports import sarif

        return json.render(sarif.document(report))
    return json.render(report.comparison())
