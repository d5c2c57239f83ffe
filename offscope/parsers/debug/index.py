"""One pass over the namespace level of every unit, and the qualified names that it gives."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, repeat
from typing import NamedTuple

from offscope.model.types import DEEPEST
from offscope.parsers.debug import tags
from offscope.parsers.debug.abbreviations import Abbreviation, leb128
from offscope.parsers.debug.entries import Die, Dwarf, inherited
from offscope.parsers.debug.units import Unit
from offscope.parsers.window import OverLimit

_SCOPES = (tags.NAMESPACE, tags.MODULE)


class _Batch(NamedTuple):
    """The entries of one unit that have one abbreviation."""

    unit: Unit
    abbreviation: Abbreviation
    code_size: int  # their attributes begin so many bytes in
    offsets: list[int]


class EntryIndex:
    """The offsets of the functions, variables and types outside any function or class."""

    def __init__(self, dwarf: Dwarf) -> None:
        self._dwarf = dwarf
        self.placed: list[int] = []  # functions and variables that have an address
        self.abstract: list[int] = []  # those that were inlined or folded, and so have none
        self.declared: list[int] = []
        self._definitions: list[_Batch] = []
        self._declarations: list[_Batch] = []  # of composites
        self._typedefs: list[_Batch] = []
        # From each of these offsets on, entries are in this namespace.
        self._scope_starts: list[int] = []
        self._scopes: list[str] = []
        # The composites that have children, any of which may be a type.
        self._outer_starts: list[int] = []
        self._outer_ends: list[int] = []
        self._nested: dict[int, dict[int, tuple[str, bool]]] = {}
        self._inner_definitions: dict[str, list[int]] = {}
        for unit in dwarf.units:
            self._skim(unit)

    def _list_for(self, batch: _Batch) -> list[int] | None:
        """Where the offsets of such entries go."""
        tag, names = batch.abbreviation.tag, batch.abbreviation.names
        if tag in (tags.SUBPROGRAM, tags.VARIABLE):
            if "declaration" in names:
                return self.declared
            return self.placed if names & {"low_pc", "ranges", "location"} else self.abstract
        if tag in tags.DEFINABLE and "signature" not in names:
            (self._declarations if "declaration" in names else self._definitions).append(batch)
        elif tag == tags.TYPEDEF:
            self._typedefs.append(batch)
        else:
            return None
        return batch.offsets

    def _skim(self, unit: Unit) -> None:
        dwarf, data, at, end = self._dwarf, self._dwarf.data, unit.first_child, unit.end
        known: dict[int, tuple[Abbreviation, int, list[int] | None]] = {}  # by code
        scopes = [""]
        self._enter("", at)
        while at < end:
            if not (code := data[at]):
                at += 1
                if len(scopes) == 1:
                    break
                scopes.pop()
                self._enter(scopes[-1], at)
                continue
            if code > 0x7F:
                code = leb128(data[at : at + 20] + b"\0", 0)[0]
            if code not in known:
                abbreviation, after = dwarf.abbreviation(at, unit)
                batch = _Batch(unit, abbreviation, after - at, [])
                known[code] = abbreviation, batch.code_size, self._list_for(batch)
            abbreviation, code_size, offsets = known[code]
            if offsets is not None:
                offsets.append(at)
            if abbreviation.size >= 0 and not abbreviation.has_children:
                at += code_size + abbreviation.size
            elif abbreviation.has_children and abbreviation.tag in _SCOPES:
                at = self._open(dwarf.entry(at, unit), scopes)
            else:
                start, at = at, dwarf.skip(at, unit)
                if abbreviation.has_children and abbreviation.tag in tags.COMPOSITES:
                    self._outer_starts.append(start)
                    self._outer_ends.append(at)

    def _open(self, namespace: Die, scopes: list[str]) -> int:
        if len(scopes) > DEEPEST:
            raise OverLimit(f"namespaces lie more than {DEEPEST} deep in each other")
        name = inherited(self._dwarf.origins(namespace), "name") or "(anonymous namespace)"
        scopes.append(scopes[-1] + (f"{name}::" if namespace.tag == tags.NAMESPACE else ""))
        self._enter(scopes[-1], namespace.end)
        return namespace.end

    def _enter(self, scope: str, at: int) -> None:
        self._scope_starts.append(at)
        self._scopes.append(scope)

    def _scope(self, at: int) -> str:
        return self._scopes[bisect_right(self._scope_starts, at) - 1]

    def outer(self, at: int) -> int | None:
        """The outermost composite that an entry lies in."""
        index = bisect_right(self._outer_starts, at - 1) - 1
        return self._outer_starts[index] if index >= 0 and at < self._outer_ends[index] else None

    def name_of(self, entry: Die, depth: int = 0) -> str:
        """A type's qualified name, which is its typedef's if it has no tag. It may have neither."""
        if depth > DEEPEST:
            raise OverLimit(f"classes lie more than {DEEPEST} deep in each other")
        declaration = self._dwarf.origins(entry)[-1]
        if "name" not in declaration.attributes:
            if (signature := declaration.attributes.get("signature", -1)) >= 0:
                return self.name_of(self._dwarf.entry(signature), depth + 1)
            return self._typedef_names.get(entry.offset, "")
        name: str = declaration.attributes["name"]
        if (outer := self.outer(declaration.offset)) is None:
            return self._scope(declaration.offset) + name
        inner_name, _ = self._types_in(outer).get(declaration.offset, (name, False))
        return f"{self.name_of(self._dwarf.entry(outer), depth + 1)}::{inner_name}"

    def _types_in(self, outer: int) -> dict[int, tuple[str, bool]]:
        """Each type in a composite: its name below that one's, and whether it is defined there."""
        if outer not in self._nested:
            found = self._nested[outer] = {}
            pending = [(self._dwarf.entry(outer), "", 0)]
            while pending:
                parent, prefix, depth = pending.pop()
                if depth > DEEPEST:
                    raise OverLimit(f"classes lie more than {DEEPEST} deep in each other")
                for child in self._dwarf.children(parent, tags.DEFINABLE):
                    name = prefix + child.attributes.get("name", "(unnamed)")
                    found[child.offset] = name, "declaration" not in child.attributes
                    if child.tag in tags.COMPOSITES:
                        pending.append((child, f"{name}::", depth + 1))
        return self._nested[outer]

    @cached_property
    def _typedef_names(self) -> dict[int, str]:
        """By the offset of a type that has no name, the first typedef that gives it one."""
        dwarf = self._dwarf
        unnamed = {
            at
            for batch in self._definitions
            if "name" not in batch.abbreviation.names
            for at in batch.offsets
        }
        names: dict[int, str] = {}
        for unit, abbreviation, code_size, offsets in self._typedefs:
            if abbreviation.target and abbreviation.name:
                targets = dwarf.glance(abbreviation.target, offsets, code_size)
                strings = dwarf.glance(abbreviation.name, offsets, code_size)
                for at, (target,), (string,) in zip(offsets, targets, strings, strict=True):
                    if unit.start + target in unnamed:
                        scope = "" if unit.is_c else self._scope(at)
                        names.setdefault(unit.start + target, scope + unit.sections.string(string))
                continue
            for at in offsets:
                attributes = dwarf.entry(at, unit).attributes
                if "type" in attributes and "name" in attributes:
                    names.setdefault(attributes["type"], self._scope(at) + attributes["name"])
        return names

    @cached_property
    def _copies(self) -> dict[str, dict[tuple[int | None, int | None], list[int]]]:
        """Each unit repeats the types that it uses. Copies have the same name, size and line."""
        found: dict[str, dict[tuple[int | None, int | None], list[int]]] = {}
        for offsets in self._alike():
            entry = self._dwarf.entry(offsets[0])
            if name := self.name_of(entry):
                key = entry.attributes.get("byte_size"), entry.attributes.get("decl_line")
                found.setdefault(name, {}).setdefault(key, []).extend(offsets)
        return found

    def _alike(self) -> Iterable[list[int]]:
        """The definitions, in groups of which a glance shows that they have one name, size and line."""
        groups: dict[Hashable, list[int]] = {}
        for batch in self._definitions:
            for at, key in zip(batch.offsets, self._marks(batch), strict=True):
                groups.setdefault(key, []).append(at)
        return groups.values()

    def _marks(self, batch: _Batch) -> Iterable[Hashable]:
        unit, abbreviation, code_size, offsets = batch
        if not abbreviation.extent or "origin" in abbreviation.names:
            return offsets
        names: Iterable[Hashable]
        if abbreviation.name:
            strings = self._dwarf.glance(abbreviation.name, offsets, code_size)
            names = strings if unit.is_c else zip(map(self._scope, offsets), strings, strict=True)
        elif "name" not in abbreviation.names:
            names = map(self._typedef_names.get, offsets)
        else:
            return offsets
        extents = self._dwarf.glance(abbreviation.extent, offsets, code_size)
        constants = abbreviation.constants
        shared = unit.sections, constants.get("byte_size"), constants.get("decl_line")
        return [(name, extent, shared) for name, extent in zip(names, extents, strict=True)]

    @cached_property
    def definitions(self) -> dict[str, list[int]]:
        """The different composites and enums of each name, outside any class."""
        return {
            name: [copies[0] for copies in variants.values()]
            for name, variants in self._copies.items()
        }

    def definitions_of(self, name: str) -> list[int]:
        """From any unit, and inside a class too."""
        if name in self.definitions:
            return self.definitions[name]
        if name not in self._inner_definitions:
            self._inner_definitions[name] = list(islice(self._defined_inside(name), 1))
        return self._inner_definitions[name]

    def _defined_inside(self, name: str) -> Iterator[int]:
        """One copy of a class may define an inner class that the others only declare."""
        outer = name
        while outer := outer.rpartition("::")[0]:
            wanted = name[len(outer) + 2 :], True
            for at in chain.from_iterable(self._copies.get(outer, {}).values()):
                yield from (inner for inner, each in self._types_in(at).items() if each == wanted)

    @cached_property
    def opaque(self) -> set[str]:
        """What some C unit only declares. In C++ that says nothing: compilers omit definitions."""
        # dwz moves declarations into units that name no language.
        all_c = all(unit.is_c or unit.is_assembly for unit in self._units_with_language)
        return {
            self._dwarf.entry(at, unit).attributes.get("name", "")
            for unit, _, _, offsets in self._declarations
            if unit.is_c or (all_c and "language" not in unit.attributes)
            for at in offsets
        } - {""}

    @cached_property
    def forward(self) -> set[str]:
        """What some C++ unit of GCC only declares. clang declares whatever it need not define."""
        if not self.has_cxx:
            return set()
        copies: dict[Hashable, int] = {}
        for unit, abbreviation, code_size, offsets in self._declarations:
            if unit.is_c or unit.by_clang:
                continue
            marks: Iterable[Hashable] = offsets
            if abbreviation.name:
                strings = self._dwarf.glance(abbreviation.name, offsets, code_size)
                marks = zip(repeat(unit.sections), map(self._scope, offsets), strings)
            copies.update(zip(marks, offsets, strict=True))
        return {self.name_of(self._dwarf.entry(at)) for at in copies.values()}

    @property
    def _units_with_language(self) -> list[Unit]:
        return [unit for unit in self._dwarf.units if "language" in unit.attributes]

    @property
    def has_cxx(self) -> bool:
        return any(not unit.is_c and not unit.is_assembly for unit in self._units_with_language)
