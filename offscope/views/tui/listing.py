"""A sheet as the user has arranged it: filtered, sorted, grouped and folded."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from offscope.names.text import counted
from offscope.views.sheets.sheet import Sheet, SheetRow, SheetType
from offscope.views.tui.abbreviation import Abbreviator
from offscope.views.tui.query import Query

_CHANGE_ORDER = "!-±~+ "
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
        self._given = rows
        self._all_folded = False
        self._as_opened = not label  # The rows that Enter led to all matter.
        self._toggled: set[str] = set()
        self._folded_matches: set[tuple[str, str]] = set()  # a filter's text, and a group
        self._alone: set[str] = set()  # the names of the rows that are in no group
        self._groups: dict[str, dict[int, str]] = {}  # each row's group, by grouping
        self._width = 100
        self.sorting = sheet.sortings[0]
        self.abbreviator = Abbreviator(row.text for row in rows)
        self.longest_name = max((len(row.text) for row in rows), default=0)
        self.longest_group = 0
        if any(row.mark == "±" for row in rows):
            self.longest_name *= 2

    def open(self, room: int) -> None:
        """If its rows do not fit into `room` lines, it opens on their groups."""
        self.sort_by(self.sorting)
        # A few rows more are quicker to scroll through than to unfold.
        self._all_folded = self.shown > 1.5 * room
        if self._all_folded and not self.grouping and self.sheet.folds_by:
            self.grouping = self.sheet.folds_by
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
        groups = [
            e for e in self.entries if isinstance(e, Group) and not self.sheet.group_rank(e.name)
        ]
        room -= len(self.entries) + 3  # A banner and the headings take these.
        for group in sorted(groups, key=lambda group: len(group.rows)):
            if group.folded and (room := room - len(group.rows)) >= 0:
                self._toggled.add(group.name)
        if self._toggled:
            self.arrange()

    def sort_by(self, sorting: str) -> None:
        size = self.sheet.size

        def growth(row: SheetRow[Any]) -> int:
            if row.old is None or row.new is None:
                return 0
            return size(row.new) - size(row.old)

        self.sorting = sorting
        rows = self._given
        if sorting != "order":
            rows = sorted(rows, key=lambda row: row.text.lower().removeprefix("void "))
        if sorting == "size":
            rows.sort(key=lambda row: -size(row.item))
        elif sorting == "growth":
            rows.sort(key=growth, reverse=True)
        elif sorting == "change":
            rows.sort(key=lambda row: _CHANGE_ORDER.find(row.mark))
        self._rows, self._groups = rows, {}
        self._names = [self._searchable(row) for row in rows]
        self._stems: list[str] = []
        self.arrange()

    def _searchable(self, row: SheetRow[Any]) -> str:
        text = row.text if row.text == row.name else f"{row.text}\n{row.name}"
        if row.mark in "±~" and row.old is not None and row.new is not None:
            raw, other = self.sheet.label(row.new)
            if raw != row.name:
                text += f"\n{other}\n{raw}"
        return text.lower()

    def prepare(self) -> None:
        """What only some filters need. Call it off the event loop."""
        if not self._stems:
            starts = (name.partition("(")[0].partition("<")[0] for name in self._names)
            self._stems = [start.partition("\n")[0].rpartition("::")[2][:48] for start in starts]

    def group_by(self, grouping: str | None) -> None:
        self.grouping, self._toggled, self._all_folded = grouping, set(), self.shown > _FEW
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
        if self.query.fuzzy:
            self.prepare()
        chosen = self.query.select(self._names, self._stems)
        if self.changes_only:
            chosen = [index for index in chosen if self._rows[index].stands_out]
        if self.used_only:
            chosen = [index for index in chosen if self.sheet.is_used(self._rows[index])]
        self.shown, self._chosen = len(chosen), chosen
        if self.grouping:
            self.entries = self._grouped(self.grouping, chosen)
        else:
            self.entries = self._with_lines([self._rows[index] for index in chosen])
        self.cursor = self._index_of(current)

    def _index_of(self, wanted: ListItem | None) -> int:
        """Where an entry of the last arrangement is now, or 0."""
        entries = enumerate(self.entries)
        if isinstance(wanted, Group):
            return next(
                (i for i, e in entries if isinstance(e, Group) and e.name == wanted.name), 0
            )
        if isinstance(wanted, SheetRow):
            item = wanted.item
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
            members[names[index]].append(self._rows[index])
        groups = list(members.items())
        if self.sorting == "name":
            groups.sort(key=lambda item: (self.sheet.group_rank(item[0]), -len(item[1]), item[0]))
        self.longest_group = max(map(len, members), default=0)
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
    def rows_shown(self) -> list[SheetRow[Any]]:
        """Those that pass the filters, folded or not."""
        return [self._rows[index] for index in self._chosen]

    def take_after(self, other: "Listing") -> None:
        """The same arrangement, with the cursor on the same name, after the inputs were read again."""
        self.query = other.query
        self.changes_only, self.used_only = other.changes_only, other.used_only
        if other.grouping in (None, *self.sheet.groupings):
            self.grouping = other.grouping
            self._all_folded, self._toggled = other._all_folded, other._toggled
        self.sort_by(other.sorting)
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

    def title(self) -> str:
        total = len(self._rows)
        amount = f"{self.shown:,} of {total:,}" if self.shown != total else f"{total:,}"
        # A finding counts a name once, though several files may have it.
        if self.label and (names := len({row.name for row in self._rows})) < total == self.shown:
            amount = f"{total:,} rows of {counted(names, 'name')}"
        notes = ["" if self.sheet.lists_findings else amount, self.label]
        if self.changes_only:
            notes.append("changes only")
        if self.used_only:
            notes.append("used only")
        if self.grouping:
            notes.append(f"by {self.grouping}")
        if self.sorting != self.sheet.sortings[0]:
            notes.append(f"sorted by {self.sorting}")
        if self.query.text:
            notes.append(f"filter: {self.query.text}")
        return f"{self.kind.title}  {' · '.join(filter(None, notes))}".rstrip()

    def why_empty(self) -> str:
        noun = self.sheet.noun
        if not self._rows:
            return self.sheet.empty
        if self.query.error:
            return self.query.error
        if self.query.text:
            only = " that changed" if self.changes_only else ""
            advice = "Esc clears the filter; ~ in front of it forgives typos."
            return f'No {noun}{only} matches "{self.query.text}".\n{advice}'
        if self.used_only:
            return (
                f"No consumer needs any of these {noun}s.\nU shows them all, and u adds consumers."
            )
        return f"None of the {counted(len(self._rows), noun)} changed.\nc shows them all."
