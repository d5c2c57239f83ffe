"""The types of an old library against those of a new one."""

from collections.abc import Iterable, Mapping
from functools import cache

from offscope.answers.types.exposure import Exposure, Exposures, Override, Use
from offscope.answers.types.layout import Layouts
from offscope.diff.types.changes import LayoutRow, TypeChanges
from offscope.diff.types.lockstep import Lockstep, Reachability
from offscope.model.types import Composite, Enum, TypeId, TypeTable


def compare_types(
    old: TypeTable,
    new: TypeTable,
    exports: Mapping[tuple[str, str], Exposure],
    override: Override = lambda name: None,
    named: Iterable[str] = (),
) -> TypeChanges:
    """`exports` has the old and new key of each export that both have, and how public it is.

    The types in `named` are compared even if no export leads to them.
    """
    before, after = Layouts(old), Layouts(new)
    lockstep = Lockstep(before, after)
    signatures = [
        lockstep.symbol(keys, old.exports[keys[0]], new.exports[keys[1]], exposure)
        for keys, exposure in exports.items()
        if keys[0] in old.exports and keys[1] in new.exports
    ]
    lockstep.run()
    reached = {pair[0] for pair in lockstep.compared}
    named = set(named)
    for name, indexes in before.by_name.items():
        # An enum that is passed as an `int` appears in no signature.
        is_wanted = name in named or isinstance(old.types[indexes[0]], Enum)
        if is_wanted and (pair := namesakes(before, after, name)) and pair[0] not in reached:
            lockstep.fitter.pair(*pair)
    lockstep.run()

    @cache
    def exposures() -> Exposures:
        return Exposures(before, {keys[0]: root for keys, root in exports.items()}, override)

    def reachability(index: TypeId, _: TypeId) -> Reachability:
        found = exposures()
        if index in found.reached:
            return Reachability(found.reached[index], found.path(index), found.use(index))
        return Reachability(found.of_unreached(index), None, Use())

    return TypeChanges(
        signatures=tuple(filter(None, signatures)),
        types=tuple(lockstep.changes(reachability)),
        pairs=dict(reversed(lockstep.compared.keys())),
        unchecked=tuple(sorted(lockstep.fitter.unchecked - {""})),
    )


def namesakes(old: Layouts, new: Layouts, name: str) -> tuple[TypeId, TypeId] | None:
    """Two definitions of one name and kind, if each side has just one in a file of one name."""
    pairs = [
        (old_index, new_index)
        for old_index in old.by_name.get(name, ())
        for new_index in new.by_name.get(name, ())
        if _place(old.table, old_index) == _place(new.table, new_index)
    ]
    return pairs[0] if len(pairs) == 1 else None


def _place(table: TypeTable, index: TypeId) -> tuple[type, str]:
    found = table.types[index]
    return type(found), found.file if isinstance(found, Composite | Enum) else ""


def layout_rows(old: TypeTable, new: TypeTable, pair: tuple[TypeId, TypeId]) -> list[LayoutRow]:
    """For one of `TypeChanges.pairs` that did not change, and so has no rows of its own."""
    return Lockstep(Layouts(old), Layouts(new)).rows(*pair)
