"""The formats of a report. Each imports its module when it is asked for, to keep the start quick."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from offscope.views.reports.style import Style

if TYPE_CHECKING:
    from offscope.diff.report import Report


class ReportFormat(NamedTuple):
    suffix: str
    render: Callable[[Report, Style], str | bytes]
    shows_sheets: bool = False


def _text(report: Report, style: Style) -> str:
    from offscope.views.reports import text

    return text.render(report, style)


def _json(report: Report, style: Style) -> bytes:
    from offscope.views.comparison import comparison
    from offscope.views.reports import json

    return json.render(comparison(report))


def _markdown(report: Report, style: Style) -> bytes:
    from offscope.views.reports import markdown

    return markdown.render(report).encode()


def _html(report: Report, style: Style) -> bytes:
    from offscope.views.reports.html import report as html

    return html.render(report).encode()


def _sarif(report: Report, style: Style) -> bytes:
    from offscope.views.reports import json, sarif

    return json.render(sarif.document(report))


def _junit(report: Report, style: Style) -> bytes:
    from offscope.views.reports import junit

    return junit.render(report)


FORMATS = {
    "text": ReportFormat(".txt", _text),
    "json": ReportFormat(".json", _json),
    "markdown": ReportFormat(".md", _markdown),
    "html": ReportFormat(".html", _html, shows_sheets=True),
    "sarif": ReportFormat(".sarif", _sarif),
    "junit": ReportFormat(".xml", _junit),
}
BY_SUFFIX = {declared.suffix: name for name, declared in FORMATS.items()}


def render(name: str, report: Report, style: Style) -> str | bytes:
    """Text is a string, to be encoded as its console wants; the others are UTF-8."""
    return FORMATS[name].render(report, style)


def suffixes_text() -> str:
    *others, last = BY_SUFFIX
    return f"{', '.join(others)} or {last}"
