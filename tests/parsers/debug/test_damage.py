"""Damaged debug information raises `ReadError`, and nothing else."""

import random
import struct

import pytest

from offscope.model.types import DEEPEST, Composite, DataMember, Pointer, TypeTable, Void
from offscope.parsers.window import ReadError
from tests.support.types import file_of, members, table_of

LIBRARY = members("dialects")["gcc-4.so"]
FILE = file_of(LIBRARY)
VARIABLE, TYPEDEF, STRUCT = b"\2", b"\3", b"\4"
ABBREVIATIONS = (
    b"\1\x11\1\0\0"  # a unit
    b"\2\x34\0\x03\x08\x49\x13\x3f\x19\0\0"  # an external variable: name, type
    b"\3\x16\0\x49\x13\0\0"  # a typedef: type
    b"\4\x13\1\x0b\x0b\0\0"  # a struct: size
    b"\5\x0d\0\x49\x13\0\0"  # a member: type
    b"\6\x13\1\x01\x13\0\0\0"  # a struct: sibling
)
FIRST_TYPE = 12 + len(b"\2shapes_default\0") + 4


def reference(offset):
    return struct.pack("<I", offset)


def with_entries(entries, abbreviations=ABBREVIATIONS):
    """The library, with DWARF in which `shapes_default` has the first of these as its type."""
    body = b"\4\0\0\0\0\0\x08\1\2shapes_default\0" + reference(FIRST_TYPE) + entries + b"\0"
    made = {".debug_info": reference(len(body)) + body, ".debug_abbrev": abbreviations}
    data = bytearray(LIBRARY)
    for section in FILE.sections:
        if section.name in made:
            assert len(made[section.name]) <= section.size
            content = made[section.name].ljust(section.size, b"\0")
            data[section.offset : section.offset + section.size] = content
    return bytes(data)


def test_the_handmade_entries_are_sound():
    table = table_of(with_entries(STRUCT + b"\x2a\0"))
    assert table.size_of(table.exports["shapes_default"]) == 42


def test_the_number_of_a_form_may_be_padded():
    sized = b"\7\x13\0\x0b\xa1\0\x2a\0\0"  # a struct whose size, 42, is an implicit constant
    table = table_of(with_entries(b"\7", sized + ABBREVIATIONS))
    assert table.size_of(table.exports["shapes_default"]) == 42


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        (TYPEDEF + reference(FIRST_TYPE), "refers to itself"),
        (STRUCT + b"\4\5" + reference(FIRST_TYPE) + b"\0", "holds itself"),
        (TYPEDEF + reference(1 << 30), "in no unit"),
        (b"\6" + reference(12) + b"\0", "sibling before it"),
        (b"\x63", "no abbreviation"),
        (TYPEDEF, "past the end of its unit"),
    ],
)
def test_cycles_and_strays(entries, cause):
    with pytest.raises(ReadError, match=cause):
        table_of(with_entries(entries))


def test_a_table_that_is_too_deep_or_leads_nowhere_has_a_fault():
    assert "deep" in TypeTable(types=(Void(), *map(Pointer, range(DEEPEST + 1)))).fault()
    assert TypeTable(types=(Void(), *map(Pointer, range(DEEPEST - 1)))).fault() is None
    assert TypeTable(types=(Composite("struct", "s", 4, members=(DataMember("m", 7, 0),)),)).fault()
    assert TypeTable(types=(Void(),), exports={"f": 1}).fault()


@pytest.mark.parametrize("name", ["gcc-4.so", "clang-5.so", "zstd.so", "object.o", "mingw.dll"])
def test_random_damage(name):
    content = members("dialects")[name]
    file, chance, refused = file_of(content), random.Random(name), 0
    sections = [section for section in file.sections if "debug" in section.name]
    for _ in range(100):
        data, section = bytearray(content), chance.choice(sections)
        data[section.offset + chance.randrange(section.size)] = chance.randrange(256)
        try:
            assert table_of(bytes(data), as_consumer=True, file=file).fault() is None
        except ReadError:
            refused += 1
    assert 0 < refused < 100
