"""A sheet as the user has arranged it: filtered, sorted, grouped and folded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from offscope.names.text import counted
from offscope.views.tui.query import Query
from offscope.views.tui.sheets.sheet import Row, Sheet

_CHANGE_ORDER = "!-±~+ "


class Group(NamedTuple):
    name: str
    rows: list[Row]
    folded: bool

    @property
    def marks(self) -> Counter[str]:
        return Counter(row.mark for row in self.rows)


Entry = Row | Group | str  # a string is a line under a row, which the cursor skips


class Listing:
    def __init__(
        self, tab: str, sheet: Sheet, rows: list[Row], label: str = "", unfolded: bool = False
    ) -> None:
        self.tab, self.sheet, self.label = tab, sheet, label
        self.query = Query("")
        self.changes_only = False
        self.grouping = sheet.grouped
        self.cursor = self.first_column = 0
        self.top = 0.0
        self.entries: Sequence[Entry] = ()
        self.shown = 0
        self._given = rows
        self._all_folded = bool(self.grouping) and len(rows) > 200 and not unfolded
        self._toggled: set[str] = set()
        self._groups: dict[tuple[str, int], str] = {}
        self._width = 100
        self.sort_by(sheet.sortings[0])

    def sort_by(self, sorting: str) -> None:
        size = self.sheet.size

        def growth(row: Row) -> int:
            return (
                size(row.old) - size(row.new) if row.old is not None and row.new is not None else 0
            )

        self.sorting = sorting
        rows = self._given
        if sorting != "order":
            rows = sorted(rows, key=lambda row: row.text.lower().removeprefix("void "))
        if sorting == "size":
            rows.sort(key=lambda row: -size(row.item))
        elif sorting == "growth":
            rows.sort(key=growth)
        elif sorting == "change":
            rows.sort(key=lambda row: _CHANGE_ORDER.find(row.mark))
        self._rows = rows
        self._names = [self._searchable(row) for row in rows]
        self._stems: list[str] = []
        self.arrange()

    def _searchable(self, row: Row) -> str:
        text = row.text if row.text == row.name else f"{row.text}\n{row.name}"
        if row.mark in "±~" and row.old is not None and row.new is not None:
            raw, other = self.sheet.label(row.new)
            text += f"\n{other}\n{raw}" * (raw != row.name)
        return text.lower()

    def prepare(self) -> None:
        """What only some filters need. Call it off the event loop."""
        if not self._stems:
            starts = (name.partition("(")[0].partition("<")[0] for name in self._names)
            self._stems = [start.partition("\n")[0].rpartition("::")[2][:48] for start in starts]

    def group_by(self, grouping: str | None) -> None:
        self.grouping, self._toggled, self._all_folded = grouping, set(), self.shown > 30
        for row in self._rows if grouping else ():
            self._group_of(row)
        self.arrange()

    def _group_of(self, row: Row) -> str:
        key = self.grouping or "", id(row)
        if key not in self._groups:
            self._groups[key] = self.sheet.group(row, key[0])
        return self._groups[key]

    def fold(self, group: Group | None) -> None:
        """Fold or unfold one group, or all."""
        if group:
            self._toggled ^= {group.name}
        else:
            self._all_folded, self._toggled = not self._all_folded, set()
        self.arrange()

    def fit(self, width: int) -> None:
        if width != self._width and type(self.sheet).below is not Sheet.below:
            self._width = width
            self.arrange()

    def arrange(self) -> None:
        """Make `entries`, and keep the cursor on its row if that is still there."""
        current = self.current
        rows = self._rows
        if self.query.text:
            if self.query.fuzzy:
                self.prepare()
            rows = [rows[index] for index in self.query.select(self._names, self._stems)]
        if self.changes_only:
            rows = [row for row in rows if row.mark != " "]
        self.shown = len(rows)
        self.entries = self._grouped(rows) if self.grouping else self._with_lines(rows)
        if isinstance(current, Group):
            places = (
                i
                for i, e in enumerate(self.entries)
                if isinstance(e, Group) and e.name == current.name
            )
        else:
            places = (i for i, entry in enumerate(self.entries) if entry is current)
        self.cursor = next(places, 0) if current is not None else 0

    def _with_lines(self, rows: list[Row]) -> Sequence[Entry]:
        if type(self.sheet).below is Sheet.below:
            return rows
        entries: list[Entry] = []
        for row in rows:
            entries.append(row)
            entries += self.sheet.below(row, self._width)
        return entries

    def _grouped(self, rows: list[Row]) -> list[Entry]:
        members = defaultdict(list)
        for row in rows:
            members[self._group_of(row)].append(row)
        groups = list(members.items())
        if self.sorting == "name":
            groups.sort(key=lambda item: (item[0].endswith("no consumer"), -len(item[1]), item[0]))
        entries: list[Entry] = []
        for name, found in groups:
            # What a filter has found is not hidden again.
            folded = (self._all_folded and not self.query.text) != (name in self._toggled)
            entries += [Group(name, found, folded), *([] if folded else found)]
        return entries

    @property
    def current(self) -> Entry | None:
        return self.entries[self.cursor] if self.cursor < len(self.entries) else None

    def next_change(self, step: int) -> int | None:
        count = len(self.entries)
        for distance in range(1, count + 1):
            entry = self.entries[index := (self.cursor + step * distance) % count]
            if isinstance(entry, Group):
                if entry.folded and any(row.mark != " " for row in entry.rows):
                    return index
            elif isinstance(entry, Row) and entry.mark != " ":
                return index
        return None

    def title(self) -> str:
        total = len(self._rows)
        notes = [
            f"{self.shown:,} of {total:,}" if self.shown != total else f"{total:,}",
            self.label,
        ]
        notes += ["changes only"] * self.changes_only
        notes += [f"by {self.grouping}"] * bool(self.grouping)
        notes += [f"sorted by {self.sorting}"] * (self.sorting != self.sheet.sortings[0])
        notes += [f"filter: {self.query.text}"] * bool(self.query.text)
        return f"{self.tab}  " + " · ".join(filter(None, notes))

    def why_empty(self) -> str:
        noun = self.sheet.noun
        if not self._rows:
            return self.sheet.empty
        if self.query.error:
            return self.query.error
        if self.query.text:
            only = " that changed" * self.changes_only
            advice = "Esc clears the filter; ~ in front of it forgives typos."
            return f'No {noun}{only} matches "{self.query.text}".\n{advice}'
        return f"None of the {counted(len(self._rows), noun)} changed.\nc shows them all."
