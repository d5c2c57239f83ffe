"""The shape of a sheet. Cells are made only for the rows that are on screen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, cast

from offscope.sides import Side

if TYPE_CHECKING:
    from offscope.diff.report import Report
    from offscope.diff.rule import Hit, Ruling
    from offscope.diff.tables.device_code import Placed
    from offscope.diff.tables.row import Row, TableName
    from offscope.model import Export, File, Image, Section

T = TypeVar("T")
R = TypeVar("R")
Span = tuple[str, str]  # text, and its role: "", dim, bold, added, removed, changed or a severity
Line = list[Span]
MARK_ROLES = {
    "+": "added",
    "-": "removed",
    "~": "changed",
    "±": "changed",
    "!": "breaking",
    " ": "",
}
MARK_WORDS = {"!": "missing", "-": "removed", "±": "renamed", "+": "added", "~": "changed"}
_CHANGE_ORDER = "!-±~+ "


class SheetRow(NamedTuple, Generic[T]):
    mark: str  # a key of `MARK_ROLES`, which says how the row changed
    name: str  # raw
    text: str  # readable
    file: str
    old: T | None = None
    new: T | None = None
    sources: tuple[Row[Any], ...] = ()  # the table's rows that it shows
    level: str = ""  # in the summary: a finding's severity, or "accepted", "gap" or "note"
    topic: str = ""  # in the summary: what the line is about, such as "Loading"
    copies: int = 1  # the packages of a set that it stands for
    follows: bool = False  # it only changed along with the row above, which speaks for it

    @property
    def stands_out(self) -> bool:
        """Whether it stays on screen when only the changes are shown."""
        return (self.mark != " " and not self.follows) or bool(self.level or self.topic)

    @property
    def item(self) -> T:
        return cast(T, self.old if self.new is None else self.new)

    @property
    def items(self) -> list[T]:
        return [item for item in (self.old, self.new) if item is not None]

    def each(self, convert: Callable[[T], R]) -> tuple[R | None, R | None]:
        """The old and the new side converted, with None for a side that the row lacks."""
        old, new = (None if item is None else convert(item) for item in (self.old, self.new))
        return old, new


class Column(NamedTuple):
    title: str
    width: int  # 0: what the names leave
    right: bool = False
    spare: bool = False  # left out when the pane is narrow
    both: int = 0  # its width where one pane shows old and new: `28→46`
    above: str = ""  # a second line of heading
    shared: bool = False  # it tells of the row, not of one side


class Scope(NamedTuple):
    """The part of the inputs that the tabs show."""

    label: str = ""
    files: frozenset[str] | None = None
    container: str | None = None
    target: str | None = None
    image: str | None = None

    @property
    def narrows_images(self) -> bool:
        return bool(self.container or self.target is not None or self.image)

    def holds(self, image: Image) -> bool:
        return (
            self.container in (None, image.container)
            and self.target in (None, image.target)
            and self.image in (None, image.sha256)
        )


class Jump(NamedTuple):
    """Where Enter leads: a sheet, or the one that shows a table, narrowed to some of its rows."""

    to: SheetType | TableName
    label: str
    keep: Callable[[SheetRow[Any]], bool] | None = None
    ruling: Ruling | None = None  # whose rows these are
    scope: Scope = Scope()
    make: Callable[[], Sheet[Any]] | None = None  # for a sheet that is made for this one jump
    enter: str = ""  # for the footer, if not the `enter` of the sheet that it starts from


class Payload(NamedTuple):
    """Something whose bytes can be shown. An export is a variable."""

    side: Side
    file: File
    part: Image | Section | Export


class Tab(NamedTuple):
    """It answers one question, on one sheet or several."""

    number: int  # its key
    title: str


class Sheet(Generic[T]):
    """One that is in `SHEETS` takes a report and a scope, and declares its title and its tab."""

    title: ClassVar[str]
    tab: ClassVar[Tab]
    table: ClassVar[TableName | None] = None  # whose rows it shows, so that findings lead to it
    noun = "row"
    empty = "There is nothing here."
    columns: tuple[Column, ...] = ()
    two_sided = True  # else its cells already tell of both sides
    sides: tuple[str, str] | None = None  # their names, if they are not the old and the new build
    groupings: tuple[str, ...] = ()
    grouped: str | None = None  # the grouping that it always opens with
    folds_by: str | None = None  # the one that it opens with if its rows do not fit
    opens_folded = True  # if its rows do not fit; else only the groups of a higher rank are folded
    opens_on_changes = True
    first_row = 0  # for the cursor
    name_room = 34  # spare columns are shown only if the name keeps this much
    scrolls = False  # it may have more columns than fit
    wraps = False  # its rows depend on the width, through `for_width` and `below`
    sortings: tuple[str, ...] = ("name", "change")
    enter = ""  # where Enter leads from a row that has a jump, for the footer
    opens: Literal["details", "bytes", "code", "diff"] = "details"  # on Enter, from any other row
    lists_findings = False  # its rows have levels and topics in place of marks
    needs_a_filter = False  # it shows no rows until something is typed
    marks_one_build = False  # its rows have marks even where nothing is compared
    lists_exports = False  # its rows can be narrowed to those in use

    def __init__(self, rows: list[SheetRow[T]]) -> None:
        self.rows = rows

    def side_word(self, side: Side) -> str:
        return side.of(*self.sides) if self.sides else side.value

    def side_label(self, side: Side) -> str:
        """For the start of a line of details. Both sides' labels are equally wide."""
        return self.side_word(side).ljust(1 + max(len(self.side_word(each)) for each in Side))

    @classmethod
    def is_present(cls, report: Report) -> bool:
        """Whether it would have rows. This must not make them, which can take seconds."""
        return True

    def once_each(self, rows: list[SheetRow[T]]) -> list[SheetRow[T]]:
        """One row for those that are alike in the packages of a set, where the sheet can tell."""
        return rows

    @cached_property
    def distinct_rows(self) -> list[SheetRow[T]]:
        """Those that its tab lists."""
        return self.once_each(self.rows)

    @cached_property
    def changes(self) -> int:
        return sum(row.mark != " " for row in self.distinct_rows)

    @property
    def count(self) -> int:
        """The number on its tab: that of the rows which changed, or are at fault."""
        return self.changes

    @cached_property
    def largest(self) -> int:
        """The size that fills a bar."""
        return max((self.size(item) for row in self.rows for item in row.items), default=0)

    def label(self, item: T) -> tuple[str, str]:
        """The raw and the readable name of one side of a row."""
        raise NotImplementedError

    def is_sentence(self, row: SheetRow[T]) -> bool:
        """Whether its text is to be cut at the end. A name loses what it shares with others."""
        return self.lists_findings

    def cells(self, row: SheetRow[T], item: T) -> list[Span]:
        return []

    def side_cells(self, row: SheetRow[T], item: T, side: Side) -> list[Span]:
        """For a sheet whose cells depend on the side as well as the item."""
        return self.cells(row, item)

    def remarks(self, row: SheetRow[T]) -> list[str]:
        """What the cells leave out, for a report that has no pane of details."""
        return []

    def banner(self) -> list[Line]:
        return []

    def is_used(self, row: SheetRow[T]) -> bool:
        """Whether a consumer needs it."""
        return True

    def group(self, row: SheetRow[T], by: str) -> str:
        return row.file

    def group_cells(self, rows: list[SheetRow[T]]) -> list[Span]:
        """Cells for a group's heading, in place of its counts."""
        return []

    def group_rank(self, name: str) -> int:
        """Groups of a higher rank come later, whatever their size."""
        return 0

    def size(self, item: T) -> int:
        return 0

    def sort_key(self, row: SheetRow[T], sorting: str) -> float:
        """The row with the highest comes first. Rows with equal keys are in the order of names."""
        if sorting == "size":
            return self.size(row.item)
        if sorting == "growth" and row.old is not None and row.new is not None:
            return self.size(row.new) - self.size(row.old)
        return -_CHANGE_ORDER.find(row.mark) if sorting == "change" else 0

    def names(self, row: SheetRow[T]) -> str:
        """What the filter looks at: the readable and the raw name of each side, a line each."""
        text = row.text if row.text == row.name else f"{row.text}\n{row.name}"
        if row.mark in "±~" and row.old is not None and row.new is not None:
            raw, other = self.label(row.new)
            if raw != row.name:
                text += f"\n{other}\n{raw}"
        return text

    def contents(self, row: SheetRow[T]) -> list[str]:
        """The names of each thing that a row holds, such as a finding's changes, for the filter."""
        return []

    def with_only(self, row: SheetRow[T], places: Sequence[int]) -> SheetRow[T]:
        """The row with only these of its `contents`."""
        return row

    def for_width(self, row: SheetRow[T], width: int) -> list[SheetRow[T]]:
        """For a row whose words depend on the room. It may take several lines."""
        return [row]

    def below(self, row: SheetRow[T], width: int) -> list[str]:
        """Lines under a row that the cursor skips."""
        return []

    def details(self, row: SheetRow[T]) -> Iterator[Line]:
        return iter(())

    def hits(self, row: SheetRow[T]) -> list[tuple[Ruling, Hit]]:
        return []

    def jump(self, row: SheetRow[T]) -> Jump | None:
        return None

    def jump_to_types(self, row: SheetRow[T]) -> Jump | None:
        return None

    def kernels(self, row: SheetRow[T]) -> list[tuple[str, Row[Placed]]]:
        """The kernels that a row stands for, each with the path of its file."""
        # The first frame must not wait for these.
        from offscope.diff.tables.row import TableName
        from offscope.views.wording import findings

        return [
            (hit.file, source)
            for ruling, hit in self.hits(row)[:1]
            for source in hit.rows
            if findings.look(ruling).table is TableName.KERNELS
        ]

    def payloads(self, row: SheetRow[T]) -> list[Payload]:
        return []


SheetType = type[Sheet[Any]]


def common_mark(marks: Iterable[str]) -> str:
    """Rows that fared differently count together as changed."""
    distinct = set(marks)
    return distinct.pop() if len(distinct) == 1 else "~"


def percent(old: int, new: int) -> str:
    """`+550%` or `-0.4%`. A small change must not read as none."""
    if not old or old == new:
        return ""
    change = 100 * (new - old) / old
    if abs(change) < 0.05:
        return "<0.1%"
    return f"{change:+.1f}%" if abs(change) < 10 else f"{change:+,.0f}%"


def bar(value: int, largest: int, width: int) -> str:
    halves = max(round(2 * width * value / largest), value > 0) if largest else 0
    return "━" * (halves // 2) + ("╸" if halves % 2 else "")
