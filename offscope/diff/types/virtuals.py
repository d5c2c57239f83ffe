"""The virtual functions and virtual bases of two definitions of a class."""

from msgspec.structs import replace

from offscope.answers.types.layout import Layouts
from offscope.answers.types.spelling import spell_method
from offscope.diff.matching import match
from offscope.diff.types.alignment import align
from offscope.diff.types.changes import Cell, Kind, LayoutRow, TypeDifference
from offscope.diff.types.fitting import Agreement, Fitter
from offscope.model.types import Composite, Function, Virtual


class _Vtable:
    """What one side knows of a class's virtual functions."""

    def __init__(self, layouts: Layouts, composite: Composite) -> None:
        self._layouts = layouts
        ancestors = [layouts.composite(index) for index in layouts.ancestors(composite)]
        self.is_whole = None not in ancestors  # A compiler may leave a base's definition out.
        self._inherited = [virtual for base in filter(None, ancestors) for virtual in base.virtuals]
        self.own = list(composite.virtuals)
        if not composite.bases:
            self.own = _with_destructor_slot(self.own)

    def _key(self, virtual: Virtual) -> tuple[str, int]:
        found = self._layouts.table.types[virtual.type]
        name = "~" if virtual.name.startswith("~") else virtual.name
        return name, len(found.parameters) if isinstance(found, Function) else 0

    def inherits(self, virtual: Virtual, other: "_Vtable") -> bool:
        """Whether a base has, or may have, a function that `other` declares."""
        return not self.is_whole or other._key(virtual) in map(self._key, self._inherited)

    def spell(self, virtual: Virtual) -> str:
        return spell_method(self._layouts.table, virtual.type)

    def cell(self, virtual: Virtual) -> Cell:
        text = self.spell(virtual)
        return Cell(virtual.name, f"{text} = 0" if virtual.pure else text, virtual.slot)


def _with_destructor_slot(virtuals: list[Virtual]) -> list[Virtual]:
    """In a class without bases, slots follow the order of declaration. A destructor takes two."""
    found: list[Virtual] = []
    for virtual in virtuals:
        is_destructor = virtual.name.startswith("~")
        found.append(replace(virtual, slot=len(found)) if is_destructor else virtual)
    return found


class Virtuals:
    def __init__(self, fitter: Fitter, before: Composite, after: Composite) -> None:
        self._fitter = fitter
        self._old, self._new = _Vtable(fitter.old, before), _Vtable(fitter.new, after)
        both, count = [*self._old.own, *self._new.own], len(self._old.own)
        found = match(
            range(count),
            range(count, len(both)),
            lambda index: both[index].symbol or None,
            lambda index: (both[index].name, both[index].slot),
            lambda index: "~" if both[index].name.startswith("~") else both[index].name,
        )
        # A name is believed to have changed only where no slot has moved.
        if all(both[old].slot == both[new].slot for old, new in found.pairs):
            gone = [old for old in found.gone if not self._new.inherits(both[old], self._old)]
            found.pairs.extend(match(gone, found.fresh, lambda index: both[index].slot).pairs)
        self.rows = align(count, len(both) - count, {old: new - count for old, new in found.pairs})
        for old, new, differences in self.rows:
            if old is None:
                differences += self._added(self._new.own[new or 0])
            elif new is None:
                differences += self._gone(self._old.own[old])
            else:
                differences += self._kept(self._old.own[old], self._new.own[new])

    def _kept(self, old: Virtual, new: Virtual) -> list[TypeDifference]:
        found = []
        if old.slot != new.slot and None not in (old.slot, new.slot):
            found.append(TypeDifference(Kind.SLOT_MOVED, old.name, old.slot, new.slot))
        if self._fitter.fit(old.type, new.type) is Agreement.DIFFERENT:
            texts = self._old.spell(old), self._new.spell(new)
            if texts[0] == texts[1]:
                texts = self._fitter.spelled(old.type, new.type)
            found.append(TypeDifference(Kind.VIRTUAL_RETYPED, old.name, *texts))
        if new.pure and not old.pure:
            found.append(TypeDifference(Kind.MADE_PURE, old.name, new=new.slot))
        if old.name != new.name and not old.name.startswith("~") and "<" not in old.name:
            found.append(TypeDifference(Kind.VIRTUAL_RENAMED, old.name, old.name, new.name))
        return found

    def _gone(self, old: Virtual) -> list[TypeDifference]:
        if self._new.inherits(old, self._old):
            return []  # Only an override went.
        return [TypeDifference(Kind.VIRTUAL_REMOVED, old.name, old=old.slot)]

    def _added(self, new: Virtual) -> list[TypeDifference]:
        if self._new.inherits(new, self._new):
            return []  # It is an override, or may be one.
        kind = Kind.PURE_VIRTUAL_ADDED if new.pure else Kind.VIRTUAL_ADDED
        return [TypeDifference(kind, new.name, new=new.slot)]

    def layout_rows(self) -> list[LayoutRow]:
        return [
            LayoutRow(
                part="virtual",
                old=None if old is None else self._old.cell(self._old.own[old]),
                new=None if new is None else self._new.cell(self._new.own[new]),
                differences=tuple(differences),
            )
            for old, new, differences in self.rows
        ]


def virtual_bases(fitter: Fitter, before: Composite, after: Composite) -> list[TypeDifference]:
    """They have no fixed offset, but their order decides where a program looks for each."""
    old = [base.type for base in before.bases if base.offset is None]
    new = [base.type for base in after.bases if base.offset is None]
    if len(old) == len(new):
        fits = [fitter.fit(*pair) for pair in zip(old, new, strict=True)]
        if all(fit is Agreement.SAME for fit in fits):
            return []
    names = ", ".join(map(fitter.old.name, old)), ", ".join(map(fitter.new.name, new))
    return [TypeDifference(Kind.VIRTUAL_BASES, "", *names)]
