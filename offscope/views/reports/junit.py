"""The comparison as JUnit XML: a failure for each finding that fails the gate, an error for a gap."""

from xml.etree import ElementTree

from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.names.text import printable
from offscope.views.wording import findings, verdict
from offscope.views.wording.summary import LABEL, Room, labelled


def _change(ruling: Ruling, hit: Hit) -> str:
    text = findings.line(ruling, hit)
    return text if text.startswith(hit.file) else f"{hit.file}: {text}"


def render(report: Report) -> bytes:
    root = ElementTree.Element("testsuites", name="offscope")
    suite = ElementTree.SubElement(root, "testsuite", name=printable(verdict.title(report)))
    if policy := report.policy.label:
        properties = ElementTree.SubElement(suite, "properties")
        ElementTree.SubElement(properties, "property", name="policy", value=printable(policy))

    def case(group: str, name: str, tag: str, lines: list[str], message: str | None = None) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=group, name=printable(name))
        inner = ElementTree.SubElement(element, tag)
        if message is not None:
            inner.set("message", printable(message))
        inner.text = "\n".join(map(printable, lines))

    for gap in report.gaps:
        text = verdict.gap_text(gap, report)
        case("gap", f"{gap.side} {gap.file}: {gap.part}", "error", [text], text)
    for ruling in report.rulings:
        name = findings.heading(ruling, report)
        lines = [_change(ruling, hit) for hit in ruling.hits]
        if ruling.fails(report.policy.fail_on):
            lines.append(findings.remedy(ruling) or "")
            case(ruling.rule.id, name, "failure", lines, f"{ruling.severity}: {name}")
        elif ruling.accepted is not None:
            case(ruling.rule.id, name, "skipped", lines, ruling.accepted)
        else:
            case(ruling.rule.id, name, "system-out", lines)
    if not report.gaps and not report.rulings:
        lines = [f"{label:{LABEL}}{text}" for label, text in labelled(report, Room())]
        case("offscope", verdict.outcome(report), "system-out", lines)
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for key, tag in totals.items():
        for element in (suite, root):
            element.set(key, str(len(suite.findall(f".//{tag}"))))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"
