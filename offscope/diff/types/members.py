"""The members and bases of two definitions of a struct, class or union."""

import re
from collections.abc import Iterable

from offscope.answers.types.layout import Field, Layouts, Leaf
from offscope.answers.types.spelling import spell
from offscope.diff.matching import match
from offscope.diff.types.alignment import align
from offscope.diff.types.changes import Cell, Kind, LayoutRow, Shift, TypeDifference
from offscope.diff.types.fitting import Agreement, Fitter
from offscope.model.types import Array, Composite, Scalar, TypeId

# `pad_h` is a convolution's parameter, so padding counts only as a whole name.
_RESERVED = re.compile(
    r"(?i)(^|_|(?-i:(?<=[a-z])(?=[A-Z])))(reserved?|rsvd?|resv|unused|spare|future)(?-i:(?![a-z]))"
    r"|^_*(\w+_)?pad(ding)?_*\d*_*$"
)
_STORAGE = re.compile(r"(?i)opaque|private|internal")
_SIZE_FIELD = re.compile(
    r"(?i)_*(struct(ure)?_?(size|len(gth)?)|cb_?size|cb|dw_?size|size(_?of)?"
    r"|(struct_?|abi_?|api_?)?version|(field|comp)_mask)"
)
_DISTURBING = (Kind.MOVED, Kind.BASE_MOVED, Kind.RETYPED)


