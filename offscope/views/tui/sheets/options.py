"""The options of the device links."""

from collections.abc import Iterator
from typing import Any

from offscope.diff import alignment
from offscope.diff.result import Change, Finding
from offscope.diff.rules.common import words
from offscope.diff.runs import MEANINGS
from offscope.views.tui.sheets.sheet import Column, Line, Row, Scope, Span
from offscope.views.tui.sheets.view import PairSheet, View, compared


class Options(PairSheet):
    noun = "option"
    part = "options"
    empty = (
        "No binary stores sycl-post-link's options. Give build logs with --old-log and --new-log."
    )
    columns = (Column("value", -2),)
    groupings: tuple[str, ...] = ("link",)
    grouped = "link"
    sortings = ("order", "change")

    def __init__(self, view: View, scope: Scope) -> None:
        super().__init__(view, view.pairs(scope), lambda pair: ())
        self.rows = [
            self.row(file, found) for file, found in alignment.options(view.analysis, self.pairs)
        ]
        self._inferred = {r.item.scope for r in self.rows if r.item.value == "inferred"}

    def cells(self, row: Row, item: Any) -> list[Span]:
        return [(str(len(item.value)) if "libraries" in item.name else words(item.value), "")]

    def group(self, row: Row, by: str) -> str:
        return str(row.item.scope) + " (inferred)" * (row.item.scope in self._inferred)

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        return [
            (finding, change)
            for finding, change in super().changes(row)
            if change.scope == row.item.scope
        ]

    def about(self, row: Row) -> Iterator[Line]:
        yield compared(row.item.scope, *(item and words(item.value) for item in (row.old, row.new)))
        if meaning := MEANINGS.get(row.name):
            yield [(f"-{row.name} {meaning.effect}", "")]
            yield compared("evidence", *(item and item.note for item in (row.old, row.new)))
