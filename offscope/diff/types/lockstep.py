"""Two graphs of types followed in step, each pair of composites or enums once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from offscope.answers.types.exposure import Exposure, Path, Use
from offscope.answers.types.layout import Layouts
from offscope.answers.types.spelling import UNNAMED, prototype, spell
from offscope.diff.types.changes import (
    Holding,
    Kind,
    LayoutRow,
    Root,
    SignatureChange,
    TypeChange,
    TypeDifference,
)
from offscope.diff.types.enums import enumerator_rows
from offscope.diff.types.fitting import Agreement, Fitter, Pair
from offscope.diff.types.members import Members
from offscope.diff.types.virtuals import Virtuals, virtual_bases
from offscope.model.types import DEEPEST, Array, Composite, Enum, Function, TypeId

_EDITS = (Kind.ADDED, Kind.REMOVED, Kind.RETYPED, Kind.LONGER)
_COUNTS = (Kind.PARAMETERS_ADDED, Kind.PARAMETERS_REMOVED)
_VTABLE_EDITS = (Kind.VIRTUAL_ADDED, Kind.PURE_VIRTUAL_ADDED, Kind.VIRTUAL_REMOVED, Kind.SLOT_MOVED)


class Reachability(NamedTuple):
    """How a changed type stands to those who use it."""

    exposure: Exposure
    path: Path | None
    use: Use
    holding: Holding | None = None


class _Compared(NamedTuple):
    whole: list[TypeDifference]
    rows: list[LayoutRow]  # left empty while nothing differs
    members: Members | None = None

    @property
    def differences(self) -> list[TypeDifference]:
        return self.whole + [found for row in self.rows for found in row.differences]


class Lockstep:
    """Give it symbols and pairs, `run` it, and ask for its `changes`."""

    def __init__(self, old: Layouts, new: Layouts) -> None:
        self.fitter = Fitter(old, new)
        self._old, self._new = old, new
        self.compared: dict[Pair, _Compared] = {}

    def symbol(
        self, keys: tuple[str, str], old: TypeId, new: TypeId, exposure: Exposure
    ) -> SignatureChange | None:
        old_names = self._old.table.parameter_names.get(keys[0], ())
        new_names = self._new.table.parameter_names.get(keys[1], ())
        differences = self.fitter.symbol(old, new) + _moved_parameters(old_names, new_names)
        if keys[0].startswith("_Z") and keys[0] == keys[1]:
            # A C++ name fixes its parameters, though clang omits those of an inherited constructor.
            differences = [found for found in differences if found.kind not in _COUNTS]
        if not differences:
            return None
        old_text = prototype(self._old.table, old, keys[0])
        new_text = prototype(self._new.table, new, keys[1])
        return SignatureChange(
            export=keys[0],
            new_export=keys[1],
            old=old_text,
            new=new_text,
            differences=tuple(differences),
            exposure=exposure,
            is_variable=not isinstance(self._old.table.resolved(old), Function),
        )

    def run(self) -> None:
        while self.fitter.pending:
            pair = self.fitter.pending.popleft()
            self.compared[pair] = self._compare(*pair, with_rows=False)

    def rows(self, old: TypeId, new: TypeId) -> list[LayoutRow]:
        """The two layouts side by side, whether or not they differ."""
        return self._compare(old, new, with_rows=True).rows

    def _compare(self, old: TypeId, new: TypeId, with_rows: bool) -> _Compared:
        before, after = self._old.table.types[old], self._new.table.types[new]
        if isinstance(before, Enum) and isinstance(after, Enum):
            whole = []
            if before.size != after.size:
                whole.append(TypeDifference(Kind.ENUM_RESIZED, "", before.size, after.size))
            is_known = before.values and after.values and not (before.system and after.system)
            if is_known and (with_rows or whole or before.values != after.values):
                return _Compared(whole, enumerator_rows(before, after))
            return _Compared(whole, [])
        assert isinstance(before, Composite)
        assert isinstance(after, Composite)
        whole = list(self._sizes(old, new))
        if before.system and after.system:
            # The system's types differ between sysroots in name only, so only their size counts.
            for arguments in zip(before.arguments, after.arguments, strict=False):
                self.fitter.fit(*arguments, pointed=True)
            return _Compared(whole, [])
        whole += virtual_bases(self.fitter, before, after)
        if not with_rows and not whole and self._is_plainly_same(before, after):
            return _Compared([], [])
        members, virtuals = Members(self.fitter, old, new), Virtuals(self.fitter, before, after)
        if with_rows or whole or any(row.differences for row in members.rows + virtuals.rows):
            return _Compared(whole, members.layout_rows() + virtuals.layout_rows(), members)
        return _Compared([], [])

    def _is_plainly_same(self, before: Composite, after: Composite) -> bool:
        """A quick test that most structs pass, which saves aligning their members."""
        if before.bases or after.bases or before.virtuals or after.virtuals:
            return False
        return len(before.members) == len(after.members) and all(
            old.name
            and (old.name, old.offset, old.width) == (new.name, new.offset, new.width)
            and self.fitter.fit(old.type, new.type) is Agreement.SAME
            for old, new in zip(before.members, after.members, strict=True)
        )

    def _sizes(self, old: TypeId, new: TypeId) -> Iterator[TypeDifference]:
        before, after = self._old.table.size_of(old) or 0, self._new.table.size_of(new) or 0
        if after > before:
            yield TypeDifference(Kind.GREW, "", before, after)
        elif after < before and not self._became_flexible(old, new):
            yield TypeDifference(Kind.SHRANK, "", before, after)
        before, after = self._old.alignment(old), self._new.alignment(new)
        if after > max(before, self._old.table.pointer_size):
            yield TypeDifference(Kind.ALIGNMENT, "", before, after)

    def _became_flexible(self, old: TypeId, new: TypeId) -> bool:
        """Whether a last member `data[1]` is now `data[]`, which is the same struct in newer C."""
        lengths = []
        for layouts, index in ((self._old, old), (self._new, new)):
            composite = layouts.composite(index)
            if composite and composite.members:
                last = layouts.table.resolved(composite.members[-1].type)
                lengths.append(last.length if isinstance(last, Array) else None)
        return lengths == [1, 0]

    def _passing(self, old: TypeId, new: TypeId) -> Iterator[TypeDifference]:
        if (old, new) not in self.fitter.passed:
            return
        hidden = self._old.by_reference(old), self._new.by_reference(new)
        if None not in hidden and hidden[0] != hidden[1]:
            yield TypeDifference(Kind.BY_REFERENCE, "", *hidden)
        elif hidden == (False, False):
            before, after = self._old.registers(old), self._new.registers(new)
            if before and after and len(before) == len(after) and before != after:
                yield TypeDifference(Kind.REGISTERS, "", ", ".join(before), ", ".join(after))

    def changes(self, reachability: Callable[[TypeId, TypeId], Reachability]) -> list[TypeChange]:
        found = []
        for (old, new), compared in self.compared.items():
            passing = list(self._passing(old, new))
            if not (differences := passing + compared.differences):
                continue
            before, after = self._old.table.types[old], self._new.table.types[new]
            assert isinstance(before, Composite | Enum)
            assert isinstance(after, Composite | Enum)
            exposure, path, use, holding = reachability(old, new)
            members = compared.members
            name = before.name or name_by_path(path)
            change = TypeChange(
                name=name,
                keyword=before.keyword if isinstance(before, Composite) else "enum",
                old=old,
                new=new,
                old_size=before.size or 0,
                new_size=after.size or 0,
                differences=tuple(differences),
                rows=tuple(compared.rows or self.rows(old, new)),
                shift=members.shift() if members else None,
                root=self._root((old, new), 0) or Root(differences[0], name),
                has_size_field=bool(members and members.has_size_field),
                exposure=exposure,
                path=path,
                use=use,
                holding=holding,
            )
            found.append(change)
        return sorted(found, key=lambda change: change.name)

    def _root(self, pair: Pair, depth: int) -> Root | None:
        """The first edit in the order of the members, which may lie inside one of them."""
        compared = self.compared.get(pair)
        if not compared or not compared.differences or depth > DEEPEST:
            return None
        name = self._old.name(pair[0]) or spell(self._old.table, pair[0])
        if members := compared.members:
            after = None
            for old, new, differences in members.rows:
                if edit := next((found for found in differences if found.kind in _EDITS), None):
                    return Root(
                        edit, "", after if edit.kind in (Kind.ADDED, Kind.REMOVED) else None
                    )
                if old is not None and new is not None:
                    inner = self._elements(members.old[old].type, members.new[new].type)
                    if self._disturbs(inner) and (root := self._root(inner, depth + 1)):
                        return root
                    after = members.old[old].name
        parts = compared.differences[len(compared.whole) :]
        return Root((parts or compared.whole)[0], name)

    def _elements(self, old: TypeId, new: TypeId) -> Pair:
        while isinstance(found := self._old.table.resolved(old), Array):
            old = found.element
        while isinstance(found := self._new.table.resolved(new), Array):
            new = found.element
        return self._old.table.resolve(old), self._new.table.resolve(new)

    def _disturbs(self, pair: Pair) -> bool:
        """Whether a change in a member's or base's type can shift what follows it."""
        compared = self.compared.get(pair)
        if not compared:
            return False
        kinds = (*_VTABLE_EDITS, Kind.TAIL_PADDING_USED)
        return bool(compared.whole) or any(found.kind in kinds for found in compared.differences)


def _moved_parameters(old: tuple[str, ...], new: tuple[str, ...]) -> list[TypeDifference]:
    """Among parameters of one type, only the names show that one went or that two changed places."""
    if len(new) > len(old) or not set(new) <= set(old):
        return []
    kind = Kind.PARAMETER_MOVED if len(new) < len(old) else Kind.PARAMETER_SWAPPED
    return [
        TypeDifference(kind, name, old.index(name) + 1, index + 1)
        for index, name in enumerate(new)
        if name and name != old[index]
    ]


def name_by_path(path: Path | None) -> str:
    """`holder.member`, for a type that has no name."""
    if not path:
        return UNNAMED
    name = path.export
    for step in path.steps:
        name = step.type or ".".join(filter(None, (name, step.name)))
    return name