class Members:
    """`rows` pairs them by name. A base that both have is one row: its own members are its affair."""

    def __init__(self, fitter: Fitter, old: TypeId, new: TypeId) -> None:
        self._fitter, self._old_type = fitter, old
        before, after = fitter.old.composite(old), fitter.new.composite(new)
        assert before
        assert after
        self._before, self._after = before, after
        renamed = self._renamed_bases()
        shared = {fitter.old.name(base) for base in fitter.old.ancestors(before)}
        shared &= {fitter.new.name(base) for base in fitter.new.ancestors(after)}
        self.old = fitter.old.fields(before, shared | renamed.keys())
        self.new = fitter.new.fields(after, shared | set(renamed.values()))

        keys = [(f.is_base, renamed.get(f.name, f.name) if f.is_base else f.name) for f in self.old]
        keys += [(field.is_base, field.name) for field in self.new]
        count = len(self.old)
        pairs = match(range(count), range(count, len(keys)), keys.__getitem__).pairs
        self._partners = {old: new - count for old, new in pairs}
        taken = set(self._partners.values())
        self._fresh = [field for index, field in enumerate(self.new) if index not in taken]
        self.rows = align(len(self.old), len(self.new), self._partners)
        self._compare()

    def _renamed_bases(self) -> dict[str, str]:
        """Bases at one offset, whose names the other side does not know. Compilers spell them apart."""
        old, new = self._fitter.old, self._fitter.new
        old_names = [(old.name(base.type), base.offset) for base in self._before.bases]
        new_names = [(new.name(base.type), base.offset) for base in self._after.bases]
        found = match(old_names, new_names, lambda base: base[0])
        gone = [base for base in found.gone if base[0] not in new.by_name]
        fresh = [base for base in found.fresh if base[0] not in old.by_name]
        pairs = match(gone, fresh, lambda base: (base[0].partition("<")[0], base[1])).pairs
        return {before[0]: after[0] for before, after in pairs}

    def _compare(self) -> None:
        for old, new, differences in self.rows:
            if old is not None and new is not None:
                differences += self._kept(self.old[old], self.new[new])
        # A name is believed to have changed only where all else is as it was.
        is_calm = not any(
            found.kind in _DISTURBING for row in self.rows for found in row.differences
        )
        is_calm &= self._before.size == self._after.size
        heirs: set[Field] = set()
        for old, new, differences in self.rows:
            if old is not None and new is None:
                own_heirs = self._heirs(self.old[old]) if is_calm else []
                heirs.update(own_heirs)
                differences += self._gone(self.old[old], own_heirs)
        for old, new, differences in self.rows:
            if old is None and new is not None and self.new[new] not in heirs:
                differences += self._added(self.new[new])

    def _overlap(self, old: Field, new: Field) -> bool:
        old_end = old.offset + self._fitter.old.bits(old)
        return new.offset < old_end and old.offset < new.offset + self._fitter.new.bits(new)

    def _is_given_up(self, reserved: Field) -> bool:
        """Whether a member was only room for later, of which some is now taken or resized."""
        if not _RESERVED.search(reserved.name):
            return False
        is_array = isinstance(self._fitter.old.table.resolved(reserved.type), Array)
        return is_array or any(self._overlap(reserved, field) for field in self._fresh)

    def _is_same_storage(self, old: Field, new: Field) -> bool:
        """Whether a member is only room for the library's state, and is as large as before."""
        before, after = self._fitter.old, self._fitter.new
        is_array = isinstance(before.table.resolved(old.type), Array)
        return is_array and bool(_STORAGE.search(old.name)) and before.bits(old) == after.bits(new)

    def _kept(self, old: Field, new: Field) -> list[TypeDifference]:
        if self._is_given_up(old):
            return []
        found = []
        fit = self._fitter.fit(old.type, new.type)
        if fit is not Agreement.SAME or old.width != new.width:
            kind = {Agreement.REINTERPRETED: Kind.REINTERPRETED, Agreement.LONGER: Kind.LONGER}.get(
                fit
            )
            if old.width and old.width == new.width:
                kind = Kind.REINTERPRETED  # The type of a bit field does not change its bits.
            elif old.width != new.width:
                kind = None
            elif self._is_same_storage(old, new):
                kind = Kind.REINTERPRETED
            old_text, new_text = self._fitter.spelled(old.type, new.type)
            texts = _with_width(old_text, old), _with_width(new_text, new)
            found.append(TypeDifference(kind or Kind.RETYPED, old.name, *texts))
        if old.offset != new.offset and not _is_empty(self._fitter.old, old):
            kind = Kind.BASE_MOVED if old.is_base else Kind.MOVED
            found.append(TypeDifference(kind, old.name, old.offset, new.offset))
        return found

    def _heirs(self, old: Field) -> list[Field]:
        """The new members that hold a member's bytes as it did, under one name or regrouped."""
        there = [field for field in self._fresh if self._overlap(old, field)]
        for field in there:
            is_in_place = (field.offset, field.width) == (old.offset, old.width)
            is_alike = type(self._fitter.old.table.resolved(old.type)) is type(
                self._fitter.new.table.resolved(field.type)
            )
            has_same_size = self._fitter.old.bits(old) == self._fitter.new.bits(field)
            if is_in_place and is_alike and has_same_size and len(there) == 1:
                return [field] if self._fitter.fit(old.type, field.type) < Agreement.LONGER else []
        leaves: set[Leaf] = set()
        for field in there:
            leaves |= self._fitter.new.leaves_of(field) or set()
        wanted = self._fitter.old.leaves_of(old)
        return there if wanted and wanted <= leaves else []

    def _gone(self, old: Field, heirs: list[Field]) -> list[TypeDifference]:
        if _RESERVED.search(old.name) or _is_empty(self._fitter.old, old):
            return []
        if heirs:
            return [TypeDifference(Kind.RENAMED, old.name, old.name, heirs[0].name)]
        # It may have moved into a base that the compiler left out, or out of one.
        unknown = [field for field in self._fresh if _is_undefined_base(self._fitter.new, field)]
        if _is_undefined_base(self._fitter.old, old):
            self._fitter.unchecked.add(old.name)
            return []
        if unknown:
            self._fitter.unchecked.update(field.name for field in unknown)
            return []
        text = _with_width(spell(self._fitter.old.table, old.type), old)
        base = _whole_base(old, (self.old[index] for index in self._partners))
        return [TypeDifference(Kind.REMOVED, old.name, old=text, base=base)]

    def _added(self, new: Field) -> list[TypeDifference]:
        if _RESERVED.search(new.name) or _is_empty(self._fitter.new, new):
            return []
        beneath = [field for field in self.old if self._overlap(field, new)]
        fits_inside = new.offset + self._fitter.new.bits(new) <= 8 * (self._before.size or 0)
        kind = Kind.ADDED
        if beneath and all(_RESERVED.search(field.name) for field in beneath):
            kind = Kind.RESERVE_USED
        elif not beneath and fits_inside and self._before.size == self._after.size:
            is_last = bool(self.old) and all(field.offset < new.offset for field in self.old)
            is_lent = is_last and not self._fitter.old.is_plain(self._old_type)
            kind = Kind.TAIL_PADDING_USED if is_lent else Kind.PADDING_USED
        text = _with_width(spell(self._fitter.new.table, new.type), new)
        base = _whole_base(new, (self.new[index] for index in self._partners.values()))
        return [TypeDifference(kind, new.name, new=text, base=base)]

    @property
    def has_size_field(self) -> bool:
        """Whether the caller tells the library how much of the struct it knows."""
        if len(self.old) < 2 or not _SIZE_FIELD.fullmatch(self.old[0].name):
            return False
        return isinstance(self._fitter.old.table.resolved(self.old[0].type), Scalar)

    def shift(self) -> Shift | None:
        kept = [
            (self.old[old], self.new[new], {found.kind for found in differences})
            for old, new, differences in self.rows
            if old is not None and new is not None
        ]
        moves = {
            position: new.offset - old.offset
            for position, (old, new, kinds) in enumerate(kept)
            if kinds & {Kind.MOVED, Kind.BASE_MOVED}
        }
        if not moves:
            return None
        first = min(moves)
        return Shift(
            count=len(moves),
            first=kept[first][0].name,
            after=kept[first - 1][0].name if first else None,
            least=min(moves.values()),
            most=max(moves.values()),
            all_after=len(moves) == len(kept) - first,
        )

    def layout_rows(self) -> list[LayoutRow]:
        old_cells = _cells(self._fitter.old, self.old, self._before)
        new_cells = _cells(self._fitter.new, self.new, self._after)
        rows = []
        for old, new, differences in self.rows:
            field = self.new[new or 0] if old is None else self.old[old]
            rows.append(
                LayoutRow(
                    part="base" if field.is_base else "member",
                    old=None if old is None else old_cells[old],
                    new=None if new is None else new_cells[new],
                    differences=tuple(differences),
                )
            )
        return rows


