"""Which entry describes each symbol of a module."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping

from offscope.parsers.debug import tags
from offscope.parsers.debug.abbreviations import leb128
from offscope.parsers.debug.entries import Die, Dwarf, inherited
from offscope.parsers.debug.index import EntryIndex

_VARIANT = re.compile(r"(?<=[CD])[0-5](?=[EIB])|(?<=CI)[12]")
_OP_ADDR, _OP_ADDRX = 0x03, 0xA1


def symbol_name(chain: list[Die]) -> str:
    """The name under which other modules can bind to a function or variable; else empty."""
    name = inherited(chain, "linkage_name")
    if name is None and inherited(chain, "external"):
        name = inherited(chain, "name")
    return name or ""


def _address(entry: Die) -> int | None:
    attributes, unit = entry.attributes, entry.unit
    if "low_pc" in attributes:
        return int(attributes["low_pc"])
    if "ranges" in attributes:
        return unit.first_address(attributes["ranges"])
    location = attributes.get("location", b"")
    if len(location) == 1 + unit.address_layout.size and location[0] == _OP_ADDR:
        return int(unit.address_layout.unpack_from(location, 1)[0])
    if location.startswith(bytes([_OP_ADDRX])):
        return unit.indexed_address(leb128(location + b"\0", 1)[0])
    return None


def find_exports(
    dwarf: Dwarf, index: EntryIndex, names: Mapping[str, str], addresses: Mapping[str, int]
) -> dict[str, Die]:
    """`names` has each export's name by its key.

    The name decides, because a function that was folded shares its address with a stranger. The
    address serves for aliases, and for a name that has several versions.
    """
    wanted, exported_at = set(names.values()), set(addresses.values())
    by_name: dict[str, Die] = {}
    by_address: dict[int, list[Die]] = {}
    for entry in map(dwarf.entry, index.placed):
        if address := _address(entry):
            if address in exported_at:
                by_address.setdefault(address, []).append(entry)
            elif exported_at and entry.tag == tags.SUBPROGRAM:
                continue
        if (name := symbol_name(dwarf.origins(entry))) in wanted:
            by_name.setdefault(name, entry)
    lacking = wanted - by_name.keys()
    for name, entry in _named(dwarf, index.abstract, lacking):
        by_name.setdefault(name, entry)

    versions = Counter(names.values())
    found = {}
    for key, name in names.items():
        there = by_address.get(addresses.get(key, 0), [])
        if name in by_name and (versions[name] == 1 or by_name[name] in there):
            found[key] = by_name[name]
            continue
        others = {symbol_name(dwarf.origins(entry)) for entry in there}
        if len(others) == 1 and (versions[name] > 1 or _may_be_alias(name, others.pop())):
            found[key] = there[0]

    # A function that is written in assembly, or chosen at run time, may still be declared.
    lacking = {name for key, name in names.items() if key not in found and versions[name] == 1}
    declared = dict(_named(dwarf, index.declared, lacking))
    return found | {key: declared[name] for key, name in names.items() if name in declared}


def _may_be_alias(name: str, other: str) -> bool:
    """In C++ only as another variant of one constructor or destructor.

    clang also makes a destructor that does nothing an alias of its base's, which has another type.
    """
    return not name.startswith("_Z") or _VARIANT.sub("", name) == _VARIANT.sub("", other)


def _named(dwarf: Dwarf, offsets: list[int], names: Collection[str]) -> Iterator[tuple[str, Die]]:
    if not names:
        return
    for entry in map(dwarf.entry, offsets):
        if (name := symbol_name(dwarf.origins(entry))) in names and not _is_builtin(entry):
            yield name, entry


def _is_builtin(entry: Die) -> bool:
    """GCC declares the likes of `memcpy` without their types."""
    return bool(entry.attributes.get("name", "").startswith("__builtin_"))


def find_uses(dwarf: Dwarf, imports: Collection[str]) -> tuple[dict[str, Die], list[int]]:
    """The declarations of imports by name, and the types of all variables.

    Both may lie inside functions and classes, so this passes over every entry.
    """
    declared: dict[str, Die] = {}
    variable_types: dict[int, None] = {}
    for unit in dwarf.units:
        at = unit.first_child
        while at < unit.end:
            if not dwarf.data[at]:
                at += 1
                continue
            abbreviation, after = dwarf.abbreviation(at, unit)
            if abbreviation.tag in (tags.SUBPROGRAM, tags.VARIABLE):
                entry = dwarf.entry(at, unit)
                if "declaration" in entry.attributes:
                    if (name := symbol_name([entry])) in imports and not _is_builtin(entry):
                        declared.setdefault(name, entry)
                elif entry.tag == tags.VARIABLE and "type" in entry.attributes:
                    variable_types[entry.attributes["type"]] = None
                at = entry.end
            elif abbreviation.size >= 0:
                at = after + abbreviation.size
            else:
                at = dwarf.skip(at, unit, descend=False)
    return declared, list(variable_types)
