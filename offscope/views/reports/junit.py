"""The comparison as JUnit XML: a failure for each finding that fails the gate, an error for a gap."""

from xml.etree import ElementTree

from offscope.diff.analysis import Analysis
from offscope.diff.engine import Comparison
from offscope.names.text import printable
from offscope.views import folding, wording


def render(comparison: Comparison, analysis: Analysis) -> bytes:
    root = ElementTree.Element("testsuites", name="offscope")
    suite = ElementTree.SubElement(root, "testsuite", name=printable(wording.title(analysis)))
    if comparison.policy:
        properties = ElementTree.SubElement(suite, "properties")
        ElementTree.SubElement(
            properties, "property", name="policy", value=printable(comparison.policy)
        )

    def case(group: str, name: str, tag: str, lines: list[str], message: str | None = None) -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=group, name=printable(name))
        inner = ElementTree.SubElement(
            element, tag, {} if message is None else {"message": printable(message)}
        )
        inner.text = "\n".join(map(printable, lines))

    for gap in comparison.gaps:
        text = wording.gap_text(gap, analysis)
        case("gap", f"{gap.side} {gap.file}: {gap.part}", "error", [text], text)
    for finding in comparison.findings:
        name = folding.heading(finding, comparison)
        lines = [f"{c.file}: {folding.change_text(finding.rule, c)}" for c in finding.changes]
        if finding.fails(comparison.fail_on):
            case(
                finding.rule,
                name,
                "failure",
                [*lines, finding.remedy or ""],
                f"{finding.severity}: {name}",
            )
        elif finding.accepted is not None:
            case(finding.rule, name, "skipped", lines, finding.accepted)
        else:
            case(finding.rule, name, "system-out", lines)
    if not comparison.gaps and not comparison.findings:
        case(
            "offscope",
            wording.verdict(comparison),
            "system-out",
            wording.overview(comparison, analysis),
        )
    for key, tag in (
        ("tests", "testcase"),
        ("failures", "failure"),
        ("errors", "error"),
        ("skipped", "skipped"),
    ):
        for element in (suite, root):
            element.set(key, str(sum(1 for _ in suite.iter(tag))))
    ElementTree.indent(root)
    xml: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"