def _whole_base(field: Field, kept: Iterable[Field]) -> str:
    """The base with which a member came or went, unless that also holds members which stayed."""
    if not field.from_base or any(other.from_base == field.from_base for other in kept):
        return ""
    return field.from_base


def _with_width(text: str, field: Field) -> str:
    return f"{text} : {field.width}" if field.width else text


def _is_empty(layouts: Layouts, field: Field) -> bool:
    """An empty class holds nothing, wherever it lies."""
    return layouts.composite(field.type) is not None and layouts.leaves(field.type) == frozenset()


def _is_undefined_base(layouts: Layouts, field: Field) -> bool:
    return field.is_base and layouts.composite(field.type) is None


def _cells(layouts: Layouts, fields: list[Field], holder: Composite) -> list[Cell]:
    # What follows the members of a class with a virtual base is that base, and no hole.
    has_more = any(base.offset is None for base in holder.bases)
    starts = [field.offset for field in fields[1:]] + [0 if has_more else 8 * (holder.size or 0)]
    cells, end = [], 0
    for field, next_start in zip(fields, starts, strict=False):
        is_known = layouts.table.size_of(field.type) is not None
        size = 0 if field.is_base and _is_empty(layouts, field) else layouts.bits(field)
        # A derived class may start its own members in the padding at the end of its base.
        is_overlapped = field.is_base and field.offset < next_start < field.offset + size
        end = max(end, next_start if is_overlapped else field.offset + size)
        text = _with_width(spell(layouts.table, field.type), field)
        hole = max(next_start - end, 0) if is_known else 0
        cells.append(Cell(field.name, text, field.offset, size if is_known else None, hole))
    return cells
