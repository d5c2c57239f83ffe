"""A module's bytes to its table of types."""

from collections.abc import Callable
from functools import cached_property

from offscope.model import File
from offscope.model.types import Absence, TypeId, TypeTable, Uses, is_compiler_made, is_source_file
from offscope.parsers.debug import tags
from offscope.parsers.debug.binary import Binary, DebugLink
from offscope.parsers.debug.builder import Builder
from offscope.parsers.debug.definitions import Definitions
from offscope.parsers.debug.entries import NOWHERE, Die, Dwarf, inherited
from offscope.parsers.debug.index import EntryIndex
from offscope.parsers.debug.separate import open_binaries
from offscope.parsers.debug.symbols import find_exports, find_uses
from offscope.parsers.limits import Budget
from offscope.parsers.window import Malformed, Window

_MOST_WRAPPERS = 32


def read_types(
    file: File,
    data: Window,
    budget: Budget,
    find: Callable[[DebugLink], Binary | None] = lambda link: None,
    as_consumer: bool = False,
) -> TypeTable:
    """Raises `ReadError`. `find` gives the separate debug file that a link leads to.

    `as_consumer` adds how the module uses other libraries, which takes a pass over every entry.
    Of a universal file, the first machine that has debug information is read.
    """
    absent: Absence = "stripped"
    for module in open_binaries(data, budget):
        link = module.debug_link()
        debug = module if module.has_dwarf else find(link)
        if not debug:
            absent = "separate" if link.name else "stripped"
            continue
        supplement = None
        if (shared := debug.supplement_link()) and not (supplement := find(shared)):
            return TypeTable(absent="separate")
        return _Reading(file, module, debug, supplement).table(as_consumer)
    return TypeTable(absent=absent)


class _Reading:
    def __init__(self, file: File, module: Binary, debug: Binary, shared: Binary | None) -> None:
        self._file, self._module, self._debug = file, module, debug
        self._dwarf = Dwarf(debug, shared)
        self._index = EntryIndex(self._dwarf)
        self._builder = Builder(self._dwarf, self._index, module.pointer_size)
        self._definitions = Definitions(self._builder, self._has_body)

    def table(self, as_consumer: bool) -> TypeTable:
        units = self._dwarf.units
        lacking: Absence = "undescribed"
        if any("dwo_name" in unit.attributes for unit in units):
            lacking = "split"
        if not any(unit.has_types and not unit.is_assembly for unit in units):
            return TypeTable(absent="split" if lacking == "split" else "lines only")

        # Sorted, so that the table does not depend on the order in which files were linked.
        names = {
            export.key: export.bare
            for export in sorted(self._file.exports, key=lambda export: export.key)
            if not is_compiler_made(export.bare) and not export.forwarder
        }
        entries = find_exports(self._dwarf, self._index, names, self._module.addresses())
        exports: dict[str, TypeId] = {}
        untyped: dict[str, Absence] = {}
        for key in names:
            if key not in entries or entries[key].unit.is_assembly:
                untyped[key] = lacking
            elif (found := self._type_of_symbol(entries[key])) is None:
                untyped[key] = "lines only"
            else:
                exports[key] = found
        self._definitions.finish()
        self._add_named_types(as_consumer)
        uses = self._uses() if as_consumer else None
        self._definitions.finish()

        table = TypeTable(
            pointer_size=self._module.pointer_size,
            cxx=self._index.has_cxx,
            types=tuple(self._builder.types),
            exports=exports,
            parameter_names=self._parameter_names({key: entries[key] for key in exports}),
            untyped=untyped,
            uses=uses,
        )
        if fault := table.fault():
            raise Malformed(fault)
        return table

    def _parameter_names(self, entries: dict[str, Die]) -> dict[str, tuple[str, ...]]:
        """They tell which of several parameters of one type went. In C++ the symbol does."""
        names = {
            key: self._builder.parameter_names(self._dwarf.origins(entry))
            for key, entry in entries.items()
            if entry.tag == tags.SUBPROGRAM and not key.startswith("_Z")
        }
        return {key: found for key, found in names.items() if any(found)}

    def _type_of_symbol(self, entry: Die) -> TypeId | None:
        chain = self._dwarf.origins(entry)
        if entry.tag == tags.VARIABLE:
            at = inherited(chain, "type")
            return None if at is None else self._builder.type_at(at)
        if inherited(chain, "type") is None and not chain[-1].unit.has_types:
            return None
        return self._builder.function(chain)

    def _add_named_types(self, as_consumer: bool) -> None:
        """Two modules can share a type that no signature mentions, through `void *` or `int`.

        A consumer's own classes are wanted too, since they may derive from a library's.
        """
        for name, offsets in sorted(self._index.definitions.items()):
            if "<" in name:
                continue
            for at in offsets:
                file = self._builder.file_of(self._dwarf.entry(at))
                # A library's installed headers are among the system's when a consumer is built.
                if as_consumer or (file.name and not file.system and not is_source_file(file.name)):
                    self._builder.type_at(at)

    def _uses(self) -> Uses:
        names = {found.key: found.name for found in self._file.imports if found.name}
        declared, variable_types = find_uses(self._dwarf, set(names.values()))
        imports = {}
        for key, name in sorted(names.items()):
            if not (entry := declared.get(name)) or self._is_stub(entry):
                continue
            if (found := self._type_of_symbol(entry)) is not None:
                imports[key] = found
        composites = filter(None, map(self._composite_behind, variable_types))
        held = {self._builder.type_at(at) for at in composites}
        return Uses(imports, tuple(sorted(held)))

    def _is_stub(self, declaration: Die) -> bool:
        """Where a class is in a type unit, GCC declares its methods again without parameters."""
        outer = self._index.outer(declaration.offset)
        if outer is None or declaration.tag != tags.SUBPROGRAM or declaration.has_children:
            return False
        return "signature" in self._dwarf.entry(outer).attributes

    def _composite_behind(self, at: int) -> int | None:
        """The struct, class or union of which a variable of this type holds one or more."""
        for _ in range(_MOST_WRAPPERS):
            if at == NOWHERE:
                break
            entry = self._dwarf.entry(at)
            if entry.tag not in tags.WRAPPERS:
                return at if entry.tag in tags.COMPOSITES else None
            at = entry.attributes.get("type", NOWHERE)
        return None

    def _has_body(self, method: Die) -> bool:
        """GCC does not mark a pure virtual function, but nothing defines or imports one."""
        symbol = method.attributes.get("linkage_name", "")
        if not symbol or not self._symbol_names or symbol.encode() in self._symbol_names:
            return True
        return symbol in self._inlined

    @cached_property
    def _symbol_names(self) -> set[bytes]:
        """Without their versions, and without the underscore that 32-bit Windows adds."""
        names = self._debug.symbol_names().copy().replace(b"\0__Z", b"\0_Z").split(b"\0")
        return {name.partition(b"@")[0].partition(b".")[0] for name in names if name}

    @cached_property
    def _inlined(self) -> set[str]:
        """Functions that were defined, but left no symbol."""
        entries = map(self._dwarf.entry, self._index.abstract)
        return {inherited(self._dwarf.origins(entry), "linkage_name") for entry in entries}
