"""The options of the device links."""

from collections.abc import Iterator

from offscope.diff.report import Report
from offscope.diff.tables.row import Row, Setting, TableName
from offscope.names.text import counted, words
from offscope.platforms.knowledge.post_link import MEANINGS
from offscope.views.sheets.pairs import PairSheet, compared, own_part, pairs_in
from offscope.views.sheets.sheet import Column, Line, Scope, SheetRow, Span, Tab

_COMMAND_LINES = ("(flags)", "(compile options)", "(link options)")


class OptionSheet(PairSheet[Setting]):
    title = "Options"
    tab = Tab(6, "Options")
    table = TableName.OPTIONS
    noun = "option"
    part = "options"
    empty = "There is no SYCL device link here.\nA attaches a build log, which shows their options."
    columns = (Column("value", 0),)
    groupings: tuple[str, ...] = ("link",)
    grouped = "link"
    sortings = ("order", "change")

    @classmethod
    def is_present(cls, report: Report) -> bool:
        return bool(report.links)

    def __init__(self, report: Report, scope: Scope) -> None:
        super().__init__(report, pairs_in(report, scope), lambda pair: ())
        paths = {path for pair in self.pairs for path in (pair.path, pair.old.path)}
        links = [link for link in report.links if scope.files is None or link.log in paths]
        self.rows = [self.row(link.log, row) for link in links for row in link.rows]
        self._inferred = {link.scope for link in links if link.evidence == "inferred"}

    def banner(self) -> list[Line]:
        if not self._inferred:
            return super().banner()
        return [[("Inferred options are a guess from the binary. A attaches a build log.", "dim")]]

    def row(self, file: str, row: Row[Setting]) -> SheetRow[Setting]:
        """A command line that changed is shown as its words, so that those that came and went stand out."""
        shown = super().row(file, row)
        if row.mark == "~" and shown.name in _COMMAND_LINES:
            old, new = shown.each(lambda item: item._replace(value=item.value.split()))
            return shown._replace(old=old, new=new)
        return shown

    def label(self, item: Setting) -> tuple[str, str]:
        return item.name, item.name

    def cells(self, row: SheetRow[Setting], item: Setting) -> list[Span]:
        if "libraries" in item.name and row.mark != "~":
            return [(counted(len(item.value), "library"), "")]
        own = own_part(item.value, row)
        # A narrow pane has only the new side, which must not read as if nothing were left.
        if own == [] and row.old and item is row.new and (gone := own_part(row.old.value, row)):
            return [(f"without {words(gone)}", "")]
        return [(words(own), "")]

    def group(self, row: SheetRow[Setting], by: str) -> str:
        scope = row.item.scope
        return f"{scope} (inferred)" if scope in self._inferred else scope

    def about(self, row: SheetRow[Setting]) -> Iterator[Line]:
        yield compared(row.item.scope, *row.each(lambda item: item.value))
        if meaning := MEANINGS.get(row.name):
            yield [(f"-{row.name} {meaning.effect}", "")]
            yield compared("evidence", *row.each(lambda item: item.note))
