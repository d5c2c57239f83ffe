"""The types of one library in two builds, as rows that a sheet can show."""

from functools import cached_property

from offscope.answers.roles import Declared, ExportRole, Interface
from offscope.answers.types.coverage import types_of
from offscope.answers.types.exposure import Exposure, Exposures, Path
from offscope.answers.types.layout import Layouts
from offscope.answers.types.spelling import prototype
from offscope.diff.tables.files import Pair
from offscope.diff.tables.row import Aspect, Difference, Kept
from offscope.diff.types.changes import LayoutRow, SignatureChange, TypeChange, TypeChanges
from offscope.diff.types.compare import compare_types, layout_rows
from offscope.diff.types.lockstep import name_by_path
from offscope.model.types import Composite, Enum, TypeId
from offscope.names.cxx import namespace
from offscope.names.globs import matches

_ROOTS = {
    ExportRole.INTERFACE: Exposure.OPEN,
    ExportRole.INLINE: Exposure.OPEN,  # It may be an instance that users do not make themselves.
    ExportRole.LEAKED: Exposure.HANDLE,
}


def _is_standard(symbol: str) -> bool:
    return namespace(symbol) in ("std", "__gnu_cxx")


class TypeRow(Kept[Composite | Enum], eq=False, gc=False, kw_only=True):
    """A struct, class, union or enum that both builds define."""

    name: str
    ids: tuple[TypeId, TypeId]
    exposure: Exposure
    path: Path | None  # None if no export leads to it
    change: TypeChange | None


class SignatureRow(Kept[str], eq=False, gc=False, kw_only=True):
    """An export whose own type changed. Its sides are its two declarations."""

    change: SignatureChange


class LibraryTypes:
    """`interface` is that of the old library, whose users are the ones who can be hurt."""

    def __init__(self, pair: Pair, interface: Interface, declared: Declared) -> None:
        self.pair, self._interface, self._declared = pair, interface, declared
        self.old, self.new = types_of(pair.old), types_of(pair.new)

    @cached_property
    def _exports(self) -> dict[tuple[str, str], Exposure]:
        interface, found = self._interface, {}
        for row in sorted(self.pair.exports[0].kept, key=lambda row: row.old.key):
            role = interface.of(row.old)
            is_meant = interface.is_public or role is ExportRole.INTERFACE
            # Users make their own `std::vector<T>`. Only libstdc++ promises such names, by version.
            if role is ExportRole.INLINE and not row.old.version and _is_standard(row.old.bare):
                is_meant = False
            exposure = _ROOTS.get(role, Exposure.PRIVATE) if is_meant else Exposure.PRIVATE
            found[row.old.key, row.new.key] = exposure
        return found

    @cached_property
    def new_keys(self) -> dict[str, str]:
        """By the key of each old export that is still there."""
        return dict(self._exports.keys())

    def _stated(self, name: str) -> Exposure | None:
        if any(matches(name, glob) for glob in self._declared.public):
            return Exposure.OPEN
        if any(matches(name, glob) for glob in self._declared.private):
            return Exposure.PRIVATE
        return None

    @cached_property
    def changes(self) -> TypeChanges:
        # Equal tables of C++ may still hide a change, in a class that neither defines.
        may_hide = self.old.cxx and self.pair.changed
        return self._compared if may_hide or self.old != self.new else TypeChanges()

    @cached_property
    def _compared(self) -> TypeChanges:
        # `*` opens all that the exports reach, but does not make every internal struct an interface.
        globs = [glob for glob in self._declared.public if glob != "*"]
        names = Layouts(self.old).by_name if globs else {}
        named = [name for name in names if any(matches(name, glob) for glob in globs)]
        return compare_types(self.old, self.new, self._exports, self._stated, named)

    @cached_property
    def changed_rows(self) -> dict[int, TypeRow | SignatureRow]:
        """By the `id` of each change."""
        rows: dict[int, TypeRow | SignatureRow] = {}
        for signature in self.changes.signatures:
            differences = (Difference(Aspect.VALUE, signature.old, signature.new),)
            rows[id(signature)] = SignatureRow(
                signature.old, signature.new, differences, change=signature
            )
        for change in self.changes.types:
            rows[id(change)] = self._row(
                (change.old, change.new), change.exposure, change.path, change
            )
        return rows

    @cached_property
    def rows(self) -> list[TypeRow]:
        """All that changed, and all that an export leads to, but for the system's. By name."""
        rows = [row for row in self.changed_rows.values() if isinstance(row, TypeRow)]
        changed, exposures = {row.ids[0] for row in rows}, self._exposures(self._exports)
        for old, new in self._compared.pairs.items():
            if old in exposures.reached and old not in changed:
                row = self._row((old, new), exposures.reached[old], exposures.path(old), None)
                if not row.old.system:
                    rows.append(row)
        return sorted(rows, key=lambda row: row.name)

    def _exposures(self, exports: dict[tuple[str, str], Exposure]) -> Exposures:
        roots = {keys[0]: exposure for keys, exposure in exports.items()}
        return Exposures(Layouts(self.old), roots, self._stated)

    def _row(
        self,
        ids: tuple[TypeId, TypeId],
        exposure: Exposure,
        path: Path | None,
        change: TypeChange | None,
    ) -> TypeRow:
        old, new = self.old.types[ids[0]], self.new.types[ids[1]]
        assert isinstance(old, Composite | Enum)
        assert isinstance(new, Composite | Enum)
        differences = (Difference(Aspect.VALUE, old.size, new.size),) if change else ()
        name = old.name or name_by_path(path)
        return TypeRow(
            old, new, differences, name=name, ids=ids, exposure=exposure, path=path, change=change
        )

    def layout(self, row: TypeRow) -> list[LayoutRow]:
        """Its members, virtual functions or enumerators, old beside new."""
        return list(row.change.rows) if row.change else layout_rows(self.old, self.new, row.ids)

    def rows_behind(self, key: str) -> list[TypeRow]:
        """Those that an export leads to, by its old key."""
        reached = self._exposures({(key, key): Exposure.OPEN}).reached
        return [row for row in self.rows if row.ids[0] in reached]

    def prototypes(self, old_key: str, new_key: str) -> tuple[str | None, str | None]:
        """An export's declarations. None for a side that has no type for it."""
        old, new = self.old.exports.get(old_key), self.new.exports.get(new_key)
        return (
            None if old is None else prototype(self.old, old, old_key),
            None if new is None else prototype(self.new, new, new_key),
        )
