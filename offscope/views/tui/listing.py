"""A sheet as the user has arranged it: filtered, sorted, grouped and folded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from offscope.views.sheets.sheet import Sheet, SheetRow, SheetType
from offscope.views.tui.abbreviation import Abbreviator
from offscope.views.tui.cells import width_of
from offscope.views.tui.column_order import ColumnOrder, Heading
from offscope.views.tui.query import Names, Query

_BY_NAME = ("template", "namespace", "role")
_FEW = 30  # rows that stay unfolded when they are grouped


class Group(NamedTuple):
    name: str
    rows: list[SheetRow[Any]]
    folded: bool

    @property
    def marks(self) -> Counter[str]:
        return Counter(row.mark for row in self.rows)


ListItem = SheetRow[Any] | Group | str  # a string is a line under a row, which the cursor skips


def _identity(entry: ListItem | None) -> object:
    if isinstance(entry, SheetRow):
        return entry.name, entry.file
    return entry.name if isinstance(entry, Group) else None


class Listing:
    def __init__(
        self, kind: SheetType, sheet: Sheet[Any], rows: list[SheetRow[Any]], label: str = ""
    ) -> None:
        """`kind` gives it its title and its tab. Call `open` before it is shown."""
        self.kind, self.sheet, self.label = kind, sheet, label
        self.query = Query("")
        self.changes_only = self.used_only = False
        self.grouping = sheet.grouped
        self.cursor = self.first_column = 0
        self.top = 0.0
        self.entries: Sequence[ListItem] = ()
        self.shown = 0
        self.total = len(rows)
        self.matching = 0  # rows that pass the filter and `used_only`, changed or not
        self._given = rows
        self._all_folded = False
        self._as_opened = not label  # The rows that Enter led to all matter.
        self._toggled: set[str] = set()
        self._folded_matches: set[tuple[str, str]] = set()  # a filter's text, and a group
        self._alone: set[str] = set()  # the names of the rows that are in no group
        self._groups: dict[str, dict[int, str]] = {}  # each row's group, by grouping
        self._width = 100
        self.sorting = sheet.sortings[0]
        self.column_order: ColumnOrder | None = None  # It overrides `sorting`.
        self._grouped_for_room = False
        self.abbreviator = Abbreviator(row.text for row in rows)
        self.longest_name = max((width_of(row.text) for row in rows), default=0)
        self.longest_group = 0
        if any(row.mark == "±" for row in rows):
            self.longest_name *= 2

    def open(self, room: int) -> None:
        """If its rows do not fit into `room` lines, it opens on their groups."""
        self.sort_by(self.sorting)
        # A few rows more are quicker to scroll through than to unfold.
        self._all_folded = self.sheet.opens_folded and self.shown > 1.5 * room
        if self._all_folded and not self.grouping and self.sheet.folds_by:
            self.grouping, self._grouped_for_room = self.sheet.folds_by, True
        if self._all_folded:
            self.arrange()
        if len(self.entries) == 1 and isinstance(self.entries[0], Group):
            self.grouping, self._all_folded, self._as_opened = self.sheet.grouped, False, False
            self.arrange()
        self._unfold_what_fits(room)
        wanted = self._given[self.sheet.first_row].name if self.sheet.first_row else None
        rows = ((at, e) for at, e in enumerate(self.entries) if isinstance(e, SheetRow))
        first = next((at for at, row in rows if wanted in (None, row.name)), 0)
        self.cursor = 0 if self._all_folded and self.grouping else first

    def _unfold_what_fits(self, room: int) -> None:
        """The smallest groups first, since a heading hides as much of them as it says."""
        groups = [entry for entry in self.entries if isinstance(entry, Group)]
        # What matters least stays folded, unless there is nothing else.
        if len(groups) < len(self.entries) or not all(
            self.sheet.group_rank(g.name) for g in groups
        ):
            groups = [group for group in groups if not self.sheet.group_rank(group.name)]
        room -= len(self.entries) + 3  # A banner and the headings take these.
        for group in sorted(groups, key=lambda group: len(group.rows)):
            if group.folded and (room := room - len(group.rows)) >= 0:
                self._toggled.add(group.name)
        if self._toggled:
            self.arrange()

    def sort_by(self, sorting: str, column_order: ColumnOrder | None = None) -> None:
        self.sorting, self.column_order = sorting, column_order
        rows = self._given
        if sorting != "order" or column_order:
            rows = sorted(rows, key=lambda row: row.text.lower().removeprefix("void "))
        if column_order:
            rows = column_order.applied(rows, self.sheet)
        elif sorting not in ("order", "name"):
            rows.sort(key=lambda row: self.sheet.sort_key(row, sorting), reverse=True)
        self._rows, self._groups = rows, {}
        self._names = Names(map(self.sheet.names, rows))
        self._contents: dict[int, Names] | None = None
        self.arrange()

    def resort(self, sorting: str, clicked: Heading | None = None) -> None:
        """At the user's wish. Groups that were made only to save room would hide the order."""
        if self._grouped_for_room:
            self.group_by(self.sheet.grouped)
        order = clicked and ColumnOrder.after_click(clicked, self.sheet, self.column_order)
        self.sort_by(sorting, order)
        self.cursor, self.top = 0, 0

    def prepare(self) -> None:
        """What only some filters need. Call it off the event loop."""
        for names in (self._names, *self._held().values()):
            _ = names.stems

    def _held(self) -> dict[int, Names]:
        """By the index of each row that holds other things, their names."""
        if self._contents is None:
            every = enumerate(map(self.sheet.contents, self._rows))
            self._contents = {index: Names(texts) for index, texts in every if texts}
        return self._contents

    def filter_by(self, query: Query) -> None:
        """The cursor goes to the first match, or stays on its row when the filter is cleared."""
        self.query = query
        if query.text:
            self.cursor = len(self.entries)
        self.arrange()
        if query.text and isinstance(self.current, Group):
            self.cursor = min(1, len(self.entries) - 1)

    def group_by(self, grouping: str | None) -> None:
        self.grouping, self._toggled, self._all_folded = grouping, set(), self.shown > _FEW
        self._grouped_for_room = False
        self.arrange()

    def fold(self, group: Group | None) -> None:
        """Fold or unfold one group, or all."""
        if group and self.query.text:
            self._folded_matches ^= {(self.query.text, group.name)}
        elif group:
            self._toggled ^= {group.name}
        else:
            self._all_folded, self._toggled = not self._all_folded, set()
            self._as_opened = False
        self.arrange()

    def fit(self, width: int) -> None:
        if width != self._width and self.sheet.wraps:
            self._width = width
            self.arrange()

    def arrange(self) -> None:
        """Make `entries`, and keep the cursor on its row if that is still there."""
        current = self.current
        chosen = self._matching()
        if self.used_only:
            chosen = [index for index in chosen if self.sheet.is_used(self._rows[index])]
        self.matching = len(chosen)
        if self.changes_only:
            chosen = [index for index in chosen if self._rows[index].stands_out]
        self.shown = len(chosen)
        if self.grouping:
            self.entries = self._grouped(self.grouping, chosen)
        else:
            self.entries = self._with_lines(list(map(self._row, chosen)))
        self.cursor = self._index_of(current)

    def _matching(self) -> Sequence[int]:
        """A row also matches by what it holds, and then shows only that."""
        self._narrowed: dict[int, SheetRow[Any]] = {}
        if not self.query.text:
            return () if self.sheet.needs_a_filter else range(len(self._rows))
        chosen = self._names.matching(self.query)
        for index, names in self._held().items():
            if places := names.matching(self.query):
                self._narrowed[index] = self.sheet.with_only(self._rows[index], sorted(places))
        return sorted({*chosen, *self._narrowed}) if self._narrowed else chosen

    def _row(self, index: int) -> SheetRow[Any]:
        return self._narrowed.get(index) or self._rows[index]

    def _index_of(self, wanted: ListItem | None) -> int:
        """Where an entry of the last arrangement is now, or 0."""
        entries = enumerate(self.entries)
        if isinstance(wanted, Group):
            return next(
                (i for i, e in entries if isinstance(e, Group) and e.name == wanted.name), 0
            )
        if isinstance(wanted, SheetRow):
            item = wanted.item
            if self.sheet.lists_findings:  # Its rows are made anew for each filter.
                return next((i for i, e in entries if _identity(e) == _identity(wanted)), 0)
            return next((i for i, e in entries if isinstance(e, SheetRow) and e.item is item), 0)
        return 0

    def _with_lines(self, rows: list[SheetRow[Any]]) -> Sequence[ListItem]:
        if not self.sheet.wraps:
            return rows
        entries: list[ListItem] = []
        for row in rows:
            entries += self.sheet.for_width(row, self._width)
            entries += self.sheet.below(row, self._width)
        return entries

    def _grouped(self, by: str, chosen: Sequence[int]) -> list[ListItem]:
        names, members = self._groups.setdefault(by, {}), defaultdict(list)
        for index in chosen:
            if index not in names:
                names[index] = self.sheet.group(self._rows[index], by)
            members[names[index]].append(self._row(index))
        groups = list(members.items())
        if self.sorting == "name" and not self.column_order:
            groups.sort(key=lambda item: (-len(item[1]), item[0]))
        groups.sort(key=lambda item: self.sheet.group_rank(item[0]))
        self.longest_group = max(map(width_of, members), default=0)
        entries: list[ListItem] = []
        self._alone = set()
        for name, found in groups:
            folded = self._is_folded(name)
            # A heading would only hide the one row of a template or a namespace.
            if len(found) == 1 and by in _BY_NAME and not self.sheet.group_rank(name):
                entries += found
                self._alone.add(found[0].name)
            else:
                entries += [Group(name, found, folded), *([] if folded else found)]
        return entries

    def _is_folded(self, group: str) -> bool:
        """Until the user says otherwise, what matters least takes one line, but no match is hidden."""
        if self.query.text:
            return (self.query.text, group) in self._folded_matches
        by_itself = self._all_folded or (self._as_opened and self.sheet.group_rank(group) > 0)
        return by_itself != (group in self._toggled)

    def stands_alone(self, row: SheetRow[Any]) -> bool:
        return bool(self.grouping) and row.name in self._alone

    @property
    def current(self) -> ListItem | None:
        return self.entries[self.cursor] if self.cursor < len(self.entries) else None

    @property
    def distinct_names(self) -> int:
        return len({row.name for row in self._rows})

    def take_after(self, other: "Listing") -> None:
        """The same arrangement, with the cursor on the same name, after the inputs were read again."""
        self.query = other.query
        self.changes_only, self.used_only = other.changes_only, other.used_only
        if other.grouping in (None, *self.sheet.groupings):
            self.grouping = other.grouping
            self._all_folded, self._toggled = other._all_folded, other._toggled
            self._grouped_for_room = other._grouped_for_room
        # The columns depend on the inputs, and an order goes by its column's place.
        is_alike = [c.title for c in self.sheet.columns] == [c.title for c in other.sheet.columns]
        sorting = other.sorting if other.sorting in self.sheet.sortings else self.sorting
        self.sort_by(sorting, other.column_order if is_alike else None)
        wanted = _identity(other.current)
        places = (at for at, entry in enumerate(self.entries) if _identity(entry) == wanted)
        self.cursor = next(places, max(min(other.cursor, len(self.entries) - 1), 0))
        while self.cursor and isinstance(self.current, str):
            self.cursor -= 1
        self.top = max(other.top + self.cursor - other.cursor, 0)

    def next_change(self, step: int) -> int | None:
        count = len(self.entries)
        for distance in range(1, count + 1):
            entry = self.entries[index := (self.cursor + step * distance) % count]
            if isinstance(entry, Group):
                if entry.folded and any(row.mark != " " for row in entry.rows):
                    return index
            elif isinstance(entry, SheetRow) and entry.stands_out:
                return index
        return None
