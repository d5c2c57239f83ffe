"""What the sheets of the comparison's tables share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from offscope.answers.loading.outcome import Loading
from offscope.diff.changes import Changes
from offscope.diff.report import Report
from offscope.diff.rule import Hit, Ruling
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Row, Setting, TableName
from offscope.grouping import grouped
from offscope.model import File, Part, Value
from offscope.names.paths import local_path, short_file
from offscope.names.text import counted, words
from offscope.sides import Side
from offscope.views.sheets.sheet import Column, Line, Scope, Sheet, SheetRow
from offscope.views.wording import findings

T = TypeVar("T")
_FINDINGS = 20  # on one row
_ALIKE_IN_A_SET = (TableName.EXPORTS, TableName.IMPORTS, TableName.KERNELS)


def pairs_in(report: Report, scope: Scope, consumers: bool = False) -> list[Pair]:
    if scope.files is not None:
        return [pair for path, pair in report.by_path.items() if path in scope.files]
    return report.pairs + report.consumer_pairs if consumers else report.pairs


def files_of(report: Report) -> Iterator[File]:
    """Both sides of every pair, and the consumers."""
    return (file for pair in report.by_path.values() for file in (pair.old, pair.new))


class PairSheet(Sheet[T]):
    """The rows of one table, over each pair of files in scope."""

    part: Part = "file"

    def __init__(
        self, report: Report, pairs: list[Pair], table: Callable[[Pair], Iterable[Row[T]]]
    ) -> None:
        self.report, self.pairs = report, pairs
        self.alone = report.old is None
        super().__init__([])
        self.set_rows([self.row(pair.path, row) for pair in pairs for row in table(pair)])
        files = (file for pair in pairs for file in (pair.old, pair.new))
        gaps = [gap for file in files for gap in file.gaps_in(self.part)]
        self.doubt = f"Not all could be read: {gaps[0].detail}" if gaps else ""
        self.empty = self.doubt or self.empty

    def set_rows(self, rows: list[SheetRow[T]]) -> None:
        self.rows, self.several = rows, len({row.file for row in rows}) > 1
        if self.several:
            self.groupings = (*self.groupings, "file")

    def file_column(self, title: str = "file") -> Column:
        longest = max(len(short_file(path)) for path in {row.file for row in self.rows})
        return Column(title, min(longest, 26), shared=True)

    def row(self, file: str, row: Row[T]) -> SheetRow[T]:
        raw, text = self.label(row.item if row.old is None else row.old)
        return SheetRow(" " if self.alone else row.mark, raw, text, file, row.old, row.new, (row,))

    def once_each(self, rows: list[SheetRow[T]]) -> list[SheetRow[T]]:
        if not (self.report.packages and self.table in _ALIKE_IN_A_SET):
            return rows
        local = {path: local_path(path) for path in self.report.by_path}
        alike = grouped(rows, lambda row: (local[row.file], row.name, row.mark)).values()
        return [_for_all(own) if len(own) > 1 else own[0] for own in alike]

    def group(self, row: SheetRow[T], by: str) -> str:
        return self.file_name(row.file)

    def file_name(self, path: str) -> str:
        """As much of its path as tells it from the other files."""
        return findings.file_names(self.report).get(path, path)

    def pair(self, row: SheetRow[T]) -> Pair:
        return self.report.by_path[row.file]

    def changes_of(self, row: SheetRow[T]) -> Changes:
        return self.report.changes_with(row.file)

    def loading(self, row: SheetRow[T], side: Side) -> Loading | None:
        """Of the installation that the row's file is in."""
        changes = self.changes_of(row)
        answers = side.of(changes.old, changes.new)
        return answers.loading if answers else None

    def banner(self) -> list[Line]:
        return [[(self.doubt, "warning")]] if self.doubt and self.rows else []

    def hits(self, row: SheetRow[T]) -> list[tuple[Ruling, Hit]]:
        found = (each for source in row.sources for each in self.report.hits_on(source))
        # A change that several targets share is one hit on several rows.
        return list({(r, hit.subject, hit.scopes, hit.file): (r, hit) for r, hit in found}.values())

    def details(self, row: SheetRow[T]) -> Iterator[Line]:
        """The name, the findings on it, what the sheet knows, and last the raw name."""
        labels = list(dict.fromkeys(map(self.label, row.items)))
        texts = dict.fromkeys(text for _, text in labels)
        for side, text in zip(map(self.side_label, Side), texts, strict=False):
            yield [(side if len(texts) > 1 else "", "dim"), (text, "bold")]
        about = dict.fromkeys((own, findings.about(own, hit)) for own, hit in self.hits(row))
        for ruling, detail in islice(about, _FINDINGS):
            said = "   ".join(filter(None, (findings.cause_of_one(ruling), detail)))
            said = said or findings.message(ruling)
            yield [(f"{ruling.level}  ", ruling.level), (said, ""), (f"  {ruling.rule.id}", "dim")]
        yield from self.about(row)
        if self.several:
            others = f", and {counted(row.copies - 1, 'other package')}" if row.copies > 1 else ""
            yield [("in ", "dim"), ("/".join(row.file.split("/")[-4:]), ""), (others, "dim")]
        yield from ([("raw name ", "dim"), (raw, "")] for raw, text in labels if raw != text)

    def about(self, row: SheetRow[T]) -> Iterator[Line]:
        return iter(())


def _for_all(alike: list[SheetRow[T]]) -> SheetRow[T]:
    sources = tuple(source for row in alike for source in row.sources)
    return alike[0]._replace(sources=sources, copies=len({row.file for row in alike}))


def compared(label: str, old: Value, new: Value) -> Line:
    """`label  value`, or `label  old → new`. None is for a side that does not exist.

    Of two lists, only what came and went is shown. A figure that rose is neither good nor bad.
    """
    head = (f"{label}  " if label else "", "dim")
    if old is None or new is None or old == new:
        return [head, (words(old if new is None else new), "")]
    if isinstance(old, list) and isinstance(new, list) and (moves := _came_and_went(old, new)):
        return [head, *moves]
    return [head, (words(old), ""), (" → ", "dim"), (words(new), "changed")]


def run_together(lines: list[Line]) -> Line:
    """Short lines of `compared` as one, since the details have more width than height."""
    spans: Line = []
    for line in lines:
        spans += [(" · " if spans else "", "dim"), *line]
    return spans


def _came_and_went(old: list[Value], new: list[Value]) -> Line:
    before, after = (dict.fromkeys(map(words, side)) for side in (old, new))
    gone = [(f"-{item}  ", "removed") for item in before if item not in after]
    return gone + [(f"+{item}  ", "added") for item in after if item not in before]


def own_part(value: Value, row: SheetRow[Setting]) -> Value:
    """A cell shows a list that changed by the items that the other side lacks."""
    sides = [item.value for item in row.items]
    if row.mark != "~" or not all(isinstance(side, list) for side in sides):
        return value
    return [item for item in value if not all(item in side for side in sides)]
