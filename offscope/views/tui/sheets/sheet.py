"""The shape of a tab's content. Cells are made only for the rows that are on screen."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from offscope.diff.result import Change, Finding
    from offscope.model import File, Image, Section

Span = tuple[str, str]  # text, and its role: "", dim, bold, added, removed, changed or a severity
Line = list[Span]


class Row(NamedTuple):
    mark: str
    name: str  # raw
    text: str  # readable
    file: str
    old: Any = None
    new: Any = None

    @property
    def item(self) -> Any:
        return self.old if self.new is None else self.new


class Column(NamedTuple):
    title: str
    width: int  # if negative, that share of the pane: -2 is half
    right: bool = False
    spare: bool = False  # left out when the pane is narrow
    both: int = 0  # its width where one pane shows old and new: `28→46`
    above: str = ""  # a second line of heading


class Scope(NamedTuple):
    """The part of the inputs that the tabs show."""

    label: str = ""
    files: frozenset[str] | None = None
    container: str | None = None
    target: str | None = None
    image: str | None = None

    def holds(self, image: Image | None) -> bool:
        return image is not None and (
            self.container in (None, image.container)
            and self.target in (None, image.target)
            and self.image in (None, image.sha256)
        )


class Jump(NamedTuple):
    """Where Enter leads: a tab, narrowed to some of its rows."""

    tab: str
    label: str
    keep: Callable[[Row], bool] | None = None
    finding: Finding | None = None


class Payload(NamedTuple):
    side: int  # 0 is old
    file: File
    part: Image | Section


class Sheet:
    noun = "row"
    empty = "There is nothing here."
    columns: tuple[Column, ...] = ()
    two_sided = True  # else its cells already tell of both sides
    groupings: tuple[str, ...] = ()
    grouped: str | None = None  # the grouping that it opens with
    name_room = 34  # spare columns are shown only if the name keeps this much
    scrolls = False  # it may have more columns than fit
    sortings: tuple[str, ...] = ("name", "change")
    enter = ""  # what Enter does, for the footer

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows

    def label(self, item: Any) -> tuple[str, str]:
        """The raw and the readable name of one side of a row."""
        return item.name, item.name

    def cells(self, row: Row, item: Any) -> list[Span]:
        return []

    def side_cells(self, row: Row, item: Any, side: int) -> list[Span]:
        """For a sheet whose cells depend on the side as well as the item."""
        return self.cells(row, item)

    def banner(self) -> list[Line]:
        return []

    def group(self, row: Row, by: str) -> str:
        return row.file

    def size(self, item: Any) -> int:
        return 0

    def below(self, row: Row, width: int) -> list[str]:
        """Lines under a row that the cursor skips."""
        return []

    def details(self, row: Row) -> Iterator[Line]:
        return iter(())

    def changes(self, row: Row) -> list[tuple[Finding, Change]]:
        return []

    def jump(self, row: Row) -> Jump | None:
        return None

    def payloads(self, row: Row) -> list[Payload]:
        return []


def bar(value: int, largest: int, width: int) -> str:
    halves = max(round(2 * width * value / largest), value > 0) if largest else 0
    return "━" * (halves // 2) + "╸" * (halves % 2)
