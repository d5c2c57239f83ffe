"""A program, driver or plug-in against its library: which types they share, and whether they agree."""

import re
from collections.abc import Mapping
from functools import cached_property

from msgspec.structs import replace

from offscope.answers.types.exposure import Exposure, Exposures
from offscope.answers.types.layout import Layouts
from offscope.diff.types.changes import Holding, Kind, SignatureChange, TypeChange, TypeChanges
from offscope.diff.types.compare import namesakes
from offscope.diff.types.fitting import is_reserved_name
from offscope.diff.types.lockstep import Lockstep, Reachability
from offscope.model.types import (
    Composite,
    Enum,
    Function,
    TypeId,
    TypeTable,
    Uses,
    is_source_file,
    parts_of,
)

_CONSTRUCTOR = re.compile(r"_ZN.*C[12][EI]")


class Consumer:
    """`bound` has, by the key of each import that the library serves, the key of its export."""

    def __init__(self, own: TypeTable, library: Layouts, bound: Mapping[str, str]) -> None:
        self._own, self._library = Layouts(own), library
        self._uses, self._bound = own.uses or Uses(), bound

    @cached_property
    def _from_imports(self) -> Exposures:
        """The library's types that the consumer's imports lead to."""
        return Exposures(self._library, dict.fromkeys(self._bound.values(), Exposure.OPEN))

    @cached_property
    def _from_exports(self) -> Exposures:
        """A plug-in's own types that its entry points lead to."""
        keys = self._own.table.exports.keys() - self._bound.keys()
        return Exposures(self._own, dict.fromkeys(keys, Exposure.OPEN))

    @cached_property
    def mismatches(self) -> TypeChanges:
        """The consumer is the old side, and the library the new."""
        own, library = self._own, self._library
        lockstep = Lockstep(own, library)
        signatures = [
            lockstep.symbol((key, export), declared, library.table.exports[export], Exposure.OPEN)
            for key, declared in self._uses.imports.items()
            if (export := self._bound.get(key, "")) in library.table.exports
        ]
        shared = sorted(own.by_name.keys() & library.by_name.keys())
        pairs = [pair for name in shared if (pair := self._shared(name))]
        for old, new in pairs:
            if new in self._from_imports.reached or old in self._from_exports.reached:
                lockstep.fitter.pair(old, new)
            if new in self._passed_by_value:
                lockstep.fitter.passed.add((old, new))
        lockstep.run()
        passed = set(lockstep.compared)
        # The rest may travel as `void *` or `int`, or may never meet.
        for pair in pairs:
            lockstep.fitter.pair(*pair)
        lockstep.run()

        def reachability(old: TypeId, new: TypeId) -> Reachability:
            exposure = Exposure.OPEN if (old, new) in passed else Exposure.HANDLE
            path = self._from_imports.path(new) or self._from_exports.path(old)
            return Reachability(
                exposure, path, self._whole_library.use(new), self._holding(own.name(old))
            )

        unchecked = set(self._left_out)
        if library.table.cxx:  # The library's compiler may have left a class out too.
            unchecked |= lockstep.fitter.unchecked & own.by_name.keys()
        return TypeChanges(
            signatures=tuple(filter(None, signatures)),
            types=tuple(lockstep.changes(reachability)),
            pairs=dict(reversed(lockstep.compared.keys())),
            unchecked=tuple(sorted(unchecked)),
        )

    @cached_property
    def _passed_by_value(self) -> set[TypeId]:
        """What the library's functions take or return, where the consumer does not declare them."""
        table = self._library.table
        found = (
            table.resolved(table.exports[key]) for key in self._undeclared & table.exports.keys()
        )
        functions = (each for each in found if isinstance(each, Function))
        return {table.resolve(part) for function in functions for part in parts_of(function)}

    def _shared(self, name: str) -> tuple[TypeId, TypeId] | None:
        """The two definitions of a name, if they can stem from one header."""
        pair = namesakes(self._own, self._library, name)
        if not pair:
            old, new = self._own.by_name[name], self._library.by_name[name]
            if len(old) > 1 or len(new) > 1 or new[0] not in self._from_imports.reached:
                return None
            pair = old[0], new[0]
        before, after = self._own.table.types[pair[0]], self._library.table.types[pair[1]]
        assert isinstance(before, Composite | Enum)
        assert isinstance(after, Composite | Enum)
        if (
            type(before) is not type(after)
            or is_source_file(before.file)
            or is_source_file(after.file)
        ):
            return None
        return None if after.system and pair[1] not in self._from_imports.reached else pair

    @cached_property
    def _whole_library(self) -> Exposures:
        return Exposures(self._library, dict.fromkeys(self._library.table.exports, Exposure.OPEN))

    @cached_property
    def _left_out(self) -> set[str]:
        """Classes that a C++ consumer may well use, but that its compiler did not describe."""
        if not self._own.table.cxx:
            return set()
        reached = self._from_imports.reached
        composites = (self._library.composite(i) for i in reached if reached[i] is Exposure.OPEN)
        names = {found.name for found in composites if found and not found.system}
        return {
            name for name in names - self._own.by_name.keys() if name and not is_reserved_name(name)
        }

    def _holding(self, name: str) -> Holding:
        indexes = self._library.by_name.get(name, ())
        is_copied = any(self._from_imports.use(index).by_value for index in indexes)
        return Holding(holds=is_copied or name in self._held, derives=name in self._derived)

    @cached_property
    def _derived(self) -> set[str]:
        """The bases of the consumer's own classes."""
        own, found = self._own, set()
        for index in range(len(own.table.types)):
            composite = own.composite(index)
            if composite and composite.bases and composite.name not in self._library.by_name:
                found |= set(map(own.name, own.ancestors(composite)))
        return found | self._inside(found, bases_only=True)

    @cached_property
    def _held(self) -> set[str]:
        names = set(map(self._own.name, self._own.with_parts(list(self._uses.held), self._unions)))
        table = self._library.table
        for export in self._bound.values():
            if _CONSTRUCTOR.match(export) and export in table.exports:
                function = table.types[table.exports[export]]
                if isinstance(function, Function) and function.parameters:
                    names.add(
                        self._library.name(self._library.pointee(function.parameters[0]) or 0)
                    )
        names |= self._derived
        return (names | self._inside(names, bases_only=False)) - {""}

    @cached_property
    def _unions(self) -> set[str]:
        """The library's. A struct may grow inside one, and if that makes it grow it is judged itself."""
        composites = (found for found in self._library.table.types if isinstance(found, Composite))
        return {found.name for found in composites if found.keyword == "union" and found.name}

    def _inside(self, names: set[str], bases_only: bool) -> set[str]:
        """The library knows the parts of a class that the consumer's compiler only declared."""
        library = self._library
        indexes = [index for name in names for index in library.by_name.get(name, ())]
        if not bases_only:
            return set(map(library.name, library.with_parts(indexes, self._unions)))
        composites = filter(None, map(library.composite, indexes))
        return {library.name(base) for found in composites for base in library.ancestors(found)}

    def view_of_signature(self, change: SignatureChange) -> SignatureChange | None:
        """A change from an older library to this one, as the consumer meets it, if it does."""
        if change.new_export not in self._bound.values():
            return None
        differs = any(found.new_export == change.new_export for found in self.mismatches.signatures)
        # A declaration has no names for its parameters, so it cannot show that two were swapped.
        is_swap = change.differences[0].kind is Kind.PARAMETER_SWAPPED
        return change if differs or is_swap or change.new_export in self._undeclared else None

    def view_of_type(self, change: TypeChange) -> TypeChange | None:
        """The same for a type. Where the consumer does not tell, its imports decide."""
        for found in self.mismatches.types:
            if found.new == change.new:
                return found
        if change.new in self.mismatches.pairs.values() or self.only_declares(change):
            return None
        if self._own.table.absent:
            return change if change.new in self._from_imports.reached else None
        holding = self._holding(change.name)
        if holding.holds:
            return replace(change, exposure=Exposure.OPEN, holding=holding)
        may_be_used = self._from_imports if self._own.table.cxx else self._from_undeclared
        return replace(change, holding=holding) if change.new in may_be_used.reached else None

    def only_declares(self, change: TypeChange) -> bool:
        """In C, a consumer that has no definition of a struct cannot look inside it."""
        return not self._own.table.cxx and change.name in self._declared

    @cached_property
    def _declared(self) -> set[str]:
        names = {found.name for found in self._own.table.types if isinstance(found, Composite)}
        return names - self._own.by_name.keys()

    @cached_property
    def _undeclared(self) -> set[str]:
        """The exports that it uses, and whose parameters its debug information does not give."""
        declared = set()
        for key, index in self._uses.imports.items():
            found = self._own.table.resolved(index)
            if not isinstance(found, Function) or found.has_prototype:
                declared.add(key)
        return {export for key, export in self._bound.items() if key not in declared}

    @cached_property
    def _from_undeclared(self) -> Exposures:
        return Exposures(self._library, dict.fromkeys(self._undeclared, Exposure.OPEN))
