"""The verdict's reasons, and the way from each to its rows."""

from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from offscope.diff.result import Change, Finding, Unread
from offscope.diff.rules import RULES
from offscope.views import folding, wording
from offscope.views.tui.sheets.sheet import Column, Jump, Line, Row, Scope, Sheet, Span
from offscope.views.tui.sheets.view import View

# The tab whose rows go by a rule's subjects. Any other finding opens a list of its changes.
_TABS = {"consumer.broken": "Imports", "postlink.changed": "Options", "target.empty": "Kernels"}
_TABS |= dict.fromkeys(("target.removed", "target.added", "target.fallback-lost"), "Targets")
_TABS |= {rule: "Kernels" for rule in RULES if rule.startswith("kernel.")}
_TABS |= {
    f"export.{name}": "Exports"
    for name in "removed removed-weak added changed leaked generated ordinals-shifted".split()
}
_BY_IMAGE: dict[str, Callable[[Row], bool]] = {
    "image.code": lambda row: row.mark == "~" and row.old.sha256 != row.new.sha256,
    "image.regrouped": lambda row: row.mark != " ",
}


def _within(finding: Finding, scope: Scope) -> Finding:
    if scope.files is None:
        return finding
    return replace(finding, changes=tuple(c for c in finding.changes if c.file in scope.files))


class Findings(Sheet):
    noun = "finding"
    columns = (Column("", 26, right=True, spare=True),)
    two_sided = False
    sortings = ("order",)
    name_room = 70
    enter = "Rows"

    def __init__(self, view: View, scope: Scope) -> None:
        self.view, self.scope = view, scope
        comparison, analysis = view.comparison, view.analysis
        self._here: dict[int, Finding] = {}
        rows = []
        for gap in comparison.gaps:
            text = wording.gap_text(gap, analysis)
            rows.append(Row("gap", text, text, gap.file, None, gap))
        for finding in comparison.findings:
            if scope.files is None or any(change.file in scope.files for change in finding.changes):
                text = folding.heading(finding, comparison)
                self._here[id(finding)] = here = _within(finding, scope)
                if len(here.changes) < len(finding.changes):
                    text += f" ({len(here.changes):,} of {len(finding.changes):,} changes here)"
                rows.append(
                    Row(
                        folding.level_of(finding), f"{text} {finding.rule}", text, "", None, finding
                    )
                )
        rows += [Row("note", note, note, "", None, note) for note in comparison.notes]
        super().__init__(rows)
        self._texts = {id(row.new): row.text for row in rows}
        self._lines: dict[tuple[int, int], list[str]] = {}
        self._overview = wording.overview(comparison, analysis) if scope.files is None else []
        limits = " ".join(wording.limits(comparison, analysis))
        nothing = (
            "No problem found. `o` opens a second input to compare with."
            if view.alone
            else "No change found. ← and → show what was compared."
        )
        self.empty = f"{nothing}\n{limits}"
        for row in rows[:50]:
            self.below(row, 100)  # demangles now, off the event loop

    def label(self, item: Any) -> tuple[str, str]:
        return (text := self._texts[id(item)]), text

    def cells(self, row: Row, item: Any) -> list[Span]:
        return [(item.rule if isinstance(item, Finding) else "", "dim")]

    def banner(self) -> list[Line]:
        return [[(line.replace(" -> ", " → "), "")] for line in self._overview]

    def below(self, row: Row, width: int) -> list[str]:
        if not isinstance(row.new, Finding):
            return []
        if (key := (id(row.new), width)) not in self._lines:
            most = 4 if row.new.rule == "consumer.broken" else 2
            self._lines[key] = folding.folded(
                self._here[id(row.new)], width, not self.view.analysis.new.single
            )[:most]
        return self._lines[key]

    def details(self, row: Row) -> Iterator[Line]:
        if isinstance(finding := row.new, Finding):
            rule = RULES[finding.rule]
            yield (
                [("Accepted  ", "accepted"), (finding.accepted, "")]
                if finding.accepted
                else [("Remedy  ", "dim"), (rule.remedy, "")]
            )
            yield [(f"{rule.id}  ", "dim"), (rule.why, "")]
            yield [(row.text, "bold")]
            yield from (
                [(line, "")]
                for line in folding.folded(finding, 160, not self.view.analysis.new.single)
            )
        else:
            yield [(row.text, "")]
            if isinstance(row.new, Unread):
                yield [
                    (
                        "What could not be read was not compared, so the verdict is incomplete.",
                        "dim",
                    )
                ]

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        return (
            [(row.new, change) for change in self._here[id(row.new)].changes]
            if isinstance(row.new, Finding)
            else []
        )

    def jump(self, row: Row) -> Jump | None:
        if not isinstance(finding := row.new, Finding):
            return None
        files = {change.file for change in finding.changes}
        if test := _BY_IMAGE.get(finding.rule):
            return Jump("Images", row.text, lambda row: row.file in files and test(row), finding)
        return Jump(_TABS.get(finding.rule, "Changes"), row.text, finding=finding)


class Changes(Sheet):
    """A finding whose changes are rows of no other tab."""

    noun = "change"
    two_sided = False
    groupings = ("file",)

    def __init__(self, view: View, finding: Finding) -> None:
        self.finding = finding
        self._several = len({change.file for change in finding.changes}) > 1
        marks = ["+" if c.old is None else "-" if c.new is None else "~" for c in finding.changes]
        pairs = zip(marks, finding.changes, strict=True)
        super().__init__([Row(mark, *self.label(c), c.file, None, c) for mark, c in pairs])

    def label(self, item: Any) -> tuple[str, str]:
        place = f"{folding.short_file(item.file)}: " * (self._several and item.file != item.subject)
        return item.subject, place + folding.change_text(self.finding.rule, item, 80)

    def details(self, row: Row) -> Iterator[Line]:
        yield [(folding.change_text(self.finding.rule, row.new), "")]
        yield [("in ", "dim"), (row.file, "")]

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        return [(self.finding, row.new)]
