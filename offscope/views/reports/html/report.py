"""A report as one page: the verdict and the summary, the findings, and then what stands behind them."""

from collections.abc import Container, Iterator

from offscope.diff.report import Report
from offscope.views.reports.html import gpus, packages, size, sources
from offscope.views.reports.html.findings import FindingList
from offscope.views.reports.html.layouts import TypeSection
from offscope.views.reports.html.page import PageSection, link, page, prose, remark, section, tag
from offscope.views.sheets.catalog import Sheets
from offscope.views.wording import verdict
from offscope.views.wording.notes import notes
from offscope.views.wording.summary import Question, Room, summary

# The browser wraps lines, so the room only decides how much a line of the summary names.
_ROOM = Room(130, arrow="→", lister="the section “Hidden” below")
_SECTIONS = {
    Question.WHEELS: "packages",
    Question.PACKAGES: "packages",
    Question.GPUS: "gpus",
    Question.SIZE: "size",
    Question.HIDDEN: "hidden",
}
# The script shows the filter, which would do nothing without it.
_FILTER = (
    '<div id="search" role="search" hidden>'
    '<input id="filter" type="search" autocomplete="off" spellcheck="false"'
    ' aria-label="Filter the page" placeholder="Filter by name, path, target or rule (press /)">'
    "</div>"
)


def render(report: Report) -> str:
    sheets, title = Sheets(report), verdict.title(report, arrow="→")
    types = TypeSection(sheets)
    findings = FindingList(sheets, types.anchor)
    sections = [own for own in _sections(sheets, findings, types) if own.markup]
    links = " ".join(link(own.anchor, own.title) for own in sections)
    outcome = tag("p", verdict.outcome(report), f"verdict {report.outcome}")
    parts = [
        f"<header>{tag('h1', title)}{outcome}</header>",
        _summary(report, {own.anchor for own in sections}),
        f'<div class="bar"><nav>{links}</nav>{_FILTER}<output id="matches"></output></div>',
        *map(section, sections),
    ]
    return page(title, "\n".join(parts), findings.data())


def _sections(sheets: Sheets, findings: FindingList, types: TypeSection) -> Iterator[PageSection]:
    report = sheets.report
    failing = report.failing
    hidden = [ruling for ruling in report.rulings if ruling.is_quiet and ruling not in failing]
    shown = [ruling for ruling in report.rulings if ruling not in hidden]
    gaps = "\n".join(remark(gap, "gap") for gap in verdict.gap_texts(report))
    yield PageSection("gaps", "Not read", _explained(gaps, "The verdict does not cover these."))
    yield PageSection("findings", "Findings", findings.markup(shown))
    harmless = "These symbols changed too, and nobody relies on them."
    yield PageSection("hidden", "Hidden", _explained(findings.markup(hidden), harmless))
    yield PageSection("packages", "Packages", packages.markup(sheets))
    yield PageSection("types", "Types", types.markup())
    yield PageSection("gpus", "GPUs", gpus.markup(sheets))
    yield PageSection("size", "Size", size.markup(sheets))
    yield PageSection("sources", "Headers and sources", sources.markup(report))
    remarks = (*notes(report), *verdict.limits(report))
    yield PageSection("notes", "Notes", "\n".join(map(remark, remarks)))


def _explained(markup: str, sentence: str) -> str:
    return tag("p", sentence, "legend") + markup if markup else ""


def _summary(report: Report, anchors: Container[str]) -> str:
    answers = summary(report, _ROOM)
    if report.packages:
        again = summary(report, _ROOM._replace(lister="the section “Packages” below"))
        answers |= {asked: again[asked] for asked in again if _SECTIONS.get(asked) == "packages"}
    items = []
    for question, lines in answers.items():
        anchor = _SECTIONS.get(question, "")
        items.append(f"<dt>{link(anchor, question) if anchor in anchors else question}</dt>")
        items += [f"<dd>{prose(line)}</dd>" for line in lines]
    return f'<dl class="summary">{"".join(items)}</dl>' if items else ""
